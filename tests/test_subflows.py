"""Flows that hold Flows: running them, their pins and limits, and moving them."""

from pathlib import Path
from typing import Annotated

import pytest
from packaging_support import RELEASE, admit, build, sibling
from support import codes, double, faults, out, project, project_path, refusal, values, write

from pipelinexlab import px


@px.function(key="area")
def area(
    width: Annotated[float, px.input(unit="mm")], depth: Annotated[float, px.input(unit="mm")]
) -> Annotated[float, px.result(unit="mm^2")]:
    if depth < 0:
        raise ValueError("negative depth")
    return width * depth


@px.function(key="never")
def never() -> int:
    raise AssertionError


def section():
    flow = px.Flow("section")
    sizes = {"width": flow.input("b", float, unit="mm"), "depth": flow.input("h", float, unit="mm")}
    flow.result("A", flow.node("area", area, inputs=sizes))
    flow.result("unused", flow.node("unused", never))
    return flow


def girder(child=None):
    flow, child = px.Flow("girder"), child or section()
    depth = flow.input("depth", float, unit="m")
    web = flow.subflow("web", child, inputs={"b": "1 cm", "h": depth})
    flange = flow.subflow("flange", child, inputs={"b": 300})
    flow.connect(depth, flange.inputs.h)
    flow.result("out", web.results.A, unit="m^2")
    flow.result("flange", flange.results.A)
    return flow


def around(child, key, copies=1):
    """A Flow that passes `x` through so many placings of `child`."""
    flow = px.Flow(key)
    value = flow.input("x", float)
    for number in range(copies):
        value = flow.subflow(f"inner_{number}", child, inputs={"x": value})
    flow.result("out", value)
    return flow


def doubling(key="doubling", description=""):
    flow = px.Flow(key, description=description)
    flow.result("out", flow.node("node", double, inputs={"x": flow.input("x", float)}))
    return flow


def nested(levels, copies=1):
    flow = doubling()
    for level in range(levels):
        flow = around(flow, f"level_{level}", copies)
    return flow


def test_a_subflow_converts_at_its_ports_and_runs_only_what_is_needed(client):
    run = client.run(girder(), depth=2.0)
    assert dict(run.wait().results) == {"out": 0.02, "flange": 600_000}
    assert [node["nodeKey"] for node in run.wait().provenance["nodes"]][-2:] == ["web.area", "flange.area"]
    only = client.run(girder(), {"results": ["flange"]}, depth=2.0)
    only.wait()
    assert {task.node_key: task.reuse for task in only.tasks} == {
        "flange_b": "constant",
        "flange.area": "reused",
    }


def test_a_fault_inside_names_the_whole_path(client):
    error = refusal(client.run(girder(), {"results": ["out"]}, depth=-1.0).wait)
    assert faults(error) == [("PX_FUNCTION_FAILED", "/externalSubflows/web/nodes/area")]
    assert "`web.area`" in str(error)


def test_wrong_wiring_is_refused_where_it_was_written(client):
    flow = px.Flow("wrong")
    inner = flow.subflow("inner", section(), inputs={"b": flow.input("force", float, unit="kN")})
    flow.result("out", inner.results.A)
    error = refusal(client.save, flow)
    assert codes(error) == ["PX_UNIT_INCOMPATIBLE", "PX_REQUIRED_INPUT_UNBOUND"]
    assert "test_subflows.py" in error.diagnostics[0].location
    assert "Subflow `inner` has no result `B`" in str(refusal(lambda: inner.results.B))
    assert refusal(flow.node, "inner", never).code == "PX_KEY_CONFLICT"
    assert refusal(flow.subflow, "function", never).code == "PX_DECLARATION_INVALID"
    outer = px.Flow("outer")
    outer.subflow("inner", flow)
    assert refusal(flow.subflow, "back", outer).code == "PX_FLOW_CYCLE"


def test_a_pin_is_exact_and_saving_it_moves_no_other_head(home, client):
    child = doubling()
    parent = around(child, "parent")
    assert out(client.run(parent, x=1.0)) == 2
    assert home.head(client, "doubling") is None
    pinned = client.get_flow("parent")

    changed = px.Flow("doubling")
    changed.result("out", changed.input("x", float))
    client.save(changed)
    assert out(client.run(pinned, x=1.0)) == 2
    assert out(client.run(around(client.get_flow("doubling"), "parent"), x=1.0)) == 1


FACTOR = 2


def test_an_edit_below_is_seen_from_above(client, monkeypatch):
    @px.function(key="scale")
    def scale(x: float) -> float:
        return FACTOR * x

    child = px.Flow("scaling")
    child.result("out", child.node("node", scale, inputs={"x": child.input("x", float)}))
    top = around(around(child, "middle"), "top")
    assert out(client.run(top, x=1.0)) == 2
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert out(client.run(top, x=1.0)) == 3


@pytest.mark.parametrize(
    ("member", "value", "code"),
    [
        ("semanticDigest", "sha256:" + "0" * 64, "PX_STALE_REVISION"),
        ("revisionRef", "sha256:" + "0" * 64, "PX_TARGET_NOT_FOUND"),
        ("flowKey", "other", "PX_TARGET_NOT_FOUND"),
    ],
)
def test_a_pin_that_does_not_hold_is_refused(home, client, member, value, code):
    client.save(around(doubling(), "parent"))
    document = client.get_flow("parent").to_dict()
    document["externalSubflows"][0]["target"][member] = value
    _, answer = home.http("POST", f"{project_path(client)}/flows", {"document": document, "functions": []})
    assert faults(answer) == [(code, "/externalSubflows/0/target")]


def test_knowing_another_projects_revision_gives_nothing(home, client):
    client.save(around(doubling(), "parent"))
    assert refusal(sibling(home, client).save, client.get_flow("parent")).code == "PX_TARGET_NOT_FOUND"


