"""Checks a welded steel I-girder to EN 1993-1-1.

    pxlab run examples/girder/girder.py --inputs examples/girder/inputs.json

`report.py` makes a calculation report of it.

Assumptions:
- The girder is simply supported, doubly symmetric and without holes, and bends about its major axis.
- Its compression flange is restrained along its length, so it cannot buckle laterally.
- Loads act downwards: a uniform load, and a point load at midspan. Self-weight is added here.
- Stiffeners carry the reactions and the point load. They and the welds are designed elsewhere.
- Shear lag, shear deformation and fatigue are neglected. Partial factors have their recommended values.

A class 4 section, or a web that may buckle in shear, needs EN 1993-1-5 and is refused.
"""

import json
from math import sqrt
from pathlib import Path
from typing import Annotated, Literal

from pipelinexlab import px

UNIT_WEIGHT = 78.5  # kN/m^3, EN 1991-1-1 Table A.4
GAMMA_M0 = 1.0  # 6.1
ETA = 1.0  # 6.2.6(3) and (6)
SPAN_OVER_DEFLECTION = 360  # under variable loads; 7.2.1 leaves the limit to the project

Millimetres = Annotated[float, px.input(unit="mm")]
Stress = Annotated[float, px.input(unit="MPa")]
Ratio = Annotated[float, px.input(description="Demand over capacity")]


@px.record
class Plates:
    """The web, between the flanges, and each of the two flanges."""

    h_w: Millimetres
    t_w: Millimetres
    b_f: Millimetres
    t_f: Millimetres


@px.record(row_key="name")
class LoadCase:
    """Characteristic loads, and the factors that combine them."""

    name: str
    g_k: Annotated[float, px.input(unit="kN/m", description="Permanent, without self-weight")]
    q_k: Annotated[float, px.input(unit="kN/m", description="Variable, uniform")]
    F_k: Annotated[float, px.input(unit="kN", description="Variable, at midspan")] = 0.0
    gamma_G: float = 1.35
    gamma_Q: float = 1.5


@px.record(row_key="case")
class DesignLoad:
    """A case's factored loads, with the self-weight, and their effects."""

    case: str
    w_d: Annotated[float, px.result(unit="kN/m")]
    F_d: Annotated[float, px.result(unit="kN")]
    M: Annotated[float, px.result(unit="kN*m")]
    V: Annotated[float, px.result(unit="kN")]


@px.record(row_key="check")
class Utilisation:
    check: str
    clause: str
    case: str
    ratio: float


class Properties(px.Results):
    A: Annotated[float, px.result(unit="mm^2")]
    I_y: Annotated[float, px.result(unit="mm^4")]
    W_el: Annotated[float, px.result(unit="mm^3")]
    W_pl: Annotated[float, px.result(unit="mm^3")]
    workings: px.Trace


def sizes(plates: Plates) -> dict[str, tuple[float, str]]:
    """For the steps of a trace."""
    return {name: (getattr(plates, name), "mm") for name in ("h_w", "t_w", "b_f", "t_f")}


@px.function(key="section_properties")
def section_properties(plates: Plates) -> Properties:
    """Gross properties about the major axis, without the welds."""
    h_w, t_w, b_f, t_f = plates.h_w, plates.t_w, plates.b_f, plates.t_f
    if min(h_w, t_w, t_f) <= 0 or b_f <= t_w:
        raise ValueError("plate sizes must be positive, and the flanges wider than the web is thick")
    trace, given = px.Trace(), sizes(plates)
    h = trace.step("h", "h_w + 2 * t_f", h_w + 2 * t_f, unit="mm", values=given)
    A = 2 * b_f * t_f + h_w * t_w
    trace.step("A", "2 * b_f * t_f + h_w * t_w", A, unit="mm^2", values=given)
    I_y = (b_f * h**3 - (b_f - t_w) * h_w**3) / 12
    trace.step("I_y", "(b_f * h^3 - (b_f - t_w) * h_w^3) / 12", I_y, unit="mm^4", values={**given, "h": h})
    W_el = trace.step("W_el", "2 * I_y / h", 2 * I_y / h, unit="mm^3", values={"I_y": I_y, "h": h})
    W_pl = b_f * t_f * (h_w + t_f) + t_w * h_w**2 / 4
    trace.step("W_pl", "b_f * t_f * (h_w + t_f) + t_w * h_w^2 / 4", W_pl, unit="mm^3", values=given)
    return Properties(A=A, I_y=I_y, W_el=W_el, W_pl=W_pl, workings=trace)


