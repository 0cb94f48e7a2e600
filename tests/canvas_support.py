"""What the tests of Studio's canvas share: its gestures, and a saved Flow to begin from."""

from typing import Annotated

from playwright.sync_api import expect
from support import project_path

from pipelinexlab import px


class Effects(px.Results):
    moment: Annotated[float, px.result(unit="kN*m")]
    shear: Annotated[float, px.result(unit="kN")]


@px.function(key="load_effect")
def load_effect(
    span: Annotated[float, px.input(unit="m")], load: Annotated[float, px.input(unit="kN/m")] = 35.0
) -> Effects:
    return Effects(moment=load * span**2 / 8, shear=load * span / 2)


@px.function(key="utilisation")
def utilisation(demand: Annotated[float, px.input(unit="kN*m")]) -> float:
    return demand / 5000


def beam(key="beam"):
    flow = px.Flow(key, label="Beam")
    effect = flow.node("effect", load_effect, inputs={"span": flow.input("span", float, unit="m")})
    flow.result("moment", effect.results.moment)
    flow.result("ratio", flow.node("check", utilisation, inputs={"demand": effect.results.moment}))
    return flow


def save_native(home, client, flow, key):
    """Saves the Flow, and a copy of it that no script owns."""
    client.save(flow)
    status, answer = home.http("POST", f"{project_path(client)}/flows/{flow.key}/copy", {"toKey": key})
    assert status == 200, answer


def saved(home, client, key):
    return home.head(client, key)["document"]


def node_keys(document):
    return [node["nodeKey"] for node in document["nodes"]]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def card(page, name):
    """By its name, such as `Node effect` or `Flow Inputs`."""
    return page.get_by_role("group", name=name, exact=True)


def select(page, name):
    card(page, name).locator(".flow-card-head").click()


def port(page, name, key, side):
    return card(page, name).locator(f'.react-flow__handle.{side}[data-handleid="{key}"]')


def connect(page, source, target):
    """Drags from a (card, port) to another."""
    port(page, *source, "source").hover()
    page.mouse.down()
    box = port(page, *target, "target").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()


def pick(page, text):
    """Types in the open picker, and takes its first choice."""
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox").fill(text)
    expect(dialog.get_by_role("option", selected=True)).to_contain_text(text)
    page.keyboard.press("Enter")


def rename(page, name, key):
    select(page, name)
    page.keyboard.press("F2")
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)


def expect_unsaved(page, changes):
    expect(page.get_by_role("main")).to_contain_text(f"{changes} unsaved change")


def expect_saved(page):
    expect(page.locator(".page-head").get_by_text("Saved", exact=True)).to_be_visible()


def save(page):
    button(page, "Save").click()
    expect_saved(page)
