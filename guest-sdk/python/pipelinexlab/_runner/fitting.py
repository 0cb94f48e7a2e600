"""The slow paths of writing results: values whose class is not exactly the declared one."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from .._artifact import Artifact
from .._errors import listing
from .._record import construct, is_plain
from .._trace import Evidence, Trace
from .._values import PARSERS, Misfit, enum_members, format_duration, unwrap_array
from . import artifacts, columns

# For each kind: its name in Python, the classes that fit, their subclasses that do not, and the writer.
_SCALARS: dict[str, tuple[str, Any, Any, Callable[[Any], object]]] = {
    "boolean": ("bool", bool, (), bool),
    "int64": ("int", int, bool, int),
    "float64": ("float", float | int, bool, lambda number: number),
    "decimal": ("Decimal", Decimal | int, bool, lambda number: str(Decimal(number))),
    "string": ("str", str, (), str.__str__),
    "enum": ("one of a Literal's strings", str, (), str.__str__),
    "date": ("date", date, datetime, date.isoformat),
    "time": ("time", time, (), time.isoformat),
    "datetime": ("datetime", datetime, (), datetime.isoformat),
    "duration": ("timedelta", timedelta, (), format_duration),
    "artifact": ("px.Artifact", Artifact, (), artifacts.returned),
    "evidence": ("px.Evidence", Evidence, (), Evidence._json),
    "trace": ("px.Trace", Trace, (), Trace._json),
}


def misfit(value: object, declared: str) -> Misfit:
    found = "None" if value is None else f"the {type(value).__name__} {reprlib.repr(value)}"
    return Misfit(f"is declared as {declared}, but is {found}")


def scalar(value: object, kind: str) -> object:
    name, fitting, excluded, write = _SCALARS[kind]
    if kind == "artifact" and hasattr(getattr(value, "figure", None), "savefig"):
        value = Artifact.from_figure(value)
    held = value if isinstance(value, fitting) else unwrap_array(value)
    if not isinstance(held, fitting) or isinstance(held, excluded):
        raise misfit(value, name)
    return write(held)


def member(value: object, cls: type[Enum], texts: dict[int, str]) -> object:
    """`texts` has the string of each member, by its `id`."""
    if id(value) in texts:
        return texts[id(value)]
    if type(value) is not str:
        raise misfit(value, cls.__name__)
    return value


def each(values: Any, write: Callable[[Any], object]) -> list[object]:
    held = values if isinstance(values, list | tuple | range) else unwrap_array(values)
    if not isinstance(held, list | tuple | range):
        raise misfit(values, "a list")
    written: list[object] = []
    try:
        # What was written before a misfit stays in the list, and so gives its index.
        written.extend(map(write, held))
    except Misfit as found:
        raise found.inside(len(written)) from None
    return written


def as_record(value: object, cls: Any, symbols: dict[str, str]) -> object:
    """An instance of the record's class, from one of a subclass or from a dict by key or symbol."""
    if isinstance(value, cls):
        return value
    if not isinstance(value, Mapping):
        raise misfit(value, cls.__name__)
    values = {symbols.get(str(name), str(name)): item for name, item in value.items()}
    if len(values) < len(value) or values.keys() - cls.__px_fields__.keys():
        raise Misfit(
            f"has {listing(value)}, but the fields of {cls.__name__} are {listing(symbols.values())}"
        )
    for name, default in cls.__px_fields__.items():
        if default is ... and name not in values and name not in cls.__px_factories__:
            raise Misfit("is missing", name)
    return construct(cls, values)


# The globals of the code that `ports` generates.
HELPERS: dict[str, object] = {
    "Misfit": Misfit,
    "misfit": misfit,
    "scalar": scalar,
    "member": member,
    "each": each,
    "as_record": as_record,
    "construct": construct,
    "is_plain": is_plain,
    "enum_members": enum_members,
    "column": columns.column,
    "as_records": columns.as_records,
    "as_rows": columns.as_rows,
    "by_column": columns.by_column,
    "parse_artifact": artifacts.arrived,
    "new": object.__new__,
    **{f"parse_{kind}": parser for kind, parser in PARSERS.items()},
}
