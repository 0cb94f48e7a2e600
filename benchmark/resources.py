"""How the supervisor uses the machine: its cores and its memory."""

import os
import runpy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import flows
import sdk
import supervisor
from findings import Findings, Row, Size
from timing import Turn, alternate

from pipelinexlab import px

FUNCTIONS = 200
# Each needs an image of its own, unless the core's has it already.
MODULES = (
    *("bisect", "calendar", "cmath", "configparser", "csv", "difflib", "fractions", "graphlib", "hashlib"),
    *("heapq", "html", "math", "pprint", "sqlite3", "statistics", "string", "struct", "textwrap", "uuid"),
    "zipfile",
)
FUNCTION = """\
import {module}


def work_{index}(n: int) -> str:
    return f"{{{module}.__name__}} {{sum(range(n + {index}))}}"
"""


@contextmanager
def _confined(home: Path, cores: list[int]) -> Iterator[Turn]:
    """A supervisor keeps to the cores of the process that started it."""
    with supervisor.home(home):
        every = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cores)
        try:
            client = px.Client()
            client.save(flows.independent)
        finally:
            os.sched_setaffinity(0, every)
        if os.sched_getaffinity(supervisor.pid()) != set(cores):
            raise AssertionError(f"the supervisor does not keep to the cores {cores}")
        yield sdk.runs(client, flows.independent)


def cores(_: Path, scratch: Path) -> Findings:
    first, second, *_others = sorted(os.sched_getaffinity(0))
    with _confined(scratch / "two", [first, second]) as two, _confined(scratch / "one", [first]) as one:
        times = alternate(two, one, 1)
    yield Row(f"{flows.BRANCHES} independent Nodes on 2 cores", "ours, 1 core", 1.8, *times)


def memory(_: Path, scratch: Path) -> Findings:
    # So that the supervisor that is measured need not compile the interpreter.
    px.Client().run(flows.one_node, n=1).wait()
    supervisor.stop()

    client = px.Client()
    client.run(flows.one_node, n=2).wait()
    yield Size("Supervisor's memory, idle after one Run", supervisor.resident(), 60)
    for index in range(FUNCTIONS):
        module, file = MODULES[index % len(MODULES)], scratch / f"work_{index}.py"
        file.write_text(FUNCTION.format(module=module, index=index))
        flow = flows.alone(runpy.run_path(str(file))[file.stem])
        if (got := client.run(flow, n=1000).wait().results.out) != f"{module} {sum(range(1000 + index))}":
            raise AssertionError(got)
    yield Size(f"Supervisor's memory, after {FUNCTIONS} Functions", supervisor.resident(), 500)
