"""Batches: their cases and results, steering them, and resuming them."""

import csv
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import openpyxl
import pandas
import pytest
from effects_support import World, crash, gate, mark
from jupyter_client.manager import start_new_kernel
from packaging_support import sibling
from support import (
    DESIGN_EXAMPLE,
    PATIENCE,
    PXLAB,
    codes,
    double,
    eventually,
    flow_of,
    out,
    project,
    project_path,
    refusal,
    write,
)

from pipelinexlab import px


class Checked(px.Results):
    M_Ed: Annotated[float, px.result(unit="kN*m")]
    bending: px.Check


@px.function(key="check_beam")
def check_beam(
    span: Annotated[float, px.input(unit="m")], load: Annotated[float, px.input(unit="kN/m")]
) -> Checked:
    if span <= 0:
        raise ValueError("the span must be positive")
    moment = load * span**2 / 8
    return Checked(M_Ed=moment, bending=px.check(moment, 1000))


def beam():
    flow = px.Flow("beam")
    inputs = {"span": flow.input("span", float, unit="m"), "load": flow.input("load", float, unit="kN/m")}
    node = flow.node("check", check_beam, inputs=inputs)
    flow.result("M_Ed", node.results.M_Ed)
    flow.result("bending", node.results.bending)
    return flow


CASES = {
    "ULS-01": {"span": 8, "load": 10},
    "uplift": {"span": "12000 mm", "load": -20},
    "ULS-02": {"span": 4, "load": 60},
}
MOMENTS = {"ULS-01": 80, "uplift": -360, "ULS-02": 120}
marking, waiting = flow_of(mark, name=str, then=str), flow_of(gate, name=str)


def moments(outcome):
    return {key: results.M_Ed for key, results in outcome.results.items()}


def refs(outcome):
    return {key: run.ref for key, run in outcome.runs.items()}


def test_each_case_is_an_ordinary_run_and_a_failure_spoils_no_other(client):
    batch = client.run_batch(beam(), CASES | {"typo": {"span": -1, "load": 1}})
    outcome = batch.wait()
    assert list(moments(outcome).items()) == list(MOMENTS.items())
    assert outcome.snapshots["uplift"].results.bending.utilization == 0.36
    assert {key: error.code for key, error in outcome.failures.items()} == {"typo": "PX_FUNCTION_FAILED"}
    assert "typo" not in outcome.snapshots
    assert batch.counts == px.Counts(4, 3, 1, 0, 0, 0, 0)
    run = client.get_run(outcome.runs["uplift"].ref)
    assert run.to_dict()["batch"] == {"batchKey": batch.key, "generation": 1, "caseKey": "uplift"}
    assert run.to_dict()["inputDigest"] == client.run(beam(), span=12, load=-20).to_dict()["inputDigest"]
    assert "ULS-02" in batch._repr_html_() and "typo" in outcome._repr_html_()


def test_the_governing_case_is_never_named_in_ignorance(client):
    outcome = client.run_batch(beam(), CASES).wait()
    assert outcome.governing("M_Ed") == ("uplift", -360, "kN*m", outcome.runs["uplift"].ref)
    assert outcome.governing("M_Ed", "max")[:2] == ("ULS-02", 120)
    assert outcome.governing("bending")[:2] == ("uplift", 0.36)
    assert outcome.governing("bending.demand", "min").case_key == "uplift"
    assert "`M_Ed`" in str(refusal(outcome.governing, "M_ed_"))
    assert refusal(outcome.governing, "bending.passed").code == "PX_TYPE_INCOMPATIBLE"
    partial = client.run_batch(beam(), CASES | {"typo": {"span": -1, "load": 1}}).wait()
    assert "may govern" in str(refusal(partial.governing, "M_Ed"))
    assert partial.governing("M_Ed", partial=True).case_key == "uplift"


def test_one_bad_case_refuses_the_batch_and_is_named(home, client):
    error = refusal(client.run_batch, beam(), CASES | {"odd": {"span": "3 kN", "load": 1}})
    assert (error.code, "odd" in str(error)) == ("PX_UNIT_INCOMPATIBLE", True)
    assert "odd" in str(refusal(client.run_batch, beam(), {"odd": {"span": object()}}))
    assert (
        refusal(client.run_batch, beam(), {1: CASES["uplift"], "1": CASES["uplift"]}).code
        == "PX_KEY_CONFLICT"
    )
    assert (
        refusal(client.run_batch, marking, [{"name": "a", "then": "return"}]).code == "PX_CAPABILITY_DENIED"
    )
    refusal(client.run_batch, beam(), {})
    with pytest.raises(TypeError, match="dict of inputs"):
        client.run_batch(beam(), {"span": 3.0})
    assert home.json("runs", *project(client)) == home.json("batches", *project(client)) == []


