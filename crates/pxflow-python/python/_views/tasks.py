"""Shows a Run's Tasks: as the states of its graph's boxes, and as a table."""

from __future__ import annotations

from collections.abc import Mapping

from ..._values import Json
from .graph import Graph
from .markup import Markup, join, tag
from .parts import code, folded, more, muted, table, unbroken
from .states import ENDED, marked, rank
from .text import counted, duration

_MOST_ROWS = 40


def box_states(record: Json, graph: Graph) -> dict[int, str]:
    """By place in the graph. A Subflow has the state of its worst Task."""
    inner = {(box.kind, box.key): at for at, box in enumerate(graph.boxes) if box.kind in ("Node", "Subflow")}
    reports = [(task["nodeKey"], task["state"]) for task in record["tasks"]]
    reports += [(report["nodeKey"], "running") for report in record.get("progress", ())]
    states: dict[int, str] = {}
    for path, state in reports:
        key, dot, _ = path.partition(".")
        if (place := inner.get(("Subflow" if dot else "Node", key))) is not None:
            states[place] = min(states.get(place, state), state, key=rank)
    # Tasks are listed only once the Run has ended. Until then, a Node without one may well have run.
    return dict.fromkeys(inner.values(), "not run") | states if record["state"] in ENDED else states


def task_table(tasks: list[Json], reasons: Mapping[str, str]) -> Markup:
    # Where some must be left out, those that went wrong are kept, and then those that printed.
    urgent = sorted(range(len(tasks)), key=lambda at: (rank(tasks[at]["state"]), not tasks[at].get("log")))
    rows = (_row(tasks[at], reasons) for at in sorted(urgent[:_MOST_ROWS]))
    shown = table(["Node", "State", "Time", "Reuse", "Log"], rows, numeric=[2])
    return join([shown, more(len(tasks) - _MOST_ROWS, "Task")])


def _row(task: Json, reasons: Mapping[str, str]) -> list[str]:
    log = task.get("log", "")
    return [
        code(task["nodeKey"]),
        join(
            [marked(task["state"]), muted(f"Attempt {task['attempt']}") if task["attempt"] > 1 else ""], " "
        ),
        unbroken(duration(task["micros"])),
        _reuse(task, reasons),
        folded(counted(len(log.splitlines()), "line"), log),
    ]


def _reuse(task: Json, reasons: Mapping[str, str]) -> str:
    word = task.get("reuse")
    if word != "reused":
        return muted(reasons.get(word, word)) if word else ""
    origin = muted(" from ", code(task["reusedFrom"])) if task.get("reusedFrom") else ""
    return tag("span", "↺ reused", origin, title=reasons.get(word))
