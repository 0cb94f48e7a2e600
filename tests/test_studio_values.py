"""Forms and viewers in the browser, for every kind of value."""

import re
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect
from studio_flows import Load, echo, girder, kinds, stations
from studio_support import MARKUP, assert_accessible, assert_markup_is_text
from support import eventually, flow_of, project_path

from pipelinexlab import px


def form_of(studio, client, flow):
    """The Flow's form, as Studio shows it."""
    client.save(flow)
    page = studio(f"flows/{flow.key}")
    page.get_by_role("tab", name="Run").click()
    return page, lambda label: page.locator(".run-form").get_by_label(label, exact=True)


def press_run(page):
    page.locator(".run-form").get_by_role("button", name="Run", exact=True).click()


def shown(page, key):
    return page.locator(f"[data-port={key}]")


def given(page, client):
    """The canonical inputs of the Run that the page shows."""
    expect(page.get_by_role("region", name="Run").get_by_role("status").first).to_have_text("Succeeded")
    [ref] = parse_qs(urlsplit(page.url).query)["run"]
    return {key: it["value"] for key, it in client.get_run(ref).to_dict()["snapshot"]["results"].items()}


def paste(field, text):
    field.evaluate(
        """(field, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            const options = { clipboardData, bubbles: true, cancelable: true };
            field.dispatchEvent(new ClipboardEvent("paste", options));
        }""",
        text,
    )


def test_every_kind_of_value_can_be_typed_and_is_shown_again(studio, client):
    page, field = form_of(studio, client, kinds)
    typed = {
        "bolts": "9007199254740993",
        "span": "24000 mm",
        "price": "1.50",
        "note": "first\nsecond",
        "poured": "2026-08-02",
        "shift": "09:30",
        "tested": "2026-08-02T09:30:00+09:00",
        "curing": "PT1H30M",
        "section, b": "0.3 m",
        "section, h": "900",
        "basis, source": "EN 1993-1-1",
        "basis, url": "https://example.org/code",
    }
    for label, text in typed.items():
        field(label).fill(text)
    for label, choice in {"braced": "No", "state": "sls", "lanes": "3"}.items():
        field(label).select_option(label=choice)
    field("Set camber to None").click()
    field("forces").get_by_role("button", name="Add row").click()
    field("forces, row 1").fill("1500 N")
    field("loads").get_by_role("button", name="Add row").click()
    field("loads, row 1, name").fill("deck")
    field("loads, row 1, w").fill("12.5")
    Path("plan.dxf").write_bytes(b"lines")
    field("drawing").set_input_files("plan.dxf")
    expect(field("Remove drawing")).to_be_visible()

    field("working, steps").get_by_role("button", name="Add row").click()
    field("working, steps, row 1, step_key").fill("area")
    field("working, steps, row 1, formula").fill("b * h")
    page.get_by_role("button", name="working, steps, row 1, result").click()
    for name, text in {"symbol": "A", "value": "0.27", "unit": "m^2"}.items():
        page.get_by_label(f"working, steps, row 1, result, {name}").fill(text)
    page.get_by_role("button", name="Done").click()
    press_run(page)

    step = {"step_key": "area", "formula": "b * h", "values": []}
    assert given(page, client) == {
        "braced": False,
        "bolts": "9007199254740993",
        "span": 24,
        "price": "1.5",
        "note": "first\nsecond",
        "poured": "2026-08-02",
        "shift": "09:30:00",
        "tested": "2026-08-02T09:30:00+09:00",
        "curing": "PT5400S",
        "state": "sls",
        "lanes": "3",
        "camber": None,
        "section": {"b": 300, "h": 900},
        "forces": [1.5],
        "loads": [{"name": "deck", "w": 12.5}],
        "drawing": px.Artifact.from_bytes(b"lines").digest,
        "basis": {"source": "EN 1993-1-1", "url": "https://example.org/code"},
        "working": {"steps": [step | {"result": {"symbol": "A", "value": 0.27, "unit": "m^2"}}]},
    }
    texts = {
        "braced": "No",
        "bolts": "9007199254740993",
        "span": "24 m",
        "price": "1.5",
        "note": "first second",
        "poured": "2026-08-02",
        "shift": "09:30:00",
        "tested": "2026-08-02 09:30:00+09:00",
        "curing": "5400 s",
        "state": "sls",
        "camber": "None",
        "section": "b300 mm",
        "forces": "forces [kN]11.5",
        "loads": "deck12.5",
        "basis": "EN 1993-1-1",
        "working": "A = b * h = 0.27 m²",
    }
    for key, text in texts.items():
        expect(shown(page, key)).to_contain_text(text)
    with page.expect_download() as download:
        shown(page, "drawing").get_by_role("button", name="Download").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("plan.dxf", b"lines")
    assert_accessible(page)


def test_a_fault_is_shown_at_its_field_and_the_sound_values_survive_a_reload(studio, home, client):
    page, field = form_of(studio, client, girder)
    field("span").fill("24 kN")
    field("w").fill("35000 N/m")
    expect(field("span")).to_have_accessible_description(re.compile("in kN, but m is expected.*Clear span"))
    field("w").blur()
    draft = f"{project_path(client)}/flows/girder/input-draft"
    eventually(lambda: list(home.http("GET", draft)[1]["inputs"]) == ["w"])

    page.reload()
    page.get_by_role("tab", name="Run").click()
    expect(field("w")).to_have_value("35000 N/m")
    press_run(page)
    expect(field("span")).to_be_focused()
    expect(field("span")).to_have_accessible_description(re.compile("has no value"))
    assert_accessible(page)
    field("span").fill("24")
    field("span").press("Control+Enter")
    expect(shown(page, "moment")).to_contain_text("2520 kN·m")
    expect(page.get_by_text("Inputs edited since")).to_have_count(0)
    field("span").fill("25")
    field("span").blur()
    expect(page.get_by_text("Inputs edited since")).to_be_visible()


