"""A Report's connections in the browser: Batch Run, columns of other names, renaming, and Runs that go on."""

from typing import Annotated

import pytest
from canvas_support import button
from playwright.sync_api import expect
from report_support import beam, beam_flow
from studio_support import MARKUP, assert_accessible, assert_markup_is_text
from support import write

from pipelinexlab import px


def state(page):
    return page.get_by_role("status", name="State of the Report")


def test_a_batch_is_set_up_reviewed_and_fills_its_table(studio, client):
    report = px.Report("study", client=client)
    sweep = report.connect_flow("sweep", beam_flow("delay"))
    sweep.bind(report.section("basis").value("delay", 0.0), to="delay")
    report.save()
    page = studio("reports/study")
    button(page, "Show results by case").click()
    button(page, "Insert table").click()
    button(page, "Batch Run").click()
    cases = page.get_by_role("textbox", name="Cases")
    cases.fill("case\tspan\na\t2 kN\n")
    expect(page.get_by_role("alert")).to_contain_text("row 1")
    cases.fill(f"case\tLength [mm]\nshort\t2000\n{MARKUP}\t3000\nwrong\t-1\n")
    expect(page.get_by_text("Choose what each column gives.")).to_be_visible()
    page.get_by_role("combobox", name="Length").select_option("span")
    expect(page.get_by_role("table", name="Cases as they were read")).to_contain_text("short2")
    expect(page.get_by_role("dialog")).to_contain_text("This makes 3 Runs")
    expect(page.get_by_role("dialog")).to_contain_text("moment goes to Sweep cases, in a row for each case")
    assert_markup_is_text(page)
    assert_accessible(page)
    button(page, "Run 3 cases").click()
    expect(page.get_by_role("region", name="Connected Flow sweep")).to_contain_text("2 succeeded1 failed")
    expect(state(page)).to_have_text("IncompleteSaved")
    expect(page.get_by_role("group", name="Sweep cases")).to_contain_text(MARKUP)

    button(page, "Run").click()
    page.get_by_label("File of cases").set_input_files(write("spans.csv", "span;\n1,5;\n4;\n"))
    button(page, "Run 2 cases").click()
    expect(state(page)).to_have_text("CurrentSaved")
    rows = client.open_report("study").result_table("sweep_cases").rows
    assert [(row.case, row.moment) for row in rows] == [("1", 2.25), ("2", 16)]


@pytest.mark.parametrize("kind", ["Run", "Batch"])
def test_what_is_going_is_still_shown_after_a_reload(studio, client, kind):
    report = px.Report("slow", client=client)
    basis, slow = report.section("basis"), report.connect_flow("slow", beam_flow("delay"))
    slow.bind(basis.value("delay", 120.0), to="delay")
    if kind == "Run":
        slow.bind(basis.value("span", 2.0, unit="m"), to="span")
        slow.show("moment", at=basis.result_slot("moment", float, unit="kN*m"))
        client.run(slow)
    else:
        slow.show("moment", at=basis.result_table("moments", {"case": str, "moment": (float, "kN*m")}))
        client.run_batch(slow, {"a": {"span": 2}})
    page = studio("reports/slow")
    card = page.get_by_role("region", name="Connected Flow slow")
    expect(card.get_by_role("link", name=f"Open the {kind}")).to_be_visible()
    page.reload()
    button(card, "Cancel").click()
    expect(card).to_contain_text("cancelled", ignore_case=True)


@px.record(row_key="case")
class Load:
    case: str
    load: Annotated[float, px.input(unit="kN")]


@px.function(key="doubled")
def doubled(loads: px.Table[Load]) -> px.Table[Load]:
    return [Load(case=row.case, load=2 * row.load) for row in loads]


def test_columns_are_mapped_under_other_names(studio, client):
    flow = px.Flow("double")
    flow.result(
        "factored", flow.node("double", doubled, inputs={"loads": flow.input("loads", px.Table[Load])})
    )
    report = px.Report("loads", client=client)
    basis = report.section("basis")
    basis.table("given", [{"name": "dead", "force": 1500.0, "arm": 2.0}], units={"force": "N", "arm": "m"})
    basis.result_table("design", {"action": str, "effect": (float, "kN")})
    report.connect_flow("double", flow)
    report.save()
    page = studio("reports/loads")
    dialog = page.get_by_role("dialog")
    button(page, "Columns of loads").click()
    dialog.get_by_role("combobox", name="case").select_option("name")
    dialog.get_by_role("combobox", name="load").select_option("arm")
    button(page, "Map").click()
    expect(dialog.get_by_role("alert")).to_contain_text("kN")
    dialog.get_by_role("combobox", name="load").select_option("force")
    button(page, "Map").click()
    button(page, "Columns of factored").click()
    dialog.get_by_role("combobox", name="action").select_option("case")
    dialog.get_by_role("combobox", name="effect").select_option("load")
    button(page, "Map").click()
    button(page, "Run").click()
    expect(state(page)).to_have_text("CurrentSaved")
    rows = client.open_report("loads").result_table("design").rows
    assert [(row.action, row.effect) for row in rows] == [("dead", 3)]


def test_renamed_keys_keep_their_mappings_and_their_results(studio, client):
    it = beam(client)
    it.basis.table("bars", [{"name": "top", "d": 12.0}])
    client.run(it.connection).wait()
    page = studio("reports/beam")

    def rename(*keys):
        for key in keys:
            page.get_by_role("textbox", name="Key").fill(key)
            page.keyboard.press("Enter")
            if key != keys[-1]:
                expect(page.get_by_role("alert")).to_be_visible()
        expect(page.get_by_role("textbox", name="Key")).to_have_count(0)

    page.get_by_role("textbox", name="Title").fill("Typed before")
    for name, keys in ("Span", ["no key", "length"]), ("Moment", ["effect"]), ("Bars", ["rods"]):
        page.get_by_role("group", name=name, exact=True).hover()
        button(page, f"Details of {name}").click()
        button(page, "Rename").click()
        rename(*keys)
    button(page, "Actions for design").click()
    page.get_by_role("menuitem", name="Rename").click()
    rename("check")
    expect(page.get_by_role("region", name="Connected Flow check")).to_contain_text("Current")
    expect(state(page)).to_have_text("CurrentSaved")
    saved = client.open_report("beam").to_dict()
    keys = [list(saved[member]) for member in ("values", "resultSlots", "tables", "inputProjections")]
    assert keys == [["basis.length"], ["basis.effect"], ["rods"], ["check"]]
    assert saved["metadata"]["title"] == "Typed before"
