"""Finds a loaded function's text, and proves it by compiling it to the same bytecode."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from .._places import Namespace, file_name
from .._source.definition import FUTURE_ANNOTATIONS, SCRATCH, FunctionNode, compile_definition
from .._values import Json
from . import texts
from .names import Names, bound_name, same_scope
from .refusal import Uncapturable, stale
from .texts import Owners, Text

# Variable arguments, generators and coroutines. The other flags tell where a function stood.
_MEANINGFUL_FLAGS = 0x4 | 0x8 | 0x20 | 0x80 | 0x200


class Definition(NamedTuple):
    stored: Json
    line: int
    names: Names
    node: FunctionNode
    owners: Owners


def find(code: CodeType, namespace: Namespace) -> Definition:
    rewritten = "@pytest_ar" in namespace
    for text in texts.candidates(code, namespace):
        if found := _find_in(text, code, rewritten):
            return found
    file = file_name(code.co_filename, namespace)
    location = f"{file}:{code.co_firstlineno}"
    if texts.read_file(code.co_filename):
        raise stale(file, location)
    raise Uncapturable(
        f"needs the source of `{code.co_name}`, which Python did not keep for {file}",
        "define it in a file or a notebook; in a REPL, import `px` first and then enter it again",
        location,
    )


@lru_cache(maxsize=16_384)
def _find_in(text: Text, code: CodeType, rewritten: bool) -> Definition | None:
    def distance(entry: tuple[FunctionNode, Owners, ast.stmt]) -> int:
        decorators = getattr(entry[0], "decorator_list", None)
        return abs((decorators[0] if decorators else entry[0]).lineno - code.co_firstlineno)

    wanted = _essence(code)
    for node, owners, statement in sorted(text.functions.get(code.co_name, ()), key=distance):
        stored: Json = {"text": _extract(text, node)}
        if code.co_freevars:
            stored["free"] = sorted(code.co_freevars)
        owner = next((outer.name for outer in reversed(owners) if isinstance(outer, ast.ClassDef)), None)
        if owner:
            stored["class"] = owner
        names = Names(node, owner)
        if code.co_flags & FUTURE_ANNOTATIONS and names.has_definitions:
            stored["future"] = ["annotations"]
        # `math.sqrt(x)` compiles differently when `import math` is compiled along with it, and
        # notebooks compile each statement of a cell apart.
        for imported in dict.fromkeys((_file_imports(text), _imported([statement]), frozenset())):
            for rewrite in (None, _rewrite_asserts(stored["text"]))[: 1 + rewritten]:
                try:
                    compiled = compile_definition(
                        stored, SCRATCH, node.lineno, imported & names.words, rewrite
                    )
                except SyntaxError:
                    continue
                if _essence(compiled) == wanted:
                    return Definition(stored, node.lineno, names, node, owners)
    return None


def _imported(statements: Iterable[ast.stmt]) -> frozenset[str]:
    imports = [node for node in same_scope(statements) if isinstance(node, ast.Import | ast.ImportFrom)]
    return frozenset(bound_name(alias) for node in imports for alias in node.names) - {"*"}


@lru_cache(maxsize=256)
def _file_imports(text: Text) -> frozenset[str]:
    return _imported(text.statements)


def _rewrite_asserts(source: str) -> Callable[[ast.Module], None]:
    return lambda module: sys.modules["_pytest.assertion.rewrite"].rewrite_asserts(module, source.encode())


def _essence(value: object) -> object:
    """What a code object does, without where it stands."""
    if isinstance(value, CodeType):
        return (
            value.co_name,
            value.co_code,
            getattr(value, "co_exceptiontable", b""),
            _essence(value.co_consts),
            (value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars),
            (value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount),
            value.co_flags & _MEANINGFUL_FLAGS,
        )
    if isinstance(value, tuple | frozenset):
        return type(value)(map(_essence, value))
    if isinstance(value, str):
        # The qualified name of an inner class or function.
        return value.rpartition("<locals>.")[2]
    return type(value), repr(value) if isinstance(value, float | complex) else value


def _extract(text: Text, node: FunctionNode) -> str:
    """The function's text, moved left as far as its strings allow."""
    lines = text.lines[node.lineno - 1 : node.end_lineno]
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip(" \t"))]
    lines[-1] = lines[-1].encode()[: node.end_col_offset].decode()
    lines[0] = lines[0].encode()[node.col_offset :].decode()
    # Tabs and spaces after them need not compare in the same way once moved.
    if not indent or "\t" in indent:
        return "\n".join(lines)
    in_strings: set[int] = set()
    pending: list[ast.AST] = [node]
    while pending:
        inner = pending.pop()
        if isinstance(inner, ast.expr) and type(inner).__name__ in ("Constant", "JoinedStr", "TemplateStr"):
            in_strings.update(range(inner.lineno + 1, (inner.end_lineno or 0) + 1))
        else:
            pending += ast.iter_child_nodes(inner)
    numbered = enumerate(lines, node.lineno)
    return "\n".join(line if number in in_strings else line.removeprefix(indent) for number, line in numbered)
