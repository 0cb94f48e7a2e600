"""Short ways to write commands, and a Project that was built with them."""

from support import out

FLOAT = {"kind": "float64"}

LOAD_EFFECT = """\
from typing import Annotated
from pipelinexlab import px

class Effects(px.Results):
    moment: Annotated[float, px.result(unit="kN*m", description="Midspan moment")]

@px.function(key="load_effect")
def load_effect(span: Annotated[float, px.input(unit="m")],
                load: Annotated[float, px.input(unit="kN/m")] = 35.0) -> Effects:
    '''Effects of a uniform load.'''
    return Effects(moment=load * span**2 / 8)
"""


def command(kind, **members):
    return {"kind": kind, **members}


def create(key):
    lists = {
        name: [] for name in ("inputs", "results", "nodes", "groups", "externalSubflows", "dependencies")
    }
    heading = {"schemaVersion": 1, "flowKey": key, "label": key.title(), "description": ""}
    rest = {"presentation": {"nodes": {}}, "authoring": {"mode": "pxflowNative"}}
    return command("CreateFlow", document=heading | lists | rest)


def given(port):
    return {"kind": "flowInput", "portKey": port}


def result_of(node, port="result"):
    return {"kind": "nodeResult", "nodeKey": node, "portKey": port}


def literal(value):
    return {"kind": "literal", "value": value}


def add_input(key, type=FLOAT, **members):
    return command("AddFlowInput", input={"portKey": key, "type": type, **members})


def add_node(key, target, **bindings):
    return command("AddNode", node={"nodeKey": key, "target": target, "inputBindings": bindings})


def connect(node, port, binding):
    return command("ConnectInput", nodeKey=node, portKey=port, binding=binding)


def add_result(key, source, **members):
    return command("AddFlowResult", portKey=key, source=source, **members)


def rename(kind, old, new):
    return command("RenameSemanticKey", targetKind=kind, currentKey=old, newKey=new)


def viewer(key, *results):
    shown = {
        "renderer": {"key": "core.result", "version": 1},
        "results": list(results),
        "position": {"x": 1, "y": 2},
    }
    return command("SetResultViewer", viewerKey=key, viewer=shown)


def scope(client):
    return {"kind": "project", "workspaceKey": client.workspace, "projectKey": client.project}


def add_subflow(client, key, flow_key, **bindings):
    child = client.get_flow(flow_key)
    pin = {"flowKey": flow_key, "revisionRef": child.revision_ref, "semanticDigest": child.semantic_digest}
    target = {"kind": "flow", "scope": scope(client), **pin}
    return command(
        "AddExternalSubflow", subflow={"subflowKey": key, "target": target, "inputBindings": bindings}
    )


def change(client, key, *commands):
    plan = client.plan_flow_change(key, commands)
    client.apply_flow_change(plan)
    return plan


def write_function(client, key, source, **options):
    return client.apply_function_change(client.plan_function_source_change(key, source, **options))


def girder_commands(target, key="girder"):
    return [
        create(key),
        add_input("span", unit="m"),
        add_node("effect", target, span=given("span")),
        add_result("out", result_of("effect", "moment")),
    ]


def build_girder(client):
    """The native Flow `girder`, which gives 2520 as `out` for a span of 24. Returns its Function."""
    target = write_function(client, "load_effect", LOAD_EFFECT)
    change(client, "girder", *girder_commands(target))
    return target


def run_head(client, key="girder", **inputs):
    return out(client.run(client.get_flow(key), **inputs))


def connected_report(client, flow_key="girder", result="out", key="review"):
    from pipelinexlab import px

    report = px.Report(key, title="Review", client=client)
    basis = report.section("basis", title="Basis")
    connection = report.connect_flow("check", client.get_flow(flow_key))
    connection.bind(basis.value("span", 24.0, unit="m"), to="span")
    connection.show(result, at=basis.result_slot("moment", float, unit="kN*m"))
    client.run(connection).wait()
    return report


def shown(client, key="review"):
    """The Report's result after its connection has run."""
    client.run(client.open_report(key).connection("check")).wait()
    return client.read_report(key).to_dict()["resultSlots"]["basis.moment"]["results"][0]["value"]


def outcomes(plan):
    """For each affected Flow and Report, why it is not updated, or None."""
    return {one["key"]: one.get("notUpdated") for one in plan.affected}


def module(key, parameters, body, options=""):
    """The source of a small Function, whose result is a float."""
    heading = f'@px.function(key="{key}"{options})\ndef {key}({parameters}) -> float:'
    return f"from pipelinexlab import px\n\n{heading}\n    return {body}\n"
