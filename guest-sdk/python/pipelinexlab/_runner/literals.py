"""Reads the plain data in a captured script, which Python's compiler would take ten times as long over."""

from __future__ import annotations

import marshal
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

# What the statements that `folded` writes find among their builtins.
NAMES = {"unmarshal": marshal.loads}

_WORTHWHILE_CHARACTERS = 1000
_ASSIGNMENT = re.compile(r"(v\d+(?:\.\w+)?) = (.*)", re.ASCII)
# A word takes in a bracket or a quote that follows it, and so is nothing that we know.
_TOKEN = re.compile(
    r"""(?:, | |)('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+[(\['"]?|,\)|.)"""
)


def folded(statements: list[str]) -> Iterator[str]:
    """The same script, with one statement for each long series of assignments of plain data."""
    if sum(map(len, statements)) < _WORTHWHILE_CHARACTERS:
        yield from statements
        return
    series = _Series()
    for statement in statements:
        if not series.take(statement):
            yield from series.written()
            yield statement
            series = _Series()
    yield from series.written()


class _Series:
    def __init__(self) -> None:
        self.statements: list[str] = []
        self.targets: list[str] = []
        self.values: list[object] = []
        self.known: dict[str, object] = {"None": None, "True": True, "False": False}

    def take(self, statement: str) -> bool:
        if statement.isascii() and (match := _ASSIGNMENT.fullmatch(statement)):
            with suppress(LookupError, TypeError, ValueError):
                value = _read(_TOKEN.findall(match[2]), self.known)
                if "." not in match[1]:
                    self.known[match[1]] = value
                self.statements.append(statement)
                self.targets.append(match[1])
                self.values.append(value)
                return True
        return False

    def written(self) -> list[str]:
        if sum(map(len, self.statements)) >= _WORTHWHILE_CHARACTERS:
            # What several places share is still shared once it is loaded.
            with suppress(ValueError):
                return [f"[{', '.join(self.targets)}] = unmarshal({marshal.dumps(self.values)!r})"]
        return self.statements


def _read(tokens: Iterable[str], known: dict[str, object]) -> object:
    """Numbers, strings, lists, tuples, dicts and `known` names; no set, which loading would reorder."""
    items: list[Any] = []
    outer: list[tuple[list[Any], int]] = []
    colons = 0
    for token in tokens:
        first = token[0]
        if first in "0123456789-":
            items.append(float(token) if "." in token or "e" in token else int(token))
        elif first in "'\"":
            text = token[1:-1]
            items.append(sys.intern(text.encode().decode("unicode_escape") if "\\" in text else text))
        elif first == ":":
            colons += 1
        elif first in "([{":
            outer.append((items, colons))
            items, colons = [], 0
        elif first in ",)]}":
            made = _closed(token, items, colons)
            items, colons = outer.pop()
            items.append(made)
        else:
            items.append(known[token])
    if outer or colons or len(items) != 1:
        raise ValueError
    return items[0]


def _closed(bracket: str, items: list[Any], colons: int) -> object:
    if bracket == "}" and len(items) == 2 * colons:
        return dict(zip(items[::2], items[1::2], strict=True))
    if bracket == "]" and not colons:
        return items
    if bracket == (",)" if len(items) == 1 else ")") and not colons:
        return tuple(items)
    raise ValueError
