"""Renames a key where it is declared, and wherever the same file plainly uses it."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Iterator

from .. import _keys
from .._values import Json
from .block import Block, variable_of
from .spelling import Spelling
from .text import Span, argument, string

_METHODS = {
    "node": "node",
    "subflow": "subflow",
    "group": "group",
    "viewer": "viewer",
    "flowInput": "input",
    "flowResult": "result",
}


def rename(block: Block, spelling: Spelling, renames: dict[str, Json]) -> None:
    """All at once, so that two keys can swap."""
    texts = [
        (argument(block.call(_METHODS[kind], old), "key", 0), new)
        for kind, keys in renames.items()
        for old, new in keys.items()
    ]
    nodes, inputs, results = (renames.get(kind, {}) for kind in ("node", "flowInput", "flowResult"))
    for method, name, keys in (("group", "members", nodes), ("viewer", "results", results)):
        for _, call in block.calls(method):
            members = argument(call, name, 1)
            texts += [(one, _new(string(one), keys)) for one in getattr(members, "elts", [members])]
    edits = list(_uses(block, spelling, inputs, results))
    block.file.splice(
        edits + [(block.file.span(node), spelling.value(new)) for node, new in texts if node and new]
    )


def _new(name: str | None, keys: Json) -> str | None:
    return keys.get(_keys.derive(name)) if name else None


def _uses(block: Block, spelling: Spelling, inputs: Json, results: Json) -> Iterator[tuple[Span, str]]:
    """In the code that runs the Flow or connects it to a Report."""
    file, derived = block.file, set[str]()

    def takes_flow(node: ast.AST) -> bool:
        is_use = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in (
            "run",
            "run_batch",
            "connect_flow",
        )
        return is_use and any(getattr(one, "id", None) == block.variable for one in getattr(node, "args", ()))

    def is_derived(node: ast.AST) -> bool:
        return any(takes_flow(one) or getattr(one, "id", None) in derived for one in ast.walk(node))

    nodes = [node for statement in block.statements for node in ast.walk(statement)]
    for node in sorted((one for one in nodes if isinstance(one, ast.Assign)), key=lambda one: one.lineno):
        if (variable := variable_of(node)) and is_derived(node.value):
            derived.add(variable)
    for use in nodes:
        literal, keys = None, results
        if isinstance(use, ast.Call) and isinstance(use.func, ast.Attribute):
            if use.func.attr == "run" and takes_flow(use):
                for given in use.keywords:
                    if new := _new(given.arg, inputs):
                        value = file.source(given.value)
                        yield (
                            file.span(given),
                            f"**{{{spelling.value(new)}: {value}}}"
                            if keyword.iskeyword(new)
                            else f"{new}={value}",
                        )
            elif use.func.attr == "bind" and is_derived(use.func.value):
                literal, keys = argument(use, "to"), inputs
            elif use.func.attr in ("show", "read_result", "governing") and is_derived(use.func.value):
                literal = next(iter(use.args), None)
        elif (
            isinstance(use, ast.Attribute | ast.Subscript)
            and getattr(use.value, "attr", "") == "results"
            and is_derived(use.value)
        ):
            if isinstance(use, ast.Subscript):
                literal = use.slice
            elif new := _new(use.attr, results):
                end = file.span(use)[1]
                yield (end - len(use.attr.encode()), end), new + "_" * keyword.iskeyword(new)
        if literal and (new := _new(string(literal), keys)):
            yield file.span(literal), spelling.value(new)
