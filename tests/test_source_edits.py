"""Commands on an SDK-linked Flow become edits of its Python file, which must then give the planned Flow."""

import difflib
import os
import random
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
    outcomes,
    rename,
    result_of,
    run_head,
    viewer,
    write_function,
)
from support import project, refusal, write

from pipelinexlab import px

SCRIPT = """\
# Girder check, for the 교량 job.
from typing import Annotated

from pipelinexlab import px

DIVISOR = 16 / 2  # simply supported


@px.function(key="moment")
def moment(span: Annotated[float, px.input(unit="m")], load: float = 35.0) -> float:
    return load * span**2 / DIVISOR


@px.function(key="scale")
def scale(x: float, factor: float = 2.0) -> float:
    return x * factor


flow = px.Flow("girder", label="Girder")
span = flow.input("span", float,   description="Clear span",  unit="m")  # from the drawing
# The governing effect.
effect = flow.node("effect", moment)
flow.connect(span, effect.inputs.span)
flow.result("out", effect.results.result)  # for the report

if __name__ == "__main__":
    client = px.Client(project="PROJECT")
    run = client.run(flow, span=24.0)
    print(run.wait().results.out)
"""


@pytest.fixture
def script(client, home):
    def save(text=SCRIPT, name="girder.py"):
        path = Path(name)
        path.write_bytes(text.replace("PROJECT", client.project).encode())
        home.python(path)
        return path

    return save


def edits(plan):
    return [line for one in plan.source_edits for line in one["diff"].splitlines()[2:] if line[0] in "+-"]


def assert_in_step(client, home, path, key="girder"):
    """Running the file saves nothing new."""
    before = client.flow_history(key)
    printed = home.python(path).stdout
    assert client.flow_history(key) == before
    return printed


def target_of(client, key):
    return client.describe_function(key).target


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
    half = 'from pipelinexlab import px\n\n@px.function(key="half")\ndef half(x: float) -> float:\n    return x / 2\n'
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


def test_a_flow_with_no_file_here_is_changed_only_as_a_copy(client, home):
    home.python("-c", SCRIPT.replace("PROJECT", client.project))
    assert refusal(client.plan_flow_change, "girder", [add_input("x")]).code == "PX_SOURCE_NOT_EDITABLE"
    change(client, "girder", command("SetPresentation", targetKey="effect", position={"x": 3, "y": 4}))
    client.copy_flow("girder", "own")
    change(client, "own", connect("effect", "load", literal(10)))
    assert run_head(client, "own", span=24.0) == 720


STYLES = {
    "plain": SCRIPT,
    "nested": SCRIPT.split("span = flow.input")[0]
    + """\
flow.result(  # for the report
    "out",
    flow.node(
        "effect",  # The governing effect.
        moment,
        inputs={
            "span": flow.input("span", float, unit="m"),  # from the drawing
        },
    ),
)
if __name__ == "__main__":
    px.Client(project="PROJECT").save(flow)
""",
    "function": SCRIPT.split("flow = px.Flow")[0]
    + """\
def build():
    made = px.Flow(key="girder")
    made.node("effect", moment, {"span": made.input("span", float, unit="m")})  # from the drawing
    return made

flow = build()
if __name__ == "__main__":
    px.Client(project="PROJECT").save(flow)
""",
}


def some_commands(chance, document, scale):
    """Those of one small, valid change."""
    fresh = chance.choice(["a", "b", "lambda", "scale", "sum", "x"]) + chance.choice(
        ["", f"_{chance.randrange(99)}"]
    )
    nodes = [node["nodeKey"] for node in document["nodes"] if node["target"]["functionKey"] != "constant"]
    scales = [node["nodeKey"] for node in document["nodes"] if node["target"] == scale]
    node, results = chance.choice(nodes), [one["portKey"] for one in document["results"]]
    feeds = [
        literal(chance.random()),
        result_of("effect"),
        *(
            given(one["portKey"])
            for one in document["inputs"]
            if "unit" not in one and one["type"]["kind"] == "float64"
        ),
    ]
    kinds = [{"kind": kind} for kind in ("float64", "float64", "date", "decimal", "artifact")] + [
        {"kind": "list", "item": {"kind": "enum", "values": ["a", "b'"]}}
    ]
    options = [
        [add_input(fresh, chance.choice(kinds), nullable=chance.random() < 0.2)],
        [add_node(fresh, scale), connect(fresh, "x", chance.choice(feeds))],
        [add_result(fresh, result_of(node), description=chance.choice(["", "é\n"]))],
        [command("AddGroup", group={"groupKey": fresh, "label": "G", "members": [node]})],
        [command("SetFlowMetadata", description=fresh)],
    ]
    for other in chance.sample(scales, min(1, len(scales))):
        options += [[connect(other, port, chance.choice(feeds))] for port in ("x", "factor")]
        options += [
            [command("RemoveNode", nodeKey=other)],
            [rename("node", other, fresh)],
            [command("DisconnectInput", nodeKey=other, portKey="factor")],
        ]
    for result in chance.sample(results, min(1, len(results))):
        options += [
            [viewer(fresh, result)],
            [rename("flowResult", result, fresh)],
            [command("RemoveFlowResult", portKey=result)],
            [command("UpdateFlowResult", portKey=result, source=result_of(node))],
        ]
    options += [[command("RemoveGroup", groupKey=one["groupKey"])] for one in document["groups"][:1]]
    options += [[command("RemoveFlowInput", portKey=one["portKey"])] for one in document["inputs"][1:2]]
    return chance.choice(options)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(int(os.environ.get("PXLAB_TEST_SEEDS", 1))))
def test_any_valid_change_can_be_written_into_plain_source_and_keeps_its_comments(
    client, home, script, style, seed
):
    path, chance, applied = (
        script(STYLES[style].split("    run = ")[0] + "    client.save(flow)\n" * (style == "plain")),
        random.Random(f"{style}{seed}"),
        0,
    )
    write_function(
        client,
        "scale",
        'from pipelinexlab import px\n@px.function(key="scale")\ndef scale(x: float, factor: float = 2.0) -> float:\n    return x * factor\n',
    )
    comments = {line.partition("#")[2] for line in path.read_text().splitlines()}
    for _ in range(30):
        commands = some_commands(chance, client.get_flow("girder").to_dict(), target_of(client, "scale"))
        try:
            change(client, "girder", *commands)
            applied += 1
        except px.Error as error:
            assert error.code not in ("PX_SOURCE_NOT_EDITABLE", "PX_FUNCTION_FAILED", "PX_STALE_REVISION"), (
                commands,
                error.diagnostics,
                path.read_text(),
            )
    assert applied > 15
    assert comments <= {line.partition("#")[2] for line in path.read_text().splitlines()}
    assert_in_step(client, home, path)
