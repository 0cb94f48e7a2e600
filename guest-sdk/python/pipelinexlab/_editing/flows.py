"""Edits a Flow's statements from one meaning to another. The host then checks what they give."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .. import _keys
from .._values import Json
from .bindings import WIRING, Bindings, origin
from .block import Block, variable_of
from .spelling import Spelling
from .text import argument, call_text, string

_EVERYTHING = (*WIRING, "result", "group", "viewer")
# By name: its position, if it may have one, and its text, or None to leave it out.
Arguments = dict[str, tuple[int | None, str | None]]


class FlowEdit:
    """`before` and `after` are as the host's `meaning.rs` writes them. `order` has the keys of `after`."""

    def __init__(self, block: Block, spelling: Spelling, before: Json, after: Json, order: Json) -> None:
        self._block, self._file, self._spelling = block, block.file, spelling
        self._before, self._after, self._order = before, after, order
        self._bindings = Bindings(block, spelling)

    def _changed(self, method: str) -> Iterator[tuple[str, Json, Json]]:
        """A part that is new was empty."""
        before, after = self._before[f"{method}s"], self._after[f"{method}s"]
        keys = (key for key in self._order.get(f"{method}s", after) if key in after)
        return ((key, before.get(key, {}), after[key]) for key in keys if before.get(key) != after[key])

    def write(self) -> None:
        for name in ("label", "description"):
            if self._before[name] != self._after[name]:
                self._file.set_argument(
                    self._block.declaration, name, None, self._spelling.value(self._after[name])
                )
        for key, old, new in self._changed("input"):
            self._put("input", key, old, new, self._input(key, old, new), ("input",))
        steps = [(method, *changed) for method in ("node", "subflow") for changed in self._changed(method)]
        for method, key, old, new in steps:
            self._put(method, key, old, new, self._step(method, old, new), WIRING)
            self._settings(key, old.get("settings", {}), new.get("settings", {}))
        gone = [(method, key, old, {}) for method in ("node", "subflow") for key, old in self._gone(method)]
        for method, key, old, new in steps + gone:
            was, now = old.get("bindings", {}), new.get("bindings", {})
            for port in was.keys() - now.keys():
                self._bindings.remove(method, key, port)
            for port in (port for port in now if was.get(port) != now[port]):
                self._bindings.set(method, key, port, now[port], exists=port in was, is_new_step=not old)
        for key, old, new in self._changed("result"):
            self._result(key, old, new)
        for method, member in (("group", "members"), ("viewer", "results")):
            for key, old, new in self._changed(method):
                self._put(method, key, old, new, self._display(key, member, old, new), _EVERYTHING)
        self._remove(
            [(method, key) for method in _EVERYTHING if method != "connect" for key, _ in self._gone(method)]
        )

    def _gone(self, method: str) -> list[tuple[str, Json]]:
        return [
            (key, old)
            for key, old in self._before[f"{method}s"].items()
            if key not in self._after[f"{method}s"]
        ]

    def _put(
        self, method: str, key: str, old: Json, new: Json, arguments: Arguments, after: tuple[str, ...]
    ) -> None:
        """Of a declaration that is there, it sets only these arguments."""
        name = self._spelling.value(new.get("symbol", key))
        if old:
            renamed: Arguments = {"key": (0, name)} if old.get("symbol") != new.get("symbol") else {}
            for parameter, (position, text) in (renamed | arguments).items():
                while (
                    present := argument(self._block.call(method, key), parameter, position)
                ) and self._block.hoist_from(present):
                    pass
                self._file.set_argument(self._block.call(method, key), parameter, position, text)
            return
        texts = [
            text if position else f"{parameter}={text}"
            for parameter, (position, text) in arguments.items()
            if text
        ]
        variable = f"{self._block.free_name(key)} = " if method in WIRING else ""
        self._block.add(call_text(f"{variable}{self._block.variable}.{method}", [name, *texts]), after)

    def _options(self, old: Json, new: Json, *names: str) -> Arguments:
        differing = (name for name in names if old.get(name) != new.get(name))
        return {name: (None, self._spelling.value(new[name]) if name in new else None) for name in differing}

    def _input(self, key: str, old: Json, new: Json) -> Arguments:
        if new.get("required") is False:
            raise self._file.refuse(
                self._block.declaration,
                f"in Python every input of a Flow is required, so `{key}` cannot be optional",
                "leave the Node's input unconnected, so that its default applies",
            )
        arguments: Arguments = {}
        if any(old.get(name) != new.get(name) for name in ("type", "nullable")):
            arguments["type"] = 1, self._spelling.hint(new["type"], new.get("nullable", False))
        arguments |= self._options(old, new, "description", "unit")
        if old.get("allowed") != new.get("allowed"):
            values = ", ".join(
                self._spelling.value(value, new["type"]["kind"]) for value in new.get("allowed", ())
            )
            arguments |= {
                "constraints": (None, None),
                "allowed_values": (None, f"[{values}]" if values else None),
            }
        return arguments

    def _step(self, method: str, old: Json, new: Json) -> Arguments:
        if method == "subflow":
            is_same = old.get("flowKey") == new["flowKey"]
            return {} if is_same else {"flow": (1, self._spelling.subflow(new["flowKey"]))}
        # A new version of the same Function is a matter for its definition.
        is_same = old and {**old["target"], "versionRef": None} == {**new["target"], "versionRef": None}
        return {} if is_same else {"function": (1, self._spelling.target(new["target"]))}

    def _settings(self, key: str, old: Json, new: Json) -> None:
        for name in sorted(
            name for name in old.keys() | new.keys() if old.get(name, ...) != new.get(name, ...)
        ):
            call, text = self._block.call("node", key), self._spelling.value(new.get(name))
            written = argument(call, "settings", 3)
            if written is None:
                self._file.append_item(call, f"settings={self._spelling.value({name: new[name]})}")
                continue
            if not isinstance(written, ast.Dict) or None in map(string, written.keys):
                raise self._file.refuse(
                    written, f"the settings of `{key}` are not written as a plain dict here"
                )
            entries = zip(written.keys, written.values, strict=True)
            value = next((value for own, value in entries if _keys.derive(str(string(own))) == name), None)
            if value is None:
                self._file.append_item(written, f"{self._spelling.value(name)}: {text}")
            elif name in new:
                self._file.replace(value, text)
            else:
                self._file.remove_item(written, value)

    def _result(self, key: str, old: Json, new: Json) -> None:
        if new["source"]["kind"] == "literal":
            raise self._file.refuse(
                self._block.declaration, f"in Python the result `{key}` cannot be a constant"
            )
        arguments: Arguments = {}
        if old.get("source") != new["source"]:
            arguments["source"] = 1, self._bindings.source(new["source"])
            if old and not self._block.defined_before(
                *origin(new["source"]), self._block.find("result", key)[0]
            ):
                self._move_down(key)
        self._put(
            "result",
            key,
            old,
            new,
            arguments | self._options(old, new, "description", "unit"),
            (*WIRING, "result"),
        )

    def _move_down(self, key: str) -> None:
        """A result must come after its source."""
        while self._block.hoist_arguments(self._block.call("result", key)):
            pass
        statement = self._block.find("result", key)[0]
        text = self._file.source(statement).replace(self._file.newline + " " * statement.col_offset, "\n")
        self._file.remove([statement])
        self._block.add(text, WIRING)

    def _display(self, key: str, member: str, old: Json, new: Json) -> Arguments:
        arguments: Arguments = (
            {member: (1, self._spelling.value(new[member]))} if old.get(member) != new[member] else {}
        )
        if "position" in new and old.get("position") != new["position"]:
            arguments["position"] = None, "({x!r}, {y!r})".format(**new["position"])
        return arguments | self._options(
            old or {"label": _keys.readable(key)} if "label" in new else {}, new, "label"
        )

    def _remove(self, parts: list[tuple[str, str]]) -> None:
        for method, key in parts:
            while self._block.hoist_arguments(self._block.call(method, key)):
                pass
            statement, call = self._block.find(method, key)
            if getattr(statement, "value", None) is not call:
                self._block.handle(method, key)
        statements = [self._block.find(method, key)[0] for method, key in parts]
        variables = set(filter(None, map(variable_of, statements)))
        others = (
            one
            for one in self._block.statements
            if one not in statements and not isinstance(one, ast.FunctionDef | ast.ClassDef)
        )
        for node in (node for one in others for node in ast.walk(one)):
            if isinstance(node, ast.Name) and node.id in variables:
                raise self._file.refuse(node, f"`{node.id}` would be removed, but this line still uses it")
        self._file.remove(statements)
