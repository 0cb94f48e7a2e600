"""Blocks, and selections of their text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from ... import _keys
from ..._errors import listing, refusal
from ..._values import Json
from .declaring import declared, present
from .handles import Handle, ResultSlot, Value

# Stands in a block's text for a value, a result or a formula.
_OBJECT = "\ufffc"
_MARKS = ("bold", "italic", "underline", "code", "subscript", "superscript")
_QUANTITY = re.compile(r"\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?\s*(\S.*?)?\s*")

Text = str | Value | ResultSlot


def inlines(*parts: Text) -> list[Json]:
    """Text is only ever text. A line end in it breaks the line."""
    nodes: list[Json] = []
    for part in parts:
        if isinstance(part, Value):
            nodes.append({"type": "inlineValue", "attrs": part._place("fieldKey")})
        elif isinstance(part, ResultSlot):
            nodes.append({"type": "inlineResult", "attrs": part._place("slotKey")})
        elif isinstance(part, str):
            pieces = filter(None, re.split(r"(\n)", part.replace("\r\n", "\n")))
            nodes += [{"type": "hardBreak"} if it == "\n" else {"type": "text", "text": it} for it in pieces]
        else:
            raise TypeError(f"text is made of strings, values and result slots, not of {type(part).__name__}")
    return nodes


def _letters(content: list[Json]) -> list[Json]:
    """A node for each character."""
    return [node | present(text=letter) for node in content for letter in node.get("text", [None])]


def _joined(letters: list[Json]) -> list[Json]:
    nodes: list[Json] = []
    for (type, marks), run in groupby(letters, lambda node: (node["type"], node.get("marks") or None)):
        if type == "text":
            nodes.append(present(type=type, text="".join(node["text"] for node in run), marks=marks))
        else:
            nodes += run
    return nodes


def _plain(letters: list[Json]) -> str:
    return "".join(node.get("text", "\n" if node["type"] == "hardBreak" else _OBJECT) for node in letters)


class Block(Handle):
    """One block of a Report's body."""

    _member, _noun = "blocks", "block"

    def to_dict(self) -> dict[str, Any]:
        """A copy of its node."""
        return self._read()

    def _letters(self) -> list[Json]:
        node = self._read()
        if node["type"] not in ("heading", "paragraph"):
            raise refusal("PX_TYPE_INCOMPATIBLE", f"the block `{self._name}` is not a paragraph or a heading")
        return _letters(node.get("content", []))

    def _update(self, letters: list[Json]) -> Json:
        node = self._read() | {"content": _joined(letters)}
        return {"kind": "UpdateReportBlock", "blockKey": self._name, "block": node}

    def replace(self, *content: Text | Mapping[str, Any]) -> None:
        """With new text, or with a whole node as `to_dict` gives one."""
        if len(content) == 1 and isinstance(content[0], Mapping):
            self._report._edit({"kind": "UpdateReportBlock", "blockKey": self._name, "block": content[0]})
        else:
            Selection(self, 0, len(self._letters())).replace(*content)  # type: ignore[arg-type]

    def set_value(self, value: object, field: str | None = None) -> None:
        """Changes the value that it shows, or the one of its values that `field` names."""
        node = self._read()
        shown = [
            it["attrs"] for it in [node, *node.get("content", [])] if it["type"] in ("value", "inlineValue")
        ]
        names = {it["fieldKey"]: f"{it['blockKey']}.{it['fieldKey']}" for it in shown}
        if field is None and len(names) != 1:
            code = "PX_AMBIGUOUS_TARGET" if names else "PX_TARGET_NOT_FOUND"
            raise refusal(
                code, f"the block `{self._name}` shows {len(names)} values", help="name one, with `field=`"
            )
        key = next(iter(names)) if field is None else _keys.derive(field)
        Value(self._report, names.get(key, f"{self._name}.{key}")).set_value(value)

    def select(
        self, text: str | None = None, *, start: int | None = None, end: int | None = None
    ) -> Selection:
        """Some `text` that it has once, or the characters from `start` to `end`. By default, all."""
        whole = _plain(self._letters())
        first, last, _ = slice(start, end).indices(len(whole))
        if text is None:
            return Selection(self, first, max(first, last))
        if not text or (count := whole.count(text, first, last)) != 1:
            code = "PX_AMBIGUOUS_TARGET" if text and count else "PX_TARGET_NOT_FOUND"
            message = f"the block `{self._name}` does not have {text!r} just once"
            raise refusal(code, message, help="give more of the text, or `start=` and `end=`")
        first = whole.index(text, first)
        return Selection(self, first, first + len(text))

    def insert_result(self, result: ResultSlot | Value, *, at: int | None = None) -> None:
        """Shows a result or a value in its text: before the character `at`, or at the end."""
        place = len(self._letters()) if at is None else at
        self.select(start=place, end=place).replace(result)


class Selection:
    """Some of a block's text. Once the block has been changed in another way, it is refused."""

    def __init__(self, block: Block, start: int, end: int) -> None:
        self._block, self._start, self._end, self._seen = block, start, end, block._letters()

    def _chosen(self) -> list[Json]:
        if _plain(self._block._letters()) != _plain(self._seen):
            message = f"the text of `{self._block.key}` has changed since it was selected"
            raise refusal("PX_STALE_REVISION", message, help="select it again")
        self._seen = self._block._letters()
        return self._seen[self._start : self._end]

    def _write(self, letters: list[Json], *first: Json) -> None:
        whole = [*self._seen[: self._start], *letters, *self._seen[self._end :]]
        self._block._report._edit(*first, self._block._update(whole))
        self._seen, self._end = whole, self._start + len(letters)

    def read(self) -> str:
        return _plain(self._chosen())

    def replace(self, *content: Text) -> None:
        """New text takes the format of the old."""
        marks = present(marks=next(iter(self._chosen()), {}).get("marks"))
        self._write([node | marks if "text" in node else node for node in _letters(inlines(*content))])

    def format(self, **marks: bool) -> None:
        """Turns `bold`, `italic`, `underline`, `code`, `subscript` or `superscript` on or off."""
        if unknown := set(marks) - set(_MARKS):
            raise TypeError(f"the formats are {listing(_MARKS)}, not {listing(sorted(unknown))}")

        def marked(node: Json) -> Json:
            now = {mark["type"]: True for mark in node.get("marks", [])} | marks
            return node | {"marks": [{"type": mark} for mark in _MARKS if now.get(mark)]}

        self._write([marked(node) if "text" in node else node for node in self._chosen()])

    def as_value(self, key: str, *, unit: str | None = None, label: str | None = None) -> Value:
        """Makes the selected number, such as "24 m", a value that can be bound. It stays where it is."""
        text, value = self.read(), Value(self._block._report, f"{self._block.key}.{_keys.derive(key)}")
        if not (quantity := _QUANTITY.fullmatch(text)):
            raise refusal("PX_TYPE_INCOMPATIBLE", f"{text!r} is not a number, with or without a unit")
        authored = declared(float, key, unit or quantity[1], label) | {"value": text.strip()}
        self._write(
            inlines(value), {"kind": "UpsertReportValue", **value._place("fieldKey"), "value": authored}
        )
        return value
