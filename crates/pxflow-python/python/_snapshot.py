"""The results of a Run, as Python values."""

from __future__ import annotations

import marshal
from collections.abc import Callable
from typing import Any

from .._check import Check
from .._values import PARSERS, Decoder, GenericRecord, Json
from ._artifacts import opener
from ._documents import FlowDocument
from ._native import Connection

# Of one result in a Snapshot's `repr`.
_LONGEST = 80


def reader(
    document: FlowDocument, connection: Connection, provenance: Json
) -> Callable[[str, dict[str, Json], Json], GenericRecord]:
    """Gives a named record of the canonical values that some of the document's ports have."""
    parsers = PARSERS | {"artifact": opener(connection, provenance)}
    # With no class, a check that failed would be true.
    decoder = Decoder(document._records, {"check": Check, **document._classes}, parsers=parsers)

    def read(name: str, ports: dict[str, Json], values: Json) -> GenericRecord:
        keys = {port["symbol"]: key for key, port in ports.items() if "symbol" in port and key in values}
        decoded = {
            key: decoder.decode(values[key], port["type"]) for key, port in ports.items() if key in values
        }
        return GenericRecord(name, keys, decoded)

    return read


class Snapshot:
    """The results of a Run that succeeded."""

    __module__ = "pipelinexlab.px"

    def __init__(self, snapshot: dict[str, Any], document: FlowDocument, connection: Connection) -> None:
        self._snapshot = snapshot
        values = {key: result["value"] for key, result in snapshot["results"].items()}
        self._ports = {key: port for key, port in document._results.items() if key in values}
        self._results = reader(document, connection, snapshot["provenance"])("results", self._ports, values)

    @property
    def results(self) -> GenericRecord:
        """Python values, as attributes or items, by key or by symbol. `dict(results)` has them all."""
        return self._results

    @property
    def units(self) -> GenericRecord:
        """The unit of each result, or None."""
        return GenericRecord(
            "units", self._results._keys, {key: port.get("unit") for key, port in self._ports.items()}
        )

    @property
    def ref(self) -> str:
        return str(self._snapshot["snapshotRef"])

    @property
    def run_ref(self) -> str:
        return str(self._snapshot["runRef"])

    @property
    def provenance(self) -> dict[str, Any]:
        """The Flow revision, the input digest, the interpreter, and each Node's exact target."""
        return copy(self._snapshot["provenance"])

    def to_dict(self) -> dict[str, Any]:
        """A copy of the ResultSnapshot, with canonical values."""
        return copy(self._snapshot)

    def __repr__(self) -> str:
        shown = []
        for key, port in self._ports.items():
            result = self._results[key]
            value = repr(result[:_LONGEST] if isinstance(result, list) else result)
            value = value if len(value) <= _LONGEST else f"{value[: _LONGEST - 1]}…"
            unit = port.get("unit", "1")
            shown.append(f"{port.get('symbol', key)}={value}{'' if unit == '1' else f' {unit}'}")
        return f"<px.Snapshot {', '.join(shown)}>"


def copy(value: Json) -> Json:
    copied: Json = marshal.loads(marshal.dumps(value))
    return copied
