"""Times our work and a peer's side by side, and lays the ratios out."""

import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Turn = Callable[[range], list[tuple[float, object]]]
"""Does some work once for each input, and gives the seconds and the answer of each."""

# No input is ever used twice, so no cache can help.
_inputs = itertools.count(1)


@dataclass
class Row:
    measure: str
    peer: str
    target: float | None
    """How many times faster we mean to be."""
    our_seconds: list[float]
    peer_seconds: list[float]


Findings = Iterator[Row | str]


def timed(work: Callable[[int], object]) -> Turn:
    def once(given: int) -> tuple[float, object]:
        started = time.perf_counter()
        answer = work(given)
        return time.perf_counter() - started, answer

    return lambda inputs: [once(given) for given in inputs]


@contextmanager
def program(*command: str | Path) -> Iterator[Callable[[str], Turn]]:
    """Starts a program that times its own calls, as `calls/src/turns.rs` does. Gives its work by name."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def turn(work: str, inputs: range) -> list[tuple[float, object]]:
            assert process.stdin and process.stdout
            print(inputs.start, len(inputs), work, file=process.stdin, flush=True)
            return [(seconds, answer) for seconds, answer in json.loads(process.stdout.readline())]

        yield lambda work: lambda inputs: turn(work, inputs)


def alternate(ours: Turn, peer: Turn, calls: int, rounds: int = 10) -> tuple[list[float], list[float]]:
    """Takes turns, so that a noisy spell falls on both, after one to warm up. Their answers must agree."""
    times: tuple[list[float], list[float]] = [], []
    for turn in range(rounds + 1):
        given = list(itertools.islice(_inputs, calls))
        inputs = range(given[0], given[-1] + 1)
        for number, (our, their) in zip(inputs, zip(ours(inputs), peer(inputs), strict=True), strict=True):
            if our[1] != their[1]:
                raise AssertionError(f"{number} gave {our[1]!r}, and {their[1]!r} from the peer")
            if turn:
                times[0].append(our[0])
                times[1].append(their[0])
    return times


def _milliseconds(seconds: list[float]) -> str:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return "{:g} ({:g})".format(
        *(float(f"{1000 * value:.3g}") for value in (statistics.median(seconds), p95))
    )


def table(rows: Iterable[Row]) -> str:
    """Markdown. A ratio is of the medians."""
    lines = [
        "| Measure | Ours, ms (p95) | Peer | Peer, ms (p95) | Speed ratio | Target |",
        "|---|--:|---|--:|--:|--:|",
    ]
    for row in rows:
        ratio = statistics.median(row.peer_seconds) / statistics.median(row.our_seconds)
        cells = [row.measure, _milliseconds(row.our_seconds), row.peer, _milliseconds(row.peer_seconds)]
        target = "" if row.target is None else f"{row.target:.3g}x{'' if ratio >= row.target else ', missed'}"
        lines.append(f"| {' | '.join(cells)} | {ratio:.3g}x | {target} |")
    return "\n".join(lines)
