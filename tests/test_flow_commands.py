"""Changing a Flow by commands: the plan, the apply, and what follows in other Flows and in Reports."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from editing_support import (
    FLOAT,
    add_input,
    add_node,
    add_result,
    add_subflow,
    build_girder,
    change,
    command,
    connect,
    connected_report,
    create,
    given,
    literal,
    outcomes,
    rename,
    result_of,
    run_head,
    scope,
    shown,
    viewer,
    write_function,
)
from server_support import operator
from support import codes, double, faults, flow_of, project_path, refusal

from pipelinexlab import px


@pytest.fixture
def target(client):
    return build_girder(client)


def head(client, key="girder"):
    return client.get_flow(key).to_dict()


def hold(client, key, child):
    result = {"kind": "subflowResult", "subflowKey": "inner", "portKey": "out"}
    placed = add_subflow(client, "inner", child, span=given("span"))
    change(client, key, create(key), add_input("span", unit="m"), placed, add_result("out", result))


def test_a_flow_built_from_commands_runs(client, target):
    assert run_head(client, span=24.0) == 2520
    assert head(client)["results"][0]["unit"] == "kN*m"


def test_a_plan_shows_its_diff_by_key_and_changes_nothing(client, target):
    before, place = head(client), command("SetPresentation", targetKey="effect", position={"x": 5, "y": 6})
    plan = client.plan_flow_change(
        "girder", [add_input("w", unit="kN/m"), connect("effect", "load", given("w")), place]
    )
    assert [(one["change"], one["path"], one["isPresentation"]) for one in plan.diff] == [
        ("added", "/inputs/w", False),
        ("added", "/nodes/effect/inputBindings/load", False),
        ("added", "/presentation/nodes/effect", True),
    ]
    assert head(client) == before


def test_a_literal_is_converted_and_its_constant_goes_with_its_last_use(client, target):
    change(client, "girder", connect("effect", "load", literal("40000 N/m")))
    assert run_head(client, span=24.0) == 2880
    change(client, "girder", connect("effect", "load", literal(10)))
    assert [node["nodeKey"] for node in head(client)["nodes"]] == ["effect", "effect_load"]
    assert run_head(client, span=24.0) == 720
    change(client, "girder", command("DisconnectInput", nodeKey="effect", portKey="load"))
    assert [node["nodeKey"] for node in head(client)["nodes"]] == ["effect"]


def test_removing_a_node_takes_its_bindings_groups_and_position_but_no_public_result(client, target):
    group = command("AddGroup", group={"groupKey": "both", "label": "Both", "members": ["effect", "spare"]})
    alone = command("AddGroup", group={"groupKey": "alone", "label": "Alone", "members": ["spare"]})
    place = command("SetPresentation", targetKey="spare", position={"x": 1, "y": 1})
    change(client, "girder", add_node("spare", target, span=given("span")), group, alone, place)
    change(client, "girder", command("RemoveNode", nodeKey="spare"))
    assert head(client)["groups"] == [{"groupKey": "both", "label": "Both", "members": ["effect"]}]
    assert head(client)["presentation"] == {"nodes": {}}
    error = refusal(client.plan_flow_change, "girder", [command("RemoveNode", nodeKey="effect")])
    assert faults(error) == [("PX_TARGET_NOT_FOUND", "/results/0/source")]


@pytest.mark.parametrize(
    ("commands", "code", "path"),
    [
        ([add_input("span")], "PX_KEY_CONFLICT", "/commands/0"),
        ([add_input("x"), command("RemoveNode", nodeKey="efect")], "PX_TARGET_NOT_FOUND", "/commands/1"),
        (
            [add_input("f", unit="kN"), connect("effect", "span", given("f"))],
            "PX_UNIT_INCOMPATIBLE",
            "/nodes/0/inputBindings/span",
        ),
        ([connect("effect", "load", literal("3 kg"))], "PX_UNIT_INCOMPATIBLE", "/commands/0/binding/value"),
        (
            [command("RemoveFlowInput", portKey="span")],
            "PX_REQUIRED_INPUT_UNBOUND",
            "/nodes/0/inputBindings/span",
        ),
        (
            [viewer("v", "out"), command("RemoveFlowResult", portKey="out")],
            "PX_PORT_NOT_FOUND",
            "/presentation/viewers/v/results/0",
        ),
        (
            [command("SetNodeSetting", nodeKey="effect", settingKey="a", value=1)],
            "PX_SCHEMA_UNKNOWN_FIELD",
            "/nodes/0/settings",
        ),
        ([create("girder")], "PX_FLOW_HEAD_ALREADY_EXISTS", "/commands/0"),
        ([command("AddNod")], "PX_SCHEMA_INVALID", "/commands/0/kind"),
    ],
)
def test_a_refused_change_names_its_cause(client, target, commands, code, path):
    assert faults(refusal(client.plan_flow_change, "girder", commands))[0] == (code, path)


def test_validation_shows_a_candidate_that_is_not_valid_yet(client, home, target):
    current = home.head(client, "girder")
    body = {
        "target": {"scope": scope(client), "flowKey": "girder", "revisionRef": current["revisionRef"]},
        "expectedGeneration": 0,
        "commands": [add_node("second", target)],
    }
    status, view = home.http("POST", "/v1/flow-changes/validate", body)
    assert (status, faults(view)) == (200, [("PX_REQUIRED_INPUT_UNBOUND", "/nodes/1/inputBindings/span")])
    assert [port["portKey"] for port in view["offers"][view["steps"]["second"]]["inputs"]] == ["span", "load"]


def test_records_follow_the_ports_that_reach_them(client):
    source = """
