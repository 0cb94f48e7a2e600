"""Whole processes, as a person starts them, against a script with one DBOS step."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import supervisor
from findings import Findings, Row
from timing import Turn, alternate, timed

PEER = Path(__file__).parent / "peers/dbos_script.py"
SCRIPT = """\
from pipelinexlab import px


@px.function(key="moment")
def moment(load: float) -> float:
    return load * {span} ** 2 / 8


flow = px.Flow("beam")
flow.result("out", flow.node("moment", moment, inputs={{"load": flow.input("load", float)}}))

if __name__ == "__main__":
    print(px.Client().run(flow, load=35.0).wait().results.out)
"""


def _after(prepare: Callable[[int], object], work: Callable[[int], float]) -> Turn:
    """Preparing is not counted."""

    def once(n: int) -> tuple[float, object]:
        prepare(n)
        return timed(work)(range(n, n + 1))[0]

    return lambda inputs: list(map(once, inputs))


def whole_processes(_: Path, scratch: Path) -> Findings:
    script = scratch / "work/beam.py"
    script.parent.mkdir()

    def edit(span: int) -> None:
        script.write_text(SCRIPT.format(span=span))

    def pxlab_run(load: float) -> float:
        printed = subprocess.check_output(["pxlab", "run", script, "-i", f"load={load}", "--json"])
        return float(json.loads(printed)["results"]["out"]["value"])

    def python(*arguments: str | Path | float) -> float:
        return float(subprocess.check_output([sys.executable, *map(str, arguments)]))

    database = f"sqlite:///{scratch}/dbos.sqlite"
    by_load, by_span = (
        timed(lambda n: python(PEER, database, 24, n)),
        timed(lambda n: python(PEER, database, n, 35)),
    )
    edit(24)
    for measure, ours, peer in (
        ("`pxlab run`, supervisor stopped", _after(lambda _: supervisor.stop(), pxlab_run), by_load),
        ("Edit a Function, then `pxlab run`", _after(edit, lambda _: pxlab_run(35)), by_span),
        ("Edit a Function, then run its script", _after(edit, lambda _: python(script)), by_span),
    ):
        yield Row(measure, "DBOS script", 4, *alternate(ours, peer, 1, rounds=20))
