"""Builds HTML and SVG. Any string that was not built here is text, and is escaped."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

# A browser drops control characters, and the bidirectional ones would reorder the text around them.
_VISIBLE = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n\r"} | dict.fromkeys(
    [*range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD
)


class Markup(str):
    """What is already escaped. Formatting or adding to it gives a plain `str`, which is escaped again."""


def join(parts: Iterable[str], between: str = "") -> Markup:
    """Leaves out the empty parts."""
    return Markup(_escaped(between).join(_escaped(part) for part in parts if part))


def tag(name: str, /, *children: str, **attributes: str | float | None) -> Markup:
    """An element. `stroke_width` is written `stroke-width`, and `class_` is written `class`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{join(children)}</{name}>")


def _attribute(value: str | float) -> str:
    return escape(value.translate(_VISIBLE)) if isinstance(value, str) else f"{round(value, 1):.10g}"


def _escaped(text: str) -> str:
    return text if isinstance(text, Markup) else escape(text.translate(_VISIBLE))
