"""From a publisher's empty folder, through a real registry, to another installation's Run."""

import json
import re
import shlex
import socket
import subprocess
from pathlib import Path

import pytest
from guests import made_from
from packaging_support import RELEASE, admit, folder, reasons, result, scaling, untrusted, v1_entries, zip_up
from support import code_blocks, codes, eventually, out, refusal, values, write

from pipelinexlab import px

GUIDE = "docs/publishing.md"


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    root = tmp_path_factory.mktemp("registry")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(root / "data")}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    command = ["docker-registry", "serve", write(root / "config.yml", json.dumps(config))]
    with (root / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:

        def listening():
            assert server.poll() is None, (root / "log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(listening)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def python_template(home):
    home.pxlab("package", "new", "tools", "--language", "python")
    made_from(home, "tools")
    return "bending_resistance", {"M_Ed": 177.5, "W": 1e6, "f_y": 355.0}, "utilization", 0.5


def rust_template(home):
    home.pxlab("package", "new", "tools", "--language", "rust")
    made_from(home, "tools")
    return "load_effect", {"span": 24.0}, "moment", 2520.0


def functions_and_flows(home):
    example = {"name": "twice", "key": "scale", "inputs": {"x": 3}, "results": {"result": 6}}
    write(folder(RELEASE) / "examples.json", json.dumps([example]))
    made_from(home, "tools")
    assert home.json("package", "show", "built.px")["flows"] == ["scaling"]
    return "scale", {"x": 3.0}, "result", 6.0


def v1_written_by_hand(home):
    zip_up(v1_entries(), "built.px")
    return "scale", {"x": 3.0}, "result", 6.0


@pytest.mark.parametrize("make", [python_template, rust_template, functions_and_flows, v1_written_by_hand])
def test_a_published_package_runs_elsewhere_until_its_key_is_revoked(home, empty_home, registry, make):
    publisher, operator = home, empty_home
    key, inputs, port, expected = make(publisher)
    publisher.pxlab("key", "new", "example", "--out", "k")
    publisher.pxlab("package", "sign", "built.px", "--key", "k")
    reference = publisher.pxlab("package", "push", "built.px", f"{registry}/{make.__name__}").stdout.strip()
    assert re.fullmatch(f"{registry}/{make.__name__}@sha256:[0-9a-f]{{64}}", reference)

    operator.pxlab("package", "pull", reference, "--out", "pulled.px")
    assert Path("pulled.px").read_bytes() == Path("built.px").read_bytes()
    assert "PX_PACKAGE_UNTRUSTED" in operator.pxlab("package", "install", "pulled.px", exits=1).stderr
    operator.pxlab("trust", "add", "k.pub")
    operator.pxlab("package", "install", "pulled.px")
    operator.pxlab("package", "activate", "tools")

    client = operator.client()
    [installed] = client.search_catalog(key)
    assert installed.verified
    flow = px.Flow("by_catalog", label="By catalog")
    flow.result("out", getattr(flow.node("node", installed, inputs=inputs).results, port))
    assert out(client.run(flow)) == expected

    operator.pxlab("package", "stubs", "tools", "--out", "work")
    script = f"""\
        from pipelinexlab import px
        from tools import {key}

        flow = px.Flow("by_stub", label="By stub")
        flow.result("out", flow.node("node", {key}, inputs={inputs!r}).results.{port})
        """
    assert values(operator.json("run", write("work/flow.py", script))) == {"out": expected}

    operator.pxlab("trust", "revoke", "k.pub")
    assert reasons(refusal(lambda: out(client.run(flow)))) == untrusted("revoked-key")
    assert reasons(operator.json("run", "work/flow.py", exits=1)) == untrusted("revoked-key")


def test_a_v1_executor_is_given_the_settings_of_its_node(home, client):
    admit(home, client, zip_up(v1_entries()))
    assert result(client, scaling(client, settings={"factor": 5})) == 15.0


def test_a_tag_defaults_to_the_version_and_a_digest_outlives_it(home, registry):
    first = zip_up(v1_entries(), "first.px")
    pinned = home.pxlab("package", "push", first, f"{registry}/moved").stdout.strip()
    second = zip_up(v1_entries(label="Other"), "second.px")
    home.pxlab("package", "push", second, f"{registry}/moved")
    home.pxlab("package", "pull", f"{registry}/moved:0.1.0", "--out", "tag.px")
    home.pxlab("package", "pull", pinned, "--out", "digest.px")
    assert Path("tag.px").read_bytes() == second.read_bytes()
    assert Path("digest.px").read_bytes() == first.read_bytes()


def test_pulling_what_a_registry_lacks_writes_nothing(home, registry):
    done = home.pxlab("package", "pull", f"{registry}/absent@sha256:{'0' * 64}", "--out", "p.px", exits=1)
    assert "PX_PACKAGE_CATALOG_UNAVAILABLE" in done.stderr
    assert not Path("p.px").exists()


def test_the_guide_signs_a_package_in_at_most_six_commands(empty_home):
    publishing, operating, *_ = code_blocks(GUIDE, "sh")
    assert len(publishing.splitlines()) <= 6
    for line in (publishing + operating).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "pxlab"
        empty_home.pxlab(*arguments)
    assert empty_home.json("package", "verify", "beams.pxcomponent")["verified"]
    [script] = code_blocks(GUIDE, "python")
    empty_home.pxlab("package", "stubs", "beams")
    assert values(empty_home.json("run", write("flow.py", script), "-i", "M_Ed=177.5")) == {"used": 0.5}
    write("beams/examples.json", code_blocks(GUIDE, "json")[0])
    empty_home.pxlab("package", "test", "beams")


def examples(*cases):
    listed = [{"name": f"case {n}", "key": "scale"} | case for n, case in enumerate(cases)]
    source = "from pipelinexlab import px\n@px.component(key='scale')\ndef scale(x: float) -> float:\n"
    write(folder(source + "    return 6 / x\n") / "examples.json", json.dumps(listed))
    return "tools"


def test_a_trial_prints_fuel_memory_and_time_against_the_limits(home):
    done = home.pxlab("package", "test", examples({"inputs": {"x": 2}, "results": {"result": 3}}))
    assert re.search(r"case 0: fuel \d+ of .+, memory .+ of 1024 MiB, time .+ of 300 s", done.stdout)


@pytest.mark.parametrize(
    ("case", "exits"),
    [
        ({"inputs": {"x": 2}, "results": {"result": 4}}, 1),
        ({"inputs": {"x": 2}, "results": {"misspelled": 3}}, 1),
        ({"inputs": {"x": 0}, "results": {"result": 0}}, 1),
        ({"inputs": {"x": 0}, "fails": "division by zero"}, 0),
        ({"inputs": {"x": 0}, "fails": "PX_COMPONENT_FAILED"}, 0),
        ({"inputs": {"x": 0}, "fails": "something else"}, 1),
        ({"inputs": {"x": 2}, "fails": "division by zero"}, 1),
    ],
)
def test_an_example_passes_only_if_it_ends_as_it_says(home, case, exits):
    home.pxlab("package", "test", examples(case), exits=exits)


def test_a_new_package_or_key_replaces_nothing(home):
    kept = write("tools/main.py", "mine")
    home.pxlab("package", "new", "tools", "--language", "python", exits=1)
    home.pxlab("key", "new", "example", "--out", kept, exits=1)
    assert kept.read_text() == "mine"


def test_a_file_that_is_no_package_is_not_pushed(home, registry):
    notes = write("notes.txt", "private")
    assert codes(home.json("package", "show", notes, exits=1)) == ["PX_PACKAGE_INVALID"]
    assert "PX_PACKAGE_INVALID" in home.pxlab("package", "push", notes, f"{registry}/notes:1", exits=1).stderr
