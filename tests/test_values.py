"""Values and units on their way into a sandbox and back."""

import enum
import math
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Literal

import pint
import pytest
from support import call, codes, double, faults, flow_of, out, refusal

from pipelinexlab import px


class Grade(enum.Enum):
    MILD = "s235"
    HIGH = "s355"


@px.record(row_key="name")
class Load:
    name: str
    F_k: Annotated[float, px.input(unit="kN")]
    factor: float = 1.5


@px.record
class Stage:
    begins: date
    heaviest: Load
    loads: px.Table[Load]
    remark: str | None = None


def echo_of(kind, unit=None):
    @px.function(key="echo")
    def echo(x: Annotated[kind, px.input(unit=unit)]) -> Annotated[kind, px.result(unit=unit)]:
        return x

    return echo


def converted(client, value, source, target, kind=float):
    return out(client.run(flow_of(echo_of(kind, target), x=(kind, source)), x=value))


CRANE = Load(name="crane", F_k=120.0)
SAMPLES = {
    "boolean": (bool, [True, False]),
    "int64": (int, [0, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "float64": (float, [0.1 + 0.2, 5e-324, 1.7976931348623157e308, 1e21, -3.0]),
    "decimal": (Decimal, [Decimal("0.1"), Decimal("-12345678901234567890.123456789")]),
    "string": (str, ["", '경간 γ 🌉 "\\\n\x00', "24 m"]),
    "date": (date, [date(2024, 2, 29), date.min, date.max]),
    "time": (time, [time(0), time(23, 59, 59, 999_999)]),
    "datetime": (datetime, [datetime(2024, 2, 29, 1, 2, 3, 4, timezone(timedelta(hours=9)))]),
    "duration": (timedelta, [timedelta(0), timedelta(days=400, microseconds=1), timedelta(seconds=-1.5)]),
    "literal": (Literal["pinned", "fixed"], ["fixed"]),
    "enum": (Grade, [Grade.HIGH]),
    "nullable": (float | None, [None, 1.0]),
    "list": (list[list[int | None]], [[], [[2**53 + 1, None], []]]),
    "record": (Stage, [Stage(begins=date(2025, 1, 1), heaviest=CRANE, loads=[CRANE])]),
    "table": (px.Table[Load], [[], [Load(name="wind", F_k=3.5, factor=0.9), CRANE]]),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_value_comes_back_as_it_was_sent(client, name):
    kind, samples = SAMPLES[name]
    flow = flow_of(echo_of(kind), x=kind)
    for sample in samples:
        returned = out(client.run(flow, x=sample))
        assert (returned, type(returned)) == (sample, type(sample))


def test_integers_that_share_a_double_have_different_input_digests(client):
    flow = flow_of(echo_of(int), x=int)
    digests = [client.run(flow, x=x).to_dict()["inputDigest"] for x in (2**53, 2**53 + 1, 2**53)]
    assert digests[0] == digests[2] != digests[1]


def test_rows_may_be_dicts_that_leave_out_defaults(client):
    flow = flow_of(echo_of(px.Table[Load]), x=px.Table[Load])
    assert out(client.run(flow, x=[{"name": "crane", "F_k": "120000 N"}])) == [CRANE]


def test_two_rows_with_one_key_are_refused(client):
    flow = flow_of(echo_of(px.Table[Load]), x=px.Table[Load])
    [(code, path)] = faults(refusal(client.run, flow, x=[CRANE, CRANE]))
    assert code == "PX_KEY_CONFLICT" and path.startswith("/inputs/x/1")


def test_a_port_is_found_by_its_symbol_or_its_key(client):
    flow = px.Flow("symbols", label="Symbols")
    factor = flow.input("γ_M0", float, description="Partial factor")
    flow.result("M_Ed", flow.node("node", double, inputs={"x": factor}))
    for name in ("γ_M0", "gamma_m0"):
        results = client.run(flow, **{name: 1.5}).wait().results
        assert results.M_Ed == results["m_ed"] == 3.0


@px.function(key="total_load")
def total_load(span: Annotated[float, px.input(unit="m")], load: float = 35.0) -> float:
    return span * load


@pytest.mark.parametrize(
    ("literals", "expected"), [({"span": 2}, 70), ({"span": "2000 mm"}, 70), ({"span": 2, "load": 4.0}, 8)]
)
def test_literals_and_defaults_feed_a_node(client, literals, expected):
    flow = px.Flow("literals", label="Literals")
    flow.result("out", flow.node("node", total_load, inputs=literals))
    assert out(client.run(flow)) == expected


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (24, "m", "mm", 24_000),
        (2, "kN·m", "N*mm", 2e6),
        (2, "kNm", "kN*m", 2),
        (355, "N/mm2", "MPa", 355),
        (1, "in^4", "mm^4", 25.4**4),
        (50, "ksi", "MPa", 50_000 * 4.4482216152605 / 25.4**2),
        (180, "deg", "rad", math.pi),
        (60, "rpm", "rad/s", 2 * math.pi),
        (10, "delta_degC", "delta_degF", 18),
    ],
)
def test_a_binding_converts_within_a_dimension(client, value, source, target, expected):
    assert converted(client, value, source, target) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("source", "target"),
    [("kN*m", "kN"), ("m", None), (None, "m"), ("rpm", "Hz"), ("degC", "degF"), ("ton", "kg")],
)
def test_a_binding_never_guesses_a_unit(client, source, target):
    assert set(codes(refusal(converted, client, 60, source, target))) == {"PX_UNIT_INCOMPATIBLE"}


