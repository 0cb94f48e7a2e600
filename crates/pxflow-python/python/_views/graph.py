"""Reads a Flow document as boxes, and the connections between them."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..._values import Json
from .ports import name_and_unit, name_of, type_of, unit_of

Kind = Literal["input", "Node", "Subflow", "result"]


class Box(NamedTuple):
    kind: Kind
    key: str
    name: str
    detail: str
    """A port's unit, or what a Node or Subflow runs."""
    about: str
    """What there is no room to draw."""


class Graph(NamedTuple):
    boxes: list[Box]
    links: dict[tuple[int, int], list[str]]
    """From one box to another, by their places in `boxes`: each pair of ports that is connected."""


def graph_of(document: Json) -> Graph:
    groups = {member: group["label"] for group in document["groups"] for member in group["members"]}
    inputs, results = document["inputs"], document["results"]
    nodes, subflows = document["nodes"], document["externalSubflows"]
    boxes = [
        *(_port("input", port) for port in inputs),
        *(_node(node, groups.get(node["nodeKey"])) for node in nodes),
        *map(_subflow, subflows),
        *(_port("result", port) for port in results),
    ]
    # A key is unique only among its kind.
    places = {(box.kind, box.key): place for place, box in enumerate(boxes)}
    links: dict[tuple[int, int], list[str]] = {}

    def connect(binding: Json, target: int, name: str) -> None:
        if binding["kind"] == "flowInput":
            source = places["input", binding["portKey"]]
            origin = name_and_unit(inputs[source])
        else:
            kind: Kind = "Node" if binding["kind"] == "nodeResult" else "Subflow"
            source = places[kind, binding["nodeKey" if kind == "Node" else "subflowKey"]]
            origin = f"{boxes[source].key}.{binding['portKey']}"
        links.setdefault((source, target), []).append(f"{origin} → {name}")

    for place, consumer in enumerate([*nodes, *subflows], len(inputs)):
        for port_key, binding in consumer["inputBindings"].items():
            connect(binding, place, f"{boxes[place].key}.{port_key}")
    for port in results:
        connect(port["source"], places["result", port["portKey"]], name_and_unit(port))
    return Graph(boxes, links)


def _port(kind: Kind, port: Json) -> Box:
    about = f"{kind} {name_and_unit(port)}: {type_of(port)}\n{port.get('description', '')}"
    return Box(kind, port["portKey"], name_of(port), unit_of(port), about.rstrip())


def _node(node: Json, group: str | None) -> Box:
    key, target = node["nodeKey"], node["target"]
    kind = "Component" if target["kind"] == "component" else "Function"
    runs = target[f"{kind.lower()}Key"]
    about = f"Node {key}: {kind} {runs}"
    if "packageKey" in target:
        about += f" of {target['publisher']}/{target['packageKey']} {target['packageVersion']}"
    return Box("Node", key, key, runs, f"{about}\nGroup: {group}" if group else about)


def _subflow(subflow: Json) -> Box:
    key, runs = subflow["subflowKey"], subflow["target"]["flowKey"]
    return Box("Subflow", key, key, f"Subflow {runs}", f"Subflow {key}: Flow {runs}")