from pipelinexlab import px
@px.record(key="load")
class Load:
    size: float
@px.function(key="total")
def total(loads: px.Table[Load]) -> float:
    return sum(load.size for load in loads)
"""
    table = add_input("loads", {"kind": "table", "recordKey": "load"})
    node = add_node("sum", write_function(client, "total", source), loads=given("loads"))
    change(client, "sums", create("sums"), table, node, add_result("out", result_of("sum")))
    assert run_head(client, "sums", loads=[{"size": 1.0}, {"size": 2.0}]) == 3
    removals = [command("RemoveFlowResult", portKey="out"), command("RemoveNode", nodeKey="sum")]
    change(client, "sums", *removals, command("RemoveFlowInput", portKey="loads"))
    assert "typeDefinitions" not in head(client, "sums")


def test_the_first_viewer_makes_a_v2_flow_which_stays_one(client, target):
    change(client, "girder", viewer("main", "out"))
    change(client, "girder", command("RemoveResultViewer", viewerKey="main"))
    assert (head(client)["schemaVersion"], head(client)["presentation"]["viewers"]) == (2, {})


def test_a_rename_reaches_viewers_groups_parents_reports_and_drafts(client, target):
    group = command("AddGroup", group={"groupKey": "g", "label": "G", "members": ["effect"]})
    change(client, "girder", viewer("main", "out"), group)
    hold(client, "bridge", "girder")
    hold(client, "route", "bridge")
    connected_report(client)
    connected_report(client, "route", key="survey")
    client.save_flow_input_draft("girder", {"span": "24000 mm"})
    old_run = client.run(client.get_flow("girder"), span=24.0)

    renames = [("flowInput", "span", "length"), ("flowResult", "out", "m"), ("node", "effect", "bending")]
    plan = change(client, "girder", *(rename(*one) for one in renames))
    assert [one["change"] for one in plan.diff] == ["renamed"] * 3
    assert outcomes(plan) == {"bridge": None, "route": None, "review": None, "survey": None}
    assert head(client)["presentation"]["viewers"]["main"]["results"] == ["m"]
    assert head(client)["groups"][0]["members"] == ["bending"]
    assert list(head(client, "bridge")["externalSubflows"][0]["inputBindings"]) == ["length"]
    assert run_head(client, "route", span=24.0) == shown(client) == shown(client, "survey") == 2520
    assert client.read_flow_input_draft("girder") == {"length": "24000 mm"}
    assert client.get_run(old_run.ref).wait().results.out == 2520


def test_two_keys_can_swap(client, target):
    change(client, "girder", add_input("load", unit="kN/m"), connect("effect", "load", given("load")))
    report = connected_report_with_load(client)
    swap = [("span", "spare"), ("load", "span"), ("spare", "load")]
    change(client, "girder", *(rename("flowInput", *one) for one in swap))
    assert run_head(client, load=24.0, span=10.0) == shown(client, report.key) == 720


def connected_report_with_load(client):
    report = px.Report("review", title="Review", client=client)
    basis, connection = (
        report.section("basis", title="Basis"),
        report.connect_flow("check", client.get_flow("girder")),
    )
    connection.bind(basis.value("span", 24.0, unit="m"), to="span")
    connection.bind(basis.value("load", 10.0, unit="kN/m"), to="load")
    connection.show("out", at=basis.result_slot("moment", float, unit="kN*m"))
    report.save()
    return report


def test_what_a_change_would_break_keeps_its_pin_and_is_told_of(client, target):
    hold(client, "bridge", "girder")
    before = connected_report(client).document()
    plan = change(client, "girder", command("RemoveFlowResult", portKey="out"))
    assert [why.startswith("it would no longer be valid") for why in outcomes(plan).values()] == [True, True]
    assert client.read_report("review") == before
    assert run_head(client, "bridge", span=24.0) == 2520
    plan = client.plan_flow_change("girder", [add_result("m", result_of("effect", "moment"))])
    assert set(outcomes(plan).values()) == {"it pins an earlier revision than the head"}


def test_moving_a_node_disturbs_no_report_which_still_follows_the_next_real_change(client, target):
    connected_report(client)
    assert (
        change(
            client, "girder", command("SetPresentation", targetKey="effect", position={"x": 9, "y": 9})
        ).affected
        == []
    )
    assert outcomes(change(client, "girder", connect("effect", "load", literal(10)))) == {"review": None}
    assert shown(client) == 720


def test_a_signed_report_keeps_its_revision(client, target):
    report = connected_report(client)
    report.sign("prepared", "A. Engineer")
    report.save()
    assert outcomes(change(client, "girder", connect("effect", "load", literal(10)))) == {
        "review": "it has been signed off"
    }


def test_a_report_script_may_run_again_after_its_connection_was_moved(client, target):
    connected_report(client)
    change(client, "girder", connect("effect", "load", literal(10)))
    change(client, "girder", rename("flowResult", "out", "m"))
    connected_report(client, result="m")
    assert shown(client) == 720


def test_a_save_from_the_sdk_re_pins_nothing_else(client):
    flow = flow_of(double, x=float)
    client.save(flow)
    result = {"kind": "subflowResult", "subflowKey": "inner", "portKey": "out"}
    change(
        client,
        "outer",
        create("outer"),
        add_input("x"),
        add_subflow(client, "inner", "single", x=given("x")),
        add_result("out", result),
    )
    before = head(client, "outer")
    flow.input("unused", float)
    client.save(flow)
    assert head(client, "outer") == before


def test_an_apply_is_refused_whole_if_any_target_has_moved(client, target):
    connected_report(client)
    before, plan = head(client), client.plan_flow_change("girder", [rename("flowInput", "span", "length")])
    report = client.open_report("review")
    report.set_settings(title="Edited meanwhile")
    report.save()
    assert refusal(client.apply_flow_change, plan).code == "PX_STALE_REVISION"
    assert head(client) == before


def test_a_projection_between_plan_and_apply_spoils_nothing(client, target):
    connected_report(client)
    plan = client.plan_flow_change("girder", [rename("flowInput", "span", "length")])
    client.run(client.open_report("review").connection("check"), {"refresh": True}).wait()
    assert client.apply_flow_change(plan).generation == 1


def test_an_apply_that_is_sent_again_gives_its_first_answer(client, target):
    plan = client.plan_flow_change("girder", [add_input("x")])
    first = client.apply_flow_change(plan, command_id="once")
    change(client, "girder", add_input("y"))
    assert client.apply_flow_change(plan, command_id="once") == first
    assert refusal(client.apply_flow_change, plan).code == "PX_STALE_REVISION"


def test_of_racing_applies_exactly_one_wins(server, workspace):
    client = operator(server, workspace).client()
    build_girder(client)

    def attempt(plan):
        try:
            return client.apply_flow_change(plan).generation
        except px.Error as error:
            return error.code

    for generation in range(1, 13):
        plans = [
            client.plan_flow_change("girder", [add_input(f"x_{generation}_{n}")])
            for n in range(2 + generation % 3)
        ]
        with ThreadPoolExecutor(len(plans)) as pool:
            ends = list(pool.map(attempt, plans))
        assert sorted(ends, key=str) == [generation] + ["PX_STALE_REVISION"] * (len(plans) - 1)
        assert head(client)["inputs"][-1]["portKey"] == f"x_{generation}_{ends.index(generation)}"


def test_history_and_the_audit_log_say_who_made_each_revision_and_how(client, home, target):
    plan = change(client, "girder", add_input("x"))
    second, first = client.flow_history("girder")
    provenance = second["provenance"]
    assert (provenance["origin"], provenance["planDigest"]) == ("sdk", plan.digest)
    assert provenance["base"] == {"revisionRef": first["revisionRef"], "generation": 0}
    assert provenance["result"] == {"revisionRef": second["revisionRef"], "generation": 1}
    assert client.flow_history("girder", before=1) == [first]
    _, log = home.http("GET", f"{project_path(client)}/audit")
    assert (log[0]["action"], log[0]["detail"]["provenance"]) == ("flow.save", provenance)


def test_a_copy_has_its_own_key_and_history(client, target):
    change(client, "girder", add_input("x", FLOAT, required=False))
    original = client.get_flow("girder")
    client.copy_flow("girder", "twin")
    [entry] = client.flow_history("twin")
    assert (entry["generation"], entry["provenance"]["copiedFrom"]) == (0, "girder")
    assert entry["provenance"]["base"]["revisionRef"] == original.revision_ref != entry["revisionRef"]
    change(client, "twin", connect("effect", "load", literal(10)))
    assert (run_head(client, "twin", span=24.0), client.get_flow("girder")) == (720, original)
    assert refusal(client.copy_flow, "girder", "twin").code == "PX_FLOW_HEAD_ALREADY_EXISTS"


def test_a_copy_of_a_report_has_no_results_or_sign_offs_until_it_earns_them(client, target):
    report = connected_report(client)
    report.sign("prepared", "A. Engineer")
    report.save()
    client.copy_report("review", "second")
    copy = client.read_report("second").to_dict()
    assert "results" not in copy["resultSlots"]["basis.moment"] and "signOffs" not in copy["metadata"]
    assert (len(client.report_history("second")), shown(client, "second")) == (1, 2520)


def test_renaming_a_reports_keys_keeps_its_mappings_and_results(client, target):
    connected_report(client)
    report = client.open_report("review")
    for renamed in [
        ("value", "basis.span", "length"),
        ("slot", "basis.moment", "m"),
        ("block", "basis", "loads"),
        ("connection", "check", "design"),
    ]:
        report.rename(*renamed)
    report.save()
    document = client.read_report("review").to_dict()
    [connection] = document["flowConnections"]
    assert connection["inputMappings"][0]["source"] == {
        "kind": "reportValue",
        "blockKey": "loads",
        "fieldKey": "length",
    }
    assert document["resultSlots"]["loads.m"]["results"][0]["value"] == 2520
    assert "Stale" not in report.preview_html()
    assert codes(refusal(report.rename, "block", "loads", "basis_span")) == ["PX_KEY_CONFLICT"]


def test_an_input_draft_is_checked_may_be_partial_and_makes_no_revision(client, target):
    change(client, "girder", add_input("x"))
    assert client.read_flow_input_draft("girder") == {}
    client.save_flow_input_draft("girder", {"span": 24})
    assert refusal(client.save_flow_input_draft, "girder", {"span": "3 kg"}).code == "PX_UNIT_INCOMPATIBLE"
    assert (client.read_flow_input_draft("girder"), len(client.flow_history("girder"))) == ({"span": 24}, 2)
