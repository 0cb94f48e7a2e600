"""The MCP tools, through the official client."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from editing_support import (
    LOAD_EFFECT,
    add_input,
    add_node,
    build_girder,
    change,
    command,
    connect,
    connected_report,
    create,
    girder_commands,
    literal,
    module,
    scope,
    write_function,
)
from effects_support import World, mark
from mcp_support import over_http, over_stdio
from server_support import enrolled, operator, required
from support import DESIGN_EXAMPLE, codes, faults, flow_of, project, project_path, sleep_until, write

from pipelinexlab import px


@pytest.fixture
def assistant(home, client):
    with over_http(home) as assistant:
        yield assistant


def draft(key, source):
    return {"functionKey": key, "source": source}


def next_version(target, source):
    return command(
        "CreateFunctionVersion",
        base=target,
        draft=draft(target["functionKey"], source),
        referencePolicy="all_current_usages",
    )


def target_of(assistant, client, key):
    return assistant("pxflow_describe", scope=scope(client), flowKey=key)["target"]


def example(tool, **blanks):
    """The commands that a tool's description shows."""
    text = re.search(r"^\[{.*}\]$", tool.description, re.M | re.S)[0]
    return json.loads(re.sub(r"THE_(\w+)S_TARGET", lambda blank: json.dumps(blanks[blank[1].lower()]), text))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", [over_stdio, over_http])
def test_the_examples_in_the_descriptions_write_a_function_a_flow_and_a_report(home, client, transport, mode):
    with transport(home, mode=mode) as assistant:
        tools, here = assistant.tools(), scope(client)
        source = re.search(r"^from typing.*/ 8\)$", tools["function_plan_change"].description, re.M | re.S)[0]
        function = {
            "scope": here,
            "commands": [command("CreateProjectFunction", draft=draft("load_effect", source))],
        }
        assert assistant("function_validate_change", **function)["isValid"]
        [made] = assistant.change("function", **function)["functions"]

        flow = {
            "target": {"scope": here, "flowKey": "girder"},
            "expectedGeneration": 0,
            "commands": example(tools["pxflow_plan_change"], function=made["target"]),
        }
        jsonschema.validate(flow, tools["pxflow_plan_change"].input_schema)
        assert assistant("pxflow_validate", **flow)["isValid"]
        saved = assistant.change("pxflow", **flow)["target"]
        run = assistant("pxflow_run", target=saved, inputs={"span": "24000 mm"})
        read = assistant("result_read", scope=here, runRef=run["runRef"], resultKey="moment")
        assert (
            read == run["results"]["moment"] == {"type": {"kind": "float64"}, "unit": "kN*m", "value": 2880}
        )

        report = {
            "target": {"scope": here, "reportKey": "review"},
            "commands": example(tools["report_plan_change"], flow=saved),
        }
        jsonschema.validate(report, tools["report_plan_change"].input_schema)
        assert assistant.change("report", **report)["runs"][0]["projection"]["state"] == "applied"
        described = assistant("report_describe", scope=here, reportKey="review")
        assert described["document"]["resultSlots"]["basis.moment"]["results"][0]["value"] == 2880
        assert described["standings"] == {"basis.moment": {"state": "current"}}

        assert {"scope": here} in assistant("project_search", query=client.project)["items"]
        for kind, query, member, key in [
            ("function", "uniform", "functionKey", "load_effect"),
            ("pxflow", "gir", "flowKey", "girder"),
            ("report", "review", "reportKey", "review"),
        ]:
            assert [one[member] for one in assistant(f"{kind}_search", scope=here, query=query)["items"]] == [
                key
            ]
    provenance = client.flow_history("girder")[0]["provenance"]
    assert (provenance["origin"], provenance["actorPrincipalRef"]) == ("aiAssisted", "principal_local")
    # Over HTTP, the older protocol names its client only in a greeting, of which nothing is kept.
    assert provenance["assistant"]["providerKey"] == (
        "unknown" if (transport, mode) == (over_http, "legacy") else "tester"
    )


