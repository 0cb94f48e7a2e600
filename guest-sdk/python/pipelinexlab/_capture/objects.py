"""Writes any value as an expression of the script, keeping its exact type, its sharing and its cycles."""

from __future__ import annotations

import collections
import contextlib
import copyreg
import enum
import functools
import io
import math
import pickle
import types
from collections.abc import Callable, Iterable
from typing import Any

from .._artifact import Artifact
from .._check import Check
from .._function import Function
from .._places import FILE_MODULE, is_library
from .._record import Results
from .._trace import Evidence, Trace
from . import classes, functions, library, modules, standard
from .refusal import Uncapturable, from_environment
from .script import Script

_MAPPINGS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)
_CREATE_INSIDE = "create it inside the Function, or pass what it holds as an input"


def write(script: Script, value: Any) -> str:
    cls = type(value)
    if cls is float:
        return repr(value) if math.isfinite(value) else f"float('{value}')"
    if cls is int:
        # Python limits the length of decimal digits.
        return repr(value) if value.bit_length() < 1000 else hex(value)
    if cls is str:
        if any(credential in value for credential in script.credentials):
            raise from_environment()
        return ascii(value.replace(FILE_MODULE, "__main__"))
    if value is None or value is NotImplemented or cls in (bool, bytes):
        return repr(value)
    if value is ...:
        return "..."
    if cls is tuple:
        return f"({script.each(value)}{',' * (len(value) == 1)})"
    if cls is frozenset:
        return f"frozenset([{_hashed(script, _in_order(value))}])"
    if known := script.variable(value):
        return known
    if id(value) in script.open:
        empty = script.open[id(value)]
        if empty is None:
            raise Uncapturable(f"holds a `{cls.__name__}` that contains itself", _CREATE_INSIDE)
        return script.assign(value, empty)
    if cls in (list, set, *_MAPPINGS):
        return _container(script, value)
    return _object(script, value)


def _object(script: Script, value: Any) -> str:
    cls = type(value)
    if isinstance(value, Function):
        return script.value(value.__wrapped__)
    if isinstance(value, types.ModuleType):
        return modules.used(script, value, modules.WHOLE, "")
    if cls is types.FunctionType and not is_library(value.__globals__):
        return functions.write_function(script, value)
    if issubclass(cls, type) and not library.is_library_class(value):
        return classes.write_class(script, value)
    if isinstance(value, enum.Enum):
        named = value._name_ in cls.__members__
        return script.value(cls) + (f"[{value._name_!a}]" if named else f"({script.value(value._value_)})")
    if not library.is_library_class(cls):
        return _instance(script, value)
    if call := standard.immutable(value):
        return standard.write_call(script, call)
    if hint := standard.write_hint(script, value):
        return hint
    if place := library.locate(value):
        return standard.reference(script, *place)
    if wrapper := functions.write_wrapper(script, value):
        return wrapper
    if cls is types.FunctionType:
        raise Uncapturable(
            f"holds a function that `{value.__globals__.get('__name__')}` made at run time",
            "create the object, or apply the decorator, inside the Function",
        )
    if call := standard.shared(script, value):
        variable = _made(script, value, lambda: standard.write_call(script, call))
        if cls is functools.cached_property:
            script.emit(f"{variable}.attrname = {value.attrname!a}")
        return variable
    return _reduced(script, value)


def _made(script: Script, value: object, expression: Callable[[], str]) -> str:
    """Assigns an object that can only be made once its parts are."""
    script.open[id(value)] = None
    written = expression()
    del script.open[id(value)]
    return script.assign(value, written)


def _container(script: Script, value: Any) -> str:
    cls = type(value)
    factory = script.value(value.default_factory) if cls is collections.defaultdict else ""
    empty = f"{script.value(cls)}({factory})"
    script.open[id(value)] = empty
    contents = _contents(script, value, cls)
    del script.open[id(value)]
    variable = script.variable(value)
    if variable is None and cls in (list, set, dict):
        return script.assign(value, contents)
    variable = variable or script.assign(value, empty)
    script.emit(_fill(script, cls, variable, contents))
    return variable


def _contents(script: Script, value: Any, base: Any) -> str:
    """A display of what a container holds, read through `base` and not through a subclass's methods."""
    if base is list:
        script.watch.items(value)
        return f"[{script.each(list.__iter__(value))}]"
    if base is set:
        script.watch.items(value)
        items = _hashed(script, _in_order(set.__iter__(value)))
        return f"{{{items}}}" if items else "set()"
    script.watch.items(base.keys(value), base.values(value))
    pairs = [f"{_hashed(script, [key])}: {script.value(item)}" for key, item in list(base.items(value))]
    return f"{{{', '.join(pairs)}}}"


def _fill(script: Script, base: type, variable: str, contents: str) -> str:
    if base is collections.OrderedDict:
        return f"for pair in {contents}.items(): {script.value(base)}.__setitem__({variable}, *pair)"
    method = "list.extend" if base is list else "set.update" if base is set else "dict.update"
    return f"{method}({variable}, {contents})"


def _hashed(script: Script, keys: list[Any]) -> str:
    written = script.each(keys)
    if any(type(key) is not str and classes.is_users_method(type(key).__hash__) for key in keys):
        script.settle()
    return written


