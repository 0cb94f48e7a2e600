"""The manual's Python examples run as written. Those of Reports and publishing are tested with them."""

from pathlib import Path

import pytest
from packaging_support import admit, build
from support import EXAMPLES, code_blocks, write

BEAM = "from pipelinexlab import px\nfrom beam import flow\nclient = px.Client()\n"
SECTIONS = """\
from typing import Annotated
from pipelinexlab import px

Length = Annotated[float, px.input(unit="mm")]

@px.function(key="area")
def area(b: Length, h: Length) -> Annotated[float, px.result(unit="mm^2")]:
    return b * h

flow = px.Flow("section")
sides = {key: flow.input(key, float, unit="mm") for key in "bh"}
flow.result("A", flow.node("area", area, inputs=sides))
"""
CUT_SHORT = """\
import contextlib, datetime
from pipelinexlab import px

@px.function(key="order", side_effect="external", limits=px.Limits(fuel=10_000_000))
def order() -> int:
    while True:
        pass

flow = px.Flow("ordering")
flow.result("out", flow.node("order", order))
run, when = px.Client().run(flow), datetime.datetime.now(datetime.timezone.utc)
with contextlib.suppress(px.Error):
    run.wait()
"""


@pytest.fixture
def printed(empty_home):
    """What a script of these parts prints, beside the README's example."""
    write("beam.py", code_blocks("README.md")[0])
    return lambda *parts: empty_home.python(write("example.py", "\n".join(parts))).stdout


def test_functions(empty_home, printed):
    flow, record, trace, component, placing, subflow = code_blocks("docs/functions.md")
    given = "w, L, M_Rd = 35.0, 24.0, 3000.0"
    shown = 'print(M, governing_load([LoadCase(name="a", w=10.0)]))'
    assert printed(flow, record, given, trace, shown) == "Effects(M_Ed=2520.0)\n2520.0 13.5\n"

    imports = "from typing import Annotated\nfrom pipelinexlab import px\n"
    admit(empty_home, empty_home.client(), build(empty_home, imports + component))
    write("sections.py", SECTIONS)
    start = 'client, flow = px.Client(), px.Flow("member")\ndepth = flow.input("depth", float, unit="m")'
    end = 'flow.result("N_Rd", node)\nresults = client.run(flow, N_Rk=110.0, depth=0.5).wait().results'
    shown = "print(round(results.N_Rd), results.area)"
    assert printed(imports, start, placing, subflow, end, shown) == "100 5000.0\n"


def test_running(printed):
    assert printed(BEAM, *code_blocks("docs/running.md")) == "2520.0 kN*m\n"


def test_batches(printed):
    assert printed(BEAM, *code_blocks("docs/batches.md")) == "3937.5 uls_02\n"
    assert Path("results.xlsx").exists()


def test_editing(empty_home, printed):
    assert "beam.py" in printed(BEAM, "client.save(flow)", *code_blocks("docs/editing.md"))
    assert empty_home.pxlab("run", "beam.py", "-i", "length=24").stdout.split() == ["moment", "1920", "kN*m"]


def test_durability(printed):
    assert "PO-1042" in printed(CUT_SHORT, *code_blocks("docs/durability.md"))


def test_apps(empty_home, printed):
    empty_home.python(EXAMPLES / "streamlit_page/bearing.py")
    empty_home.pxlab("app", "publish", "bearing_check")
    assert printed(BEAM, *code_blocks("docs/apps.md"), "print(snapshot.results.pressure)") == "225.0\n"
