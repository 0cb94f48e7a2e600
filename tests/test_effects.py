"""Effects: their records, approvals, what makes a Run indeterminate, and reconciliation."""

import time
from datetime import datetime, timezone

import pytest
from effects_support import World, crash, ended, mark, started
from support import codes, double, flow_of, out, project, project_path, refusal

from pipelinexlab import px

FOUND = {"source": "ledger of the bank", "external_id": "payment 17", "lookup_time": "2027-01-04T09:30:00Z"}
marking = flow_of(mark, name=str, then=str)


def test_an_effect_has_a_record_and_an_exception_is_a_plain_failure(home, client):
    world = World(home, client)
    done, failed = client.run(marking, name="a", then="return"), client.run(marking, name="b", then="raise")
    assert (ended(done).state, ended(failed).state) == ("succeeded", "failed")
    for run in done, client.get_run(failed.ref):
        assert [(effect.node_key, effect.state) for effect in run.effects] == [("node", run.state)]
    assert world.marks == {"a": 1, "b": 1}
    assert "only an indeterminate" in str(refusal(failed.reconcile, "applied", **FOUND))


@pytest.mark.parametrize(
    "limits", [px.Limits(seconds=0.2), px.Limits(fuel=50_000_000), px.Limits(memory_mb=64)]
)
def test_passing_a_limit_in_mid_effect_is_indeterminate_and_is_not_retried(client, limits):
    @px.function(key="greedy", side_effect="external", limits=limits)
    def greedy() -> int:
        hoard = []
        while True:
            hoard.append(bytearray(100) if len(hoard) < 1_000_000 else hoard.pop())

    run = client.run(flow_of(greedy))
    assert codes(refusal(run.wait)) == ["PX_EFFECT_INDETERMINATE", "PX_RESOURCE_LIMIT"]
    assert (run.state, [task.attempt for task in run.tasks]) == ("indeterminate", [1])


def test_a_crash_in_mid_effect_is_indeterminate_until_someone_reconciles_it(empty_home):
    client = empty_home.client()
    world = World(empty_home, client)
    run = started(client.run(marking, name="payment", then="hang"))
    crash(empty_home)
    assert codes(refusal(run.wait)) == ["PX_EFFECT_INDETERMINATE"]
    assert (world.marks, run.effects[0].reconciliation) == ({"payment": 1}, None)

    for wrong in (
        {"source": " "},
        {"external_id": ""},
        {"lookup_time": "yesterday"},
        {"lookup_time": datetime.now()},
    ):
        assert refusal(run.reconcile, "applied", **FOUND | wrong).code == "PX_SCHEMA_INVALID"
    assert refusal(run.reconcile, "perhaps", **FOUND).code == "PX_SCHEMA_INVALID"
    assert refusal(run.reconcile, "applied", node="other", **FOUND).code == "PX_TARGET_NOT_FOUND"
    assert run.effects[0].reconciliation is None

    for _ in range(2):
        run.reconcile("applied", **FOUND)
    assert refusal(run.reconcile, "not-applied", **FOUND).code == "PX_COMMAND_CONFLICT"
    empty_home.pxlab("stop")
    record = client.get_run(run.ref).effects[0].reconciliation
    assert (record["outcome"], record["evidence"]["externalIdentifier"]) == ("applied", "payment 17")
    assert record["reconciledBy"] and record["evidenceRef"].startswith("sha256:")
    assert (run.state, world.marks) == ("indeterminate", {"payment": 1})


def test_each_of_several_effects_is_reconciled_by_its_node(home, client):
    World(home, client)
    flow = px.Flow("two")
    for key in "left", "right":
        flow.result(key, flow.node(key, mark, inputs={"name": key, "then": "hang"}))
    run = client.run(flow)
    while len(run.progress) < 2:
        time.sleep(0.01)
    assert run.cancel() == "indeterminate"
    assert refusal(run.reconcile, "applied", **FOUND).code == "PX_AMBIGUOUS_TARGET"
    run.reconcile("applied", node="left", **FOUND | {"lookup_time": datetime.now(timezone.utc)})
    evidence = "--source", "bank", "--external-id", "17", "--lookup-time", FOUND["lookup_time"]
    home.pxlab(
        "runs",
        "reconcile",
        run.ref,
        "--node",
        "right",
        "--outcome",
        "not-applied",
        *evidence,
        *project(client),
    )
    assert {one.node_key: one.reconciliation["outcome"] for one in run.effects} == {
        "left": "applied",
        "right": "not-applied",
    }
    assert "not-applied according to bank" in home.pxlab("runs", "show", run.ref, *project(client)).stderr


def test_under_that_policy_a_run_with_effects_waits_for_approval(empty_home):
    client = empty_home.client()
    world = World(empty_home, client)
    assert empty_home.json("policy", "--approve-effects", "yes")["approve_effects"] is True
    assert out(client.run(flow_of(double, x=float), x=1.0)) == 2
    first, second, third = (client.run(marking, name=name, then="return") for name in "abc")
    with pytest.raises(TimeoutError, match="awaiting approval"):
        first.wait(0.3)
    assert empty_home.json("status")["activeRuns"] == 0
    crash(empty_home)
    assert (first.state, first.awaits_approval, world.marks) == ("queued", True, {})
    assert "awaits approval" in empty_home.pxlab("runs").stdout
    assert (
        empty_home.http("POST", f"{project_path(empty_home.client('other'))}/runs/{first.ref}/approve")[0]
        == 404
    )

    first.approve()
    empty_home.pxlab("runs", "approve", second.ref)
    assert (out(first), out(second), third.cancel()) == ("a", "b", "cancelled")
    assert first.to_dict()["approval"]["approvedBy"]
    first.approve()
    assert refusal(third.approve).code == "PX_COMMAND_CONFLICT"
    assert world.marks == {"a": 1, "b": 1}


def test_an_approval_does_not_bring_back_a_grant_that_was_revoked(home, client):
    world = World(home, client)
    home.pxlab("policy", "--approve-effects", "yes", *project(client))
    run = client.run(marking, name="a", then="return")
    home.pxlab("grant", "--revoke", "fs.write:world", "--to", "mark", *project(client))
    run.approve()
    assert (refusal(run.wait).code, world.marks) == ("PX_CAPABILITY_DENIED", {})


def test_calls_that_append_to_one_file_at_once_lose_no_line(home, client):
    world, names = World(home, client), [f"line {number}" for number in range(500)]
    client.run_batch(
        marking, [{"name": name} for name in names], inputs={"then": "return"}, parallel=64
    ).wait()
    assert world.marks == dict.fromkeys(names, 1)
