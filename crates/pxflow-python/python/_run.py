"""Runs, and the snapshots of their results."""

from __future__ import annotations

import json
import time
from typing import Any, NamedTuple

from .._check import Check
from .._errors import Cancelled, Diagnostic, Error
from .._values import PARSERS, Decoder, GenericRecord
from ._artifacts import opener
from ._documents import FlowDocument, loads
from ._native import Connection

_ENDED = ("succeeded", "failed", "cancelled", "indeterminate")
# Python sees Ctrl-C only between requests.
_POLL_SECONDS = 0.2


class Task(NamedTuple):
    """The computing of one Node."""

    node_key: str
    state: str
    attempt: int
    fuel: int
    memory_bytes: int
    seconds: float
    log: str


class Progress(NamedTuple):
    """What a running Node last gave `px.progress`."""

    node_key: str
    fraction: float
    message: str


class Snapshot:
    """The results of a Run that succeeded."""

    __module__ = "pipelinexlab.px"

    def __init__(self, snapshot: dict[str, Any], document: FlowDocument, connection: Connection) -> None:
        self._snapshot = snapshot
        ports = [port for key, port in document._results.items() if key in snapshot["results"]]
        self._keys = {port["symbol"]: port["portKey"] for port in ports if "symbol" in port}
        self._ports = {port["portKey"]: port for port in ports}
        parsers = PARSERS | {"artifact": opener(connection, snapshot["provenance"])}
        # With no class, a check that failed would be true.
        decoder = Decoder(document._records, {"check": Check, **document._classes}, parsers=parsers)
        values = {
            key: decoder.decode(snapshot["results"][key]["value"], port["type"])
            for key, port in self._ports.items()
        }
        self._results = GenericRecord("results", self._keys, values)

    @property
    def results(self) -> GenericRecord:
        """Python values, as attributes or items, by key or by symbol. `dict(results)` has them all."""
        return self._results

    @property
    def units(self) -> GenericRecord:
        """The unit of each result, or None."""
        return GenericRecord(
            "units", self._keys, {key: port.get("unit") for key, port in self._ports.items()}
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
        return _copy(self._snapshot["provenance"])

    def to_dict(self) -> dict[str, Any]:
        """A copy of the ResultSnapshot, with canonical values."""
        return _copy(self._snapshot)

    def __repr__(self) -> str:
        shown = []
        for key, port in self._ports.items():
            value = repr(self._results[key])
            value = value if len(value) <= 80 else f"{value[:79]}…"
            unit = port.get("unit", "1")
            shown.append(f"{port.get('symbol', key)}={value}{'' if unit == '1' else f' {unit}'}")
        return f"<px.Snapshot {', '.join(shown)}>"


class Run:
    """One execution of a saved Flow. It goes on, and is kept, whatever happens to this process."""

    __module__ = "pipelinexlab.px"

    def __init__(self, connection: Connection, record: bytes, document: FlowDocument | None = None) -> None:
        self._connection = connection
        self._record: dict[str, Any] = json.loads(record)
        self._document = document

    def _current(self, wait: float = 0.0) -> dict[str, Any]:
        if self._record["state"] not in _ENDED:
            self._record = json.loads(self._connection.run(self.ref, round(wait * 1000)))
        return self._record

    @property
    def ref(self) -> str:
        """What `client.get_run` takes."""
        return str(self._record["runRef"])

    @property
    def state(self) -> str:
        """Now: queued, running, succeeded, failed, cancelled or indeterminate."""
        return str(self._current()["state"])

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [Diagnostic(diagnostic) for diagnostic in self._current()["diagnostics"]]

    @property
    def tasks(self) -> list[Task]:
        """Once the Run has ended, each Node that ran."""
        return [
            Task(
                task["nodeKey"],
                task["state"],
                task["attempt"],
                task["fuel"],
                task["memoryBytes"],
                task["micros"] / 1e6,
                task.get("log", ""),
            )
            for task in self._current()["tasks"]
        ]

    @property
    def progress(self) -> list[Progress]:
        """While the Run is going, the latest report of each Node that has made one."""
        reports = self._current().get("progress", ())
        return [Progress(one["nodeKey"], one["fraction"], one.get("message", "")) for one in reports]

    @property
    def logs(self) -> str:
        """All that its Nodes printed. `tasks` has it by Node."""
        return "".join(task.log for task in self.tasks)

    def to_dict(self) -> dict[str, Any]:
        """A copy of the Run's record."""
        return _copy(self._current())

    def cancel(self) -> str:
        """Stops the Run, and returns the state that it ended in. One that had ended stays as it is."""
        self._record = json.loads(self._connection.cancel(self.ref))
        return self.state

    def wait(self, timeout: float | None = None) -> Snapshot:
        """Waits for the results. Raises px.Error if the Run did not succeed, and TimeoutError if it is
        still going after `timeout` seconds."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            try:
                record = self._current(min(_POLL_SECONDS, max(0.0, deadline - time.monotonic())))
            except KeyboardInterrupt:
                again = f"client.get_run({self.ref!r})"
                raise KeyboardInterrupt(
                    f"the Run goes on: {again} reopens it, and .cancel() stops it"
                ) from None
            if record["state"] in _ENDED:
                break
            if time.monotonic() >= deadline:
                raise TimeoutError(
                    f"the Run is still {record['state']}; client.get_run({self.ref!r}) reopens it"
                )
        if record["state"] != "succeeded":
            raise (Cancelled if record["state"] == "cancelled" else Error)(record["diagnostics"])
        if self._document is None:
            self._document = loads(
                self._connection.flow_revision(record["flowKey"], record["flowRevisionRef"])
            )
        return Snapshot(record["snapshot"], self._document, self._connection)

    def __repr__(self) -> str:
        return f"<px.Run {self.ref} of {self._record['flowKey']}, {self._record['state']}>"


def _copy(value: dict[str, Any]) -> dict[str, Any]:
    copied: dict[str, Any] = json.loads(json.dumps(value))
    return copied
