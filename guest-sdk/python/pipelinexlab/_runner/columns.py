"""Large tables by column, with their numbers as raw bytes. See `wit/world.wit`."""

from __future__ import annotations

import gc
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter, countOf
from typing import Any

from .._record import hasten
from .._values import Json, Misfit

# Below this, rows are as quick.
_FEWEST_ROWS = 64
# For a class of cell: the name of its raw form, and its code in `struct`.
_RAW = {float: ("f64", "d"), int: ("i64", "q")}

# A field's key and symbol, the class of cell that needs no converting, what picks the cells of that class
# out of the rows, and the writer of any other.
Field = tuple[str, str, type | None, Callable[[Any], list[Any]], Callable[[Any], object]]

# The instance is thrown away whole, so freeing a table row by row would be wasted work.
_kept: list[object] = []


def column(table: Json, data: bytes, key: str) -> list[Any]:
    cells: list[Any] | Json = table["columns"][key]
    if isinstance(cells, dict):
        [(form, offset)] = cells.items()
        raw = memoryview(data)[int(offset) : int(offset) + 8 * int(table["rows"])]
        return raw.cast("d").tolist() if form == "f64" else raw.cast("q").tolist()
    return cells


def as_records(cls: Any, columns: Json, build: Callable[[Iterator[Any]], list[Any]]) -> list[Any]:
    """`columns` is by symbol. `build` calls `cls` with each row's cells."""
    hasten(cls)
    collects = gc.isenabled()
    gc.disable()
    rows = build(zip(*map(columns.__getitem__, cls.__px_fields__), strict=True))
    # No collection need visit the rows again.
    gc.freeze()
    if collects:
        gc.enable()
    _kept.append(rows)
    return rows


def as_rows(table: Json, data: bytes) -> list[Json]:
    keys = list(table["columns"])
    rows = zip(*(column(table, data, key) for key in keys), strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows]


def by_column(rows: Any, cls: type, fields: Sequence[Field], chunks: list[bytes]) -> Json | None:
    """Adds raw columns to `chunks`. None leaves the table to the writer of rows, which names any fault."""
    if type(rows) not in (list, tuple) or len(rows) < _FEWEST_ROWS:
        return None
    if [row for row in rows if type(row) is not cls]:
        return None
    _kept.append(rows)
    columns: Json = {}
    for key, symbol, exact, pick, write in fields:
        cells = pick(rows) if exact else []
        if len(cells) < len(rows):
            try:
                cells = list(map(write, map(attrgetter(symbol), rows)))
            except Misfit:
                return None
            if exact is float:
                cells = _widened(cells)
            if exact is None or not _all_are(cells, exact):
                exact = None
        columns[key] = cells
        if exact in _RAW:
            form, code = _RAW[exact]
            # An integer that is too large stays in JSON, where the host refuses it by its path.
            with suppress(struct.error):
                offset = sum(map(len, chunks))
                chunks.append(struct.Struct(f"<{len(cells)}{code}").pack(*cells))
                columns[key] = {form: offset}
    return {"rows": len(rows), "columns": columns}


def _all_are(values: Sequence[object], cls: type) -> bool:
    return countOf(map(type, values), cls) == len(values)


def _widened(cells: list[Any]) -> list[Any]:
    """As floats, if that changes none of them: a column often has a plain 0, or numpy's floats."""
    with suppress(OverflowError, TypeError):
        floats = list(map(float, cells))
        if floats == cells:
            return floats
    return cells
