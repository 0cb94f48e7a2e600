"""Lays findings out as Markdown."""

from collections.abc import Sequence

from findings import Finding, Row, Size, Times

HEADINGS = (
    "| Measure | Ours, ms: p50 / p95 / p99 | Peer | Peer, ms: p50 / p95 / p99 | Samples | Result | Target |\n"
    "|---|--:|---|--:|--:|--:|--:|"
)


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def speed(ratio: float) -> str:
    return f"{_rounded(ratio)}x faster" if ratio >= 1 else f"{_rounded(1 / ratio)}x the time"


def _milliseconds(times: Times) -> str:
    """A percentile that there are too few samples for is the slowest of them, and is in brackets."""
    return " / ".join(
        ("{}" if times.samples >= needed else "({})").format(_rounded(1000 * seconds))
        for seconds, needed in ((times.p50, 0), (times.p95, 20), (times.p99, 100))
    )


def _line(found: Row | Size) -> str:
    if isinstance(found, Size):
        cells = ["", "", "", "1", f"{found.megabytes:.0f} MB", f"{found.target:.0f} MB"]
        missed = found.megabytes > found.target
    else:
        cells = [
            _milliseconds(found.ours),
            found.peer,
            _milliseconds(found.theirs),
            f"{found.ours.samples:,}",
        ]
        cells += [speed(found.ratio), speed(found.target) if found.target else ""]
        missed = found.ratio < (found.target or 0)
    return f"| {found.measure} | {' | '.join(cells)}{', missed' if missed else ''} |"


def markdown(findings: Sequence[Finding]) -> str:
    """A table of the figures, and a list of the remarks."""
    lines = [_line(found) for found in findings if not isinstance(found, str)]
    remarks = [f"- {found}" for found in findings if isinstance(found, str)]
    return "\n\n".join("\n".join(block) for block in (lines and [HEADINGS, *lines], remarks) if block)
