"""Waits for what the supervisor is doing, in a way that Ctrl-C can interrupt."""

from __future__ import annotations

import time
from collections.abc import Callable

# Python sees Ctrl-C only between requests.
_POLL_SECONDS = 0.2


def wait_until(
    has_ended: Callable[[int], bool], timeout: float | None, noun: str, again: str, state: Callable[[], str]
) -> None:
    """`has_ended` may take so many milliseconds to answer. `again` is the code that reopens the thing."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    try:
        while not has_ended(round(1000 * min(_POLL_SECONDS, max(0.0, deadline - time.monotonic())))):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"the {noun} is still {state()}; {again} reopens it")
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"the {noun} goes on: {again} reopens it, and .cancel() stops it") from None
