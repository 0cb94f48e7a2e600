"""Packages: describing their entry, and calling their exports."""

import json
import math
from array import array
from pathlib import Path

import pytest
from sdk_support import Package

from pipelinexlab import px

REPOSITORY = Path(__file__).parents[3]


def test_the_starter_meets_the_schema_and_its_own_examples(tmp_path):
    jsonschema = pytest.importorskip("jsonschema")
    starter = REPOSITORY / "host/templates/python"
    package = Package(tmp_path, (starter / "main.py").read_text())
    schema = json.loads((REPOSITORY / "schemas/component-description.v1.schema.json").read_text())
    jsonschema.validate(package.task("describe")["description"], schema)
    for example in json.loads((starter / "examples.json").read_text()):
        assert package.call(example["inputs"], settings=example.get("settings")) == example["results"]


def test_a_call_has_settings_enums_modules_and_data_files(tmp_path):
    main = """
        import enum, pathlib, sys
        from lib import twice
        class Bolt(enum.Enum):
            M16 = 16
        @px.component(key="c", settings=["n"], limits=px.Limits(scratch_mb=1, files=2, open_files=3))
        def c(bolt: Bolt, x: float = 5, /, n: int = 1,
              mode: Annotated[Literal["a", "b"], px.setting()] = "a") -> str:
            text = (pathlib.Path(__file__).parent / "data/a.txt").read_text()
            return f"{bolt.value} {twice(x)} {n!r} {mode} {text} {'unused' in sys.modules}"
    """
    files = {"lib/__init__.py": "from .sums import twice", "lib/sums.py": "twice = lambda x: 2 * x"}
    package = Package(tmp_path, main, {**files, "data/a.txt": "hi", "unused.py": "", "broken.py": "("})
    declared = package.export()["component"]
    assert [setting["settingKey"] for setting in declared["settings"]] == ["n", "mode"]
    assert (declared["label"], declared["description"]) == ("C", "C")
    assert declared["executionPolicy"]["limits"] == {"scratchMb": 1, "files": 2, "openFiles": 3}
    assert package.call({"bolt": "M16"}, settings={"n": "3"}) == {"result": "16 10 3 a hi False"}


def test_compiling_finds_libraries_and_runs_nothing(tmp_path):
    main = "raise SystemExit\nfrom xml.etree import ElementTree\ndef f(): import lib.a"
    files = {"lib/a.py": "from . import b", "lib/b.py": "from csv import reader", "other.py": "import zlib"}
    export = {"component": {"componentKey": "c", "inputs": [], "results": []}}
    found = Package(tmp_path, main, files).task("imports", export)
    assert found == ["csv", "typing", "xml.etree", "xml.etree.ElementTree"]


def test_a_traceback_names_the_packages_files(tmp_path):
    main = "import lib.a\n@px.function(key='f', version='1')\ndef f() -> float: return lib.a.g()"
    failure = Package(tmp_path, main, {"lib/a.py": "def g():\n    return 1 / 0"}).call()["failure"]
    assert failure["location"] == "lib/a.py:2"
    assert 'File "main.py", line 5' in failure["traceback"] and "1 / 0" in failure["traceback"]


def test_a_packages_function_needs_a_version_and_its_flows_are_drafted(tmp_path):
    main = "@px.function(key='f', version='1')\ndef f() -> float: return 1"
    main += "\nflow = px.Flow('w')\nflow.node('n', f)"
    [draft] = Package(tmp_path, main).task("describe")["flows"]
    assert draft["functions"][0]["origins"] == [["main.py", 4]]
    failure = Package(tmp_path, main.replace(", version='1'", "")).task("describe")["failure"]
    assert failure["kind"] == "refused" and "needs a version" in failure["message"]


def test_a_plain_execute_gets_python_values_and_plain_settings(tmp_path):
    def port(key, kind, **rest):
        return {"portKey": key, "type": {"kind": kind, **rest}}

    inputs = [port("in", "record", recordKey="open"), port("n", "int64")]
    export = {"component": {"componentKey": "c", "inputs": inputs, "results": [port("text", "string")]}}
    main = "def execute(inputs, settings): return {'text': repr((inputs, settings))} if settings else {}"
    package, given = Package(tmp_path, main), {"in": {"a": 1}, "n": "2"}
    results = package.task("call", export, given, settings={"s": 3})
    assert results == {"text": repr(({"in": {"a": 1}, "n": 2}, {"s": 3}))}
    assert package.task("call", export, given)["failure"]["message"] == "result `text` is missing"


TABLES = """
    @px.record
    class Row:
        name: str
        X: float
        n: int
        note: str | None
    @px.component(key="c")
    def c(rows: px.Table[Row], edit: str) -> px.Table[Row]:
        exec(edit)
        return rows
"""
NAMES = [f"r{index}" for index in range(100)]
COLUMNS = {"name": NAMES, "x": {"f64": 0}, "n": {"i64": 800}, "note": [None] * 100}
DATA = array("d", range(100)).tobytes() + array("q", range(2**62, 2**62 + 100)).tobytes()


def edited(folder, edit, main=TABLES):
    return Package(folder, main).call({"rows": {"rows": 100, "columns": COLUMNS}, "edit": edit}, data=DATA)


@pytest.mark.parametrize("hook", ["", "\n        def __post_init__(self): pass"])
def test_a_large_table_comes_and_goes_by_column(hook, tmp_path):
    results = edited(tmp_path, "rows[1].X = 1", TABLES.replace("| None", "| None" + hook))
    assert results == {"result": {"rows": 100, "columns": COLUMNS}, "DATA": DATA.hex()}


def test_a_wrong_cell_of_a_large_table_ends_as_it_does_in_a_small_one(tmp_path):
    failure = edited(tmp_path, "rows[9].name = 1; rows[7].X = True")["failure"]
    assert failure["message"] == "result `result[7].X` is declared as float, but is the bool True"
    results = edited(tmp_path, "rows[0].n = 2**63; rows[0].X = float('nan')")
    assert results["result"]["columns"]["n"][0] == 2**63
    assert math.isnan(array("d", bytes.fromhex(results["DATA"]))[0])


def test_artifacts_arrive_as_files_and_return_from_scratch(tmp_path):
    main = """
        @px.component(key="c")
        def c(given: px.Artifact) -> list[px.Artifact]:
            made = px.Artifact.from_bytes(given.read_bytes().upper(), "text/plain")
            return [given, made, px.Artifact.from_path(__file__)]
    """
    for folder in ("artifacts", "tmp"):
        (tmp_path / folder).mkdir()
    digest = px.Artifact.from_bytes(b"abc").digest
    (tmp_path / "artifacts" / digest[7:]).write_bytes(b"abc")
    same, made, copied = Package(tmp_path, main).call({"given": digest})["result"]
    assert (same, made["mediaType"], Path(made["path"]).read_bytes()) == (digest, "text/plain", b"ABC")
    assert Path(copied["path"]).parent.name == "tmp" and "def c" in Path(copied["path"]).read_text()
