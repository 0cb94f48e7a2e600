"""The Flows that the benchmark runs."""

import math
from collections.abc import Callable
from typing import Annotated

from steps import CHAIN_LENGTH, LOAD_FACTOR, checksum, fib, member_fields, write_blocks

from pipelinexlab import px

BRANCHES = 8


class Effects(px.Results):
    moment: Annotated[float, px.result(unit="kN*m")]


@px.function(key="load_effect")
def load_effect(
    span: Annotated[float, px.input(unit="m")],
    load: Annotated[float, px.input(unit="kN/m")] = 35.0,
) -> Effects:
    return Effects(moment=load * span**2 / 8)


@px.function(key="add_fib")
def add_fib(total: int) -> int:
    return total + fib(10)


@px.record(row_key="name")
class Member:
    name: str
    length: float
    force: float
    bolts: int


@px.function(key="make_members")
def make_members(n: int) -> px.Table[Member]:
    return [Member(*fields) for fields in member_fields(n)]


@px.function(key="factor_forces")
def factor_forces(members: px.Table[Member]) -> px.Table[Member]:
    return [Member(one.name, one.length, LOAD_FACTOR * one.force, one.bolts) for one in members]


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


@px.function(key="busy")
def busy(n: int, branch: int) -> int:
    return n * branch + fib(27)


@px.function(key="add")
def add(a: int, b: int) -> int:
    return a + b


def alone(work: Callable[[int], str]) -> px.Flow:
    """A Flow of one Node."""
    flow, function = px.Flow(work.__name__), px.function(key=work.__name__)(work)
    flow.result("out", flow.node("node", function, inputs={"n": flow.input("n", int)}))
    return flow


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
factored = table.node("factor", factor_forces, inputs={"members": members})
table.result("out", table.node("use", total_work, inputs={"members": factored}))

independent = px.Flow("independent")
seed = total = independent.input("n", int)
for branch in range(BRANCHES):
    part = independent.node(f"busy_{branch}", busy, inputs={"n": seed, "branch": branch})
    total = independent.node(f"add_{branch}", add, inputs={"a": total, "b": part}).results.result
independent.result("out", total)

artifact = px.Flow("artifact")
file = artifact.node("make", make_file, inputs={"n": artifact.input("n", int)})
artifact.result("out", artifact.node("use", check_file, inputs={"file": file}))
