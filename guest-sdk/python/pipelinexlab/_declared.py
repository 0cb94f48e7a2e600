"""Things that a Flow can place, though only their declared ports are at hand."""

from __future__ import annotations

from collections.abc import Iterator

from ._errors import PortError, listing, refusal
from ._handles import find_port
from ._places import caller
from ._types import Shape
from ._values import Json, dumps


class Declared:
    def __init__(self, key: str, declared: Json) -> None:
        self._key, self._declared = key, declared
        records = declared.get("typeDefinitions", {}).get("records", [])
        self._records: dict[str, Json] = {record["recordKey"]: record for record in records}
        # For `inputs` and `results`: each port's symbol by its key.
        self._ports = {
            side: {port["portKey"]: port.get("symbol", port["portKey"]) for port in declared[side]}
            for side in ("inputs", "results")
        }

    @property
    def key(self) -> str:
        return self._key

    @property
    def inputs(self) -> PortTypes:
        """The types of its inputs, for `flow.input(name, installed.inputs.x)`."""
        return PortTypes(self, "inputs")

    @property
    def results(self) -> PortTypes:
        return PortTypes(self, "results")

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


class Pinned(Declared):
    """One exact revision of a Flow. `scope` is that of its package, if it has one."""

    def __init__(self, document: Json, scope: Json | None) -> None:
        super().__init__(document["flowKey"], document)
        self._part = dumps({"id": str(id(self)), "document": document, "saved": {"scope": scope}})

    def _own_draft(self) -> bytes:
        return self._part


class PortTypes:
    """One side of a declaration. It has no public attribute of its own, so none can hide a port."""

    def __init__(self, declared: Declared, side: str) -> None:
        self._declared = declared
        self._side = side

    def __getitem__(self, name: str) -> Shape:
        key = find_port(self._declared._ports[self._side], name)
        if key is None:
            raise refusal(
                "PX_PORT_NOT_FOUND",
                f"`{self._declared.key}` has no {self._side[:-1]} `{name}`",
                help=f"its {self._side} are {listing(self)}",
                location=caller(),
                kind=PortError,
                portKey=str(name),
            )
        return self._declared._shape(self._side, key)

    def __getattr__(self, name: str) -> Shape:
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared._ports[self._side].values())

    def __dir__(self) -> list[str]:
        return list(self)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PortTypes, (self._declared, self._side)