def test_cells_from_a_spreadsheet_fill_a_table_by_their_headers_or_from_a_cell(studio, client):
    page, field = form_of(studio, client, echo("table", loads=px.Table[Load]))
    field("loads").get_by_role("button", name="Paste").click()
    page.get_by_label("Cells").fill("weight\tname\n1\ta")
    page.get_by_role("button", name="Replace the rows").click()
    expect(page.get_by_role("dialog")).to_contain_text("There is no column “weight”")
    page.get_by_label("Cells").fill("w [N/m]\tlive\tName\n12500,5\tFALSE\tdeck\n9000\tyes\ttraffic\n")
    page.get_by_role("button", name="Replace the rows").click()

    paste(field("loads, row 2, name"), "wind\t2\nwind\t3")
    expect(field("loads, row 3, w")).to_have_value("3")
    expect(page.get_by_role("alert")).to_contain_text("Row 3: an earlier row already has the key")
    field("loads, row 3, name").fill("snow")
    field("loads, row 3, w").fill("3 m")
    field("loads, row 3, w").press("Enter")
    expect(field("loads, row 3, w")).to_have_attribute("aria-invalid", "true")
    expect(field("loads, row 2, w")).to_have_attribute("aria-invalid", "false")
    field("Remove row 3").click()
    press_run(page)
    assert given(page, client)["loads"] == [
        {"name": "deck", "w": 12.5005, "live": False},
        {"name": "wind", "w": 2, "live": True},
    ]


def test_a_check_a_trace_and_an_image_are_shown_and_the_images_script_does_not_run(studio, client):
    page = studio(f"runs/{client.run(girder, span=30.0, w=35.0).ref}")
    expect(shown(page, "bending")).to_contain_text("Fail 1.3133937.5 / 3000 kN·m6.2.5")
    expect(shown(page, "working")).to_contain_text("M = w * L^2 / 8 = 3937.5 kN·mwhere w = 35 kN/m, L = 30 m")
    expect(page.locator("header").get_by_role("status")).to_have_text("Succeeded1 failed check")
    image = shown(page, "figure").get_by_role("img", name="figure.svg")
    expect(image).to_have_js_property("naturalWidth", 320)
    expect(image).to_have_attribute("src", re.compile("^data:image/svg"))
    assert_accessible(page)


def test_a_large_table_is_read_only_as_far_as_it_is_scrolled_and_its_plot_keeps_the_peak(
    studio, browser, client
):
    page = studio(f"runs/{client.run(flow_of(stations, count=int), count=100_000).ref}")
    table = page.get_by_role("table", name="out")
    expect(table).to_have_attribute("aria-rowcount", "100001")
    # Chromium may drop a key that comes just as the grid appears.
    grid = table.locator("..")
    eventually(lambda: grid.press("End") or grid.evaluate("(grid) => grid.scrollTop"))
    expect(table.locator("[aria-rowindex='100001']")).to_have_text("100,0009999949999.5-49999")
    expect(table.locator("[aria-rowindex='100001']")).to_be_in_viewport()
    assert table.get_by_role("row").count() < 40

    asked = [urlsplit(url) for url in browser.urls if re.search(r"/v1/.*/runs/run_\w+(?!\w|/events)", url)]
    assert all(url.path.endswith("/results/out") for url in asked)
    assert 0 < sum(int(parse_qs(url.query)["limit"][0]) for url in asked) <= 5000

    page.get_by_role("button", name="Plot").click()
    expect(page.get_by_role("img", name="M [kN·m] by x [m], from 0 to 1250000000")).to_be_visible()
    page.get_by_role("button", name="V [kN]").click()
    expect(page.get_by_role("img", name="V [kN] by x [m], from -49999 to 50000")).to_be_visible()
    assert_accessible(page)


@px.function(key="members")
def members() -> list[px.Check]:
    return [px.check(2.0 if n in (700, 900) else 0.5, 1.0) for n in range(1000)]


def test_failed_checks_are_counted_in_rows_that_have_not_been_read(studio, client):
    page = studio(f"runs/{client.run(flow_of(members)).ref}")
    expect(shown(page, "out")).to_contain_text("1,000 items2 failed checks")
    shown(page, "out").get_by_role("button", name="Pass 0.500").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("0.5 / 1")


def test_markup_in_labels_choices_and_values_stays_text(studio, client):
    about = {"description": MARKUP}
    flow = echo(
        "marked", text=(str, about), choice=(Literal[MARKUP], about), rows=px.Table[Load], basis=px.Evidence
    )
    page, field = form_of(studio, client, flow)
    field("text").fill(MARKUP)
    field("choice").select_option(label=MARKUP)
    field("rows").get_by_role("button", name="Add row").click()
    field("rows, row 1, name").fill(MARKUP)
    field("rows, row 1, w").fill(MARKUP)
    for name in "source", "locator", "excerpt":
        field(f"basis, {name}").fill(MARKUP)
    field("basis, url").fill("javascript:alert(1)")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    field("rows, row 1, w").fill("1")
    press_run(page)
    for key in "text", "choice", "rows", "basis":
        expect(shown(page, key).locator("dd")).to_contain_text(MARKUP)
    expect(shown(page, "basis").get_by_role("link")).to_have_count(0)
    assert_markup_is_text(page)
