"""The views of a Batch: how far it has come, and its first cases."""

from __future__ import annotations

from collections.abc import Sequence

from ..._values import Json
from . import checks, diagnostics
from .markup import Markup, join, tag
from .parts import GREY, code, facts, frame, more, muted, section, table, title, unbroken
from .ports import is_numeric, name_and_unit
from .states import ENDED, look, marked
from .text import counted, moment
from .values import Values

_MOST_CASES = 50
_MOST_RESULTS = 12
# Stripes tell neighbouring parts of the bar apart where their colours do not.
_STRIPES = {"failed": 45, "cancelled": 90, "indeterminate": 135, "awaiting approval": 0}


def progress_html(batch: Json) -> str:
    """Small enough to send again each time the counts change."""
    return frame(_progress(batch["counts"], tag("b", batch["batchKey"])))


def batch_html(batch: Json, cases: Sequence[Json], document: Json) -> str:
    """`cases` are the Batch's first few outcomes."""
    return frame(
        title(batch["batchKey"]),
        facts(
            join(["Batch of ", document["label"] or batch["flowKey"]]),
            f"generation {batch['generation']}",
            moment(batch["createdAtMicros"]),
            "has effects" if batch["hasEffects"] else "",
        ),
        _progress(batch["counts"], ""),
        section("Cases", _cases(batch, cases[:_MOST_CASES], document)) if cases else "",
    )


def _progress(counts: Json, name: str) -> Markup:
    total, ended = counts["cases"], counts["cases"] - counts["unfinished"]
    shares = {state: counts[state] for state in ENDED}
    shares["awaiting approval"] = counts["awaitingApproval"]
    shares["unfinished"] = counts["unfinished"] - counts["awaitingApproval"]
    shares = {state: count for state, count in shares.items() if count}
    # Rounded down, so that it is never 100% while a case is left.
    percent = f" ({100 * ended // total}%)" if total else ""
    words = f"{ended:,} of {counted(total, 'case')} ended{percent}"
    bar = tag(
        "div",
        *(_share(state, count) for state, count in shares.items()),
        role="progressbar",
        aria_label=words,
        aria_valuemin=0,
        aria_valuemax=total,
        aria_valuenow=ended,
        style=f"display:flex;gap:1px;height:10px;max-width:720px;margin:6px 0 4px;border-radius:5px;"
        f"overflow:hidden;background:{GREY}33",
    )
    legend = [name, muted(words), *(marked(state, f"{count:,} {state}") for state, count in shares.items())]
    return join([bar, tag("div", join(legend, " "), style="display:flex;flex-wrap:wrap;column-gap:14px")])


def _share(state: str, count: int) -> Markup:
    colour = look(state).colour
    fill = "none" if state == "unfinished" else colour
    if state in _STRIPES:
        fill = f"repeating-linear-gradient({_STRIPES[state]}deg,{colour} 0 3px,{colour}80 3px 5px)"
    # One failure in a million cases must still be seen.
    return tag("div", title=f"{count:,} {state}", style=f"flex:{count} 0 4px;background:{fill}")


def _cases(batch: Json, cases: Sequence[Json], document: Json) -> Markup:
    given = {key for case in cases for key in case["results"]}
    ports = [port for port in document["results"] if port["portKey"] in given]
    columns, values = ports[:_MOST_RESULTS], Values(document)

    def row(case: Json) -> list[str]:
        named = [tag("span", code(case["caseKey"]), title=case["runRef"]), marked(case["state"])]
        if not (results := case["results"]):
            return [*named, diagnostics.in_line(case["diagnostics"])]
        cells = (unbroken(values.cell(results[port["portKey"]], port)) for port in columns)
        hidden = [results[port["portKey"]] for port in ports[_MOST_RESULTS:]]
        return [*named, *cells, checks.warning(hidden)]

    # The last column is for failed checks among the results that have none of their own.
    headings = ["Case", "State", *map(name_and_unit, columns), ""]
    numeric = [index for index, port in enumerate(columns, 2) if is_numeric(port)]
    return join(
        [
            table(headings, map(row, cases), numeric),
            more(batch["counts"]["cases"] - len(cases), "case"),
            more(len(ports) - len(columns), "result"),
        ]
    )
