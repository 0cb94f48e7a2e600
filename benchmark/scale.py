"""Batches, and how we keep up as cases, Nodes and the ledger grow."""

import itertools
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import flows
import peer_dbos
import supervisor
from timing import Findings, Row, Turn, alternate, timed

from pipelinexlab import px

CASES = 2000
MANY_CASES = 100_000
LEDGER_RUNS = 1_000_000


def numbers(n: int, count: int) -> range:
    return range(n * MANY_CASES, n * MANY_CASES + count)


def batch(client: px.Client, given: range) -> list[float]:
    """From plain inputs to plain results."""
    outcome = client.run_batch(flows.case, [{"n": n} for n in given]).wait(progress=False)
    return [results.out for results in outcome.results.values()]


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def batches(client: px.Client) -> Findings:
    ours = timed(lambda n: batch(client, numbers(n, CASES)))
    peer = timed(lambda n: list(map(peer_dbos.case, numbers(n, CASES))))
    row = Row("Batch of 2,000 three-Node cases, SDK", "DBOS", 10, *alternate(ours, peer, 1, rounds=3))
    yield row
    supervisor.peak(reset=True)
    rate = MANY_CASES / _seconds(batch, client, numbers(-1, MANY_CASES))
    yield (
        f"A Batch does {CASES / statistics.median(row.our_seconds):,.0f} cases a second with 2,000, and "
        f"{rate:,.0f} with 100,000, for which the supervisor peaks at {supervisor.peak():.0f} MB."
    )


def long_flows(client: px.Client) -> Findings:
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


def one_node(client: px.Client) -> Turn:
    return timed(lambda n: client.run(flows.one_node, n=n).wait().results.out)


def full_ledger(client: px.Client, scratch: Path) -> Findings:
    """The Runs are real ones, of a Flow that needs no guest."""
    home, filler = os.environ["PXLAB_HOME"], px.Flow("filler")
    filler.result("out", filler.input("n", int))
    for n in range(LEDGER_RUNS // MANY_CASES):
        client.run_batch(filler, [{"n": n} for n in numbers(n, MANY_CASES)]).wait(progress=False)
    os.environ["PXLAB_HOME"] = str(scratch / "empty")
    try:
        full, empty = one_node(client), one_node(px.Client())
        yield Row("One-Node Run after a million", "ours, empty ledger", None, *alternate(full, empty, 200))
    finally:
        supervisor.stop()
        os.environ["PXLAB_HOME"] = home
