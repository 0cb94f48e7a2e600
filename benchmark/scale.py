"""How we keep up as cases, Nodes and the ledger grow."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path

import flows
import sdk
import supervisor
from findings import Findings, Row
from sdk import MANY_CASES
from timing import alternate

from pipelinexlab import px

LEDGER_RUNS = 1_000_000


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def growth(_: Path, scratch: Path) -> Findings:
    client = px.Client()
    sdk.batch(client, sdk.numbers(0, 10))
    few, many = (
        count / _seconds(sdk.batch, client, sdk.numbers(-count, count)) for count in (2000, MANY_CASES)
    )
    yield (
        f"A Batch does {few:,.0f} cases a second with 2,000, and {many:,.0f} with {MANY_CASES:,}, "
        f"for which the supervisor peaks at {supervisor.peak():.0f} MB."
    )
    # Far apart, so that no Node of one chain meets the input of another's.
    starts = itertools.count(10**12, 10**7)
    for length in 500, 5000, 50_000:
        flow = flows.chain_of(length)
        saving = _seconds(client.save, flow)
        running = _seconds(lambda flow: client.run(flow, n=next(starts)).wait(), flow)
        yield (
            f"A chain of {length:,} Nodes takes {saving / length * 1e6:.0f} µs a Node to check and save, "
            f"and {running / length * 1e6:.0f} to run."
        )


def full_ledger(_: Path, scratch: Path) -> Findings:
    """The Runs are real ones, of a Flow that needs no guest."""
    client, filler = px.Client(), px.Flow("filler")
    filler.result("out", filler.input("n", int))
    for n in range(LEDGER_RUNS // MANY_CASES):
        client.run_batch(filler, [{"n": n} for n in sdk.numbers(n, MANY_CASES)]).wait(progress=False)
    with supervisor.home(scratch / "empty"):
        full, empty = sdk.runs(client, flows.one_node), sdk.runs(px.Client(), flows.one_node)
        yield Row("One-Node Run after a million", "ours, empty ledger", None, *alternate(full, empty, 200))
