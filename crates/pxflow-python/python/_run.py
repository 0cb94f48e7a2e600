"""px.Run: follows one Run, and reads what it took and gave."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any, Literal, NamedTuple

from .._errors import Cancelled, Diagnostic, Error
from .._handles import find_port
from .._values import Json, dumps
from ._documents import FlowDocument, revision_of
from ._native import Connection, reuse_meanings
from ._snapshot import Snapshot, copy, reader
from ._waiting import wait_until

ENDED = ("succeeded", "failed", "cancelled", "indeterminate")


class Task(NamedTuple):
    """The computing of one Node."""

    node_key: str
    """Inside a Subflow, such as `beam.moment`."""
    state: str
    attempt: int
    fuel: int
    memory_bytes: int
    seconds: float
    log: str
    reuse: str | None
    """`reused`, or why it was not."""
    reused_from: str | None
    """The Run that computed its results."""


class Progress(NamedTuple):
    """What a running Node last gave `px.progress`."""

    node_key: str
    fraction: float
    message: str


class Effect(NamedTuple):
    """The record that was made before a Node with effects started."""

    ref: str
    node_key: str | None
    state: str
    reconciliation: dict[str, Any] | None


class Projection(NamedTuple):
    """Whether a Run's results have reached its Report."""

    state: str
    """`pending`, `applied` or `refused`."""
    snapshot_ref: str | None
    report_revision_ref: str | None
    refusal_reason: str | None
    diagnostics: list[Diagnostic]
    detail: str


class Page(list[Any]):
    """Some of the items of a list, or the rows of a table."""

    __module__ = "pipelinexlab.px"

    offset: int
    total: int
    """The length of the whole."""


def error_of(record: Json) -> Error:
    """Of a Run, or a case, that has ended and not succeeded."""
    return (Cancelled if record["state"] == "cancelled" else Error)(record["diagnostics"])


def _is_settled(record: Json) -> bool:
    """It has ended and, if it is a Report's, that has taken or refused its results."""
    return record["state"] in ENDED and (record.get("projection") or {}).get("state") != "pending"


