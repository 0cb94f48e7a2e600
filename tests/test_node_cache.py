"""The Node cache: what is reused, what never is, and how a Run tells which."""

import os
import random
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import pytest
from packaging_support import admit, build, component, placed, sibling
from support import double, eventually, flow_of, out, project, write

from pipelinexlab import px


def reuse(run):
    run.wait()
    return {task.node_key: task.reuse for task in run.tasks if task.reuse != "constant"}


def twice(client, flow, **inputs):
    runs = []
    for _ in range(2):
        runs.append(client.run(flow, **inputs))
        runs[-1].wait()
    return runs


@px.function(key="chatty")
def chatty(x: float) -> float:
    print("working on", x)
    return x + 1


def test_a_second_run_reuses_the_result_and_says_whose_it_is(client):
    first, second = twice(client, flow_of(chatty, x=float), x=1.0)
    assert (reuse(first), reuse(second)) == ({"node": "new"}, {"node": "reused"})
    assert (out(second), second.logs, second.tasks[0].fuel) == (2.0, "working on 1.0\n", 0)
    assert second.wait().provenance["nodes"][0]["reusedFrom"] == second.tasks[0].reused_from == first.ref
    assert second.wait().run_ref == second.ref
    assert reuse(client.run(flow_of(chatty, x=float), x=2.0)) == {"node": "new"}
    assert reuse(client.run(flow_of(chatty, x=float), {"refresh": True}, x=1.0)) == {"node": "refreshed"}


def test_nothing_is_reused_across_projects(home, client):
    out(client.run(flow_of(double, x=float), x=1.0))
    assert reuse(sibling(home, client).run(flow_of(double, x=float), x=1.0)) == {"node": "new"}


EDITED = """\
from pipelinexlab import px

FACTOR = {factor}

def helper(x):
    return {body}

@px.function(key="first")
def first(x: float) -> float:
    return x + 1

@px.function(key="second")
def second(x: float) -> float:
    return helper(x)

flow = px.Flow("edited", label="{label}")
one = flow.node("one", first, inputs={{"x": flow.input("x", float)}})
two = flow.node("two", second, inputs={{"x": one}})
flow.result("out", flow.node("three", first, inputs={{"x": two}}))
"""


def test_an_edit_runs_only_what_depends_on_it(home, client):
    def run(factor=2, body="x * FACTOR", label="Edited"):
        write("flow.py", EDITED.format(factor=factor, body=body, label=label))
        done = client.get_run(home.json("run", "flow.py", "-i", "x=1", *project(client))["runRef"])
        return out(done), [key for key, why in reuse(done).items() if why != "reused"]

    assert run() == (5, ["one", "two", "three"])
    assert run(label="Renamed") == (5, [])
    assert run(factor=3) == (7, ["two", "three"])
    assert run(body="x + FACTOR") == (5, ["two"])
    assert "(3 of 3 Nodes reused)" in home.pxlab("run", "flow.py", "-i", "x=1", *project(client)).stderr
    told = home.pxlab("run", "flow.py", "-i", "x=1", "--refresh", *project(client)).stderr
    assert (
        "asked to compute everything" in home.pxlab("runs", "show", told.split()[0], *project(client)).stderr
    )


@px.function(key="in_metres")
def in_metres(x: Annotated[float, px.input(unit="m")]) -> float:
    return x


def test_the_key_is_the_input_after_its_conversion(client):
    assert out(client.run(flow_of(in_metres, x=(float, "m")), x=2.0)) == 2.0
    assert out(client.run(flow_of(in_metres, x=(float, "mm")), x=2.0)) == 0.002
    assert reuse(client.run(flow_of(in_metres, x=(float, "mm")), x=2000.0)) == {"node": "reused"}


@px.function(key="uses")
def uses(what: str) -> str:
    def after_a_draw():
        drawn = random.random()
        random.seed(1)
        return drawn

    def seeded():
        random.seed(1)
        return random.random()

    def through_a_file():
        Path("note").write_text("text")
        return Path("note").read_text()

    return str(
        {
            "time": time.time_ns,
            "now": datetime.now,
            "timer": time.perf_counter_ns,
            "draw": random.random,
            "whole twist": lambda: hash(random.getrandbits(624 * 32)),
            "draw, then seed": after_a_draw,
            "state": lambda: hash(random.getstate()[1]),
            "own generator": lambda: random.Random().random(),
            "urandom": lambda: os.urandom(8),
            "uuid": uuid.uuid4,
            "seeded": seeded,
            "own seeded generator": lambda: random.Random(7).random(),
            "set order": lambda: list({"a", "b", "c", "d"}),
            "scratch": through_a_file,
            "nothing": str,
        }[what]()
    )


@pytest.mark.parametrize(
    ("what", "why"),
    [
        *((what, "clock") for what in ("time", "now", "timer")),
        *((what, "randomness") for what in ("draw", "whole twist", "draw, then seed", "state")),
        *((what, "randomness") for what in ("own generator", "urandom", "uuid")),
    ],
)
def test_a_call_that_was_seen_to_be_impure_is_computed_every_time(client, what, why):
    first, second = twice(client, flow_of(uses, what=str), what=what)
    assert reuse(first) == reuse(second) == {"node": why}
    assert why == "clock" or out(first) != out(second)


