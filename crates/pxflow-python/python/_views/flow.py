"""The view of a Flow: its graph, then its inputs, results and Groups."""

from __future__ import annotations

from ..._values import Json
from .drawing import drawing
from .graph import graph_of
from .markup import Markup, join, tag
from .parts import code, facts, frame, more, muted, section, table, title
from .ports import name_of, type_of, unit_of
from .text import counted, shortened
from .values import Values

_MOST_ROWS = 30
_MOST_MEMBERS = 12
_LONGEST_DESCRIPTION = 600


def flow_html(document: Json) -> str:
    """`document` is a valid Flow document."""
    nouns = {"inputs": "input", "nodes": "Node", "externalSubflows": "Subflow", "results": "result"}
    counts = (counted(len(document[member]), noun) for member, noun in nouns.items() if document[member])
    values = Values(document)
    return frame(
        title(document["label"] or document["flowKey"]),
        facts(join(["Flow ", code(document["flowKey"])]), *counts),
        tag("div", shortened(document["description"], _LONGEST_DESCRIPTION)),
        drawing(graph_of(document), {}),
        tag(
            "div",
            section("Inputs", _ports(document["inputs"], "input", values)),
            section("Results", _ports(document["results"], "result", values)),
            section("Groups", _groups(document["groups"])),
            style="display:flex;flex-wrap:wrap;column-gap:32px",
        ),
    )


def _ports(ports: list[Json], noun: str, values: Values) -> Markup:
    rows = (
        [code(name_of(port)), type_of(port), unit_of(port), _notes(port, values)]
        for port in ports[:_MOST_ROWS]
    )
    return join([table(["Name", "Type", "Unit", "Description"], rows), more(len(ports) - _MOST_ROWS, noun)])


def _notes(port: Json, values: Values) -> Markup:
    allowed = port.get("constraints", {}).get("allowedValues") or port["type"].get("values")
    choices = {"type": {"kind": "list", "item": port["type"]}}
    notes = [
        shortened(port.get("description", ""), _LONGEST_DESCRIPTION),
        "" if port.get("required", True) else muted("optional"),
        muted("may be None") if port.get("nullable") else "",
        muted("one of ", values.cell(allowed, choices)) if allowed else "",
    ]
    return join(notes, " · ")


def _groups(groups: list[Json]) -> Markup:
    def row(group: Json) -> list[str]:
        members = group["members"]
        shown = join([code(", ".join(members[:_MOST_MEMBERS])), more(len(members) - _MOST_MEMBERS, "Node")])
        return [group["label"] or group["groupKey"], shown]

    rows = map(row, groups[:_MOST_ROWS])
    return join([table(["Label", "Nodes"], rows), more(len(groups) - _MOST_ROWS, "Group")])
