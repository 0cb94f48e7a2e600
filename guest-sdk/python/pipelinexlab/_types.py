"""From Python annotations to the types, units and record definitions of an interface."""

from __future__ import annotations

import sys
import types
import typing
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args, get_origin

from . import _keys
from ._artifact import Artifact
from ._errors import Error, invalid, listing, refusal
from ._markers import Marker, input, result, setting
from ._places import Namespace, Scope
from ._record import Results, own_annotations
from ._trace import Evidence, Trace
from ._values import Json, encode_entry, enum_members

Row = TypeVar("Row")

if TYPE_CHECKING:
    Table = list[Row]
else:

    class _TableType(type):
        def __instancecheck__(cls, instance):
            return isinstance(instance, list)

    class Table(list, metaclass=_TableType):
        """`px.Table[Row]` declares a table. Its values are plain lists of `Row` records."""

        __module__ = "pipelinexlab.px"

        def __new__(cls, rows=()):
            return list(rows)


class Undefined(Error):
    """An annotation names something that is not defined, or not yet."""


_SCALARS: dict[object, str] = {
    bool: "boolean",
    int: "int64",
    float: "float64",
    Decimal: "decimal",
    str: "string",
    date: "date",
    time: "time",
    datetime: "datetime",
    timedelta: "duration",
    Artifact: "artifact",
    Evidence: "evidence",
    Trace: "trace",
}
_SUPPORTED = (
    "use bool, int, float, Decimal, str, date, time, datetime, timedelta, a Literal, an Enum, "
    "a `@px.record` class, list[T], px.Table[Row], px.Artifact, px.Trace or px.Evidence"
)
_INSTEAD: dict[object, str] = {
    dict: "declare a `@px.record` class for named values, or px.Table[Row] for rows",
    tuple: "use list[T], a `@px.record` class, or a px.Results subclass for several results",
    set: "use list[T]",
    list: "name the items' type, as in list[float]",
    Table: "name the rows' record, as in px.Table[LoadCase]",
}
# By the name of a library's class.
_DECLARED_AS = {
    "ndarray": "declare list[float], and return the array as it is",
    "DataFrame": "declare px.Table[Row], and return the DataFrame as it is",
    "Figure": "declare px.Artifact, and return the Figure as it is",
}


class Shape:
    """What one annotation declares."""

    def __init__(self) -> None:
        self.type: Json = {}
        self.nullable = False
        self.unit: str | None = None
        self.description: str | None = None
        self.allowed: tuple[object, ...] | None = None
        # The record, Enum or Results class inside any lists.
        self.cls: type | None = None
        self.setting = False
        # The definitions that an installed target's port reaches, which have no classes here.
        self.records: tuple[Json, ...] = ()

    def copy(self) -> Shape:
        shape = Shape()
        vars(shape).update(vars(self))
        return shape

    def mark(self, marker: Marker) -> None:
        self.setting |= marker.setting
        self.unit = self.unit if marker.unit is None else marker.unit
        self.description = self.description if marker.description is None else marker.description
        self.allowed = self.allowed if marker.allowed_values is None else marker.allowed_values

    def members(self) -> Json:
        """The members that every port has, after its name."""
        members: Json = {"type": self.type}
        if self.unit is not None:
            members["unit"] = self.unit
        if self.nullable:
            members["nullable"] = True
        if self.description is not None:
            members["description"] = self.description
        return members

    def constraints(self) -> Json:
        if self.allowed is None:
            return {}
        return {"constraints": {"version": 1, "allowedValues": encode_entry(self.allowed)}}


