"""Commands on an SDK-linked Flow become edits of its Python file, which must then give the planned Flow."""

import difflib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from editing_support import (
    add_input,
    add_node,
    add_result,
    change,
    command,
    connect,
    given,
    literal,
    module,
    outcomes,
    rename,
    result_of,
    run_head,
    write_function,
)
from source_support import SCRIPT, assert_in_step, edits, saved_script
from support import project, refusal, write


@pytest.fixture
def script(client, home):
    return partial(saved_script, client, home)


def test_a_change_adds_its_lines_and_leaves_every_other_byte(client, home, script):
    path = script()
    before, mode = path.read_text(), path.stat().st_mode
    commands = [add_input("load", description='The "service" load'), connect("effect", "load", given("load"))]
    plan = client.plan_flow_change("girder", commands)
    assert edits(plan) == [
        '+load = flow.input("load", float, description="The \\"service\\" load")',
        "+flow.connect(load, effect.inputs.load)",
    ]
    assert path.read_text() == before
    client.apply_flow_change(plan)
    assert [
        line for line in difflib.ndiff(before.splitlines(), path.read_text().splitlines()) if line[0] == "-"
    ] == []
    assert (run_head(client, span=24.0, load=10.0), path.stat().st_mode) == (720, mode)
    [latest, _] = client.flow_history("girder")
    [edit] = plan.source_edits
    assert [latest["provenance"][stage]["sourceDigest"] for stage in ("base", "result")] == [
        edit["baseDigest"],
        edit["newDigest"],
    ]


def test_a_rename_reaches_the_code_that_runs_the_flow(client, home, script):
    path = script()
    plan = change(client, "girder", rename("flowInput", "span", "length"), rename("flowResult", "out", "m"))
    assert [line for line in edits(plan) if line[0] == "+"] == [
        '+span = flow.input("length", float,   description="Clear span",  unit="m")  # from the drawing',
        '+flow.result("m", effect.results.result)  # for the report',
        "+    run = client.run(flow, length=24.0)",
        "+    print(run.wait().results.m)",
    ]
    assert assert_in_step(client, home, path) == "2520.0\n"


def test_positions_need_no_edit_and_outlive_one(client, home, script):
    path = script()
    assert (
        change(
            client, "girder", command("SetPresentation", targetKey="effect", position={"x": 3, "y": 4})
        ).source_edits
        == []
    )
    change(client, "girder", rename("node", "effect", "bending"), connect("bending", "load", literal(10)))
    assert client.get_flow("girder").to_dict()["presentation"]["nodes"] == {"bending": {"x": 3, "y": 4}}
    assert 'flow.node("bending", moment, inputs={"load": 10.0})' in path.read_text()
    assert assert_in_step(client, home, path) == "720.0\n"


def test_a_file_keeps_its_byte_order_mark_line_ends_and_quotes(client, home, script):
    path = script("\ufeff" + SCRIPT.replace('"', "'").replace("\n", "\r\n").rstrip())
    change(
        client,
        "girder",
        add_result("again", result_of("effect")),
        command("SetFlowMetadata", label="보 'G1'\n"),
    )
    data = path.read_bytes()
    assert data.startswith(b"\xef\xbb\xbf# Girder") and data.count(b"\n") == data.count(b"\r\n")
    assert b"flow.result('again', effect.results.result)\r\n" in data
    assert assert_in_step(client, home, path) == "2520.0\n"


def test_a_new_version_replaces_only_what_its_author_changed(client, home, script):
    path = script()
    source = client.describe_function("moment").source
    assert "DIVISOR = 16 / 2  # simply supported" in source and "scale" not in source and "flow" not in source
    edited = "import math\n" + source.replace("/ DIVISOR\n", "/ DIVISOR * math.sqrt(4)\n")
    plan = client.plan_function_source_change("moment", edited)
    assert edits(plan) == [
        "+import math",
        "-    return load * span**2 / DIVISOR",
        "+    return load * span**2 / DIVISOR * math.sqrt(4)",
    ]
    client.apply_function_change(plan)
    assert assert_in_step(client, home, path) == "5040.0\n"


def test_a_function_from_elsewhere_is_written_into_the_file_that_places_it(client, home, script):
    path = script()
    half = module("half", "x: float", "x / 2")
    node = add_node("halved", write_function(client, "half", half), x=result_of("effect"))
    change(client, "girder", node, command("UpdateFlowResult", portKey="out", source=result_of("halved")))
    assert path.read_text().count("import px") == 1
    assert assert_in_step(client, home, path) == "1260.0\n"


