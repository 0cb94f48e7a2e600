"""The calculation report of the girder check. It writes girder.pdf.

python examples/girder/report.py
pxlab report run girder --set span=18 --out girder.pdf
"""

import json
from pathlib import Path
from typing import Annotated

import girder
from girder import DesignLoad, LoadCase, Plates, Utilisation, flow

from pipelinexlab import px

COLOURS = ("#1d3f66", "#c2611c", "#4b8a5a", "#7a4f9a")


@px.function(key="draw_moments")
def draw_moments(
    span: Annotated[float, px.input(unit="m")],
    loads: px.Table[DesignLoad],
    M_Rd: Annotated[float, px.input(unit="kN*m")],
) -> px.Artifact:
    """Each case's bending moment along the span, beside the resistance."""
    from html import escape

    scale = 140 / max(M_Rd, *(load.M for load in loads))

    def point(x: float, moment: float) -> str:
        return f"{20 + 400 * x / span:.1f},{24 + scale * moment:.1f}"

    def label(x: float, y: float, text: str, colour: str = "#56616c", anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y:.1f}" fill="{colour}" text-anchor="{anchor}">{escape(text)}</text>'

    parts = [
        f'<polyline points="{point(0, 0)} {point(span, 0)}" stroke="#16202a" stroke-width="2"/>',
        f'<polyline points="{point(0, M_Rd)} {point(span, M_Rd)}" stroke="#b3261e" stroke-dasharray="5 3"/>',
        label(430, 28 + scale * M_Rd, f"Resistance, {M_Rd:.0f} kN·m", "#b3261e"),
        *(label(20 + 100 * n, 16, f"{span * n / 4:g} m", anchor="middle") for n in range(5)),
    ]
    for index, load in enumerate(loads):
        colour, places = COLOURS[index % len(COLOURS)], [span * n / 40 for n in range(41)]
        points = (point(x, (load.w_d * x * (span - x) + load.F_d * min(x, span - x)) / 2) for x in places)
        parts.append(
            f'<polyline points="{" ".join(points)}" fill="none" stroke="{colour}" stroke-width="1.4"/>'
        )
        parts.append(label(430, 40 + 16 * index, f"{load.case}, {load.M:.0f} kN·m", colour))
    frame = (
        'width="580" height="176" viewBox="0 0 580 176" font-family="Libertinus Serif, serif" font-size="13"'
    )
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(parts)}</svg>'
    return px.Artifact.from_bytes(svg.encode(), "image/svg+xml")


# The report shows more of the Flow than its own results do.
drawn = {"span": girder.span, "loads": girder.actions.results.loads, "M_Rd": girder.bending.results.M_Rd}
flow.result("moments", flow.node("diagram", draw_moments, inputs=drawn))
flow.result("loads", girder.actions.results.loads)
flow.result("section_workings", girder.section.results.workings)
flow.result("actions_workings", girder.actions.results.workings)
for name, node in ("shear", girder.shear), ("bending", girder.bending), ("deflection", girder.deflection):
    flow.result(f"{name}_workings", node.results.workings)
    flow.result(f"{name}_check", node.results.check)

given = json.loads(Path(__file__).with_name("inputs.json").read_text(encoding="utf-8"))
client = px.Client()
report = px.Report(
    "girder",
    title="Welded plate girder G1",
    description="Resistance and deflection of a simply supported I-girder, to EN 1993-1-1",
    client=client,
)
report.set_settings(project="Plant room floor", document_number="CALC-S-014", issue="A")
check = report.connect_flow("check", flow)

summary = report.section("summary")
verdict = summary.result_slot("verdict", check.results.verdict, label="All checks")
governing = summary.result_slot("governing", str, label="Governed by")
check.show("verdict", at=verdict)
check.show("governing", at=governing)
check.show(
    "checks", at=summary.result_table("checks", Utilisation, label="Utilisation", significant_figures=3)
)

basis = report.section("basis", title="Design basis")
basis.bullets(
    "assumptions",
    [
        "The girder is simply supported, doubly symmetric and without holes, and bends about its major axis.",
        "Its compression flange is restrained along its length, so it cannot buckle laterally.",
        "Stiffeners carry the reactions and the point load. They and the welds are designed elsewhere.",
        "Shear lag, shear deformation and fatigue are neglected. Partial factors are as recommended.",
    ],
)
check.bind(basis.value("span", given["span"], unit="m", label="Span", symbol="L"), to="span")
check.bind(basis.value("f_y", given["f_y"], unit="MPa", label="Yield strength"), to="f_y")
check.bind(basis.value("plates", Plates(**given["plates"]), label="Web and flanges"), to="plates")
check.bind(
    basis.table("cases", [LoadCase(**it) for it in given["cases"]], label="Characteristic loads"), to="cases"
)

properties = report.section("properties", title="Cross-section")
check.show("section_workings", at=properties.result_slot("workings", px.Trace))
check.show("section_class", at=properties.result_slot("section_class", int, label="Class, to Table 5.2"))

actions = report.section("actions", title="Design actions")
actions.text("combination", "Each case is combined with the girder's own weight, at 78.5 kN/m³.")
actions.equation("design_load", "w_d = gamma_G * (g_k + gamma_s * A) + gamma_Q * q_k")
check.show("loads", at=actions.result_table("loads", DesignLoad, label="Design loads and their effects"))
check.show("actions_workings", at=actions.result_slot("workings", px.Trace))
check.show(
    "moments", at=actions.artifact_slot("moments", media_types="image/*", label="Design bending moments")
)

verification = report.section("verification")
for name in "shear", "bending", "deflection":
    part = verification.section(name)
    check.show(f"{name}_workings", at=part.result_slot("workings", px.Trace))
    check.show(f"{name}_check", at=part.result_slot("check", px.Check, label="Check to EN 1993-1-1,"))

if __name__ == "__main__":
    client.run(check).wait()
    report.export_pdf("girder.pdf")
    print(f"{verdict.value}: {governing.value} governs; see girder.pdf")
