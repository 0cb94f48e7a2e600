"""Places a graph's boxes in layers from left to right, and routes its links between them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from .graph import Graph
from .ordering import Neighbours, untangled

_MARGIN = 4
_LAYER_GAP = 46
_BOX_GAP = 12
_PASSES = 40
_STRAIGHTNESS = 6

Point = tuple[float, float]


class Place(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Layout(NamedTuple):
    width: float
    height: float
    places: list[Place]
    routes: dict[tuple[int, int], list[Point]]
    """For each link, from its source's right side to its target's left side."""


def depths(graph: Graph) -> list[int]:
    """Each box's layer. Inputs have the first to themselves, and results the last."""
    targets: list[list[int]] = [[] for _ in graph.boxes]
    sources = [0] * len(graph.boxes)
    for source, target in graph.links:
        targets[source].append(target)
        sources[target] += 1
    kinds = [box.kind for box in graph.boxes]
    first = int("input" in kinds)
    depth = [0 if kind == "input" else first for kind in kinds]
    waiting = list(sources)
    order = [box for box, count in enumerate(waiting) if not count]
    # The list grows as it is read, into an order in which every box follows its sources.
    for box in order:
        for target in targets[box]:
            depth[target] = max(depth[target], depth[box] + 1)
            waiting[target] -= 1
            if not waiting[target]:
                order.append(target)
    last = 1 + max((at for at, kind in zip(depth, kinds, strict=True) if kind != "result"), default=-1)
    depth = [last if kind == "result" else at for at, kind in zip(depth, kinds, strict=True)]
    # A Node with no sources, such as a constant, belongs beside what it feeds.
    for box in order:
        if kinds[box] != "input" and not sources[box] and targets[box]:
            depth[box] = min(depth[target] for target in targets[box]) - 1
    return depth


def lay_out(graph: Graph, sizes: Sequence[tuple[float, float]]) -> Layout:
    """`sizes` has the width and height that each box needs."""
    depth = depths(graph)
    # A link that skips a layer gets a lane in it, so that it passes behind no box. Lanes are numbered after
    # the boxes, and the links from one source share them.
    lanes: dict[tuple[int, int], int] = {}
    chains = {}
    for source, target in graph.links:
        skipped = range(depth[source] + 1, depth[target])
        through = [lanes.setdefault((source, at), len(sizes) + len(lanes)) for at in skipped]
        chains[source, target] = [source, *through, target]
    depth += [at for _, at in lanes]
    heights = [height for _, height in sizes] + [0.0] * len(lanes)

    left: list[list[int]] = [[] for _ in depth]
    right: list[list[int]] = [[] for _ in depth]
    for before, after in dict.fromkeys(step for chain in chains.values() for step in pairwise(chain)):
        left[after].append(before)
        right[before].append(after)
    layers: list[list[int]] = [[] for _ in range(max(depth) + 1)]
    for item, at in enumerate(depth):
        layers[at].append(item)
    layers = untangled(layers, left, right)

    # A lane keeps level with its source's other lanes, so that a long link runs straight and not in steps.
    pulls = [[*before, *after] for before, after in zip(left, right, strict=True)]
    for lane in lanes.values():
        pulls[lane] += [other for other in pulls[lane] if other >= len(sizes)] * _STRAIGHTNESS
    middles = _middles(layers, heights, pulls)
    widths = [max((sizes[item][0] for item in layer if item < len(sizes)), default=0) for layer in layers]
    xs = list(accumulate((width + _LAYER_GAP for width in widths), initial=float(_MARGIN)))

    def route(chain: list[int]) -> list[Point]:
        *passed, target = chain
        points = [(xs[depth[item]] + dx, middles[item]) for item in passed for dx in (0, widths[depth[item]])]
        # Links arrive side by side, in the order that they come from.
        arrivals = sorted(left[target], key=middles.__getitem__)
        spacing = min(9, (heights[target] - 6) / len(arrivals))
        offset = (arrivals.index(passed[-1]) - (len(arrivals) - 1) / 2) * spacing
        return [*points[1:], (xs[depth[target]], middles[target] + offset)]

    return Layout(
        xs[-1] - _LAYER_GAP + _MARGIN,
        max(middle + height / 2 for middle, height in zip(middles, heights, strict=True)) + _MARGIN,
        [
            Place(xs[depth[box]], middles[box] - height / 2, widths[depth[box]], height)
            for box, (_, height) in enumerate(sizes)
        ],
        {link: route(chain) for link, chain in chains.items()},
    )


def _middles(layers: list[list[int]], heights: list[float], pulls: Neighbours) -> list[float]:
    """The height of each item's middle: as level with those that pull it as its layer's order allows."""
    middles = [0.0] * len(heights)
    for turn in range(_PASSES):
        for layer in layers[::-1] if turn % 2 else layers:
            wanted = [fmean([middles[other] for other in pulls[item]] or [middles[item]]) for item in layer]
            gaps = [(heights[upper] + heights[lower]) / 2 + _BOX_GAP for upper, lower in pairwise(layer)]
            for item, middle in zip(layer, _spread(wanted, gaps), strict=True):
                middles[item] = middle
    top = min(middle - height / 2 for middle, height in zip(middles, heights, strict=True))
    return [middle - top + _MARGIN for middle in middles]


def _spread(wanted: list[float], gaps: list[float]) -> list[float]:
    """The positions nearest to `wanted` that keep their order and `gaps`. Those that touch move as one."""
    offsets = list(accumulate(gaps, initial=0.0))
    runs: list[tuple[float, int]] = []
    for position, offset in zip(wanted, offsets, strict=False):
        total, count = position - offset, 1
        while runs and runs[-1][0] / runs[-1][1] > total / count:
            above = runs.pop()
            total, count = total + above[0], count + above[1]
        runs.append((total, count))
    starts = [total / count for total, count in runs for _ in range(count)]
    return [start + offset for start, offset in zip(starts, offsets, strict=False)]
