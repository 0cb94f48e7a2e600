"""Plan and apply on a large Flow, against what any editor must do; and search among many Functions."""

import statistics
from pathlib import Path
from typing import Any

from findings import Findings, Row
from timing import alternate, timed

from pipelinexlab import px

NODES = 1000


def _function(number: int) -> px.Function[..., float]:
    @px.function(key=f"check_{number}", description=f"Bolt group {number} under shear")
    def check(x: float, factor: float = 1.0) -> float:
        return x * factor

    return check


def _chain(client: px.Client, nodes: int, functions: int) -> str:
    """The key of a Flow that commands change directly."""
    flow, made = px.Flow(f"source_{nodes}"), [_function(number) for number in range(functions)]
    last: Any = flow.input("x", float)
    for number in range(nodes):
        last = flow.node(f"n{number}", made[number % functions], inputs={"x": last})
    flow.result("out", last)
    client.save(flow)
    client.copy_flow(flow.key, f"chain_{nodes}")
    return f"chain_{nodes}"


def _median_ms(work: Any) -> float:
    return 1e3 * statistics.median(seconds for seconds, _ in timed(work)(range(1, 22)))


def editing(_: Path, __: Path) -> Findings:
    client = px.Client()

    def edit(key: str, n: int) -> None:
        binding = {"kind": "literal", "value": n}
        command = {"kind": "ConnectInput", "nodeKey": "n500", "portKey": "factor", "binding": binding}
        client.apply_flow_change(client.plan_flow_change(key, [command]))

    key = _chain(client, NODES, 50)
    data = px.dumps(client.get_flow(key))

    def budget(n: int) -> None:
        for _ in range(3):
            px.dumps(px.loads(data))
        client.save_flow_input_draft(key, {"x": n})

    yield Row(
        f"Plan and apply on {NODES:,} Nodes",
        "3 x codec + 1 commit",
        1,
        *alternate(timed(lambda n: edit(key, n)), timed(budget), 10),
    )

    searches = []
    for count in NODES, 10 * NODES:
        other = px.Client("local", f"functions_{count}")
        _chain(other, count, count)
        searches.append(_median_ms(lambda n, other=other: other.search_functions(f"bolt {900 + n}")))
    large = _chain(client, 10 * NODES, 50)
    few, many = (_median_ms(lambda n, flow=flow: edit(flow, n)) for flow in (key, large))
    yield f"Plan and apply take {few:.1f} ms on {NODES:,} Nodes, and {many:.0f} ms on {10 * NODES:,}."
    few, many = searches
    yield f"A search takes {few:.2f} ms among {NODES:,} Functions, and {many:.2f} ms among {10 * NODES:,}."
