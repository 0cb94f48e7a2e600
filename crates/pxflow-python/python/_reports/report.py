"""px.Report: a Report that is being written or edited."""

from __future__ import annotations

import datetime
import html
import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ... import _keys
from ..._errors import listing, refusal
from ..._flow import Flow
from ..._places import caller
from ..._values import Json, dumps
from .._native import ReportDraft
from .connections import FlowConnection
from .declaring import present
from .document import ReportDocument
from .handles import ArtifactSlot, Attachment, Found, Handle, ResultSlot, ResultTable, Table, Value
from .section import Section, section
from .text import Block

if TYPE_CHECKING:
    from .._client import Client
    from .._documents import FlowDocument

_SETTINGS = {
    **{name: name for name in ("organization", "project", "client", "issue", "paper", "contents")},
    "document_number": "documentNumber",
    "significant_figures": "significantFigures",
}


class PlannedPage(NamedTuple):
    number: int
    blocks: list[str]
    """The keys of those that begin on it."""


class _Page(str):
    """A notebook shows it in a frame, since it has styles of its own."""

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox style="width:100%;height:70vh;border:0" srcdoc="{html.escape(self)}"></iframe>'
        )


class Report:
    """Text, values and tables, with places for the results of Flows.

    A script that makes one says all of it each time. Saving replaces what that script made before, and keeps
    the results and what others have added. It is refused if it would undo another's edit, unless it may
    `overwrite`.
    """

    __module__ = "pipelinexlab.px"

    def __init__(
        self,
        key: str,
        *,
        title: str | None = None,
        description: str | None = None,
        client: Client | None = None,
        overwrite: bool = False,
    ) -> None:
        self._begin(
            ReportDraft(_keys.checked(key, "Report", caller()), title or _keys.readable(key), overwrite),
            client,
        )
        if description:
            self._edit({"kind": "SetReportMetadata", "description": description})

    def _begin(self, draft: ReportDraft, client: Client | None) -> None:
        self._draft, self._given_client = draft, client
        # By connection: the Flow that it was given, whose later edits it follows.
        self._followed: dict[str, Flow] = {}
        # By revision.
        self._flows: dict[str, FlowDocument] = {}
        # By block: the section that this object put it in.
        self._parents: dict[str, str | None] = {}
        # By value or slot: its key, as that was written.
        self._spellings: dict[str, str] = {}
        self._is_exact = False

    @classmethod
    def open(cls, key: str, *, client: Client | None = None, revision: str | None = None) -> Report:
        """The latest revision, or an exact one. Saving is refused if someone else has edited it since."""
        from .._client import Client

        report, client = cls.__new__(cls), client or Client()
        report._begin(ReportDraft.open(client._connection, key, revision), client)
        report._is_exact = revision is not None
        return report

    @property
    def _client(self) -> Client:
        from .._client import Client

        self._given_client = self._given_client or Client()
        return self._given_client

    @cached_property
    def key(self) -> str:
        return str(self._metadata()["name"])

    @property
    def title(self) -> str:
        return str(self._metadata()["title"])

    @property
    def revision_ref(self) -> str | None:
        """Of what was last saved, with the results that have been applied since."""
        self._refresh()
        return self._draft.revision_ref()

    def __repr__(self) -> str:
        return f"<px.Report {self.key}{'' if self._draft.is_saved() else ', with unsaved edits'}>"

    def _part(self, member: str, key: str) -> Json | None:
        part: Json | None = json.loads(self._draft.part(member, key))
        return part

    def _metadata(self) -> Json:
        return self._part("metadata", "") or {}

    def _edit(self, *commands: Mapping[str, Any]) -> None:
        self._draft.edit(self._given_client._connection if self._given_client else None, dumps(commands))

    def _refresh(self) -> None:
        if self._draft.revision_ref():
            self._draft.refresh(self._client._connection)

    def _flow_at(self, target: Json) -> FlowDocument:
        if target["revisionRef"] not in self._flows:
            self._flows[target["revisionRef"]] = self._client._flow_at(
                target["flowKey"], target["revisionRef"]
            )
        return self._flows[target["revisionRef"]]

    def section(self, key: str, *, title: str | None = None) -> Section:
        """Adds a section, or gives the one that has this key."""
        return section(self, key, title, None)

    def _find(self, name: str, *kinds: type[Found]) -> Found:
        """`name` may leave out the block, where only one has that key."""
        name = ".".join(map(_keys.derive, name.split(".")))
        for kind in kinds:
            if self._part(kind._member, name):
                return kind(self, name)
        document = self.to_dict()
        known = {
            it: kind
            for kind in kinds
            for it in document.get(kind._member, document["blockAnchors"])
            if isinstance(it, str)
        }
        matches = [it for it in known if it.endswith(f".{name}")]
        if len(matches) == 1:
            return known[matches[0]](self, matches[0])
        message = (
            f"the Report `{self.key}` has {'several of the' if matches else 'no'} {kinds[0]._noun} `{name}`"
        )
        code = "PX_AMBIGUOUS_TARGET" if matches else "PX_TARGET_NOT_FOUND"
        raise refusal(code, message, help=f"choose from {listing(matches or known)}", location=caller())

    def block(self, key: str) -> Block:
        return self._find(key, Block)

    def value(self, name: str) -> Value:
        """By a name such as `span` or `design_basis.span`."""
        return self._find(name, Value)

    def result_slot(self, name: str) -> ResultSlot:
        return self._find(name, ResultSlot)

    def artifact_slot(self, name: str) -> ArtifactSlot:
        return self._find(name, ArtifactSlot)

    def table(self, key: str) -> Table:
        return self._find(key, Table)

    def result_table(self, key: str) -> ResultTable:
        return self._find(key, ResultTable)

    def attachment(self, key: str) -> Attachment:
        return self._find(key, Attachment)

    def connection(self, key: str) -> FlowConnection:
        if self._part(FlowConnection._member, key) is None:
            help = f"choose from {listing(it['connectionKey'] for it in self.to_dict()['flowConnections'])}"
            raise refusal(
                "PX_REPORT_CONNECTION_NOT_FOUND",
                f"the Report `{self.key}` has no connection `{key}`",
                help=help,
            )
        return FlowConnection(self, key)

    def connect_flow(self, key: str, flow: Flow | FlowDocument) -> FlowConnection:
        """Saves the Flow, and pins that revision. A connection that has this key keeps its mappings."""
        self._pin(_keys.checked(key, "connection", caller()), flow)
        self._followed.pop(key, None)
        if isinstance(flow, Flow):
            self._followed[key] = flow
        return FlowConnection(self, key)

    def _pin(self, key: str, flow: Flow | FlowDocument) -> None:
        document, target = self._client._saved_target(flow)
        self._flows[target["revisionRef"]] = document
        if (self._part(FlowConnection._member, key) or {}).get("flowTarget") != target:
            self._edit({"kind": "AddReportFlowConnection", "connectionKey": key, "flowTarget": target})

    def remove_connection(self, connection: FlowConnection | str) -> None:
        """With its mappings. What it showed stays, and is stale."""
        self._edit({"kind": "RemoveReportFlowConnection", "connectionKey": _key(connection)})
        self._followed.pop(_key(connection), None)

    def move(
        self, block: Handle | str, *, to: Section | str | None = None, before: Handle | str | None = None
    ) -> None:
        """To the end of the section `to`, or `before` a block, or else to the end. Its key stays."""
        place = present(parentKey=to and _key(to), beforeKey=before and _key(before))
        self._edit({"kind": "MoveReportBlock", "blockKey": _key(block), **place})

    def remove(self, block: Handle | str) -> None:
        """A block, or a whole section. It is refused while a mapping needs what would go."""
        self._edit({"kind": "RemoveReportBlock", "blockKey": _key(block)})

    def rename(self, kind: str, key: str, to: str) -> None:
        """A `block`, `value`, `slot`, `table`, `attachment` or `connection`, with all that names it.

        A value's or a slot's `key` is `BLOCK.KEY`. Ask again for any handle that you held.
        """
        self._edit({"kind": "RenameSemanticKey", "targetKind": kind, "currentKey": key, "newKey": to})

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of those that have been set."""
        found = self._metadata().get("settings", {})
        return {name: found[member] for name, member in _SETTINGS.items() if member in found}

    def set_settings(
        self, *, title: str | None = None, description: str | None = None, **settings: object
    ) -> None:
        """Changes `organization`, `project`, `client`, `document_number`, `issue`, `paper`, `contents` or
        `significant_figures`. None puts one back to its default."""
        if unknown := set(settings) - set(_SETTINGS):
            raise TypeError(f"the settings are {listing(_SETTINGS)}, not {listing(sorted(unknown))}")
        merged = present(**{_SETTINGS[name]: value for name, value in (self.settings | settings).items()})
        self._edit(
            {"kind": "SetReportMetadata", **present(title=title, description=description, settings=merged)}
        )

    def sign(
        self, role: Literal["prepared", "checked"], name: str, *, date: datetime.date | str | None = None
    ) -> None:
        """Saves it, and signs what it now says. Every result must be current. Any later change voids this."""
        self.save()
        day, content = str(date or datetime.date.today()), self._draft.digests()[1]
        signed = {"role": role, "name": name, "date": day, "contentDigest": content}
        self._edit({"kind": "SetReportMetadata", "signOff": signed})
        self.save()

    def _follow(self) -> None:
        for key, flow in self._followed.items():
            self._pin(key, flow)

    def _commit(self, *starts: Json) -> list[bytes]:
        self._follow()
        return self._draft.commit(self._client._connection, dumps(starts))

    def save(self) -> str:
        """Saves its edits, and returns the `revision_ref`. It starts no Run."""
        self._commit()
        return str(self.revision_ref)

    def to_dict(self) -> dict[str, Any]:
        """A copy of the document, with its unsaved edits."""
        document: dict[str, Any] = json.loads(self._draft.encode())
        return document

    def document(self) -> ReportDocument:
        """The saved revision. It is refused while there are unsaved edits."""
        if not self._draft.is_saved():
            raise refusal(
                "PX_STALE_REVISION", f"the Report `{self.key}` has unsaved edits", help="save it first"
            )
        self._refresh()
        return ReportDocument.from_wire(self._draft.encode())

    def capture_context(self, *blocks: Handle | str) -> dict[str, Any]:
        """Plain JSON of what an assistant needs to propose edits to these blocks, or to all."""
        self._refresh()
        document = self.to_dict()
        nodes = dict(zip(document["blockAnchors"], document["bodyDocument"]["doc"]["content"], strict=True))
        return {
            "reportKey": self.key,
            "revisionRef": self._draft.revision_ref(),
            "authoredDigest": self._draft.digests()[0],
            "blocks": {_key(block): self.block(_key(block)).to_dict() for block in blocks} or nodes,
            "standings": json.loads(self._draft.standings()),
            **{
                name: document[name]
                for name in ("values", "tables", "resultSlots", "resultTables", "flowConnections")
            },
        }

    def apply_edits(
        self, commands: Iterable[Mapping[str, Any]], *, context: Mapping[str, Any] | None = None
    ) -> None:
        """Applies Report commands, all or none. With a `context`, only if that still holds."""
        if context is not None and context["authoredDigest"] != self._draft.digests()[0]:
            message = f"the Report `{self.key}` has been edited since that context was captured"
            raise refusal("PX_STALE_REVISION", message, help="capture it again")
        self._edit(*commands)

    def _print(self, form: str, path: str | None = None) -> bytes:
        self.save()
        if not self._is_exact and self._draft.is_superseded(self._client._connection):
            message = f"the Report `{self.key}` has been edited elsewhere since this object read it"
            help = "open it again; to print an earlier revision, open that with `revision=`"
            raise refusal("PX_STALE_REVISION", message, help=help)
        return self._draft.print(self._client._connection, form, path)

    def plan_pages(self) -> list[PlannedPage]:
        """Saves it, and gives the pages that its PDF has."""
        return [PlannedPage(**page) for page in json.loads(self._print("pages"))]

    def export_pdf(self, path: str | os.PathLike[str]) -> None:
        """Saves it, and writes its PDF. A stale or missing result is marked on every page."""
        self._print("pdf", os.fspath(path))

    def preview_html(self) -> str:
        """Saves it, and gives one page that needs no script or network."""
        return _Page(self._print("html").decode())


def _key(block: Handle | str) -> str:
    return block if isinstance(block, str) else block.key
