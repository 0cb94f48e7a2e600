"""The plain statements that declare one Flow: finding each, and the variable that holds what it made."""

from __future__ import annotations

import ast
import builtins
import keyword
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from .. import _keys
from .._errors import Error, refusal
from .._flow import Flow
from .definitions import bound, used
from .text import File, argument, string

_SIMPLE = ast.Assign | ast.AnnAssign | ast.Expr
# What is inside these may run any number of times.
_UNCERTAIN = (
    ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp | ast.IfExp | ast.BoolOp
)
# What a type may need imported.
_RESERVED = {"date", "datetime", "px", "time", "timedelta"}
_NOUNS = {"node": "Node", "subflow": "Subflow", "group": "Group"}


def variable_of(statement: ast.stmt) -> str | None:
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    return targets[0].id if isinstance(statement, _SIMPLE) and isinstance(targets[0], ast.Name) else None


def key_of(call: ast.Call) -> str | None:
    name = string(argument(call, "key", 0))
    return name and _keys.derive(name)


def _certain(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _UNCERTAIN):
            yield from _certain(child)


def locations(flow: Flow) -> dict[str, str]:
    """Where each part was declared, by such a path as `/nodes/effect`, and the Flow by the empty one."""
    found = {"": flow._location}
    for member in ("inputs", "nodes", "subflows", "results", "groups", "viewers"):
        for key, made in getattr(flow, f"_{member}").items():
            found[f"/{member}/{key}"] = made[1] if isinstance(made, tuple) else made._location
    return found


