"""Python values to JSON and back: what people pass in, and the results that they read."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from typing import Any

from ._artifact import Artifact
from ._errors import Error, listing, pointer, refusal
from ._record import construct, is_plain
from ._trace import Evidence, Trace

Json = dict[str, Any]

# Record classes by record key, and Enum classes by the tuple of their values.
Classes = Mapping[str | tuple[str, ...], type]

_PLAIN = frozenset({float, int, str, bool, type(None)})
_MANY_ROWS = 8
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
# What stands for an Artifact, where one is allowed.
_send_artifact: ContextVar[Callable[[Artifact], object] | None] = ContextVar("send_artifact", default=None)


def enum_members(cls: Any) -> dict[str, Any]:
    """An Enum's members by the strings that stand for them."""
    if all(isinstance(member.value, str) for member in cls):
        return {member.value: member for member in cls}
    return {member.name: member for member in cls}


def format_duration(value: timedelta) -> str:
    seconds, microseconds = divmod(abs(value // timedelta.resolution), 1_000_000)
    fraction = f".{microseconds:06}".rstrip("0") if microseconds else ""
    return f"{'-' if value.days < 0 else ''}PT{seconds}{fraction}S"


def parse_duration(text: str) -> timedelta:
    seconds, _, fraction = text.lstrip("-")[2:-1].partition(".")
    size = timedelta(seconds=int(seconds), microseconds=int(fraction[:6].ljust(6, "0")))
    return -size if text[0] == "-" else size


def parse_datetime(text: str) -> datetime:
    # Python 3.10 does not read `Z`.
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


PARSERS: dict[str, Callable[[Any], object]] = {
    "int64": int,
    "float64": float,
    "decimal": Decimal,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": parse_datetime,
    "duration": parse_duration,
    "evidence": lambda members: Evidence(**members),
    "trace": lambda members: Trace(members["steps"]),
}


def spell_non_finite(value: Any) -> Any:
    """JSON has no NaN or infinity. As strings they reach the host, which refuses them by port."""
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, list):
        return [spell_non_finite(item) for item in value]
    if isinstance(value, dict):
        return {name: spell_non_finite(item) for name, item in value.items()}
    return value


class Misfit(Exception):
    """A value that cannot be written. Each container that this passes through adds its step."""

    def __init__(self, problem: str, *steps: object) -> None:
        self.problem = problem
        self.steps = list(steps)

    def inside(self, step: object) -> Misfit:
        self.steps.insert(0, step)
        return self

    def place(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.steps)
        return "".join(steps).lstrip(".")


def unwrap_array(value: Any) -> Any:
    """What a DataFrame, or a numpy array or scalar, holds. Anything else is returned as it is."""
    if isinstance(value, type) or hasattr(value, "magnitude"):
        return value
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        # pandas has several marks for what is missing, and a port has only null.
        has_gaps = hasattr(value, "isna") and value.isna().to_numpy().any()
        return (value.astype(object).where(value.notna(), None) if has_gaps else value).to_dict("records")
    if getattr(getattr(value, "dtype", None), "kind", None) in ("M", "m") and hasattr(value, "astype"):
        # At nanosecond resolution `tolist` gives bare integers.
        value = value.astype(str(value.dtype).replace("[ns", "[us"))
    return value.tolist() if hasattr(value, "tolist") else value


def _members(members: Json) -> Json:
    """Encodes in place the values of a dict that the caller owns."""
    if not _PLAIN.issuperset(map(type, members.values())):
        for name, member in members.items():
            try:
                members[name] = _entry(member)
            except Misfit as misfit:
                raise misfit.inside(name) from None
    return members


def _plain_rows(cls: type, rows: list[Any]) -> list[Json] | None:
    """Records or dicts of one class as dicts, if they hold nothing that needs encoding."""
    if len(fields := getattr(cls, "__px_fields__", ())) > 1:
        rows = list(map(dict, map(zip, repeat(fields), map(attrgetter(*fields), rows))))
    elif cls is not dict or not {str}.issuperset(map(type, chain.from_iterable(rows))):
        return None
    return rows if _PLAIN.issuperset(map(type, chain.from_iterable(map(dict.values, rows)))) else None


def _items(values: Iterable[object]) -> list[Any]:
    items = list(values)
    if not _PLAIN.issuperset(classes := set(map(type, items))):
        if len(classes) == 1 and (rows := _plain_rows(classes.pop(), items)):
            return rows
        for index, item in enumerate(items):
            try:
                items[index] = _entry(item)
            except Misfit as misfit:
                raise misfit.inside(index) from None
    return items


def _entry(value: Any) -> Any:
    cls = type(value)
    if cls in _PLAIN:
        return value
    if cls is list:
        return _items(value)
    if cls is not dict and (fields := getattr(cls, "__px_fields__", None)) is not None:
        return _members({name: getattr(value, name) for name in fields})
    if cls is dict or isinstance(value, Mapping):
        for name in value:
            if not isinstance(name, str):
                raise Misfit(f"has the key {name!r}, but a record's fields are named by strings")
        return _members(dict(value))
    if isinstance(value, Enum):
        for text, member in enum_members(cls).items():
            if member is value:
                return text
    elif isinstance(value, Decimal):
        return str(value)
    elif isinstance(value, date | time):
        return value.isoformat()
    elif isinstance(value, timedelta):
        return format_duration(value)
    elif isinstance(value, Trace | Evidence):
        return value._json()
    elif isinstance(value, Artifact):
        if send := _send_artifact.get():
            return send(value)
        raise Misfit("is an Artifact, which cannot be a literal, a default or a setting; make it an input")
    elif isinstance(value, GenericRecord):
        return _members(dict(value))
    elif hasattr(value, "magnitude") and hasattr(value, "units"):
        return {"value": _entry(value.magnitude), "unit": format(value.units, "~C")}
    elif hasattr(cls, "__dataclass_fields__"):
        fields = sys.modules["dataclasses"].fields(value)
        return _members({field.name: getattr(value, field.name) for field in fields})
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        return _members(value._asdict())
    elif type(held := unwrap_array(value)) is not cls:
        return _entry(held)
    elif isinstance(value, str):
        return str.__str__(value)
    elif isinstance(value, float):
        return float(value)
    elif isinstance(getattr(value, "denominator", None), int):
        return int(value) if value.denominator == 1 else float(value)
    elif isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return _items(value)
    raise Misfit(f"is of type `{cls.__name__}`, which a port cannot carry")


def entry_with_artifacts(value: object, send: Callable[[Artifact], object] | None) -> Any:
    token = _send_artifact.set(send)
    try:
        return _entry(value)
    finally:
        _send_artifact.reset(token)


def _refused(misfit: Misfit, what: str, path: str, location: str = "") -> Error:
    return refusal(
        "PX_TYPE_INCOMPATIBLE",
        f"{what} {misfit.problem}",
        help="use a number, string, date, Enum member, quantity or record, or a list of them",
        path=path + pointer(*misfit.steps),
        location=location,
    )


def encode_entry(value: object, what: str = "the value", location: str = "") -> Any:
    """A value as JSON, whatever its port's type: the host converts and checks it."""
    try:
        return spell_non_finite(_entry(value))
    except RecursionError:
        raise _refused(Misfit("contains itself"), what, "", location) from None
    except Misfit as misfit:
        raise _refused(
            misfit, f"{what} at `{misfit.place()}`" if misfit.steps else what, "", location
        ) from None


def dumps_entries(entries: Mapping[str, object], upload: Callable[[Artifact], str] | None = None) -> bytes:
    """A Run's inputs as a JSON object. `upload` gives an Artifact's digest."""
    encoded = {}
    for name, value in entries.items():
        try:
            encoded[name] = entry_with_artifacts(value, upload)
        except RecursionError:
            raise _refused(Misfit("contains itself", name), f"input `{name}`", "/inputs") from None
        except Misfit as misfit:
            raise _refused(misfit, f"input `{misfit.inside(name).place()}`", "/inputs") from None
    return dumps(encoded)


def dumps(value: object) -> bytes:
    try:
        return _encode(value).encode()
    except ValueError:
        return _encode(spell_non_finite(value)).encode()


class GenericRecord:
    """A record whose class is not at hand. Fields are attributes and items, by key or by symbol."""

    __slots__ = ("_keys", "_name", "_values")

    def __init__(self, name: str, keys: dict[str, str], values: Json) -> None:
        self._name = name
        self._keys = keys
        self._values = values

    def __getitem__(self, name: str) -> Any:
        return self._values[self._keys.get(name, name)]

    def __getattr__(self, name: str) -> Any:
        if name in self.__slots__:
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError:
            raise AttributeError(
                f"record `{self._name}` has no field `{name}`; its fields are {listing(self._values)}"
            ) from None

    # Pairs, so that `dict(record)` works with no `keys` method that could hide a field.
    def __iter__(self) -> Any:
        return iter(self._values.items())

    def __contains__(self, name: str) -> bool:
        return self._keys.get(name, name) in self._values

    def __dir__(self) -> list[str]:
        return [*self._values, *self._keys]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, GenericRecord):
            return (self._name, self._values) == (other._name, other._values)
        return self._values == other if isinstance(other, dict) else NotImplemented

    def __repr__(self) -> str:
        symbols = {key: symbol for symbol, key in self._keys.items()}
        members = ", ".join(f"{symbols.get(key, key)}={value!r}" for key, value in self._values.items())
        return f"{self._name}({members})"


