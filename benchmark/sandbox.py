"""Fresh sandbox calls and Rust's speed inside them, driven from Rust; and verifying a package."""

import shutil
import subprocess
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import packages
import peer_monty
from findings import Findings, Row
from timing import Turn, alternate, program, timed

HERE = Path(__file__).resolve().parent
# At most 1.5 times the time of the bare work.
NEAR_NATIVE = 1 / 1.5


def calls(build: Path, scratch: Path) -> Findings:
    peers, componentized, package = HERE / "peers", scratch / "moment.wasm", scratch / "guests.pxcomponent"
    wit = peers / "moment.wit"
    subprocess.run(
        ["componentize-py", "-q", "-d", wit, "componentize", "-p", peers, "moment", "-o", componentized],
        check=True,
    )
    packages.pxlab("package", "build", HERE / "guests", "--out", package)
    with zipfile.ZipFile(package) as archive:
        component = archive.extract("content/main.wasm", scratch)
    pxlab, plugin = (
        shutil.which("pxlab") or "pxlab",
        build / "wasm32-unknown-unknown/release/extism_moment.wasm",
    )
    files = scratch / "cache", pxlab, HERE / "flows.py", component, componentized
    with (
        program(build / "release/pxflow-benchmark", *files) as work,
        program(build / "release/extism-peer", plugin) as extism,
        peer_monty.running() as monty,
    ):
        python = alternate(work("python:moment"), work("componentize:moment"), calls=200)
        yield Row("Fresh Python sandbox call", "componentize-py", 5, *python)
        python = alternate(work("python:moment"), monty(peer_monty.moment), calls=200)
        yield Row("Fresh Python sandbox call", "Monty", None, *python)
        yield Row(
            "Fresh Rust Component call", "Extism", 5, *alternate(work("rust:moment"), extism("moment"), 200)
        )
        for key, name in ("solve", "Dense solver"), ("sieve", "Prime sieve"), ("integrate", "Integration"):
            times = alternate(work(f"rust:{key}"), work(f"native:{key}"), calls=2)
            yield Row(f"{name} in Rust, with fuel", "native", NEAR_NATIVE, *times)

        yield from verifying(scratch, lambda file: work(f"inflate:{file}"))


def verifying(scratch: Path, inflate: Callable[[Path], Turn]) -> Findings:
    package = packages.signed(scratch)
    verify = ["pxlab", "package", "verify"]
    ours = timed(lambda _: subprocess.run([*verify, package], capture_output=True).returncode)
    yield Row(
        "Verify a 100 MB package, CLI", "inflate and hash", NEAR_NATIVE, *alternate(ours, inflate(package), 1)
    )
    measured = subprocess.run(
        ["time", "-f", "%M", *verify, package], capture_output=True, text=True, check=True
    )
    yield f"Verifying the package peaks at {int(measured.stderr.split()[-1]) * 1024 / 1e6:.0f} MB of memory."

    zeros = packages.over_limit(scratch)
    started = time.perf_counter()
    refused = subprocess.run([*verify, zeros], capture_output=True, text=True)
    elapsed = time.perf_counter() - started
    if "PX_RESOURCE_LIMIT" not in refused.stderr:
        raise AssertionError(refused.stderr)
    yield f"A package that would inflate to 1 GB is refused in {elapsed * 1000:.0f} ms."
