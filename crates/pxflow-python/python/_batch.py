"""px.Batch: follows and steers one generation of a Batch."""

from __future__ import annotations

import json
from typing import NamedTuple

from .._values import Json
from ._documents import FlowDocument, revision_of
from ._native import BatchHandle, Connection
from ._outcome import BatchOutcome, html_of
from ._progress import ProgressBar
from ._waiting import wait_until


class Counts(NamedTuple):
    """How many cases there are, by the state of each one's current Run."""

    cases: int
    succeeded: int
    failed: int
    cancelled: int
    indeterminate: int
    unfinished: int
    awaiting_approval: int
    """Among the unfinished."""


class Batch:
    """One Flow run for many cases, each an ordinary Run. It goes on whatever happens to this process."""

    __module__ = "pipelinexlab.px"

    def __init__(
        self, connection: Connection, handle: BatchHandle, document: FlowDocument | None = None
    ) -> None:
        self._connection, self._handle = connection, handle
        self._record: Json = json.loads(handle.opened())
        self._document = document or revision_of(
            connection, self._record["flowKey"], self._record["flowRevisionRef"]
        )

    def _current(self, wait_ms: int = 0) -> Json:
        record: Json = json.loads(self._handle.read(wait_ms))
        self._record = record
        return record

    @property
    def key(self) -> str:
        """What `client.get_batch` takes."""
        return str(self._record["batchKey"])

    @property
    def generation(self) -> int:
        """From 1. Running the key again with another Flow, environment or cases starts the next."""
        return int(self._record["generation"])

    @property
    def counts(self) -> Counts:
        """Now."""
        counts = self._current()["counts"]
        return Counts(*(counts[name] for name in (*Counts._fields[:-1], "awaitingApproval")))

    def cancel(self, *cases: str) -> None:
        """Stops these cases, or all, and returns once they have ended."""
        self._handle.change("cancel", list(map(str, cases)))

    def retry(self, *cases: str) -> Batch:
        """Gives new Runs to these cases, or to all that did not succeed and have had no effect."""
        self._handle.change("retry", list(map(str, cases)))
        return self

    def approve(self) -> Batch:
        """Lets the cases that await approval start."""
        self._handle.change("approve", [])
        return self

    def wait(self, timeout: float | None = None, *, progress: bool = True) -> BatchOutcome:
        """Waits for every case to end, in whatever way. Raises TimeoutError after `timeout` seconds."""
        bar = ProgressBar()

        def has_ended(wait_ms: int) -> bool:
            unfinished = self._current(wait_ms)["counts"]["unfinished"]
            if unfinished and progress:
                bar.show(self._record)
            return not unfinished

        def state() -> str:
            counts = self._record["counts"]
            doing = "awaiting approval" if counts["awaitingApproval"] else "running"
            return f"{doing}, with {counts['unfinished']} cases to go"

        try:
            wait_until(has_ended, timeout, "Batch", f"client.get_batch({self.key!r})", state)
        finally:
            bar.close(self._record)
        return BatchOutcome(self._connection, self._handle, self._record, self._document)

    def __repr__(self) -> str:
        return f"<px.Batch {self.key} of {self._record['flowKey']}, generation {self.generation}>"

    def _repr_html_(self) -> str:
        return html_of(self._handle, self._current(), self._document)