def test_cases_come_from_a_frame_a_list_or_a_file_and_go_back_the_same_ways(client):
    frame = pandas.DataFrame({"span [mm]": [8000, 12000, 4000], "load": [10, -20, 60]}, index=list(MOMENTS))
    frame.to_csv("cases.csv", index_label="Case", sep=";", decimal=",", encoding="utf-8-sig")
    frame.to_excel("cases.xlsx", index_label="case_key", startrow=2)
    for cases in frame, "cases.csv", Path("cases.xlsx"), frame.reset_index(names="case"):
        assert moments(client.run_batch(beam(), cases).wait()) == MOMENTS
    outcome = client.run_batch(
        beam(), [{"span": 8}, {"span": -1}], inputs={"load": 10}, results="M_Ed"
    ).wait()
    assert moments(outcome) == {"1": 80}

    table = outcome.to_frame()
    assert (list(table.index), list(table.columns)) == (["1", "2"], ["M_Ed [kN*m]", "state", "error"])
    assert list(table["state"]) == ["succeeded", "failed"] and "must be positive" in table["error"]["2"]
    for name, read in ("out.csv", pandas.read_csv), ("out.xlsx", pandas.read_excel):
        outcome.save(name)
        assert read(name)["M_Ed [kN*m]"][0] == 80


@px.function(key="echo")
def echo(text: str) -> str:
    return text


def test_text_that_looks_like_a_formula_stays_text(client):
    outcome = client.run_batch(flow_of(echo, text=str), {"=1+1": {"text": "=SUM(A1:A9)"}}).wait()
    outcome.save("out.xlsx")
    cells = list(openpyxl.load_workbook("out.xlsx").active.rows)[1][:2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("=SUM(A1:A9)", "s")]
    outcome.save("out.csv")
    with open("out.csv", encoding="utf-8-sig") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


@px.function(key="size_of")
def size_of(file: px.Artifact) -> int:
    return len(file.read_bytes())


def test_a_case_may_have_a_file(client):
    write("data/one.txt", "12345")
    flow = flow_of(size_of, file=px.Artifact)
    for cases in write("data/cases.csv", "file\none.txt\n"), [{"file": px.Artifact.from_bytes(b"12345")}]:
        assert client.run_batch(flow, cases).wait().results["1"].out == 5


@px.function(key="span_of_time")
def span_of_time(number: int) -> list[float]:
    started = time.time()
    time.sleep(0.1)
    return [started, time.time()]


@pytest.mark.parametrize("parallel", [1, 3])
def test_no_more_cases_run_at_once_than_were_asked_for(client, parallel):
    cases = [{"number": number} for number in range(9)]
    outcome = client.run_batch(flow_of(span_of_time, number=int), cases, parallel=parallel).wait()
    spans = [results.out for results in outcome.results.values()]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= parallel


def test_cancel_and_retry_touch_only_the_cases_that_they_name(home, client):
    world, names = World(home, client), [f"c{number}" for number in range(700)]
    batch = client.run_batch(waiting, {name: {"name": name} for name in names}, parallel=1)
    batch.cancel("c0", "c5", "c699")
    assert (batch.counts.cancelled, batch.counts.unfinished) == (3, 697)
    assert refusal(batch.retry, "c0", "c1").code == "PX_COMMAND_CONFLICT"
    assert refusal(batch.cancel, "c700").code == "PX_TARGET_NOT_FOUND"
    with pytest.raises(TimeoutError, match="697 cases to go"):
        batch.wait(0.1)
    world.touch("open")
    first = batch.wait()
    assert {key: type(error) for key, error in first.failures.items()} == dict.fromkeys(
        ["c0", "c5", "c699"], px.Cancelled
    )
    before = refs(first)
    assert "has succeeded" in str(refusal(batch.retry, "c1"))
    after = refs(batch.retry("c5").wait())
    assert [key for key in names if after[key] != before[key]] == ["c5"]
    assert client.get_run(before["c5"]).state == "cancelled"
    assert batch.retry().wait().failures == {}


def test_a_retry_that_is_sent_twice_is_done_once(home, client):
    batch = client.run_batch(beam(), {"typo": {"span": -1, "load": 1}}, key="a/b ?")
    seen = {refs(batch.wait())["typo"]}
    for _ in range(2):
        assert (
            home.http("POST", f"{project_path(client)}/batches/a%2Fb%20%3F/retry", {"commandId": "once"})[0]
            == 200
        )
        seen.add(refs(batch.wait())["typo"])
    assert len(seen) == 2


