"""A section of a Report, and all that can be put in one. Giving a key again changes what has it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ... import _keys
from ..._artifact import Artifact
from ..._errors import refusal
from ..._places import caller
from ..._values import Json, encode_entry
from .._artifacts import uploader
from .declaring import Columns, columns_of, declared, declared_table, present, rows_of, type_of, unit_of
from .handles import ArtifactSlot, Attachment, Found, ResultSlot, ResultTable, Table, Value
from .text import Block, Text, inlines

if TYPE_CHECKING:
    from .report import Report


def _claim(report: Report, key: str, parent: str | None) -> None:
    """Keys are the whole Report's, so one that another section has used would be taken from there."""
    _keys.checked(key, "block", caller())
    if report._parents.setdefault(key, parent) != parent and report._part("blocks", key):
        place = f"the section `{report._parents[key]}`" if report._parents[key] else "the Report"
        raise refusal(
            "PX_KEY_CONFLICT",
            f"{place} already has a block `{key}`",
            help="choose another key",
            location=caller(),
        )
    report._parents[key] = parent


def put(report: Report, key: str, node: Json, parent: str | None) -> None:
    _claim(report, key, parent)
    old = report._part("blocks", key)
    if old is None or old["type"] != node["type"]:
        report._edit(
            {"kind": "InsertReportBlock", "blockKey": key, "block": node, **present(parentKey=parent)}
        )
    elif old != node:
        report._edit({"kind": "UpdateReportBlock", "blockKey": key, "block": node})


def section(report: Report, key: str, title: str | None, parent: Section | None) -> Section:
    old = report._part("blocks", key)
    if title is not None or old is None or old["type"] != "heading":
        level = {"level": parent._read()["attrs"]["level"] + 1 if parent else 1}
        heading = {"type": "heading", "attrs": level, "content": inlines(title or _keys.readable(key))}
        put(report, key, heading, parent.key if parent else None)
    return Section(report, key)


