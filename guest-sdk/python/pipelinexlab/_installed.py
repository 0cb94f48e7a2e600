"""px.Installed: a Function or Component of an installed package, known only by what it declares."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._errors import PortError, listing, refusal
from ._handles import Node, find_port
from ._places import caller
from ._types import Shape
from ._values import Json

if TYPE_CHECKING:
    import typing_extensions

    Placed = typing_extensions.TypeVar("Placed", bound=Node, default=Node, covariant=True)
else:
    Placed = TypeVar("Placed")


class Installed(Generic[Placed]):
    """One export of one exact release, for `flow.node`. From `client.search_catalog`, or from a stub."""

    __module__ = "pipelinexlab.px"

    def __init__(self, entry: Mapping[str, Any]) -> None:
        """`entry` is one of the catalog's: `{"target", "export", "verified"}`."""
        self._target: Json = entry["target"]
        self._export: Json = entry["export"]
        self._verified = bool(entry.get("verified"))
        [(self._kind, self._declared)] = self._export.items()
        records = self._declared.get("typeDefinitions", {}).get("records", [])
        self._records: dict[str, Json] = {record["recordKey"]: record for record in records}
        # For `inputs` and `results`: each port's symbol by its key.
        self._ports = {
            side: {port["portKey"]: port.get("symbol", port["portKey"]) for port in self._declared[side]}
            for side in ("inputs", "results")
        }

    @property
    def key(self) -> str:
        return str(self._declared[f"{self._kind}Key"])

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

    @property
    def inputs(self) -> PortTypes:
        """The types of its inputs, for `flow.input(name, installed.inputs.x)`."""
        return PortTypes(self, "inputs")

    @property
    def results(self) -> PortTypes:
        return PortTypes(self, "results")

    def __eq__(self, other: object) -> bool:
        return self._target == other._target if isinstance(other, Installed) else NotImplemented

    def __hash__(self) -> int:
        return hash(json.dumps(self._target, sort_keys=True))

    def __repr__(self) -> str:
        return f"<px.Installed {self.key} of {self.package_key} {self.package_version}>"

    def _shape(self, side: str, key: str) -> Shape:
        port = next(port for port in self._declared[side] if port["portKey"] == key)
        shape = Shape()
        shape.type, shape.nullable = port["type"], port.get("nullable", False)
        shape.unit, shape.description = port.get("unit"), port.get("description")
        if "constraints" in port:
            shape.allowed = tuple(port["constraints"]["allowedValues"])
        pending = [shape.type]
        while pending:
            type = pending.pop()
            record = self._records.get(type.get("recordKey", ""))
            if "item" in type:
                pending.append(type["item"])
            elif record and record not in shape.records:
                shape.records += (record,)
                pending += [field["type"] for field in record["fields"]]
        return shape


class PortTypes:
    """One side of an installed target. It has no public attribute of its own, so none can hide a port."""

    def __init__(self, installed: Installed[Any], side: str) -> None:
        self._installed = installed
        self._side = side

    def __getitem__(self, name: str) -> Shape:
        key = find_port(self._installed._ports[self._side], name)
        if key is None:
            raise refusal(
                "PX_PORT_NOT_FOUND",
                f"`{self._installed.key}` has no {self._side[:-1]} `{name}`",
                help=f"its {self._side} are {listing(self)}",
                location=caller(),
                kind=PortError,
                portKey=str(name),
            )
        return self._installed._shape(self._side, key)

    def __getattr__(self, name: str) -> Shape:
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._installed._ports[self._side].values())

    def __dir__(self) -> list[str]:
        return list(self)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PortTypes, (self._installed, self._side)