@pytest.mark.parametrize(("span", "state"), [(24.0, "succeeded"), (1e200, "failed")])
def test_one_revision_runs_alike_from_the_cli_the_sdk_http_and_mcp(home, client, assistant, span, state):
    printed = home.json(
        "run",
        write("flow.py", DESIGN_EXAMPLE),
        "-i",
        f"span={span}",
        *project(client),
        exits=int(state == "failed"),
    )
    target = target_of(assistant, client, "girder_design")
    wire = {"span": {"type": {"kind": "float64"}, "unit": "m", "value": span}}
    submitted = {
        "commandId": "a",
        "target": target,
        "requestedResults": ["moment"],
        "reason": "user",
        "inputs": wire,
    }
    told = assistant("pxflow_run", target=target, inputs={"span": span})
    refs = [
        printed["runRef"],
        client.run(client.get_flow("girder_design"), span=span).ref,
        home.http("POST", "/v1/runs", submitted)[1]["runRef"],
        told["runRef"],
    ]
    runs = [home.http("GET", f"{project_path(client)}/runs/{ref}?waitMs=60000")[1] for ref in refs]
    seen = [
        (
            run["flowRevisionRef"],
            run["inputDigest"],
            run["state"],
            run.get("snapshot", {}).get("results", {}),
            codes(run),
        )
        for run in runs
    ]
    assert (
        seen == [(target["revisionRef"], told["inputDigest"], state, printed["results"], codes(printed))] * 4
    )
    assert (len(set(refs)), told.get("results", {}), codes(told)) == (4, printed["results"], codes(printed))


def test_tools_that_only_read_and_tools_that_destroy_are_marked(assistant):
    hints = {name: tool.annotations for name, tool in assistant.tools().items()}
    destructive = {"report_apply_change", "function_apply_change", "pxflow_apply_change", "run_cancel"}
    assert {name for name, hint in hints.items() if hint.destructive_hint} == destructive
    assert {name for name, hint in hints.items() if not hint.read_only_hint} == destructive | {"pxflow_run"}


def test_a_scope_is_never_assumed_and_a_mistake_says_how_to_recover(client, assistant):
    build_girder(client)
    assert faults(assistant.refused("pxflow_describe", flowKey="girder")) == [("PX_SCHEMA_INVALID", "/scope")]
    [fault] = assistant.refused("pxflow_describe", scope=scope(client), flowKey="girdr", revisionRef=None)[
        "diagnostics"
    ]
    assert fault["help"] == "did you mean `girder`?"
    edit = {
        "target": target_of(assistant, client, "girder"),
        "expectedGeneration": 0,
        "commands": [add_input("x")],
    }
    plan = assistant("pxflow_plan_change", **edit)
    change(client, "girder", add_input("y"))
    refused = assistant.refused("pxflow_apply_change", **edit, planDigest=plan["planDigest"])
    assert (codes(refused), refused["diagnostics"][0]["params"]["generation"]) == (["PX_STALE_REVISION"], 1)


@px.record(key="station")
class Station:
    x: float
    note: str


@px.function(key="stations")
def stations(count: int, width: int) -> px.Table[Station]:
    return [Station(x=float(n), note="é" * width) for n in range(count)]


@pytest.mark.parametrize(("count", "width"), [(250, 1), (30, 5000)])
def test_a_large_result_is_left_out_and_then_read_by_the_page(client, assistant, count, width):
    client.save(flow_of(stations, count=int, width=int))
    run = assistant(
        "pxflow_run", target=target_of(assistant, client, "single"), inputs={"count": count, "width": width}
    )
    assert run["results"]["out"]["value"] == {"omitted": True, "length": count, "readWith": "result_read"}
    rows, first = [], 0
    while first is not None:
        page = assistant(
            "result_read", scope=scope(client), runRef=run["runRef"], resultKey="out", firstRow=first
        )
        assert len(json.dumps(page, ensure_ascii=False).encode()) < 45_000
        rows, first = rows + page["value"], page["nextRow"]
    assert [row["x"] for row in rows] == list(range(count))
    assert [field["fieldKey"] for field in page["records"][0]["fields"]] == ["x", "note"]


