"""One Python file, with edits that splice its text at the places that `ast` gives."""

from __future__ import annotations

import ast
import codecs
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from .._errors import Error, refusal
from .._source.definition import parse

Located = ast.stmt | ast.expr | ast.keyword
Span = tuple[int, int]

_LINE_WIDTH = 100


class File:
    """Each edit parses it again, so nodes from before an edit must be found again."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        data = text.encode()
        self._mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._load(data.removeprefix(self._mark))
        self.newline = self._lines[0][len(self._lines[0].rstrip(b"\r\n")) :].decode() or "\n"

    def _load(self, data: bytes) -> None:
        self._data, self._lines = data, [*data.splitlines(keepends=True), b""]
        self._starts = [0, *accumulate(map(len, self._lines))]
        self.tree = parse(data.decode(), self.name)

    @property
    def text(self) -> str:
        return (self._mark + self._data).decode()

    def refuse(self, node: Located, why: str, help: str = "make this change in the file itself") -> Error:
        return refusal("PX_SOURCE_NOT_EDITABLE", why, help=help, location=f"{self.name}:{node.lineno}")

    def span(self, node: Located) -> Span:
        assert node.end_lineno is not None and node.end_col_offset is not None
        return self._starts[node.lineno - 1] + node.col_offset, self._starts[
            node.end_lineno - 1
        ] + node.end_col_offset

    def _between(self, start: int, end: int) -> str:
        return self._data[start:end].decode()

    def source(self, node: Located) -> str:
        return self._between(*self.span(node))

    def splice(self, edits: Iterable[tuple[Span, str]]) -> None:
        """Each text is taken as it is."""
        data = self._data
        for (start, end), text in sorted(edits, reverse=True):
            data = data[:start] + text.encode() + data[end:]
        if data != self._data:
            self._load(data)

    def replace(self, node: Located, text: str) -> None:
        self.splice([(self.span(node), text)])

    def lines_of(self, statement: ast.stmt, *, with_comments: bool = False) -> Span:
        """Its whole lines, with its decorators, and perhaps the comments just above."""
        first = min([statement.lineno, *(one.lineno for one in getattr(statement, "decorator_list", ()))]) - 1
        while with_comments and first > 1 and self._lines[first - 1].lstrip().startswith(b"#"):
            first -= 1
        return self._starts[first], self._starts[statement.end_lineno or 0]

    def paragraph(self, statement: ast.stmt) -> str:
        """With its comments, LF line ends and a final one."""
        return (
            re.sub("\r\n?", "\n", self._between(*self.lines_of(statement, with_comments=True))).rstrip("\n")
            + "\n"
        )

    def _around(self, statement: ast.stmt) -> tuple[str, str]:
        """Its indentation, and its comment."""
        start, end = self.span(statement)
        before = self._between(self._starts[statement.lineno - 1], start)
        after = self._between(end, self.lines_of(statement)[1]).strip()
        if before.strip() or after[:1] not in ("", "#"):
            raise self.refuse(
                statement, "this line holds more than one statement", "put each on a line of its own"
            )
        return before, after

    def _indented(self, text: str, indent: str) -> str:
        return "".join(
            f"{indent}{line}".rstrip(" \t") + self.newline if indent else line + self.newline
            for line in text.removesuffix("\n").split("\n")
        )

    def insert_after(self, statement: ast.stmt, text: str) -> None:
        end, lines = self.lines_of(statement)[1], self._indented(text, self._around(statement)[0])
        self.splice(
            [((end, end), lines if self._data[:end].endswith((b"\n", b"\r")) else self.newline + lines)]
        )

    def insert_before(self, statement: ast.stmt, text: str) -> None:
        start = self.lines_of(statement, with_comments=True)[0]
        self.splice([((start, start), self._indented(text, self._around(statement)[0]))])

    def replace_paragraph(self, statement: ast.stmt, text: str) -> None:
        """Comments above it stay, unless `text` brings its own."""
        self._around(statement)
        self.splice(
            [(self.lines_of(statement, with_comments=text.startswith("#")), self._indented(text, ""))]
        )

    def remove(self, statements: Iterable[ast.stmt]) -> None:
        """A comment at the end of one stays, on a line of its own."""
        kept = ((statement, *self._around(statement)) for statement in statements)
        self.splice(
            (self.lines_of(one), indent + comment + self.newline if comment else "")
            for one, indent, comment in kept
        )

    def _items(self, holder: ast.Call | ast.Dict) -> list[Span]:
        """With any parentheses around each, which `ast` leaves out."""
        if isinstance(holder, ast.Call):
            arguments: list[Located] = [*holder.args, *holder.keywords]
            spans = sorted(map(self.span, arguments))
        else:
            pairs = zip(holder.keys, holder.values, strict=True)
            spans = [(self.span(key or value)[0], self.span(value)[1]) for key, value in pairs]
        limit = self.span(holder)[1] - 1
        closing = re.compile(rb"(?:(?:\s|#[^\r\n]*)*\))*")
        return [
            (start, match.end() if (match := closing.match(self._data, end, limit)) else end)
            for start, end in spans
        ]

    def append_item(self, holder: ast.Call | ast.Dict, text: str) -> None:
        """Where each item has a line of its own, so does this one."""
        items, close = self._items(holder), self.span(holder)[1] - 1
        if not items:
            return self.splice([((close, close), text)])
        start, end = items[-1]
        lead = re.split("[\r\n]", self._between(self.span(holder)[0], start))
        rest = re.match(rb"[ \t]*(,?)[ \t]*(#[^\r\n]*)?(?=[\r\n])", self._data[end:close])
        if len(lead) == 1 or lead[-1].strip() or not rest:
            return self.splice([((end, end), f", {text}")])
        comma, line_end = rest[1].decode(), end + rest.end()
        line = self._between(end, line_end) if comma else "," + self._between(end, line_end)
        self.splice([((end, line_end), f"{line}{self.newline}{lead[-1]}{text}{comma}")])

    def remove_item(self, holder: ast.Call | ast.Dict, part: Located) -> None:
        items, (inner, _) = self._items(holder), self.span(part)
        index = next(index for index, (start, end) in enumerate(items) if start <= inner < end)
        start, end = items[index]
        lead = re.search(rb"[\r\n]([ \t]*)\Z", self._data[self.span(holder)[0] : start])
        rest = re.compile(rb"[ \t]*(,?)[ \t]*(#|\r\n?|\n)?").match(self._data, end)
        assert rest
        if lead and rest[2] not in (None, b"#"):
            start, end = start - len(lead[1]), rest.end()
        elif rest[1] or index == 0 or b"#" in self._data[items[index - 1][1] : start]:
            end = rest.start(2) if rest[2] else rest.end()
        else:
            start = items[index - 1][1]
        self.splice([((start, end), "")])

    def set_argument(self, call: ast.Call, name: str, position: int | None, text: str | None) -> None:
        """None removes it."""
        present = argument(call, name, position)
        if present and text is not None:
            self.replace(present, text)
        elif present:
            self.remove_item(call, present)
        elif text is not None:
            self.append_item(call, f"{name}={text}")


def argument(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def string(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def call_text(head: str, arguments: Sequence[str]) -> str:
    line = f"{head}({', '.join(arguments)})"
    return (
        line
        if len(line) <= _LINE_WIDTH
        else f"{head}(\n" + "".join(f"    {one},\n" for one in arguments) + ")"
    )
