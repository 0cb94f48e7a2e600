"""Cancelling Runs, and seeing them with `pxlab runs`."""

import signal
import subprocess
import time

import pytest
from support import PATIENCE, PXLAB, SLOW_FLOW, eventually, flow_of, out, project, project_path, write

from pipelinexlab import px


@px.function(key="linger")
def linger(busy: bool) -> int:
    print("started")
    px.progress(0.5)
    while busy:
        pass
    time.sleep(280)
    return 1


@px.function(key="act", side_effect="external")
def act(busy: bool) -> int:
    px.progress(0.5)
    while busy:
        pass
    time.sleep(280)
    return 1


@px.function(key="double")
def double(x: int) -> int:
    return 2 * x


@px.function(key="record_it", side_effect="external")
def record_it(x: int) -> int:
    return x


def started(run, nodes=1):
    eventually(lambda: len(run.progress) == nodes)
    return run


@pytest.mark.parametrize("busy", [True, False])
def test_a_cancel_stops_a_guest_and_keeps_what_it_printed(client, busy):
    run = started(client.run(flow_of(linger, busy=bool), busy=busy))
    assert run.cancel() == "cancelled"
    reopened = client.get_run(run.ref)
    assert (reopened.state, reopened.diagnostics, reopened.logs) == ("cancelled", [], "started\n")
    assert [task.state for task in reopened.tasks] == ["cancelled"]
    with pytest.raises(px.Cancelled, match="cancelled"):
        reopened.wait()
    assert out(client.run(flow_of(double, x=int), x=2)) == 4


def test_a_cancel_stops_every_branch_and_starts_no_effect(client):
    flow = px.Flow("branches", label="Branches")
    first, second = (flow.node(key, linger, inputs={"busy": False}) for key in ("first", "second"))
    flow.result("one", flow.node("after", record_it, inputs={"x": first}))
    flow.result("two", second)
    run = started(client.run(flow), nodes=2)
    assert run.cancel() == "cancelled"
    states = {task.node_key: task.state for task in run.tasks}
    assert [states.get(key) for key in ("first", "second", "after")] == ["cancelled", "cancelled", None]


@pytest.mark.parametrize("busy", [True, False])
def test_cancelling_in_the_middle_of_an_effect_is_indeterminate(client, busy):
    run = started(client.run(flow_of(act, busy=bool), busy=busy))
    assert run.cancel() == "indeterminate"
    assert [fault.code for fault in run.diagnostics] == ["PX_EFFECT_INDETERMINATE"]


def test_a_run_that_has_ended_stays_as_it_is(client):
    run = client.run(flow_of(double, x=int), x=3)
    assert out(run) == 6
    before = run.to_dict()
    assert run.cancel() == "succeeded"
    assert client.get_run(run.ref).to_dict() == before


def test_another_project_cannot_cancel_a_run(home, client):
    run = started(client.run(flow_of(linger, busy=bool), busy=False))
    status, _ = home.http("POST", f"{project_path(home.client('bystander'))}/runs/{run.ref}/cancel")
    assert (status, run.state) == (404, "running")
    run.cancel()


def test_runs_that_are_waiting_can_be_cancelled_and_stay_so(empty_home):
    empty_home.variables["PXLAB_MEMORY_MB"] = "256"
    client, flow = empty_home.client(), flow_of(linger, busy=bool)
    runs = [client.run(flow, busy=False) for _ in range(300)]
    assert runs[-1].state == "queued"
    assert {run.cancel() for run in reversed(runs)} == {"cancelled"}
    empty_home.pxlab("stop")
    assert {run["state"] for run in empty_home.json("runs", "--limit", "1000")} == {"cancelled"}


def test_a_cancel_that_races_with_the_end_gives_one_of_the_two(client):
    flow = flow_of(double, x=int)
    for number in range(100):
        run = client.run(flow, x=number)
        state = run.cancel()
        assert client.get_run(run.ref).state == state
        assert state == "cancelled" or out(run) == 2 * number


def test_ctrl_c_cancels_the_run_of_the_command_line(home, client):
    command = [PXLAB, "run", write("flow.py", SLOW_FLOW), *project(client)]
    with subprocess.Popen(command, env=home.environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: home.json("runs", *project(client)))
            process.send_signal(signal.SIGINT)
            assert "cancelled" in process.communicate(timeout=PATIENCE)[1]
            assert process.returncode == -signal.SIGINT
        finally:
            process.kill()
    assert [run["state"] for run in home.json("runs", *project(client))] == ["cancelled"]


def test_the_command_line_lists_in_pages_shows_follows_and_cancels(home, client):
    done = [client.run(flow_of(double, x=int), x=number) for number in range(5)]
    assert [out(run) for run in done] == [0, 2, 4, 6, 8]
    slow = started(client.run(flow_of(linger, busy=bool), busy=False))
    first = home.json("runs", "--limit", "4", *project(client))
    rest = home.json("runs", "list", "--before", first[-1]["runRef"], *project(client))
    assert [run["runRef"] for run in first + rest] == [run.ref for run in (slow, *reversed(done))]
    assert (first[0]["state"], first[0]["endedAtMicros"]) == ("running", None)
    assert slow.ref in home.pxlab("runs", *project(client)).stdout
    assert "1000" in home.pxlab("runs", "--limit", "1001", exits=1).stderr

    assert home.json("runs", "follow", done[2].ref, *project(client))["results"]["out"]["value"] == "4"
    assert home.json("runs", "show", slow.ref, *project(client))["state"] == "running"
    home.pxlab("runs", "cancel", slow.ref, *project(client))
    assert "started" in home.pxlab("runs", "follow", slow.ref, *project(client), exits=1).stderr
    assert "PX_TARGET_NOT_FOUND" in home.pxlab("runs", "show", "run_0", exits=1).stderr
