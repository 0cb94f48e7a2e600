"""What the tests of Reports share: a small connected Report, and ways to read what is printed."""

import time
from html.parser import HTMLParser
from types import SimpleNamespace
from typing import Annotated

import pymupdf
from support import PATIENCE

from pipelinexlab import px


@px.function(key="moment")
def moment(
    span: Annotated[float, px.input(unit="m")], delay: float = 0.0
) -> Annotated[float, px.result(unit="kN*m")]:
    time.sleep(delay)
    if span < 0:
        raise ValueError("the span is negative")
    return 8 * span**2 / 8


def beam_flow(*more):
    flow = px.Flow("beam")
    inputs = {"span": flow.input("span", float, unit="m")} | {name: flow.input(name, float) for name in more}
    flow.result("moment", flow.node("effect", moment, inputs=inputs))
    return flow


def beam(client, span=6000.0, flow=None, **options):
    """A span in mm goes to a Flow that takes metres, and its square in kN*m comes back as N*m."""
    report = px.Report("beam", client=client, **options)
    basis = report.section("basis")
    span, slot = basis.value("span", span, unit="mm"), basis.result_slot("moment", float, unit="N*m")
    flow = flow or beam_flow()
    connection = report.connect_flow("design", flow)
    connection.bind(span, to="span")
    connection.show("moment", at=slot)
    return SimpleNamespace(report=report, basis=basis, span=span, slot=slot, connection=connection, flow=flow)


def projected(run):
    """The state and the refusal reason, once those are settled."""
    try:
        run.wait(PATIENCE)
    except px.Error:
        assert run.state != "succeeded"
    return run.projection.state, run.projection.refusal_reason


APPLIED = ("applied", None)


def pages(report=None, path="out.pdf"):
    """The text of each page of its PDF, with single spaces."""
    if report:
        report.export_pdf(path)
    with pymupdf.open(path) as pdf:
        return [" ".join(page.get_text().split()) for page in pdf]


class Page(HTMLParser):
    """The tags and the text of its HTML."""

    def __init__(self, report):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(report.preview_html())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data if self.lasttag != "style" else ""
