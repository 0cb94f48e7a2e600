"""Numbers, counts, times and long strings, as plain text for reading."""

from __future__ import annotations

import math
from datetime import datetime, timedelta, timezone

_SIGNIFICANT_DIGITS = 6


def rounded(number: float) -> str:
    """As `pxlab` prints it: six significant digits, and all before the point up to a million million."""
    if number == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(number)))
    if -4 <= magnitude < 12:
        return _trimmed(f"{number:.{max(0, _SIGNIFICANT_DIGITS - 1 - magnitude)}f}")
    digits, _, exponent = f"{number:.{_SIGNIFICANT_DIGITS - 1}e}".partition("e")
    return f"{_trimmed(digits)}e{int(exponent)}"


def _trimmed(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def duration(micros: int) -> str:
    # Each bound is where three digits would round up to the next unit.
    if micros < 1000:
        return f"{micros} µs"
    if micros < 999_500:
        return f"{micros / 1e3:.3g} ms"
    if micros < 59_950_000:
        return f"{micros / 1e6:.3g} s"
    minutes, seconds = divmod(round(micros / 1e6), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(micros: int) -> str:
    """In UTC, since a notebook is read in other places than it ran."""
    epoch = datetime(1970, 1, 1, tzinfo=timezone.utc)
    return f"{epoch + timedelta(microseconds=micros):%Y-%m-%d %H:%M:%S} UTC"