class Interface:
    """The records and classes that one Function's or Flow's ports reach."""

    def __init__(self) -> None:
        self.records: dict[str, Json] = {}
        self.record_classes: dict[str, type] = {}
        # By record key and field key: the class inside that field.
        self.field_classes: dict[tuple[str, str], type] = {}
        self._open: list[type] = []

    def read(
        self, annotation: object, scope: Scope, what: str, *, results: bool = False, setting: bool = False
    ) -> Shape:
        shape = Shape()
        _Reader(self, scope, what).read(annotation, shape)
        if shape.type["kind"] == "results" and not results:
            raise _misplaced_results(what, scope)
        if shape.setting and not setting:
            help = "use `px.input`, or declare a `@px.component`"
            raise invalid(
                f"{what} is a setting, which only a Component's parameter can be", help, scope.location
            )
        return shape

    def fields(self, cls: Any) -> dict[str, Shape]:
        shapes = {}
        for name in cls.__px_fields__:
            owner = next(base for base in cls.__mro__ if name in own_annotations(base))
            scope = vars(owner).get("__px_declared__", cls.__px_declared__).scope
            shapes[name] = self.read(own_annotations(owner)[name], scope, f"`{cls.__name__}.{name}`")
        return shapes

    def add_record(self, cls: Any) -> str:
        declared = cls.__px_declared__
        key: str = declared.key
        location = declared.scope.location
        if cls in self._open:
            raise invalid(
                f"record `{cls.__name__}` contains itself",
                "keep the items in a px.Table, and let them refer to each other by key",
                location,
            )
        if not self._claim(key, cls, location):
            return key
        self._open.append(cls)
        try:
            shapes = self.fields(cls)
        finally:
            self._open.pop()
        self._claim(key, cls, location)
        fields = []
        for name, shape in shapes.items():
            field: Json = {**_keys.naming("fieldKey", name), "type": shape.type}
            if shape.unit is not None:
                field["unit"] = shape.unit
            field["required"] = cls.__px_fields__[name] is ... and name not in cls.__px_factories__
            field["nullable"] = shape.nullable
            fields.append(field)
            if shape.allowed is not None:
                raise invalid(
                    f"`{cls.__name__}.{name}` has allowed values, which only an input can have",
                    "use a Literal of strings or an Enum, or check the value in `__post_init__`",
                    location,
                )
            if shape.cls:
                self.field_classes[key, field["fieldKey"]] = shape.cls
        definition: Json = {"recordKey": key, "fields": fields}
        if declared.row_key is not None:
            definition["rowKeyField"] = _keys.derive(str(declared.row_key))
            if definition["rowKeyField"] not in map(_keys.derive, shapes):
                raise invalid(
                    f"`{cls.__name__}` has no field `{declared.row_key}` to be its row key",
                    f"its fields are {listing(shapes)}",
                    location,
                )
        self.define(definition, location)
        self.record_classes[key] = cls
        return key

    def define(self, definition: Json, location: str) -> None:
        key = definition["recordKey"]
        known = self.records.setdefault(key, definition)
        if known is not definition and _meaning(known) != _meaning(definition):
            raise refusal(
                "PX_KEY_CONFLICT",
                f"two different records among the Flow's inputs and results have the key `{key}`",
                help='give yours another with `@px.record(key="...")`, or leave one out of the Flow\'s ports',
                location=location,
                key=key,
            )

    def _claim(self, key: str, cls: Any, location: str) -> bool:
        other: Any = self.record_classes.get(key)
        if other is not None and other is not cls:
            raise refusal(
                "PX_KEY_CONFLICT",
                f"two record classes have the key `{key}`: `{cls.__name__}`, "
                f"and `{other.__name__}` at {other.__px_declared__.scope.location}",
                help='give one `@px.record(key="...")`; if it was redefined, declare what uses it again',
                location=location,
                key=key,
            )
        return other is None

    def definitions(self) -> Json:
        if not self.records:
            return {}
        return {"typeDefinitions": {"records": [self.records[key] for key in sorted(self.records)]}}


def _meaning(definition: Json) -> Json:
    return {**definition, "fields": [{**field, "symbol": None} for field in definition["fields"]]}


def _misplaced_results(what: str, scope: Scope) -> Error:
    return invalid(
        f"{what} uses a px.Results class, which can only be a Function's whole return type",
        "declare a `@px.record` class",
        scope.location,
    )