def _same(value: object) -> object:
    return value


class Decoder:
    """Canonical values as Python, with the user's record and Enum classes where `classes` has them."""

    def __init__(
        self,
        records: Iterable[Json],
        classes: Classes | None = None,
        *,
        parsers: Mapping[str, Callable[[Any], object]] = PARSERS,
        as_dicts: bool = False,
    ) -> None:
        self.records = {record["recordKey"]: record for record in records}
        self.classes = classes or {}
        self.parsers = parsers
        self.as_dicts = as_dicts
        self._readers: dict[str, Callable[[Json], Any]] = {}

    def decode(self, value: Any, type: Json) -> Any:
        return None if value is None else self._reader(type)(value)

    def _reader(self, type: Json) -> Callable[[Any], Any]:
        kind = type["kind"]
        if kind == "enum" and (cls := self.classes.get(tuple(type["values"]))):
            return enum_members(cls).__getitem__
        if kind in ("list", "table"):
            return self._list_reader(type.get("item") or {**type, "kind": "record"})
        if kind == "record" and (key := type["recordKey"]) in self.records:
            if key not in self._readers:
                self._readers[key] = self._record_reader(key)
            return self._readers[key]
        return self.parsers.get(kind, _same)

    def _list_reader(self, item: Json) -> Callable[[list[Any]], list[Any]]:
        read = self._reader(item)

        def read_all(values: list[Any]) -> list[Any]:
            if None in values:
                return [None if value is None else read(value) for value in values]
            if item["kind"] == "record" and (records := self._by_column(item["recordKey"], values)):
                return records
            return list(values if read is _same else map(read, values))

        return read_all

    def _layout(self, key: str) -> tuple[Any, dict[str, Json]]:
        """A record's class, if we have one that fits, and its fields by their symbols."""
        fields = {field.get("symbol", field["fieldKey"]): field for field in self.records[key]["fields"]}
        cls: Any = self.classes.get(key)
        return cls if cls is not None and cls.__px_fields__.keys() == fields.keys() else None, fields

    def _by_column(self, key: str, rows: list[Json]) -> list[Any] | None:
        """Much faster than by row, where the class is plain and no row leaves a field out."""
        if len(rows) < _MANY_ROWS or key not in self.records:
            return None
        cls, fields = self._layout(key)
        if cls is None or not fields or not is_plain(cls) or min(map(len, rows)) < len(fields):
            return None
        columns = (
            self._list_reader(field["type"])(list(map(itemgetter(field["fieldKey"]), rows)))
            for field in map(fields.__getitem__, cls.__px_fields__)
        )
        return list(map(cls, *columns))

    def _record_reader(self, key: str) -> Callable[[Json], Any]:
        cls, fields = self._layout(key)
        keys = {symbol: field["fieldKey"] for symbol, field in fields.items() if symbol != field["fieldKey"]}
        readers = [
            (field["fieldKey"], field["fieldKey"] if cls is None else symbol, self._reader(field["type"]))
            for symbol, field in fields.items()
        ]

        def read(members: Json) -> Any:
            values = {
                name: None if members[field] is None else reader(members[field])
                for field, name, reader in readers
                if field in members
            }
            if cls is not None:
                return construct(cls, values)
            return values if self.as_dicts else GenericRecord(key, keys, values)

        return read