def test_an_earlier_revision_is_warned_of_wherever_its_numbers_show(client, assistant):
    build_girder(client), connected_report(client)
    old, here = target_of(assistant, client, "girder"), scope(client)
    assert "warnings" not in assistant("pxflow_run", target=old, inputs={"span": 24})
    change(client, "girder", command("RemoveFlowResult", portKey="out"))
    for answer in (
        assistant("pxflow_run", target=old, inputs={"span": 24}),
        assistant("report_describe", scope=here, reportKey="review"),
    ):
        assert "earlier revision of the Flow `girder`" in answer["warnings"][0]


@px.function(key="verify")
def verify(x: float) -> px.Check:
    return px.check(x, 2.0)


def test_a_slot_takes_its_record_from_the_flow_and_a_run_that_cannot_start_is_refused_in_the_plan(
    client, assistant
):
    client.save(flow_of(verify, x=float))
    place = {"blockKey": "basis", "slotKey": "verdict"}
    commands = [
        command("CreateReport", title="Review"),
        command("InsertReportBlock", blockKey="basis", block={"type": "heading", "attrs": {"level": 1}}),
        command("InsertReportResultSlot", **place, slot={"type": {"kind": "record", "recordKey": "check"}}),
        command(
            "AddReportFlowConnection", connectionKey="c", flowTarget=target_of(assistant, client, "single")
        ),
        command(
            "SetReportFlowResultTarget",
            connectionKey="c",
            mappingKey="m",
            portKey="out",
            target={"kind": "reportResultSlot", **place},
        ),
        command("SaveReportRevision"),
    ]
    edit = {"target": {"scope": scope(client), "reportKey": "review"}, "commands": commands}
    assert assistant("report_plan_change", **edit)["diff"]
    commands.append(command("RunReportFlowConnection", connectionKey="c"))
    assert codes(assistant.refused("report_plan_change", **edit)) == ["PX_REQUIRED_INPUT_UNBOUND"]


def test_a_large_flow_is_described_in_parts(client, assistant):
    target = write_function(client, "load_effect", LOAD_EFFECT)
    nodes = [
        add_node(f"n{number}", target, span={"kind": "flowInput", "portKey": "span"}) for number in range(600)
    ]
    change(client, "wide", create("wide"), add_input("span", unit="m"), *nodes)
    name = {"scope": scope(client), "flowKey": "wide"}
    assert assistant("pxflow_describe", **name)["document"]["nodes"] == {
        "omitted": True,
        "part": "/document/nodes",
        "length": 600,
    }
    found, offset = [], 0
    while offset is not None:
        page = assistant("pxflow_describe", **name, part="/document/nodes", offset=offset)
        found, offset = found + page["value"], page["nextOffset"]
    assert found == client.get_flow("wide").to_dict()["nodes"]


def test_a_run_that_outlasts_the_wait_is_followed_and_cancelled(client, assistant):
    client.save(flow_of(sleep_until, moment=float))
    run = assistant(
        "pxflow_run", target=target_of(assistant, client, "single"), inputs={"moment": 2**33}, waitMs=0
    )
    name = {"scope": scope(client), "runRef": run["runRef"]}
    assert "run_get" in assistant("run_get", **name, waitMs=1, tasks=True)["next"]
    assert assistant("run_cancel", **name)["state"] == assistant("run_get", **name)["state"] == "cancelled"


def test_a_built_in_component_is_found_and_described(client, assistant):
    [found] = assistant("component_search", scope=scope(client), query="paper")["items"]
    described = assistant(
        "component_describe", scope=scope(client), packageKey=found["packageKey"], key=found["key"]
    )
    assert described["target"]["kind"] == found["kind"] == "component"


def test_an_assistant_can_neither_approve_its_effects_nor_sign_off(home, client, assistant):
    world = World(home, client)
    home.pxlab("policy", "--approve-effects", "yes", *project(client))
    client.save(flow_of(mark, name=str))
    run = assistant("pxflow_run", target=target_of(assistant, client, "single"), inputs={"name": "a"})
    assert (run["state"], "pxlab runs approve" in run["next"], world.marks) == ("queued", True, {})
    client.get_run(run["runRef"]).cancel()

    build_girder(client), connected_report(client)
    signed = {
        "role": "checked",
        "name": "Nobody",
        "date": "2027-01-04",
        "contentDigest": f"sha256:{'0' * 64}",
    }
    commands = [command("SetReportMetadata", signOff=signed), command("SaveReportRevision")]
    target = assistant("report_describe", scope=scope(client), reportKey="review")["target"]
    refused = assistant.refused(
        "report_apply_change", target=target, commands=commands, planDigest=signed["contentDigest"]
    )
    assert faults(refused) == [("PX_PERMISSION_DENIED", "/commands/0/signOff")]


