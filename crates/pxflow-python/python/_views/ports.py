"""The names, units and types of ports and record fields, in words."""

from __future__ import annotations

from ..._values import Json

_NUMBERS = ("float64", "int64", "decimal")


def name_of(port: Json) -> str:
    """As its author wrote it."""
    return str(port.get("symbol") or port.get("portKey") or port["fieldKey"])


def unit_of(port: Json) -> str:
    """A ratio's unit, `1`, would read as part of the number."""
    unit = port.get("unit") or ""
    return "" if unit == "1" else unit


def name_and_unit(port: Json) -> str:
    return f"{name_of(port)} [{unit}]" if (unit := unit_of(port)) else name_of(port)


def is_numeric(port: Json) -> bool:
    return port["type"].get("kind") in _NUMBERS


def type_of(port: Json) -> str:
    shape, lists = port["type"], 0
    while shape["kind"] == "list":
        shape, lists = shape["item"], lists + 1
    name = f"table of {shape['recordKey']}" if shape["kind"] == "table" else shape.get("recordKey")
    return "list of " * lists + str(name or shape["kind"])
