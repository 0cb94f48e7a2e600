"""What the editing methods of px.Client return."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._errors import Diagnostic
from .._values import Json


class SavedFlow(NamedTuple):
    """The head of a Flow, after a save."""

    revision_ref: str
    generation: int


class FunctionSummary(NamedTuple):
    """One of a Project's Functions, at its current version."""

    key: str
    version_ref: str
    label: str
    description: str


class FunctionDescription(NamedTuple):
    """One version of a Project's Function."""

    target: Json
    """What `AddNode` takes."""
    descriptor: Json
    source: str
    is_whole: bool
    """Otherwise `source` has only the definitions that were captured."""
    versions: list[Json]
    usages: list[Json]

    @property
    def version_ref(self) -> str:
        return str(self.target["versionRef"])


class Plan:
    """What a change would do. Nothing has been saved. Print it to review it."""

    __module__ = "pipelinexlab.px"

    def __init__(self, change: Json, planned: Json) -> None:
        self._change, self._planned = change, planned

    def _listed(self, member: str) -> list[Json]:
        return list(self._planned.get(member, ()))

    @property
    def digest(self) -> str:
        return str(self._planned["planDigest"])

    @property
    def diff(self) -> list[Json]:
        """Each has `change` and `path`, and perhaps `before` and `after`."""
        return self._listed("diff")

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What would stop a Run, though not the change."""
        return [Diagnostic(one) for one in self._listed("diagnostics")]

    @property
    def affected(self) -> list[Json]:
        """The other Flows and Reports, each with its `newRevisionRef` or why it is `notUpdated`."""
        return self._listed("affected")

    @property
    def source_edits(self) -> list[Json]:
        """Each has the `file` and its `diff`."""
        return self._listed("sourceEdits")

    @property
    def targets(self) -> dict[str, Json]:
        """For each Function that it makes, what a Node pins."""
        pins = ((one["functionKey"], one["versionRef"]) for one in self._listed("functions"))
        return {key: {"kind": "projectFunction", "functionKey": key, "versionRef": ref} for key, ref in pins}

    def to_dict(self) -> dict[str, Any]:
        return dict(self._planned)

    def __repr__(self) -> str:
        lines = [f"{one['change']} {one['path']}" for one in self.diff]
        for one in self.affected:
            outcome = f"stays as it is: {one['notUpdated']}" if "notUpdated" in one else "follows"
            lines.append(f"the {one['kind'].title()} {one['key']} {outcome}")
        lines += [f"before it can run: {one.message}" for one in self.diagnostics]
        lines += [one["diff"].rstrip() for one in self.source_edits or self._listed("functions")]
        return "\n".join(lines) or "nothing changes"