def test_a_function_in_a_neighbouring_module_is_edited_there(client, home, script):
    top, rest = SCRIPT.split("flow = px.Flow")
    write("formulas.py", top)
    path = script("from formulas import moment, px\n\nflow = px.Flow" + rest)
    source = client.describe_function("moment").source
    plan = client.plan_function_source_change("moment", source.replace("16 / 2", "4"))
    assert [Path(one["file"]).name for one in plan.source_edits] == ["formulas.py"]
    client.apply_function_change(plan)
    assert assert_in_step(client, home, path) == "5040.0\n"


def test_a_parent_in_the_same_file_follows_a_rename(client, home, script):
    parent = """
bridge = px.Flow("bridge")
inner = bridge.subflow("inner", flow, inputs={"span": bridge.input("span", float, unit="m")})
bridge.result("out", inner.results.out)

if __name__"""
    path = script(SCRIPT.replace("\nif __name__", parent) + "    client.save(bridge)\n")
    plan = change(client, "girder", rename("flowInput", "span", "length"), rename("flowResult", "out", "m"))
    assert (outcomes(plan), run_head(client, "bridge", span=24.0)) == ({"bridge": None}, 2520)
    assert assert_in_step(client, home, path, "bridge") == "2520.0\n"


def test_the_cli_links_a_flow_to_its_file_too(client, home):
    path = write("deep/girder.py", SCRIPT)
    home.pxlab("run", path, "-i", "span=24", *project(client))
    change(client, "girder", connect("effect", "load", literal(10)))
    assert '"load": 10.0' in path.read_text()


@pytest.mark.parametrize(
    ("extra", "commands", "line"),
    [
        (
            'for n in "ab":\n    flow.node(n, scale, inputs={"x": 1})',
            [command("RemoveNode", nodeKey="a")],
            26,
        ),
        ('a = flow.node("a", scale, inputs={"x": 1})\nprint(a)', [command("RemoveNode", nodeKey="a")], 26),
        ('a = flow.node("a", scale, inputs={"x": 1}); b = 2', [command("RemoveNode", nodeKey="a")], 25),
        ('given = {"x": 1}\nflow.node("a", scale, inputs=given)', [connect("a", "x", literal(2))], 26),
        (
            'a = flow.node("a", scale, inputs={"x": 1})\ndef show():\n    print(a)',
            [command("RemoveNode", nodeKey="a")],
            26,
        ),
        ("", [add_input("spare", required=False)], 19),
        ('flow.node("a", scale, inputs={"x": len(span.key)})', [rename("flowInput", "span", "length")], 25),
    ],
)
def test_what_cannot_be_edited_safely_is_refused_with_its_line(client, script, extra, commands, line):
    path = script(SCRIPT.replace("for the report\n", f"for the report\n{extra}\n"))
    before = path.read_bytes()
    [fault] = refusal(client.plan_flow_change, "girder", commands).diagnostics
    assert (fault.code, fault.location, path.read_bytes()) == (
        "PX_SOURCE_NOT_EDITABLE",
        f"girder.py:{line}",
        before,
    )


@pytest.mark.parametrize("edit", [("# The governing", "# The worst"), ("35.0", "36.0")])
def test_a_file_that_changed_meanwhile_is_never_overwritten(client, script, edit):
    path = script()
    plan = client.plan_flow_change("girder", [add_input("x")])
    path.write_text(theirs := path.read_text().replace(*edit))
    assert refusal(client.apply_flow_change, plan).code == "PX_STALE_REVISION"
    assert (path.read_text(), len(client.flow_history("girder"))) == (theirs, 1)


def test_a_file_that_is_gone_or_read_only_changes_nothing(client, script):
    path = script()
    path.chmod(0o444)
    assert "cannot write" in str(refusal(change, client, "girder", add_input("x")))
    path.unlink()
    assert refusal(client.plan_flow_change, "girder", [add_input("x")]).code == "PX_FILE_UNREADABLE"
    assert len(client.flow_history("girder")) == 1


def test_new_code_sees_only_the_files_that_the_script_already_read(client, script):
    write("table.txt", "8"), write("private.txt", "secret")
    script(SCRIPT.replace("16 / 2", 'float(open("table.txt").read())'))
    source = client.describe_function("moment").source
    write_function(client, "moment", source.replace("load *", "2 * load *"))
    error = refusal(
        client.plan_function_source_change, "moment", source + 'raise Exception(open("private.txt").read())'
    )
    assert "FileNotFoundError" in str(error) and "secret" not in str(error)


