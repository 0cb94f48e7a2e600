"""px.ReportDocument: one revision of a Report."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..._errors import Error, refusal
from ..._values import dumps
from .._native import decode_report


class ReportDocument:
    """A valid `.pxreport`. It never changes. `px.loads` and `report.document()` make one."""

    __module__ = "pipelinexlab.px"

    def __init__(self, canonical: bytes, semantic_digest: str) -> None:
        self._bytes, self._semantic_digest = canonical, semantic_digest

    @classmethod
    def from_wire(cls, wire: bytes | Mapping[str, Any]) -> ReportDocument:
        """From a file's bytes, or from the dict that `to_dict` gives."""
        data = dumps(wire) if isinstance(wire, Mapping) else bytes(wire)
        try:
            if decoded := decode_report(data):
                return cls(*decoded)
            raise refusal("PX_SCHEMA_INVALID", "this is not the JSON of a Report")
        except Error as error:
            error.original_bytes = data
            raise

    @property
    def key(self) -> str:
        return str(self.to_dict()["metadata"]["name"])

    @property
    def revision_ref(self) -> str:
        """The digest of its canonical bytes."""
        # Few scripts need it, and it takes milliseconds to import.
        import hashlib

        return f"sha256:{hashlib.sha256(self._bytes).hexdigest()}"

    @property
    def semantic_digest(self) -> str:
        return self._semantic_digest

    def to_dict(self) -> dict[str, Any]:
        """A copy of the document."""
        document: dict[str, Any] = json.loads(self._bytes)
        return document

    def __eq__(self, other: object) -> bool:
        return self._bytes == other._bytes if isinstance(other, ReportDocument) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __repr__(self) -> str:
        return f"<px.ReportDocument {self.key} {self.revision_ref}>"
