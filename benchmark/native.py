"""Our durable Runs against native CPython: CPU-bound work, and a large table."""

import os
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import flows
import sdk
from findings import Findings, Row, Times
from timing import Turn, alternate, program
from workloads import WORKLOADS

from pipelinexlab import px

VERSION = "3.14"


def python() -> str:
    """The same release as the sandbox's core interpreter."""
    path = os.environ["PXLAB_NATIVE_PYTHON"]
    if not (found := subprocess.check_output([path, "-V"], text=True)).startswith(f"Python {VERSION}."):
        raise AssertionError(f"{path} is {found.strip()}, not {VERSION}")
    return path


def _peer() -> AbstractContextManager[Callable[[str], Turn]]:
    return program(python(), Path(__file__).with_name("peer_native.py"))


def cpu_bound(_: Path, scratch: Path) -> Findings:
    client, rows = px.Client(), []
    with _peer() as peer:
        for name, work in WORKLOADS.items():
            times = alternate(sdk.runs(client, flows.alone(work)), peer(work.__name__), 1)
            rows.append(Row(name, f"CPython {VERSION}", None, *times))
    yield from rows
    ours, theirs = Times.mean([row.ours for row in rows]), Times.mean([row.theirs for row in rows])
    yield Row(f"CPU-bound Python, mean of {len(rows)}", f"CPython {VERSION}", 1 / 3, ours, theirs)


def table(_: Path, scratch: Path) -> Findings:
    with _peer() as peer:
        times = alternate(sdk.runs(px.Client(), flows.table), peer("table"), 1, rounds=20)
    yield Row("100,000 rows through three Nodes", "native JSON", 1 / 5, *times)
