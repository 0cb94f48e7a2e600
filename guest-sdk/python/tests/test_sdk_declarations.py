"""Descriptors, records, Flows, and the values that people pass and read."""

import collections
import dataclasses
import enum
import json
import pickle
import sys
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal

import pytest
from sdk_support import draft_of, execute, python, run_script, version

from pipelinexlab import px
from pipelinexlab._keys import derive, is_key
from pipelinexlab._values import Decoder, dumps_entries, encode_entry

Metres = Annotated[float, px.input(unit="m")]
FLOAT = {"kind": "float64"}


class Grade(enum.IntEnum):
    S275 = 275
    S355 = 355


@px.record(row_key="Name")
class LoadCase:
    Name: str
    w: Annotated[float, px.input(unit="kN/m")] = 1.0
    grade: Grade | None = None


class Effects(px.Results):
    M_Ed: Annotated[float, px.result(unit="kN*m", description="Moment")]
    cases: px.Table[LoadCase]


@px.function(key="load_effect", version="1.0", limits=px.Limits(seconds=1.5, memory_mb=64))
def load_effect(
    L: Metres, lanes: Literal[2, 3] = 2, *, offsets: Sequence[Metres | None] | None = None
) -> Effects:
    """Finds the
    moment.

    More.
    """
    return Effects(L * lanes, [LoadCase("a")])


@px.function(key="double")
def double(x: float) -> float:
    return 2 * x


def refused(code, action, words=""):
    with pytest.raises(px.Error) as caught:
        action()
    assert caught.value.code == code
    assert words in str(caught.value)
    assert "test_sdk_declarations.py:" in caught.value.diagnostics[0].location


def test_a_signature_becomes_a_descriptor():
    descriptor = version(draft_of(load_effect))[0]
    assert [port.pop("connection") for port in descriptor["inputs"] + descriptor["results"]] == [True] * 5
    grade = {"kind": "enum", "values": ["S275", "S355"]}
    fields = [
        {
            "fieldKey": "name",
            "symbol": "Name",
            "type": {"kind": "string"},
            "required": True,
            "nullable": False,
        },
        {"fieldKey": "w", "type": FLOAT, "unit": "kN/m", "required": False, "nullable": False},
        {"fieldKey": "grade", "type": grade, "required": False, "nullable": True},
    ]
    lanes = {"required": False, "default": 2, "constraints": {"version": 1, "allowedValues": [2, 3]}}
    offsets = {"unit": "m", "nullable": True, "required": False, "default": None}
    assert descriptor == {
        "schemaVersion": 1,
        "functionKey": "load_effect",
        "version": "1.0",
        "label": "Load effect",
        "description": "Finds the moment.",
        "typeDefinitions": {"records": [{"recordKey": "load_case", "fields": fields, "rowKeyField": "name"}]},
        "inputs": [
            {"portKey": "l", "symbol": "L", "type": FLOAT, "unit": "m"},
            {"portKey": "lanes", "type": {"kind": "int64"}, **lanes},
            {"portKey": "offsets", "type": {"kind": "list", "item": FLOAT, "itemNullable": True}, **offsets},
        ],
        "results": [
            {"portKey": "m_ed", "symbol": "M_Ed", "type": FLOAT, "unit": "kN*m", "description": "Moment"},
            {"portKey": "cases", "type": {"kind": "table", "recordKey": "load_case"}},
        ],
        "executionPolicy": {
            "deterministic": True,
            "sideEffect": "none",
            "limits": {"seconds": 1.5, "memoryMb": 64},
        },
        "capabilities": [],
    }
    assert load_effect(3.0).M_Ed == 6


def test_postponed_annotations_find_local_and_later_classes_and_aliases(tmp_path):
    alias = "type Metres" if sys.version_info >= (3, 12) else "Metres"
    module = f"""
        from __future__ import annotations
        from typing import Annotated, ClassVar
        from pipelinexlab import px
        {alias} = Annotated[float, px.input(unit="m")]
        def outer():
            @px.record
            class Local:
                COUNT: ClassVar[int] = 2
                later: Later
            def make():
                @px.function(key="f")
                def f(row: Local) -> Metres:
                    return row.later.span * row.COUNT
                return f
            return make()
        f = outer()
        @px.record
        class Later:
            span: Metres
    """
    draft = run_script(tmp_path, "from module import f", {"module.py": module})
    assert version(draft)[0]["results"][0]["unit"] == "m"
    assert execute(draft, row={"later": {"span": 2}}) == {"result": 4}


