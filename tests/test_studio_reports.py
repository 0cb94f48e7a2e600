"""The Report Workbench and the Engineering Paper's editor, in a browser."""

import re
from typing import Annotated

import canvas_support as canvas
import pytest
from canvas_support import button
from playwright.sync_api import expect
from report_support import pages
from server_support import enrolled, operator
from studio_support import MARKUP, assert_accessible, assert_markup_is_text, sign_in

from pipelinexlab import px


@px.function(key="bend")
def bend(span: Annotated[float, px.input(unit="m")]) -> Annotated[float, px.result(unit="kN*m")]:
    if span > 100:
        raise ValueError("the span is too long")
    return 35 * span**2 / 8


@px.record(row_key="case")
class Load:
    case: str
    load: Annotated[float, px.input(unit="kN")]


@px.function(key="add_up")
def add_up(loads: px.Table[Load], factor: float) -> Annotated[float, px.result(unit="kN")]:
    return factor * sum(row.load for row in loads)


def beam_flow(label="Beam"):
    flow = px.Flow("beam", label=label)
    flow.result("moment", flow.node("bend", bend, inputs={"span": flow.input("span", float, unit="m")}))
    return flow


def beam_report(client, words=lambda usual: usual):
    """It is saved, and has been run."""
    report = px.Report("beam", title=words("Floor beam"), description=words("B1"), client=client)
    basis = report.section("basis", title=words("Design basis"))
    basis.text("intro", words("The beam is simply supported."))
    basis.text("outro", "It carries a floor.")
    design = report.connect_flow("design", beam_flow(words("Beam")))
    design.bind(basis.value("span", 24.0, unit="m", label=words("Span"), symbol=words("L")), to="span")
    design.show("moment", at=basis.result_slot("moment", float, unit="kN*m", label=words("Moment")))
    client.run(design).wait()
    return report


def box(within, name):
    return within.get_by_role("textbox", name=name, exact=True)


def state(page):
    return page.get_by_role("status", name="State of the Report")


def save(page):
    expect(state(page)).to_contain_text("Unsaved changes")
    page.keyboard.press("Control+s")
    expect(state(page)).to_contain_text("Saved")


def paste(page, text):
    page.evaluate(
        """text => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true });
            document.activeElement.dispatchEvent(event);
        }""",
        text,
    )


def insert(page, name):
    button(page, "Insert").click()
    page.get_by_role("menuitem", name=name, exact=True).click()


def fill_in(page, *fields):
    """With Tab between them."""
    for index, text in enumerate(fields):
        if index:
            page.keyboard.press("Tab")
        page.keyboard.type(text)


def type_after(page, text, more):
    page.get_by_text(text).click()
    page.keyboard.press("End")
    page.keyboard.type(more)


def paragraphs(document):
    blocks = document["bodyDocument"]["doc"]["content"]
    return [
        "".join(part.get("text", "_") for part in it["content"]) for it in blocks if it["type"] == "paragraph"
    ]


def test_a_changed_value_is_stale_until_it_is_run_and_the_pdf_then_has_the_new_result(studio, client):
    beam_report(client)
    page = studio("reports")
    page.get_by_role("link", name="Floor beam").click()
    moment = page.get_by_role("group", name="Moment")
    expect(moment).to_contain_text("2520")
    expect(state(page)).to_contain_text("Current")

    box(page, "Span").fill("30 kN")
    expect(page.get_by_role("group", name="Span")).to_contain_text("kN")
    expect(button(page, "1 problem")).to_be_visible()
    box(page, "Span").fill("300")
    button(page, "Run").click()
    expect(page.get_by_text("the span is too long")).to_be_visible()
    box(page, "Span").fill("30000 mm")
    expect(moment).to_contain_text("STALE")
    expect(page.get_by_text("Stale, since an input has changed")).to_be_visible()
    assert_accessible(page)

    button(page, "Run").click()
    expect(moment).to_contain_text("3938")
    expect(state(page)).to_have_text("CurrentSaved")
    expect(box(page, "Span")).to_have_value("30")

    page.get_by_role("tab", name="Settings").click()
    page.get_by_label("Document number").fill("CALC-7")
    button(page.get_by_role("region", name="Prepared"), "Sign").click()
    page.get_by_label("Your name").fill("Ada")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Prepared")).to_contain_text("Signed")
    with page.expect_download() as download:
        button(page, "Export PDF").click()
    download.value.save_as("beam.pdf")
    text = " ".join(pages(path="beam.pdf"))
    assert download.value.suggested_filename == "beam.pdf"
    assert all(word in text for word in ("3938", "CALC-7", "Ada")) and not re.search(
        "NOT FOR ISSUE|VOID", text
    )

    page.get_by_role("tab", name="History").click()
    page.get_by_role("button", name=re.compile("^Revision 2 ")).click()
    expect(page.get_by_role("article", name="Preview")).to_contain_text("2520")
    button(page, "Restore revision 2").click()
    expect(box(page, "Span")).to_have_value("24")
    page.get_by_role("tab", name="Settings").click()
    expect(page.get_by_role("region", name="Prepared")).to_contain_text("Void")


