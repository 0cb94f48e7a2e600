"""Orders each layer of a layered graph, so that few of its lines cross."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Sequence
from statistics import fmean

_SWEEPS = 8

Neighbours = Sequence[Sequence[int]]


def untangled(layers: list[list[int]], left: Neighbours, right: Neighbours) -> list[list[int]]:
    """`left` and `right` give each item's neighbours in the layers beside its own."""
    best, layers = layers, [list(layer) for layer in layers]
    places = {item: place for layer in layers for place, item in enumerate(layer)}
    fewest = _crossings(layers, right, places)
    for sweep in range(_SWEEPS):
        if not fewest:
            break
        swept, side = (layers[::-1], right) if sweep % 2 else (layers, left)
        for layer in swept:
            _follow(layer, side, places)
        for layer in swept:
            _swap(layer, (left, right), places)
        # A sweep can make things worse.
        if (count := _crossings(layers, right, places)) < fewest:
            best, fewest = [list(layer) for layer in layers], count
    return best


def _follow(layer: list[int], side: Neighbours, places: dict[int, int]) -> None:
    """Sorts by the mean place of each item's neighbours. One that has none stays where it is."""
    tied = (item for item in layer if side[item])
    moved = iter(sorted(tied, key=lambda item: fmean(places[other] for other in side[item])))
    layer[:] = [next(moved) if side[item] else item for item in layer]
    places.update((item, place) for place, item in enumerate(layer))


def _swap(layer: list[int], sides: Sequence[Neighbours], places: dict[int, int]) -> None:
    """Exchanges adjacent items wherever that uncrosses more lines than it crosses."""
    for place in range(len(layer) - 1):
        upper, lower = layer[place : place + 2]
        gaps = [places[a] - places[b] for side in sides for a in side[upper] for b in side[lower]]
        if sum(gap > 0 for gap in gaps) > sum(gap < 0 for gap in gaps):
            layer[place : place + 2] = lower, upper
            places[lower], places[upper] = place, place + 1


def _crossings(layers: list[list[int]], right: Neighbours, places: dict[int, int]) -> int:
    count = 0
    for layer in layers:
        ends: list[int] = []
        for item in layer:
            for end in sorted(places[other] for other in right[item]):
                count += len(ends) - bisect_right(ends, end)
                insort(ends, end)
    return count
