"""Recognises a global random generator that nobody seeded.

Its present state came from the operating system. Saved, it would make each Run draw the same numbers, and
each start of the script a new version, so the sandbox makes a fresh one.
"""

from __future__ import annotations

import ast

from .._places import Namespace
from . import texts
from .names import dotted, same_scope

# By class: the module and the name of what makes one.
_MAKERS = {
    "random.Random": ("random", "Random"),
    "random.SystemRandom": ("random", "SystemRandom"),
    "numpy.Generator": ("numpy.random", "default_rng"),
    "numpy.RandomState": ("numpy.random", "RandomState"),
}


def unseeded_maker(namespace: Namespace, name: str) -> tuple[str, str] | None:
    cls = type(namespace[name])
    maker = _MAKERS.get(f"{cls.__module__.partition('.')[0]}.{cls.__name__}")
    if maker is None:
        return None
    unseeded = False
    for text in texts.history(namespace):
        for node in same_scope(text.statements):
            if isinstance(node, ast.Assign | ast.AnnAssign):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                if (name,) in map(dotted, targets):
                    unseeded = _is_bare_call(node.value, maker[1])
        for statement in text.statements:
            if any(dotted(node) in ((name, "seed"), (name, "setstate")) for node in ast.walk(statement)):
                unseeded = False
    return maker if unseeded else None


def _is_bare_call(node: ast.expr | None, name: str) -> bool:
    if not isinstance(node, ast.Call) or node.args or node.keywords:
        return False
    return (dotted(node.func) or ())[-1:] == (name,)