def epsilon(f_y: float) -> float:
    if not 215 <= f_y <= 460:
        raise ValueError(f"f_y = {f_y:g} MPa is outside the grades S235 to S460 of Table 3.1")
    return sqrt(235 / f_y)


def class_of(part: str, c_over_t: float, limits: list[float]) -> int:
    for number, limit in enumerate(limits, start=1):
        if c_over_t <= limit:
            return number
    raise ValueError(f"the {part} is class 4 (c/t = {c_over_t:.1f} > {limits[-1]:.1f}); see EN 1993-1-5")


@px.function(key="classify")
def classify(plates: Plates, f_y: Stress) -> int:
    """The class of the cross-section in bending, Table 5.2."""
    eps = epsilon(f_y)
    outstand = (plates.b_f - plates.t_w) / 2
    return max(
        class_of("flange", outstand / plates.t_f, [9 * eps, 10 * eps, 14 * eps]),
        class_of("web", plates.h_w / plates.t_w, [72 * eps, 83 * eps, 124 * eps]),
    )


class Actions(px.Results):
    M_Ed: Annotated[float, px.result(unit="kN*m")]
    V_Ed: Annotated[float, px.result(unit="kN")]
    moment_case: str
    shear_case: str
    loads: px.Table[DesignLoad]
    workings: px.Trace


@px.function(key="design_actions")
def design_actions(
    span: Annotated[float, px.input(unit="m")],
    A: Annotated[float, px.input(unit="m^2")],
    cases: px.Table[LoadCase],
) -> Actions:
    """The largest midspan moment and support shear of all load cases."""
    if span <= 0 or not cases:
        raise ValueError("the girder needs a positive span and at least one load case")
    loads = []
    for case in cases:
        if min(case.g_k, case.q_k, case.F_k) < 0:
            raise ValueError(f"the case {case.name!r} has an upward load, which this check does not cover")
        w_d = case.gamma_G * (case.g_k + UNIT_WEIGHT * A) + case.gamma_Q * case.q_k
        F_d = case.gamma_Q * case.F_k
        M, V = w_d * span**2 / 8 + F_d * span / 4, w_d * span / 2 + F_d / 2
        loads.append(DesignLoad(case=case.name, w_d=w_d, F_d=F_d, M=M, V=V))
    bent, sheared, trace = max(loads, key=lambda it: it.M), max(loads, key=lambda it: it.V), px.Trace()
    for symbol, formula, load, effect, unit, place in (
        ("M_Ed", "w_d * L^2 / 8 + F_d * L / 4", bent, bent.M, "kN*m", "At midspan"),
        ("V_Ed", "w_d * L / 2 + F_d / 2", sheared, sheared.V, "kN", "At the supports"),
    ):
        given = {"w_d": (load.w_d, "kN/m"), "F_d": (load.F_d, "kN"), "L": (span, "m")}
        trace.step(
            symbol, formula, effect, unit=unit, values=given, description=f"{place}, under {load.case}"
        )
    return Actions(
        M_Ed=bent.M,
        V_Ed=sheared.V,
        moment_case=bent.case,
        shear_case=sheared.case,
        loads=loads,
        workings=trace,
    )


# The resistances are worked in N and mm. Each binding converts from the unit of its source.


class Shear(px.Results):
    V_Rd: Annotated[float, px.result(unit="N")]
    ratio: float
    check: px.Check
    workings: px.Trace


