"""px.Client: saves and runs the Flows and Reports of one Project."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from .. import _keys
from .._artifact import Artifact
from .._errors import Error, listing, refusal
from .._flow import Flow
from .._installed import Installed
from .._places import caller
from .._values import Json, dumps, dumps_entries
from ._app import App
from ._artifacts import uploader
from ._batch import Batch
from ._cases import form_of
from ._documents import FlowDocument, document_of, revision_of
from ._editing import Editing
from ._native import BatchHandle, Cases, Connection, Draft, Request
from ._plans import SavedFlow
from ._program import program
from ._reports import FlowConnection, Report, ReportDocument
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


class ImportedDocuments(NamedTuple):
    """What an import brought in."""

    flows: dict[str, FlowDocument]
    """By key, ready to run."""
    receipt: dict[str, Any]
    needed: list[dict[str, Any]]
    """The releases that the Flows pin and that are not active in this Project."""

    @property
    def reports(self) -> list[str]:
        """The keys of the Reports, for `client.open_report`."""
        return list(_imported(self.receipt, "reports"))


class Client(Editing):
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
        self._scope = {"kind": "project", "workspaceKey": workspace, "projectKey": project}
        self._saved = {}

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

    def _saved_target(self, flow: Flow | FlowDocument) -> tuple[FlowDocument, Json]:
        """Saves it, unless this client has just done so."""
        document = _own(flow)
        saved = self._saved.get(document.key)
        revision_ref = saved[1] if saved and saved[0] is document else self.save(document).revision_ref
        return document, {"scope": self._scope, "flowKey": document.key, "revisionRef": revision_ref}

    def _flow_at(self, key: str, revision_ref: str) -> FlowDocument:
        return revision_of(self._connection, key, revision_ref)

    def _own_report(self, report: Report) -> Report:
        """One that was given no client becomes this one's."""
        other = report._given_client = report._given_client or self
        if (other.workspace, other.project) != (self._workspace, self._project):
            message = f"the Report `{report.key}` belongs to {other.workspace}/{other.project}"
            raise refusal("PX_TARGET_NOT_FOUND", message, help="give px.Report this client, with `client=`")
        return report

    def _start(self, connections: Sequence[FlowConnection], refresh: bool) -> list[Run]:
        """Of one Report, whose edits are saved first."""
        report = self._own_report(connections[0]._report)
        start = {"kind": "RunReportFlowConnection", "refresh": refresh}
        records = report._commit(*(start | {"connectionKey": one.key} for one in connections))
        return [
            Run(report._client._connection, record, one.flow)
            for one, record in zip(connections, records, strict=True)
        ]

    def run(
        self,
        flow: Flow | FlowDocument | FlowConnection,
        options: RunOptions | None = None,
        /,
        **inputs: object,
    ) -> Run:
        """Saves the Flow if it has changed, and starts a Run. The Run is on disk when this returns.

        A Report's connection takes its inputs from the Report, which is saved first, and shows results there.
        """
        options = options or {}
        if unknown := [name for name in options if name not in RunOptions.__optional_keys__]:
            raise TypeError(
                f"the options are `results`, `command_id` and `refresh`, not {listing(map(str, unknown))}; "
                "pass inputs by keyword, as in `client.run(flow, **inputs)`"
            )
        if isinstance(flow, FlowConnection):
            if inputs or set(options) - {"refresh"}:
                raise TypeError(
                    "a connection has its inputs and results in its Report, and only `refresh` for an option"
                )
            return self._start([flow], options.get("refresh", False))[0]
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
        self,
        requests: Iterable[
            Flow | FlowDocument | FlowConnection | tuple[Flow | FlowDocument, Mapping[str, object]]
        ],
    ) -> list[Run]:
        """Checks each Flow, `(flow, inputs)` or Report's connection, and then starts a Run for each."""
        checked: dict[int, tuple[FlowDocument, Request]] = {}
        by_report: dict[Report, dict[int, FlowConnection]] = {}
        for index, request in enumerate(requests):
            if isinstance(request, FlowConnection):
                by_report.setdefault(request._report, {})[index] = request
            else:
                flow, inputs = request if isinstance(request, tuple) else (request, {})
                checked[index] = self._request(flow, inputs, ())
        runs: dict[int, Run] = {}
        for connections in by_report.values():
            runs.update(zip(connections, self._start(list(connections.values()), False), strict=True))
        runs.update((index, self._submit(*request, None, False)) for index, request in checked.items())
        return [runs[index] for index in sorted(runs)]

    def run_batch(
        self,
        flow: Flow | FlowDocument | FlowConnection,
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
        run only what has not finished. A Report's connection gives every case its mapped inputs instead.
        """
        if parallel is not None and not 1 <= parallel <= 64:
            raise ValueError(f"`parallel` must be from 1 to 64, not {parallel}")
        upload = uploader(self._connection)
        if isinstance(flow, FlowConnection):
            if inputs or results:
                raise TypeError("a connection has its shared inputs and its results in its Report")
            report = self._own_report(flow._report)
            report._follow()
            document, shared = flow.flow, report._draft.mapped_inputs(self._connection, flow.key)
        else:
            document, shared = _own(flow), dumps_entries(inputs or {}, upload)
        options = {
            "shared": shared,
            "results": _names(results),
            "sheet": sheet,
            "decimal": decimal,
            "ignore": _names(ignore),
        }
        names = {name for key, port in document._inputs.items() for name in (key, port.get("symbol", key))}
        checked = Cases(self._connection, document._draft, *form_of(cases, names, upload), options)
        if isinstance(flow, FlowConnection):
            started = report._draft.run_batch(self._connection, flow.key, checked, (key, parallel, refresh))
            return Batch(self._connection, started, document)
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

    def get_app(self, key: str) -> App:
        """An App Surface, which runs the Flow revision that it pins."""
        return App(self._connection, key)

    def open_report(self, key: str, *, revision: str | None = None) -> Report:
        """A saved Report, to edit or run: its latest revision, or an exact one."""
        return Report.open(key, client=self, revision=revision)

    def read_report(self, key: str, *, revision: str | None = None) -> ReportDocument:
        """The document of its latest revision, or of an exact one."""
        return ReportDocument.from_wire(self.open_report(key, revision=revision)._draft.encode())

    def read_attachment(self, report: str, key: str, *, revision: str | None = None) -> bytes:
        """The bytes of a Report's attachment. An earlier revision keeps the file that it had."""
        return self.open_report(report, revision=revision).attachment(key).capture().read_bytes()

    def export_paper(self, document: Artifact, path: str | os.PathLike[str]) -> dict[str, Any]:
        """Writes the PDF of an Engineering Paper Node's `document`, and returns that artifact's record."""
        pdf: Json = json.loads(
            self._connection.export_paper(uploader(self._connection)(document), os.fspath(path))
        )
        return pdf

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
        self,
        path: str | os.PathLike[str],
        flows: Mapping[str, Flow | FlowDocument] | None = None,
        reports: Mapping[str, Report] | None = None,
    ) -> None:
        """Writes a new folder with `flows` and `reports`, each saved and filed by name, and all they pin.

        With neither, it holds every Flow and Report of the Project. Packages stay pins, and are not included.
        """
        documents = {
            _keys.checked(name, "Flow", caller()): document_of(flow) for name, flow in (flows or {}).items()
        }
        keys = {name: document.key for name, document in documents.items()}
        if len(set(keys.values())) < len(keys):
            raise refusal("PX_KEY_CONFLICT", f"some of these Flows share a key: {listing(keys.values())}")
        for document in documents.values():
            self.save(document)
        named = {
            _keys.checked(name, "Report", caller()): self._own_report(it)
            for name, it in (reports or {}).items()
        }
        for report in named.values():
            report.save()
        self._connection.export_documents(
            os.fspath(path), dumps(keys), dumps({name: it.key for name, it in named.items()})
        )

    def import_documents(self, path: str | os.PathLike[str], *, replace: bool = False) -> ImportedDocuments:
        """Takes in an export folder, all or nothing. It installs and runs nothing.

        A document whose key is taken by a different one is refused, unless it may `replace` that as the head.
        """
        imported = json.loads(self._connection.import_documents(os.fspath(path), replace))
        flows = {}
        for key, revision_ref in _imported(imported["receipt"], "flows").items():
            flows[key] = self._flow_at(key, revision_ref)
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


def _imported(receipt: Json, kind: str) -> dict[str, str]:
    """The new revision of each of the `flows` or the `reports`, by its key."""
    mappings = (
        (it["destinationArtifactId"].split("/"), it["destinationRevisionRef"])
        for it in receipt["artifactMappings"]
    )
    return {path[-1]: revision_ref for path, revision_ref in mappings if path[-2] == kind}


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
