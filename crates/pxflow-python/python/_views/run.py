"""The view of a Run: how it stands, what it gave or why it did not, and what each Node did."""

from __future__ import annotations

from collections.abc import Mapping

from ..._values import Json
from . import checks, diagnostics
from .drawing import drawing
from .graph import graph_of
from .markup import Markup, join
from .parts import code, facts, frame, more, muted, section, table, title
from .ports import name_of
from .states import ENDED, badge, marked
from .tasks import box_states, task_table
from .text import duration, moment, shortened
from .values import Values

_MOST_ROWS = 40
_LONGEST_NOTE = 200


def run_html(record: Json, document: Json | None, reasons: Mapping[str, str]) -> str:
    """`reasons` has the sentence for each word that a Task's `reuse` can be."""
    graph = graph_of(document) if document else None
    return frame(
        _heading(record, document),
        diagnostics.in_full(record["diagnostics"]),
        section("Results", _results(record["snapshot"], document)) if record.get("snapshot") else "",
        section("Effects", _effects(record.get("effects", []))),
        section("Progress", _progress(record.get("progress", []))),
        section("Flow", drawing(graph, box_states(record, graph))) if graph else "",
        section("Tasks", task_table(record["tasks"], reasons)),
    )


def _heading(record: Json, document: Json | None) -> Markup:
    state, batch = record["state"], record.get("batch")
    first, last = (record["history"][at]["atMicros"] for at in (0, -1))
    # A Run succeeds even when its checks fail, and a green badge alone would say that all is well.
    failures = checks.failures((record.get("snapshot") or {}).get("results"))
    name = title(
        (document or {}).get("label") or record["flowKey"],
        badge(state),
        badge("awaiting approval") if record.get("awaitsApproval") else "",
        badge("failed", failures) if failures else "",
    )
    about = facts(
        join(["Run ", code(record["runRef"])]),
        moment(first),
        f"took {duration(max(0, last - first))}" if state in ENDED else "",
        _case(batch) if batch else "",
    )
    return join([name, about])


def _case(batch: Json) -> Markup:
    generation = f", generation {batch['generation']}"
    return join(["case ", code(batch["caseKey"]), " of Batch ", code(batch["batchKey"]), generation])


def _results(snapshot: Json, document: Json | None) -> Markup:
    results = snapshot["results"]
    declared = document["results"] if document else [{"portKey": key} for key in results]
    ports = [port for port in declared if port["portKey"] in results]
    values = Values(document, snapshot["provenance"].get("artifacts", ()))

    def row(port: Json) -> list[str]:
        result, note = results[port["portKey"]], shortened(port.get("description", ""), _LONGEST_NOTE)
        return [code(name_of(port)), values.block(result["value"], result), muted(note) if note else ""]

    return join([table((), map(row, ports[:_MOST_ROWS])), more(len(ports) - _MOST_ROWS, "result")])


def _effects(effects: list[Json]) -> Markup:
    def reconciliation(found: Json) -> Markup:
        outcome = "not applied" if found["outcome"] == "not-applied" else found["outcome"]
        evidence = (found["evidence"][member] for member in ("source", "externalIdentifier", "lookupTime"))
        return join([outcome, muted(join(evidence, " · "))], " · ")

    # Those that wait for a person come first, so that they are the last to be left out.
    ordered = sorted(
        effects, key=lambda one: one["state"] != "indeterminate" or bool(one.get("reconciliation"))
    )
    rows = (
        [
            code(effect["nodeKey"]) if effect.get("nodeKey") else "",
            marked(effect["state"]),
            code(effect["effectRef"]),
            code(effect["attemptRef"]),
            reconciliation(effect["reconciliation"]) if effect.get("reconciliation") else "",
        ]
        for effect in ordered[:_MOST_ROWS]
    )
    shown = table(["Node", "State", "Effect", "Attempt", "Reconciliation"], rows)
    return join([shown, more(len(effects) - _MOST_ROWS, "effect")])


def _progress(reports: list[Json]) -> Markup:
    rows = (
        [code(one["nodeKey"]), f"{one['fraction']:.0%}", shortened(one.get("message", ""), _LONGEST_NOTE)]
        for one in reports[:_MOST_ROWS]
    )
    return join([table((), rows, numeric=[1]), more(len(reports) - _MOST_ROWS, "Node")])
