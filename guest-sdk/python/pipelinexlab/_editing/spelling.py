"""How a type, a value or a target is written in the user's module. Every text becomes a literal."""

from __future__ import annotations

import ast
import builtins
import json
import keyword
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import px
from .._errors import refusal
from .._flow import Flow
from .._function import Function
from .._installed import Installed
from .._values import Json
from .definitions import add_import
from .text import File

_PLAIN = {"boolean": "bool", "int64": "int", "float64": "float", "string": "str"}
_IMPORTED = {
    "decimal": ("decimal", "Decimal"),
    "date": ("datetime", "date"),
    "time": ("datetime", "time"),
    "datetime": ("datetime", "datetime"),
    "duration": ("datetime", "timedelta"),
}


class Spelling:
    def __init__(self, file: File, flow: Flow, namespace: dict[str, Any], quote: str) -> None:
        self._file, self._flow, self._namespace, self._quote = file, flow, namespace, quote
        # The variables of Functions that this change has put in the file.
        self.added: dict[str, str] = {}

    def value(self, value: Any, kind: str = "") -> str:
        if isinstance(value, list):
            return f"[{', '.join(self.value(item) for item in value)}]"
        if isinstance(value, dict):
            return (
                "{" + ", ".join(f"{self.value(key)}: {self.value(item)}" for key, item in value.items()) + "}"
            )
        if value is not None and kind in ("int64", "float64"):
            return repr(int(value) if kind == "int64" else float(value))
        is_plain = isinstance(value, str) and self._quote == '"' and value.isprintable()
        return json.dumps(value, ensure_ascii=False) if is_plain else repr(value)

    def port(self, handle: str, side: str, key: str) -> str:
        return f"{handle}.{side}[{self.value(key)}]" if keyword.iskeyword(key) else f"{handle}.{side}.{key}"

    def _find(self, is_it: Callable[[Any], bool]) -> str | None:
        """Among the module's globals, or those of a module that it has imported."""
        names = [(name, value) for name, value in self._namespace.items() if not name.startswith("__")]
        modules = [(name, value) for name, value in names if isinstance(value, ModuleType)]
        inner = (
            (f"{name}.{member}", value) for name, module in modules for member, value in vars(module).items()
        )
        return next((name for pairs in (names, inner) for name, value in pairs if is_it(value)), None)

    def _required(self, name: str | None, what: str, help: str) -> str:
        if name is None:
            message = f"{self._file.name} has no name for {what}"
            raise refusal("PX_SOURCE_NOT_EDITABLE", message, help=help, location=self._flow._location)
        return name

    def _imported(self, module: str, name: str) -> str:
        wanted = getattr(__import__(module, fromlist=[name]), name)
        if found := self._find(lambda value: value is wanted):
            return found
        alias = f"{name}_" if name in self._namespace else None
        add_import(self._file, ast.ImportFrom(module, [ast.alias(name, alias)], 0))
        return alias or name

    def function(self, key: str) -> str | None:
        return self.added.get(key) or self._find(
            lambda value: isinstance(value, Function) and value.key == key
        )

    def target(self, target: Json) -> str:
        key = target.get("functionKey") or target["componentKey"]
        if target["kind"] != "projectFunction":
            found = self._find(lambda value: isinstance(value, Installed) and value._target == target)
            help = f"import `{key}` from the stub that `pxlab package stubs {target['packageKey']}` writes"
            return self._required(found, f"`{key}` of the package {target['packageKey']}", help)
        return self._required(self.function(key), f"the Function `{key}`", "define or import it there")

    def subflow(self, key: str) -> str:
        found = self._find(lambda value: isinstance(value, Flow) and value.key == key)
        return self._required(found, f"the Flow `{key}`", "define or import it there")

    def hint(self, type: Json, nullable: bool) -> str:
        kind = type["kind"]
        if kind in _PLAIN:
            hint = _PLAIN[kind]
        elif kind in _IMPORTED:
            hint = self._imported(*_IMPORTED[kind])
        elif kind == "enum":
            hint = self._imported("typing", "Literal") + self.value(type["values"])
        elif kind == "list":
            hint = f"list[{self.hint(type['item'], type.get('itemNullable', False))}]"
        elif kind in ("record", "table"):
            key = type["recordKey"]
            found = self._find(
                lambda value: (
                    isinstance(value, builtins.type)
                    and getattr(vars(value).get("__px_declared__"), "key", None) == key
                )
            )
            hint = self._required(found, f"the record `{key}`", "define or import its class there")
            hint = hint if kind == "record" else f"{self._imported(px.__package__ or '', 'px')}.Table[{hint}]"
        else:
            hint = f"{self._imported(px.__package__ or '', 'px')}.{kind.title()}"
        return f"{hint} | None" if nullable else hint