@pytest.mark.parametrize(
    ("symbol", "key"),
    [
        *[("E", "e"), ("Fy", "fy"), ("M_Ed", "m_ed"), ("γ_M0", "gamma_m0"), ("lambda_", "lambda")],
        *[("Δσ", "delta_sigma"), ("_1", "x_1"), ("Länge", "lange"), ("경간", "uacbd_uac04")],
    ],
)
def test_a_symbol_gives_a_stable_key(symbol, key):
    assert derive(symbol) == key
    assert is_key(derive(symbol * 100))


@pytest.mark.parametrize(
    "annotation",
    [dict, dict[str, float], tuple[int, int], list, int | str, Literal[1.5], px.Table[float], Effects, "1 +"],
)
def test_a_type_that_no_port_can_carry_is_refused_by_parameter(annotation):
    def f(section: annotation) -> float: ...

    refused("PX_DECLARATION_INVALID", lambda: px.function(key="f")(f), "parameter `section` of `f`")


def test_a_faulty_declaration_says_what_to_do():
    def loadEffect(x) -> float: ...

    def no_result(x: float): ...

    def colliding(E: float, e: float) -> float: ...

    @px.record
    class Tree:
        children: "list[Tree]"

    invalid = "PX_DECLARATION_INVALID"
    refused(invalid, lambda: px.function(loadEffect), 'key="load_effect"')
    refused(invalid, lambda: px.function()(loadEffect), 'key="load_effect"')
    refused(invalid, lambda: px.function(key="f")(loadEffect), "has no annotation")
    refused(invalid, lambda: px.function(key="f")(no_result), "declares no result")
    refused(invalid, lambda: px.function(key="f", capabilities="http:a"), "not a list")
    refused(invalid, lambda: px.function(key="f", limits=px.Limits(fuel=0)), "positive")
    refused(invalid, lambda: px.Flow("a").input("tree", Tree), "contains itself")
    refused("PX_KEY_INVALID", lambda: px.function(key="Load-Effect")(no_result), "`load_effect`")
    refused("PX_KEY_CONFLICT", lambda: px.function(key="f")(colliding), "`E` and `e`")


@pytest.mark.parametrize(
    "declare",
    [
        px.record,
        lambda cls: px.record(dataclasses.dataclass(cls)),
        lambda cls: dataclasses.dataclass(frozen=True)(px.record(cls)),
        lambda cls: dataclasses.dataclass(slots=True)(px.record(cls)),
    ],
)
def test_a_record_behaves_like_a_dataclass(declare):
    @declare
    class Row:
        a: float
        b: list[float] = dataclasses.field(default_factory=list)

    assert Row(1.0) == Row(a=1.0, b=[]) != Row(2.0)
    assert Row(1.0).b is not Row(1.0).b
    assert repr(Row(1.0)).endswith("Row(a=1.0, b=[])")
    assert dataclasses.asdict(dataclasses.replace(Row(1.0), a=2.0)) == {"a": 2.0, "b": []}
    for arguments in ({}, {"a": 1, "c": 2}):
        with pytest.raises(TypeError):
            Row(**arguments)

    @px.function(key="f")
    def f(rows: px.Table[Row]) -> px.Table[Row]:
        return [Row(row.a + 1, row.b) for row in rows]

    rows = execute(draft_of(f), rows=[{"a": 1}, {"a": 2, "b": [3]}])["result"]
    assert rows == [{"a": 2, "b": []}, {"a": 3, "b": [3]}]


