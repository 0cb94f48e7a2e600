"""`pxlab`, as a person or another program calls it."""

import hashlib
import json
import runpy
from pathlib import Path

import pytest
from support import DESIGN_EXAMPLE, EXAMPLES, codes, faults, values, write

from pipelinexlab import px

SECOND_FLOW = """
other = px.Flow("two_spans", label="Two spans")
other.result("short", other.node("short", load_effect, inputs={"span": 4.0}))
other.result("M_long", other.node("long", load_effect, inputs={"span": 8.0}))
"""


@pytest.fixture(autouse=True)
def flow_file(home):
    write("flow.py", DESIGN_EXAMPLE)


def edited(old, new):
    assert old in DESIGN_EXAMPLE
    return write("edited.py", DESIGN_EXAMPLE.replace(old, new))


def test_results_go_to_stdout_and_all_else_to_stderr(home):
    noisy = edited("    return", '    print("in the Function")\n    return')
    write(noisy, noisy.read_text() + 'print("in the file")\n')
    done = home.pxlab("run", noisy, "-i", "span=24")
    assert done.stdout.split() == ["moment", "2520", "kN*m"]
    assert all(text in done.stderr for text in ("in the Function", "in the file", "succeeded"))


def test_json_has_the_run_and_its_typed_results(home):
    printed = home.json("run", "flow.py", "-i", "span=24000 mm")
    assert home.client().get_run(printed.pop("runRef")).state == "succeeded"
    moment = {"type": {"kind": "float64"}, "unit": "kN*m", "value": 2520}
    assert printed == {"state": "succeeded", "results": {"moment": moment}, "diagnostics": []}


def test_no_python_is_needed_on_the_path(empty_home, tmp_path):
    printed = empty_home.json("run", "flow.py", "-i", "span=24", env={"PATH": str(tmp_path)})
    assert values(printed) == {"moment": 2520}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_an_inputs_file_may_come_from_windows(home, encoding):
    mark = "\ufeff" if "16" in encoding else ""
    Path("in.json").write_bytes(f'{mark}{{\r\n  "span": "24000 mm"\r\n}}\r\n'.encode(encoding))
    assert values(home.json("run", "flow.py", "--inputs", "in.json")) == {"moment": 2520}


def test_an_assignment_overrides_the_inputs_file(home):
    write("in.json", '{"span": 24}')
    assert values(home.json("run", "flow.py", "--inputs", "in.json", "-i", "span=8")) == {"moment": 280}


@pytest.mark.parametrize("text", ['{"span": 24, "span": 30}', '{"span": NaN}', '{"span": 24', "[24]"])
def test_an_inputs_file_that_is_not_one_plain_object_is_refused(home, text):
    done = home.pxlab("run", "flow.py", "--inputs", write("in.json", text), exits=1)
    assert done.stdout == ""
    assert "PX_SCHEMA_INVALID" in done.stderr and "in.json" in done.stderr


def test_a_wrong_input_makes_no_run_and_saves_nothing(client, home):
    project = f"local/{client.project}"
    printed = home.json("run", "flow.py", "-i", "span=24 kN", "-i", "spam=1", "--project", project, exits=1)
    assert sorted(faults(printed)) == [
        ("PX_PORT_NOT_FOUND", "/inputs/spam"),
        ("PX_UNIT_INCOMPATIBLE", "/inputs/span"),
    ]
    assert printed["runRef"] is None and home.head(client, "girder_design") is None


def test_a_failed_run_exits_1_with_its_traceback(home):
    done = home.pxlab("run", edited("/ 8", "/ 0"), "-i", "span=24", exits=1)
    assert done.stdout == ""
    assert "error[PX_FUNCTION_FAILED]" in done.stderr and 'edited.py", line 10' in done.stderr


def test_a_wrong_binding_is_shown_with_its_line(home):
    done = home.pxlab("run", edited('span", unit="m"', 'span", unit="kN"'), "-i", "span=1", exits=1)
    assert "error[PX_UNIT_INCOMPATIBLE]" in done.stderr and "at edited.py:15" in done.stderr


def test_a_syntax_error_is_shown_with_its_line(home):
    [diagnostic] = home.json("run", edited("/ 8)", "/ )"), exits=1)["diagnostics"]
    assert "SyntaxError" in diagnostic["message"] and diagnostic["location"] == "edited.py:10"


@pytest.mark.parametrize("arguments", [["absent.py"], ["flow.py", "--inputs", "absent.json"]])
def test_a_missing_file_is_named(home, arguments):
    done = home.pxlab("run", *arguments, exits=1)
    assert "PX_FILE_UNREADABLE" in done.stderr and arguments[-1] in done.stderr


@pytest.mark.parametrize("command", ["", "walk", "run", "run flow.py -i span", "run flow.py --project solo"])
def test_wrong_usage_exits_2(home, command):
    done = home.pxlab(*command.split(), exits=2)
    assert done.stderr and not done.stdout


