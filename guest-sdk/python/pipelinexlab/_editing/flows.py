"""Edits a Flow's statements from one meaning to another. The host then checks what they give."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .. import _keys
from .._values import Json
from .bindings import WIRING, Bindings, origin
from .block import Block, variable_of
from .definitions import used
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
        keys = (key for key in self._order.get(f"{method}s") or after if key in after)
        return ((key, before.get(key, {}), after[key]) for key in keys if before.get(key) != after[key])

    def write(self) -> None:
        for name in ("label", "description"):
            if self._before[name] != self._after[name]:
                self._file.set_argument(
                    self._block.declaration, name, None, self._spelling.value(self._after[name])
                )
        for key, old, new in self._changed("input"):
            self._put("input", key, old, new, self._input(key, old, new))
        self._block.flush(("input",))
        self._steps()
        for key, old, new in self._changed("result"):
            self._result(key, old, new)
        self._block.flush((*WIRING, "result"))
        for method, member in (("group", "members"), ("viewer", "results")):
            for key, old, new in self._changed(method):
                self._put(method, key, old, new, self._display(method, key, member, old, new))
        self._block.flush(_EVERYTHING)
        self._remove(
            [(method, key) for method in _EVERYTHING if method != "connect" for key, _ in self._gone(method)]
        )

    def _gone(self, method: str) -> list[tuple[str, Json]]:
        return [
            (key, old)
            for key, old in self._before[f"{method}s"].items()
            if key not in self._after[f"{method}s"]
        ]

    def _steps(self) -> None:
        steps = [(method, *changed) for method in ("subflow", "node") for changed in self._changed(method)]
        unwritten, bound = {(method, key) for method, key, old, _ in steps if not old}, {}
        for method, key, old, new in steps:
            arguments, bound[method, key] = self._step(method, old, new), old.get("bindings", {})
            if not old:
                ready = {
                    port: one
                    for port, one in new["bindings"].items()
                    if one["kind"] == "literal" or origin(one) not in unwritten
                }
                entries = ", ".join(
                    f"{self._spelling.value(port)}: {self._bindings.source(one)}"
                    for port, one in ready.items()
                )
                arguments["inputs"], bound[method, key] = (None, f"{{{entries}}}" if ready else None), ready
                arguments |= self._options(old, new, "settings")
                unwritten.remove((method, key))
            self._put(method, key, old, new, arguments)
            if old:
                self._settings(key, old.get("settings", {}), new.get("settings", {}))
        self._block.flush(WIRING)
        for method, key, _, new in steps:
            was, now = bound[method, key], new["bindings"]
            for port in sorted(was.keys() - now.keys()):
                self._bindings.remove(method, key, port)
            for port in (port for port in now if was.get(port) != now[port]):
                self._bindings.set(method, key, port, now[port], exists=port in was)

    def _put(self, method: str, key: str, old: Json, new: Json, arguments: Arguments) -> None:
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
        call = call_text(f"{self._block.variable}.{method}", [name, *texts])
        self._block.queue(method, key, call, is_named=method in WIRING)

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
        self._put("result", key, old, new, arguments | self._options(old, new, "description", "unit"))

    def _move_down(self, key: str) -> None:
        """A result must come after its source."""
        while self._block.hoist_arguments(self._block.call("result", key)):
            pass
        statement = self._block.find("result", key)[0]
        text = self._file.source(statement).replace(self._file.newline + " " * statement.col_offset, "\n")
        self._file.remove([statement])
        self._block.add(text, WIRING)

    def _members(self, method: str, key: str, member: str, old: list[str], new: list[str]) -> bool:
        """Edits a plain list item by item, to keep its variables and comments. Returns whether it could."""

        def written() -> ast.expr | None:
            return argument(self._block.call(method, key), member, 1)

        if not isinstance(listed := written(), ast.List) or sorted(
            map(str, map(self._block.key_held_by, listed.elts))
        ) != sorted(old):
            return False
        kept, added = [one for one in old if one in new], [one for one in new if one not in old]
        # A viewer's order counts.
        if method == "viewer" and kept + added != new:
            return False
        for one in (*(one for one in old if one not in new), *added):
            listed = written()
            assert isinstance(listed, ast.List)
            if one in added:
                self._file.append_item(listed, self._spelling.value(one))
            else:
                self._file.remove_item(
                    listed, next(item for item in listed.elts if self._block.key_held_by(item) == one)
                )
        return True

    def _display(self, method: str, key: str, member: str, old: Json, new: Json) -> Arguments:
        arguments: Arguments = {}
        if old.get(member) != new[member] and not (
            old and self._members(method, key, member, old[member], new[member])
        ):
            arguments[member] = 1, self._spelling.value(new[member])
        if "position" in new and old.get("position") != new["position"]:
            arguments["position"] = None, "({x!r}, {y!r})".format(**new["position"])
        return arguments | self._options(
            old or {"label": _keys.readable(key)} if "label" in new else {}, new, "label"
        )

    def _remove(self, parts: list[tuple[str, str]]) -> None:
        # A declaration that is nested in a connection outlives that.
        while parts and any(self._block.hoist_arguments(call) for _, call in self._block.calls("connect")):
            pass
        for method, key in parts:
            while self._block.hoist_arguments(self._block.call(method, key)):
                pass
            statement, call = self._block.find(method, key)
            if getattr(statement, "value", None) is not call:
                self._block.handle(method, key)
        statements = [self._block.find(method, key)[0] for method, key in parts]
        variables, gone = set(filter(None, map(variable_of, statements))), set(statements)
        gone.update(
            statement for statement, call in self._block.calls("connect") if self._leads_to(call, variables)
        )
        for other in (one for one in self._block.statements if variables and one not in gone):
            if name := min(used(other) & variables, default=None):
                raise self._file.refuse(other, f"`{name}` would be removed, but this line still uses it")
        self._file.remove(gone)

    def _leads_to(self, connect: ast.Call, variables: set[str]) -> bool:
        step = getattr(getattr(argument(connect, "destination", 1), "value", None), "value", None)
        return getattr(step, "id", None) in variables
