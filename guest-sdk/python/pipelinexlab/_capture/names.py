"""Which outer names and imports a function's text uses, by Python's scope rules.

This reads syntax, not bytecode, so that the answer and its order are the same in every Python version.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._source.definition import FunctionNode, parameters

# The attributes that follow a name: `a.b.c` is a use of `a` with the chain ("b", "c").
Chain = tuple[str, ...]

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Import(NamedTuple):
    module: str
    level: int
    # The name after `from module import`.
    member: str | None
    # Whether `import a.b` binds `a.b`, as it does with `as`, and not `a`.
    aliased: bool
    chains: set[Chain]
    # Whether it is in a `try`, and so may be done without.
    is_tried: bool


def dotted(node: ast.AST) -> Chain | None:
    """The names in `a.b.c`; None for any other expression."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return (node.id, *reversed(attributes)) if isinstance(node, ast.Name) else None


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def same_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and those inside them, in order, without the bodies of functions and classes."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, FunctionNode | ast.ClassDef):
            pending += list(ast.iter_child_nodes(node))[::-1]


class _Scope:
    def __init__(self, parent: _Scope | None, kind: str, owner: str | None) -> None:
        self.parent = parent
        self.kind = kind
        self.owner = owner
        self.bound: set[str] = set()
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()

    def mangled(self, name: str) -> str:
        owner = (self.owner or "").lstrip("_")
        return f"_{owner}{name}" if owner and name.startswith("__") and not name.endswith("__") else name

    def is_local(self, name: str) -> bool:
        scope: _Scope | None = self
        while scope and name not in scope.globals:
            # A class body's `k = k` reads the outer `k`, so its names never hide one.
            if scope.kind != "class" and name in scope.bound and name not in scope.nonlocals:
                return True
            scope = scope.parent
        return False


class Names:
    def __init__(self, function: FunctionNode, owner: str | None) -> None:
        # Globals, builtins and the variables of enclosing functions.
        self.outer: dict[str, set[Chain]] = {}
        self.imports: list[Import] = []
        # Every name, string and attribute (also as `.name`), for what only matters when code asks for it.
        self.words: set[str] = set()
        self.has_definitions = False
        self._uses: list[tuple[_Scope, str, Chain]] = []
        self._chains: dict[str, set[Chain]] = {}
        self._tried: set[ast.AST] = set()
        self._pending: list[tuple[ast.AST, _Scope]] = []
        self._enter(function, _Scope(None, "function", owner))
        while self._pending:
            self._visit(*self._pending.pop())
        for scope, name, chain in self._uses:
            self._chains.setdefault(name, set()).add(chain)
            if not scope.is_local(name):
                self.outer.setdefault(name, set()).add(chain)
        self.imports.sort(key=lambda found: (found.level, found.module, found.member or "", found.aliased))

    def _later(self, scope: _Scope, *nodes: ast.AST | None) -> None:
        self._pending += [(node, scope) for node in nodes if node is not None]

    def _enter(self, node: FunctionNode, scope: _Scope) -> None:
        scope.bound.update(scope.mangled(parameter.arg) for parameter in parameters(node))
        scope.bound.update(parameter.name for parameter in getattr(node, "type_params", ()))
        self._later(scope, *(node.body if isinstance(node.body, list) else [node.body]))

    def _visit(self, node: ast.AST, scope: _Scope) -> None:
        if names := dotted(node):
            name, *chain = map(scope.mangled, names)
            self.words.update(names, (f".{attribute}" for attribute in chain))
            self._uses.append((scope, name, tuple(chain)))
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                scope.bound.add(name)
        elif isinstance(node, FunctionNode | ast.ClassDef):
            self._definition(node, scope)
        elif isinstance(node, _COMPREHENSIONS):
            inner = _Scope(scope, "comprehension", scope.owner)
            first = node.generators[0]
            self._later(scope, first.iter)
            self._later(inner, first.target, *first.ifs)
            self._later(inner, *(child for child in ast.iter_child_nodes(node) if child is not first))
        elif isinstance(node, ast.NamedExpr):
            self._later(scope, node.value)
            while scope.kind == "comprehension" and scope.parent:
                scope = scope.parent
            self._later(scope, node.target)
        elif isinstance(node, ast.AnnAssign) and scope.kind != "class":
            self._later(scope, node.target, node.value)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            declared = scope.globals if isinstance(node, ast.Global) else scope.nonlocals
            declared.update(map(scope.mangled, node.names))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self._import(node, scope)
        else:
            if isinstance(node, ast.Attribute):
                self.words.update((node.attr, f".{node.attr}"))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.words.add(node.value)
            elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
                scope.bound.add(scope.mangled(node.name))
            elif isinstance(node, ast.MatchMapping) and node.rest:
                scope.bound.add(scope.mangled(node.rest))
            elif isinstance(node, ast.Try) and node.handlers:
                self._tried.update(same_scope(node.body))
            self._later(scope, *ast.iter_child_nodes(node))

    def _definition(self, node: FunctionNode | ast.ClassDef, scope: _Scope) -> None:
        if not isinstance(node, ast.Lambda):
            self.has_definitions = True
            scope.bound.add(scope.mangled(node.name))
            self._later(scope, *node.decorator_list)
        if isinstance(node, ast.ClassDef):
            self._later(scope, *node.bases, *node.keywords)
            self._later(_Scope(scope, "class", node.name), *node.body)
        else:
            self._later(scope, node.args, getattr(node, "returns", None))
            self._enter(node, _Scope(scope, "function", scope.owner))

    def _import(self, node: ast.Import | ast.ImportFrom, scope: _Scope) -> None:
        is_tried = node in self._tried
        for alias in node.names:
            name = scope.mangled(bound_name(alias))
            scope.bound.add(name)
            self.words.add(alias.name)
            # The name's uses are added to this set once they are all known.
            chains = self._chains.setdefault(name, set())
            if name in scope.globals or scope.kind == "class":
                chains.add(())
            if isinstance(node, ast.Import):
                self.imports.append(Import(alias.name, 0, None, alias.asname is not None, chains, is_tried))
            else:
                self.imports.append(
                    Import(node.module or "", node.level, alias.name, False, chains, is_tried)
                )
