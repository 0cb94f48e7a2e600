"""Writes the module that lets editors complete an installed package's ports.

A stranger wrote every text here. Each becomes a literal by `ascii`, or a name only if it is an identifier.
"""

from __future__ import annotations

import json
import keyword
import unicodedata
from typing import Any

from .. import _keys
from .._installed import Installed
from .._values import Json
from .describe import reporting

_HEAD = '''"""Written by `pxlab package stubs`. It holds declarations, and none of the publisher's code."""

from __future__ import annotations

import datetime as _datetime
import decimal as _decimal
import json as _json
import typing as _typing

from pipelinexlab import px as _px

if _typing.TYPE_CHECKING:
    from pipelinexlab import _handles
'''
_HINTS = {
    "boolean": "bool",
    "int64": "int",
    "float64": "float",
    "decimal": "_decimal.Decimal",
    "string": "str",
    "date": "_datetime.date",
    "time": "_datetime.time",
    "datetime": "_datetime.datetime",
    "duration": "_datetime.timedelta",
    "artifact": "_px.Artifact",
    "evidence": "_px.Evidence",
    "trace": "_px.Trace",
}
# What the module itself uses, and no export may hide.
_USED = ("annotations", "bool", "int", "float", "str", "list", "dict", *keyword.kwlist)


def _is_name(text: str) -> bool:
    plain = text.isidentifier() and not keyword.iskeyword(text) and not text.startswith("_")
    return plain and unicodedata.normalize("NFKC", text) == text


def _attribute(key: str, symbol: str) -> str:
    _keys.checked(key, "port", "")
    if _is_name(symbol) and _keys.derive(symbol) == key:
        return symbol
    return f"{key}_" if keyword.iskeyword(key) else key


class _Stub:
    def __init__(self) -> None:
        self.lines = [_HEAD]
        self.taken = set(_USED)
        # Exports share the class of a record if they define it, and all that it holds, alike.
        self.classes: dict[str, str] = {}

    def name(self, wanted: str) -> str:
        while wanted in self.taken:
            wanted += "_"
        self.taken.add(wanted)
        return wanted

    def hint(self, type: Json, nullable: bool, records: dict[str, Json]) -> str:
        kind = type["kind"]
        if kind == "enum":
            hint = f"_typing.Literal[{', '.join(ascii(str(value)) for value in type['values'])}]"
        elif kind == "list":
            hint = f"list[{self.hint(type['item'], type.get('itemNullable', False), records)}]"
        elif kind in ("record", "table"):
            record = records.get(type["recordKey"])
            hint = self.record(record, records) if record else "dict[str, _typing.Any]"
            hint = f"list[{hint}]" if kind == "table" else hint
        else:
            hint = _HINTS[kind]
        return f"_typing.Optional[{hint}]" if nullable else hint

    def record(self, record: Json, records: dict[str, Json]) -> str:
        """A TypedDict, since a field that is left out must stay out, to take the publisher's default."""
        members: dict[bool, list[str]] = {True: [], False: []}
        for field in record["fields"]:
            symbol = str(field.get("symbol", ""))
            name = symbol if _is_name(symbol) else str(field["fieldKey"])
            hint = self.hint(field["type"], field["nullable"], records)
            members[bool(field["required"])].append(f"{name!a}: {hint}")
        identity = repr((record, members))
        if identity not in self.classes:
            key = _keys.checked(record["recordKey"], "record", "")
            cls = self.classes[identity] = self.name(key.title().replace("_", ""))
            for total, part in ((True, f"_{cls}_required"), (False, f"_{cls}_optional")):
                fields = ", ".join(members[total])
                self.lines.append(f"{part} = _typing.TypedDict({part!a}, {{{fields}}}, total={total})")
            units = [f"{f['fieldKey']} in {f['unit']}" for f in record["fields"] if "unit" in f]
            about = "; ".join([f"The record {key}", *units])
            self.lines += ["\n", f"class {cls}(_{cls}_required, _{cls}_optional):", f"    {about!a}\n\n"]
        return self.classes[identity]

    def export(self, entry: Json) -> None:
        installed: Installed[Any] = Installed(entry)
        name = self.name(_keys.checked(installed.key, "export", ""))
        for record in installed._records.values():
            self.record(record, installed._records)
        self.lines.append("if _typing.TYPE_CHECKING:\n")
        for side, base, handle in (("inputs", "Inputs", "NodeInput"), ("results", "Outputs", "Source")):
            self.lines += [f"    class _{name}__{side}(_handles.{base}):", f"        'Its {side}.'\n"]
            # So that a checker reports a port that is not there.
            self.lines.append("        __getattr__: None  # type: ignore[assignment, misc]")
            for port in installed._declared[side]:
                attribute = _attribute(port["portKey"], port.get("symbol", ""))
                kind = ", ".join(filter(None, (port["type"]["kind"], port.get("unit"))))
                about = f"{port.get('description', '')} ({kind})".strip()
                self.lines += [f"        {attribute}: _handles.{handle}", f"        {about!a}"]
            self.lines.append("")
        self.lines += [
            f"    class _{name}__node(_handles.Node):",
            f"        inputs: _{name}__inputs",
            f"        results: _{name}__results\n\n",
            f"{name}: _px.Installed[_{name}__node] = _px.Installed(_json.loads({json.dumps(entry)!a}))",
            ascii(f"{installed.label}: {installed.description}") + "\n",
        ]


def make_stub(request: bytes) -> bytes:
    """From the catalog's JSON list for one package to the source of a module."""
    with reporting(""):
        stub = _Stub()
        for entry in json.loads(request):
            stub.export(entry)
        return "\n".join(stub.lines).encode()
