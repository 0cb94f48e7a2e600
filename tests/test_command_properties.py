"""Seeded series of Flow commands: what is accepted is valid, and what is refused changes nothing."""

import os
import random
from collections import Counter

import pytest
from editing_support import (
    add_input,
    add_node,
    add_result,
    add_subflow,
    change,
    command,
    connect,
    create,
    given,
    literal,
    rename,
    result_of,
    viewer,
    write_function,
)
from packaging_support import admit, build
from support import PATIENCE
from test_registries import LISTED

from pipelinexlab import px

PLUS = """
from pipelinexlab import px
@px.function(key="KEY")
def plus(x: float = 1.0, y: float = 2.0) -> float:
    return x + y
"""
GAIN = """
from typing import Annotated
from pipelinexlab import px
@px.component(key="gain", description="Scales")
def gain(x: float = 1.0, y: float = 2.0, by: Annotated[float, px.setting()] = 3.0) -> float:
    return by * x * y
"""


@pytest.fixture
def targets(home, client):
    admit(home, client, build(home, GAIN))
    own = [write_function(client, key, PLUS.replace("KEY", key)) for key in ("plus", "add")]
    inner = [add_input("x", required=False), add_node("n", own[0]), add_result("result", result_of("n"))]
    change(client, "inner", create("inner"), *inner)
    return [*own, client.search_catalog("gain")[0]._target]


def any_command(chance, client, document, targets):
    def key(member=None, name=None):
        """Mostly one that is there, where one is needed."""
        present = [one[name] for one in document.get(member, ())]
        return chance.choice(present if present and chance.random() < 0.85 else "abcdef")

    def source():
        of_subflow = {
            "kind": "subflowResult",
            "subflowKey": key("externalSubflows", "subflowKey"),
            "portKey": "result",
        }
        return chance.choice(
            [given(key("inputs", "portKey")), result_of(key("nodes", "nodeKey")), of_subflow]
        )

    node, group, result = key("nodes", "nodeKey"), key("groups", "groupKey"), key("results", "portKey")
    present = next((one["target"] for one in document["nodes"] if one["nodeKey"] == node), targets[0])
    kind, member, name = chance.choice(
        [
            ("node", "nodes", "nodeKey"),
            ("group", "groups", "groupKey"),
            ("flowInput", "inputs", "portKey"),
            ("flowResult", "results", "portKey"),
            ("subflow", "externalSubflows", "subflowKey"),
        ]
    )
    updated = {"portKey": key("inputs", "portKey"), "type": {"kind": chance.choice(["float64", "string"])}}
    makers = [
        *[lambda: add_node(key(), chance.choice(targets))] * 3,
        *[lambda: connect(node, chance.choice("xyz"), chance.choice([source(), literal(2)]))] * 4,
        *[
            lambda: command(
                "SetNodeSetting", nodeKey=node, settingKey="by", value=chance.choice([2, 3, "two"])
            )
        ]
        * 3,
        *[lambda: command("ClearNodeSetting", nodeKey=node, settingKey="by")] * 3,
        *[lambda: command("DisconnectInput", nodeKey=node, portKey=chance.choice("xy"))] * 2,
        lambda: create("subject"),
        lambda: command("RemoveNode", nodeKey=node),
        lambda: command("AddGroup", group={"groupKey": key(), "label": "", "members": [node]}),
        lambda: command("RemoveGroup", groupKey=group),
        lambda: command("SetGroupMembers", groupKey=group, members=[node, key()][: chance.randrange(3)]),
        lambda: command("SetGroupLabel", groupKey=group, label=key()),
        lambda: add_subflow(client, key(), "inner"),
        lambda: command("RemoveExternalSubflow", subflowKey=key("externalSubflows", "subflowKey")),
        lambda: command(
            "ReplaceNodeTarget", nodeKey=node, target=chance.choice(targets), precondition=present
        ),
        lambda: add_input(key()),
        lambda: command("UpdateFlowInput", input=updated),
        lambda: command("RemoveFlowInput", portKey=key("inputs", "portKey")),
        lambda: add_result(key(), source()),
        lambda: command("UpdateFlowResult", portKey=result, source=source()),
        lambda: command("RemoveFlowResult", portKey=result),
        lambda: rename(kind, key(member, name), key()),
        lambda: command("SetFlowMetadata", label=key()),
        lambda: command("SetPresentation", targetKey=node, position={"x": chance.random(), "y": 0}),
        lambda: viewer(chance.choice("ab"), result),
        lambda: command("RemoveResultViewer", viewerKey=chance.choice("ab")),
    ]
    return chance.choice(makers)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("PXLAB_TEST_SEEDS", 1))))
def test_an_accepted_series_leaves_a_flow_that_runs_and_a_refused_one_changes_nothing(client, targets, seed):
    chance, accepted = random.Random(seed), Counter(["CreateFlow"])
    change(client, "subject", create("subject"))
    for _ in range(700):
        before = client.get_flow("subject")
        commands = [
            any_command(chance, client, before.to_dict(), targets)
            for _ in range(chance.choice([1, 1, 1, 2, 4]))
        ]
        try:
            plan = client.plan_flow_change("subject", commands)
        except px.Error as error:
            assert (error.diagnostics[0].retryable, client.get_flow("subject")) == (False, before), commands
            continue
        saved, after = client.apply_flow_change(plan), client.get_flow("subject")
        assert px.loads(px.dumps(after)).revision_ref == saved.revision_ref
        accepted.update(one["kind"] for one in commands)
        document = after.to_dict()
        assert bool(document["dependencies"]) == any(
            node["target"] == targets[2] for node in document["nodes"]
        )
        if document["results"] and chance.random() < 0.1:
            inputs = {
                one["portKey"]: 1.0 if one["type"]["kind"] == "float64" else "a" for one in document["inputs"]
            }
            client.run(after, **inputs).wait(PATIENCE)
    assert set(accepted) == set(LISTED["flowCommands"])