def test_one_of_several_flows_and_results_can_be_chosen(home):
    write("two.py", DESIGN_EXAMPLE + SECOND_FLOW)
    printed = home.json("run", "two.py", exits=1)
    assert codes(printed) == ["PX_AMBIGUOUS_TARGET"] and "two_spans" in json.dumps(printed)
    assert values(home.json("run", "two.py", "--flow", "two_spans")) == {"short": 70, "m_long": 280}
    assert values(home.json("run", "two.py", "--flow", "two_spans", "--result", "M_long")) == {"m_long": 280}


@pytest.mark.parametrize("example", ["flow.py", EXAMPLES / "girder/girder.py"])
def test_the_cli_and_the_sdk_make_the_same_revision(client, home, example):
    saved = client.save(runpy.run_path(str(example))["flow"])
    assert home.json("inspect", example)["revisionRef"] == saved.revision_ref


def test_a_run_is_kept_in_the_named_project(client, home):
    printed = home.json("run", "flow.py", "-i", "span=24", "--project", f"local/{client.project}")
    revision_ref = client.get_run(printed["runRef"]).to_dict()["flowRevisionRef"]
    assert client.save(runpy.run_path("flow.py")["flow"]) == (revision_ref, 0)


@pytest.fixture
def document():
    path = Path("flow.pxflow")
    path.write_bytes(px.dumps(runpy.run_path("flow.py")["flow"]))
    return path


def test_a_document_runs_in_a_project_that_has_its_functions(client, home, document):
    command = ("run", document, "-i", "span=24", "--project", f"local/{client.project}")
    assert codes(home.json(*command, exits=1)) == ["PX_FUNCTION_NOT_FOUND"]
    client.save(runpy.run_path("flow.py")["flow"])
    assert values(home.json(*command)) == {"moment": 2520}


def test_inspect_tells_bytes_from_meaning(home, document):
    canonical = home.json("inspect", document)
    document.write_text(json.dumps(json.loads(document.read_bytes())))
    compact = home.json("inspect", document)
    assert compact["byteDigest"] == f"sha256:{hashlib.sha256(document.read_bytes()).hexdigest()}"
    assert compact["byteDigest"] != canonical["byteDigest"]
    assert compact["semanticDigest"] == canonical["semanticDigest"]
    assert compact["semanticDigest"] in home.pxlab("inspect", document).stdout


def test_inspect_reports_a_wrong_document(home, document):
    document.write_text(json.dumps(json.loads(document.read_bytes()) | {"colour": "red"}))
    assert faults(home.json("inspect", document, exits=1)) == [("PX_SCHEMA_UNKNOWN_FIELD", "/colour")]


def test_a_file_may_import_its_neighbour_and_read_data_beside_it(home):
    write("job/data/load.txt", "16")
    loads = """
        from pathlib import Path
        LOAD = float((Path(__file__).parent / "data/load.txt").read_text())
    """
    write("job/loads.py", loads)
    write("job/flow.py", "from loads import LOAD\n" + DESIGN_EXAMPLE.replace("load * span", "LOAD * span"))
    assert values(home.json("run", "job/flow.py", "-i", "span=2")) == {"moment": 8}


@pytest.mark.parametrize(
    "statement",
    [
        'print((here / "../outside.txt").read_text())',
        'print((here / "link.txt").read_text())',
        "print(Path({outside!r}).read_text())",
        '(here / "new.txt").write_text("new")',
    ],
)
def test_a_file_can_neither_read_outside_its_folder_nor_write(home, statement):
    outside = write("outside.txt", "confidential").absolute()
    opening = "from pathlib import Path\nhere = Path(__file__).parent\n"
    write("job/flow.py", f"{opening}{statement.format(outside=str(outside))}\n{DESIGN_EXAMPLE}")
    Path("job/link.txt").symlink_to(outside)
    done = home.pxlab("run", "job/flow.py", "-i", "span=2", exits=1)
    assert "flow.py:3" in done.stderr and "confidential" not in done.stdout + done.stderr
    assert sorted(path.name for path in Path("job").iterdir()) == ["flow.py", "link.txt"]


def test_only_run_starts_a_supervisor_and_stop_ends_it(empty_home):
    empty_home.pxlab("inspect", "flow.py")
    assert "not running" in empty_home.pxlab("stop").stderr
    assert empty_home.pid is None
    empty_home.pxlab("run", "flow.py", "-i", "span=24")
    status = empty_home.json("status")
    assert status["running"] and status["url"] == empty_home.address["url"]
    assert f"pid {status['pid']}" in empty_home.pxlab("status").stdout
    assert empty_home.pxlab("stop").stdout == ""
    assert empty_home.pid is None


def test_bash_completes_commands_and_their_options(home):
    write("pxlab.bash", home.pxlab("completions", "bash").stdout)

    def completed(*words):
        line = f"COMP_WORDS=(pxlab {' '.join(words)}); COMP_CWORD={len(words)}"
        call = f"_pxlab pxlab {words[-1]} {('pxlab', *words)[-2]}"
        return home.execute("bash", "-c", f'. ./pxlab.bash; {line}; {call}; echo "${{COMPREPLY[@]}}"').stdout

    assert completed("bat").split() == ["batch", "batches"]
    assert completed("run", "--ref").split() == ["--refresh"]
