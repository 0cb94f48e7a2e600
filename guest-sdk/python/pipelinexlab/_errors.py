"""px.Error and the diagnostics that it carries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any


class Diagnostic(dict[str, Any]):
    """One fault: its JSON object, with the members also as attributes."""

    __module__ = "pipelinexlab.px"

    @property
    def code(self) -> str:
        return str(self["code"])

    @property
    def path(self) -> str:
        return str(self.get("path") or "")

    @property
    def params(self) -> dict[str, Any]:
        return self.get("params") or {}

    @property
    def retryable(self) -> bool:
        return bool(self.get("retryable"))

    @property
    def message(self) -> str:
        return str(self.get("message") or "")

    @property
    def help(self) -> str | None:
        return self.get("help")

    @property
    def location(self) -> str | None:
        return self.get("location")

    def __str__(self) -> str:
        lines = [f"error[{self.code}]: {self.message}"]
        if self.location or self.path:
            lines.append(f"  at {self.location or self.path}")
        if self.help:
            lines.append(f"  help: {self.help}")
        for name in ("traceback", "printed"):
            text = self.params.get(name)
            if isinstance(text, str) and text.strip():
                lines.append(f"  {name}:")
                lines.extend(f"    {line}" for line in text.rstrip().splitlines())
        return "\n".join(lines)


class Error(ValueError):
    """Something was refused or failed. `code` is the first diagnostic's."""

    __module__ = "pipelinexlab.px"

    original_bytes: bytes | None = None
    """The document that `px.loads` could not read, unchanged."""

    def __init__(self, diagnostics: Iterable[Mapping[str, Any]]) -> None:
        self.diagnostics = [Diagnostic(diagnostic) for diagnostic in diagnostics]
        super().__init__(self.diagnostics)

    @property
    def code(self) -> str:
        return self.diagnostics[0].code if self.diagnostics else ""

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Cancelled(Error):
    """The Run was cancelled. It has no diagnostics, and so no code."""

    __module__ = "pipelinexlab.px"

    def __str__(self) -> str:
        return "the Run was cancelled"


class PortError(Error, AttributeError):
    """A port that does not exist; an AttributeError too, so that `hasattr` works."""


def refusal(
    code: str,
    message: str,
    *,
    help: str = "",
    location: str = "",
    path: str = "",
    kind: type[Error] = Error,
    **params: object,
) -> Error:
    """An error with one diagnostic."""
    diagnostic = {"code": code, "path": path, "params": params, "retryable": False, "message": message}
    if help:
        diagnostic["help"] = help
    if location:
        diagnostic["location"] = location
    return kind([diagnostic])


def invalid(message: str, help: str = "", location: str = "") -> Error:
    return refusal("PX_DECLARATION_INVALID", message, help=help, location=location)


def pointer(*steps: object) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def listing(names: Iterable[str]) -> str:
    """Names for a message, cut short where a Flow has thousands."""
    quoted = [f"`{name}`" for name in names]
    more = f" and {len(quoted) - 30} more" if len(quoted) > 30 else ""
    return ", ".join(quoted[:30]) + more or "none"