@pytest.mark.parametrize("what", ["seeded", "own seeded generator", "set order", "scratch", "nothing"])
def test_what_could_have_been_impure_and_was_not_is_reused(client, what):
    first, second = twice(client, flow_of(uses, what=str), what=what)
    assert reuse(second) == {"node": "reused"}
    assert out(first) == out(second) == out(client.run(flow_of(uses, what=str), {"refresh": True}, what=what))


@px.function(key="reads", capabilities=["fs.read:data"])
def reads() -> str:
    return Path("/mnt/data/value").read_text()


@px.function(key="knows", capabilities=["secret:token"])
def knows(asks: bool) -> int:
    return len(px.secret("token")) if asks else 0


def test_a_granted_folder_or_secret_is_read_again(home, client):
    write("data/value", "one")
    home.pxlab("grant", "fs.read:data", "data", "--to", "reads", *project(client))
    assert out(client.run(flow_of(reads))) == "one"
    write("data/value", "two")
    again = client.run(flow_of(reads))
    assert (out(again), reuse(again)) == ("two", {"node": "folder"})

    home.pxlab("grant", "secret:token", "made-up", "--to", "knows", *project(client))
    assert reuse(twice(client, flow_of(knows, asks=bool), asks=True)[1]) == {"node": "secret"}
    assert reuse(twice(client, flow_of(knows, asks=bool), asks=False)[1]) == {"node": "reused"}
    home.pxlab("grant", "--revoke", "secret:token", "--to", "knows", *project(client))
    with pytest.raises(px.Error, match="PX_CAPABILITY_DENIED"):
        client.run(flow_of(knows, asks=bool), asks=False).wait()


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"deterministic": False}, "notDeterministic"),
        ({"side_effect": "idempotent"}, "effects"),
        ({"side_effect": "external"}, "effects"),
    ],
)
def test_a_declaration_can_rule_reuse_out(client, options, why):
    @px.function(key="declared", **options)
    def declared() -> int:
        return 1

    assert reuse(twice(client, flow_of(declared))[1]) == {"node": why}


def test_a_failure_is_not_kept(client):
    @px.function(key="fails")
    def fails() -> int:
        raise ValueError("no")

    for _ in range(2):
        run = client.run(flow_of(fails))
        with pytest.raises(px.Error):
            run.wait()
        assert run.tasks[0].fuel > 0


def test_a_components_settings_and_release_are_in_the_key(home, client):
    source = component("x * factor").replace(
        "x: float", "x: float, factor: Annotated[float, px.setting()] = 2.0"
    )
    admit(home, client, build(home, f"from typing import Annotated\n{source}"))
    [scale] = client.search_catalog("scale")
    assert reuse(twice(client, placed(scale, settings={"factor": 3}), x=1.0)[1]) == {"node": "reused"}
    assert out(client.run(placed(scale, settings={"factor": 4}), x=1.0)) == 4


@px.function(key="make")
def make(size: int) -> px.Artifact:
    return px.Artifact.from_bytes(b"x" * size, media_type="text/plain")


def test_an_artifact_is_reused_and_a_damaged_one_is_made_again(empty_home):
    client = empty_home.client()
    first, second = twice(client, flow_of(make, size=int), size=100_000)
    assert (reuse(second), out(second).media_type) == ({"node": "reused"}, "text/plain")
    digest = out(first).digest.removeprefix("sha256:")
    (empty_home.path / "objects" / digest[:2] / digest[2:]).write_bytes(b"other")
    third = client.run(flow_of(make, size=int), size=100_000)
    assert (reuse(third), out(third).read_bytes()) == ({"node": "new"}, b"x" * 100_000)


def cache_file(home):
    [file] = home.path.glob("node-cache*.sqlite")
    return file


def change_entries(file):
    with closing(sqlite3.connect(file)) as cache, cache:
        cache.execute("UPDATE entries SET bytes = CAST(replace(bytes, '[42]', '[43]') AS BLOB)")


@pytest.mark.parametrize(
    "damage", [change_entries, lambda file: file.write_bytes(b"junk" * 5000), Path.unlink]
)
def test_it_outlives_the_supervisor_and_damage_is_only_a_miss(empty_home, damage):
    client, flow = empty_home.client(), flow_of(double, x=float)
    out(client.run(flow, x=21.0))
    empty_home.pxlab("stop")
    assert reuse(client.run(flow, x=21.0)) == {"node": "reused"}
    empty_home.pxlab("stop")
    damage(cache_file(empty_home))
    run = client.run(flow, x=21.0)
    assert (out(run), reuse(run)) == (42, {"node": "new"})
    eventually(lambda: reuse(client.run(flow, x=21.0)) == {"node": "reused"})


@px.function(key="long_text")
def long_text(size: int) -> str:
    return "x" * size


def test_it_stays_within_its_bound_and_purges_no_record(empty_home):
    empty_home.variables["PXLAB_NODE_CACHE_MB"] = "2"
    client, flow = empty_home.client(), flow_of(long_text, size=int)
    runs = [client.run(flow, size=100_000 + number) for number in range(100)]
    assert [len(out(run)) for run in runs] == list(range(100_000, 100_100))
    assert reuse(client.run(flow, size=1_000_000)) == {"node": "tooLarge"}
    empty_home.pxlab("stop")
    assert cache_file(empty_home).stat().st_size < 2.5 * 2**20
    assert reuse(client.run(flow, size=100_000)) == {"node": "new"}
    assert len(out(client.get_run(runs[0].ref))) == 100_000
