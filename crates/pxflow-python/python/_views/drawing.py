"""Draws a Flow's graph as SVG, or sums up one that is too large to read."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, pairwise

from .graph import Box, Graph
from .layout import Place, Point, depths, lay_out
from .markup import Markup, join, tag
from .parts import GREY, MONOSPACE, callout, code, more, table
from .states import BLUE, look, marked, rank
from .text import counted, shortened

_MOST_BOXES = 150
_MOST_LINKS = 400
_MOST_LAYERS = 40
_MOST_TARGETS = 8
_LONGEST_TITLE = 600

# Nothing can measure text here, so it is monospaced: a column is this much of the font's size.
_COLUMN = 0.61
_MOST_COLUMNS = 24
_NAME_SIZE, _DETAIL_SIZE = 12, 10.5
_LEADING = 14
_PADDING = 12
_INNER_OUTLINE = 3
_ARROW = 6
# Past this the drawing scrolls, since its text would be too small.
_SMALLEST_SCALE = 0.75

# Pieces of text, with their font sizes.
_Line = list[tuple[str, float]]


def drawing(graph: Graph, states: Mapping[int, str]) -> str:
    """`states` has the state of each box that has one, by its place in the graph."""
    if not graph.boxes:
        return ""
    if len(graph.boxes) > _MOST_BOXES or len(graph.links) > _MOST_LINKS or max(depths(graph)) >= _MOST_LAYERS:
        return _summary(graph, states)
    lines = [_lines(box, states.get(place)) for place, box in enumerate(graph.boxes)]
    layout = lay_out(graph, list(map(_size, graph.boxes, lines)))
    links = (_link(route, graph.links[link]) for link, route in layout.routes.items())
    boxes = (
        _box(box, layout.places[place], lines[place], states.get(place))
        for place, box in enumerate(graph.boxes)
    )
    width = layout.width
    svg = tag(
        "svg",
        # The opacity is the group's, so that links which share a lane are no darker than one.
        tag("g", *links, fill="none", stroke="currentColor", stroke_width=1.2, opacity=0.5),
        *boxes,
        viewBox=f"0 0 {width:.1f} {layout.height:.1f}",
        role="group",
        aria_label="The Flow's graph, from inputs on the left to results on the right",
        fill="currentColor",
        style=f"display:block;width:100%;height:auto;max-width:{width:.0f}px;"
        f"min-width:{width * _SMALLEST_SCALE:.0f}px;font-family:{MONOSPACE}",
    )
    return tag("div", svg, style="margin-top:10px;max-height:720px;overflow:auto")


def _lines(box: Box, state: str | None) -> list[_Line]:
    """A port has its unit beside its name."""
    name, detail = (_fitted(box.name), _NAME_SIZE), _fitted(box.detail)
    if box.kind in ("input", "result"):
        return [[name, (f" {detail}", _DETAIL_SIZE)] if detail else [name]]
    status = [[(f"{look(state).mark} {_fitted(state)}", _DETAIL_SIZE)]] if state else []
    return [[name], [(detail, _DETAIL_SIZE)], *status]


def _columns(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _fitted(text: str) -> str:
    fitting = sum(end <= _MOST_COLUMNS for end in accumulate(map(_columns, text[: _MOST_COLUMNS + 1])))
    return shortened(text, fitting)


def _size(box: Box, lines: list[_Line]) -> tuple[float, float]:
    widest = max(sum(sum(map(_columns, text)) * size for text, size in line) for line in lines)
    padding = _PADDING + _INNER_OUTLINE * (box.kind == "Subflow")
    return round(widest * _COLUMN) + 2 * padding, (len(lines) - 1) * _LEADING + 2 * padding


def _box(box: Box, place: Place, lines: list[_Line], state: str | None) -> Markup:
    x, y, width, height = place
    is_port = box.kind in ("input", "result")
    colour = look(state).colour if state else GREY if is_port else BLUE
    outlines = [
        tag(
            "rect",
            x=x + inset,
            y=y + inset,
            width=width - 2 * inset,
            height=height - 2 * inset,
            rx=height / 2 if is_port else 6 - inset,
            fill="none" if inset else f"{colour}1f",
            stroke=colour,
            stroke_dasharray="4 3" if state == "not run" else None,
        )
        for inset in ((0, _INNER_OUTLINE) if box.kind == "Subflow" else (0,))
    ]
    texts = [
        tag(
            "text",
            *(
                tag("tspan", text, font_size=size, font_weight=600)
                if size == _NAME_SIZE
                else tag("tspan", text, font_size=size, fill_opacity=0.8)
                for text, size in line
            ),
            x=x + width / 2,
            y=y + height / 2 + _LEADING * (index - (len(lines) - 1) / 2) + _NAME_SIZE / 3,
            text_anchor="middle",
        )
        for index, line in enumerate(lines)
    ]
    return tag("g", tag("title", shortened(box.about, _LONGEST_TITLE)), *outlines, *texts)


def _link(route: list[Point], connections: list[str]) -> Markup:
    tip, level = route[-1]
    path = f"M{route[0][0]:.1f},{route[0][1]:.1f}"
    for (x0, y0), (x1, y1) in pairwise([*route[:-1], (tip - _ARROW, level)]):
        middle = (x0 + x1) / 2
        path += (
            f"H{x1:.1f}" if y0 == y1 else f"C{middle:.1f},{y0:.1f} {middle:.1f},{y1:.1f} {x1:.1f},{y1:.1f}"
        )
    # An SVG marker would need an id, which another output on the page could also have.
    arrow = f"{tip:.1f},{level:.1f} {tip - _ARROW:.1f},{level - 3:.1f} {tip - _ARROW:.1f},{level + 3:.1f}"
    return tag(
        "g",
        tag("title", shortened("\n".join(connections), _LONGEST_TITLE)),
        tag("path", d=path),
        # A line this thin is hard to point at.
        tag("path", d=path, stroke="transparent", stroke_width=8),
        tag("polygon", points=arrow, fill="currentColor", stroke="none"),
    )


def _summary(graph: Graph, states: Mapping[int, str]) -> Markup:
    inner = {place: box for place, box in enumerate(graph.boxes) if box.kind in ("Node", "Subflow")}
    depth = depths(graph)
    layers = len({depth[place] for place in inner})
    connections = sum(map(len, graph.links.values()))
    size = (
        f"{counted(len(inner), 'Node')} in {counted(layers, 'layer')}, {counted(connections, 'connection')}"
    )
    targets = Counter(box.detail for box in inner.values())
    rows = ([code(target), f"{count:,}"] for target, count in targets.most_common(_MOST_TARGETS))
    by_state = sorted(Counter(states.values()).items(), key=lambda item: rank(item[0]))
    tally = (marked(state, f"{count:,} {state}") for state, count in by_state)
    return callout(
        GREY,
        tag("div", f"Too large to draw: {size}."),
        tag("div", join(tally, " · ")),
        table(["Target", "Nodes"], rows, numeric=[1]),
        more(len(targets) - _MOST_TARGETS, "target"),
    )
