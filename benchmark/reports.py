"""From a changed value to its result in a Report; and printing, against Typst alone."""

import time
from itertools import pairwise
from pathlib import Path

import flows
import pymupdf
import sdk
import typst
from findings import Findings, Row
from timing import alternate, timed

from pipelinexlab import px

PAGES = 100
WORDS = "The member is checked for bending, shear and deflection under each combination of the actions. " * 4
LAYOUT = """#set page(margin: (left: 24mm, right: 18mm, top: 26mm, bottom: 22mm), numbering: "1 of 1")
#set text(size: 10.5pt)
#set heading(numbering: "1")
#set table(inset: (x: 5pt, y: 4pt), stroke: (x: none, y: 0.3pt), align: (left, right, right, right))
"""


def _rows(count: int, seed: int) -> list[dict[str, object]]:
    return [
        {"member": f"m{n}", "force": seed + n + 0.5, "moment": 3 * n + 0.25, "count": n} for n in range(count)
    ]


def _long(client: px.Client, n: int) -> tuple[px.Report, str]:
    """A page for each section: as a Report, and as a person would write it in Typst."""
    report, source = px.Report(f"long_{n}", client=client), [LAYOUT]
    report.set_settings(contents=False)
    for page in range(PAGES - 1):
        section, rows = report.section(f"member_{page}"), _rows(25, n * 1000 + page * 25)
        section.text(f"text_{page}", WORDS)
        section.equation(f"equation_{page}", f"M = w * L^2 / {page + n}")
        section.table(f"table_{page}", rows)
        section.page_break(f"break_{page}")
        header = ", ".join(f"[*{name}*]" for name in rows[0])
        cells = ", ".join(f"[{cell}]" for row in rows for cell in row.values())
        source.append(f"= Member {page}\n{WORDS}\n$ M = (w dot L^2) / {page + n} $")
        source.append(f"#table(columns: (1fr,) * 4, table.header({header}), {cells})\n#pagebreak()")
    report.save()
    return report, "\n".join([*source, "= Provenance"])


def reports(_: Path, scratch: Path) -> Findings:
    client, path = px.Client(), scratch / "report.pdf"
    report = px.Report("small", client=client)
    section, connection = report.section("basis"), report.connect_flow("design", flows.one_node)
    value = section.value("n", 0, type=connection.inputs.n)
    slot = section.result_slot("out", connection.results.out)
    connection.bind(value, to="n")
    connection.show("out", at=slot)

    def change(n: int) -> object:
        value.set_value(n)
        client.run(connection).wait()
        return slot.value

    # In another Project, whose cache has not met these inputs.
    plain = sdk.runs(px.Client("local", "plain"), flows.one_node)
    yield Row(
        "A changed value to its result in a Report",
        "ours, plain Run",
        1 / 3,
        *alternate(timed(change), plain, 50),
    )

    def ours(inputs: range) -> list[tuple[float, object]]:
        report = _long(client, inputs.start)[0]
        [(seconds, _)] = timed(lambda _: report.export_pdf(path))(inputs)
        return [(seconds, _pages(path))]

    def peer(inputs: range) -> list[tuple[float, object]]:
        source = _long(client, inputs.start)[1].encode()
        [(seconds, _)] = timed(
            lambda _: typst.compile(source, output=path, ignore_system_fonts=True, pdf_tags=False)
        )(inputs)
        return [(seconds, _pages(path))]

    yield Row(f"A PDF of {PAGES} pages", "Typst", 1 / 1.5, *alternate(ours, peer, 1))

    costs = []
    for count in 1000, 10_000:
        report, rows, marks = (
            px.Report(f"rows_{count}", client=client),
            _rows(count, 0),
            [time.perf_counter()],
        )
        report.section("all").table("forces", rows)
        for step in report.save, report.preview_html, lambda it=report: it.export_pdf(path):
            step()
            marks.append(time.perf_counter())
        costs.append([1e6 * (end - start) / count for start, end in pairwise(marks)])
    save, html, pdf = (f"{few:.0f} and {many:.0f}" for few, many in zip(*costs, strict=True))
    yield f"A row of 1,000 and of 10,000 takes {save} µs to write and save, {html} as HTML, and {pdf} as PDF."


def _pages(path: Path) -> int:
    with pymupdf.open(path) as pdf:  # type: ignore[no-untyped-call]
        return int(pdf.page_count)
