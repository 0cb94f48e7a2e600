"""Renames a key where it is declared, and wherever the same file plainly uses it."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Iterator

from .. import _keys
from .._values import Json
from .block import Block, variable_of
from .text import File, Span, argument, string

_METHODS = {
    "node": "node",
    "subflow": "subflow",
    "group": "group",
    "viewer": "viewer",
    "flowInput": "input",
    "flowResult": "result",
}


def rename(block: Block, renames: dict[str, Json]) -> None:
    """All at once, so that two keys can swap."""
    texts: list[tuple[ast.expr | None, str | None]] = [
        (argument(block.call(_METHODS[kind], old), "key", 0), new)
        for kind, keys in renames.items()
        for old, new in keys.items()
    ]
    nodes, inputs, results = (renames.get(kind, {}) for kind in ("node", "flowInput", "flowResult"))
    for method, name, keys in (("group", "members", nodes), ("viewer", "results", results)):
        for _, call in block.calls(method):
            members = argument(call, name, 1)
            texts += [(one, _new(string(one), keys)) for one in getattr(members, "elts", [members])]
    edits = list(_uses(block, inputs, results)) if inputs or results else []
    block.file.splice(edits + [_requoted(block.file, node, new) for node, new in texts if node and new])


def _requoted(file: File, literal: ast.expr, key: str) -> tuple[Span, str]:
    """In its own quotes, which matter inside an f-string before Python 3.12."""
    quote = file.source(literal)[-1]
    return file.span(literal), quote + key + quote


def _new(name: str | None, keys: Json) -> str | None:
    return keys.get(_keys.derive(name)) if name else None


def _receiver(node: ast.AST) -> ast.AST | None:
    """The `a` of `a.b`, `a[b]` and `a(b)`."""
    return (
        node.func
        if isinstance(node, ast.Call)
        else getattr(node, "value", None)
        if isinstance(node, ast.Attribute | ast.Subscript)
        else None
    )


def _input_names(call: ast.Call) -> Iterator[ast.expr | None]:
    """The keys of the dicts of inputs that are written out in a call."""
    given = [one.value for one in call.keywords if one.arg in (None, "inputs")]
    cases = argument(call, "cases", 1) if getattr(call.func, "attr", "") == "run_batch" else None
    for member in "values", "elts":
        given += getattr(cases, member, ())
    given += (
        getattr(cases, member)
        for member in ("value", "elt")
        if isinstance(cases, ast.DictComp | ast.ListComp) and hasattr(cases, member)
    )
    return (key for inputs in given if isinstance(inputs, ast.Dict) for key in inputs.keys)


def _uses(block: Block, inputs: Json, results: Json) -> Iterator[tuple[Span, str]]:
    """In the code that runs the Flow or connects it to a Report."""
    file, derived = block.file, set[str]()

    def takes_flow(node: ast.AST) -> bool:
        is_use = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in (
            "run",
            "run_batch",
            "connect_flow",
        )
        return is_use and any(getattr(one, "id", None) == block.variable for one in getattr(node, "args", ()))

    def is_derived(node: ast.AST | None) -> bool:
        return node is not None and (
            takes_flow(node) or getattr(node, "id", None) in derived or is_derived(_receiver(node))
        )

    nodes = [node for statement in block.statements for node in ast.walk(statement)]
    for use in sorted(
        (one for one in nodes if isinstance(one, ast.expr | ast.Assign)),
        key=lambda one: (one.end_lineno, one.end_col_offset, isinstance(one, ast.Assign)),
    ):
        named: list[tuple[ast.expr | None, Json]] = []
        if isinstance(use, ast.Assign) and (variable := variable_of(use)):
            (derived.add if is_derived(use.value) else derived.discard)(variable)
        elif isinstance(use, ast.Call) and isinstance(use.func, ast.Attribute):
            if takes_flow(use):
                named += ((key, inputs) for key in _input_names(use))
                for given in use.keywords if use.func.attr == "run" else ():
                    if new := _new(given.arg, inputs):
                        if keyword.iskeyword(new):
                            raise file.refuse(
                                given,
                                f"`{new}` is a word of Python, and cannot name this argument",
                                "choose another key",
                            )
                        start = file.span(given)[0]
                        yield (start, start + len(str(given.arg).encode())), new
            elif use.func.attr == "bind" and is_derived(use.func):
                named.append((argument(use, "to"), inputs))
            elif use.func.attr in ("show", "read_result", "governing") and is_derived(use.func):
                named.append((next(iter(use.args), None), results))
        elif (
            isinstance(use, ast.Attribute | ast.Subscript)
            and getattr(use.value, "attr", "") == "results"
            and is_derived(use)
        ):
            if isinstance(use, ast.Subscript):
                named.append((use.slice, results))
            elif new := _new(use.attr, results):
                end = file.span(use)[1]
                yield (end - len(use.attr.encode()), end), new + "_" * keyword.iskeyword(new)
        yield from (
            _requoted(file, literal, new)
            for literal, keys in named
            if literal and (new := _new(string(literal), keys))
        )
