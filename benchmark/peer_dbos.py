"""The same work as `flows.py`, as DBOS workflows with its default settings."""

import io
import math
from dataclasses import dataclass

from dbos import DBOS
from flows import CHAIN_LENGTH, checksum, fib, member_fields, write_blocks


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


@dataclass
class Member:
    name: str
    length: float
    force: float
    bolts: int


@DBOS.step()
def make_members(n: int) -> list[Member]:
    return [Member(*fields) for fields in member_fields(n)]


@DBOS.step()
def total_work(members: list[Member]) -> float:
    return math.fsum(member.length * member.force for member in members)


@DBOS.workflow()
def table(n: int) -> float:
    return total_work(make_members(n))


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


def launch(database: str) -> None:
    DBOS(
        config={
            "name": "benchmark",
            "system_database_url": database,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
