"""Measures the parts that are named, and prints a table for each. `scripts/benchmark` sets it up."""

import argparse
import os
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import supervisor
import timing
from findings import Finding, Findings
from tables import markdown

# By name, since each imports its own peers.
USUAL = {
    "calls": "sandbox.calls",
    "runs": "durable.runs",
    "batch": "durable.batch",
    "commands": "commands.whole_processes",
    "python": "native.cpu_bound",
    "table": "native.table",
    "cores": "resources.cores",
    "memory": "resources.memory",
    "libraries": "libraries.runs",
    "reports": "reports.reports",
    "editing": "editing.editing",
    "canvas": "studio.canvas",
    "results": "studio_results.scrolling",
    "references": "references.runs",
    "setting": "setting.describe",
}
SLOW = {
    "servers": "servers.throughput",
    "artifact": "durable.artifact",
    "scale": "scale.growth",
    "ledger": "scale.full_ledger",
    "load": "servers.load",
}
PARTS = USUAL | SLOW


def measure(part: str, build: Path) -> list[Finding]:
    module, name = PARTS[part].split(".")
    work: Callable[[Path, Path], Findings] = getattr(import_module(module), name)
    timing.restart_inputs()
    # In the build folder, since a temporary one may be in memory, where fsync costs nothing.
    with tempfile.TemporaryDirectory(dir=build) as folder, supervisor.home(Path(folder, "home")):
        return list(work(build, Path(folder)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "parts", nargs="*", help=f"by default {', '.join(USUAL)}; the slow ones are {', '.join(SLOW)}"
    )
    parser.add_argument("--write", action="store_true", help="also update docs/performance.md and its chart")
    options = parser.parse_intermixed_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"the parts are {', '.join(PARTS)}; not {', '.join(unknown)}")
    os.environ["PXLAB_CACHE"] = str(options.build / "benchmark-cache")
    for part in options.parts or USUAL:
        findings = measure(part, options.build)
        print(f"## {part}\n\n{markdown(findings)}\n", flush=True)
        if options.write:
            import_module("publishing").publish(part, findings, list(PARTS))


if __name__ == "__main__":
    main()
