"""The vocabulary of a captured script. Saved Functions call these, so their signatures are fixed."""

from __future__ import annotations

import builtins
import sys
from importlib import import_module
from types import CellType, CodeType, FunctionType, ModuleType, new_class, resolve_bases
from typing import Any

from .._places import is_library
from .._record import Results, share_members

Members = dict[str, Any]


def load(name: str) -> ModuleType:
    """A module of the standard library or of a dependency."""
    return sys.modules.get(name) or import_module(name)


def module() -> ModuleType:
    """An empty stand-in for one of the user's modules."""
    made = ModuleType("__main__")
    # C code that imports, such as `datetime.strptime`, looks for this in the caller's globals.
    made.__dict__["__builtins__"] = builtins.__dict__
    return made


def install(name: str, stand_in: ModuleType) -> None:
    """Lets an import statement find one of the user's modules."""
    stand_in.__name__ = name
    sys.modules[name] = stand_in


def function(code: CodeType, home: ModuleType, cells: dict[str, CellType] | None = None) -> FunctionType:
    closure = tuple([cells[name] for name in code.co_freevars]) if cells else None
    return FunctionType(code, home.__dict__, None, None, closure)


def blank_class(name: str, bases: tuple[Any, ...], members: Members, metaclass: type = type) -> type:
    """A class, made without the user's metaclass code, whose effects are among the captured values."""
    members["__module__"] = "__main__"
    if metaclass is type and (not bases or bases == (Results,)):
        return type(name, bases, members)
    resolved = resolve_bases(bases)
    if resolved is not bases:
        members["__orig_bases__"] = bases
    maker: Any = next(base for base in metaclass.__mro__ if _is_library_class(base))
    made: type = maker.__new__(metaclass, name, resolved, members)
    maker.__init__(made, name, resolved, members)
    return made


def _is_library_class(cls: type) -> bool:
    home = sys.modules.get(cls.__module__)
    return home is not None and is_library(vars(home))


def results_class(name: str, bases: tuple[Any, ...], members: Members, metaclass: type = type) -> type:
    members["__px_fields__"] = {}
    return blank_class(name, bases or (Results,), members, metaclass)


def fields(cls: Any, defaults: Members, factories: Members) -> None:
    """Gives a record or px.Results class its fields. A default of `...` means that there is none."""
    cls.__px_fields__ = defaults
    cls.__px_factories__ = factories


def enum_class(name: str, bases: tuple[type, ...], members: list[tuple[str, Any, tuple[Any, ...]]]) -> type:
    """An Enum from each member's name, value and arguments for its data type, such as `str`."""

    def create(cls: Any, value: object, arguments: tuple[object, ...]) -> Any:
        member = cls._member_type_.__new__(cls, *arguments)
        member._value_ = value
        return member

    def fill(namespace: Members) -> None:
        namespace["__module__"] = "__main__"
        if members:
            namespace["__new__"] = create
            namespace["__init__"] = lambda *_: None
        for member, value, arguments in members:
            namespace[member] = (value, arguments)

    made = new_class(name, bases, exec_body=fill)
    if members:
        type.__delattr__(made, "__init__")
    return made


def dataclass(cls: Any, specifiers: dict[str, Members], options: Members) -> None:
    """Generates a dataclass's methods. Each specifier has `field`'s arguments, and may have `type`."""
    import dataclasses

    before = dict(vars(cls))
    cls.__annotations__ = {name: specifier.pop("type", object) for name, specifier in specifiers.items()}
    for name, specifier in specifiers.items():
        setattr(cls, name, dataclasses.field(**specifier))
    dataclasses.dataclass(cls, **options)
    for name in specifiers:
        if name in before:
            setattr(cls, name, before[name])
        elif name in vars(cls):
            delattr(cls, name)


def dispatcher(registry: dict[type, Any]) -> Any:
    """A `functools.singledispatch` function."""
    from functools import singledispatch

    made = singledispatch(registry[object])
    for cls, implementation in registry.items():
        made.register(cls, implementation)
    return made


def restore(target: Any, state: Any, items: list[Any], pairs: list[tuple[Any, Any]]) -> None:
    """Applies the rest of what `__reduce__` gave, as pickle does."""
    for item in items:
        target.append(item)
    for key, value in pairs:
        target[key] = value
    if state is None:
        return
    if hasattr(target, "__setstate__"):
        target.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    if attributes:
        vars(target).update(attributes)
    for name, value in (slots or {}).items():
        setattr(target, name, value)


VOCABULARY: Members = {
    "load": load,
    "module": module,
    "install": install,
    "cell": CellType,
    "function": function,
    "blank_class": blank_class,
    "results_class": results_class,
    "enum_class": enum_class,
    "put": type.__setattr__,
    "fields": fields,
    "record": share_members,
    "dataclass": dataclass,
    "dispatcher": dispatcher,
    "restore": restore,
}
