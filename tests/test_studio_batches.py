"""Starting a Batch and following it, in the browser."""

import csv
import re

from playwright.sync_api import expect
from studio_flows import girder, pause
from studio_support import MARKUP, assert_accessible, assert_markup_is_text
from support import flow_of, write


def state(page):
    return page.locator("header").get_by_role("status")


def case(page, key):
    rows = page.get_by_role("table", name="Cases", exact=True).get_by_role("row")
    return rows.filter(has=page.get_by_role("link", name=key, exact=True))


def test_a_file_becomes_a_batch_with_its_failures_its_governing_case_and_its_results(studio, client):
    client.save(girder)
    page = studio("batches")
    page.get_by_role("link", name="New Batch").click()
    cases = write("spans.csv", f"case_key,span [mm],Remarks\nshort,18000,\n{MARKUP},30000,long\nnone,0,\n")
    page.get_by_label("File of cases").set_input_files(cases)
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"Remarks.*spans\.csv"))
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_disabled()
    page.get_by_label("Columns to leave out").fill("Remarks")
    page.get_by_text("Inputs for every case").click()
    page.get_by_label("w", exact=True).fill("35000 N/m")
    expect(page.get_by_role("table", name="Cases as they were read")).to_contain_text("short1835")
    assert_markup_is_text(page)
    assert_accessible(page)
    page.get_by_label("Key").fill(f"1/2 {MARKUP}")
    page.get_by_role("button", name="Run 3 cases").click()

    expect(state(page)).to_have_text("Failed")
    page.reload()
    expect(case(page, "short")).to_contain_text("18351417.5Pass 0.47")
    governing = page.locator(".batch-governing")
    expect(governing).to_have_text(
        f"Governing case{MARKUP}with1.3125 Fails its check1 case without a result might be worse"
    )
    page.get_by_label("Result", exact=True).select_option("moment")
    page.get_by_label("Horizontal axis").select_option("span")
    page.get_by_label("Which value governs").select_option("min")
    expect(page.get_by_role("img", name="moment [kN·m] by span [m], from 1417.5 to 3937.5")).to_be_visible()
    expect(governing).to_contain_text("shortwith1417.5 kN·m")
    assert_markup_is_text(page)
    assert_accessible(page)

    page.get_by_role("button", name="Download results").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["case_key"], row["moment [kN*m]"]) for row in rows] == [
        ("short", "1417.5"),
        (MARKUP, "3937.5"),
        ("none", ""),
    ]

    page.get_by_role("button", name="Did not succeed (1)").click()
    expect(case(page, "short")).to_have_count(0)
    expect(case(page, "none")).to_contain_text("carries nothing")
    case(page, "none").get_by_role("link").click()
    expect(page.get_by_role("figure", name="Traceback")).to_be_visible()


def test_pasted_cases_are_followed_cancelled_and_retried(studio, client):
    client.save(flow_of(pause, seconds=float))
    page = studio("batches?new=single")
    page.get_by_role("tab", name="Paste cells").click()
    page.get_by_label("Cells", exact=True).fill("case\tseconds\nquick\t0,01\nslow\t120\nslower\t130")
    page.get_by_label("Key").fill("waits")
    page.get_by_label("Cases at once").fill("3")
    page.get_by_role("button", name="Run 3 cases").click()
    expect(case(page, "quick")).to_contain_text("Succeeded")
    expect(state(page)).to_have_text("Running")

    link = case(page, "slow").get_by_role("link")
    first = link.get_attribute("href")
    page.get_by_label("Cancel slow", exact=True).click()
    page.get_by_label("Retry slow", exact=True).click()
    expect(link).not_to_have_attribute("href", first)
    page.get_by_role("button", name="Cancel the rest").click()
    expect(state(page)).to_have_text("Cancelled")
    page.get_by_role("button", name="Retry unsuccessful").click()
    expect(page.get_by_text("2 to go")).to_be_visible()

    page.locator("header").get_by_role("link", name="Batches").click()
    row = page.get_by_role("row").filter(has_text="waits")
    expect(row).to_contain_text("Running1 of 3")
    client.get_batch("waits").cancel()
    expect(row).to_contain_text("Cancelled")
    assert_accessible(page)
