"""px.Installed: a Function or Component of an installed package, known only by what it declares."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._declared import Declared
from ._handles import Node
from ._values import Json

if TYPE_CHECKING:
    import typing_extensions

    Placed = typing_extensions.TypeVar("Placed", bound=Node, default=Node, covariant=True)
else:
    Placed = TypeVar("Placed")


class Installed(Declared, Generic[Placed]):
    """One export of one exact release, for `flow.node`. From `client.search_catalog`, or from a stub."""

    __module__ = "pipelinexlab.px"

    def __init__(self, entry: Mapping[str, Any]) -> None:
        """`entry` is one of the catalog's: `{"target", "export", "verified"}`."""
        self._target: Json = entry["target"]
        self._export: Json = entry["export"]
        self._verified = bool(entry.get("verified"))
        [(self._kind, declared)] = self._export.items()
        super().__init__(declared[f"{self._kind}Key"], declared)

    @property
    def label(self) -> str:
        return str(self._declared["label"])

    @property
    def description(self) -> str:
        return str(self._declared["description"])

    @property
    def package_key(self) -> str:
        return str(self._target["packageKey"])

    @property
    def package_version(self) -> str:
        return str(self._target["packageVersion"])

    @property
    def verified(self) -> bool:
        """Whether its package had a trusted signature when the catalog was read."""
        return self._verified

    @property
    def target(self) -> dict[str, Any]:
        """A copy of the reference that a Node pins."""
        return dict(self._target)

    def __eq__(self, other: object) -> bool:
        return self._target == other._target if isinstance(other, Installed) else NotImplemented

    def __hash__(self) -> int:
        return hash(json.dumps(self._target, sort_keys=True))

    def __repr__(self) -> str:
        return f"<px.Installed {self.key} of {self.package_key} {self.package_version}>"
