"""Turns the cases that `run_batch` is given into one of the three forms that the host reads."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from .._artifact import Artifact
from .._errors import Error
from .._values import dumps, dumps_entries

Upload = Callable[[Artifact], str]


def form_of(cases: Any, input_names: Collection[str], upload: Upload) -> tuple[str, str]:
    """The form, and a path or JSON."""
    if isinstance(cases, str | os.PathLike):
        return "file", os.fspath(cases)
    if hasattr(cases, "columns") and hasattr(cases, "notna"):
        return "frame", _frame(cases, input_names, upload).decode()
    if not isinstance(cases, Iterable) or hasattr(cases, "columns"):
        raise TypeError(
            f"cases are a dict, a list of dicts, a pandas DataFrame or a file, not {type(cases).__name__}"
        )
    pairs = cases.items() if isinstance(cases, Mapping) else enumerate(cases, 1)
    encoded = (b"[%s,%s]" % (dumps(str(key)), _case(key, inputs, upload)) for key, inputs in pairs)
    return "mapping", (b"[%s]" % b",".join(encoded)).decode()


def _case(key: object, inputs: object, upload: Upload) -> bytes:
    if not isinstance(inputs, Mapping):
        raise TypeError(f'the case {key!r} is not a dict of inputs; write {{"uls_01": {{"span": 24.0}}}}')
    try:
        return dumps_entries(inputs, upload)
    except Error as error:
        for diagnostic in error.diagnostics:
            diagnostic["message"] = f"in the case `{key}`, {diagnostic.message}"
        raise


def _frame(frame: Any, input_names: Collection[str], upload: Upload) -> bytes:
    # An index of bare numbers only counts the rows. One that is named as an input is a column like any other.
    if any(str(name).partition(" [")[0] in input_names for name in frame.index.names):
        frame = frame.reset_index()
    elif frame.index.name is not None or frame.index.dtype.kind not in "iu":
        frame = frame.set_axis(list(map(str, frame.index))).reset_index(
            names="case_key", allow_duplicates=True
        )
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return dumps_entries({"columns": list(map(str, frame.columns)), "rows": rows}, upload)
