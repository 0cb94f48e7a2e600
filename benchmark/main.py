"""Measures every row in one run and prints the table. `scripts/benchmark` sets it up."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import flows
import peer_dbos
from dbos import DBOS
from timing import Row, alternate, table

from pipelinexlab import px

HERE = Path(__file__).resolve().parent


def sandbox_calls(build: Path, scratch: Path) -> Iterator[Row]:
    peers, component = HERE / "peers", scratch / "moment.wasm"
    componentize: list[str | Path] = [
        "componentize-py",
        "--quiet",
        "-d",
        peers / "moment.wit",
        "componentize",
    ]
    subprocess.run([*componentize, "-p", peers, "moment", "-o", component], check=True)
    program = build / "release" / "pxflow-benchmark"
    times = json.loads(subprocess.check_output([program, scratch / "cache", HERE / "flows.py", component]))
    yield Row("Fresh Python sandbox call", "componentize-py", 4, times["ours"], times["peer"])


def durable_runs(scratch: Path) -> Iterator[Row]:
    client = px.Client()
    peer_dbos.launch(scratch)
    one_node = alternate(
        lambda span: client.run(flows.one_node, span=float(span)).wait().results.moment,
        lambda span: peer_dbos.one_node(float(span)),
        lambda span: 35.0 * span**2 / 8,
        calls=50,
    )
    yield Row("Durable one-Node Run, SDK", "DBOS on SQLite", 2, *one_node)
    chain = alternate(
        lambda total: client.run(flows.chain, total=total * 10_000).wait().results.total,
        lambda total: peer_dbos.chain(total * 10_000),
        lambda total: total * 10_000 + 55 * flows.CHAIN_LENGTH,
        calls=10,
    )
    yield Row("Chain of 40 Nodes, SDK", "DBOS on SQLite", 4, *chain)
    DBOS.destroy()


def main(build: Path) -> None:
    # In the build folder, since a temporary one may be in memory, where fsync costs nothing.
    with tempfile.TemporaryDirectory(dir=build) as folder:
        scratch = Path(folder)
        os.environ.update(PXLAB_HOME=str(scratch / "home"), PXLAB_CACHE=str(scratch / "cache"))
        try:
            rows = [*sandbox_calls(build, scratch), *durable_runs(scratch)]
        finally:
            subprocess.run(["pxlab", "stop"], check=False, capture_output=True)
    print(table(rows))
    versions = ", ".join(f"{name} {version(name)}" for name in ("pipelinexlab", "componentize-py", "dbos"))
    print(f"\n{versions}; Python {platform.python_version()}; {platform.machine()}, {os.cpu_count()} cores")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