def test_the_same_key_reopens_it_and_any_change_starts_a_new_generation(home, client):
    first = refs(client.run_batch(beam(), CASES, key="spans").wait())
    again = home.client(client.project).run_batch(
        beam(), CASES | {"uplift": {"span": 12, "load": -20}}, key="spans"
    )
    assert (again.generation, refs(again.wait())) == (1, first)

    changed = client.run_batch(beam(), CASES | {"ULS-01": {"span": 8, "load": 20}}, key="spans")
    assert (changed.generation, moments(changed.wait())) == (2, MOMENTS | {"ULS-01": 160})
    assert [run.tasks[0].reuse for run in changed.wait().runs.values()] == ["new", "reused", "reused"]
    assert moments(client.get_batch("spans", 1).wait()) == MOMENTS

    edited = beam()
    edited.result("twice", edited.node("more", double, inputs={"x": 1}))
    assert client.run_batch(edited, CASES, key="spans").generation == 3
    assert client.run_batch(edited, dict(reversed(CASES.items())), key="spans").generation == 4
    client.get_batch("spans").wait()
    refreshed = client.run_batch(edited, dict(reversed(CASES.items())), key="spans", refresh=True)
    assert refreshed.generation == 5
    assert {task.reuse for task in refreshed.wait().runs["uplift"].tasks} == {"refreshed", "constant"}

    other = sibling(home, client)
    assert refusal(other.get_batch, "spans").code == "PX_TARGET_NOT_FOUND"
    assert not set(refs(other.run_batch(beam(), CASES, key="spans").wait()).values()) & set(first.values())


def test_a_new_generation_stops_the_one_before(home, client):
    World(home, client)
    old = client.run_batch(waiting, [{"name": "a"}], key="one")
    client.run_batch(flow_of(double, x=float), [{"x": 1}], key="one").wait()
    assert (list(old.wait().failures), old.counts.cancelled) == (["1"], 1)


def test_a_batch_with_effects_is_resumed_but_never_repeated(empty_home):
    client = empty_home.client()
    world = World(empty_home, client)
    thens = {"done": "return", "refused": "raise until fixed", "cut": "hang", "cut too": "hang"}
    cases = {name: {"name": name, "then": then} for name, then in thens.items()}
    batch = client.run_batch(marking, cases, key="orders", parallel=4)
    eventually(lambda: batch.counts.unfinished == 2 and len(world.marks) == 4)
    crash(empty_home)
    outcome = client.run_batch(marking, cases, key="orders").retry().wait()
    assert [run.state for run in outcome.runs.values()] == [
        "succeeded",
        "failed",
        "indeterminate",
        "indeterminate",
    ]
    for changed in {"cases": {"done": cases["done"]}}, {"cases": cases, "refresh": True}:
        assert "new key" in str(refusal(client.run_batch, marking, key="orders", **changed))
    assert "reconcile" in str(refusal(batch.retry, "cut"))
    assert set(world.marks.values()) == {1}

    found = {"source": "shop", "external_id": "1", "lookup_time": "2027-01-04T09:30:00Z"}
    outcome.runs["cut too"].reconcile("applied", **found)
    assert "found to have had its effect" in str(refusal(batch.retry, "cut too"))
    outcome.runs["cut"].reconcile("not-applied", **found)
    world.touch("fixed")
    batch.retry("refused").retry()
    eventually(lambda: world.marks == {"done": 1, "refused": 2, "cut": 2, "cut too": 1})


def test_a_batch_with_effects_can_be_made_to_wait_for_approval(home, client):
    world = World(home, client)
    home.pxlab("policy", "--approve-effects", "yes", *project(client))
    batch = client.run_batch(
        marking, [{"name": name} for name in "abc"], inputs={"then": "return"}, key="orders"
    )
    with pytest.raises(TimeoutError, match="awaiting approval"):
        batch.wait(0.2)
    batch.cancel("2")
    assert (batch.counts.awaiting_approval, world.marks) == (2, {})
    home.pxlab("batches", "approve", "orders", *project(client))
    assert (list(batch.wait().results), world.marks) == (["1", "3"], {"a": 1, "c": 1})
    assert batch.retry().counts.awaiting_approval == 1
    assert batch.approve().wait().failures == {}


def test_run_many_starts_independent_runs_or_none(home, client):
    doubling = flow_of(double, x=float)
    assert refusal(client.run_many, [(doubling, {"x": 1}), doubling]).code == "PX_REQUIRED_INPUT_UNBOUND"
    assert home.json("runs", *project(client)) == []
    one, two = client.run_many([(doubling, {"x": 1}), (beam(), CASES["uplift"])])
    assert (out(one), two.wait().results.M_Ed) == (2, -360)