def limit_of(client, flow):
    error = refusal(client.save, flow)
    assert error.code == "PX_RESOURCE_LIMIT"
    return error.diagnostics[0].params["limit"]


def holding(children):
    flow = px.Flow("holder")
    x = flow.input("x", float)
    flow.result("out", [flow.subflow(child.key, child, inputs={"x": x}) for child in children][-1])
    return flow


def test_the_limits_of_depth_documents_bytes_and_steps(client):
    assert out(client.run(nested(8), x=1.0)) == 2
    assert limit_of(client, nested(9)) == "subflowDepth"
    shared = nested(7)
    assert limit_of(client, holding([shared, around(shared, "deeper")])) == "subflowDepth"
    children = [doubling(f"child_{number}") for number in range(1025)]
    assert out(client.run(holding(children[:1024]), x=1.0)) == 2
    assert limit_of(client, holding(children)) == "subflowDocuments"
    assert limit_of(client, holding([doubling(f"big_{n}", "x" * 2**22) for n in range(4)])) == "subflowBytes"
    assert limit_of(client, nested(8, copies=10)) == "subflowSteps"


def test_a_document_that_is_placed_many_times_counts_once(client):
    assert out(client.run(nested(3, copies=10), x=2.0**-500)) == 2.0**500


def test_an_optional_input_may_stay_empty_unless_a_node_needs_it(home, client):
    @px.function(key="or_one")
    def or_one(x: float = 1.0) -> float:
        return x

    for function in or_one, double:
        child = px.Flow("child")
        child.result("out", child.node("node", function, inputs={"x": child.input("x", float)}))
        client.save(child)
        optional = px.dumps(child).replace(b'"portKey": "x",', b'"portKey": "x", "required": false,', 1)
        parent = px.Flow("parent")
        parent.result("out", parent.subflow("inner", px.loads(optional)))
        if function is or_one:
            assert out(client.run(parent)) == 1
        else:
            unbound = ("PX_REQUIRED_INPUT_UNBOUND", "/externalSubflows/inner/inputBindings/x")
            assert faults(refusal(client.run, parent)) == [unbound]


def test_the_command_line_runs_the_outermost_flow_of_a_file(home, client):
    write("parts.py", RELEASE)
    write(
        "flow.py",
        """\
        from pipelinexlab import px
        from parts import flow as scaling

        middle, top = px.Flow("middle"), px.Flow("top")
        middle.result("out", middle.subflow("inner", scaling, inputs={"x": middle.input("x", float)}))
        top.result("out", top.subflow("inner", middle, inputs={"x": 4}))
        """,
    )
    assert values(home.json("run", "flow.py", *project(client))) == {"out": 8}


def test_subflows_move_with_their_flow_and_become_the_new_projects(home, client):
    two_revisions = holding([nested(2), around(doubling(description="Another revision"), "other")])
    client.save(doubling())
    client.export_documents("folder", {"holder": two_revisions})
    home.pxlab("project", "export", "--out", "all.pxproject", *project(client))
    by_folder, by_file, direct = (sibling(home, client, name) for name in ("folder", "file", "direct"))
    by_folder.import_documents("folder")
    home.pxlab("project", "import", "all.pxproject", *project(by_file))
    for other in by_folder, by_file:
        moved = other.get_flow("holder")
        assert out(other.run(moved, x=2.0)) == 4
        assert moved.to_dict()["externalSubflows"][0]["target"]["scope"]["workspaceKey"] == other.workspace
    assert by_folder.import_documents("folder").receipt["outcome"] == "unchanged"
    assert values(home.json("run", "folder", "-i", "x=3", *project(direct))) == {"out": 6}


PACKAGED = f"""\
{RELEASE}
@px.function(key="offset", version="1.0.0", capabilities=["fs.read:data"])
def offset(x: float) -> float:
    return x + int(open("/mnt/data/offset").read())

def hidden():
    flow = px.Flow("hidden")
    flow.result("out", flow.node("node", offset, inputs={{"x": flow.input("x", float)}}))
    return flow

outer = px.Flow("outer")
scaled = outer.subflow("scaled", flow, inputs={{"x": outer.input("x", float)}})
outer.result("out", outer.subflow("moved", hidden(), inputs={{"x": scaled}}))
"""


def test_a_packages_flow_runs_as_a_subflow_under_the_packages_trust_and_grants(home, client):
    package = build(home, PACKAGED)
    admit(home, client, package)
    packaged = client.get_flow("outer", package="tools")
    flow = around(packaged, "user")
    assert "flow.subflow" in str(refusal(client.run, packaged, x=1.0))
    assert "`outer`" in str(refusal(client.get_flow, "outr", package="tools"))

    write("data/offset", "10")
    home.pxlab("grant", "fs.read:data", "data", "--to", "offset", *project(client))
    assert refusal(client.run(flow, x=1.0).wait).code == "PX_CAPABILITY_DENIED"
    home.pxlab("grant", "fs.read:data", "data", "--to", "tools", *project(client))
    assert out(client.run(flow, x=1.0)) == 12
    assert [use["nodeKey"] for use in home.json("package", "uses", "tools", *project(client))] == ["inner_0"]

    home.pxlab("package", "deactivate", "tools", *project(client))
    assert refusal(client.run(flow, x=1.0).wait).code == "PX_PACKAGE_ACCESS_DENIED"
    other = sibling(home, client)
    assert refusal(other.run(flow, x=1.0).wait).code == "PX_PACKAGE_NOT_INSTALLED"
    admit(home, other, Path(package))
    assert refusal(other.run(flow, x=1.0).wait).code == "PX_CAPABILITY_DENIED"