def test_a_flow_becomes_a_document_with_locations():
    flow = px.Flow("girder_design")
    span = flow.input("L", Metres, constraints={"allowedValues": [24.0]})
    twice = flow.node("twice", double, inputs={"x": "2 m"})
    effect = flow.node("effect", load_effect, inputs={"l": twice})
    flow.connect(span, effect.inputs["lanes"])
    moment = flow.result("M", effect.results.m_ed, unit="N*m")
    flow.result("cases", effect.results.cases)
    flow.group("all", [twice, "effect"])
    flow.viewer("view", [moment, "cases"], position=(640, 0))
    draft = json.loads(flow._draft())
    document = draft["document"]
    assert (document["schemaVersion"], document["label"]) == (2, "Girder design")
    port = {"portKey": "l", "symbol": "L", "type": FLOAT, "unit": "m", "description": ""}
    assert document["inputs"] == [{**port, "constraints": {"version": 1, "allowedValues": [24.0]}}]
    port = {"portKey": "m", "symbol": "M", "type": FLOAT, "unit": "N*m", "description": "Moment"}
    source = {"kind": "nodeResult", "nodeKey": "effect", "portKey": "m_ed"}
    assert document["results"][0] == {**port, "source": source}
    assert [node["inputBindings"] for node in document["nodes"]] == [
        {"x": {"kind": "literal", "value": "2 m"}},
        {
            "l": {"kind": "nodeResult", "nodeKey": "twice", "portKey": "result"},
            "lanes": {"kind": "flowInput", "portKey": "l"},
        },
    ]
    assert document["groups"] == [{"groupKey": "all", "label": "All", "members": ["twice", "effect"]}]
    assert document["presentation"]["viewers"]["view"]["results"] == ["m", "cases"]
    lines = {path: int(place.rpartition(":")[2]) for path, place in draft["locations"].items()}
    assert lines["/nodes/1/inputBindings/lanes"] == lines["/nodes/1"] + 1 == lines["/inputs/0"] + 3

    rows, records = [{"name": "a", "w": 2, "grade": "S355"}], document["typeDefinitions"]["records"]
    table = document["results"][1]["type"]
    assert Decoder(records, flow._classes()).decode(rows, table) == [LoadCase("a", 2.0, Grade.S355)]
    row = pickle.loads(pickle.dumps(Decoder(records).decode(rows, table)[0]))
    assert (row.Name, row["name"], repr(row.w), row.grade) == ("a", "a", "2.0", "S355")
    assert encode_entry(row) == rows[0]


@px.record
class Bolt:
    D: float
    count: int | None = 4


def test_a_long_table_is_read_and_written_as_its_rows_are():
    fields = [
        {"fieldKey": "count", "type": {"kind": "int64"}},
        {"fieldKey": "d", "symbol": "D", "type": {"kind": "float64"}},
    ]
    decoder = Decoder([{"recordKey": "bolt", "fields": fields}], {"bolt": Bolt})
    rows = [{"d": index, "count": str(index) if index else None} for index in range(50)]
    bolts = [Bolt(float(index), index or None) for index in range(50)]
    for row, bolt in ({"d": 1, "count": "2"}, Bolt(1.0, 2)), ({"d": 1}, Bolt(1.0)), (None, None):
        read = decoder.decode([*rows, row], {"kind": "list", "item": {"kind": "record", "recordKey": "bolt"}})
        assert repr(read) == repr([*bolts, bolt])
    for last in Bolt(1.0), Bolt(Decimal("1.5")):
        assert encode_entry([*bolts, last]) == [encode_entry(bolt) for bolt in [*bolts, last]]
    with pytest.raises(px.Error, match=r"`\[1\]` has the key 2"):
        encode_entry([{"a": 1}, {2: 1}])


def test_wrong_wiring_is_refused_at_once():
    flow, other = px.Flow("a"), px.Flow("b")
    x = flow.input("x", float)
    node, effect = flow.node("n", double, inputs={"x": x}), flow.node("effect", load_effect)

    @px.function(key="double")
    def impostor(x: float) -> float:
        return x

    @px.record(key="load_case")
    class Impostor:
        a: float

    flow.input("cases", px.Table[LoadCase])
    assert not hasattr(effect.inputs, "spam")
    refused("PX_PORT_NOT_FOUND", lambda: effect.inputs.spam, "`L`, `lanes`, `offsets`")
    refused("PX_PORT_NOT_FOUND", lambda: other.result("x", x), "another Flow")
    refused("PX_CARDINALITY_AMBIGUOUS", lambda: flow.connect(x, node.inputs.x), "already connected")
    refused("PX_CARDINALITY_AMBIGUOUS", lambda: flow.result("r", effect), "several results")
    refused("PX_PORT_DIRECTION_MISMATCH", lambda: flow.connect(effect.inputs.L, x))
    refused("PX_PORT_DIRECTION_MISMATCH", lambda: flow.connect(x, node.results.result))
    refused("PX_KEY_CONFLICT", lambda: flow.input("X", float))
    refused("PX_KEY_CONFLICT", lambda: flow.node("n", double))
    refused("PX_KEY_CONFLICT", lambda: flow.node("m", impostor))
    refused("PX_KEY_CONFLICT", lambda: flow.input("row", Impostor))
    refused("PX_KEY_INVALID", lambda: flow.node("N", double))
    refused("PX_DECLARATION_INVALID", lambda: flow.node("m", len))
    refused("PX_TYPE_INCOMPATIBLE", lambda: flow.node("m", double, inputs={"x": object()}))
    assert len(json.loads(flow._draft())["document"]["nodes"]) == 2


