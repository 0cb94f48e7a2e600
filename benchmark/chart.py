"""Draws the ratios that have a target."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from findings import Row
from matplotlib.figure import Figure
from tables import speed

MET, MISSED = "#0072b2", "#e69f00"


def draw(rows: Sequence[Row], file: Path) -> None:
    """On a white ground of its own, so that a dark page shows it as a light one does."""
    figure = Figure(figsize=(10, 1.1 + 0.3 * len(rows)), layout="constrained", facecolor="white")
    axes = figure.subplots()
    places, ratios, targets = range(len(rows)), [row.ratio for row in rows], [row.target or 1 for row in rows]
    colours = [MET if ratio >= target else MISSED for ratio, target in zip(ratios, targets, strict=True)]
    axes.barh(places, [ratio - 1 for ratio in ratios], left=1, height=0.6, color=colours)
    axes.scatter(
        targets, places, marker="|", s=220, color="black", label="Target; an orange bar misses it", zorder=3
    )
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set(xscale="log", xlabel="The peer's median time over ours", ylim=(len(rows) - 0.5, -0.5))
    axes.use_sticky_edges = False
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(places, [f"{row.measure} ({row.peer})".replace("`", "") for row in rows])
    axes.secondary_yaxis("right").set_yticks(places, list(map(speed, ratios)))
    figure.legend(loc="outside lower left", frameon=False)
    # The same figures make the same file, and text stays text.
    with matplotlib.rc_context({"svg.hashsalt": "benchmark", "svg.fonttype": "none"}):
        figure.savefig(file, metadata={"Date": None})
