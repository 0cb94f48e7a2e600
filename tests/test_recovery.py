"""What survives a crash, a full disk and damage."""

import contextlib
import http.client
import json
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest
from effects_support import World, crash, draw_name, ended, gate, mark, started
from support import PATIENCE, PXLAB, codes, double, eventually, flow_of, out, refusal

from pipelinexlab import px

# The full test is 200.
KILLS = int(os.environ.get("PXLAB_TEST_KILLS", 12))


def test_a_run_goes_on_from_its_last_effect_with_the_values_that_it_acted_on(empty_home):
    client = empty_home.client()
    world, flow = World(empty_home, client), px.Flow("resumed")
    first = flow.node("first", mark, inputs={"name": flow.node("name", draw_name)})
    flow.result(
        "out", flow.node("second", mark, inputs={"name": flow.node("wait", gate, inputs={"name": first})})
    )
    run = started(client.run(flow))
    eventually(lambda: attempts(empty_home).get("wait") == "running")
    crash(empty_home)
    world.touch("open")
    name = out(run)
    assert world.marks == {name: 2}
    assert {task.node_key: task.attempt for task in run.tasks} == {
        "name": 1,
        "first": 1,
        "wait": 2,
        "second": 1,
    }
    assert [(one["nodeKey"], one["ordinal"]) for one in run.to_dict()["interruptions"]] == [("wait", 1)]


def attempts(home):
    with contextlib.closing(sqlite3.connect(home.path / "ledger.sqlite")) as ledger:
        return dict(ledger.execute("SELECT node_key, state FROM attempts ORDER BY ordinal"))


def test_a_task_has_three_attempts_and_no_fourth(empty_home):
    client = empty_home.client()
    World(empty_home, client)
    run = client.run(flow_of(gate, name=str), name="a")
    for number in 1, 2, 3:
        assert started(run).tasks[0].attempt == number
        eventually(lambda: attempts(empty_home) == {"node": "running"})
        crash(empty_home)
    assert codes(refusal(run.wait)) == ["PX_EXECUTION_INFRASTRUCTURE_FAILED"]
    assert [one["ordinal"] for one in run.to_dict()["interruptions"]] == [1, 2, 3]


@px.function(key="scratch")
def scratch(fail: bool) -> int:
    Path("/tmp/file").touch()
    return 1 // (not fail)


def test_only_a_fault_of_the_host_is_retried(empty_home):
    client, flow = empty_home.client(), flow_of(scratch, fail=bool)
    assert [task.attempt for task in ended(client.run(flow, fail=True)).tasks] == [1]
    (empty_home.path / "scratch").rename("elsewhere")
    run = client.run(flow, fail=False)
    assert codes(refusal(run.wait)) == ["PX_EXECUTION_INFRASTRUCTURE_FAILED"]
    assert (run.tasks[0].attempt, len(run.to_dict()["interruptions"])) == (3, 2)


@px.function(key="name_of")
def name_of(number: int) -> str:
    return f"n{number}"


def numbered(with_effects):
    flow = px.Flow("acting" if with_effects else "pure")
    name = flow.node("name", name_of, inputs={"number": flow.input("number", int)})
    flow.result("out", flow.node("act", mark, inputs={"name": name}) if with_effects else name)
    return flow