def test_the_command_line_writes_every_row_and_fails_if_a_case_did(home, client):
    command = "batch", write("flow.py", DESIGN_EXAMPLE), "cases.csv", *project(client)
    Path("cases.csv").write_bytes(
        "\ufeffGirders\r\n\r\nCase;Span [mm]\r\nshort;12000,0\r\nlong;24000\r\n".encode()
    )
    told = home.pxlab(*command, "--governing", "moment", "--key", "spans")
    assert told.stdout.split("\n")[0].split() == ["case_key", "moment", "[kN*m]", "state", "error"]
    assert "moment is governed by long: 2520 kN*m" in told.stdout and "2 succeeded" in told.stderr
    assert [case["results"] for case in home.json("batches", "show", "spans", *project(client))["cases"]] == [
        {"moment": 630},
        {"moment": 2520},
    ]
    assert "write over the cases" in home.pxlab(*command, "--out", "cases.csv", exits=1).stderr
    assert codes(home.json(*command, "--governing", "shear", exits=1)) == ["PX_RESULT_NOT_FOUND"]

    write("cases.csv", "span\n24\n1e200\n")
    assert "OverflowError" in home.pxlab(*command, "--out", "out.xlsx", exits=1).stderr
    assert list(pandas.read_excel("out.xlsx")["state"]) == ["succeeded", "failed"]
    write("cases.csv", "span\n24\nlong\n")
    assert "row 3" in home.pxlab(*command, exits=1).stderr
    assert len(home.json("batches", *project(client))) == 2


GATED = """\
import time
from pathlib import Path
from pipelinexlab import px

@px.function(key="gate", capabilities=["fs.read:world"])
def gate(number: int) -> int:
    while number > 2 and not Path("/mnt/world/open").exists():
        time.sleep(0.02)
    return number

flow = px.Flow("gated")
flow.result("out", flow.node("node", gate, inputs={"number": flow.input("number", int)}))
"""


def succeeded(home, client):
    return sum(batch["counts"]["succeeded"] for batch in home.json("batches", *project(client)))


def test_ctrl_c_cancels_a_batch_and_its_key_resumes_it(home, client):
    world, cases = World(home, client), write("cases.csv", "number\n1\n2\n3\n4\n")
    command = "batch", write("flow.py", GATED), cases, "--key", "four", *project(client)
    with subprocess.Popen(
        [PXLAB, *command], env=home.environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            eventually(lambda: succeeded(home, client) == 2)
            process.send_signal(signal.SIGINT)
            assert "2 succeeded, 2 cancelled" in process.communicate(timeout=PATIENCE)[1]
            assert process.returncode == -signal.SIGINT
        finally:
            process.kill()
    world.touch("open")
    assert "generation 1: 4 succeeded" in home.pxlab(*command).stderr
    assert len(home.json("runs", *project(client))) == 6


def test_a_terminal_gets_a_progress_bar(home, client):
    world = World(home, client)
    cases = [{"number": 1}, {"number": 3}]
    write("script.py", f"{GATED}px.Client(project={client.project!r}).run_batch(flow, {cases}).wait()")
    (terminal, device), shown = pty.openpty(), b""
    with subprocess.Popen([sys.executable, "script.py"], env=home.environment, stderr=device) as process:
        os.close(device)
        try:
            for count in b"1/2 cases", b"2/2 cases":
                while count not in shown:
                    shown += os.read(terminal, 4096)
                world.touch("open")
        finally:
            process.kill()
            os.close(terminal)


COUNTED = """\
import time
from pipelinexlab import px

@px.function(key="counted", capabilities=["fs.write:world"], side_effect="idempotent")
def counted(number: int) -> int:
    with open("/mnt/world/marks", "a") as marks:
        marks.write(f"{number}\\n")
    time.sleep(0.05)
    return number * number

flow = px.Flow("counted")
flow.result("out", flow.node("node", counted, inputs={"number": flow.input("number", int)}))
batch = px.Client().run_batch(flow, [{"number": n} for n in range(120)], key="squares", parallel=2)
print(sum(results.out for results in batch.wait().results.values()))
"""


def test_a_new_kernel_gets_the_whole_result_of_one_that_was_killed(empty_home, tmp_path):
    client = empty_home.client()
    world, shown = World(empty_home, client, writers=["counted"]), []
    for is_killed in True, False:
        manager, kernel = start_new_kernel(
            PATIENCE, env=empty_home.environment | {"IPYTHONDIR": str(tmp_path)}
        )
        try:
            if is_killed:
                kernel.execute(COUNTED)
                while "data" not in (content := kernel.get_iopub_msg(timeout=PATIENCE)["content"]):
                    assert "evalue" not in content
                assert "120" in content["data"]["text/html"]
                manager.signal_kernel(signal.SIGKILL)
                assert client.get_batch("squares").counts.unfinished > 0
            else:
                kernel.execute_interactive(COUNTED, timeout=PATIENCE, output_hook=shown.append)
        finally:
            kernel.stop_channels()
            manager.shutdown_kernel(now=True)
    assert (
        "".join(message["content"].get("text", "") for message in shown)
        == f"{sum(n * n for n in range(120))}\n"
    )
    assert world.marks == {str(number): 1 for number in range(120)}
