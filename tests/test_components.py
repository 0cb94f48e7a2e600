"""Components in Python, Rust and C: in Flows, and tried from the command line."""

import hashlib
import json
import struct
import zipfile
from pathlib import Path

import pytest
from guests import GUESTS, LANGUAGES, Installed, build_variables, install, shared, source, wasm
from support import EXAMPLES, PATIENCE, codes, eventually, refusal, values, write

from pipelinexlab import px


@pytest.fixture(params=LANGUAGES)
def guest(request, home):
    return shared(home, request.param)


def test_settings_reach_the_body_with_their_defaults(guest):
    for settings, expected in [({"factor": 1.5}, (1.5, 2)), ({"factor": 2, "count": 3}, (2.0, 3))]:
        made = guest.call("echo_settings", "factor", "count", settings=settings)
        assert (made.factor, made.count) == expected


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, "factor"),
        ({"factor": "a"}, "factor"),
        ({"factor": 1, "count": 4}, "count"),
        ({"factor": 1, "x": 1}, "x"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(guest, settings, named):
    assert named in str(refusal(guest.call, "echo_settings", "factor", settings=settings))


def test_checks_traces_and_evidence_come_back(guest):
    check = guest.call("check", demand=-30.0, capacity=20.0)
    assert (check.utilization, check.passed, check.clause) == (1.5, False, "6.2.5")
    made = guest.call("working", "trace", "evidence", w=3.0)
    assert (made.trace["M"], made.trace.steps[0].formula) == (6.0, "2 * w")
    assert made.evidence == px.Evidence("EN 1993-1-1", locator="6.2.5")


def test_a_panic_comes_back_with_its_message_and_line(guest):
    error = guest.failure("panic", message="the web buckled")
    assert error.code == "PX_COMPONENT_FAILED"
    assert "the web buckled" in error.diagnostics[0]["message"]
    assert "compute.rs:" in str(error) or "main.py:" in str(error)


def test_a_huge_message_is_cut_short(guest):
    assert len(json.dumps(list(guest.failure("panic", message="é" * 10**6).diagnostics))) < 500_000


@pytest.mark.parametrize(("key", "inputs"), [("exit", {"code": 0}), ("exit", {"code": 3}), ("trap", {})])
def test_exiting_or_trapping_fails_the_run(guest, key, inputs):
    assert guest.failure(key, **inputs).code == "PX_COMPONENT_FAILED"


@pytest.mark.parametrize("a", [0.0, 1.0])
def test_nan_and_infinity_are_refused_at_their_port(guest, a):
    assert guest.failure("divide", a=a, b=0.0).diagnostics[0]["path"] == "/nodes/node/results/result"


def test_progress_shows_while_a_node_runs(guest):
    run, seen = guest.start("progress", steps=2, seconds=0.4), set()
    eventually(lambda: seen.update(run.progress) or run.state in ("succeeded", "failed"))
    assert seen
    assert seen <= {("node", 0.5, "step 1"), ("node", 1.0, "step 2")}


def test_an_attempt_records_its_fuel_memory_and_time(guest):
    run = guest.start("hog", mb=30, seconds=0.1)
    run.wait(PATIENCE)
    [task] = run.tasks
    assert task.fuel > 0
    assert task.seconds >= 0.1
    assert 30 << 20 < task.memory_bytes < 100 << 20


@pytest.mark.parametrize("language", LANGUAGES)
def test_separate_processes_give_the_same_bits(home, empty_home, language):
    guests = [shared(home, language), install(empty_home, empty_home.client(), GUESTS / language)]
    first, second = (guest.call("float_sum", "sum", "nan_bits", terms=20_000) for guest in guests)
    assert struct.pack("d", first.sum) == struct.pack("d", second.sum)
    assert set(first.nan_bits) == set(second.nan_bits) == {"7ff8000000000000"}


def test_100000_rows_pass_between_python_and_rust(home, client):
    python, rust = (install(home, client, GUESTS / name).exports for name in ("python", "rust"))
    flow = px.Flow("rows", label="Rows")
    made = flow.node("make", python["make_table"], inputs={"rows": 100_000})
    echoed = flow.node("echo", rust["echo_table"], inputs={"table": made})
    flow.result("total", flow.node("sum", python["sum_table"], inputs={"table": echoed}))
    assert client.run(flow).wait(PATIENCE).results.total == sum(range(100_000)) / 2


MIXED = """
from typing import Annotated
from pipelinexlab import px
{imports}

@px.record(row_key="name")
class Vertex:
    name: str
    x: Annotated[float, px.input(unit="m")]
    y: Annotated[float, px.input(unit="m")]
    hole: str | None = None

@px.function(key="square")
def square(side: Annotated[float, px.input(unit="m")]) -> px.Table[Vertex]:
    return [Vertex(str(n), x * side, y * side) for n, (x, y) in enumerate([(0, 0), (1, 0), (1, 1), (0, 1)])]

@px.function(key="stress")
def stress(
    force: Annotated[float, px.input(unit="N")], area: Annotated[float, px.input(unit="m^2")]
) -> Annotated[float, px.result(unit="Pa")]:
    return force / area

flow = px.Flow("mixed", label="Mixed")
side = flow.input("side", float, description="Side", unit="cm")
outline = flow.node("outline", square, inputs={{"side": side}})
section = flow.node("section", section_properties, inputs={{"vertices": outline}})
bolt = flow.node("bolt", bolt_shear, inputs={{"size": "M20", "grade": "8.8"}}, settings={{"gamma_m2": 1.0}})
node = flow.node("stress", stress, inputs={{"force": bolt, "area": section.results.area}})
flow.result("stress", node, unit="MPa")
"""


def test_one_flow_mixes_python_rust_and_c_and_converts_their_units(home, client):
    project = ("--project", f"local/{client.project}")
    for name in ("polygon", "bolts_c"):
        install(home, client, EXAMPLES / name)
        home.pxlab("package", "stubs", name, *project)
    write(
        "stubbed.py",
        MIXED.format(imports="from bolts_c import bolt_shear\nfrom polygon import section_properties"),
    )
    printed = home.json("run", "stubbed.py", "-i", "side=100 mm", *project)
    assert values(printed) == {"stress": pytest.approx(11.76)}

    found = [f"[{key}] = client.search_catalog({key!r})" for key in ("bolt_shear", "section_properties")]
    script = MIXED.format(imports="\n".join([f"client = px.Client('local', {client.project!r})", *found]))
    write("searched.py", script + "print(client.run(flow, side=10.0).wait().results.stress)")
    assert float(home.python("searched.py").stdout) == pytest.approx(11.76)


def test_a_v1_package_is_entered_through_execute(home, client):
    write("old/pxpackage.toml", (GUESTS / "python/pxpackage.toml").read_text().replace("py_probes", "old"))
    write(
        "old/main.py",
        """
        from pipelinexlab import px

        @px.component(key="twice")
        def twice(x: float) -> float:
            return 2 * x
        """,
    )
    home.pxlab("package", "build", "old", "--v1", "--out", "old.pxcomponent")
    with zipfile.ZipFile("old.pxcomponent") as container:
        entries = {name: container.read(name) for name in container.namelist()}
    code = b"def execute(inputs, settings):\n    return {'result': 3 * inputs['x'] + len(settings)}\n"
    manifest = json.loads(entries["manifest.json"])
    [listed] = [entry for entry in manifest["entries"] if entry["path"].endswith(".py")]
    listed.update(bytes=len(code), digest="sha256:" + hashlib.sha256(code).hexdigest())
    with zipfile.ZipFile("plain.pxcomponent", "w") as container:
        for name, content in (
            entries | {listed["path"]: code, "manifest.json": json.dumps(manifest)}
        ).items():
            container.writestr(name, content)
    assert Installed(home, client, "plain.pxcomponent").call("twice", x=4.0) == 12


@pytest.mark.parametrize(
    "folder",
    [
        *sorted(path.parent for path in EXAMPLES.glob("*/pxpackage.toml")),
        *(GUESTS / name for name in LANGUAGES),
    ],
    ids=lambda folder: folder.name,
)
def test_each_example_package_passes_its_own_examples(home, folder):
    home.pxlab("package", "test", source(folder), env=build_variables())


def test_describe_shows_ports_settings_and_units(home):
    file = wasm(EXAMPLES / "bolts_c")
    shown = home.pxlab("component", "describe", file).stdout
    assert all(word in shown for word in ("bolt_shear", "grade", "gamma_m2", "kN"))
    assert home.json("component", "describe", file)["components"][0]["componentKey"] == "bolt_shear"


def test_run_tries_a_file_and_reports_what_it_used(home):
    command = ("component", "run", wasm(EXAMPLES / "bolts_c"), "-i", "size=M20", "-i", "grade=8.8")
    done = home.pxlab(*command)
    assert "94.08" in done.stdout
    assert all(word in done.stderr for word in ("fuel", "memory", "time"))
    printed = home.json(*command, "-s", "gamma_m2=1")
    assert values(printed) == {"f_v_rd": pytest.approx(117.6)}
    assert "fuel" in json.dumps(printed)
    assert "M20" in home.pxlab(*command[:3], "-i", "size=M21", "-i", "grade=8.8", exits=1).stderr


def test_run_takes_a_key_grants_and_a_folder_for_artifacts(home):
    command = ("component", "run", wasm(GUESTS / "rust"))
    assert codes(home.json(*command, exits=1)) == ["PX_AMBIGUOUS_TARGET"]
    secret = (*command, "--key", "secret", "-i", "action=length")
    assert values(home.json(*secret, "--grant", "secret:token=12345")) == {"result": "5"}
    home.pxlab(*command, "--key", "artifact_at", "-i", "path=/tmp/a.txt", "-i", "text=made", "--out", "saved")
    assert Path("saved/result.txt").read_text() == "made"


def test_a_denial_in_a_trial_prints_what_would_allow_that_trial(home):
    command = ("component", "run", wasm(GUESTS / "rust"), "--key", "secret", "-i", "action=length")
    assert "--grant secret:token" in home.pxlab(*command, exits=1).stderr
