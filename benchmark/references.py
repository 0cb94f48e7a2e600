"""Prefect and Monty, for reference: neither gives both isolation and durability."""

import os
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import flows
import peer_monty
import sdk
import services
from findings import Findings, Row
from steps import CHAIN_SPACING
from timing import Turn, alternate, program

from pipelinexlab import px


def prefect_python() -> str:
    return os.environ["PXLAB_PREFECT_PYTHON"]


@contextmanager
def _prefect(scratch: Path) -> Iterator[Callable[[str], Turn]]:
    """With its server on loopback, on SQLite."""
    port, log = services.free_port(), scratch / "prefect.log"
    settings = {
        "DO_NOT_TRACK": "1",
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "PREFECT_HOME": str(scratch / "prefect"),
        "PREFECT_LOGGING_LEVEL": "ERROR",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
    }
    start = [prefect_python(), "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    with (
        mock.patch.dict(os.environ, settings),
        log.open("wb") as output,
        subprocess.Popen(start, stdout=output, stderr=output) as server,
    ):
        try:
            services.wait_until(lambda: _listens(port), server, log)
            with program(prefect_python(), Path(__file__).with_name("peer_prefect.py")) as work:
                yield work
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def runs(_: Path, scratch: Path) -> Findings:
    client = px.Client()
    one_node, chain = sdk.runs(client, flows.one_node), sdk.runs(client, flows.chain, CHAIN_SPACING)
    with peer_monty.running() as monty:
        yield Row(
            "Durable one-Node Run, SDK", "Monty", None, *alternate(one_node, monty(peer_monty.moment), 50)
        )
        loop = sdk.runs(client, flows.alone(peer_monty.collatz))
        yield Row("A loop over integers, SDK", "Monty", None, *alternate(loop, monty(peer_monty.collatz), 1))
    with _prefect(scratch) as prefect:
        yield Row("Durable one-Node Run, SDK", "Prefect", None, *alternate(one_node, prefect("one_node"), 10))
        yield Row("Chain of 40 Nodes, SDK", "Prefect", None, *alternate(chain, prefect("chain"), 1))
