"""Analyses a portal frame with PyNite, and draws its bending moments.

    pxlab dependency add PyNiteFEA
    pxlab run examples/frame_analysis/frame.py --inputs examples/frame_analysis/inputs.json --out results

The frame is plane and linear elastic, with pinned feet and one section throughout. The beam carries a uniform
load, and the wind pushes on the left knee.
"""

from typing import Annotated, Any

import numpy as np
from matplotlib.figure import Figure
from Pynite import FEModel3D

from pipelinexlab import px

E = 210e6  # kN/m^2
AREA, INERTIA = 84.5e-4, 23130e-8  # m^2 and m^4, of an IPE 400
MEMBERS = {"left": ("A", "B"), "beam": ("B", "C"), "right": ("C", "D")}
STATIONS = 41

Metres = Annotated[float, px.input(unit="m")]


class Moments(px.Results):
    midspan: Annotated[float, px.result(unit="kN*m", description="Sagging")]
    knee: Annotated[float, px.result(unit="kN*m", description="Hogging, at the worse knee")]
    diagram: Annotated[px.Artifact, px.result(description="Drawn on the tension side")]


def solved(corners: dict[str, tuple[float, float]], load: float, wind: float) -> Any:
    model = FEModel3D()
    model.add_material("steel", E, E / 2.6, 0.3, 0)
    model.add_section("section", AREA, INERTIA, INERTIA, INERTIA)
    for name, (x, y) in corners.items():
        model.add_node(name, x, y, 0)
        model.def_support(name, y == 0, y == 0, True, True, True, False)
    for name, (start, end) in MEMBERS.items():
        model.add_member(name, start, end, "steel", "section")
    model.add_member_dist_load("beam", "FY", -load, -load)
    model.add_node_load("B", "FX", wind)
    model.analyze_linear()
    return model


def drawn(model: Any, corners: dict[str, tuple[float, float]]) -> Figure:
    figure = Figure(figsize=(7, 4.5))
    axes = figure.subplots()
    moments = {name: model.members[name].moment_array("Mz", STATIONS)[1] for name in MEMBERS}
    scale = corners["C"][0] / 6 / (max(np.abs(values).max() for values in moments.values()) or 1)
    for name, ends in MEMBERS.items():
        axis = np.linspace(corners[ends[0]], corners[ends[1]], STATIONS)
        # A positive moment stretches the side that the member's own y axis points to.
        curve = axis + scale * np.outer(moments[name], model.members[name].T()[1, :2])
        axes.fill(*np.vstack([axis, curve[::-1]]).T, color="tab:blue", alpha=0.3)
        axes.plot(*axis.T, color="black")
        peak = np.abs(moments[name]).argmax()
        axes.annotate(f"{abs(moments[name][peak]):.0f}", curve[peak])
    axes.set(title="Bending moment (kN·m)", xlabel="m", aspect="equal")
    return figure


@px.function(key="portal_frame")
def portal_frame(
    span: Metres,
    height: Metres,
    load: Annotated[float, px.input(unit="kN/m")],
    wind: Annotated[float, px.input(unit="kN")],
) -> Moments:
    corners = {"A": (0.0, 0.0), "B": (0.0, height), "C": (span, height), "D": (span, 0.0)}
    model = solved(corners, load, wind)
    beam = model.members["beam"]
    return Moments(
        midspan=-beam.moment("Mz", span / 2),
        knee=max(beam.moment("Mz", 0), beam.moment("Mz", span)),
        diagram=px.Artifact.from_figure(drawn(model, corners)),
    )


flow = px.Flow("frame_analysis", label="Portal frame")
sizes = {name: flow.input(name, float, unit="m") for name in ("span", "height")}
loads = {"load": flow.input("load", float, unit="kN/m"), "wind": flow.input("wind", float, unit="kN")}
frame = flow.node("frame", portal_frame, inputs=sizes | loads)
flow.result("midspan", frame.results.midspan)
flow.result("knee", frame.results.knee)
flow.result("diagram", frame.results.diagram)
