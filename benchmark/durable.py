"""Durable Runs through the SDK, against DBOS on SQLite."""

from pathlib import Path

import flows
import peer_dbos
import sdk
import supervisor
from findings import Findings, Row
from steps import CHAIN_SPACING
from timing import alternate, timed

from pipelinexlab import px

CASES = 2000


def runs(_: Path, scratch: Path) -> Findings:
    client = px.Client()
    with peer_dbos.running(f"sqlite:///{scratch}/dbos.sqlite"):
        ours, peer = sdk.runs(client, flows.one_node), timed(peer_dbos.one_node)
        yield Row("Durable one-Node Run, SDK", "DBOS", 4, *alternate(ours, peer, 50))
        ours = sdk.runs(client, flows.chain, CHAIN_SPACING)
        peer = timed(lambda n: peer_dbos.chain(n * CHAIN_SPACING))
        yield Row("Chain of 40 Nodes, SDK", "DBOS", 8, *alternate(ours, peer, 10))


def batch(_: Path, scratch: Path) -> Findings:
    client = px.Client()
    with peer_dbos.running(f"sqlite:///{scratch}/dbos.sqlite"):
        ours = timed(lambda n: sdk.batch(client, sdk.numbers(n, CASES)))
        peer = timed(lambda n: list(map(peer_dbos.case, sdk.numbers(n, CASES))))
        yield Row("Batch of 2,000 three-Node cases, SDK", "DBOS", 20, *alternate(ours, peer, 1, rounds=3))


def artifact(_: Path, scratch: Path) -> Findings:
    client = px.Client()
    client.run(flows.artifact, n=0).wait()
    before = supervisor.peak(reset=True)
    with peer_dbos.running(f"sqlite:///{scratch}/dbos.sqlite"):
        times = alternate(sdk.runs(client, flows.artifact), timed(peer_dbos.artifact), 1)
    yield Row("100 MB artifact between two Nodes", "DBOS", None, *times)
    yield f"Passing the artifacts raises the supervisor's peak memory by {supervisor.peak() - before:.0f} MB."