def _in_order(items: Iterable[Any]) -> list[Any]:
    """A set's items in an order that no hash seed or address changes."""

    def key(item: Any, depth: int = 4) -> str:
        if isinstance(item, enum.Enum | type | types.FunctionType | Function):
            return f"{type(item).__name__} {getattr(item, '_name_', None) or getattr(item, '__name__', '')}"
        if isinstance(item, tuple | list | frozenset) and depth:
            parts = [key(part, depth - 1) for part in item]
            return str(sorted(parts) if isinstance(item, frozenset) else parts)
        if library.is_library_class(type(item)):
            return ascii(item)
        state = _attributes(item) | _slots(item) if depth else {}
        return f"{type(item).__name__} {[(name, key(part, depth - 1)) for name, part in state.items()]}"

    return sorted(items, key=key)


def _attributes(value: object) -> dict[str, Any]:
    try:
        attributes: dict[str, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return attributes


def _slots(value: object) -> dict[str, Any]:
    slots = {}
    for cls in type(value).__mro__:
        if "__slots__" in vars(cls):
            for name, slot in sorted(vars(cls).items()):
                if isinstance(slot, types.MemberDescriptorType):
                    with contextlib.suppress(AttributeError):
                        slots[name] = slot.__get__(value)
    return slots


def _instance(script: Script, value: Any) -> str:
    """An instance of the user's class, filled directly so that its `__init__` does not run again."""
    cls = type(value)
    # The nearest base that has state of its own; mixins such as ABC and Generic have none.
    bases = [base for base in cls.__mro__ if library.is_library_class(base) and base is not Results]
    base: Any = next((base for base in bases if base.__module__ not in _STATELESS), object)
    written = script.value(cls)
    if known := script.variable(value):
        return known
    if base in (tuple, frozenset, int, float, complex, str, bytes):
        held = base(base.__iter__(value)) if base in (tuple, frozenset) else base(*base.__getnewargs__(value))
        variable = _made(script, value, lambda: f"{base.__name__}.__new__({written}, {script.value(held)})")
    elif base in (object, list, set, *_MAPPINGS):
        variable = script.assign(value, f"{script.value(base)}.__new__({written})")
        if base is collections.defaultdict:
            script.emit(f"{variable}.default_factory = {script.value(value.default_factory)}")
        if base is not object:
            script.emit(_fill(script, base, variable, _contents(script, value, base)))
    else:
        return _reduced(script, value)
    attributes = _attributes(value)
    if attributes is not value and cls.__dictoffset__:
        script.watch.attribute(value, "__dict__")
        script.watch.items(attributes, attributes.values())
    if attributes is value:
        script.emit(f"object.__setattr__({variable}, '__dict__', {variable})")
    elif attributes:
        members = ", ".join(f"{name!a}: {script.value(item)}" for name, item in list(attributes.items()))
        script.emit(f"object.__getattribute__({variable}, '__dict__').update({{{members}}})")
    for name, item in _slots(value).items():
        script.emit(f"object.__setattr__({variable}, {name!a}, {script.value(item)})")
    if any(vars(inner).get("__slots__") for inner in cls.__mro__):
        script.watch.probe(lambda: [(name, _Same(item)) for name, item in _slots(value).items()])
    return variable


_STATELESS = ("abc", "typing", "collections.abc", "numbers", "contextlib")


class _Same:
    """Compares by identity."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


class _Fingerprinter(pickle.Pickler):
    """Pickles state only to compare it, so what pickle cannot name stands as its id."""

    def persistent_id(self, value: object) -> int | None:
        opaque = (type, types.FunctionType, types.ModuleType, types.MappingProxyType, Function)
        return id(value) if isinstance(value, opaque) else None


def _fingerprint(value: object) -> object:
    stream = io.BytesIO()
    try:
        _Fingerprinter(stream, 4).dump(value)
    except Exception:
        # Equal to nothing, so the value is captured afresh each time.
        return object()
    return stream.getvalue()


def _reduced(script: Script, value: Any) -> str:
    """A library's object, such as a numpy array, by the recipe that it gives to pickle."""
    cls = type(value)
    if isinstance(value, io.IOBase) and not isinstance(value, io.StringIO | io.BytesIO):
        raise Uncapturable("holds an open file", "read it into a constant, or pass what it holds as an input")
    if isinstance(value, Artifact):
        raise Uncapturable("holds an Artifact", "pass it as an input")
    if cls.__module__.partition(".")[0] == "pipelinexlab" and cls not in (Check, Evidence, Trace):
        help = "a Function only calculates: pass values in through its inputs"
        raise Uncapturable(f"holds a `{cls.__name__}`, which exists only outside the sandbox", help)
    try:
        reducer = copyreg.dispatch_table.get(cls)
        recipe: Any = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(recipe, str) or any(recipe[5:]) or isinstance(value, type):
            raise TypeError("it has no public name")
    except Exception as error:
        raise Uncapturable(f"holds a `{cls.__name__}`, which cannot be captured", _CREATE_INSIDE) from error
    maker, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
    script.watch.probe(lambda: _fingerprint(value))

    def call() -> str:
        written = f"{script.value(maker)}({script.each(arguments)})"
        if not library.is_library_class(cls):
            script.settle()
        return written

    variable = _made(script, value, call)
    if state is not None or items or pairs:
        rest = f"{script.value(state)}, [{script.each(items or ())}], [{script.each(pairs or ())}]"
        script.emit(f"restore({variable}, {rest})")
    return variable
