"""Shows diagnostics: what happened, where, and what to do next."""

from __future__ import annotations

from ..._values import Json
from .markup import Markup, join, tag
from .parts import callout, code, folded, more, muted
from .states import RED
from .text import shortened

_MOST_SHOWN = 10
_LONGEST_MESSAGE = 2000
_LONGEST_IN_LINE = 160


def in_full(diagnostics: list[Json]) -> Markup:
    return join([*map(_one, diagnostics[:_MOST_SHOWN]), more(len(diagnostics) - _MOST_SHOWN, "diagnostic")])


def in_line(diagnostics: list[Json]) -> str:
    """The first, for a cell of a table."""
    if not diagnostics:
        return ""
    first = diagnostics[0]
    shown = join([muted(code(first["code"])), shortened(first["message"], _LONGEST_IN_LINE)], " ")
    return join([tag("span", shown, title=first.get("help")), more(len(diagnostics) - 1, "diagnostic")])


def _one(diagnostic: Json) -> Markup:
    place, help = diagnostic.get("location") or diagnostic["path"], diagnostic.get("help")
    texts = ((name, diagnostic["params"].get(name)) for name in ("traceback", "printed"))
    return callout(
        RED,
        tag("b", f"error[{diagnostic['code']}]"),
        tag("div", shortened(diagnostic["message"], _LONGEST_MESSAGE), style="white-space:pre-wrap"),
        tag("div", muted("at "), code(place)) if place else "",
        tag("div", muted("help: "), help) if help else "",
        *(folded(name, text) for name, text in texts if isinstance(text, str)),
    )
