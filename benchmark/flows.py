"""The Flows that the benchmark runs."""

import math
import zlib
from collections.abc import Iterator
from typing import Annotated, BinaryIO

from pipelinexlab import px

CHAIN_LENGTH = 40
ROWS = 100_000
MEGABYTES = 100


class Effects(px.Results):
    moment: Annotated[float, px.result(unit="kN*m")]


@px.function(key="load_effect")
def load_effect(
    span: Annotated[float, px.input(unit="m")],
    load: Annotated[float, px.input(unit="kN/m")] = 35.0,
) -> Effects:
    return Effects(moment=load * span**2 / 8)


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


@px.function(key="add_fib")
def add_fib(total: int) -> int:
    return total + fib(10)


@px.record(row_key="name")
class Member:
    name: str
    length: float
    force: float
    bolts: int


def member_fields(n: int) -> Iterator[tuple[str, float, float, int]]:
    return ((f"m{index}", 1 + index % 7 / 4, index / 2 + n, index % 12) for index in range(ROWS))


def write_blocks(stream: BinaryIO, n: int) -> None:
    for index in range(MEGABYTES):
        stream.write(f"{n:010}{index:010}".encode() * 50_000)


def checksum(stream: BinaryIO) -> int:
    state = 0
    while block := stream.read(1 << 20):
        state = zlib.crc32(block, state)
    return state


@px.function(key="make_members")
def make_members(n: int) -> px.Table[Member]:
    return [Member(*fields) for fields in member_fields(n)]


@px.function(key="total_work")
def total_work(members: px.Table[Member]) -> float:
    return math.fsum(member.length * member.force for member in members)


@px.function(key="make_file")
def make_file(n: int) -> px.Artifact:
    with open("/tmp/blocks", "wb") as stream:
        write_blocks(stream, n)
    return px.Artifact.from_path("/tmp/blocks")


@px.function(key="check_file")
def check_file(file: px.Artifact) -> int:
    with file.open() as stream:
        return checksum(stream)


@px.function(key="stress")
def stress(moment: float) -> float:
    return moment / 1.93


@px.function(key="utilization")
def utilization(stress: float) -> float:
    return stress / 355


def chain_of(length: int) -> px.Flow:
    flow = px.Flow(f"chain_{length}")
    link = flow.input("n", int)
    for step in range(length):
        link = flow.node(f"step_{step}", add_fib, inputs={"total": link}).results.result
    flow.result("out", link)
    return flow


@px.function(key="moment")
def moment(span: float) -> float:
    return 35.0 * span**2 / 8


case = px.Flow("case")
bending = case.node("moment", moment, inputs={"span": case.input("n", float)})
fibre = case.node("stress", stress, inputs={"moment": bending})
case.result("out", case.node("utilization", utilization, inputs={"stress": fibre}))

one_node = px.Flow("one_node")
effect = one_node.node("effect", load_effect, inputs={"span": one_node.input("n", float, unit="m")})
one_node.result("out", effect.results.moment)

chain = chain_of(CHAIN_LENGTH)

table = px.Flow("table")
members = table.node("make", make_members, inputs={"n": table.input("n", int)})
table.result("out", table.node("use", total_work, inputs={"members": members}))

artifact = px.Flow("artifact")
file = artifact.node("make", make_file, inputs={"n": artifact.input("n", int)})
artifact.result("out", artifact.node("use", check_file, inputs={"file": file}))
