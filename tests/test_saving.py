"""Saving: versions, generations, plan and apply, and refusals that leave nothing behind."""

import hashlib
import json
from typing import Annotated

import pytest
from support import call, codes, double, faults, flow_of, out, project_path, refusal, write

from pipelinexlab import px

FACTOR = 2.0


@px.function(key="scale")
def scale(x: float) -> float:
    return FACTOR * x


@px.function(key="width")
def width(b: Annotated[float, px.input(unit="m")]) -> float:
    return b


def test_saving_is_idempotent_and_counts_generations(client, home):
    first, second = flow_of(double, x=float), flow_of(scale, x=float)
    saves = [client.save(flow) for flow in (first, flow_of(double, x=float), second, second, first)]
    assert [saved.generation for saved in saves] == [0, 0, 1, 1, 2]
    assert saves[0].revision_ref == f"sha256:{hashlib.sha256(px.dumps(first)).hexdigest()}"
    assert home.head(client, "single")["revisionRef"] == saves[0].revision_ref


def test_running_a_flow_makes_it_the_head_again(client, home):
    first = flow_of(double, x=float)
    client.run(first, x=1)
    client.run(flow_of(scale, x=float), x=1)
    ran = client.run(first, x=1).to_dict()["flowRevisionRef"]
    assert home.head(client, "single")["revisionRef"] == ran


def test_a_project_is_created_once(client):
    assert [client.create_project(), client.create_project()] == [True, False]


def test_editing_a_constant_changes_the_result(client, monkeypatch):
    flow = flow_of(scale, x=float)
    assert out(client.run(flow, x=1)) == 2
    monkeypatch.setitem(globals(), "FACTOR", 3.0)
    assert out(client.run(flow, x=1)) == 3


def test_editing_a_helper_in_another_module_changes_the_result(home):
    script = """
        from pipelinexlab import px
        import rules

        @px.function(key="factor")
        def factor() -> float:
            return rules.factor()

        flow = px.Flow("helped", label="Helped")
        flow.result("out", flow.node("node", factor))
        print(px.Client().run(flow).wait().results.out)
    """
    write("script.py", script)
    for factor in ("1.35", "1.5"):
        write("rules.py", f"def factor():\n    return {factor}\n")
        assert home.python("script.py").stdout.strip() == factor


def test_an_explicit_version_cannot_be_saved_again_with_other_source(client, home):
    def release(version, value):
        @px.function(key="released", version=version)
        def released() -> int:
            return value

        return released

    assert call(client, release("1.0.0", 1)) == call(client, release("1.0.0", 1)) == 1
    head = home.head(client, "single")
    assert refusal(call, client, release("1.0.0", 2)).code == "PX_FUNCTION_VERSION_MISMATCH"
    assert home.head(client, "single") == head
    assert call(client, release("1.0.1", 2)) == 2


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({}, ("PX_REQUIRED_INPUT_UNBOUND", "/inputs/b")),
        ({"b": 1, "c": 1}, ("PX_PORT_NOT_FOUND", "/inputs/c")),
        ({"b": "wide"}, ("PX_TYPE_INCOMPATIBLE", "/inputs/b")),
        ({"b": True}, ("PX_TYPE_INCOMPATIBLE", "/inputs/b")),
        ({"b": None}, ("PX_TYPE_INCOMPATIBLE", "/inputs/b")),
        ({"b": float("nan")}, ("PX_TYPE_INCOMPATIBLE", "/inputs/b")),
        ({"b": float("inf")}, ("PX_TYPE_INCOMPATIBLE", "/inputs/b")),
        ({"b": "3 kN"}, ("PX_UNIT_INCOMPATIBLE", "/inputs/b")),
    ],
)
def test_a_wrong_input_is_refused_and_saves_nothing(client, home, inputs, expected):
    assert faults(refusal(client.run, flow_of(width, b=(float, "m")), **inputs)) == [expected]
    assert home.head(client, "single") is None


@pytest.mark.parametrize("wrong", ["wide", float("nan")])
def test_every_wrong_input_is_reported_at_once(client, wrong):
    @px.function(key="volume")
    def volume(a: float, b: Annotated[float, px.input(unit="m")], c: float) -> float:
        return a * b * c

    error = refusal(client.run, flow_of(volume, a=float, b=(float, "m"), c=float), a=wrong, b="1 s", d=1)
    assert sorted(path for _, path in faults(error)) == [f"/inputs/{name}" for name in "abcd"]


def test_every_fault_of_a_flow_is_reported_at_once_and_the_head_stays(client, home):
    client.save(flow_of(double, x=float))
    head = home.head(client, "single")
    flow = flow_of(width, b=(float, "kN"))
    flow.node("typed", double, inputs={"x": flow.input("name", str, description="Name")})
    flow.node("unbound", double)
    error = refusal(client.save, flow)
    assert sorted(faults(error)) == [
        ("PX_REQUIRED_INPUT_UNBOUND", "/nodes/2/inputBindings/x"),
        ("PX_TYPE_INCOMPATIBLE", "/nodes/1/inputBindings/x"),
        ("PX_UNIT_INCOMPATIBLE", "/nodes/0/inputBindings/b"),
    ]
    assert all(".py:" in diagnostic.location for diagnostic in error.diagnostics)
    assert home.head(client, "single") == head


