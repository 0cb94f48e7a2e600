"""Handles on what a Report defines. Each reads the Report as it is now."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ... import _keys
from ..._artifact import Artifact
from ..._errors import listing, refusal
from ..._values import Json, dumps, encode_entry, unwrap_array
from .._artifacts import opener
from .declaring import decoded, present, record_of

if TYPE_CHECKING:
    from .report import Report


Found = TypeVar("Found", bound="Handle")


class Handle:
    _member: ClassVar[str]
    _noun: ClassVar[str]

    def __init__(self, report: Report, name: str) -> None:
        self._report, self._name = report, name

    @property
    def key(self) -> str:
        """That of its block, for `report.block`, `move` and `remove`."""
        return self._name.replace(".", "_")

    def _read(self) -> Json:
        found = self._report._part(self._member, self._name)
        if found is None:
            raise refusal(
                "PX_TARGET_NOT_FOUND", f"the Report `{self._report.key}` has no {self._noun} `{self._name}`"
            )
        return found

    def _place(self, member: str) -> Json:
        block, _, key = self._name.partition(".")
        return {"blockKey": block, member: key}

    def __repr__(self) -> str:
        return f"<{self._noun} {self._name} of px.Report {self._report.key}>"


class Value(Handle):
    """A value that a person wrote."""

    _member, _noun = "values", "value"

    @property
    def value(self) -> Any:
        authored = self._read()
        return decoded(authored["value"], authored)

    @property
    def unit(self) -> str | None:
        return self._read().get("unit")

    def set_value(self, value: object) -> None:
        """It keeps its type and unit. A number may come in another unit, as `"24000 mm"`."""
        authored = self._read() | {"value": encode_entry(value, f"`{self._name}`")}
        self._report._edit({"kind": "UpsertReportValue", **self._place("fieldKey"), "value": authored})

    def _source(self) -> Json:
        return {"kind": "reportValue", **self._place("fieldKey")}


class Table(Handle):
    """A table that a person wrote. Rows are named by their keys, never by their places."""

    _member, _noun = "tables", "table"

    @property
    def rows(self) -> list[Any]:
        rows: list[Any] = self.select().read()
        return rows

    def select(
        self, rows: Iterable[object] | None = None, fields: str | Sequence[str] | None = None
    ) -> TableSelection:
        """By default every row, now and later, and every field. One field as a string gives a list."""
        return TableSelection(
            self, None if rows is None else [rows] if isinstance(rows, str) else list(rows), fields
        )

    def cell(self, row: object, field: str) -> Cell:
        return Cell(self, [row], field)

    def set_cell(self, row: object, field: str, value: object) -> None:
        self._set([(row, field, value)])

    def _set(self, cells: Iterable[tuple[object, str, object]]) -> None:
        written = [
            {"rowKey": str(row), "fieldKey": _keys.derive(field), "value": encode_entry(value, f"`{field}`")}
            for row, field, value in cells
        ]
        self._report._edit({"kind": "SetReportTableCells", "tableKey": self._name, "cells": written})


class TableSelection:
    """Some rows and fields of a table, to bind, read or replace."""

    def __init__(self, table: Table, rows: list[object] | None, fields: str | Sequence[str] | None) -> None:
        self._table, self._report, self._name = table, table._report, table._name
        self._rows, self._fields = None if rows is None else list(map(str, rows)), fields

    def _source(self, renames: Mapping[str, str] | None = None, *, with_key: bool = False) -> Json:
        chosen = {"tableKey": self._name, **present(rowKeys=self._rows)}
        if isinstance(self._fields, str):
            return {"kind": "reportTableColumn", **chosen, "fieldKey": _keys.derive(self._fields)}
        record = record_of(self._table._read()) or {}
        all_keys, row_key = [field["fieldKey"] for field in record["fields"]], record["rowKeyField"]
        targets = {_keys.derive(ours): _keys.derive(theirs) for ours, theirs in (renames or {}).items()}
        keys = all_keys if self._fields is None else list(map(_keys.derive, self._fields))
        pairs = {
            key: {"sourceFieldKey": key, "inputFieldKey": targets.get(key, key)}
            for key in [*keys, *targets, *[row_key] * with_key]
        }
        return {
            "kind": "reportTable",
            **chosen,
            **present(rowKey=pairs.pop(row_key, None)),
            "fields": [*pairs.values()],
        }

    def _raw(self, source: Json) -> Any:
        return json.loads(self._report._draft.read_source(dumps(source)))

    def read(self) -> Any:
        """Records, or the values of its one field."""
        source, table = self._source(), self._table._read()
        value = self._raw(source)
        if "fieldKey" not in source:
            return decoded(value, table)
        [type] = [
            it["type"] for it in (record_of(table) or {})["fields"] if it["fieldKey"] == source["fieldKey"]
        ]
        return decoded(value, table, type if "rowKey" in source else {"kind": "list", "item": type})

    def replace(self, values: Any) -> None:
        """Writes a value, or a dict of some fields, to each selected row in turn."""
        row_key = (record_of(self._table._read()) or {})["rowKeyField"]
        rows, given = self._rows or self._table.select(fields=row_key).read(), list(unwrap_array(values))
        if len(given) != len(rows):
            raise refusal(
                "PX_CARDINALITY_AMBIGUOUS", f"{len(rows)} rows are selected, and {len(given)} were given"
            )
        cells = []
        for row, value in zip(rows, given, strict=True):
            fields = {self._fields: value} if isinstance(self._fields, str) else encode_entry(value)
            chosen = fields if self._fields is None or isinstance(self._fields, str) else self._fields
            if outside := set(map(_keys.derive, fields)) - {row_key, *map(_keys.derive, chosen)}:
                raise refusal(
                    "PX_TARGET_NOT_FOUND", f"{listing(sorted(outside))} is not among the selected fields"
                )
            # A row may repeat its own key.
            cells += [
                (row, name, it)
                for name, it in fields.items()
                if (_keys.derive(name), str(it)) != (row_key, str(row))
            ]
        self._table._set(cells)


class Cell(TableSelection):
    """One cell, to bind, read or replace."""

    def _source(self, renames: Mapping[str, str] | None = None, *, with_key: bool = False) -> Json:
        source = super()._source()
        [row] = source.pop("rowKeys")
        return source | {"kind": "reportTableCell", "rowKey": row}

    @property
    def value(self) -> Any:
        return self.read()

    def replace(self, values: Any) -> None:
        super().replace([values])


def artifact_of(report: Report, file: Json) -> Artifact:
    listed = {"artifacts": [{"artifactRef": file["src"], **file}]}
    return opener(report._client._connection, listed)(file["src"])


class Attachment(Handle):
    """A file that a person added. A picture prints as a figure."""

    _member, _noun = "attachments", "attachment"

    def capture(self) -> Artifact:
        """The file as it is now, whatever later takes its place. It can be read, saved, or given to a Run."""
        return artifact_of(self._report, self._read())

    def _source(self) -> Json:
        return {"kind": "reportAttachment", "attachmentKey": self._name}


class Position(Handle):
    """A place for results."""

    def _results(self) -> tuple[Json, list[Json]]:
        self._report._refresh()
        slot = self._read()
        return slot, slot.get("results", [])

    @property
    def state(self) -> str:
        """`current`, `stale`, `missing`, or `incomplete` while cases of its Batch have no result."""
        self._report._follow()
        self._results()
        return str(json.loads(self._report._draft.standings())[f"{self._noun} `{self._name}`"]["state"])

    @property
    def run_refs(self) -> list[str]:
        """The Run that gave what it shows, or for a Batch that of each case."""
        return [shown["runRef"] for shown in self._results()[1]]


class ResultSlot(Position):
    _member, _noun = "resultSlots", "result slot"

    @property
    def value(self) -> Any:
        """The last result applied, in the slot's unit, or None. `state` says whether it is current."""
        slot, results = self._results()
        return decoded(results[0]["value"], slot) if results else None


class ResultTable(Position):
    _member, _noun = "resultTables", "result table"

    @property
    def rows(self) -> list[Any]:
        table, results = self._results()
        rows: list[Any] = decoded([row for shown in results for row in shown["value"]], table)
        return rows


class ArtifactSlot(Position):
    _member, _noun = "artifactSlots", "artifact slot"

    @property
    def value(self) -> Artifact | None:
        results = self._results()[1]
        return artifact_of(self._report, results[0]["value"]) if results else None