class Section(Block):
    """A numbered heading, with all that is under it."""

    _noun = "section"

    def _put(self, key: str, node: Json) -> Block:
        put(self._report, key, node, self._name)
        return Block(self._report, key)

    def _placed(self, key: str) -> Json:
        _claim(self._report, key, self._name)
        return {"parentKey": self._name}

    def _handle(self, kind: type[Found], key: str) -> Found:
        """`L` and `l` give one key, so the second would take the place of the first."""
        derived = _keys.derive(key)
        handle = kind(self._report, f"{self._name}.{derived}")
        found, spellings = self._report._part(kind._member, handle._name), self._report._spellings
        if found is not None:
            symbol = found.get("symbol", derived)
            first = spellings.get(handle._name, symbol if _keys.derive(symbol) == derived else key)
            if first != key:
                message = f"`{first}` and `{key}` would both have the key `{handle._name}`"
                help = f'choose another key, and pass `symbol="{key}"`'
                raise refusal("PX_KEY_CONFLICT", message, help=help, location=caller())
        spellings[handle._name] = key
        return handle

    def section(self, key: str, *, title: str | None = None) -> Section:
        return section(self._report, key, title, self)

    def text(self, key: str, *content: Text) -> Block:
        """A paragraph, of strings and of the values and result slots that it mentions."""
        return self._put(key, {"type": "paragraph", "content": inlines(*content)})

    def bullets(self, key: str, items: Iterable[str], *, numbered: bool = False) -> Block:
        items = [items] if isinstance(items, str) else items
        paragraphs = ({"type": "paragraph", "content": inlines(item)} for item in items)
        content = [{"type": "listItem", "content": [paragraph]} for paragraph in paragraphs]
        return self._put(key, {"type": "orderedList" if numbered else "bulletList", "content": content})

    def equation(self, key: str, formula: str) -> Block:
        """Written as in Python or on a calculator: `M_Ed = w * L^2 / 8`."""
        return self._put(key, {"type": "equation", "attrs": {"formula": formula}})

    def page_break(self, key: str) -> Block:
        return self._put(key, {"type": "pageBreak"})

    def value(
        self,
        key: str,
        value: object,
        *,
        unit: str | None = None,
        label: str | None = None,
        symbol: str | None = None,
        type: object = None,
    ) -> Value:
        """A number, text, date, record or list to bind. `key` may be a symbol, such as `f_y`."""
        unit, handle = unit or unit_of(value), self._handle(Value, key)
        authored = declared(type or type_of([value], key, unit), key, unit, label, symbol=symbol)
        authored["value"] = encode_entry(value, f"`{key}`", caller())
        self._report._edit({"kind": "UpsertReportValue", **handle._place("fieldKey"), "value": authored})
        return handle

    def table(
        self,
        key: str,
        rows: Any,
        *,
        row_key: str | None = None,
        units: Mapping[str, str] | None = None,
        columns: Columns | None = None,
        label: str | None = None,
    ) -> Table:
        """Of records, dicts or a DataFrame. The row key is the record's, an index, or the first column."""
        listed, units = rows_of(rows), units or {}
        table = declared_table(key, columns or columns_of(listed, key, units), row_key, units, label=label)
        table["value"] = encode_entry(listed, f"`{key}`", caller())
        self._report._edit(
            {"kind": "UpsertReportTable", "tableKey": key, "table": table, **self._placed(key)}
        )
        return Table(self._report, key)

    def attachment(
        self,
        key: str,
        file: Artifact | bytes | str | os.PathLike[str],
        *,
        media_type: str | None = None,
        label: str | None = None,
    ) -> Attachment:
        """A file, which is copied into the Project now. Its path is not kept."""
        import mimetypes

        if not isinstance(file, Artifact):
            file = Artifact.from_bytes(file) if isinstance(file, bytes) else Artifact.from_path(file)
        media_type = media_type or file.media_type or mimetypes.guess_type(file.path or "")[0]
        src = uploader(self._report._client._connection)(file)
        attachment = present(
            label=label, src=src, mediaType=media_type or "application/octet-stream", size=file.size
        )
        self._report._edit(
            {
                "kind": "UpsertReportAttachment",
                "attachmentKey": key,
                "attachment": attachment,
                **self._placed(key),
            }
        )
        return Attachment(self._report, key)

    def result_slot(
        self,
        key: str,
        type: object,
        *,
        unit: str | None = None,
        label: str | None = None,
        symbol: str | None = None,
        significant_figures: int | None = None,
    ) -> ResultSlot:
        """A place for one result. `type` is such as `float`, `px.Trace` or `connection.results.x`."""
        handle = self._handle(ResultSlot, key)
        slot = declared(type, key, unit, label, symbol=symbol, significantFigures=significant_figures)
        self._report._edit({"kind": "InsertReportResultSlot", **handle._place("slotKey"), "slot": slot})
        return handle

    def result_table(
        self,
        key: str,
        columns: Columns,
        *,
        row_key: str | None = None,
        units: Mapping[str, str] | None = None,
        label: str | None = None,
        significant_figures: int | None = None,
    ) -> ResultTable:
        """A place for rows. `columns` is a record class, a Flow's result, or a dict of `(type, unit)`."""
        table = declared_table(
            key, columns, row_key, units or {}, label=label, significantFigures=significant_figures
        )
        self._report._edit(
            {"kind": "InsertReportResultTable", "tableKey": key, "table": table, **self._placed(key)}
        )
        return ResultTable(self._report, key)

    def artifact_slot(
        self, key: str, *, media_types: str | Iterable[str] = (), label: str | None = None
    ) -> ArtifactSlot:
        """A place for a file that a Run makes. Each of `media_types` is exact, or such as `image/*`."""
        handle = self._handle(ArtifactSlot, key)
        slot = present(
            label=label, mediaTypes=[media_types] if isinstance(media_types, str) else list(media_types)
        )
        self._report._edit({"kind": "InsertReportArtifactSlot", **handle._place("slotKey"), "slot": slot})
        return handle
