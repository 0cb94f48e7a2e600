"""Notices a constant or a default that was edited in its file after the module was loaded.

Bytecode proves a function's body, but a module's own code is gone once it has run. A literal that differs
from the loaded value may be an edit or a later assignment, so it counts only if the file has changed.
"""

from __future__ import annotations

import ast
import struct
import sys
from contextlib import suppress
from functools import lru_cache

from .._places import Namespace, file_name
from . import texts
from .refusal import stale
from .watch import Stamp, stamp

# By path: the module's spec, which a reload replaces, and the file's stamp when we first met that load.
_loads: dict[str, tuple[object, Stamp]] = {}


def note_load(namespace: Namespace) -> None:
    path, spec = texts.path_of(namespace), namespace.get("__spec__")
    if path and (path not in _loads or _loads[path][0] is not spec):
        now = stamp(path)
        _loads[path] = spec, now if _matches_bytecode(spec, now) else None


def _matches_bytecode(spec: object, now: Stamp) -> bool:
    """Import left the time and size of the source that it read in the `.pyc` file."""
    cached = getattr(spec, "cached", None)
    ordinary = type(getattr(spec, "loader", None)).__name__ == "SourceFileLoader"
    if cached and now and ordinary and not sys.dont_write_bytecode:
        with suppress(OSError, struct.error), open(cached, "rb") as stream:
            flags, seconds, size = struct.unpack("<4xIII", stream.read(16))
            return bool(flags) or (abs(seconds - now[0] // 10**9) <= 1 and size == now[1])
    return True


def _edited_file(namespace: Namespace) -> texts.Text | None:
    path = texts.path_of(namespace)
    return texts.read_file(path) if path in _loads and _loads[path][1] != stamp(path) else None


@lru_cache(maxsize=64)
def _assignments(text: texts.Text) -> dict[str, ast.expr]:
    found = {}
    for statement in text.statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if isinstance(target, ast.Name):
                    found[target.id] = statement.value
    return found


def check_global(namespace: Namespace, name: str) -> None:
    if (text := _edited_file(namespace)) and name in _assignments(text):
        check_literal(namespace, _assignments(text)[name], namespace[name])


def check_literal(namespace: Namespace, written: ast.expr, loaded: object) -> None:
    if _edited_file(namespace):
        with suppress(ValueError, TypeError):
            if ast.literal_eval(written) != loaded:
                file = file_name(texts.path_of(namespace) or "", namespace)
                raise stale(file, f"{file}:{written.lineno}")
