"""The same work as `flows.py`, as DBOS workflows on SQLite with its default settings."""

from pathlib import Path

from dbos import DBOS
from flows import CHAIN_LENGTH, fib


@DBOS.step()
def load_effect(span: float, load: float = 35.0) -> float:
    return load * span**2 / 8


@DBOS.workflow()
def one_node(span: float) -> float:
    return load_effect(span)


@DBOS.step()
def add_fib(total: int) -> int:
    return total + fib(10)


@DBOS.workflow()
def chain(total: int) -> int:
    for _ in range(CHAIN_LENGTH):
        total = add_fib(total)
    return total


def launch(folder: Path) -> None:
    DBOS(
        config={
            "name": "benchmark",
            "system_database_url": f"sqlite:///{folder}/dbos.sqlite",
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
