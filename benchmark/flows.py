"""The Flows that the benchmark runs."""

from typing import Annotated

from pipelinexlab import px

CHAIN_LENGTH = 40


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


one_node = px.Flow("one_node")
effect = one_node.node("effect", load_effect, inputs={"span": one_node.input("span", float, unit="m")})
one_node.result("moment", effect.results.moment)

chain = px.Flow("chain")
link = chain.input("total", int)
for step in range(CHAIN_LENGTH):
    link = chain.node(f"step_{step}", add_fib, inputs={"total": link}).results.result
chain.result("total", link)
