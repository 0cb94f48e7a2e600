"""Times our work and a peer's side by side, and lays the ratios out."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

ROUNDS = 10

# No input is ever used twice, so no cache can help.
_inputs = itertools.count(1)


@dataclass
class Row:
    measure: str
    peer: str
    target: float
    """How many times faster we mean to be."""
    our_seconds: list[float]
    peer_seconds: list[float]


def alternate(
    ours: Callable[[int], object],
    peer: Callable[[int], object],
    expected: Callable[[int], object],
    calls: int,
) -> tuple[list[float], list[float]]:
    """Takes turns, so that a noisy spell falls on both, after one to warm up. Every answer is checked."""
    times: tuple[list[float], list[float]] = [], []
    for turn in range(ROUNDS + 1):
        for work, seconds in zip((ours, peer), times, strict=True):
            for given in itertools.islice(_inputs, calls):
                started = time.perf_counter()
                answer = work(given)
                elapsed = time.perf_counter() - started
                if answer != expected(given):
                    raise AssertionError(f"{given} gave {answer!r}, not {expected(given)!r}")
                if turn:
                    seconds.append(elapsed)
    return times


def _milliseconds(seconds: list[float]) -> str:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"{statistics.median(seconds) * 1000:.3g} ({p95 * 1000:.3g})"


def table(rows: Iterable[Row]) -> str:
    """Markdown. A ratio is of the medians."""
    lines = [
        "| Measure | Ours, ms (p95) | Peer | Peer, ms (p95) | Faster by | Target |",
        "|---|--:|---|--:|--:|--:|",
    ]
    for row in rows:
        ratio = statistics.median(row.peer_seconds) / statistics.median(row.our_seconds)
        cells = [row.measure, _milliseconds(row.our_seconds), row.peer, _milliseconds(row.peer_seconds)]
        verdict = "" if ratio >= row.target else ", missed"
        lines.append(f"| {' | '.join(cells)} | {ratio:.3g}x | {row.target:.3g}x{verdict} |")
    return "\n".join(lines)