def test_a_report_is_written_from_nothing_with_a_pasted_table(studio, client, tmp_path):
    flow = px.Flow("total", label="Total load")
    given = {"loads": flow.input("loads", px.Table[Load]), "factor": flow.input("factor", float)}
    flow.result("total", flow.node("add", add_up, inputs=given))
    client.save(flow)
    page = studio("reports")
    button(page, "New Report").click()
    page.get_by_label("Name").fill("Roof loads")
    page.keyboard.press("Enter")
    box(page, "Body").click()
    page.keyboard.type("# Loads\nWe take **all** of $sum_F$ @ 2 m.\n- dead\nlive\n\n")

    paste(page, "Case\tLoad [N]\r\nDead\t1.500,5\r\n\t\r\nLive\t499,5\r\n\r\n")
    expect(page.get_by_text("2 rows, 2 columns")).to_be_visible()
    page.get_by_label("Caption").fill("Point loads")
    button(page, "Insert table").click()
    expect(box(page, "Load, row 1")).to_have_value("1500.5")
    button(page, "Add a row").click()
    paste(page, "Snow\t1,250\r\n")
    page.get_by_label("Decimal mark").select_option("false")
    button(page, "Paste").click()
    expect(box(page, "Load, row 3")).to_have_value("1250")

    button(page, "Add Flow").click()
    page.get_by_role("option", name="Total load").click()
    page.get_by_role("combobox", name="loads").select_option(label="Point loads")
    button(page, "Add a value for factor").click()
    box(page, "Factor").fill("2")
    insert(page, "Equation")
    page.get_by_role("textbox", name="Formula").fill("F = gamma * x / 2")
    page.keyboard.press("Enter")
    page.keyboard.type("In all @tot")
    expect(page.get_by_role("option", name="total kN")).to_be_visible()
    page.keyboard.type("\n.")
    (tmp_path / "sketch.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"/>')
    with page.expect_file_chooser() as chooser:
        insert(page, "Attachment")
    chooser.value.set_files(tmp_path / "sketch.svg")
    expect(page.get_by_role("figure").locator("img")).to_have_js_property("naturalWidth", 90)

    button(page, "Run").click()
    expect(page.get_by_text("In all")).to_have_text(re.compile(r"In all 6.5\skN\."))
    expect(page.locator("mfrac")).to_have_count(1)
    saved = client.open_report("roof_loads").to_dict()
    blocks = saved["bodyDocument"]["doc"]["content"]
    kinds = ["heading", "paragraph", "bulletList", "table", "value", "equation", "paragraph", "attachment"]
    assert [it["type"] for it in blocks] == kinds
    assert paragraphs(saved) == ["We take all of _ @ 2 m.", "In all _."]
    assert blocks[1]["content"][1]["marks"] == [{"type": "bold"}]
    assert [row["load"] for row in saved["tables"]["point_loads"]["value"]] == [1500.5, 499.5, 1250]

    flow.result("again", given["factor"])
    client.save(flow)
    page.reload()
    button(page, "Update").click()
    expect(page.get_by_text("Stale, since the Flow has changed")).to_be_visible()
    expect(page.get_by_role("combobox", name="again")).to_be_visible()

    page.get_by_role("main").get_by_role("link", name="Reports").click()
    button(page, "Actions for roof_loads").click()
    page.get_by_role("menuitem", name="Copy").click()
    button(page, "Copy").click()
    expect(state(page)).to_contain_text("Saved")
    assert paragraphs(client.open_report("roof_loads_copy").to_dict()) == paragraphs(saved)


def test_what_is_typed_outlives_a_reload_and_a_save_from_elsewhere(studio, client):
    beam_report(client)
    page = studio("reports/beam")
    type_after(page, "simply supported", " Mine.")
    type_after(page, "carries a floor", " And a wall.")
    box(page, "Span").fill("26")
    page.reload()
    expect(box(page, "Span")).to_have_value("26")
    type_after(page, "simply supported", " Still")

    other = client.open_report("beam")
    other.block("intro").replace("Theirs.")
    other.value("span").set_value(28.0)
    other.section("notes").text("note", "A note.")
    other.save()
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Span was also changed elsewhere, to 28 m")).to_be_visible()
    expect(box(page, "Span")).to_have_value("26")
    page.keyboard.type(" mine.")
    button(page, "Keep mine").click()
    button(page, "I have checked it").click()
    save(page)
    saved = client.open_report("beam").to_dict()
    mine = ["The beam is simply supported. Mine. Still mine.", "It carries a floor. And a wall."]
    assert (paragraphs(saved), saved["values"]["basis.span"]["value"]) == (["Theirs.", *mine, "A note."], 26)

    # A value that is being changed here stays, though its block is removed there.
    box(page, "Span").fill("27")
    other = client.open_report("beam")
    other.connection("design").remove_mapping("span")
    other.remove(other.value("span"))
    other.block("note").replace("Removed.")
    other.save()
    expect(page.get_by_text("Removed.")).to_be_visible()
    save(page)
    assert client.open_report("beam").value("span").value == 27


def test_each_tab_keeps_its_own_draft_and_one_that_is_closed_leaves_it_for_the_next(studio, client):
    beam_report(client)
    first, second = studio("reports/beam"), studio("reports/beam")
    box(first, "Span").fill("26")
    type_after(second, "simply supported", " Second.")
    first.reload()
    expect(box(first, "Span")).to_have_value("26")
    expect(box(first, "Body")).not_to_contain_text("Second.")
    save(second)
    expect(button(second, "Restore them")).to_have_count(0)
    first.close()

    button(second, "Restore them").click()
    expect(box(second, "Span")).to_have_value("26")
    save(second)
    saved = client.open_report("beam")
    assert (saved.value("span").value, paragraphs(saved.to_dict())[0][-7:]) == (26, "Second.")
    assert second.evaluate("Object.keys(localStorage).filter(name => name.includes('unsaved'))") == []


def test_a_result_is_not_shown_as_current_while_a_change_cannot_be_checked(studio, client):
    beam_report(client)
    page = studio("reports/beam")
    expect(state(page)).to_contain_text("Current")
    page.route("**/report-drafts", lambda route: route.abort("connectionrefused"))
    box(page, "Span").fill("26")
    expect(state(page)).to_have_text("StaleUnsaved changes")
    expect(page.locator(".rp-result")).to_have_css("text-decoration-line", "line-through")


def test_cells_that_are_pasted_with_a_header_go_to_the_columns_of_their_names(studio, client):
    report = px.Report("plates", client=client)
    report.section("basis").table("plates", [{"name": "top", "width": 1.0, "depth": 2.0}])
    report.save()
    page = studio("reports/plates")
    box(page, "width, row 1").focus()
    paste(page, "Depth\tWidth\n20\t300\n")
    save(page)
    saved = client.open_report("plates").to_dict()
    assert saved["tables"]["plates"]["value"] == [{"name": "top", "width": 300, "depth": 20}]


def test_blocks_and_tables_are_edited_by_keyboard_and_undo_brings_a_result_back(studio, client):
    beam_report(client)
    page = studio("reports/beam")
    keys, moment = page.keyboard, page.get_by_role("group", name="Moment")
    expect(moment).to_contain_text("2520")
    moment.click()
    keys.press("Delete")
    expect(page.get_by_role("combobox", name="moment")).to_have_value("-1")
    keys.press("Control+z")
    expect(state(page)).to_have_text("CurrentSaved")

    box(page, "Span").press("Escape")
    keys.press("Alt+ArrowUp")
    keys.press("Enter")
    expect(box(page, "Span")).to_be_focused()
    keys.press("Escape")
    insert(page, "Table")
    page.get_by_label("Caption").fill("Bars")
    keys.press("Enter")
    box(page, "Name, row 1").focus()
    fill_in(page, "top", "1,5\nlow", "2 m")
    expect(page.get_by_role("group", name="Bars")).to_contain_text("Bars, row 1, value: expected a number")
    box(page, "Value, row 2").press("ArrowUp")
    keys.type("1500")
    button(page, "Value").press("Enter")
    fill_in(page, "d", "", "mm")
    keys.press("Escape")
    save(page)
    saved = client.open_report("beam").to_dict()
    assert saved["blockAnchors"] == ["basis", "intro", "basis_span", "bars", "outro", "basis_moment"]
    assert saved["tables"]["bars"]["value"] == [{"name": "top", "d": 1500}, {"name": "low", "d": 2000}]
    expect(state(page)).to_have_text("CurrentSaved")


def test_markup_in_every_label_stays_text(studio, client):
    report = beam_report(client, lambda _: MARKUP)
    more = report.section("more", title=MARKUP)
    more.bullets("list", [MARKUP])
    more.equation("formula", MARKUP)
    more.table("rows", [{"name": MARKUP, "x": 1.0}], label=MARKUP)
    more.text("inline", more.value("word", MARKUP, label=MARKUP))
    report.set_settings(
        **dict.fromkeys(("organization", "project", "client", "document_number", "issue"), MARKUP)
    )
    report.sign("prepared", MARKUP)
    report.save()
    page = studio("reports")
    assert_markup_is_text(page)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("region", name="Connected Flow design")).to_contain_text(MARKUP)
    box(page, "Body").locator("> p").last.click()
    paste(page, f"{MARKUP}\tb\n{MARKUP}\t1\n")
    expect(page.get_by_role("table", name="As it is read")).to_contain_text(MARKUP)
    assert_accessible(page)
    button(page, "Insert table").click()
    expect(box(page, f"{MARKUP}, row 1")).to_have_value(MARKUP)
    assert_markup_is_text(page)
    page.get_by_role("tab", name="Settings").click()
    button(page, "Preview").click()
    expect(page.get_by_role("article", name="Preview").get_by_role("cell", name=MARKUP)).to_have_count(2)
    assert_markup_is_text(page)
    assert_accessible(page)


