"""What a call can see: nothing of an earlier call or of the host, but true time and randomness."""

import builtins
import importlib
import math
import os
import random
import secrets
import sys
import time
import uuid
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from support import absent_modules, call, documented_as_absent, flow_of, out

from pipelinexlab import px

SEEN = []


@px.function(key="litter")
def litter() -> list[str]:
    traces = {
        "global": bool(SEEN),
        "module": math.pi == 3,
        "builtins": hasattr(builtins, "left_behind"),
        "import": "colorsys" in sys.modules,
        "environment": "LEFT_BEHIND" in os.environ,
        "file": bool(os.listdir("/tmp")),
    }
    SEEN.append(1)
    math.pi = builtins.left_behind = 3
    importlib.import_module("colorsys")
    os.environ["LEFT_BEHIND"] = "1"
    Path("/tmp/note").write_text("here")
    assert Path("/tmp/note").read_text() == "here"
    return [name for name, found in traces.items() if found]


def test_a_call_sees_nothing_of_an_earlier_run(client):
    assert [call(client, litter) for _ in range(5)] == [[]] * 5


def test_a_call_sees_nothing_of_another_node(client):
    flow = px.Flow("many", label="Many")
    for index in range(8):
        flow.result(f"out{index}", flow.node(f"node{index}", litter))
    assert list(dict(client.run(flow, {"refresh": True}).wait().results).values()) == [[]] * 8


def test_the_hosts_files_are_unseen(client, home, tmp_path):
    @px.function(key="exists")
    def exists(path: str) -> bool:
        return os.path.exists(path)

    (tmp_path / "private.txt").write_text("private")
    for path in (tmp_path / "private.txt", "private.txt", home.path, f"/tmp/..{tmp_path}", __file__):
        assert not call(client, exists, path=str(path))


def test_the_hosts_environment_is_unseen(client):
    @px.function(key="variables")
    def variables() -> list[str]:
        return list(os.environ)

    assert not {"PXLAB_HOME", "PXLAB_CACHE", "PATH", "PYTEST_CURRENT_TEST"} & set(call(client, variables))


def test_the_standard_library_cannot_be_changed(client):
    @px.function(key="edit_library")
    def edit_library() -> list[str]:
        import colorsys

        module = Path(colorsys.__spec__.origin)
        assert module.read_bytes()
        edits = {
            "append": lambda: module.open("ab").close(),
            "create": lambda: module.with_name("added.py").write_text(""),
            "folder": lambda: module.with_name("added").mkdir(),
        }
        allowed = []
        for name, edit in edits.items():
            try:
                edit()
            except OSError:
                continue
            allowed.append(name)
        return allowed

    assert call(client, edit_library) == []


def test_making_a_socket_fails(client):
    @px.function(key="make_socket")
    def make_socket() -> list[bool]:
        import socket

        def is_made(kind):
            try:
                socket.socket(socket.AF_INET, kind).close()
            except OSError:
                return False
            return True

        return [is_made(socket.SOCK_STREAM), is_made(socket.SOCK_DGRAM)]

    assert call(client, make_socket) == [False, False]


@px.function(key="draw")
def draw_with_module_imports() -> list[str]:
    return [str(random.random()), secrets.token_hex(), str(uuid.uuid4())]


@px.function(key="draw")
def draw_with_body_imports() -> list[str]:
    import random
    import secrets
    import uuid

    return [str(random.random()), secrets.token_hex(), str(uuid.uuid4())]


@pytest.mark.parametrize("draw", [draw_with_module_imports, draw_with_body_imports], ids=["module", "body"])
def test_unseeded_random_numbers_differ_between_runs(client, draw):
    assert len({drawn for _ in range(4) for drawn in call(client, draw)}) == 12


def test_seeded_random_numbers_are_those_of_native_python(client):
    @px.function(key="seeded")
    def seeded() -> list[float]:
        random.seed(7)
        return [random.random(), random.Random(8).random()]

    expected = [random.Random(7).random(), random.Random(8).random()]
    assert call(client, seeded) == call(client, seeded) == expected


def test_the_clock_is_true(client):
    @px.function(key="now")
    def now() -> float:
        return time.time()

    for _ in range(2):
        before = time.time()
        assert before - 0.001 <= call(client, now) <= time.time() + 0.001


def test_time_zones_are_known(client):
    @px.function(key="offsets")
    def offsets() -> list[timedelta]:
        from zoneinfo import ZoneInfo

        return [datetime(2024, month, 1, tzinfo=ZoneInfo("Europe/Berlin")).utcoffset() for month in (1, 7)]

    assert call(client, offsets) == [timedelta(hours=1), timedelta(hours=2)]


def test_every_standard_module_that_the_interpreter_has_imports_inside_a_function(client):
    @px.function(key="import_all")
    def import_all() -> list[str]:
        return absent_modules(ModuleNotFoundError)

    missing = set(out(client.run(flow_of(import_all))))
    assert missing == documented_as_absent("both", "core")
