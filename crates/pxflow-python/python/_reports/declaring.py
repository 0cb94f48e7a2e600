"""From Python types and values to what a Report's value, table or slot declares."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from types import GenericAlias
from typing import Any

from ... import _keys
from ..._check import Check
from ..._errors import invalid, listing, refusal
from ..._places import Scope
from ..._types import Interface, Shape
from ..._values import Decoder, Json, unwrap_array

Columns = type | Shape | Mapping[str, Any]


def present(**members: object) -> Json:
    return {name: value for name, value in members.items() if value is not None}


def _shape(interface: Interface, annotation: object, what: str) -> Shape:
    if not isinstance(annotation, Shape):
        return interface.read(annotation, Scope(), what)
    for record in annotation.records:
        interface.define(record, "")
    return annotation


def declared(annotation: object, name: str, unit: str | None, label: str | None, **more: object) -> Json:
    """`annotation` is a type as a Function would declare it, or one of `connection.results`."""
    interface = Interface()
    shape = _shape(interface, annotation, f"`{name}`")
    return present(
        label=label or shape.description or None,
        symbol=_keys.naming("key", name).get("symbol"),
        type=shape.type,
        unit=unit or shape.unit,
        nullable=shape.nullable or None,
        **interface.definitions(),
    ) | present(**more)


def unit_of(value: Any) -> str | None:
    """Of a pint quantity."""
    return format(value.units, "~C") if hasattr(value, "magnitude") and hasattr(value, "units") else None


def type_of(values: Iterable[object], name: str, unit: str | None) -> Any:
    """The one type that they all have. With a unit, whole numbers and text such as "24 m" are floats."""
    all_values = [unwrap_array(getattr(value, "magnitude", value)) for value in values]
    given = [value for value in all_values if value is not None]
    types: set[Any] = {datetime if isinstance(value, datetime) else type(value) for value in given}
    found: Any
    if types and types <= {list, tuple}:
        found = GenericAlias(list, type_of([item for value in given for item in value], name, unit))
    elif types == {int, float} or (unit and types <= {int, float, str}):
        found = float
    elif len(types) == 1 and dict not in types:
        found = types.pop()
    else:
        seen = f"holds {listing(sorted(one.__name__ for one in types))}" if types else "is empty"
        raise invalid(f"`{name}` {seen}, so its type cannot be told", "give it, with `type=` or `columns=`")
    return found if len(given) == len(all_values) else found | None


def rows_of(rows: Any) -> list[Any]:
    """A DataFrame's index comes first, unless it only counts the rows."""
    if hasattr(rows, "reset_index") and (rows.index.name is not None or rows.index.dtype.kind not in "iu"):
        rows = rows.reset_index()
    return list(unwrap_array(rows))


def columns_of(rows: list[Any], name: str, units: Mapping[str, str]) -> Columns:
    """Of records, or of dicts."""
    if rows and hasattr(rows[0], "__px_fields__"):
        return type(rows[0])
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        help = "give records, dicts or a DataFrame; for a table with no rows, give `columns=`"
        raise invalid(f"the columns of `{name}` cannot be told from its rows", help)
    columns = {}
    for column in dict.fromkeys(column for row in rows for column in row):
        cells = [row.get(column) for row in rows]
        unit = units.get(column) or unit_of(cells[0])
        if all(cell is None for cell in cells):
            cells.append(0.0 if unit else "")
        columns[column] = type_of(cells, f"{name}.{column}", unit), unit
    return columns


def declared_table(
    key: str, columns: Columns, row_key: str | None, units: Mapping[str, str], **more: object
) -> Json:
    """`columns` is a record class, the type of a Flow's port, or each column's type or `(type, unit)`."""
    interface, label = Interface(), None
    if isinstance(columns, Mapping):
        fields = []
        for name, column in columns.items():
            annotation, unit = column if isinstance(column, tuple) else (column, None)
            shape = _shape(interface, annotation, f"`{key}.{name}`")
            typed = present(type=shape.type, unit=unit or shape.unit)
            flags = {"required": not shape.nullable, "nullable": shape.nullable}
            fields.append(_keys.naming("fieldKey", str(name)) | typed | flags)
        record: Json = {"recordKey": _keys.derive(f"{key}_row"), "fields": fields}
    else:
        shape = _shape(interface, columns, f"`{key}`")
        record_key, label = shape.type.get("item", shape.type).get("recordKey"), shape.description
        if record_key is None:
            raise invalid(
                f"the rows of `{key}` are not records", "use a `@px.record` class, or a dict of columns"
            )
        record = interface.records[record_key]
    keys = [field["fieldKey"] for field in record["fields"]]
    by_key = {_keys.derive(name): unit for name, unit in units.items()}
    if unknown := [
        name for name in [*by_key, *map(_keys.derive, filter(None, [row_key]))] if name not in keys
    ]:
        raise invalid(f"`{key}` has no column {listing(unknown)}", f"its columns are {listing(keys)}")
    chosen = _keys.derive(row_key) if row_key else record.get("rowKeyField", next(iter(keys), None))
    if any(field["fieldKey"] == chosen and field["type"]["kind"] == "float64" for field in record["fields"]):
        message = f"the rows of `{key}` cannot be named by `{chosen}`, which holds floats"
        raise refusal(
            "PX_REPORT_TABLE_ROW_KEY_INVALID", message, help="give a column of names, as `row_key=`"
        )
    interface.records[record["recordKey"]] = {
        "recordKey": record["recordKey"],
        "fields": [field | present(unit=by_key.get(field["fieldKey"])) for field in record["fields"]],
        **present(rowKeyField=chosen),
    }
    table = {"type": {"kind": "table", "recordKey": record["recordKey"]}, **interface.definitions()}
    return present(label=label or None) | table | present(**more)


def record_of(declaration: Json, type: Json | None = None) -> Json | None:
    """The record of a type, or of its rows, among a declaration's."""
    whole: Json = type or declaration["type"]
    key = whole.get("item", whole).get("recordKey")
    records = declaration.get("typeDefinitions", {}).get("records", [])
    return next((record for record in records if record["recordKey"] == key), None)


def decoded(value: object, declaration: Json, type: Json | None = None) -> Any:
    records = declaration.get("typeDefinitions", {}).get("records", [])
    return Decoder(records, {"check": Check}).decode(value, type or declaration["type"])