@px.record
class Outcome:
    moment: Annotated[float, px.input(unit="kN*m")]


@px.function(key="outcome")
def outcome() -> Outcome:
    return Outcome(moment=2520.0)


def test_an_engineering_paper_is_written_in_the_same_editor(studio, client, home):
    flow = px.Flow("sheet", label="Sheet")
    given = {"values": flow.node("outcome", outcome)}
    blank = {"document": px.Report("sheet", title="Beam sheet").to_dict()}
    flow.result(
        "document", flow.node("paper", px.EngineeringPaper, inputs=given, settings=blank).results.document
    )
    canvas.save_native(home, client, flow, "native")
    page = studio("flows/native")
    canvas.select(page, "Node paper")
    button(page, "Edit the Paper").click()
    box(page, "Body").click()
    page.keyboard.type(f"# Results\n{MARKUP} is @mom\n.")
    assert_markup_is_text(page)
    assert_accessible(page)
    page.keyboard.press("Escape")
    button(page.get_by_role("dialog", name="Discard your changes?"), "Cancel").click()
    page.close()
    page = studio("flows/native")
    canvas.select(page, "Node paper")
    button(page, "Edit the Paper").click()
    button(page, "Restore them").click()
    button(page, "Apply").click()
    canvas.save(page)

    client.export_paper(client.run(client.get_flow("native")).wait().results.document, "sheet.pdf")
    assert f"Results {MARKUP} is 2520 kN·m." in " ".join(pages(path="sheet.pdf"))


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_a_runner_can_run_a_report_and_cannot_edit_it(browser, server, workspace):
    runner = enrolled(server, workspace, "runner")
    report = beam_report(operator(server, workspace).client())
    report.value("span").set_value(30.0)
    report.save()
    page = sign_in(browser, runner, "reports/beam")
    expect(state(page)).to_have_text("StaleRead-only")
    expect(box(page, "Span")).to_be_disabled()
    expect(box(page, "Body")).to_have_attribute("contenteditable", "false")
    button(page, "Run").click()
    expect(page.get_by_role("group", name="Moment")).to_contain_text("3938")
