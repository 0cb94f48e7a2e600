"""What capture takes from scripts and modules, and what it refuses."""

import json
import math
import textwrap

import pytest
from sdk_support import ANSWER, describe, draft_of, execute, run_script, version

from pipelinexlab import px

SIMPLE = """
import math
NAMES = {"a", "b", "c", "d"}
def helper(x):
    '''Two
    lines.'''
    return math.sqrt(x) + len(NAMES)
@px.function(key="f")
def f(x: float) -> float:
    return helper(x)
"""


def test_the_version_ignores_position_line_ends_and_unrelated_code(tmp_path):
    first = run_script(tmp_path, SIMPLE)
    moved = run_script(tmp_path, "# A comment.\nUNRELATED = 1\n\n\n" + SIMPLE)
    assert version(moved) == version(first)
    assert moved["functions"][0]["origins"] != first["functions"][0]["origins"]
    text = (tmp_path / "flow.py").read_bytes().replace(b"\r\n", b"\n")
    (tmp_path / "other.py").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert version(describe(tmp_path, "other.py")) == version(first)
    assert first["functions"][0]["source"]["imports"] == ["math"]


def test_editing_a_helper_or_a_constant_changes_the_version(tmp_path):
    first = version(run_script(tmp_path, SIMPLE))
    assert version(run_script(tmp_path, SIMPLE.replace("sqrt", "exp"))) != first
    assert version(run_script(tmp_path, SIMPLE.replace('"d"', '"e"'))) != first


def test_functions_from_a_factory_in_a_test_keep_their_own_values_and_asserts():
    def make(factor):
        @px.function(key=f"times_{factor}")
        def times(x: float) -> float:
            assert math.isfinite(x) and x > 0, "must be positive"
            return x * factor

        return times

    drafts = [draft_of(make(factor)) for factor in (2, 3)]
    assert [execute(draft, x=5) for draft in drafts] == [{"result": 10}, {"result": 15}]
    assert execute(drafts[0], x=-1)["failure"]["message"] == "AssertionError: must be positive"


def test_the_draft_is_one_object_until_something_it_reaches_changes():
    class Steel:
        fy = 355

        def __init__(self):
            self.grade = "a"

    table, factor, steel, raw = {"rows": [[1.0]]}, 1, Steel(), bytearray(b"a")

    @px.function(key="f")
    def f() -> str:
        return repr((table, factor, steel.fy, steel.grade, raw))

    flow = px.Flow("test")
    node = flow.node("n", f)
    seen = [flow._draft()]

    def check_changed():
        draft = flow._draft()
        assert draft not in seen and flow._draft() is draft
        seen.append(draft)

    table["rows"][0][0] = 1
    check_changed()
    table["more"] = 2
    check_changed()
    factor = 1.0
    check_changed()
    Steel.fy = 275
    check_changed()
    steel.grade = "b"
    check_changed()
    raw[0] = 98
    check_changed()
    flow.result("text", node)
    check_changed()
    table["rows"] = [[1]]
    assert flow._draft() is seen[-1]
    assert execute(json.loads(seen[-1])) == {"result": f()}


def test_a_generator_that_nobody_seeded_draws_afresh_in_each_call(tmp_path):
    script = f"import random\ngenerator = random.Random()\ndef answer(): return generator.random()\n{ANSWER}"
    draft = run_script(tmp_path, script)
    assert execute(draft) != execute(draft)
    assert version(run_script(tmp_path, script)) == version(draft)


def test_a_factory_that_is_given_the_environment_is_refused(tmp_path):
    script = """
        import os
        def make(gamma):
            @px.function(key="f")
            def f() -> str:
                return gamma
            return f
        f = make(os.getenv("GAMMA", "1"))
    """
    assert "`gamma` was read from the environment" in run_script(tmp_path, script)["error"]["message"]


