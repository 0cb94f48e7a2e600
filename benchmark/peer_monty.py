"""Work for Monty, a sandboxed interpreter of a subset of Python."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydantic_monty import Monty
from timing import Turn, timed


@contextmanager
def running() -> Iterator[Callable[[Callable[[int], object]], Turn]]:
    """Each call has a new session, in a worker that is already running."""
    with Monty() as pool:

        def turn(work: Callable[[int], object]) -> Turn:
            source = f"{inspect.getsource(work)}\n{work.__name__}(n)"

            def call(n: int) -> object:
                with pool.checkout() as session:
                    return session.feed_run(source, inputs={"n": n})

            return timed(call)

        yield turn


def moment(span: int) -> float:
    return 35.0 * span**2 / 8


def collatz(n: int) -> str:
    steps = 0
    for start in range(1, 8000):
        value = start
        while value > 1:
            value = 3 * value + 1 if value % 2 else value // 2
            steps += 1
    return str(steps + n)
