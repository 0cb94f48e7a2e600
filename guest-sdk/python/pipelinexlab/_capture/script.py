"""The script being written: its statements, the objects that have a variable, and what is left to do."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .._values import Json
from .environment import Trace
from .refusal import Uncapturable
from .watch import Watch

Write = Callable[["Script", Any], str]


class Script:
    def __init__(
        self, write: Write, wanted: frozenset[str], has_helpers: bool, credentials: list[str]
    ) -> None:
        self._write = write
        # The kinds of reflection to keep, such as `__doc__`. They differ by Python version and by how
        # a file was loaded, so they are left out unless the code asks for them.
        self.wanted = wanted
        self.has_helpers = has_helpers
        self.credentials = credentials
        self.statements: list[str] = []
        # Statements that must come after every class is made.
        self.closing: list[str] = []
        self.definitions: list[Json] = []
        self.origins: list[tuple[str, int]] = []
        self.imports: set[str] = set()
        # Those that it cannot do without.
        self.needs: set[str] = set()
        self.words: set[str] = set()
        self.watch = Watch()
        # By the id of a module's globals.
        self.traces: dict[int, Trace] = {}
        # The objects are kept, so that their ids stay theirs.
        self._variables: dict[int, tuple[str, object]] = {}
        self._done: set[object] = set()
        self._pending: deque[tuple[str, str, Callable[[], None]]] = deque()
        self._numbers: dict[str, int] = {}
        # Objects whose parts are being written, with the empty form that a cycle needs, if they have one.
        self.open: dict[int, str | None] = {}

    def value(self, value: object) -> str:
        """An expression for a value, after any statements that it needs."""
        return self._write(self, value)

    def each(self, values: Any) -> str:
        return ", ".join([self._write(self, value) for value in values])

    def variable(self, value: object) -> str | None:
        known = self._variables.get(id(value))
        return known[0] if known else None

    def assign(self, value: object, expression: str) -> str:
        name = f"v{len(self._variables)}"
        self._variables[id(value)] = name, value
        self.statements.append(f"{name} = {expression}")
        return name

    def emit(self, statement: str) -> None:
        self.statements.append(statement)

    def load(self, module: str, *, is_needed: bool = True) -> str:
        if module.partition(".")[0] != "pipelinexlab":
            self.imports.add(module)
            self.needs.update([module.partition(".")[0]] if is_needed else [])
        return f"load({module!a})"

    def definition(self, stored: Json, file: str, line: int) -> str:
        key = repr(stored)
        if key not in self._numbers:
            self._numbers[key] = len(self.definitions)
            self.definitions.append(stored)
            self.origins.append((file, line))
        return f"code[{self._numbers[key]}]"

    def first(self, *key: object) -> bool:
        """Whether this is the first time that the key is met."""
        new = key not in self._done
        self._done.add(key)
        return new

    @contextmanager
    def naming(self, subject: str, location: str = "") -> Iterator[None]:
        """Says which variable is being written, for any refusal."""
        try:
            yield
        except RecursionError:
            refusal = Uncapturable(
                "is nested too deeply to be captured", "flatten it, or build it in the Function"
            )
            refusal.subject, refusal.location = subject, location
            raise refusal from None
        except Uncapturable as refusal:
            refusal.subject = refusal.subject or subject
            refusal.location = refusal.location or location
            raise

    def later(self, subject: str, location: str, work: Callable[[], None]) -> None:
        """Functions are made before what they refer to, which ends cycles and keeps the stack flat."""
        self._pending.append((subject, location, work))

    def settle(self) -> None:
        """Writes everything that the functions so far refer to, so that they can be called."""
        while self._pending:
            subject, location, work = self._pending.popleft()
            with self.naming(subject, location):
                work()