class Block:
    def __init__(self, file: File, flow: Flow) -> None:
        self.file, self._flow = file, flow
        self._tree: ast.AST | None = None
        # Statements that have yet to be written, and the variables of those, by method and key.
        self._queued: list[str] = []
        self.queued: dict[tuple[str, str], str] = {}
        self._read()

    def _read(self) -> None:
        if self._tree is self.file.tree:
            return
        self._tree = tree = self.file.tree
        for body in (tree.body, *(one.body for one in tree.body if isinstance(one, ast.FunctionDef))):
            for index, statement in enumerate(body):
                call, variable = getattr(statement, "value", None), variable_of(statement)
                if variable and isinstance(call, ast.Call) and self._declares(call):
                    self.variable, rest = variable, body[index + 1 :]
                    # The same variable may go on to hold another Flow.
                    end = next((at for at, one in enumerate(rest) if variable_of(one) == variable), len(rest))
                    self._statements = [statement, *rest[:end]]
                    self._calls = [
                        (one, call)
                        for one in rest[:end]
                        if isinstance(one, _SIMPLE)
                        for call in _certain(one)
                        if isinstance(call, ast.Call) and self.method(call)
                    ]
                    self._declared = {
                        (self.method(call), key_of(call)): (one, call) for one, call in self._calls
                    }
                    self._assigning = defaultdict[str | None, list[ast.stmt]](list)
                    for one in self._statements:
                        self._assigning[variable_of(one)].append(one)
                    return
        help = 'write `flow = px.Flow("key")` at the top level of the file or of a function'
        raise refusal(
            "PX_SOURCE_NOT_EDITABLE",
            f"the Flow `{self._flow.key}` is not made by a plain assignment",
            help=help,
            location=self._flow._location,
        )

    def _declares(self, call: ast.Call) -> bool:
        return (
            getattr(call.func, "attr", getattr(call.func, "id", None)) == "Flow"
            and key_of(call) == self._flow.key
        )

    def method(self, node: ast.AST) -> str | None:
        """Such as `node`, if this is a call of the Flow's."""
        called = node.func if isinstance(node, ast.Call) else None
        is_own = isinstance(called, ast.Attribute) and getattr(called.value, "id", None) == self.variable
        return getattr(called, "attr", None) if is_own else None

    @property
    def statements(self) -> list[ast.stmt]:
        """From the one that makes the Flow."""
        self._read()
        return self._statements

    @property
    def declaration(self) -> ast.Call:
        call: ast.Call = getattr(self.statements[0], "value")  # noqa: B009
        return call

    def calls(self, *methods: str) -> list[tuple[ast.stmt, ast.Call]]:
        self._read()
        return [(statement, call) for statement, call in self._calls if self.method(call) in methods]

    def find(self, method: str, key: str) -> tuple[ast.stmt, ast.Call]:
        self._read()
        found = self._declared.get((method, key))
        if found is None:
            raise self.not_plain(
                f"the {_NOUNS.get(method, method)} `{key}`",
                locations(self._flow).get(f"/{method}s/{key}", self._flow._location),
            )
        return found

    def call(self, method: str, key: str) -> ast.Call:
        return self.find(method, key)[1]

    def not_plain(self, what: str, location: str) -> Error:
        message = f"{what} is made in a loop, a condition or a helper, or has a computed key"
        return refusal(
            "PX_SOURCE_NOT_EDITABLE", message, help="make this change in the file itself", location=location
        )

    def binding_location(self, key: str, port: str) -> str:
        step = self._flow._nodes.get(key) or self._flow._subflows.get(key)
        return step._bindings[port][1] if step and port in step._bindings else self._flow._location

    def add(self, text: str, after: tuple[str, ...]) -> None:
        """A statement, after the last that calls one of these methods."""
        using = [one for one in self.statements if any(self.method(node) in after for node in ast.walk(one))]
        self.file.insert_after((using or self.statements[:1])[-1], text)

    def queue(self, method: str, key: str, text: str, *, is_named: bool) -> None:
        """Writing many declarations at once spares parsing the file for each."""
        if is_named:
            self.queued[method, key] = self.free_name(key)
        self._queued.append(f"{self.queued[method, key]} = {text}" if is_named else text)

    def flush(self, after: tuple[str, ...]) -> None:
        if self._queued:
            self.add("\n".join(self._queued), after)
        self._queued, self.queued = [], {}

    @cached_property
    def _taken(self) -> set[str]:
        statements = (*self.file.tree.body, *self.statements)
        return _RESERVED.union(vars(builtins), keyword.kwlist, used(self.file.tree), *map(bound, statements))

    def free_name(self, key: str) -> str:
        name = next(
            name for name in (key if n == 1 else f"{key}_{n}" for n in count(1)) if name not in self._taken
        )
        self._taken.add(name)
        return name

    def handle(self, method: str, key: str) -> str:
        """The variable that holds an input, a Node or a Subflow. If none does, one is made to."""
        if (method, key) in self.queued:
            return self.queued[method, key]
        statement, call = self.find(method, key)
        variable = variable_of(statement)
        if variable and getattr(statement, "value", None) is call:
            if again := next((one for one in self._assigning[variable] if one is not statement), None):
                raise self.file.refuse(
                    again, f"`{variable}` is assigned more than once", "give each its own variable"
                )
            return variable
        name, text = self.free_name(key), self.file.source(call)
        if isinstance(statement, ast.Expr) and statement.value is call:
            self.file.splice([(self.file.span(call), f"{name} = {text}")])
        else:
            start = self.file.span(statement)[0]
            lead = self.file.paragraph(statement).split("\n")[
                -2 - ((statement.end_lineno or 0) - statement.lineno)
            ]
            indent = lead[: statement.col_offset]
            self.file.splice(
                [
                    ((start, start), f"{name} = {text}{self.file.newline}{indent}"),
                    (self.file.span(call), name),
                ]
            )
        return name

    def key_held_by(self, node: ast.expr) -> str | None:
        """That of the part which a string or a variable stands for."""
        self._read()
        calls = (getattr(one, "value", None) for one in self._assigning[getattr(node, "id", "")])
        call = next((call for call in calls if isinstance(call, ast.Call) and self.method(call)), None)
        return key_of(call) if call else (name := string(node)) and _keys.derive(name)

    def hoist_from(self, node: ast.AST) -> bool:
        """Gives a declaration inside `node` a statement of its own. Returns whether there was one."""
        inner = next(
            (one for one in _certain(node) if isinstance(one, ast.Call) and self.method(one) and key_of(one)),
            None,
        )
        if inner:
            self.handle(str(self.method(inner)), str(key_of(inner)))
        return inner is not None

    def hoist_arguments(self, call: ast.Call) -> bool:
        return any(self.hoist_from(one) for one in (*call.args, *call.keywords))

    def defined_before(self, method: str, key: str, statement: ast.stmt) -> bool:
        return self.find(method, key)[0].lineno < statement.lineno
