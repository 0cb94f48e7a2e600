"""px.BatchOutcome: what a Batch's cases came to, by case key and as a table."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeVar

from .._errors import Error, refusal
from .._values import GenericRecord, Json
from ._documents import FlowDocument
from ._native import BatchHandle, Connection
from ._run import ENDED, Run, error_of
from ._snapshot import Snapshot, reader

Made = TypeVar("Made")

_SHOWN_CASES = 20


class Governing(NamedTuple):
    """The case with the worst value of a result."""

    case_key: str
    value: float
    unit: str | None
    run_ref: str


class _ByCase(Mapping[str, Made]):
    """Makes a value only when it is asked for, since there can be a million."""

    def __init__(self, cases: dict[str, Json], make: Callable[[Json], Made]) -> None:
        self._cases, self._make = cases, make

    def __getitem__(self, key: str) -> Made:
        return self._make(self._cases[str(key)])

    def __contains__(self, key: object) -> bool:
        return str(key) in self._cases

    def __iter__(self) -> Iterator[str]:
        return iter(self._cases)

    def __len__(self) -> int:
        return len(self._cases)

    def __repr__(self) -> str:
        return repr(dict(self)) if len(self) <= _SHOWN_CASES else f"<{len(self)} cases>"


def html_of(handle: BatchHandle, record: Json, document: FlowDocument) -> str:
    from ._views import batch_html

    return batch_html(record, json.loads(handle.cases(0, _SHOWN_CASES)), document.to_dict())


class BatchOutcome:
    """A Batch whose cases have all ended. Each mapping is by case key, in the order of the cases."""

    __module__ = "pipelinexlab.px"

    def __init__(
        self, connection: Connection, handle: BatchHandle, record: Json, document: FlowDocument
    ) -> None:
        self._connection, self._handle, self._record, self._document = connection, handle, record, document

    @cached_property
    def _cases(self) -> dict[str, Json]:
        cases: dict[str, Json] = {}
        while page := json.loads(self._handle.cases(len(cases), 1000)):
            cases.update((case["caseKey"], case) for case in page)
        return cases

    @cached_property
    def _succeeded(self) -> dict[str, Json]:
        return {key: case for key, case in self._cases.items() if case["state"] == "succeeded"}

    def _run(self, case: Json) -> Run:
        return Run(self._connection, self._connection.run(case["runRef"], 0, False, True), self._document)

    @property
    def runs(self) -> Mapping[str, Run]:
        return _ByCase(self._cases, self._run)

    @property
    def snapshots(self) -> Mapping[str, Snapshot]:
        """Of the cases that succeeded."""
        return _ByCase(self._succeeded, lambda case: self._run(case).wait())

    @property
    def results(self) -> Mapping[str, GenericRecord]:
        """The same as each snapshot's `results`, with no request for each."""
        read = reader(self._document, self._connection, {})
        return _ByCase(
            self._succeeded, lambda case: read("results", self._document._results, case["results"])
        )

    @cached_property
    def failures(self) -> dict[str, Error]:
        """Of the cases that did not succeed: what `run.wait()` would raise."""
        if self._record["counts"]["succeeded"] == self._record["counts"]["cases"]:
            return {}
        return {key: error_of(case) for key, case in self._cases.items() if case["state"] in ENDED[1:]}

    def governing(
        self, result: str, extreme: Literal["magnitude", "max", "min"] = "magnitude", *, partial: bool = False
    ) -> Governing:
        """The worst case for a result or `result.field`. Unless `partial`, all must have succeeded."""
        found = json.loads(self._handle.governing(result, extreme))
        if found["missingCases"] and not partial:
            raise refusal(
                "PX_RESULT_NOT_FOUND",
                f"{found['missingCases']} of the cases have no result, and one of them may govern `{result}`",
                help="see `.failures`, or pass `partial=True` for the worst of the rest",
            )
        return Governing(found["caseKey"], float(found["value"]), found.get("unit"), found["runRef"])

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for every case, indexed by case key, and units in its headers."""
        table = json.loads(self._handle.table(self._document._draft))
        pandas, columns = import_module("pandas"), {}
        for name, cells in zip(table["columns"], zip(*table["rows"], strict=True), strict=True):
            # Beside an empty cell, pandas would round a large integer to a float.
            has_gaps = set(map(type, cells)) == {int, type(None)}
            columns[name] = pandas.array(cells, "Int64") if has_gaps else cells
        return pandas.DataFrame(columns).set_index(table["columns"][0])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the same table to a .csv, .xlsx or .json file."""
        self._handle.save(self._document._draft, os.fspath(path))

    def __repr__(self) -> str:
        counts = self._record["counts"]
        tally = f"{counts['succeeded']} of {counts['cases']} succeeded"
        return f"<px.BatchOutcome of {self._record['batchKey']}: {tally}>"

    def _repr_html_(self) -> str:
        return html_of(self._handle, self._record, self._document)