def test_a_cycle_is_refused(client):
    flow = px.Flow("circle", label="Circle")
    first = flow.node("first", double)
    flow.connect(flow.node("second", double, inputs={"x": first}), first.inputs.x)
    flow.result("out", first)
    assert codes(refusal(client.save, flow)) == ["PX_FLOW_CYCLE"]


def test_a_document_whose_function_the_project_lacks_is_not_saved(client, home):
    document = px.loads(px.dumps(flow_of(double, x=float)))
    assert faults(refusal(client.save, document)) == [("PX_FUNCTION_NOT_FOUND", "/nodes/0/target")]
    assert home.head(client, "single") is None


@pytest.fixture
def document(client):
    """A document whose Function is in the Project, as the Flow `single`."""
    flow = flow_of(double, x=float)
    client.save(flow)
    return json.loads(px.dumps(flow))


def test_a_wrong_document_is_refused_over_http(client, home, document):
    head = home.head(client, "single")
    document["nodes"][0]["colour"] = "red"
    status, answer = home.http(
        "POST", f"{project_path(client)}/flows", {"document": document, "functions": []}
    )
    assert (status, faults(answer)) == (422, [("PX_SCHEMA_UNKNOWN_FIELD", "/document/nodes/0/colour")])
    assert home.head(client, "single") == head


def revision_of(document):
    return px.loads(json.dumps(document).encode()).revision_ref


@pytest.fixture
def plan(client, home):
    """Plans one command. Returns the answer, and a function that applies it under a commandId."""

    def plan(kind, document, base, generation=0):
        scope = {"kind": "project", "workspaceKey": client.workspace, "projectKey": client.project}
        change = {
            "target": {"scope": scope, "flowKey": document["flowKey"], "revisionRef": revision_of(base)},
            "expectedGeneration": generation,
            "commands": [{"kind": kind, "document": document}],
            "functions": [],
        }
        _, planned = home.http("POST", "/v1/flow-changes/plan", change)

        def apply(command_id):
            body = {"commandId": command_id, "planDigest": planned["planDigest"], "change": change}
            return home.http("POST", "/v1/flow-changes/apply", body)

        return planned, apply

    return plan


def test_create_flow_makes_generation_0_once_it_is_applied(client, home, document, plan):
    copy = document | {"flowKey": "copy"}
    planned, apply = plan("CreateFlow", copy, copy)
    assert (planned["newGeneration"], planned["newRevisionRef"]) == (0, revision_of(copy))
    assert home.head(client, "copy") is None
    assert apply("create") == (200, planned)
    assert home.head(client, "copy") == {
        "revisionRef": revision_of(copy),
        "generation": 0,
        "document": copy,
        "readOnly": False,
        "diagnostics": [],
    }
    status, answer = apply("create_again")
    assert (status, codes(answer)) == (409, ["PX_FLOW_HEAD_ALREADY_EXISTS"])


def test_a_plan_for_an_older_generation_is_stale_though_the_revision_is_the_same(client, document, plan):
    _, apply = plan("ReplaceFlow", document | {"label": "Late"}, document)
    client.save(flow_of(scale, x=float))
    assert client.save(flow_of(double, x=float)) == (revision_of(document), 2)
    status, answer = apply("late")
    assert (status, codes(answer)) == (409, ["PX_STALE_REVISION"])


def test_a_replayed_apply_gets_its_first_answer_and_changes_nothing(client, home, document, plan):
    first, second = document | {"label": "First"}, document | {"label": "Second"}
    planned, apply_first = plan("ReplaceFlow", first, document)
    assert apply_first("one") == (200, planned)
    _, apply_second = plan("ReplaceFlow", second, first, generation=1)
    assert codes(apply_second("one")[1]) == ["PX_COMMAND_CONFLICT"]
    assert apply_second("two")[0] == 200
    assert apply_first("one") == (200, planned)
    head = home.head(client, "single")
    assert (head["generation"], head["document"]["label"]) == (2, "Second")


def test_saving_from_source_keeps_the_heads_canvas_positions(client, home, document, plan):
    arranged = {"nodes": {"node": {"x": 120, "y": -40}}}
    _, apply = plan("ReplaceFlow", document | {"presentation": arranged}, document)
    assert apply("arrange")[0] == 200
    assert client.save(flow_of(double, x=float)).generation == 1
    assert call(client, scale, x=4.0) == 8
    head = home.head(client, "single")
    assert (head["generation"], head["document"]["presentation"]) == (2, arranged)
