"""Writes the standard library's value types, whose pickled forms differ between Python versions."""

from __future__ import annotations

import collections
import datetime
import decimal
import functools
import pathlib
import re
import types
import typing
from typing import Any

from .._markers import Marker
from .script import Script

# The callable's module and name, its arguments, and its keyword arguments.
Call = tuple[str, str, tuple[Any, ...], dict[str, Any]]


def _clock(value: datetime.time | datetime.datetime) -> tuple[Any, ...]:
    return value.hour, value.minute, value.second, value.microsecond, value.tzinfo


def immutable(value: Any) -> Call | None:
    """The call that makes a value that cannot change, and whose identity does not matter."""
    cls = type(value)
    name = f"{cls.__module__}.{cls.__name__}"
    if cls is complex:
        return "builtins", "complex", (value.real, value.imag), {}
    if cls in (range, slice):
        return "builtins", cls.__name__, (value.start, value.stop, value.step), {}
    if cls is decimal.Decimal:
        return "decimal", "Decimal", (str(value),), {}
    if name == "fractions.Fraction":
        return "fractions", "Fraction", (value.numerator, value.denominator), {}
    if cls is datetime.date:
        return "datetime", "date", (value.year, value.month, value.day), {}
    if cls is datetime.time:
        return "datetime", "time", _clock(value), {"fold": value.fold}
    if cls is datetime.datetime:
        return (
            "datetime",
            "datetime",
            (value.year, value.month, value.day, *_clock(value)),
            {"fold": value.fold},
        )
    if cls is datetime.timedelta:
        return "datetime", "timedelta", (value.days, value.seconds, value.microseconds), {}
    if cls is datetime.timezone:
        return "datetime", "timezone", value.__getinitargs__(), {}
    if name == "zoneinfo.ZoneInfo" and value.key:
        return "zoneinfo", "ZoneInfo", (value.key,), {}
    if name == "uuid.UUID":
        return "uuid", "UUID", (str(value),), {}
    if cls is re.Pattern:
        return "re", "compile", (value.pattern, value.flags), {}
    if name == "_struct.Struct":
        return "struct", "Struct", (value.format,), {}
    if isinstance(value, pathlib.PurePath) and name.startswith("pathlib."):
        return "pathlib", "Path" if isinstance(value, pathlib.Path) else cls.__name__, (value.as_posix(),), {}
    if cls is Marker:
        options = value._asdict()
        return "pipelinexlab.px", "setting" if options.pop("setting") else "input", (), options
    if cls in (typing.TypeVar, typing.ParamSpec):
        return "typing", cls.__name__, (value.__name__,), {}
    if cls is typing.ForwardRef:
        return "typing", "ForwardRef", (value.__forward_arg__,), {}
    return None


def shared(script: Script, value: Any) -> Call | None:
    """The call that makes a value which may be held in several places."""
    cls = type(value)
    if cls in (staticmethod, classmethod):
        return "builtins", cls.__name__, (value.__func__,), {}
    if cls is property:
        return "builtins", "property", (value.fget, value.fset, value.fdel), {}
    if cls is functools.cached_property:
        return "functools", "cached_property", (value.func,), {}
    if cls in (functools.partial, functools.partialmethod):
        script.watch.items(value.keywords, value.keywords.values())
        return "functools", cls.__name__, (value.func, *value.args), value.keywords
    if cls is types.MethodType:
        return "types", "MethodType", (value.__func__, value.__self__), {}
    if cls is types.MappingProxyType:
        import gc

        # The proxy shows later changes to its mapping, which only the collector can give us.
        return "types", "MappingProxyType", (gc.get_referents(value)[0],), {}
    if cls is types.SimpleNamespace:
        script.watch.items(vars(value), vars(value).values())
        return "types", "SimpleNamespace", (), vars(value)
    if cls is collections.deque:
        script.watch.items(value)
        return "collections", "deque", (list(value), value.maxlen), {}
    if cls is bytearray:
        script.watch.probe(lambda: bytes(value))
        return "builtins", "bytearray", (bytes(value),), {}
    if cls is typing.NewType:
        return "typing", "NewType", (value.__name__, value.__supertype__), {}
    return None


def write_call(script: Script, call: Call) -> str:
    module, name, arguments, named = call
    written = [script.value(argument) for argument in arguments]
    if named:
        written.append(
            "**{" + ", ".join(f"{key!a}: {script.value(item)}" for key, item in named.items()) + "}"
        )
    return f"{reference(script, module, name)}({', '.join(written)})"


def reference(script: Script, module: str, name: str) -> str:
    return name if module == "builtins" else f"{script.load(module)}.{name}"


def write_hint(script: Script, value: Any) -> str | None:
    """A subscripted type or an alias, such as `int | float` for `isinstance`; None for anything else."""
    if type(value).__name__ == "TypeAliasType":
        return f"{script.load('typing')}.TypeAliasType({value.__name__!a}, {script.value(value.__value__)})"
    origin, arguments = typing.get_origin(value), typing.get_args(value)
    if origin is None or origin is value or not hasattr(value, "__args__"):
        return None
    union = origin in (typing.Union, types.UnionType)
    written = f"{script.load('typing')}.Union" if union else script.value(origin)
    return f"{written}[{script.value(arguments[0] if len(arguments) == 1 else arguments)}]"


def decimal_context() -> tuple[int, str, tuple[str, ...]]:
    context = decimal.getcontext()
    traps = tuple(sorted(signal.__name__ for signal, on in context.traps.items() if on))
    return context.prec, context.rounding, traps


def write_decimal_context(script: Script) -> None:
    """`getcontext().prec = 50` at the top of a file changes what every Function calculates."""
    script.watch.probe(decimal_context)
    precision, rounding, traps = now = decimal_context()
    if now != (28, "ROUND_HALF_EVEN", ("DivisionByZero", "InvalidOperation", "Overflow")):
        module = script.load("decimal")
        signals = ", ".join(f"{module}.{name}" for name in traps)
        script.emit(f"{module}.setcontext({module}.Context({precision}, {rounding!a}, traps=[{signals}]))")
