"""Follows values from the process environment through a module's assignments, so that none is saved."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from types import ModuleType

from .._places import Namespace, is_library
from .._source.definition import FunctionNode, parameters
from . import texts
from .names import Chain, Names, bound_name, dotted, same_scope

_READERS = frozenset({"environ", "environb", "getenv", "getenvb", "expandvars", "dotenv_values"})
_MUTATORS = frozenset({"add", "append", "extend", "insert", "setdefault", "update"})
_CREDENTIAL = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY", re.IGNORECASE)

_Callable = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def credentials() -> list[str]:
    """The values of variables that are named like credentials: a net under what analysis misses."""
    return [
        value
        for name, value in os.environ.items()
        if len(value) >= 12 and _CREDENTIAL.search(name) and not os.path.isabs(value)
    ]


class Trace:
    """Which variables of one scope hold something from the environment, after its statements."""

    def __init__(self, namespace: Namespace, outer: Trace | None = None) -> None:
        self.namespace = namespace
        self.tainted: set[Chain] = set(outer.tainted) if outer else set()
        self.callables: dict[str, _Callable] = dict(outer.callables) if outer else {}
        # Names that mean the environment itself, such as `env` after `env = os.environ`.
        self.readers: set[str] = set(outer.readers) if outer else set()
        self._inner: dict[ast.AST, Trace] = {}
        self._calls: dict[tuple[ast.AST, frozenset[Chain]], Trace] = outer._calls if outer else {}
        self.module: Trace = outer.module if outer else self
        # For a function's body: whether a call gives something from the environment.
        self.gives = False
        # The parameters to which some call passes a value from the environment.
        self._fed: dict[ast.AST, set[str]] = outer._fed if outer else {}

    def holds(self, chain: Chain) -> bool:
        return any(chain[: len(path)] == path[: len(chain)] for path in self.tainted)

    def inside(self, owners: Iterable[FunctionNode | ast.ClassDef]) -> Trace:
        """The trace of a body that stands in this scope."""
        trace = self
        for owner in owners:
            if owner not in trace._inner:
                trace._inner[owner] = trace._enter(owner, self._fed.get(owner, ()))
            trace = trace._inner[owner]
        return trace

    def _enter(self, owner: FunctionNode | ast.ClassDef, fed: Iterable[str] = ()) -> Trace:
        inner = Trace(self.namespace, self)
        if not isinstance(owner, ast.ClassDef):
            for parameter in parameters(owner):
                inner._forget(parameter.arg)
            inner.tainted.update((name,) for name, value in defaults_of(owner).items() if self.reads(value))
        inner.tainted.update((name,) for name in fed)
        inner.run(owner.body if isinstance(owner.body, list) else [])
        return inner

    def reads(self, expression: ast.AST) -> bool:
        pending = [expression]
        while pending:
            node = pending.pop()
            if chain := dotted(node):
                if _READERS.intersection(chain) or chain[0] in self.readers or self.holds(chain):
                    return True
                if self._imported(self.namespace.get(chain[0]), chain[1:]):
                    return True
                continue
            if isinstance(node, ast.Attribute) and node.attr in _READERS:
                return True
            if isinstance(node, ast.Call) and (called := dotted(node.func)) and self._returns(called[0]):
                return True
            if not isinstance(node, ast.Lambda):
                pending += ast.iter_child_nodes(node)
        return False

    def _returns(self, name: str) -> bool:
        """Whether calling a function or class of this scope may give something from the environment."""
        node = self.callables.get(name)
        functions = node.body if isinstance(node, ast.ClassDef) else [node]
        return any(self._follow(inner).gives for inner in functions if isinstance(inner, ast.FunctionDef))

    def _follow(self, function: ast.FunctionDef) -> Trace:
        """The trace of a call: made once for all callers, until what it could read has changed."""
        key = function, frozenset(self.module.tainted)
        if key not in self._calls:
            # An empty trace meanwhile ends recursion.
            self._calls[key] = Trace(self.namespace)
            scope = self.module if self.module.callables.get(function.name) is function else self
            inner = self._calls[key] = scope._enter(function)
            exits = [node for node in same_scope(function.body) if isinstance(node, ast.Return | ast.Yield)]
            inner.gives = inner.holds(("self",)) or any(map(inner.reads, exits))
        return self._calls[key]

    def _imported(self, module: object, chain: Chain) -> bool:
        if not (chain and isinstance(module, ModuleType)) or is_library(vars(module)):
            return False
        other = trace_of(vars(module))
        return (
            other.holds(chain)
            or other._returns(chain[0])
            or self._imported(vars(module).get(chain[0]), chain[1:])
        )

    def _forget(self, name: str) -> None:
        self.tainted = {path for path in self.tainted if path[0] != name}
        self.callables.pop(name, None)
        self.readers.discard(name)

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            for node in same_scope([statement]):
                # Only a statement that always runs makes a variable clean again.
                self._step(node, certain=node is statement)

    def _step(self, node: ast.AST, certain: bool) -> None:
        if isinstance(node, ast.Assign):
            for target in node.targets:
                self._assign(target, node.value, certain)
        elif isinstance(node, ast.AnnAssign | ast.AugAssign | ast.NamedExpr) and node.value:
            self._assign(node.target, node.value, certain and isinstance(node, ast.AnnAssign))
        elif isinstance(node, ast.For):
            self._assign(node.target, node.iter, False)
        elif isinstance(node, ast.Call):
            self._call(node)
        elif isinstance(node, ast.ImportFrom):
            self._import(node, certain)
        elif isinstance(node, _Callable):
            if certain:
                self._forget(node.name)
            self.callables[node.name] = node
            if isinstance(node, ast.ClassDef):
                added = self._enter(node).tainted - self.tainted
                self.tainted.update((node.name, *path) for path in added)

    def _assign(self, target: ast.expr, value: ast.expr, certain: bool) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            paired = isinstance(value, ast.Tuple | ast.List) and len(value.elts) == len(target.elts)
            for index, element in enumerate(target.elts):
                self._assign(element, value.elts[index] if paired else value, certain)  # type: ignore[attr-defined]
            return
        tainted = self.reads(value)
        if certain and isinstance(target, ast.Name):
            self._forget(target.id)
        if tainted:
            self._taint(target)

    def _taint(self, target: ast.expr) -> None:
        while not (chain := dotted(target)) and isinstance(
            target, ast.Subscript | ast.Starred | ast.Attribute
        ):
            target = target.value
        if chain:
            self.tainted.add(chain)

    def _call(self, call: ast.Call) -> None:
        if isinstance(call.func, ast.Attribute) and call.func.attr in _MUTATORS:
            if any(map(self.reads, (*call.args, *call.keywords))):
                self._taint(call.func.value)
        elif isinstance(call.func, ast.Name):
            called = self.callables.get(call.func.id)
            # What a function such as `configure()` stores in globals.
            if isinstance(called, ast.FunctionDef):
                names = (parameter.arg for parameter in parameters(called))
                passed = [*zip(names, call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
                fed = self._fed.setdefault(called, set())
                fed.update(name for name, value in passed if name and self.reads(value))
                stored = self._follow(called).tainted - self.module.tainted
                outer = Names(called, None).outer if stored else {}
                self.tainted.update(path for path in stored if path[0] in outer)

    def _import(self, node: ast.ImportFrom, certain: bool) -> None:
        module = None
        with suppress(ImportError):
            name = resolve_name("." * node.level + (node.module or ""), self.namespace.get("__package__"))
            module = sys.modules.get(name)
        for member, bound in _members(node, module):
            if certain:
                self._forget(bound)
            if member in _READERS:
                self.readers.add(bound)
            elif self._imported(module, (member,)):
                self.tainted.add((bound,))


def _members(node: ast.ImportFrom, module: ModuleType | None) -> Iterator[tuple[str, str]]:
    for alias in node.names:
        if alias.name != "*":
            yield alias.name, bound_name(alias)
        elif module and not is_library(vars(module)):
            yield from ((name, name) for name in list(vars(module)) if not name.startswith("_"))


def defaults_of(node: FunctionNode) -> dict[str, ast.expr]:
    positional = [*node.args.posonlyargs, *node.args.args]
    pairs = [
        *zip(reversed(positional), reversed(node.args.defaults), strict=False),
        *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default is not None}


_traces: dict[int, tuple[tuple[texts.Text, ...], Trace]] = {}


def trace_of(namespace: Namespace) -> Trace:
    history = texts.history(namespace)
    known = _traces.get(id(namespace))
    if known is None or known[0] != history:
        if len(_traces) > 512:
            _traces.clear()
        # Stored before it is run, since modules may import each other.
        known = _traces[id(namespace)] = history, Trace(namespace)
        for text in history:
            known[1].run(text.statements)
    return known[1]
