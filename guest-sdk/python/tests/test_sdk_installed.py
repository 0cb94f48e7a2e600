"""Placing installed targets in a Flow, and their stubs."""

import json

import pytest
from sdk_support import describe, python, write

from pipelinexlab import px
from pipelinexlab._runner.stubs import make_stub

HOSTILE = "\"\"\"'''\\\nraise SystemExit(1)\n\u202e"


@px.record
class Point:
    x: float


@px.record
class Member:
    ends: list[Point]
    E: float = 210.0


@px.component(key="float", label=HOSTILE, description=HOSTILE, settings=["factor"])
def design(members: px.Table[Member], lambda_: float, factor: float = 1.0) -> Member:
    return members[0]


def entry(**changes):
    target = {"kind": "component", "packageKey": "steel", "packageVersion": "1", "componentKey": "float"}
    return {"target": target, "export": {"component": design._descriptor() | changes}, "verified": True}


def test_a_draft_has_the_target_its_settings_and_the_records_of_its_ports():
    flow, installed = px.Flow("f"), px.Installed(entry())
    members = flow.input("members", installed.inputs.members)
    flow.result("r", flow.node("a", installed, inputs={"members": members}, settings={"factor": "2 m"}))
    flow.node("b", px.Installed(entry()))
    draft = json.loads(flow._draft())
    first, second = draft["document"]["nodes"]
    assert (first["target"], first["settings"]) == (installed.target, {"factor": "2 m"})
    assert "settings" not in second and len(draft["installed"]) == 1
    assert draft["document"]["typeDefinitions"] == design._descriptor()["typeDefinitions"]


def test_open_records_stay_open():
    declared, flow = entry(), px.Flow("f")
    del declared["export"]["component"]["typeDefinitions"]
    flow.result("r", flow.node("a", px.Installed(declared)))
    assert "typeDefinitions" not in json.loads(flow._draft())["document"]


def test_a_record_may_share_its_key_only_with_an_equal_one():
    @px.record(key="point")
    class Other:
        y: float

    flow = px.Flow("f")
    flow.input("same", Point)
    flow.input("members", px.Installed(entry()).inputs.members)
    flow = px.Flow("f")
    flow.input("other", Other)
    with pytest.raises(px.Error, match="PX_KEY_CONFLICT"):
        flow.input("members", px.Installed(entry()).inputs.members)


def test_only_an_installed_component_is_placed_or_has_settings():
    @px.function(key="f")
    def f() -> float:
        return 1.0

    assert design([Member([])], 1.0) == Member([])
    with pytest.raises(px.Error, match="build and install its package"):
        px.Flow("f").node("a", design)
    with pytest.raises(px.Error, match="is not a Component"):
        px.Flow("f").node("a", f, settings={"a": 1})


USE = """
    from pipelinexlab import px
    import steel
    flow = px.Flow("f")
    node = flow.node("a", steel.float_, inputs={"members": [steel.Member(ends=[steel.Point(x=1)])]})
    flow.connect(flow.input("slenderness", steel.float_.inputs.lambda_), node.inputs.lambda_)
    flow.result("r", node.results.result)
"""


def test_a_stub_keeps_a_strangers_text_as_text(tmp_path):
    inputs = [port | {"symbol": HOSTILE, "description": HOSTILE} for port in design._descriptor()["inputs"]]
    write(tmp_path, {"flow.py": USE})
    (tmp_path / "steel.py").write_bytes(make_stub(json.dumps([entry(inputs=inputs)]).encode()))
    python("flow.py", cwd=tmp_path)
    draft = describe(tmp_path)
    assert draft["installed"][0]["export"]["component"]["label"] == HOSTILE
    assert draft["document"]["nodes"][0]["inputBindings"]["members"]["value"] == [{"ends": [{"x": 1}]}]
