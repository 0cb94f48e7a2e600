"""Reports as HTML and as PDF, and their sign-offs."""

import base64
import re
from pathlib import Path

import pymupdf
import pytest
from report_support import APPLIED, Page, beam, pages, projected
from support import EXAMPLES, code_blocks, flow_of, project, refusal, write

from pipelinexlab import px

SCRIPTED_SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40" onload="alert(1)">
<script>alert(2)</script><rect width="40" height="40"/></svg>"""


def test_the_girder_example_is_a_whole_calculation_package(home):
    assert (
        home.python(EXAMPLES / "girder/report.py").stdout
        == "pass: bending under plant governs; see girder.pdf\n"
    )
    printed = pages(path="girder.pdf")
    assert all(f"Page {number} of {len(printed)}" in page for number, page in enumerate(printed, 1))
    text = " ".join(printed)
    for expected in (
        "CALC-S-014",
        "CONTENTS",
        "5.2 Bending",
        "3813 kN·m ≤ 4434 kN·m (0.8599) PASS",
        "Figure 1",
        "Provenance",
    ):
        assert expected in text
    assert "NOT FOR ISSUE" not in text
    home.pxlab("report", "run", "girder", "--set", "span=20", "--out", "longer.pdf")
    assert "FAIL" in pages(path="longer.pdf")[0]


def test_the_example_of_the_manual_runs(home):
    write("beam.py", code_blocks("README.md")[0])
    script = code_blocks("docs/reports.md")[0]
    assert home.python(write("report.py", script)).stdout == "2520.0 current\n"
    assert "Midspan moment 2520 kN·m" in pages(path="beam.pdf")[0]


def test_a_missing_or_stale_result_is_marked_where_it_stands_and_on_every_page(client):
    it = beam(client)
    it.basis.page_break("next")
    it.basis.text("more", "The end.")

    def assert_marked(mark):
        printed = pages(it.report)
        assert len(printed) == 2 and all("NOT FOR ISSUE" in page for page in printed)
        assert mark in printed[0] and mark in Page(it.report).text

    assert_marked("NO RESULT")
    run = client.run(it.connection)
    assert projected(run) == APPLIED
    text = " ".join(pages(it.report))
    assert "36 000 N·m" in text and not re.search("NOT FOR|STALE|NO RESULT", text)
    assert run.ref in text and it.report.revision_ref in text.replace("\u200b", "").replace(" ", "")
    it.span.set_value(7000)
    assert_marked("STALE")


def test_a_sign_off_needs_current_results_and_is_void_once_the_content_changes(client):
    it = beam(client)
    assert refusal(it.report.sign, "prepared", "Preparer").code == "PX_STALE_REVISION"
    assert projected(client.run(it.connection)) == APPLIED
    it.report.sign("prepared", "Preparer", date="2027-01-31")
    client.open_report("beam").sign("checked", "Checker", date="2027-02-01")
    report = client.open_report("beam")
    assert projected(client.run(report.connection("design"), {"refresh": True})) == APPLIED
    [text] = pages(report)
    assert "Preparer, 2027-01-31" in text and "Checker, 2027-02-01" in text and "VOID" not in text
    report.section("basis").text("late", "One more thing.")
    assert pages(report)[0].count("VOID") == Page(report).text.count("VOID") == 2


def test_a_superseded_revision_is_printed_only_when_it_is_named(client):
    report = beam(client).report
    first, colleague = report.save(), client.open_report("beam")
    colleague.value("span").set_value(7000)
    colleague.save()
    assert refusal(report.export_pdf, "out.pdf").code == "PX_STALE_REVISION"
    assert "6000 mm" in pages(client.open_report("beam", revision=first))[0]


@px.function(key="barely")
def barely() -> px.Check:
    return px.check(1000.04, 1000, unit="kN")


def test_a_check_that_barely_fails_is_seen_to(client):
    report = px.Report("barely", client=client)
    connection = report.connect_flow("check", flow_of(barely))
    connection.show("out", at=report.section("all").result_slot("check", px.Check))
    assert projected(client.run(connection)) == APPLIED
    assert "1000.04 kN > 1000 kN (1.00004) FAIL" in pages(report)[0]


@px.function(key="echo")
def echo(text: str) -> str:
    return text


@pytest.mark.parametrize(
    "text", ["<script>a</script>", '#read("x")', "*a* $b$ @c \\ ] `d` //e", "&amp; <!-- --"]
)
def test_markup_prints_as_itself_wherever_it_is(client, text):
    report = px.Report("marked", title=text, description=text, client=client)
    report.set_settings(project=text, contents=False)
    section, connection = (
        report.section("all", title=text),
        report.connect_flow("echo", flow_of(echo, text=str)),
    )
    section.text("words", text)
    section.bullets("list", [text])
    section.table("cells", [{"name": text}], label=text)
    connection.bind(section.value("given", text, label=text), to="text")
    connection.show("out", at=section.result_slot("out", str))
    assert projected(client.run(connection)) == APPLIED
    report.sign("prepared", text)
    page = Page(report)
    # HTML has the title in its head too.
    assert (pages(report)[0].count(text), page.text.count(text)) == (12, 13)
    assert "script" not in dict(page.tags)


def test_an_svg_is_only_ever_an_image(home, client):
    report = px.Report("figure", client=client)
    report.section("all").attachment("sketch", SCRIPTED_SVG, media_type="image/svg+xml")
    tags = Page(report).tags
    assert not {"svg", "script", "object", "embed", "iframe", "link"} & set(dict(tags))
    assert dict(tags)["img"]["src"] == f"data:image/svg+xml;base64,{base64.b64encode(SCRIPTED_SVG).decode()}"
    assert any(it.get("content", "").startswith("default-src 'none'") for _, it in tags)
    assert "Figure 1 Sketch" in pages(report)[0]
    with pymupdf.open("out.pdf") as pdf:
        assert not any("JavaScript" in pdf.xref_object(number) for number in range(1, pdf.xref_length()))


def test_an_svg_cannot_bring_in_a_file_of_the_host(client, tmp_path):
    (secret := tmp_path / "secret.png").write_bytes(
        pymupdf.Pixmap(pymupdf.csRGB, (0, 0, 8, 8), False).tobytes()
    )
    svg = SCRIPTED_SVG.decode().replace("<rect", f'<image href="{secret}"')
    report = px.Report("figure", client=client)
    report.section("all").attachment("sketch", svg.encode(), media_type="image/svg+xml")
    assert refusal(report.export_pdf, "out.pdf").code == "PX_REPORT_NOT_PRINTABLE"


def test_korean_prints_from_a_system_font_and_a_missing_font_is_an_error(client):
    report = px.Report("korean", title="거더 계산서", client=client)
    block = report.section("basis", title="설계 기준").text("words", "휨 강도를 검토한다.")
    assert all(text in pages(report)[0] for text in ("거더 계산서", "설계 기준", "휨 강도를 검토한다."))
    block.replace("No font has \U0010fffd.")
    error = refusal(report.export_pdf, "other.pdf")
    assert error.code == "PX_REPORT_NOT_PRINTABLE" and "U+10FFFD" in str(error) and "install" in str(error)
    assert not Path("other.pdf").exists()


def test_a_long_table_repeats_its_header_and_the_plan_is_that_of_the_pdf(client):
    report = px.Report("long", client=client)
    rows = [{"member": f"m{n}", "force": n + 0.5} for n in range(150)]
    report.section("all").table("forces", rows, units={"force": "kN"})
    report.section("end").text("last", "The end.")
    printed, planned = pages(report), report.plan_pages()
    assert re.findall(r"\bm\d+", " ".join(printed)) == [row["member"] for row in rows]
    assert all("Member Force kN" in page for page in printed if re.search(r"\bm\d+", page))
    assert len(planned) == len(printed) > 3 and planned[0].blocks == ["all", "forces"]
    assert [page.number for page in planned if "last" in page.blocks] == [
        number for number, page in enumerate(printed, 1) if "The end." in page
    ]


def test_nothing_wide_runs_off_the_page(client):
    report = px.Report("wide", title="Long " * 40, client=client)
    section = report.section("all")
    section.table("wide", [{"name": "a"} | {f"column_{n}": 123456.789 + n for n in range(30)}])
    section.text("word", "x" * 500)
    section.equation("sum", "y = " + " + ".join(f"a_{n} * b_{n}" for n in range(25)))
    assert all(f"{123456.789 + n:,.3f}".replace(",", " ") in " ".join(pages(report)) for n in (0, 15, 29))
    with pymupdf.open("out.pdf") as pdf:
        words = [
            (word, page.rect) for page in pdf for word in page.get_text("words", clip=pymupdf.INFINITE_RECT())
        ]
    assert [word[4] for word, page in words if word[2] > page.width - 40] == []


def test_the_cli_lists_runs_signs_and_exports(home, client):
    beam(client).report.save()

    def report(*arguments, **options):
        return home.pxlab("report", *arguments, *project(client), **options)

    assert report("list").stdout == "beam\n"
    assert "NO RESULT" in report("show", "beam").stdout
    assert "49000 N*m current" in " ".join(report("run", "beam", "-s", "span=7 m").stdout.split())
    report("sign", "beam", "--checked-by", "Checker")
    for form in "pdf", "html", "pxreport":
        report("export", "beam", "--out", f"out.{form}")
    assert "Checker" in pages()[0] and "Checker" in Path("out.html").read_text()
    assert px.loads(Path("out.pxreport").read_bytes()) == client.read_report("beam")
    assert "it is a Report, not a Flow" in home.pxlab("inspect", "out.pxreport", exits=1).stderr
    assert (
        "the span is negative"
        in report("run", "beam", "-s", "span=-1", "--out", "failed.pdf", exits=1).stderr
    )
    assert not Path("failed.pdf").exists() and "STALE" in report("show", "beam").stdout
