"""Writes modules: the user's as stand-ins with only the names that are used, and libraries as imports."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.util import resolve_name
from types import FunctionType, ModuleType

from .._function import Function
from .._places import FILE_MODULE, Namespace, is_library
from . import edits, environment, generators, library, texts
from .names import Chain, Import
from .refusal import Uncapturable, from_environment
from .script import Script
from .watch import ABSENT

# The chains of a value that is used as a whole.
WHOLE: tuple[Chain, ...] = ((),)

_OF_THE_MACHINE = ("__file__", "__path__", "__spec__", "__loader__", "__cached__")


def stand_in(script: Script, namespace: Namespace) -> str:
    if name := script.variable(namespace):
        return name
    edits.note_load(namespace)
    if path := texts.path_of(namespace):
        script.watch.file(path)
    return script.assign(namespace, "module()")


def used(script: Script, value: object, chains: Iterable[Chain], location: str) -> str:
    """An expression for a value. Of a module, it brings in what the chains of attributes reach."""
    if not isinstance(value, ModuleType):
        return script.value(value)
    namespace = vars(value)
    if is_library(namespace):
        name = library.module_name(value)
        for chain in sorted(chains):
            _load_submodules(script, name, value, chain)
        return script.load(name)
    for chain in sorted(chains):
        if chain and chain[0] != "__dict__":
            bind(script, namespace, chain[0], [chain[1:]], location, f"{value.__name__}.")
            if chain[0] not in namespace:
                bind(script, namespace, "__getattr__", WHOLE, location, f"{value.__name__}.")
        elif script.first("whole", id(namespace)):
            script.watch.items(namespace)
            for name in sorted(namespace):
                if name.isidentifier() and (not name.startswith("__") or name in ("__all__", "__getattr__")):
                    bind(script, namespace, name, WHOLE, location, f"{value.__name__}.")
    return stand_in(script, namespace)


def _load_submodules(script: Script, name: str, module: object, chain: Chain) -> None:
    """`import scipy.linalg` binds only `scipy`, so the use is what shows that the submodule is needed."""
    for attribute in chain:
        if not hasattr(module, "__path__"):
            return
        name, module = f"{name}.{attribute}", getattr(module, attribute, None)
        if module is None or sys.modules.get(name) is not module:
            return
        if script.first("load", name):
            script.emit(script.load(name))


def bind(
    script: Script, namespace: Namespace, name: str, chains: Iterable[Chain], location: str, prefix: str = ""
) -> None:
    """Gives a module's stand-in one name at its present value."""

    def work() -> None:
        value = namespace.get(name, ABSENT)
        if not script.first("bind", id(namespace), name):
            if isinstance(value, ModuleType):
                used(script, value, chains, location)
            return
        script.watch.name(namespace, name)
        if name in _OF_THE_MACHINE:
            raise Uncapturable(
                "tells where the code is on this machine, and the sandbox has none of its files",
                "read the data into a constant outside the Function, or pass it as an input",
            )
        # IPython gives every notebook an `open` of its own, which only guards its streams.
        if value is ABSENT or (name == "open" and value is _ipython_open()):
            return
        if can_hold_data(value):
            edits.check_global(namespace, name)
            if trace(script, namespace).holds((name,)):
                raise from_environment()
        if not script.variable(value) and (maker := generators.unseeded_maker(namespace, name)):
            script.assign(value, f"{script.load(maker[0])}.{maker[1]}()")
        expression = used(script, value, chains, location)
        script.emit(f"{stand_in(script, namespace)}.{name} = {expression}")

    script.later(f"`{prefix}{name}`", location, work)


def _ipython_open() -> object:
    return getattr(sys.modules.get("IPython.core.interactiveshell"), "_modified_open", ABSENT)


def can_hold_data(value: object) -> bool:
    """A plain function that reads the environment does so in the sandbox, and so saves nothing of it."""
    if isinstance(value, Function):
        value = value.__wrapped__
    if isinstance(value, FunctionType):
        return value.__closure__ is not None and not hasattr(value, "__wrapped__")
    return not isinstance(value, ModuleType)


def trace(script: Script, namespace: Namespace) -> environment.Trace:
    if id(namespace) not in script.traces:
        script.traces[id(namespace)] = environment.trace_of(namespace)
    return script.traces[id(namespace)]


def install(script: Script, module: ModuleType) -> None:
    """Lets import statements find one of the user's modules, and the packages around it."""
    name = "__main__" if module.__name__ == FILE_MODULE else module.__name__
    if not script.first("install", name):
        return
    script.watch.name(sys.modules, module.__name__)
    variable = stand_in(script, vars(module))
    script.emit(f"install({name!a}, {variable})")
    parent, _, child = name.rpartition(".")
    if parent in sys.modules:
        install(script, sys.modules[parent])
        if vars(sys.modules[parent]).get(child) is module:
            script.emit(f"{stand_in(script, vars(sys.modules[parent]))}.{child} = {variable}")


def follow_import(script: Script, found: Import, namespace: Namespace, location: str) -> None:
    """Provides for an import statement inside a function's body."""
    try:
        name = resolve_name("." * found.level + found.module, namespace.get("__package__"))
    except ImportError:
        # The statement fails natively too.
        return
    top = name.partition(".")[0]
    if not library.is_users_module(top):
        script.load(name, is_needed=not found.is_tried)
        return
    if found.level:
        bind(script, namespace, "__package__", WHOLE, location)
    module = _import(name)
    if module is None:
        return
    install(script, module)
    if found.member is None:
        used(script, module if found.aliased else sys.modules[top], found.chains, location)
        return
    if found.member not in vars(module) and hasattr(module, "__path__"):
        _import(f"{name}.{found.member}")
    used(script, module, [(found.member, *chain) for chain in found.chains or WHOLE], location)


def _import(name: str) -> ModuleType | None:
    """Imports the user's module as the native call would, to read its present values."""
    try:
        return import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            return None
        raise Uncapturable(
            f"fails with {type(error).__name__}: {error}", f"make `import {name}` work natively"
        ) from error
