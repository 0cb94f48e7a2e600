"""The Flows that the browser tests of forms, values, Runs and Batches share."""

import time
from datetime import date, datetime, timedelta
from datetime import time as time_of_day
from decimal import Decimal
from typing import Annotated, Literal

from studio_support import MARKUP

from pipelinexlab import px

FIGURE = f"""<svg xmlns="http://www.w3.org/2000/svg" width="320" height="90" onload="alert(1)">
<script>alert(1)</script><path d="M20 20 Q160 130 300 20" fill="none" stroke="#2f5fd0" stroke-width="2"/>
<path d="M20 20 H300" stroke="#444" stroke-width="4"/><desc>{MARKUP.replace("<", "&lt;")}</desc></svg>"""


@px.record
class Section:
    b: Annotated[float, px.input(unit="mm")]
    h: Annotated[float, px.input(unit="mm")]


@px.record(row_key="name")
class Load:
    name: str
    w: Annotated[float, px.input(unit="kN/m")]
    live: bool = False


@px.record
class Station:
    x: Annotated[float, px.input(unit="m")]
    M: Annotated[float, px.input(unit="kN*m")]
    V: Annotated[float, px.input(unit="kN")]


def echo(key, **inputs):
    """A Flow that returns its inputs. Each is a type, or a type and the options of `flow.input`."""
    flow = px.Flow(key, label=key.capitalize())
    for name, declared in inputs.items():
        kind, options = declared if isinstance(declared, tuple) else (declared, {})
        flow.result(name, flow.input(name, kind, **{"description": ""} | options))
    return flow


kinds = echo(
    "kinds",
    braced=bool,
    bolts=int,
    span=(float, {"unit": "m", "description": "Clear span"}),
    price=Decimal,
    note=str,
    poured=date,
    shift=time_of_day,
    tested=datetime,
    curing=timedelta,
    state=Literal["uls", "sls"],
    lanes=(int, {"allowed_values": [2, 3]}),
    camber=(float | None, {"unit": "mm"}),
    section=Section,
    forces=(list[float], {"unit": "kN"}),
    loads=px.Table[Load],
    drawing=px.Artifact,
    basis=px.Evidence,
    working=px.Trace,
)


class Effects(px.Results):
    moment: Annotated[float, px.result(unit="kN*m", description="Midspan moment")]
    working: px.Trace
    figure: px.Artifact


@px.function(key="effects")
def effects(
    span: Annotated[float, px.input(unit="m")], w: Annotated[float, px.input(unit="kN/m")]
) -> Effects:
    print(f"span is {span} m")
    if span <= 0:
        raise ValueError(f"a span of {span} m carries nothing")
    trace, given = px.Trace(), {"w": (w, "kN/m"), "L": (span, "m")}
    moment = trace.step(
        "M", "w * L^2 / 8", w * span**2 / 8, unit="kN*m", values=given, description="At midspan"
    )
    figure = px.Artifact.from_bytes(FIGURE.encode(), media_type="image/svg+xml")
    return Effects(moment=moment, working=trace, figure=figure)


@px.function(key="bending")
def bending(moment: Annotated[float, px.input(unit="kN*m")]) -> px.Check:
    return px.check(moment, 3000.0, clause="6.2.5", unit="kN*m")


girder = px.Flow("girder", label="Girder design")
_effects = girder.node(
    "effects",
    effects,
    inputs={
        "span": girder.input("span", float, description="Clear span", unit="m"),
        "w": girder.input("w", float, description="Line load", unit="kN/m"),
    },
)
girder.result("moment", _effects.results.moment)
girder.result("bending", girder.node("check", bending, inputs={"moment": _effects.results.moment}))
girder.result("working", _effects.results.working)
girder.result("figure", _effects.results.figure)


@px.function(key="stations")
def stations(count: int) -> px.Table[Station]:
    return [Station(x=n, M=n * (count - n) / 2, V=count / 2 - n) for n in range(count)]


@px.function(key="pause")
def pause(seconds: float) -> float:
    print("settling", flush=True)
    px.progress(0.4, "Consolidating")
    time.sleep(seconds)
    return seconds


@px.function(key="shout")
def shout(text: str) -> str:
    print(text)
    px.progress(0.5, text)
    raise ValueError(text)