class Quantity:
    magnitude = 24000

    class Units:
        def __format__(self, specification):
            return {"~C": "mm"}[specification]

    units = Units()


class Array:
    def tolist(self):
        return [1.5, float("nan")]


class Frame:
    columns = ("a",)

    def to_dict(self, orient):
        return {"records": [{"a": 1}]}[orient]


@pytest.mark.parametrize(
    ("value", "entry"),
    [
        (2**63 - 1, 2**63 - 1),
        ((Decimal("1.10"), Fraction(1, 4), Fraction(4, 2), "24 m"), ["1.10", 0.25, 2, "24 m"]),
        ([date(2026, 8, 2), timedelta(seconds=-0.5), range(2)], ["2026-08-02", "-PT0.5S", [0, 1]]),
        ([LoadCase("a", grade=Grade.S275)], [{"Name": "a", "w": 1.0, "grade": "S275"}]),
        (collections.namedtuple("Pair", "a b")(1, None), {"a": 1, "b": None}),
        ({"span": Quantity()}, {"span": {"value": 24000, "unit": "mm"}}),
        (Array(), [1.5, "NaN"]),
        (Frame(), [{"a": 1}]),
    ],
)
def test_what_people_pass_becomes_json(value, entry):
    assert encode_entry(value) == entry
    assert json.loads(dumps_entries({"x": value})) == {"x": entry}


def test_a_value_that_cannot_be_passed_is_refused_by_input():
    with pytest.raises(px.Error, match=r"input `cases\[1\].w` is of type `set`") as caught:
        dumps_entries({"cases": [{"w": 1}, {"w": {1}}]})
    assert caught.value.diagnostics[0].path == "/inputs/cases/1/w"


def test_an_error_renders_every_diagnostic_and_survives_pickling():
    first = {"code": "PX_A", "path": "/a", "params": {"printed": "hi"}, "message": "one", "help": "do this"}
    second = {"code": "PX_B", "path": "/b", "params": {}, "message": "two", "location": "flow.py:3"}
    error = pickle.loads(pickle.dumps(px.Error([first, second])))
    assert (error.code, error.diagnostics) == ("PX_A", [first, second])
    lines = ["error[PX_A]: one", "  at /a", "  help: do this", "  printed:", "    hi"]
    assert str(error).splitlines() == [*lines, "error[PX_B]: two", "  at flow.py:3"]


def test_importing_px_loads_nothing_that_only_capture_needs():
    loaded = python("-S", "-c", "import sys; from pipelinexlab import px; print(*sys.modules)").split()
    assert not {"inspect", "dataclasses", "pickle", "pipelinexlab.client"} & set(loaded)


def test_the_thousandth_record_is_made_like_the_first():
    @px.record
    class Plate:
        width: float
        values: int = 2

        def __post_init__(self):
            self.width = abs(self.width)

    for number in range(1000):
        made = [Plate(-number, 2), Plate(-number), Plate(values=2, width=-number)]
        assert [(plate.width, plate.values) for plate in made] == [(number, 2)] * 3
    with pytest.raises(TypeError, match=r"Plate\(\).*depth"):
        Plate(width=1, depth=2)


def test_a_record_that_was_made_often_keeps_its_defaults_its_subclasses_and_its_version():
    @px.record
    class Bolt:
        self: int
        loads: list[float] = []  # noqa: RUF012
        type: str

    def declared():
        @px.function(key="f")
        def f(n: int) -> Bolt:
            return Bolt(n, type="M20")

        return version(draft_of(f))

    before = declared()
    first, second, *_ = [Bolt(n, type="M20") for n in range(1000)][::-1]
    assert (first.self, first.loads, first.type) == (999, [], "M20") and first.loads is not second.loads
    assert declared() == before
    with pytest.raises(TypeError, match="missing a value for `type`"):
        Bolt(1)

    class Checked(Bolt):
        def __post_init__(self):
            self.loads.append(1.0)

    assert Checked(1, type="M20").loads == [1.0]

    @px.record
    class Anchor(Bolt):
        depth: float

        def __init__(self, n):
            super().__init__(n, type="M24", depth=0.3)

    assert [Anchor(n).depth for n in range(3)] == [0.3] * 3
