"""Shows canonical values with their units, cutting long ones short and saying by how much."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..._values import Json
from . import checks
from .markup import Markup, join, tag
from .parts import code, more, muted, table, unbroken
from .ports import is_numeric, name_and_unit, name_of, unit_of
from .text import counted, rounded, shortened

_MOST_ROWS = 10
_MOST_FIELDS = 12
_MOST_IN_LINE = 6
_LONGEST_IN_BLOCK = 600
_LONGEST_IN_LINE = 80
_EVIDENCE = ("source", "locator", "excerpt", "url")


class Values:
    """The values of one Flow. Without its document, a record's fields have only their keys."""

    def __init__(self, document: Json | None, artifacts: Iterable[Json] = ()) -> None:
        records = (document or {}).get("typeDefinitions", {}).get("records", ())
        self._records: dict[str, list[Json]] = {record["recordKey"]: record["fields"] for record in records}
        self._artifacts = {artifact["artifactRef"]: artifact for artifact in artifacts}

    def block(self, value: Any, port: Json, levels: int = 2) -> str:
        """With room for tables, `levels` inside each other. `port` is whatever has its type and unit."""
        shape = port["type"]
        if checks.is_check(value):
            return checks.working(value)
        if levels and value and isinstance(value, dict):
            if shape.get("kind") == "trace":
                return _trace(value["steps"])
            return self._record(value, shape, levels)
        if levels and value and isinstance(value, list):
            if all(isinstance(row, dict) and not checks.is_check(row) for row in value):
                return self._rows(value, port, levels)
            if any(isinstance(item, dict | list) for item in value):
                return self._items(value, port, levels)
        return self.line(value, port, _LONGEST_IN_BLOCK)

    def line(self, value: Any, port: Json, longest: int = _LONGEST_IN_LINE) -> str:
        """On one line, with its unit."""
        shown, unit = self.cell(value, port, longest), unit_of(port)
        if not unit or value is None:
            return shown
        with_unit = join([shown, muted(unit)], " ")
        return with_unit if isinstance(value, list) else unbroken(with_unit)

    def cell(self, value: Any, port: Json, longest: int = _LONGEST_IN_LINE) -> str:
        """On one line, under a heading that has its unit."""
        if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
            shape = port["type"].get("item", {})
            items = join((self._brief(item, shape) for item in value[:_MOST_IN_LINE]), ", ")
            rest = muted(f", … {len(value) - _MOST_IN_LINE:,} more") if len(value) > _MOST_IN_LINE else ""
            return join(["[", items, rest, "]"])
        if isinstance(value, dict) and not checks.is_check(value) and port["type"].get("kind") != "trace":
            return self._record_in_line(value, port["type"])
        return self._brief(value, port["type"], longest)

    def _brief(self, value: Any, shape: Json, longest: int = _LONGEST_IN_LINE) -> str:
        """A single value, or else only how much it holds."""
        kind = shape.get("kind")
        if value is None:
            return muted("None")
        if isinstance(value, bool):
            return str(value)
        if isinstance(value, int | float):
            shown = rounded(value)
            return shown if float(shown) == value else tag("span", shown, title=repr(value))
        if kind == "artifact":
            return self._artifact(value)
        if kind == "duration":
            return f"{value.replace('PT', '').removesuffix('S')} s"
        if isinstance(value, str):
            rest = muted(f" ({counted(len(value), 'character')})") if len(value) > longest else ""
            return join([shortened(value, longest), rest]) or muted('""')
        if checks.is_check(value):
            return checks.verdict(value)
        if kind == "trace":
            return muted(counted(len(value["steps"]), "step"))
        noun = "field" if isinstance(value, dict) else "row" if kind == "table" else "item"
        return join([muted(counted(len(value), noun)), checks.warning(value)], " ")

    def _artifact(self, digest: str) -> Markup:
        known = self._artifacts.get(digest, {})
        size = counted(int(known["size"]), "byte") if "size" in known else ""
        reference = tag("span", code(shortened(digest, 20)), title=digest)
        return join([known.get("mediaType", "Artifact"), size, muted(reference)], " · ")

    def _fields(self, shape: Json, records: list[Json]) -> list[Json]:
        """Those that any of `records` has, in the order that they were declared."""
        present = dict.fromkeys(key for record in records for key in record)
        if shape.get("kind") == "evidence":
            present = {key: None for key in _EVIDENCE if key in present}
        if declared := self._records.get(shape.get("recordKey", "")):
            return [field for field in declared if field["fieldKey"] in present]
        return [{"fieldKey": key, "symbol": shortened(key, _LONGEST_IN_LINE), "type": {}} for key in present]

    def _record(self, record: Json, shape: Json, levels: int) -> Markup:
        fields = self._fields(shape, [record])
        rows = (
            [code(name_of(field)), self.block(record[field["fieldKey"]], field, levels - 1)]
            for field in fields[:_MOST_FIELDS]
        )
        hidden = [record[field["fieldKey"]] for field in fields[_MOST_FIELDS:]]
        return join([table((), rows), more(len(hidden), "field"), checks.warning(hidden)])

    def _record_in_line(self, record: Json, shape: Json) -> Markup:
        fields = self._fields(shape, [record])
        shown = []
        for field in fields[:_MOST_IN_LINE]:
            value = record[field["fieldKey"]]
            unit = "" if value is None else unit_of(field)
            shown.append(join([muted(name_of(field), " ="), self._brief(value, field["type"]), unit], " "))
        hidden = [record[field["fieldKey"]] for field in fields[_MOST_IN_LINE:]]
        rest = muted(f"… {counted(len(hidden), 'more field')}") if hidden else ""
        return join([*shown, rest, checks.warning(hidden)], ", ") or muted("0 fields")

    def _rows(self, records: list[Json], port: Json, levels: int) -> Markup:
        shape, shown = port["type"].get("item", port["type"]), records[:_MOST_ROWS]
        if shape.get("kind") == "trace":
            return self._items(records, port, levels)
        fields = self._fields(shape, shown)
        columns, cut = fields[:_MOST_FIELDS], fields[_MOST_FIELDS:]
        rows = (
            [
                self.cell(record[key], field) if (key := field["fieldKey"]) in record else ""
                for field in columns
            ]
            for record in shown
        )
        numeric = [index for index, field in enumerate(columns) if is_numeric(field)]
        hidden = [records[_MOST_ROWS:], [record.get(field["fieldKey"]) for record in shown for field in cut]]
        return join(
            [
                table([name_and_unit(field) for field in columns], rows, numeric),
                more(len(records) - len(shown), "row"),
                more(len(cut), "column"),
                checks.warning(hidden),
            ]
        )

    def _items(self, items: list[Any], port: Json, levels: int) -> Markup:
        each = {"type": port["type"].get("item", {}), "unit": port.get("unit")}
        lines = (tag("div", self.block(item, each, levels - 1)) for item in items[:_MOST_ROWS])
        return join([*lines, more(len(items) - _MOST_ROWS, "item"), checks.warning(items[_MOST_ROWS:])])


def _trace(steps: list[Json]) -> str:
    def amount(quantity: Json) -> Markup:
        return unbroken(join([rounded(quantity["value"]), unit_of(quantity)], " "))

    def row(step: Json) -> list[str]:
        values = step["values"]
        given = [unbroken(one["symbol"], " = ", amount(one)) for one in values[:_MOST_FIELDS]]
        rest = f"… {len(values) - _MOST_FIELDS:,} more" if len(values) > _MOST_FIELDS else ""
        return [
            code(f"{step['result']['symbol']} = {shortened(step['formula'], _LONGEST_IN_BLOCK)}"),
            join(["= ", amount(step["result"])]),
            muted(join([*given, rest], ", ")),
            muted(shortened(step.get("description", ""), _LONGEST_IN_BLOCK)),
        ]

    shown = table((), map(row, steps[:_MOST_ROWS]))
    return join([shown, more(len(steps) - _MOST_ROWS, "step")]) or muted("0 steps")
