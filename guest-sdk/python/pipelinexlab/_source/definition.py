"""Compiles one definition by itself, to the code that it had among its neighbours."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# The file name under which we parse, so that what listens for typed source can ignore us.
SCRATCH = "<px>"

FUTURE_ANNOTATIONS: int = __future__.annotations.compiler_flag


def parse(text: str, filename: str = SCRATCH) -> ast.Module:
    with warnings.catch_warnings():
        # The user saw these when the code was first compiled.
        warnings.simplefilter("ignore")
        return ast.parse(text, filename)


def parameters(node: FunctionNode) -> list[ast.arg]:
    args = node.args
    return [*args.posonlyargs, *args.args, *args.kwonlyargs, *filter(None, (args.vararg, args.kwarg))]


def compile_definition(
    definition: dict[str, Any],
    filename: str,
    line: int,
    imported: Iterable[str] = (),
    rewrite: Callable[[ast.Module], None] | None = None,
) -> CodeType:
    """`imported` and `rewrite` reproduce what else shaped the loaded bytecode, to compare with it."""
    text = definition["text"]
    is_lambda = text.startswith("lambda")
    statement: Any = parse("\n" * (line - 1) + (f"({text}\n)" if is_lambda else text)).body[0]
    node = statement.value if is_lambda else statement
    # Defaults and annotations may hold code of their own, which must not be mistaken for the body.
    node.args.defaults = []
    node.args.kw_defaults = [None] * len(node.args.kwonlyargs)
    node.returns = None
    for parameter in parameters(node):
        parameter.annotation = None

    name = "<lambda>" if is_lambda else node.name
    free, owner = definition.get("free", []), definition.get("class")
    lines = [f"import {module}" for module in imported]
    lines.append(f"def __px_scope__({', '.join(free)}):")
    # The name that the statement binds must not become one more variable to close over.
    if (bound := owner or name) not in (*free, "<lambda>"):
        lines.append(f" global {bound}")
    lines.append(f" class {owner}: pass" if owner else " pass")
    module = parse("\n".join(lines))
    scope: Any = module.body[-1]
    (scope.body[-1] if owner else scope).body[-1] = statement
    if rewrite:
        rewrite(module)
    flags = FUTURE_ANNOTATIONS if "annotations" in definition.get("future", ()) else 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(module, filename, "exec", flags, dont_inherit=True)
    generic = f"<generic parameters of {name}>" if getattr(node, "type_params", None) else None
    for step in filter(None, ("__px_scope__", owner, generic, name)):
        code = [inner for inner in code.co_consts if getattr(inner, "co_name", None) == step][-1]
    return code
