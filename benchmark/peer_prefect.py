"""The same work as `flows.py`, as a program of Prefect flows. PREFECT_API_URL names its server."""

import prefect
import turns
from steps import CHAIN_LENGTH, CHAIN_SPACING, fib
from timing import timed


def _load_effect(span: float, load: float = 35.0) -> float:
    return load * span**2 / 8


def _add_fib(total: int) -> int:
    return total + fib(10)


load_effect, add_fib = prefect.task(_load_effect), prefect.task(_add_fib)


def one_node(span: float) -> object:
    return load_effect(span)


def chain(total: int) -> object:
    for _ in range(CHAIN_LENGTH):
        total = add_fib(total)
    return total


if __name__ == "__main__":
    chained = prefect.flow(chain)
    turns.serve(
        {"one_node": timed(prefect.flow(one_node)), "chain": timed(lambda n: chained(n * CHAIN_SPACING))}
    )