@px.function(key="check_shear")
def check_shear(plates: Plates, f_y: Stress, V_Ed: Annotated[float, px.input(unit="N")]) -> Shear:
    """Plastic shear resistance, 6.2.6."""
    slenderness, limit = plates.h_w / plates.t_w, 72 * epsilon(f_y) / ETA
    if slenderness > limit:
        raise ValueError(
            f"the web needs a shear buckling check (h_w/t_w = {slenderness:.1f} > {limit:.1f}); "
            "thicken it, or see EN 1993-1-5"
        )
    V_Rd = ETA * plates.h_w * plates.t_w * f_y / sqrt(3) / GAMMA_M0
    trace, formula = px.Trace(), "eta * h_w * t_w * f_y / (sqrt(3) * gamma_M0)"
    given = {**sizes(plates), "f_y": (f_y, "MPa")}
    trace.step("V_Rd", formula, V_Rd / 1e3, unit="kN", values={**given, "eta": ETA, "gamma_M0": GAMMA_M0})
    check = px.check(V_Ed / 1e3, V_Rd / 1e3, clause="6.2.6", unit="kN")
    return Shear(V_Rd=V_Rd, ratio=check.utilization, check=check, workings=trace)


class Bending(px.Results):
    M_Rd: Annotated[float, px.result(unit="N*mm")]
    ratio: float
    check: px.Check
    workings: px.Trace


@px.function(key="check_bending")
def check_bending(
    plates: Plates,
    f_y: Stress,
    section_class: int,
    W_el: Annotated[float, px.input(unit="mm^3")],
    W_pl: Annotated[float, px.input(unit="mm^3")],
    M_Ed: Annotated[float, px.input(unit="N*mm")],
    shear_ratio: Ratio,
) -> Bending:
    """Bending resistance, 6.2.5, reduced for shear to 6.2.8.

    On the safe side, the largest shear is taken to act together with the largest moment.
    """
    modulus, W = ("W_pl", W_pl) if section_class <= 2 else ("W_el", W_el)
    rho = (2 * min(shear_ratio, 1) - 1) ** 2 if shear_ratio > 0.5 else 0
    M_Rd = (W - rho * plates.t_w * plates.h_w**2 / 4) * f_y / GAMMA_M0
    trace, reduced = px.Trace(), f"({modulus} - rho * t_w * h_w^2 / 4)" if rho else modulus
    trace.step(
        "M_Rd",
        f"{reduced} * f_y / gamma_M0",
        M_Rd / 1e6,
        unit="kN*m",
        values={**sizes(plates), modulus: (W, "mm^3"), "f_y": (f_y, "MPa"), "rho": rho, "gamma_M0": GAMMA_M0},
        description=f"Class {section_class}, {'reduced' if rho else 'with no reduction'} for shear",
    )
    check = px.check(M_Ed / 1e6, M_Rd / 1e6, clause="6.2.5", unit="kN*m")
    return Bending(M_Rd=M_Rd, ratio=check.utilization, check=check, workings=trace)


class Deflection(px.Results):
    delta: Annotated[float, px.result(unit="m")]
    ratio: float
    case: str
    check: px.Check
    workings: px.Trace


@px.function(key="check_deflection")
def check_deflection(
    span: Annotated[float, px.input(unit="m")],
    I_y: Annotated[float, px.input(unit="m^4")],
    cases: px.Table[LoadCase],
    E: Annotated[float, px.input(unit="kN/m^2")],
) -> Deflection:
    """Midspan deflection under the characteristic variable loads, 7.2.1."""

    def sag(case: LoadCase) -> float:
        return (5 * case.q_k * span**4 / 384 + case.F_k * span**3 / 48) / (E * I_y)

    case, trace = max(cases, key=sag), px.Trace()
    given = {"q_k": (case.q_k, "kN/m"), "F_k": (case.F_k, "kN"), "L": (span, "m")}
    given |= {"E": (E / 1e6, "GPa"), "I_y": (I_y, "m^4")}
    formula = "5 * q_k * L^4 / (384 * E * I_y) + F_k * L^3 / (48 * E * I_y)"
    trace.step("delta", formula, 1e3 * sag(case), unit="mm", values=given, description=f"Under {case.name}")
    limit = 1e3 * span / SPAN_OVER_DEFLECTION
    trace.step("delta_lim", f"L / {SPAN_OVER_DEFLECTION}", limit, unit="mm", values=given)
    check = px.check(trace["delta"], limit, clause="7.2.1", unit="mm")
    return Deflection(delta=sag(case), ratio=check.utilization, case=case.name, check=check, workings=trace)


