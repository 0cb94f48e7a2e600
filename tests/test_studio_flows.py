"""Studio's canvas: building a Flow, by pointer and by keyboard, and what it refuses."""

import re

from canvas_support import (
    beam,
    button,
    card,
    connect,
    expect_saved,
    expect_unsaved,
    node_keys,
    pick,
    rename,
    save,
    save_native,
    saved,
    select,
)
from packaging_support import admit, build, sibling
from playwright.sync_api import expect
from studio_support import MARKUP, assert_accessible, assert_markup_is_text, link
from support import project_path

from pipelinexlab import px

RESISTANCE = """\
from typing import Annotated
from pipelinexlab import px

@px.component(key="resistance")
def resistance(force: float, gamma: Annotated[float, px.setting(description="Factor")] = 1.0) -> float:
    return force / gamma
"""


def test_a_flow_is_built_and_run_from_nothing(studio):
    page = studio("flows")
    button(page, "New Flow").click()
    page.get_by_label("Name").fill("Girder design")
    button(page, "Create Flow").click()

    button(page, "Place the first Node").click()
    pick(page, "New Function")
    page.get_by_label("Name").last.fill("Moment")
    button(page, "Create Function").click()
    expect(page.get_by_role("region", name="Inputs")).to_contain_text("kN/m")
    button(page, "Review and save").click()
    button(page, "Create Function").click()

    button(page, "Place the first Node").click()
    pick(page, "Moment")
    expect(page.get_by_text("Needs a value or a connection")).to_be_visible()
    connect(page, ("Flow Inputs", "+"), ("Node moment", "span"))
    expect_unsaved(page, 2)
    connect(page, ("Node moment", "result"), ("Flow Results", "+"))
    expect_unsaved(page, 3)
    page.get_by_label("Value of moment.load").fill("40000 N/m")
    page.keyboard.press("Enter")
    expect(card(page, "Node moment")).to_contain_text("40 kN/m")
    button(page, "Add").click()
    pick(page, "Result viewer")
    button(page, "Add viewer").click()
    expect_unsaved(page, 5)

    button(page, "Run…").click()
    expect_saved(page)
    page.get_by_label("span", exact=True).fill("24")
    button(page, "Run").click()
    expect(card(page, "Node moment")).to_contain_text("Succeeded")
    expect(card(page, "Viewer viewer")).to_contain_text(re.compile("2,?880"))
    assert_accessible(page)
    page.reload()
    expect(card(page, "Viewer viewer")).to_contain_text(re.compile("2,?880"))


def test_a_wrong_connection_is_explained_where_it_is_made_and_is_not_kept(studio, home, client):
    save_native(home, client, beam(), "native")
    page = studio("flows/native")
    connect(page, ("Node effect", "shear"), ("Node check", "demand"))
    callout = page.locator(".flow-canvas").get_by_role("alert")
    expect(callout).to_contain_text("PX_UNIT_INCOMPATIBLE")
    expect(callout).to_contain_text("effect.shear")
    assert_accessible(page)

    select(page, "Node effect")
    page.get_by_label("Value of effect.load").fill("3 kg")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Inputs").get_by_role("alert")).to_contain_text(
        "PX_UNIT_INCOMPATIBLE"
    )
    expect_saved(page)


def test_a_flow_is_edited_by_keyboard_alone(studio, home, client):
    save_native(home, client, beam(), "native")
    page = studio("flows")
    keys = page.keyboard

    def tab_to(wanted):
        expect(wanted).to_be_visible()
        for _ in range(60):
            keys.press("Tab")
            if wanted.evaluate("it => it === document.activeElement"):
                return keys.press("Enter")
        raise AssertionError(f"Tab never reaches {wanted}")

    expect(page.get_by_role("table")).to_be_visible()
    keys.press("Control+k")
    pick(page, "native")
    expect(card(page, "Node effect")).to_be_visible()
    keys.press("a")
    pick(page, "utilisation")
    expect(card(page, "Node utilisation")).to_be_focused()
    keys.press("Shift+ArrowDown")
    expect_unsaved(page, 2)
    keys.press("d")
    tab_to(button(page, "Connect utilisation.demand"))
    pick(page, "effect.moment")
    expect_unsaved(page, 3)
    tab_to(button(page, "Make utilisation.result a result of the Flow"))
    expect_unsaved(page, 4)
    keys.press("Control+g")
    keys.type("Checks\n")
    expect(card(page, "Group Checks")).to_be_visible()

    keys.press("/")
    pick(page, "check")
    expect(card(page, "Node check")).to_be_focused()
    keys.press("Delete")
    expect(card(page, "Node check")).to_have_count(0)
    keys.press("Control+z")
    expect(card(page, "Node check")).to_be_visible()
    keys.press("Control+Shift+z")
    expect_unsaved(page, 6)
    keys.press("Control+s")
    expect_saved(page)

    document = saved(home, client, "native")
    assert node_keys(document) == ["effect", "utilisation"]
    assert [result["portKey"] for result in document["results"]] == ["moment", "utilisation"]
    assert document["groups"] == [{"groupKey": "checks", "label": "Checks", "members": ["utilisation"]}]


