"""px.Client: saves and runs the Flows of one Project."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from .. import _keys
from .._errors import Error, listing, refusal
from .._flow import Flow
from .._installed import Installed
from .._places import caller
from .._values import dumps, dumps_entries
from ._artifacts import uploader
from ._batch import Batch
from ._cases import form_of
from ._documents import FlowDocument, document_of, loads
from ._native import BatchHandle, Cases, Connection, Draft, Request
from ._program import program
from ._run import Run

# Enough for any notebook, and a loop that makes Flows does not keep them all.
_MAX_REMEMBERED = 256


class RunOptions(TypedDict, total=False):
    """The second argument of `Client.run`."""

    results: Sequence[str]
    """Compute only these, and only the Nodes that they need."""
    command_id: str
    """Sending the same id again returns the same Run."""
    refresh: bool
    """Compute every Node, and reuse no earlier result."""


class SavedFlow(NamedTuple):
    """The head of a Flow, after a save."""

    revision_ref: str
    generation: int


class ImportedDocuments(NamedTuple):
    """What an import brought in."""

    flows: dict[str, FlowDocument]
    """By key, ready to run."""
    receipt: dict[str, Any]
    needed: list[dict[str, Any]]
    """The releases that the Flows pin and that are not active in this Project."""


class Client:
    """A connection to one Project. Without `url` or `PXLAB_URL` it uses the local supervisor."""

    __module__ = "pipelinexlab.px"

    def __init__(
        self,
        workspace: str = "local",
        project: str = "default",
        *,
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        if url is None and token is None:
            self._connection = Connection.usual(workspace, project, program())
        elif url is None or token is None:
            raise TypeError("px.Client needs both `url` and `token`, or neither")
        else:
            self._connection = Connection.server(workspace, project, url, token)
        self._workspace, self._project = workspace, project
        # By Flow key: the document that this client saved last, and its revision.
        self._saved: dict[str, tuple[FlowDocument, str]] = {}

    @property
    def workspace(self) -> str:
        return self._workspace

    @property
    def project(self) -> str:
        return self._project

    def __repr__(self) -> str:
        return f"<px.Client {self._workspace}/{self._project}>"

    def create_project(self) -> bool:
        """Creates this client's Project, and returns whether it is new. A first save also creates it."""
        return self._connection.create_project()

    def save(self, flow: Flow | FlowDocument) -> SavedFlow:
        """Saves the Flow and its Functions as they are now. Saving what is already there changes nothing."""
        document = _own(flow)
        saved = SavedFlow(*self._connection.save(document._draft))
        if len(self._saved) >= _MAX_REMEMBERED:
            self._saved.clear()
        self._saved[document.key] = document, saved.revision_ref
        return saved

    def run(self, flow: Flow | FlowDocument, options: RunOptions | None = None, /, **inputs: object) -> Run:
        """Saves the Flow if it has changed, and starts a Run. The Run is on disk when this returns."""
        options = options or {}
        if unknown := [name for name in options if name not in RunOptions.__optional_keys__]:
            raise TypeError(
                f"the options are `results`, `command_id` and `refresh`, not {listing(map(str, unknown))}; "
                "pass inputs by keyword, as in `client.run(flow, **inputs)`"
            )
        document, request = self._request(flow, inputs, options.get("results", ()))
        return self._submit(document, request, options.get("command_id"), options.get("refresh", False))

    def _request(
        self, flow: Flow | FlowDocument, inputs: Mapping[str, object], results: Sequence[str]
    ) -> tuple[FlowDocument, Request]:
        document = document_of(flow)
        return document, document._draft.request(
            dumps_entries(inputs, uploader(self._connection)), _names(results)
        )

    def _submit(self, document: FlowDocument, request: Request, command_id: str | None, refresh: bool) -> Run:
        def submit(revision_ref: str) -> Run:
            return Run(
                self._connection,
                self._connection.submit(request, revision_ref, command_id, refresh),
                document,
            )

        if (saved := self._saved.get(document.key)) and saved[0] is document:
            try:
                return submit(saved[1])
            except Error as error:
                # The home has been replaced since the save.
                if error.code != "PX_TARGET_NOT_FOUND":
                    raise
        return submit(self.save(document).revision_ref)

    def run_many(
        self, requests: Iterable[Flow | FlowDocument | tuple[Flow | FlowDocument, Mapping[str, object]]]
    ) -> list[Run]:
        """Checks each Flow or `(flow, inputs)`, and then starts an independent Run for each."""
        pairs = [request if isinstance(request, tuple) else (request, {}) for request in requests]
        checked = [self._request(flow, inputs, ()) for flow, inputs in pairs]
        return [self._submit(document, request, None, False) for document, request in checked]

    def run_batch(
        self,
        flow: Flow | FlowDocument,
        cases: Any,
        *,
        key: str | None = None,
        inputs: Mapping[str, object] | None = None,
        results: Sequence[str] = (),
        parallel: int | None = None,
        refresh: bool = False,
        sheet: str | None = None,
        decimal: str | None = None,
        ignore: Sequence[str] = (),
    ) -> Batch:
        """Starts a Run for each case of a dict, a list of dicts, a DataFrame, or a CSV or xlsx file.

        Every case also gets `inputs`. The same `key`, Flow and cases reopen the Batch, from any process, and
        run only what has not finished.
        """
        if parallel is not None and not 1 <= parallel <= 64:
            raise ValueError(f"`parallel` must be from 1 to 64, not {parallel}")
        document, upload = _own(flow), uploader(self._connection)
        options = {
            "shared": dumps_entries(inputs or {}, upload),
            "results": _names(results),
            "sheet": sheet,
            "decimal": decimal,
            "ignore": _names(ignore),
        }
        names = {name for key, port in document._inputs.items() for name in (key, port.get("symbol", key))}
        checked = Cases(self._connection, document._draft, *form_of(cases, names, upload), options)
        self._saved.pop(document.key, None)
        return Batch(
            self._connection,
            checked.submit(self._connection, document._draft, key, parallel, refresh),
            document,
        )

    def get_batch(self, key: str, generation: int | None = None) -> Batch:
        """Opens a Batch again: its latest generation, unless one is named. It runs nothing."""
        return Batch(self._connection, BatchHandle(self._connection, key, generation))

    def get_flow(self, key: str, *, package: str | None = None) -> FlowDocument:
        """The head of a Flow, or a Flow of an installed `package`, for `flow.subflow`."""
        opened = json.loads(self._connection.open_flow(key, package))
        return FlowDocument(Draft.decode(dumps(opened["document"])), scope=opened.get("scope"))

    def add_dependencies(
        self, *requirements: str | os.PathLike[str], without: Sequence[str] = ()
    ) -> dict[str, str]:
        """Lets this Project's Functions import distributions: each a name, `NAME==VERSION` or a wheel's path.

        No other pin moves. `without` names requirements to leave out. Returns `dependencies()`.
        """
        self._saved.clear()
        named = [os.fspath(requirement) for requirement in requirements]
        self._connection.add_dependencies(sys.executable, named, _names(without))
        return self.dependencies()

    def remove_dependencies(self, *names: str) -> dict[str, str]:
        """Also takes out what only these needed. Saved Functions keep theirs. Returns `dependencies()`."""
        self._saved.clear()
        self._connection.remove_dependencies(list(names))
        return self.dependencies()

    def dependencies(self) -> dict[str, str]:
        """The version of each distribution that is locked."""
        locked = json.loads(self._connection.dependencies())["distributions"]
        return {name: distribution["version"] for name, distribution in locked.items()}

    def search_catalog(self, query: str = "") -> list[Installed]:
        """The Functions and Components of this Project's active packages that match, for `flow.node`."""
        return [Installed(entry) for entry in json.loads(self._connection.catalog(query))]

    def export_documents(
        self, path: str | os.PathLike[str], flows: Mapping[str, Flow | FlowDocument] | None = None
    ) -> None:
        """Writes a new folder with `flows`, each saved first and filed under its name, and their Functions.

        Without `flows`, it holds every Flow of the Project. Packages stay pins, and are not included.
        """
        documents = {
            _keys.checked(name, "Flow", caller()): document_of(flow) for name, flow in (flows or {}).items()
        }
        keys = {name: document.key for name, document in documents.items()}
        if len(set(keys.values())) < len(keys):
            raise refusal("PX_KEY_CONFLICT", f"some of these Flows share a key: {listing(keys.values())}")
        for document in documents.values():
            self.save(document)
        self._connection.export_documents(os.fspath(path), keys)

    def import_documents(self, path: str | os.PathLike[str], *, replace: bool = False) -> ImportedDocuments:
        """Takes in an export folder, all or nothing. It installs and runs nothing.

        A Flow whose key is taken by a different one is refused, unless it may `replace` that as the head.
        """
        imported = json.loads(self._connection.import_documents(os.fspath(path), replace))
        flows = {}
        for mapping in imported["receipt"]["artifactMappings"]:
            key = mapping["destinationArtifactId"].rpartition("/")[2]
            flows[key] = loads(self._connection.flow_revision(key, mapping["destinationRevisionRef"]))
            self._saved.pop(key, None)
        return ImportedDocuments(flows, imported["receipt"], imported["needed"])

    def get_run(self, ref: str) -> Run:
        """Opens a Run of this Project again, from any process. It runs nothing."""
        if not ref:
            raise refusal("PX_TARGET_NOT_FOUND", "a Run's reference is never empty")
        return Run(self._connection, self._connection.run(ref, 0, False, False))


def _own(flow: Flow | FlowDocument) -> FlowDocument:
    document = document_of(flow)
    if document._scope:
        message = f"the Flow `{document.key}` belongs to the package {document._scope['packageKey']}"
        raise refusal(
            "PX_TARGET_NOT_FOUND", message, help="place it in a Flow of your own, with `flow.subflow`"
        )
    return document


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
