"""Names the objects of the standard library and of dependencies, by the names that stay across versions."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from .._places import is_library, is_library_path
from .watch import ABSENT

# Type flags.
_IMMUTABLE = 1 << 8
_ON_THE_HEAP = 1 << 9

_OURS = ("pipelinexlab.px", "pipelinexlab.http")

# Where the standard library publishes what these modules implement.
_PUBLIC = {
    "builtins": ("builtins", "types"),
    "posix": ("os",),
    "nt": ("os",),
    "posixpath": ("os.path",),
    "ntpath": ("os.path",),
    "genericpath": ("os.path",),
    "_io": ("builtins", "io", "sys"),
    "io": ("builtins", "io"),
    "_thread": ("threading",),
    "_collections_abc": ("collections.abc",),
    "_blake2": ("hashlib",),
    "_pydecimal": ("decimal",),
    "_math_integer": ("math",),
}


def module_name(module: ModuleType) -> str:
    return "os.path" if module is sys.modules["os.path"] else module.__name__


def is_users_module(name: str) -> bool:
    """Whether a top-level module, loaded or not, is the user's own."""
    if module := sys.modules.get(name):
        return not is_library(vars(module))
    spec = None
    with suppress(ImportError, ValueError):
        spec = find_spec(name)
    if spec is None:
        return False
    paths = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return any(path and not is_library_path(path) for path in paths)


def is_library_class(cls: type) -> bool:
    if cls.__flags__ & _IMMUTABLE or not cls.__flags__ & _ON_THE_HEAP:
        # Only C code makes these, and Cython's name no real module.
        return True
    home = sys.modules.get(cls.__module__)
    if home is None or not is_library(vars(home)):
        return False
    # Classes that `exec` or `make_dataclass` made claim a module that does not have them.
    return cls.__module__ not in ("builtins", "types", "abc") or locate(cls) is not None


def _homes(value: object) -> Iterator[tuple[str, ModuleType]]:
    """The library modules that may publish a value, the most public first."""
    owner = getattr(value, "__self__", None) if callable(value) else None
    claimed = [getattr(value, "__module__", None), type(owner).__module__, type(value).__module__]
    if type(value).__name__ == "ufunc":
        claimed.append("scipy.special")
    for origin in dict.fromkeys(name for name in claimed if isinstance(name, str)):
        parts = origin.split(".")
        prefixes = [".".join(parts[: length + 1]) for length in range(len(parts))]
        public = _PUBLIC.get(origin) or [origin[1:]] * (
            origin[:1] == "_" and origin[1:] in sys.stdlib_module_names
        )
        for name in public:
            with suppress(ImportError):
                import_module(name)
        for name in _OURS if parts[0] == "pipelinexlab" else (*public, *prefixes):
            module = sys.modules.get(name)
            if module is not None and is_library(vars(module)):
                yield name, module


def locate(value: object) -> tuple[str, str] | None:
    """The module and the dotted name under which a library has this very object."""
    homes = list(_homes(value))
    for home, module in homes:
        for attribute in ("__qualname__", "__name__"):
            name = getattr(value, attribute, None)
            if isinstance(name, str):
                first, *rest = name.split(".")
                found = reduce(
                    lambda at, step: getattr(at, step, ABSENT), rest, vars(module).get(first, ABSENT)
                )
                if found is value:
                    return home, name
        # A REPL keeps its last result in `builtins._`.
        names = [name for name, found in list(vars(module).items()) if found is value]
        if names and home != "builtins":
            return home, min(names, key=lambda name: (name.startswith("_"), name))
    return None