def test_an_assistants_code_gets_what_is_granted_to_its_key_only_once_a_person_approves(
    home, client, assistant
):
    World(home, client)
    source = module("mark", "", "1", ', capabilities=["fs.write:world"]')
    edit = {
        "scope": scope(client),
        "commands": [command("CreateProjectFunction", draft=draft("mark", source))],
    }
    plan = assistant("function_plan_change", **edit)
    apply = edit | {"planDigest": plan["planDigest"], "model": "some-model"}
    assert "fs.write:world" in plan["needsApproval"]
    for decision in "decline", "approve":
        [fault] = assistant.refused("function_apply_change", **apply)["diagnostics"]
        assert (fault["code"], client.search_functions()) == ("PX_APPROVAL_REQUIRED", [])
        assert "+    return 1" in home.pxlab("changes", *project(client)).stdout
        home.pxlab("changes", decision, re.search(r"approve (\w+)", fault["help"])[1], *project(client))
    assistant("function_apply_change", **apply)
    saved, approved, declined = home.http("GET", f"{project_path(client)}/audit")[1][:3]
    provenance = saved["detail"]["provenance"]
    assert [entry["action"] for entry in (saved, approved, declined)] == [
        "function.save",
        "change.approve",
        "change.decline",
    ]
    assert (provenance["approvalRef"], provenance["assistant"]["modelKey"]) == (
        approved["detail"]["approvalRef"],
        "some-model",
    )


def test_an_assistant_rewires_a_script_freely_but_writes_code_into_it_only_with_approval(
    home, client, assistant
):
    path = write("flow.py", DESIGN_EXAMPLE)
    home.pxlab("run", path, "-i", "span=24", *project(client))
    target = target_of(assistant, client, "girder_design")
    assistant.change(
        "pxflow", target=target, expectedGeneration=0, commands=[connect("effect", "load", literal(10))]
    )
    before = path.read_text()
    assert '"load": 10.0' in before
    function = assistant("function_describe", scope=scope(client), functionKey="load_effect")
    edit = {
        "scope": scope(client),
        "commands": [next_version(function["target"], function["source"].replace("/ 8", "/ 4"))],
    }
    plan = assistant("function_plan_change", **edit)
    assert codes(assistant.refused("function_apply_change", **edit, planDigest=plan["planDigest"])) == [
        "PX_APPROVAL_REQUIRED"
    ]
    assert Path(plan["sourceEdits"][0]["file"]).read_text() == before
    home.pxlab("changes", "approve", plan["planDigest"], *project(client))
    assistant("function_apply_change", **edit, planDigest=plan["planDigest"])
    assert path.read_text() == before.replace("/ 8", "/ 4")


def test_on_a_server_an_assistant_has_its_accounts_permissions_and_no_more(server, workspace):
    client = operator(server, workspace).client()
    commands = girder_commands(build_girder(client), "second")
    edit = {
        "target": {"scope": scope(client), "flowKey": "second"},
        "expectedGeneration": 0,
        "commands": commands,
    }
    assert server.request("POST", "/mcp", {}, "pxl_wrong")[0] == 401
    with over_stdio(enrolled(server, workspace, "viewer")) as viewer:
        assert viewer("project_search")["items"] == [{"scope": scope(client)}]
        assert required(viewer.refused("pxflow_plan_change", **edit)) == "flow.write"
        assert (
            required(viewer.refused("pxflow_run", target=target_of(viewer, client, "girder")))
            == "run.execute"
        )
        assert (
            required(viewer.refused("pxflow_search", scope=scope(client) | {"projectKey": "other"}))
            == "flow.read"
        )
    with over_stdio(enrolled(server, workspace, "editor")) as editor:
        editor.change("pxflow", **edit)
    assert client.flow_history("second")[0]["savedBy"] == f"{workspace}-editor"