class Summary(px.Results):
    checks: px.Table[Utilisation]
    governing: str
    verdict: Literal["pass", "fail"]


@px.function(key="summarise")
def summarise(
    bending: Ratio, bending_case: str, shear: Ratio, shear_case: str, deflection: Ratio, deflection_case: str
) -> Summary:
    """Finds the check and the load case that govern."""
    checks = [
        Utilisation(check="bending", clause="6.2.5", case=bending_case, ratio=bending),
        Utilisation(check="shear", clause="6.2.6", case=shear_case, ratio=shear),
        Utilisation(check="deflection", clause="7.2.1", case=deflection_case, ratio=deflection),
    ]
    worst = max(checks, key=lambda row: row.ratio)
    return Summary(
        checks=checks,
        governing=f"{worst.check} under {worst.case}",
        verdict="pass" if worst.ratio <= 1 else "fail",
    )


flow = px.Flow("girder_check", label="Welded I-girder to EN 1993-1-1")
span = flow.input("span", float, description="Distance between the bearings", unit="m")
f_y = flow.input("f_y", float, description="Yield strength of the thickest plate", unit="MPa")
plates = flow.input("plates", Plates, description="Plate sizes")
cases = flow.input("cases", px.Table[LoadCase], description="Load cases")

section = flow.node("section", section_properties, inputs={"plates": plates})
classification = flow.node("classification", classify, inputs={"plates": plates, "f_y": f_y})
actions = flow.node("actions", design_actions, inputs={"span": span, "A": section.results.A, "cases": cases})
shear = flow.node("shear", check_shear, inputs={"plates": plates, "f_y": f_y, "V_Ed": actions.results.V_Ed})
bending = flow.node(
    "bending",
    check_bending,
    inputs={
        "plates": plates,
        "f_y": f_y,
        "section_class": classification,
        "W_el": section.results.W_el,
        "W_pl": section.results.W_pl,
        "M_Ed": actions.results.M_Ed,
        "shear_ratio": shear.results.ratio,
    },
)
deflection = flow.node(
    "deflection",
    check_deflection,
    inputs={"span": span, "I_y": section.results.I_y, "cases": cases, "E": "210 GPa"},
)
summary = flow.node(
    "summary",
    summarise,
    inputs={
        "bending": bending.results.ratio,
        "bending_case": actions.results.moment_case,
        "shear": shear.results.ratio,
        "shear_case": actions.results.shear_case,
        "deflection": deflection.results.ratio,
        "deflection_case": deflection.results.case,
    },
)
flow.group("ultimate", [actions, shear, bending], label="Ultimate limit state")

flow.result("section_class", classification, description="Cross-section class")
flow.result("I_y", section.results.I_y, unit="cm^4", description="Second moment of area")
flow.result("M_Ed", actions.results.M_Ed, description="Design moment")
flow.result("M_Rd", bending.results.M_Rd, unit="kN*m", description="Bending resistance")
flow.result("V_Ed", actions.results.V_Ed, description="Design shear")
flow.result("V_Rd", shear.results.V_Rd, unit="kN", description="Shear resistance")
flow.result("delta", deflection.results.delta, unit="mm", description="Deflection under variable loads")
flow.result("checks", summary.results.checks, description="Utilisation of each check")
flow.result("governing", summary.results.governing, description="Governing check and load case")
flow.result("verdict", summary.results.verdict, description="Whether every check passes")
flow.viewer("outcome", ["checks", "governing", "verdict"])

if __name__ == "__main__":
    inputs = json.loads(Path(__file__).with_name("inputs.json").read_text(encoding="utf-8"))
    results = px.Client().run(flow, **inputs).wait().results
    for row in results.checks:
        print(f"{row.check:<12}{row.ratio:.2f}  {row.case}")
    print(f"{results.verdict}: {results.governing} governs")
