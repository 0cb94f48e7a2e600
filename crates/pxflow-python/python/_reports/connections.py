"""A Report's connection to one revision of a Flow."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ... import _keys
from ..._declared import PortTypes
from ..._errors import listing, refusal
from ..._handles import find_port
from ..._values import Json
from .declaring import present, record_of
from .handles import ArtifactSlot, Attachment, Handle, ResultSlot, ResultTable, Table, TableSelection, Value

if TYPE_CHECKING:
    from .._documents import FlowDocument


class FlowConnection(Handle):
    """Binds a Report's values to a Flow's inputs, and shows its results. `client.run` runs it."""

    __module__ = "pipelinexlab.px"
    _member, _noun = "flowConnections", "connection"

    @property
    def flow(self) -> FlowDocument:
        """The revision that it pins."""
        return self._report._flow_at(self._read()["flowTarget"])

    @property
    def inputs(self) -> PortTypes:
        """The types of the Flow's inputs, for `section.value(type=)` and `section.table(columns=)`."""
        return self.flow._pinned.inputs

    @property
    def results(self) -> PortTypes:
        """The types of the Flow's results, for `section.result_slot` and `section.result_table`."""
        return self.flow._pinned.results

    def to_dict(self) -> dict[str, Any]:
        """A copy of its target and its mappings."""
        return self._read()

    def _port(self, side: str, name: str) -> tuple[str, Json | None]:
        """Its key, and its record if it has one."""
        pinned = self.flow._pinned
        shape = PortTypes(pinned, side)[name]
        record = record_of({"type": shape.type, "typeDefinitions": {"records": shape.records}})
        return str(find_port(pinned._ports[side], name)), record

    def _map(self, kind: str, handle: Handle | TableSelection, key: str, **mapping: object) -> str:
        if handle._report is not self._report:
            raise refusal("PX_TARGET_NOT_FOUND", f"`{handle._name}` belongs to another px.Report object")
        self._report._edit({"kind": kind, "connectionKey": self._name, "mappingKey": key, **mapping})
        return key

    def bind(
        self,
        source: Value | Table | TableSelection | Attachment,
        *,
        to: str,
        fields: Mapping[str, str] | None = None,
        key: str | None = None,
    ) -> str:
        """Feeds the input `to`, converting units. `fields` renames columns. Returns the mapping's key."""
        port, record = self._port("inputs", to)
        source = source.select() if isinstance(source, Table) else source
        if isinstance(source, TableSelection):
            row_key = (record_of(source._table._read()) or {})["rowKeyField"]
            takes_key = any(field["fieldKey"] == row_key for field in (record or {}).get("fields", ()))
            wire = source._source(fields, with_key=takes_key)
            # A row key may be only a name for people.
            if (
                not takes_key
                and wire["kind"] == "reportTable"
                and wire.get("rowKey", {}).get("inputFieldKey") == row_key
            ):
                del wire["rowKey"]
        elif isinstance(source, Value | Attachment):
            wire = source._source()
        else:
            help = (
                "use a value, a table, a selection or a cell of one, or an attachment; join Flows in one Flow"
            )
            raise refusal("PX_REPORT_MAPPING_SOURCE_NOT_FOUND", f"{source!r} cannot feed an input", help=help)
        key = key or _keys.derive(f"{port}_from_{source._name}")
        return self._map("SetReportFlowInputSource", source, key, portKey=port, source=wire)

    def show(
        self,
        result: str,
        *,
        at: ResultSlot | ResultTable | ArtifactSlot,
        fields: Mapping[str, str] | None = None,
        column: str | None = None,
        key: str | None = None,
    ) -> str:
        """Shows a result, converting units. Returns the mapping's key.

        In a table, a record's fields go to the columns of their names, or as `fields` says. Any other result
        goes to `column`, in the row of its Batch's case.
        """
        port, record = self._port("results", result)
        if isinstance(at, ResultTable):
            target = _table_target(at, port, None if column else record, fields or {}, column or port)
        elif isinstance(at, ResultSlot | ArtifactSlot):
            kind = "reportResultSlot" if isinstance(at, ResultSlot) else "reportArtifactSlot"
            target = {"kind": kind, **at._place("slotKey")}
        else:
            help = "use a result slot, a result table or an artifact slot"
            raise refusal("PX_REPORT_MAPPING_TARGET_NOT_FOUND", f"{at!r} cannot show a result", help=help)
        key = key or _keys.derive(f"{port}_to_{at._name}")
        return self._map("SetReportFlowResultTarget", at, key, portKey=port, target=target)

    def remove_mapping(self, key: str) -> None:
        """By the key that `bind` or `show` returned, or by the name of a port that has only one."""
        connection = self._read()
        mappings = [*connection["inputMappings"], *connection["resultMappings"]]
        keys = [it["mappingKey"] for it in mappings if it["mappingKey"] == key]
        keys = keys or [it["mappingKey"] for it in mappings if it["portKey"] == _keys.derive(key)]
        if len(keys) != 1:
            code = "PX_AMBIGUOUS_TARGET" if keys else "PX_TARGET_NOT_FOUND"
            help = f"choose from {listing(keys or [it['mappingKey'] for it in mappings])}"
            raise refusal(code, f"`{key}` names {len(keys)} of the mappings of `{self._name}`", help=help)
        self._report._edit(
            {"kind": "RemoveReportFlowMapping", "connectionKey": self._name, "mappingKey": keys[0]}
        )


def _table_target(
    table: ResultTable, port: str, record: Json | None, renames: Mapping[str, str], column: str
) -> Json:
    own = record_of(table._read()) or {}
    columns, row_key = [field["fieldKey"] for field in own["fields"]], own["rowKeyField"]
    # By column: the result's field, or None for the whole result.
    sources: dict[str, str | None] = {_keys.derive(column): None}
    if record:
        sources = {
            field["fieldKey"]: field["fieldKey"] for field in record["fields"] if field["fieldKey"] in columns
        }
        sources |= {_keys.derive(ours): _keys.derive(theirs) for theirs, ours in renames.items()}
        if not sources:
            message = f"no field of `{port}` has the name of a column of `{table._name}`"
            raise refusal("PX_REPORT_MAPPING_TARGET_NOT_FOUND", message, help="give `fields=` or `column=`")
    return {
        "kind": "reportTableResult",
        "tableKey": table._name,
        "rowKey": present(resultFieldKey=sources.pop(row_key, None), targetFieldKey=row_key),
        "fields": [present(resultFieldKey=theirs, targetFieldKey=ours) for ours, theirs in sources.items()],
    }