def test_an_integer_converts_only_exactly(client):
    assert converted(client, 3000, "mm", "m", int) == 3
    assert refusal(converted, client, 3001, "mm", "m", int).code == "PX_UNIT_INCOMPATIBLE"


def test_a_unit_applies_to_each_item_of_a_list(client):
    assert converted(client, [1, 2.5], "m", "mm", list[float]) == [1000, 2500]


@pytest.fixture(scope="module")
def quantity():
    return pint.UnitRegistry().Quantity


def test_what_people_type_is_converted_before_it_is_digested(client, quantity):
    flow = flow_of(echo_of(float, "m"), x=(float, "m"))
    runs = [client.run(flow, x=x) for x in (24, 24.0, "24000 mm", quantity(2400, "cm"))]
    assert [out(run) for run in runs] == [24] * 4
    assert len({run.to_dict()["inputDigest"] for run in runs}) == 1
    assert runs[0].wait().units.out == "m"


def test_60_rpm_is_never_taken_for_hertz(client, quantity):
    flow = flow_of(echo_of(float, "Hz"), x=(float, "Hz"))
    for speed in ("60 rpm", quantity(60, "rpm")):
        assert faults(refusal(client.run, flow, x=speed)) == [("PX_UNIT_INCOMPATIBLE", "/inputs/x")]


def test_a_flow_input_takes_only_its_allowed_values(client):
    flow = px.Flow("bolts", label="Bolts")
    size = flow.input("size", float, description="Diameter", unit="mm", allowed_values=[16, 20])
    flow.result("out", flow.node("node", echo_of(float, "mm"), inputs={"x": size}))
    assert out(client.run(flow, size="2 cm")) == 20
    error = refusal(client.run, flow, size=18)
    assert faults(error) == [("PX_RUN_INPUT_CONSTRAINT_VIOLATION", "/inputs/size")]


def test_a_function_is_never_called_outside_its_allowed_values(client):
    @px.function(key="planes")
    def planes(n: Literal[1, 2]) -> int:
        return n

    assert call(client, planes, n=2) == 2
    assert refusal(call, client, planes, n=3).code == "PX_RUN_INPUT_CONSTRAINT_VIOLATION"