def test_killing_the_supervisor_at_random_loses_nothing_changes_nothing_and_repeats_no_effect(empty_home):
    client, chance = empty_home.client(), random.Random(5)
    world, flows = World(empty_home, client), [numbered(False), numbered(True)]
    kills, finished = [], threading.Event()

    def kill():
        while len(kills) < KILLS and not finished.is_set():
            with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
                pid = empty_home.http("GET", "/v1/status")[1]["pid"]
                time.sleep(chance.uniform(0, 0.4))
                os.kill(pid, signal.SIGKILL)
                kills.append(pid)
            time.sleep(0.01)

    killer = threading.Thread(target=kill)
    batches, runs, seen, number = {}, {}, {}, 0
    killer.start()
    try:
        while killer.is_alive():
            number += 100
            flow, cases = (
                flows[number // 100 % 2],
                {f"n{n}": {"number": n} for n in range(number + 1, number + 31)},
            )
            # A request that a kill has cut off was never acknowledged.
            with contextlib.suppress(px.Error):
                runs[f"n{number}"] = flow, client.run(flow, number=number)
                batches[number] = flow, cases, client.run_batch(flow, cases, key=str(number))
                for run in listed(empty_home):
                    if run["endedAtMicros"]:
                        assert seen.setdefault(run["runRef"], run) == run
                eventually(lambda: batches[number][2].counts.unfinished < 25)  # noqa: B023
    finally:
        finished.set()
        killer.join()
    assert len(kills) == KILLS

    for flow, cases, batch in batches.values():
        outcome = client.run_batch(flow, cases, key=batch.key).wait(PATIENCE)
        assert list(outcome.runs) == list(cases)
        runs |= {name: (flow, run) for name, run in outcome.runs.items()}
    for ref, before in seen.items():
        after = client.get_run(ref).to_dict()
        assert (after["state"], after["history"][-1]["atMicros"]) == (
            before["state"],
            before["endedAtMicros"],
        )
    states = {name: ended(run).state for name, (_, run) in runs.items()}
    marks = world.marks
    assert set(marks.values()) == {1}
    for name, (flow, run) in runs.items():
        acts = flow is flows[1]
        if states[name] == "succeeded":
            assert (out(run), marks[name]) == (name, acts)
        elif states[name] == "failed":
            assert (codes(run.to_dict()), marks[name]) == (["PX_EXECUTION_INFRASTRUCTURE_FAILED"], 0)
        else:
            assert (states[name], acts) == ("indeterminate", True)
    assert "sound" in empty_home.pxlab("check").stderr
    print(f"{KILLS} kills;", {state: list(states.values()).count(state) for state in set(states.values())})


def listed(home):
    try:
        return home.http("GET", "/v1/workspaces/local/projects/default/runs?limit=200")[1]
    except (OSError, ValueError, http.client.HTTPException):
        return []


@px.function(key="padding")
def padding(x: float) -> str:
    time.sleep(x)
    return str(x) * 20_000


@contextlib.contextmanager
def on_a_small_disk(home):
    """Gives a client of a supervisor whose home is a 16 MB file system, and our way into that."""
    home.path.mkdir()
    script = 'mount -t tmpfs -o size=16m,mode=700 tmpfs "$PXLAB_HOME" && exec "$0" serve'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, PXLAB]
    with subprocess.Popen(command, env=home.environment, stderr=subprocess.DEVNULL) as server:
        try:
            disk = Path(f"/proc/{server.pid}/root{home.path}")
            eventually(lambda: (disk / "supervisor.json").exists() or server.poll() is not None)
            yield px.Client(**json.loads((disk / "supervisor.json").read_text())), disk
        finally:
            server.kill()


def test_a_full_disk_is_a_clear_error_and_loses_nothing_that_was_acknowledged(empty_home):
    with on_a_small_disk(empty_home) as (client, disk):
        flow = flow_of(padding, x=float)
        before = client.run(flow, x=0.0)
        out(before)
        during, batch = client.run(flow, x=1.5), client.run_batch(flow, [{"x": 1 + n / 16} for n in range(8)])
        with pytest.raises(OSError, match="No space"), open(disk / "filler", "wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        for action in during.wait, batch.wait, lambda: [client.run(flow, x=n / 1e6) for n in range(2000)]:
            error = refusal(action)
            assert (error.code, "disk" in str(error)) == ("PX_EXECUTION_INFRASTRUCTURE_FAILED", True)
        assert out(client.get_run(before.ref)) == "0.0" * 20_000

        (disk / "filler").unlink()
        time.sleep(1.5)
        assert out(during) == "1.5" * 20_000
        assert len(batch.wait(PATIENCE).results) == 8


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda file: file.write_bytes(b""), lambda f: f.write_text("x" * 9000)]
)
def test_a_damaged_ledger_is_named_and_is_never_an_empty_history(empty_home, damage):
    out(empty_home.client().run(flow_of(double, x=float), x=1.0))
    empty_home.pxlab("stop")
    damage(empty_home.path / "ledger.sqlite")
    told = empty_home.pxlab("runs", exits=1).stderr
    assert "PX_STORAGE_DAMAGED" in told and "ledger.sqlite" in told


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE objects SET bytes = x'00' WHERE digest IN (SELECT MAX(snapshot_digest) FROM runs)",
        "DELETE FROM cases WHERE case_key = 'b'",
        "DELETE FROM runs WHERE case_key = 'b'",
    ],
)
def test_a_damaged_batch_is_named_and_is_not_run_again(empty_home, change):
    client, flow, cases = empty_home.client(), flow_of(double, x=float), {"a": {"x": 1}, "b": {"x": 2}}
    client.run_batch(flow, cases, key="pair").wait()
    empty_home.pxlab("stop")
    with contextlib.closing(sqlite3.connect(empty_home.path / "ledger.sqlite")) as ledger, ledger:
        ledger.execute(change)
    error = refusal(lambda: dict(client.run_batch(flow, cases, key="pair").wait().results))
    assert error.code == "PX_STORAGE_DAMAGED"
    assert "the record of run_" in str(error) or "`pair`" in str(error)
