"""Times our work and a peer's side by side."""

import itertools
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from findings import Times

Turn = Callable[[range], list[tuple[float, object]]]
"""Does some work once for each input, and gives the seconds and the answer of each."""

# No input is used twice in one home, so no cache can help.
_inputs = itertools.count(1)


def restart_inputs() -> None:
    """For a new home. The squares of large ones would be rounded, and not alike by every `pow`."""
    global _inputs
    _inputs = itertools.count(1)


def timed(work: Callable[[int], object]) -> Turn:
    def once(given: int) -> tuple[float, object]:
        started = time.perf_counter()
        answer = work(given)
        return time.perf_counter() - started, answer

    return lambda inputs: [once(given) for given in inputs]


@contextmanager
def program(*command: str | Path) -> Iterator[Callable[[str], Turn]]:
    """Starts a program that times its own calls, as `turns.py` does. Gives its work by name."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def turn(work: str, inputs: range) -> list[tuple[float, object]]:
            assert process.stdin and process.stdout
            print(inputs.start, len(inputs), work, file=process.stdin, flush=True)
            return [(seconds, answer) for seconds, answer in json.loads(process.stdout.readline())]

        yield lambda work: lambda inputs: turn(work, inputs)


def alternate(ours: Turn, peer: Turn, calls: int, rounds: int = 10) -> tuple[Times, Times]:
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
    return Times.of(times[0]), Times.of(times[1])