def test_a_draft_cannot_read_the_script_that_its_base_is_in(client, script):
    script()
    base = client.describe_function("moment")
    error = refusal(
        client.plan_function_source_change, "spy", 'raise Exception(open("girder.py").read())', base=base
    )
    assert "FileNotFoundError" in str(error)


def test_one_plan_that_is_applied_twice_at_once_leaves_the_file_and_the_flow_in_step(client, home, script):
    path = script()
    for load in range(1, 5):
        plan = client.plan_flow_change("girder", [connect("effect", "load", literal(load))])
        with ThreadPoolExecutor(2) as pool:
            applies = [pool.submit(client.apply_flow_change, plan) for _ in range(2)]
        assert sorted(one.exception() is None for one in applies) == [False, True]
        assert f'"load": {load}.0' in path.read_text()


def test_a_helper_that_another_function_uses_is_not_changed_behind_its_back(client, script):
    script(SCRIPT.replace("x * factor", "x * factor / DIVISOR"))
    source = client.describe_function("moment").source
    [fault] = refusal(client.plan_function_source_change, "moment", source.replace("16 / 2", "4")).diagnostics
    assert (fault.code, fault.location) == ("PX_SOURCE_NOT_EDITABLE", "girder.py:15")


def test_a_functions_source_has_what_changes_its_constants_and_none_of_the_wiring(client, script):
    table = 'F = {"d": 1}\nF.update(d=8)\n\n\nclass Spare:\n    effect: float\n'
    table += "DIVISOR = [F[span] for span in F if Spare][0]"
    script(SCRIPT.replace("DIVISOR = 16 / 2", table))
    described = client.describe_function("moment")
    assert described.is_whole and "F.update(d=8)" in described.source and "px.Flow" not in described.source


def test_placing_a_function_never_overwrites_the_files_own_unsaved_one(client, script):
    path = script()
    before, other = (
        path.read_text(),
        module("scale", "x: float", "x"),
    )
    node = add_node("scaled", write_function(client, "scale", other), x=result_of("effect"))
    assert (refusal(change, client, "girder", node).code, path.read_text()) == (
        "PX_SOURCE_NOT_EDITABLE",
        before,
    )


def test_a_rename_follows_only_this_flows_runs_and_leaves_a_script_that_works(client, home, script):
    uses = """
    other = px.Flow("other")
    other.result("out", other.node("node", scale, inputs={"x": other.input("span", float)}))
    second = client.run(other, span=run.wait().results.out).wait()
    again = client.run(flow, span=run.wait().results.out / 105).wait()
    batch = client.run_batch(flow, {"a": {"span": 24.0}}).wait()
    print(f"{again.results['out']}", second.results.out, len(batch.snapshots))
"""
    path = script(SCRIPT + uses)
    change(client, "girder", rename("flowInput", "span", "length"), rename("flowResult", "out", "m"))
    assert assert_in_step(client, home, path) == "2520.0\n2520.0 5040.0 1\n"


def test_a_groups_members_keep_their_variables_and_comments(client, script):
    group = (
        'flow.node("a", scale, inputs={"x": 1})\nflow.group("g", [\n    effect,  # checked\n    "a",\n])\n'
    )
    path = script(SCRIPT.replace("for the report\n", f"for the report\n{group}"))
    change(client, "girder", command("RemoveNode", nodeKey="a"))
    assert 'flow.group("g", [\n    effect,  # checked\n])\n' in path.read_text()


def test_a_flow_with_no_file_here_is_changed_only_as_a_copy(client, home):
    home.python("-c", SCRIPT.replace("PROJECT", client.project))
    assert refusal(client.plan_flow_change, "girder", [add_input("x")]).code == "PX_SOURCE_NOT_EDITABLE"
    change(client, "girder", command("SetPresentation", targetKey="effect", position={"x": 3, "y": 4}))
    client.copy_flow("girder", "own")
    change(client, "own", connect("effect", "load", literal(10)))
    assert run_head(client, "own", span=24.0) == 720


def test_a_literal_is_written_as_its_author_spelt_it_and_shown_in_the_diff(client, script):
    path = script()
    change(client, "girder", connect("effect", "span", literal("12000 mm")))
    assert 'inputs={"span": "12000 mm"}' in path.read_text()
    [one] = client.plan_flow_change("girder", [connect("effect", "span", literal(6))]).diff
    assert (one["before"]["value"], one["after"]["value"]) == (12, 6)
