"""What every view is made of: a frame, headings, tables and folded text.

Styles are inline, so none reaches the rest of the page. Text inherits its colour and fills are translucent,
so one view suits light and dark themes without knowing which it is in.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from .markup import Markup, join, tag
from .text import counted

MONOSPACE = "ui-monospace,Menlo,Consolas,monospace"
GREY = "#888888"

_LONGEST_FOLDED = 4000
_FRAME = "font:13px/1.45 system-ui,sans-serif;text-align:left;overflow-wrap:break-word;padding:4px 0"
# Notebooks style tables and `pre` themselves, so these also undo what they set.
_TABLE = "border-collapse:collapse;border:0;margin:0;width:auto;table-layout:auto;font:inherit;color:inherit"
_CELL = "padding:3px 16px 3px 0;border:0;max-width:none;vertical-align:baseline;text-align:"
_PRE = (
    f"margin:4px 0;padding:6px 8px;max-height:20em;overflow:auto;white-space:pre-wrap;color:inherit;"
    f"background:{GREY}1f;border-radius:4px;font:12px/1.4 {MONOSPACE}"
)


def frame(*children: str) -> Markup:
    # Without these classes, MathJax typesets whatever a user wrote between two dollar signs.
    return tag("div", *children, class_="tex2jax_ignore mathjax_ignore", style=_FRAME)


def title(name: str, *beside: str) -> Markup:
    return tag("div", join([tag("b", name, style="font-size:15px;margin-right:6px"), *beside], " "))


def facts(*items: str) -> Markup:
    return tag("div", muted(join(items, " · ")))


def section(heading: str, *children: str) -> str:
    """Nothing, if it would be empty."""
    if not any(children):
        return ""
    label = tag("div", heading, role="heading", aria_level=4, style="font-weight:600;margin-bottom:2px")
    return tag("div", label, *children, style="margin-top:12px;min-width:0")


def muted(*children: str) -> Markup:
    return tag("span", *children, style="opacity:.72")


def code(text: str) -> Markup:
    return tag("span", text, style=f"font:12px {MONOSPACE}")


def unbroken(*children: str) -> Markup:
    return tag("span", *children, style="white-space:nowrap")


def callout(colour: str, *children: str) -> Markup:
    style = f"margin:6px 0;padding:6px 10px;border-left:3px solid {colour};background:{colour}14"
    return tag("div", *children, style=style)


def more(hidden: int, noun: str) -> str:
    return tag("div", muted(f"… and {counted(hidden, f'more {noun}')}")) if hidden > 0 else ""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[int] = ()) -> str:
    """Leaves out each column that has nothing in it. The `numeric` ones are aligned to the right.

    The last cell of a short row spans the remaining columns.
    """
    body = list(rows)
    if not body:
        return ""
    width = len(headings or body[0])
    aligned = [cells if len(cells) == width else cells[:-1] for cells in body]
    used = sorted({at for cells in aligned for at, cell in enumerate(cells) if cell})

    def row(name: str, cells: Sequence[str], style: str) -> Markup:
        own = used if len(cells) == width else [at for at in used if at < len(cells) - 1]
        written = [tag(name, cells[at], style=_CELL + ("right" if at in numeric else "left")) for at in own]
        if len(cells) < width:
            written.append(tag(name, cells[-1], colspan=max(1, len(used) - len(own)), style=f"{_CELL}left"))
        return tag("tr", *written, style=f"background:none;{style}")

    head = tag("thead", row("th", headings, "font-size:12px"), style="border:0") if headings else ""
    rule = f"border-top:1px solid {GREY}40"
    lines = (row("td", cells, rule if headings or index else "") for index, cells in enumerate(body))
    return tag("div", tag("table", head, tag("tbody", *lines), style=_TABLE), style="overflow-x:auto")


def folded(summary: str, text: str) -> str:
    """Keeps the end of a long text, which is where a log or a traceback says what went wrong."""
    if not text.strip():
        return ""
    hidden = len(text) - _LONGEST_FOLDED
    return tag(
        "details",
        tag("summary", summary, style="cursor:pointer;display:list-item"),
        muted(f"… after {counted(hidden, 'earlier character')}") if hidden > 0 else "",
        tag("pre", text[-_LONGEST_FOLDED:].rstrip(), style=_PRE),
    )
