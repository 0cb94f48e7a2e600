"""Edits what feeds a Node's input: an entry of its `inputs={...}`, or a `flow.connect`."""

from __future__ import annotations

import ast

from .. import _keys
from .._values import Json
from .block import Block, key_of
from .spelling import Spelling
from .text import argument, call_text, string

WIRING = ("input", "node", "subflow", "connect")


def origin(binding: Json) -> tuple[str, str]:
    """The method that declared its source, and that source's key."""
    method = {"flowInput": "input", "nodeResult": "node", "subflowResult": "subflow"}[binding["kind"]]
    return method, binding["portKey" if method == "input" else f"{method}Key"]


class Bindings:
    def __init__(self, block: Block, spelling: Spelling) -> None:
        self._block, self._file, self._spelling = block, block.file, spelling

    def source(self, binding: Json) -> str:
        if binding["kind"] == "literal":
            return self._spelling.value(binding["value"], binding["type"])
        method, key = origin(binding)
        handle = self._block.handle(method, key)
        return handle if method == "input" else self._spelling.port(handle, "results", binding["portKey"])

    def _find(self, method: str, key: str, port: str) -> tuple[ast.stmt, ast.Dict | ast.Call, ast.expr]:
        """Its statement, what holds it, and the source's expression, in which no declaration is nested."""
        while True:
            found = self._entry(method, key, port) or self._connect(method, key, port)
            if found is None:
                raise self._block.not_plain(
                    f"the connection to `{key}.{port}`", self._block.binding_location(key, port)
                )
            _, holder, value = found
            if not (
                self._block.hoist_arguments(holder)
                if isinstance(holder, ast.Call)
                else self._block.hoist_from(value)
            ):
                return found

    def _entry(self, method: str, key: str, port: str) -> tuple[ast.stmt, ast.Dict, ast.expr] | None:
        statement, call = self._block.find(method, key)
        inputs = argument(call, "inputs", 2)
        if isinstance(inputs, ast.Dict):
            for name, value in zip(map(string, inputs.keys), inputs.values, strict=True):
                if name and _keys.derive(name) == port:
                    return statement, inputs, value
        return None

    def _connect(self, method: str, key: str, port: str) -> tuple[ast.stmt, ast.Call, ast.expr] | None:
        for statement, call in self._block.calls("connect"):
            source, to = argument(call, "source", 0), argument(call, "destination", 1)
            if not (
                source
                and isinstance(to, ast.Attribute | ast.Subscript)
                and isinstance(to.value, ast.Attribute)
            ):
                continue
            name, step = to.attr if isinstance(to, ast.Attribute) else string(to.slice), to.value.value
            if name and _keys.derive(name) == port and self._is_step(step, method, key):
                return statement, call, source
        return None

    def _is_step(self, node: ast.expr, method: str, key: str) -> bool:
        if isinstance(node, ast.Call):
            return self._block.method(node) == method and key_of(node) == key
        statement, call = self._block.find(method, key)
        is_held = getattr(statement, "value", None) is call and not isinstance(statement, ast.Expr)
        return is_held and getattr(node, "id", None) == self._block.handle(method, key)

    def remove(self, method: str, key: str, port: str) -> None:
        statement, holder, value = self._find(method, key, port)
        if isinstance(holder, ast.Call):
            return self._file.remove([statement])
        call = self._block.call(method, key)
        if len(holder.keys) == 1 and holder not in call.args and "#" not in self._file.source(holder):
            return self._file.remove_item(call, holder)
        self._file.remove_item(holder, value)

    def set(
        self, method: str, key: str, port: str, binding: Json, *, exists: bool, is_new_step: bool
    ) -> None:
        text, is_literal = self.source(binding), binding["kind"] == "literal"
        if exists:
            statement, holder, value = self._find(method, key, port)
            if (
                isinstance(holder, ast.Dict)
                if is_literal
                else self._block.defined_before(*origin(binding), statement)
            ):
                return self._file.replace(value, text)
            self.remove(method, key, port)
        statement, call = self._block.find(method, key)
        inputs, entry = argument(call, "inputs", 2), f"{self._spelling.value(port)}: {text}"
        fits = is_literal or self._block.defined_before(*origin(binding), statement)
        if fits and isinstance(inputs, ast.Dict):
            self._file.append_item(inputs, entry)
        elif fits and inputs is None and (is_literal or is_new_step or not self._block.calls("connect")):
            self._file.append_item(call, f"inputs={{{entry}}}")
        elif is_literal:
            raise self._file.refuse(call, f"the inputs of `{key}` are not written as a dict here")
        else:
            to = self._spelling.port(self._block.handle(method, key), "inputs", port)
            self._block.add(call_text(f"{self._block.variable}.connect", [text, to]), WIRING)
