"""Seeing what a Run did: its inputs, its results by the page, its logs as they come, and its views."""

import subprocess
import time
from typing import Annotated

import pytest
from packaging_support import sibling
from support import PXLAB, eventually, flow_of, project, project_path, refusal, write

from pipelinexlab import px


@px.record(row_key="name")
class Member:
    name: str
    length: Annotated[float, px.result(unit="m")]


class Made(px.Results):
    members: px.Table[Member]
    L_max: float
    drawing: px.Artifact


@px.function(key="make")
def make(lengths: list[float], notes: px.Artifact) -> Made:
    members = [Member(f"m{index}", length) for index, length in enumerate(lengths)]
    return Made(
        members, max(lengths), px.Artifact.from_bytes(notes.read_bytes() * 2, media_type="image/svg+xml")
    )


def members():
    flow = px.Flow("members")
    inputs = {"lengths": flow.input("L", list[float]), "notes": flow.input("notes", px.Artifact)}
    node = flow.node("make", make, inputs=inputs)
    for name in node.results:
        flow.result(name, node.results[name])
    return flow


@pytest.fixture
def run(client):
    return client.get_run(client.run(members(), L=list(range(2500)), notes=px.Artifact.from_bytes(b"ab")).ref)


def test_a_result_comes_alone_and_by_the_page(run):
    page = run.read_result("members", offset=2498, limit=10)
    assert ([row.name for row in page], page.offset, page.total) == (["m2498", "m2499"], 2498, 2500)
    assert run.read_result("members", offset=9999) == run.read_result("members", limit=0) == []
    assert run.read_result("members") == run.wait().results.members
    assert run.read_result("L_max") == 2499
    drawing = run.read_result("drawing")
    assert (drawing.media_type, drawing.size, drawing.read_bytes()) == ("image/svg+xml", 4, b"abab")
    assert "did you mean `members`" in str(refusal(run.read_result, "member"))
    assert "no pages" in str(refusal(run.read_result, "L_max", limit=1))


def test_the_pages_of_large_values_join_up_and_stay_with_their_run_and_project(home, client):
    flow, notes = members(), px.Artifact.from_bytes(b"")
    given = [[start + index / 8 for index in range(30_000)] for start in (0, 1)]
    runs = [client.run(flow, L=lengths, notes=notes) for lengths in given]
    for run, lengths in zip(runs, given, strict=True):
        offsets = range(0, len(lengths), 7001)
        pages = [run.read_result("members", offset=offset, limit=7001) for offset in offsets]
        assert [row.length for page in pages for row in page] == lengths
        assert run.read_inputs("L", offset=29_999, limit=2**64 - 1) == lengths[-1:]
        assert run.read_result("members", offset=30_000) == []
        assert run.read_result("L_max") == lengths[-1]
    assert home.http("GET", f"{project_path(sibling(home, client))}/runs/{run.ref}/results/members")[0] == 404


def test_the_inputs_come_back_and_can_be_run_again(client, run):
    given = run.read_inputs()
    assert (given.L[:2], given.notes.read_bytes()) == ([0, 1], b"ab")
    assert run.read_inputs("L", offset=5, limit=2) == [5, 6]
    again = client.run(client.get_flow("members"), **dict(given))
    assert again.to_dict()["inputDigest"] == run.to_dict()["inputDigest"]


def test_another_project_reads_none_of_it(home, client, run):
    for side in "inputs", "results/members":
        assert home.http("GET", f"{project_path(sibling(home, client))}/runs/{run.ref}/{side}")[0] == 404


@px.function(key="talk", capabilities=["secret:token"])
def talk() -> int:
    print(px.secret("token")[:-1], end="")
    px.progress(0.5)
    time.sleep(280)
    return 1


def test_a_node_with_a_secret_shows_no_log_until_it_has_been_redacted(home, client):
    home.pxlab("grant", "secret:token", "made-up-token-value", "--to", "talk", *project(client))
    run = client.run(flow_of(talk))
    eventually(lambda: run.progress)
    assert [(task.state, task.log) for task in run.tasks] == [("running", "")]
    run.cancel()
    assert run.logs == "[secret]"


def test_logs_can_be_followed_and_each_line_comes_once(home, client):
    source = """\
        import time
        from pipelinexlab import px

        @px.function(key="steps")
        def steps() -> int:
            print("first\\nsec", end="")
            time.sleep(0.5)
            print("ond\\nlast", end="")
            time.sleep(280)
            return 1

        flow = px.Flow("steps")
        flow.result("out", flow.node("node", steps))
        """
    command = [PXLAB, "run", write("flow.py", source), *project(client)]
    with subprocess.Popen(command, env=home.environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert [process.stderr.readline() for _ in range(2)] == ["node | first\n", "node | second\n"]
            run = client.get_run(home.json("runs", *project(client))[0]["runRef"])
            eventually(lambda: run.logs == "first\nsecond\nlast")
            run.cancel()
            assert process.stderr.read() == f"node | last\n{run.ref} cancelled\n"
        finally:
            process.kill()


def test_a_flow_and_a_run_show_themselves_in_a_notebook(client, run):
    run.wait()
    assert "<svg" in run._repr_html_() and "no earlier result" in run._repr_html_()
    assert "<svg" in client.get_flow("members")._repr_html_()
    flow = px.Flow("unfinished")
    flow.node("make", make)
    assert flow._repr_html_() is None
    assert refusal(flow.preview_html).code == "PX_REQUIRED_INPUT_UNBOUND"
    assert "<svg" in flow_of(talk).preview_html()._repr_html_()
