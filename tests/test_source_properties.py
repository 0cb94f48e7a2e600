"""Seeded changes to scripts in several styles: each valid one can be written, and no comment is lost."""

import os
import random

import pytest
from editing_support import (
    add_input,
    add_node,
    add_result,
    change,
    command,
    connect,
    given,
    literal,
    module,
    rename,
    result_of,
    viewer,
    write_function,
)
from source_support import SCRIPT, assert_in_step, saved_script, target_of

from pipelinexlab import px

STYLES = {
    "plain": SCRIPT,
    "nested": SCRIPT.split("span = flow.input")[0]
    + """\
flow.result(  # for the report
    "out",
    flow.node(
        "effect",  # The governing effect.
        moment,
        inputs={
            "span": flow.input("span", float, unit="m"),  # from the drawing
        },
    ),
)
if __name__ == "__main__":
    px.Client(project="PROJECT").save(flow)
""",
    "function": SCRIPT.split("flow = px.Flow")[0]
    + """\
def build():
    made = px.Flow(key="girder")
    made.node("effect", moment, {"span": made.input("span", float, unit="m")})  # from the drawing
    return made

flow = build()
if __name__ == "__main__":
    px.Client(project="PROJECT").save(flow)
""",
}


def some_commands(chance, document, scale):
    """Those of one small, valid change."""
    fresh = chance.choice(["a", "b", "lambda", "scale", "sum", "x"]) + chance.choice(
        ["", f"_{chance.randrange(99)}"]
    )
    nodes = [node["nodeKey"] for node in document["nodes"] if node["target"]["functionKey"] != "constant"]
    scales = [node["nodeKey"] for node in document["nodes"] if node["target"] == scale]
    node, results = chance.choice(nodes), [one["portKey"] for one in document["results"]]
    feeds = [
        literal(chance.random()),
        result_of("effect"),
        *(
            given(one["portKey"])
            for one in document["inputs"]
            if "unit" not in one and one["type"]["kind"] == "float64"
        ),
    ]
    kinds = [{"kind": kind} for kind in ("float64", "float64", "date", "decimal", "artifact")] + [
        {"kind": "list", "item": {"kind": "enum", "values": ["a", "b'"]}}
    ]
    options = [
        [add_input(fresh, chance.choice(kinds), nullable=chance.random() < 0.2)],
        [add_node(fresh, scale), connect(fresh, "x", chance.choice(feeds))],
        [add_result(fresh, result_of(node), description=chance.choice(["", "é\n"]))],
        [command("AddGroup", group={"groupKey": fresh, "label": "G", "members": [node]})],
        [command("SetFlowMetadata", description=fresh)],
    ]
    for other in chance.sample(scales, min(1, len(scales))):
        options += [[connect(other, port, chance.choice(feeds))] for port in ("x", "factor")]
        options += [
            [command("RemoveNode", nodeKey=other)],
            [rename("node", other, fresh)],
            [command("DisconnectInput", nodeKey=other, portKey="factor")],
        ]
    for result in chance.sample(results, min(1, len(results))):
        options += [
            [viewer(fresh, result)],
            [rename("flowResult", result, fresh)],
            [command("RemoveFlowResult", portKey=result)],
            [command("UpdateFlowResult", portKey=result, source=result_of(node))],
        ]
    options += [[command("RemoveGroup", groupKey=one["groupKey"])] for one in document["groups"][:1]]
    options += [[command("RemoveFlowInput", portKey=one["portKey"])] for one in document["inputs"][1:2]]
    return chance.choice(options)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(int(os.environ.get("PXLAB_TEST_SEEDS", 1))))
def test_any_valid_change_can_be_written_into_plain_source_and_keeps_its_comments(client, home, style, seed):
    path, chance, applied = (
        saved_script(
            client,
            home,
            STYLES[style].split("    run = ")[0] + "    client.save(flow)\n" * (style == "plain"),
        ),
        random.Random(f"{style}{seed}"),
        0,
    )
    write_function(
        client,
        "scale",
        module("scale", "x: float, factor: float = 2.0", "x * factor"),
    )
    comments = {line.partition("#")[2] for line in path.read_text().splitlines()}
    for _ in range(30):
        commands = some_commands(chance, client.get_flow("girder").to_dict(), target_of(client, "scale"))
        try:
            change(client, "girder", *commands)
            applied += 1
        except px.Error as error:
            assert error.code not in ("PX_SOURCE_NOT_EDITABLE", "PX_FUNCTION_FAILED", "PX_STALE_REVISION"), (
                commands,
                error.diagnostics,
                path.read_text(),
            )
    assert applied > 15
    assert comments <= {line.partition("#")[2] for line in path.read_text().splitlines()}
    assert_in_step(client, home, path)