class Run:
    """One execution of a saved Flow. It goes on, and is kept, whatever happens to this process."""

    __module__ = "pipelinexlab.px"

    def __init__(self, connection: Connection, record: bytes, document: FlowDocument | None = None) -> None:
        self._connection = connection
        self._record: Json = json.loads(record)
        self._known_document = document

    def _current(self, wait_ms: int = 0, *, live: bool = False, snapshot: bool = False) -> Json:
        state = self._record["state"]
        lacks_snapshot = snapshot and state == "succeeded" and "snapshot" not in self._record
        # Only an indeterminate Run can gain anything once it is settled.
        if not _is_settled(self._record) or state == "indeterminate" or lacks_snapshot:
            self._record = json.loads(self._connection.run(self.ref, wait_ms, live, snapshot))
        return self._record

    @property
    def _document(self) -> FlowDocument:
        if self._known_document is None:
            key, revision_ref = self._record["flowKey"], self._record["flowRevisionRef"]
            self._known_document = revision_of(self._connection, key, revision_ref)
        return self._known_document

    @property
    def ref(self) -> str:
        """What `client.get_run` takes."""
        return str(self._record["runRef"])

    @property
    def state(self) -> str:
        """Now: queued, running, succeeded, failed, cancelled or indeterminate."""
        return str(self._current()["state"])

    @property
    def awaits_approval(self) -> bool:
        return bool(self._current().get("awaitsApproval"))

    @property
    def projection(self) -> Projection | None:
        """For the Run of a Report's connection: whether the Report shows its results."""
        it = self._current().get("projection")
        if it is None:
            return None
        diagnostics = [Diagnostic(diagnostic) for diagnostic in it["diagnostics"]]
        return Projection(
            it["state"],
            it["snapshotRef"],
            it["reportRevisionRef"],
            it["refusalReason"],
            diagnostics,
            it["detail"],
        )

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [Diagnostic(diagnostic) for diagnostic in self._current()["diagnostics"]]

    @property
    def tasks(self) -> list[Task]:
        """Each Node that has started."""
        return [
            Task(
                task["nodeKey"],
                task["state"],
                task["attempt"],
                task["fuel"],
                task["memoryBytes"],
                task["micros"] / 1e6,
                task.get("log", ""),
                task.get("reuse"),
                task.get("reusedFrom"),
            )
            for task in self._current(live=True)["tasks"]
        ]

    @property
    def effects(self) -> list[Effect]:
        """Once the Run has ended, each start of a Node with effects."""
        return [
            Effect(one["effectRef"], one.get("nodeKey"), one["state"], one.get("reconciliation"))
            for one in self._current().get("effects", ())
        ]

    @property
    def progress(self) -> list[Progress]:
        """While the Run is going, the latest report of each Node that has made one."""
        reports = self._current().get("progress", ())
        return [Progress(one["nodeKey"], one["fraction"], one.get("message", "")) for one in reports]

    @property
    def logs(self) -> str:
        """All that its Nodes have printed. `tasks` has it by Node."""
        return "".join(task.log for task in self.tasks)

    def to_dict(self) -> dict[str, Any]:
        """A copy of the Run's record."""
        return copy(self._current(snapshot=True))

    def cancel(self) -> str:
        """Stops the Run, and returns the state that it ended in. One that had ended stays as it is."""
        self._record = json.loads(self._connection.cancel(self.ref))
        return self.state

    def approve(self) -> None:
        """Lets a Run that awaits approval start."""
        self._record = json.loads(self._connection.approve(self.ref))

    def reconcile(
        self,
        outcome: Literal["applied", "not-applied"],
        *,
        source: str,
        external_id: str,
        lookup_time: datetime | str,
        node: str | None = None,
    ) -> None:
        """Records what you found when you looked an indeterminate effect up in `source`. The state stays."""
        when = lookup_time.isoformat() if isinstance(lookup_time, datetime) else lookup_time
        evidence = {"source": source, "lookupTime": when, "externalIdentifier": external_id}
        command = {"outcome": outcome, "evidence": evidence} | ({} if node is None else {"nodeKey": node})
        self._record = json.loads(self._connection.reconcile(self.ref, dumps(command)))

    def _wait(self, timeout: float | None, snapshot: bool) -> None:
        wait_until(
            lambda wait_ms: _is_settled(self._current(wait_ms, snapshot=snapshot)) or self._is_stuck(),
            timeout,
            "Run",
            f"client.get_run({self.ref!r})",
            lambda: "awaiting approval" if self._record.get("awaitsApproval") else self._record["state"],
        )
        if self._record["state"] != "succeeded":
            raise error_of(self._record)
        if self._is_stuck():
            raise Error(self._record["projection"]["diagnostics"])

    def _is_stuck(self) -> bool:
        """Its Report cannot be written just now."""
        return (self._record.get("projection") or {}).get("refusalReason") == "storageUnavailable"

    def wait(self, timeout: float | None = None) -> Snapshot:
        """Waits for the results. Raises px.Error if the Run did not succeed, and TimeoutError if it is
        still going after `timeout` seconds. For a Report's, see `projection` afterwards."""
        self._wait(timeout, snapshot=True)
        return Snapshot(self._record["snapshot"], self._document, self._connection)

    def read_inputs(self, name: str | None = None, *, offset: int = 0, limit: int | None = None) -> Any:
        """All that the Run was given, in its ports' units; or one input, as `read_result` gives a result."""
        if name is not None:
            return self._read("inputs", self._document._inputs, name, offset, limit)
        if offset or limit is not None:
            raise TypeError("`offset` and `limit` need the name of an input")
        given = json.loads(self._connection.read_values(self.ref, "inputs", None, 0, None))
        values = {key: wire["value"] for key, wire in given.items()}
        return reader(self._document, self._connection, {})("inputs", self._document._inputs, values)

    def read_result(self, name: str, *, offset: int = 0, limit: int | None = None) -> Any:
        """Waits for one result, and fetches no other. A list or a table comes as a px.Page of it."""
        self._wait(None, snapshot=False)
        return self._read("results", self._document._results, name, offset, limit)

    def _read(self, side: str, ports: dict[str, Json], name: str, offset: int, limit: int | None) -> Any:
        if offset < 0 or (limit or 0) < 0:
            raise ValueError("`offset` and `limit` cannot be negative")
        key = find_port({key: port.get("symbol", key) for key, port in ports.items()}, name) or name
        page = json.loads(self._connection.read_values(self.ref, side, key, offset, limit))
        value = reader(self._document, self._connection, page)(side, ports, {key: page["value"]})[key]
        if "total" in page:
            value = Page(value)
            value.offset, value.total = offset, page["total"]
        return value

    def __repr__(self) -> str:
        return f"<px.Run {self.ref} of {self._record['flowKey']}, {self._record['state']}>"

    def _repr_html_(self) -> str:
        from ._views import run_html

        record = self._current(live=True, snapshot=True)
        return run_html(record, self._document.to_dict(), dict(json.loads(reuse_meanings())))
