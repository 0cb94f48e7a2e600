"""Documents' bytes in and out, and the checked form of a Flow that the client works with."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from .._declared import Pinned
from .._errors import Error
from .._flow import Flow
from .._values import Classes, Json
from ._native import Connection, Draft, decode_report
from ._reports import ReportDocument


class Html(str):
    """A notebook shows it as a page."""

    def _repr_html_(self) -> str:
        return str(self)


class FlowDocument:
    """A valid Flow document. It never changes. `px.loads` makes one."""

    __module__ = "pipelinexlab.px"

    def __init__(self, draft: Draft, classes: Classes | None = None, scope: Json | None = None) -> None:
        """`scope` is that of the package which it comes from."""
        self._scope = scope
        self._draft = draft
        self._classes = classes or {}
        self._key, inputs, ports, self._records = json.loads(draft.outline())
        self._inputs: dict[str, dict[str, Any]] = {port["portKey"]: port for port in inputs}
        self._results: dict[str, dict[str, Any]] = {port["portKey"]: port for port in ports}

    @property
    def key(self) -> str:
        return str(self._key)

    @property
    def revision_ref(self) -> str:
        """The digest of its canonical bytes."""
        return self._draft.revision_ref()

    @property
    def semantic_digest(self) -> str:
        return self._draft.semantic_digest()

    def to_dict(self) -> dict[str, Any]:
        """A copy of the document."""
        document: dict[str, Any] = json.loads(self._draft.encode())
        return document

    def preview_html(self) -> str:
        """Its graph and its ports, as HTML that needs no script or network."""
        from ._views import flow_html

        return Html(flow_html(self.to_dict()))

    def _repr_html_(self) -> str:
        return self.preview_html()

    @cached_property
    def _pinned(self) -> Pinned:
        """What `flow.subflow` places."""
        return Pinned(self.to_dict(), self._scope)

    def __eq__(self, other: object) -> bool:
        return self.revision_ref == other.revision_ref if isinstance(other, FlowDocument) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.revision_ref)

    def __repr__(self) -> str:
        return f"<px.FlowDocument {self.key} {self.revision_ref}>"


_checked: WeakKeyDictionary[Flow, tuple[bytes, FlowDocument]] = WeakKeyDictionary()


def document_of(flow: Flow | FlowDocument) -> FlowDocument:
    """Captures a Flow as it is now. While nothing in it changes, this is the same object."""
    if isinstance(flow, FlowDocument):
        return flow
    if not isinstance(flow, Flow):
        raise TypeError(f"expected a px.Flow or a px.FlowDocument, not {type(flow).__name__}")
    declared, known = flow._draft(), _checked.get(flow)
    if known is None or known[0] is not declared:
        known = _checked[flow] = declared, FlowDocument(Draft.materialize(declared), flow._classes())
    return known[1]


def revision_of(connection: Connection, key: str, revision_ref: str) -> FlowDocument:
    return FlowDocument(Draft.decode(connection.flow_revision(key, revision_ref)))


def loads(data: bytes) -> FlowDocument | ReportDocument:
    """Reads a `.pxflow` or a `.pxreport`. A px.Error keeps what it could not read as `original_bytes`."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"px.loads takes bytes, not {type(data).__name__}; use Path.read_bytes()")
    data = bytes(data)
    try:
        report = decode_report(data) if b"bodyDocument" in data or b"flowConnections" in data else None
        return ReportDocument(*report) if report else FlowDocument(Draft.decode(data))
    except Error as error:
        error.original_bytes = data
        raise


def dumps(document: Flow | FlowDocument | ReportDocument) -> bytes:
    """The canonical `.pxflow` or `.pxreport` bytes."""
    return document._bytes if isinstance(document, ReportDocument) else document_of(document)._draft.encode()