def test_a_moved_group_keeps_its_place_and_a_save_can_be_undone(studio, home, client):
    flow = beam()
    flow.group("both", ["effect", "check"], label="Both")
    save_native(home, client, flow, "native")
    page = studio("flows/native")
    rename(page, "Node check", "bending")
    save(page)
    before = saved(home, client, "native")["presentation"]["nodes"]
    assert before["effect"]["x"] < before["bending"]["x"]

    card(page, "Group Both").get_by_text("Both").hover()
    page.mouse.down()
    page.mouse.move(640, 700, steps=4)
    page.mouse.up()
    expect_unsaved(page, 1)
    page.reload()
    expect_unsaved(page, 1)
    save(page)
    after = saved(home, client, "native")["presentation"]["nodes"]
    [shift] = {after[key]["y"] - before[key]["y"] for key in before}
    assert shift > 0

    button(page, "Undo").click()
    expect_unsaved(page, 1)
    save(page)
    assert saved(home, client, "native")["presentation"]["nodes"] == before


def test_a_subflow_is_placed_opened_and_moved_to_its_newer_revision(studio, home, client):
    save_native(home, client, beam(), "native")
    page = studio("flows/native")
    button(page, "Add an input").click()
    page.get_by_label("Key", exact=True).fill("length")
    page.get_by_label("Unit").fill("mm")
    button(page, "Add input").click()
    button(page, "Add").click()
    pick(page, "Beam")
    card(page, "Subflow beam").locator(".flow-card-head").dblclick()
    expect(card(page, "Subflow beam")).to_have_count(0)
    page.locator(".page-head").get_by_role("link", name="Beam").click()
    expect(card(page, "Subflow beam")).to_be_visible()
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("PX_REQUIRED_INPUT_UNBOUND")
    button(page, "Keep editing").click()
    connect(page, ("Flow Inputs", "length"), ("Subflow beam", "span"))
    expect_unsaved(page, 3)
    connect(page, ("Subflow beam", "moment"), ("Node check", "demand"))
    expect_unsaved(page, 4)

    newer = beam()
    newer.group("both", ["effect", "check"], label="Both")
    client.save(newer)
    select(page, "Subflow beam")
    button(page, "Use it").click()
    expect_unsaved(page, 5)
    save(page)
    document = saved(home, client, "native")
    [subflow] = document["externalSubflows"]
    assert subflow["target"]["revisionRef"] == home.head(client, "beam")["revisionRef"]
    assert subflow["inputBindings"]["span"]["portKey"] == "length"
    assert document["nodes"][1]["inputBindings"]["demand"]["subflowKey"] == "beam"


def test_a_component_has_its_declared_settings_and_is_read_only_without_its_package(
    browser, studio, home, client
):
    admit(home, client, build(home, RESISTANCE))
    flow = px.Flow("steel")
    [resistance] = client.search_catalog("resistance")
    flow.result("out", flow.node("member", resistance, inputs={"force": 10.0}))
    save_native(home, client, flow, "native")
    page = studio("flows/native")
    select(page, "Node member")
    page.get_by_label("Setting member.gamma").fill("1.25")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("button", name="Dismiss")).to_be_visible()
    assert saved(home, client, "native")["nodes"][0]["settings"] == {"gamma": 1.25}

    other = sibling(home, client)
    documents = home.http("GET", f"{project_path(client)}/documents?flows=native")[1]
    assert home.http("POST", f"{project_path(other)}/documents", documents)[0] == 200
    page = browser.tab(link(home, other).replace("/flows#", "/flows/native#"))
    expect(page.get_by_text("This Flow cannot run.")).to_be_visible()
    select(page, "Node member")
    expect(page.get_by_role("region", name="Settings, kept as they are")).to_contain_text("1.25")
    expect(page.get_by_role("complementary").get_by_role("textbox")).to_have_count(0)
    assert_accessible(page)


def test_markup_in_every_label_stays_text(studio, home, client):
    @px.function(key="marked", label=MARKUP, description=MARKUP)
    def marked(text: str, other: str) -> str:
        return text + other

    flow = px.Flow("marked", label=MARKUP, description=MARKUP)
    text = flow.input("text", str, description=MARKUP)
    node = flow.node("node", marked, inputs={"text": text, "other": MARKUP})
    flow.group("group", [node], label=MARKUP)
    flow.result("out", node, description=MARKUP)
    flow.viewer("shown", ["out"])
    save_native(home, client, flow, "native")
    run = client.run(client.get_flow("native"), text=MARKUP)

    page = studio("flows")
    assert_markup_is_text(page)
    assert_accessible(page)
    page = studio(f"flows/native?run={run.ref}")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(card(page, f"Group {MARKUP}")).to_have_text(MARKUP)
    expect(card(page, "Node node").get_by_text(MARKUP)).to_have_count(2)
    expect(card(page, "Viewer shown")).to_contain_text(MARKUP * 2)
    select(page, "Node node")
    expect(page.get_by_label("Value of node.other")).to_have_value(MARKUP)
    assert_accessible(page)
    for opener in "Add", "Search", "Connect node.other":
        button(page, opener).click()
        expect(page.get_by_role("listbox")).to_contain_text(MARKUP)
        assert_markup_is_text(page)
        page.keyboard.press("Escape")
    button(page, "Open the Function").click()
    expect(page.get_by_label("Python source")).to_be_visible()
    assert_markup_is_text(page)
