"""An App Surface, for a page that someone else hosts."""

from __future__ import annotations

import json
from typing import Any

from .._values import dumps_entries
from ._artifacts import uploader
from ._documents import FlowDocument, revision_of
from ._native import Connection
from ._run import Run


class App:
    """An app's `descriptor`, and the `flow` revision that it pins. `client.get_app` opens one."""

    __module__ = "pipelinexlab.px"

    def __init__(self, connection: Connection, key: str) -> None:
        self._connection = connection
        self.descriptor: dict[str, Any] = json.loads(connection.app(key))
        self.title: str = self.descriptor["title"]
        self.description: str = self.descriptor["description"]
        [self._target] = self.descriptor["targets"]
        self.flow: FlowDocument = revision_of(
            connection, self._target["flowKey"], self._target["revisionRef"]
        )

    def run(self, /, **inputs: object) -> Run:
        """Starts a Run of the pinned revision. Unlike `client.run`, it never saves, so the head stays."""
        request = self.flow._draft.request(dumps_entries(inputs, uploader(self._connection)), [])
        started = self._connection.submit(request, self._target["revisionRef"], None, False)
        return Run(self._connection, started, self.flow)

    def __repr__(self) -> str:
        return f"<px.App {self.descriptor['surfaceKey']} {self._target['revisionRef']}>"
