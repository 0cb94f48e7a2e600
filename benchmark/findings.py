"""What a part of the benchmark finds."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Times(NamedTuple):
    """In seconds."""

    p50: float
    p95: float
    p99: float
    samples: int

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Times":
        """The tails are by nearest rank, so each is a time that was seen."""
        p95, p99 = (sorted(seconds)[math.ceil(len(seconds) * rank / 100) - 1] for rank in (95, 99))
        return cls(statistics.median(seconds), p95, p99, len(seconds))

    @classmethod
    def mean(cls, several: Sequence["Times"]) -> "Times":
        """The geometric mean of each percentile."""
        p50, p95, p99, samples = zip(*several, strict=True)
        mean = statistics.geometric_mean
        return cls(mean(p50), mean(p95), mean(p99), min(samples))


class Row(NamedTuple):
    measure: str
    peer: str
    target: float | None
    """How many times faster we mean to be."""
    ours: Times
    theirs: Times

    @property
    def ratio(self) -> float:
        return self.theirs.p50 / self.ours.p50


class Size(NamedTuple):
    measure: str
    megabytes: float
    target: float
    """The most that we mean to take."""


Finding = Row | Size | str
Findings = Iterator[Finding]