class _Reader:
    def __init__(self, interface: Interface, scope: Scope, what: str) -> None:
        self.interface = interface
        self.scope = scope
        self.what = what
        self.globals: Namespace = scope.globals
        self.depth = 0

    def refuse(self, problem: str, help: str = _SUPPORTED) -> Error:
        return invalid(f"{self.what} {problem}", help, self.scope.location)

    def evaluate(self, hint: Any) -> Any:
        """One step from a string or an alias towards a type; the hint itself if it is neither."""
        alias = get_origin(hint) or hint
        try:
            if isinstance(hint, str | typing.ForwardRef):
                text = hint if isinstance(hint, str) else hint.__forward_arg__
                return eval(text, self.globals, self.scope.locals)
            if type(alias).__name__ == "TypeAliasType":
                module = sys.modules.get(alias.__module__)
                self.globals = {**self.globals, **vars(module)} if module else self.globals
                return alias.__value__ if alias is hint else alias.__value__[get_args(hint)]
        except NameError as error:
            raise undefined(self.what, error, self.scope) from None
        except Error:
            raise
        except Exception as error:
            raise self.refuse(f"has an annotation that cannot be evaluated: {error}") from error
        return getattr(hint, "__supertype__", hint)

    def read(self, hint: Any, shape: Shape) -> None:
        self.depth += 1
        if self.depth > 64:
            raise self.refuse("has a type that contains itself")
        origin, args = get_origin(hint), get_args(hint)
        if (evaluated := self.evaluate(hint)) is not hint:
            self.read(evaluated, shape)
        elif origin is Annotated:
            self.read(args[0], shape)
            for marker in args[1:]:
                if marker is input or marker is result or marker is setting:
                    raise self.refuse(f"has `px.{marker.__name__}` without a call", "add its parentheses")
                if isinstance(marker, Marker):
                    shape.mark(marker)
        elif origin is typing.Union or origin is types.UnionType:
            choices = [arg for arg in args if arg is not type(None)]
            if all(get_origin(choice) is Literal for choice in choices):
                self.literal([value for choice in choices for value in get_args(choice)], shape)
            elif len(choices) == 1:
                self.read(choices[0], shape)
            else:
                raise self.refuse(f"is a union, `{hint}`", "choose one type; only `T | None` is allowed")
            shape.nullable |= len(choices) < len(args)
        elif origin is Literal:
            self.literal(args, shape)
        elif origin in (list, Sequence, Table) and len(args) == 1:
            self.collection(args[0], shape, table=origin is Table)
        elif origin is None and isinstance(hint, type) and hint not in _INSTEAD:
            self.named(hint, shape)
        else:
            kind = origin or hint
            help = (
                _INSTEAD.get(kind, _DECLARED_AS.get(kind.__name__, _SUPPORTED))
                if isinstance(kind, type)
                else _SUPPORTED
            )
            name = hint.__name__ if kind is hint and isinstance(hint, type) else hint
            raise self.refuse(f"has the type `{name}`, which a port cannot carry", help)

    def literal(self, args: Sequence[object], shape: Shape) -> None:
        values = tuple(value for value in args if value is not None)
        shape.nullable = len(values) < len(args)
        kinds = {type(value) for value in values}
        if kinds == {str}:
            shape.type = {"kind": "enum", "values": list(values)}
        elif kinds in ({int}, {bool}):
            shape.type = {"kind": _SCALARS[kinds.pop()]}
            shape.allowed = values
        else:
            raise self.refuse(
                "is a Literal that is not all strings or all integers",
                "for other values, use `px.input(allowed_values=[...])`",
            )

    def collection(self, hint: object, shape: Shape, *, table: bool) -> None:
        item = Shape()
        self.read(hint, item)
        if item.type["kind"] == "results":
            raise _misplaced_results(self.what, self.scope)
        if item.allowed is not None:
            raise self.refuse("has allowed values on its items", "use a Literal of strings or an Enum")
        shape.cls, shape.unit, shape.setting = item.cls, item.unit, item.setting
        if not table:
            shape.type = {"kind": "list", "item": item.type}
            if item.nullable:
                shape.type["itemNullable"] = True
        elif item.type["kind"] == "record" and not item.nullable:
            shape.type = {"kind": "table", "recordKey": item.type["recordKey"]}
        else:
            raise self.refuse("is a table whose rows are not records", "use a `@px.record` class, or list[T]")

    def named(self, cls: type, shape: Shape) -> None:
        if cls in _SCALARS:
            shape.type = {"kind": _SCALARS[cls]}
            return
        shape.cls = cls
        if issubclass(cls, Enum) and not issubclass(cls, Flag):
            shape.type = {"kind": "enum", "values": list(enum_members(cls))}
        elif issubclass(cls, Results):
            shape.type = {"kind": "results"}
        elif "__px_declared__" in vars(cls):
            shape.type = {"kind": "record", "recordKey": self.interface.add_record(cls)}
        else:
            help = f"put `@px.record` on `{cls.__name__}`" if own_annotations(cls) else _SUPPORTED
            raise self.refuse(
                f"has the type `{cls.__name__}`, which a port cannot carry",
                _DECLARED_AS.get(cls.__name__, help),
            )


def undefined(what: str, error: NameError, scope: Scope) -> Error:
    return refusal(
        "PX_DECLARATION_INVALID",
        f"{what} has an annotation that cannot be evaluated: {error}",
        help="define or import that name, outside `if TYPE_CHECKING:`",
        location=scope.location,
        kind=Undefined,
    )
