"""Runs: their commands, scheduling and records, and what they outlive."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import (
    PATIENCE,
    call,
    codes,
    double,
    eventually,
    faults,
    flow_of,
    out,
    refusal,
    sleep_until,
)

from pipelinexlab import px


def test_a_retried_command_returns_the_same_run(client):
    flow = flow_of(double, x=float)
    first = client.run(flow, {"command_id": "once"}, x=1)
    snapshot = first.wait()
    assert client.run(flow, {"command_id": "once"}, x=1).wait().to_dict() == snapshot.to_dict()
    assert client.run(flow, x=1).ref != first.ref
    error = refusal(client.run, flow, {"command_id": "once"}, x=2)
    assert faults(error) == [("PX_COMMAND_CONFLICT", "/commandId")]


def test_of_concurrent_commands_with_one_id_one_body_wins(client):
    flow = flow_of(double, x=float)
    client.save(flow)

    def submit(x):
        try:
            return client.run(flow, {"command_id": "raced"}, x=x).ref
        except px.Error as error:
            return error.code

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(submit, [1, 2] * 4))
    lost, won = sorted([answers[::2], answers[1::2]])
    assert lost == ["PX_COMMAND_CONFLICT"] * 4
    assert won == [client.get_run(won[0]).ref] * 4


def test_a_wire_input_must_carry_its_ports_exact_unit(client, home):
    flow = px.Flow("through", label="Through")
    flow.result("out", flow.input("span", float, description="Span", unit="m"))
    scope = {"kind": "project", "workspaceKey": client.workspace, "projectKey": client.project}
    target = {"scope": scope, "flowKey": "through", "revisionRef": client.save(flow).revision_ref}

    def submit(unit):
        inputs = {"span": {"type": {"kind": "float64"}, "unit": unit, "value": 24}}
        command = {"commandId": "wire", "target": target, "requestedResults": ["out"], "reason": "user"}
        return home.http("POST", "/v1/runs", command | {"inputs": inputs})

    status, answer = submit("mm")
    assert (status, codes(answer)) == (422, ["PX_UNIT_INCOMPATIBLE"])
    # The refusal made no Run, so its commandId is still free.
    assert out(client.get_run(submit("m")[1]["runRef"])) == 24


def test_only_the_nodes_that_the_requested_results_need_run(client):
    flow = flow_of(double, x=float)
    first = flow.node("first", double, inputs={"x": flow.input("y", float, description="y")})
    flow.result("far", flow.node("second", double, inputs={"x": first}))
    flow.node("unused", double, inputs={"x": first})
    run = client.run(flow, {"results": ["far"]}, x=1, y=2)
    assert dict(run.wait().results) == {"far": 8}
    assert [task.node_key for task in run.tasks] == ["first", "second"]
    assert refusal(client.run, flow, {"results": ["near"]}, x=1, y=2).code == "PX_RESULT_NOT_FOUND"


def test_independent_branches_overlap(client):
    @px.function(key="interval")
    def interval() -> list[float]:
        start = time.time()
        time.sleep(1.5)
        return [start, time.time()]

    flow = px.Flow("branches", label="Branches")
    for side in ("left", "right"):
        flow.result(side, flow.node(side, interval))
    results = client.run(flow).wait(PATIENCE).results
    starts, ends = zip(results.left, results.right, strict=True)
    assert max(starts) < min(ends)


def states(run):
    history = run.to_dict()["history"]
    moments = [transition["atMicros"] for transition in history]
    assert moments == sorted(moments)
    return [transition["state"] for transition in history]


def test_the_history_follows_the_transition_table(client):
    flow = flow_of(double, x=float)
    good, overflowing = client.run(flow, x=1), client.run(flow, x=1e308)
    out(good)
    refusal(out, overflowing)
    assert states(good) == ["created", "validating", "queued", "running", "succeeded"]
    assert states(overflowing) == ["created", "validating", "queued", "running", "failed"]


def test_a_capability_that_is_not_granted_fails_validation(client):
    @px.function(key="needy", capabilities=["secret:licence"])
    def needy() -> int:
        return 1

    assert refusal(call, client, needy).code == "PX_CAPABILITY_DENIED"


def test_a_snapshot_says_exactly_what_made_it(client):
    flow = flow_of(double, x=float)
    run = client.run(flow, x=1)
    snapshot, record = run.wait(), run.to_dict()
    provenance = snapshot.provenance
    assert (snapshot.run_ref, snapshot.ref) == (run.ref, record["resultSnapshotRef"])
    assert provenance["flowRevisionRef"] == client.save(flow).revision_ref
    assert provenance["inputDigest"] == record["inputDigest"]
    assert provenance["environment"]["interpreter"].startswith("CPython")
    target = json.loads(px.dumps(flow))["nodes"][0]["target"]
    assert provenance["nodes"] == [{"nodeKey": "node", "target": target, "attempt": 1}]


def test_a_wait_that_times_out_leaves_the_run_going(client):
    moment = time.time() + 2
    run = client.run(flow_of(sleep_until, moment=float), moment=moment)
    with pytest.raises(TimeoutError, match=run.ref):
        run.wait(0.01)
    assert out(run) == moment


def test_a_run_is_reopened_from_another_process_but_not_from_another_project(client, home):
    run = client.run(flow_of(double, x=float), x=21)
    reopen = f"px.Client(project={client.project!r}).get_run({run.ref!r}).wait().results.out"
    assert home.python("-c", f"from pipelinexlab import px; print({reopen})").stdout == "42.0\n"
    for other in (home.client("other"), home.client(client.project, workspace="other")):
        other.create_project()
        assert refusal(other.get_run, run.ref).code == "PX_TARGET_NOT_FOUND"


def test_a_run_is_unchanged_after_an_edit_and_a_restart(empty_home):
    client = empty_home.client()
    run = client.run(flow_of(double, x=float), x=21)
    run.wait()
    call(client, sleep_until, moment=0.0)
    empty_home.pxlab("stop")
    reopened = client.get_run(run.ref)
    assert (out(reopened), reopened.to_dict()) == (42, run.to_dict())


def test_an_acknowledged_run_finishes_after_the_supervisor_is_killed(empty_home):
    client, moment = empty_home.client(), time.time() + 2
    pid = empty_home.pid
    run = client.run(flow_of(sleep_until, moment=float), moment=moment)
    os.kill(pid, signal.SIGKILL)
    assert out(run) == moment
    assert empty_home.pid != pid
    assert states(run) == ["created", "validating", "queued", "running", "succeeded"]


def test_a_run_with_effects_is_indeterminate_after_the_supervisor_is_killed(empty_home):
    @px.function(key="send", side_effect="external")
    def send() -> int:
        time.sleep(PATIENCE)
        return 1

    run = empty_home.client().run(flow_of(send))
    eventually(lambda: run.state == "running")
    os.kill(empty_home.pid, signal.SIGKILL)
    assert refusal(out, run).code == "PX_EFFECT_INDETERMINATE"
    assert states(run)[-2:] == ["running", "indeterminate"]


def test_a_damaged_object_is_an_error_that_names_it(empty_home):
    @px.function(key="long_text")
    def long_text() -> str:
        return "a" * 200_000

    client = empty_home.client()
    run = client.run(flow_of(long_text))
    run.wait()
    empty_home.pxlab("stop")
    [stored] = (empty_home.path / "objects").glob("??/*")
    stored.write_bytes(stored.read_bytes().replace(b"aaaa", b"aaab"))
    error = refusal(client.get_run, run.ref)
    assert error.code == "PX_STORAGE_DAMAGED" and stored.name in str(error)
    assert call(client, double, x=1.0) == 2
