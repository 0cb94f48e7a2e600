"""Large tables by column, with their numbers as raw bytes. See `wit/world.wit`."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter, countOf
from typing import Any

from .._values import Json, Misfit

# Below this, rows are as quick.
_FEWEST_ROWS = 64
# For a class of cell: the name of its raw form, and its code in `array`.
_RAW = {float: ("f64", "d"), int: ("i64", "q")}

# A field's key and symbol, the class of cell that needs no converting, and the writer of any other.
Field = tuple[str, str, type | None, Callable[[Any], object]]


def cells(table: Json, data: bytes, keys: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Each row's cells, in the order of `keys`."""
    columns = []
    for key in keys:
        column = table["columns"][key]
        if type(column) is dict:
            [(form, offset)] = column.items()
            raw = memoryview(data)[int(offset) : int(offset) + 8 * int(table["rows"])]
            column = raw.cast("d").tolist() if form == "f64" else raw.cast("q").tolist()
        columns.append(column)
    return zip(*columns, strict=True)


def as_rows(table: Json, data: bytes) -> list[Json]:
    keys = list(table["columns"])
    return [dict(zip(keys, row, strict=True)) for row in cells(table, data, keys)]


def by_column(rows: Any, cls: type, fields: Sequence[Field], chunks: list[array[Any]]) -> Json | None:
    """Adds raw columns to `chunks`. None leaves the table to the writer of rows, which names any fault."""
    if type(rows) not in (list, tuple) or len(rows) < _FEWEST_ROWS or not _all_are(rows, cls):
        return None
    columns: Json = {}
    for key, symbol, exact, write in fields:
        column = list(map(attrgetter(symbol), rows))
        if exact is None or not _all_are(column, exact):
            try:
                column = list(map(write, column))
            except Misfit:
                return None
            if exact is float:
                column = _widened(column)
            if exact is None or not _all_are(column, exact):
                exact = None
        columns[key] = column
        if exact in _RAW:
            form, code = _RAW[exact]
            # An integer that is too large stays in JSON, where the host refuses it by its path.
            with suppress(OverflowError):
                offset = 8 * sum(map(len, chunks))
                chunks.append(array(code, column))
                columns[key] = {form: offset}
    return {"rows": len(rows), "columns": columns}


def _all_are(values: Sequence[object], cls: type) -> bool:
    return countOf(map(type, values), cls) == len(values)


def _widened(column: list[Any]) -> list[Any]:
    """As floats, if that changes none of them: a column often has a plain 0, or numpy's floats."""
    with suppress(OverflowError, TypeError):
        floats = list(map(float, column))
        if floats == column:
            return floats
    return column
