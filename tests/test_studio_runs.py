"""The list of Runs and a Run's page, in the browser."""

import re

from effects_support import World, mark
from playwright.sync_api import expect
from studio_flows import girder, pause, shout
from studio_support import MARKUP, assert_accessible, assert_markup_is_text
from support import double, flow_of, project

from pipelinexlab import px

# A headless browser's tabs are always in view.
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def state(page):
    return page.locator("header").get_by_role("status")


def node(page, key):
    return page.get_by_role("table", name="Nodes").get_by_role("row").filter(has_text=re.compile(f"^{key}"))


def test_a_running_run_is_followed_survives_a_reload_and_is_cancelled(studio, client):
    flow = px.Flow("settlement", label="Settlement")
    slow = flow.node("slow", pause, inputs={"seconds": 120.0})
    flow.result("out", flow.node("after", double, inputs={"x": slow}))
    run = client.run(flow)
    page = studio(f"runs/{run.ref}")
    expect(node(page, "slow")).to_contain_text("40%")

    page.reload()
    expect(state(page)).to_have_text("Running")
    expect(node(page, "after")).to_contain_text("Waiting")
    expect(page.get_by_text("Consolidating")).to_be_visible()
    expect(page.get_by_role("figure", name="Log")).to_contain_text("settling")
    assert_accessible(page)

    with page.expect_event("requestfailed", lambda request: request.url.endswith("/events")):
        page.evaluate(SET_HIDDEN, True)
    page.evaluate(SET_HIDDEN, False)
    page.get_by_role("button", name="Cancel").click()
    expect(state(page)).to_have_text("Cancelled")
    expect(node(page, "after")).to_contain_text("Not run")
    assert run.state == "cancelled"


def test_a_failed_run_shows_its_traceback_and_runs_again_with_other_inputs(studio, client):
    page = studio(f"runs/{client.run(girder, span=0.0, w=35.0).ref}")
    expect(state(page)).to_have_text("Failed")
    traceback = page.get_by_role("figure", name="Traceback")
    expect(traceback).to_contain_text(re.compile(r"studio_flows\.py.*raise ValueError.*0\.0 m carries", re.S))
    page.get_by_role("tab", name="Logs").click()
    page.reload()
    expect(page.get_by_role("figure", name="effects")).to_contain_text("span is 0.0 m")
    assert_accessible(page)

    page.get_by_label("Other ways to run again").click()
    page.get_by_role("menuitem", name="With other inputs").click()
    expect(page.get_by_label("w", exact=True)).to_have_value("35")
    page.get_by_label("span", exact=True).fill("24000 mm")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("[data-port=moment]")).to_contain_text("2520 kN·m")
    page.get_by_role("tab", name="Inputs").click()
    expect(page.locator("[data-port=span]")).to_contain_text("24 m")


def test_each_node_shows_what_it_used_and_a_second_run_shows_what_it_reused(studio, client):
    first = client.run(girder, span=20.0, w=35.0)
    first.wait()
    earlier, later = first.to_dict()["tasks"]
    assert earlier["startedAtMicros"] < earlier["endedAtMicros"] <= later["startedAtMicros"]
    page = studio(f"runs/{first.ref}")
    page.get_by_role("tab", name="Nodes").click()
    expect(node(page, "check")).to_contain_text(re.compile(r"Succeeded.*Began after.*MiBComputed"))
    node(page, "effects").get_by_role("button").click()
    expect(page.get_by_text(f"{earlier['fuel']:,}")).to_be_visible()

    page.get_by_role("button", name="Run again", exact=True).click()
    expect(page).not_to_have_url(re.compile(first.ref))
    page.get_by_role("tab", name="Nodes").click()
    expect(page.get_by_text("2 Nodes came from the cache")).to_be_visible()
    node(page, "check").get_by_role("button").click()
    page.get_by_role("link", name=f"Run {first.ref[-8:]}").click()
    expect(page).to_have_url(re.compile(first.ref))


def test_an_effect_is_approved_cut_short_and_reconciled(studio, home, client):
    world = World(home, client)
    home.pxlab("policy", "--approve-effects", "yes", *project(client))
    run = client.run(flow_of(mark, name=str, then=str), name="order", then="hang")
    page = studio(f"runs/{run.ref}")
    expect(state(page)).to_have_text("Awaits approval")
    assert world.marks == {}
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("table", name="Nodes")).to_contain_text("50%")
    page.get_by_role("button", name="Cancel").click()
    expect(state(page)).to_have_text("Indeterminate")

    page.get_by_role("button", name="Record what happened").click()
    page.get_by_label("Finding").select_option("applied")
    page.get_by_label("Source").fill(MARKUP)
    page.get_by_label("Identifier").fill("PO-1042")
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.get_by_text("Recorded by")).to_be_visible()
    assert_markup_is_text(page)
    page.get_by_role("button", name="Run again", exact=True).click()
    expect(page.get_by_role("dialog", name="Repeat its effects?")).to_be_visible()
    assert (world.marks, run.to_dict()["effects"][0]["reconciliation"]["outcome"]) == (
        {"order": 1},
        "applied",
    )


def test_the_list_takes_in_new_runs_and_filters_them_and_markup_stays_text(studio, client):
    page = studio("runs")
    expect(page.get_by_text("No Runs yet")).to_be_visible()
    flow = px.Flow("marked", label=MARKUP)
    flow.result("out", flow.node("node", shout, inputs={"text": flow.input("text", str, description=MARKUP)}))
    failed = client.run(flow, text=MARKUP)
    client.run(girder, span=20.0, w=35.0).wait()
    client.run_batch(girder, [{"span": 10.0, "w": 1.0}]).wait()
    page.get_by_label("Cases of Batches").click()
    rows = page.get_by_role("table", name="Runs").locator("tbody tr")
    expect(rows).to_have_count(3)
    page.get_by_label("State").select_option("failed")
    expect(rows).to_have_count(1)
    page.reload()
    expect(rows).to_contain_text([MARKUP])
    assert_accessible(page)

    rows.get_by_role("link", name=failed.ref[-8:]).click()
    for title in "Traceback", "Log":
        expect(page.get_by_role("figure", name=title)).to_contain_text(MARKUP)
    assert_markup_is_text(page)
    page.goto(page.url.replace(failed.ref, "run_none"))
    expect(page.get_by_role("alert")).to_contain_text("has no Run")