def test_helpers_add_what_analysis_cannot_see(tmp_path):
    script = """
        import importlib, sections
        def rule_a(): return 1
        LIMIT = 10
        @px.function(key="f", helpers=[rule_a, "LIMIT", sections])
        def f() -> int:
            return globals()["rule_" + "a"]() + eval("LIMIT") + importlib.import_module("sections").K
    """
    assert execute(run_script(tmp_path, script, {"sections.py": "K = 100"})) == {"result": 111}


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ("K = open(__file__)", "`K` holds an open file"),
        ("import socket; K = {'a': [socket.socket()]}", "`K` holds a `socket`"),
        ("K = (n for n in [1])", "`K` holds a `generator`"),
        ("K = px.Flow('other')", "`K` holds a `Flow`"),
        ("def K(): return globals()['a']", "calls `globals()`"),
        ("def K(): return __file__", "`__file__`"),
    ],
)
def test_what_cannot_be_captured_is_refused_by_name(setup, words, tmp_path):
    error = run_script(tmp_path, f"{setup}\ndef answer(): return K\n{ANSWER}")["error"]
    assert error["code"] == "PX_SOURCE_CAPTURE_FAILED"
    assert words in error["message"]
    assert error["location"].startswith("flow.py:")


@pytest.mark.parametrize(
    "setup",
    [
        "K = os.environ['GAMMA']",
        "raw = os.getenv('UNSET', '1')\nK = float(raw) * 2",
        "from os import environ as env\nK = {}\nK['a'] = env.get('GAMMA')",
        "def read():\n    value = os.getenv('GAMMA')\n    return value\nK = read()",
        "def configure():\n    global K\n    K = os.getenv('GAMMA')\nconfigure()",
        "class K:\n    gamma = os.getenv('GAMMA')",
        "class Settings:\n    def __init__(self): self.a = os.getenv('GAMMA')\nK = Settings()",
        "from config import GAMMA as K",
        "import config\nK = config.GAMMA + 1",
        "def K(gamma=os.getenv('GAMMA')): pass",
        "def make():\n    gamma = os.getenv('GAMMA')\n    return [lambda: gamma]\nK = make()",
        "def make(gamma):\n    return lambda: gamma\nK = make(os.getenv('GAMMA'))",
        "K = 'Bearer ' + getattr(os, 'envi' + 'ron')['API_TOKEN']",
    ],
)
def test_a_constant_from_the_environment_is_refused(setup, tmp_path):
    files = {"config.py": "import os\nGAMMA = float(os.environ['GAMMA'])"}
    env = {"GAMMA": "1.1", "API_TOKEN": "made-up-for-this-test"}
    error = run_script(tmp_path, f"import os\n{setup}\ndef answer(): return K\n{ANSWER}", files, env)["error"]
    assert "read from the environment" in error["message"]
    assert "secret:" in error["help"]


def test_constants_beside_a_use_of_the_environment_are_captured(tmp_path):
    script = """
        import os, sys
        sys.path.append(os.getenv("EXTRA", "."))
        K = os.getenv("HOME")
        K, TOKEN = sys.float_info.radix, os.getenv("HOME")
        def answer(): return K, os.getenv("UNSET")
    """
    assert execute(run_script(tmp_path, textwrap.dedent(script) + ANSWER)) == {"result": "(2, None)"}


@pytest.mark.parametrize("edit", [("K * x", "K + x + 1"), ("K = 2", "K = 30"), ("x=1", "x=10")])
def test_a_file_edited_since_it_was_loaded_is_refused(edit, tmp_path):
    script = f"""
        import pathlib, sections
        @px.function(key="f")
        def f() -> int:
            return sections.area()
        earlier = px.Flow("earlier")
        earlier.node("n", f)
        earlier._draft()
        path = pathlib.Path("sections.py")
        path.write_text(path.read_text().replace{edit})
    """
    error = run_script(tmp_path, script, {"sections.py": "K = 2\ndef area(x=1): return K * x"})["error"]
    assert "sections.py, whose text no longer matches" in error["message"]


def test_a_reloaded_module_gives_its_new_code(tmp_path):
    script = """
        import importlib, pathlib, sections
        @px.function(key="f")
        def f() -> int:
            return sections.area()
        earlier = px.Flow("earlier")
        earlier.node("n", f)
        earlier._draft()
        pathlib.Path("sections.py").write_text("K = 30\\ndef area(): return K + 1")
        importlib.reload(sections)
    """
    draft = run_script(tmp_path, script, {"sections.py": "K = 2\ndef area(): return K"})
    assert execute(draft) == {"result": 31}
