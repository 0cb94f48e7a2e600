"""The same work as `flows.py`, as DBOS workflows with its default settings."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from dbos import DBOS
from steps import CHAIN_LENGTH, checksum, fib, write_blocks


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


@DBOS.step()
def stress(moment: float) -> float:
    return moment / 1.93


@DBOS.step()
def utilization(stress: float) -> float:
    return stress / 355


@DBOS.workflow()
def case(span: float) -> float:
    return utilization(stress(load_effect(span)))


@DBOS.step()
def make_file(n: int) -> bytes:
    stream = io.BytesIO()
    write_blocks(stream, n)
    return stream.getvalue()


@DBOS.step()
def check_file(file: bytes) -> int:
    return checksum(io.BytesIO(file))


@DBOS.workflow()
def artifact(n: int) -> int:
    return check_file(make_file(n))


@contextmanager
def running(database: str) -> Iterator[None]:
    DBOS(config={"name": "benchmark", "system_database_url": database, "log_level": "ERROR"})
    DBOS.launch()
    try:
        yield
    finally:
        DBOS.destroy()
