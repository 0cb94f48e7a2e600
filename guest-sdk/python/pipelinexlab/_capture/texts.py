"""The texts that loaded code may have come from: files, notebook cells and what was typed."""

from __future__ import annotations

import ast
import codeop
import linecache
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.util import decode_source
from types import CodeType
from typing import Any

from .._places import Namespace, cell_name
from .._source.definition import SCRATCH, FunctionNode, parse
from . import typed
from .watch import Stamp, stamp

Owners = tuple[FunctionNode | ast.ClassDef, ...]


class Text:
    """Python source with LF line ends. A text that does not parse has no statements."""

    def __init__(self, source: str) -> None:
        self.source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    @cached_property
    def statements(self) -> list[ast.stmt]:
        try:
            return parse(self.source).body
        except (SyntaxError, ValueError):
            return []

    @cached_property
    def functions(self) -> dict[str, list[tuple[FunctionNode, Owners, ast.stmt]]]:
        """By code name: each function, the bodies that it stands in, and its top-level statement."""
        found: dict[str, list[tuple[FunctionNode, Owners, ast.stmt]]] = {}
        for statement in self.statements:
            first = (getattr(statement, "decorator_list", None) or [statement])[0]
            # Expressions are most of a tree, and hold no function but a lambda.
            has_lambda = any("lambda" in line for line in self.lines[first.lineno - 1 : statement.end_lineno])
            passed_over = () if has_lambda else ast.expr
            pending: list[tuple[ast.AST, Owners]] = [(statement, ())]
            while pending:
                node, owners = pending.pop()
                body: set[ast.AST] = set()
                inside = owners
                if isinstance(node, FunctionNode):
                    found.setdefault(getattr(node, "name", "<lambda>"), []).append((node, owners, statement))
                if isinstance(node, FunctionNode | ast.ClassDef):
                    body = set(node.body) if isinstance(node.body, list) else {node.body}
                    inside = (*owners, node)
                children = [one for one in ast.iter_child_nodes(node) if not isinstance(one, passed_over)]
                pending += [(child, inside if child in body else owners) for child in children[::-1]]
        return found


@lru_cache(maxsize=8192)
def _text(source: str | bytes) -> Text:
    try:
        return Text(source if isinstance(source, str) else decode_source(source))
    except (SyntaxError, ValueError):
        return Text("")


_files: dict[str, tuple[Stamp, Text]] = {}


def read_file(path: str) -> Text | None:
    now = stamp(path)
    if now is None or path.startswith("<") or cell_name(path):
        return None
    if path not in _files or _files[path][0] != now:
        try:
            with open(path, "rb") as stream:
                _files[path] = now, _text(stream.read())
        except OSError:
            return None
    return _files[path][1]


def path_of(namespace: Namespace) -> str | None:
    """The file of a module. After `python -i flow.py` only its loader still knows it."""
    path = namespace.get("__file__") or getattr(namespace.get("__loader__"), "path", None)
    return path if isinstance(path, str) and path.endswith((".py", ".pyw")) else None


def candidates(code: CodeType, namespace: Namespace) -> Iterator[Text]:
    """Texts that may hold the definition of `code`, likeliest first."""
    filename = code.co_filename
    if file := read_file(filename):
        yield file
        return
    if lines := linecache.getlines(filename, namespace):
        yield _text("".join(line if line.endswith("\n") else f"{line}\n" for line in lines))
    word = code.co_name.strip("<>")
    yield from (text for text in reversed(_session(filename)) if word in text.source)


def history(namespace: Namespace) -> tuple[Text, ...]:
    """The texts that have run with these globals, oldest first, as far as they can be known."""
    path = path_of(namespace)
    file = read_file(path) if path else None
    cells = [_text(cell) for cell in namespace.get("_ih", ()) if isinstance(cell, str)]
    if file and not (hasattr(sys, "ps1") and namespace.get("__name__") == "__main__"):
        return (file,)
    return (*([file] if file else []), *(cells or _session(None)))


def _session(filename: str | None) -> list[Text]:
    """What was typed or compiled under a file name, or under any that is not a file's."""
    texts = []
    arguments = getattr(sys, "orig_argv", [])
    if filename in (None, "<string>") and sys.argv[:1] == ["-c"] and len(arguments) > len(sys.argv):
        command = arguments[-len(sys.argv)]
        texts.append(_text(command.removeprefix("-c")))
    if filename in (None, "<stdin>"):
        for lines in _transcripts():
            texts += _split(lines)
    entries: list[Any] = [
        *getattr(linecache, "_interactive_cache", {}).values(),
        *list(linecache.cache.values()),
    ]
    for entry in entries:
        if len(entry) == 4 and entry[1] is None:
            texts.append(_text("".join(f"{line.rstrip(chr(10))}\n" for line in entry[2])))
    for name, source in list(typed.compiled):
        if name == filename or (filename is None and name.startswith("<")):
            texts.append(_text(source))
    # Consecutive lines of a REPL's cache repeat for each code object that they made.
    return list(dict.fromkeys(reversed(texts)))[::-1]


def _transcripts() -> Iterator[tuple[str, ...]]:
    if sys.argv[:1] in ([""], ["-"]) or sys.flags.interactive:
        # Standard input can be read again when it is a file.
        with suppress(AttributeError, OSError):
            if not os.isatty(0) and (size := os.fstat(0).st_size):
                yield tuple(_text(os.pread(0, size, 0)).lines)
    if (readline := sys.modules.get("readline")) and hasattr(sys, "ps1"):
        with suppress(AttributeError):
            last = readline.get_current_history_length()
            numbers = range(max(1, last - 2000), last + 1)
            yield tuple(readline.get_history_item(number) or "" for number in numbers)
    yield tuple(typed.entered)


@lru_cache(maxsize=4)
def _split(lines: tuple[str, ...]) -> list[Text]:
    """The statements among typed lines, some of which may have been mistakes."""
    whole = _text("\n".join(lines))
    if whole.statements:
        return [whole]
    continuing = ("else", "elif", "except", "finally", "#")
    starts = [at for at, line in enumerate(lines) if line[:1].strip() and not line.startswith(continuing)]
    starts.append(len(lines))
    texts, first = [], 0
    while first < len(starts) - 1:
        taken = 1
        for last in range(first + 1, min(first + 200, len(starts))):
            source = "\n".join(lines[starts[first] : starts[last]]) + "\n"
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    complete = codeop.compile_command(source, SCRATCH, "exec")
            except (SyntaxError, ValueError, OverflowError):
                break
            if complete:
                texts.append(_text(source))
                taken = last - first
                break
        first += taken
    return texts
