"""px.Flow: records what the user wires together, and writes it as a draft for the host to check."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar, overload

from . import _keys, _markers
from ._declared import Pinned
from ._errors import Error, invalid, listing, pointer, refusal
from ._function import Function
from ._handles import FlowResult, Handle, Node, NodeInput, Source, Step, Subflow
from ._installed import Installed
from ._markers import require_text
from ._places import Scope, caller, calling_frame, source_file
from ._placing import encode_settings, node_entry, refuse_unless_placeable, subflow_entry
from ._types import Interface, Shape
from ._values import Classes, Json, dumps, encode_entry, enum_members

if TYPE_CHECKING:
    from ._capture.watch import Watch
    from .client import FlowDocument

Placed = TypeVar("Placed", bound=Node)


class Flow:
    """A graph of Nodes with named inputs and results."""

    __module__ = "pipelinexlab.px"

    def __init__(self, key: str, *, label: str | None = None, description: str = "") -> None:
        self._key = _keys.checked(key, "Flow", caller())
        require_text(label=label, description=description)
        self._label = _keys.readable(key) if label is None else label
        self._description = description or ""
        self._namespace, self._location = calling_frame().f_globals, caller()
        self._interface = Interface()
        self._enums: list[type] = []
        self._nodes: dict[str, Node] = {}
        self._subflows: dict[str, Subflow] = {}
        # For when it is itself placed. By side and then by key: each port's symbol, and its shape.
        self._ports: dict[str, dict[str, str]] = {"inputs": {}, "results": {}}
        self._shapes: dict[str, dict[str, Shape]] = {"inputs": {}, "results": {}}
        self._functions: dict[str, Function[..., Any]] = {}
        # Further objects under one of those keys, and where each was placed.
        self._twins: dict[Function[..., Any], str] = {}
        # By key: the document's object, and where it was declared.
        self._inputs: dict[str, tuple[Json, str]] = {}
        self._results: dict[str, tuple[Json, str]] = {}
        self._groups: dict[str, tuple[Json, str]] = {}
        self._viewers: dict[str, tuple[Json, str]] = {}
        self._drafted = b""
        # What `_drafted` was made from; None once the Flow itself has changed.
        self._watch: Watch | None = None
        # The drafts of its Subflows and its own, and the one that was made of them.
        self._joined: tuple[list[bytes], bytes] = [], b""

    @property
    def key(self) -> str:
        return self._key

    @property
    def label(self) -> str:
        return self._label

    @property
    def description(self) -> str:
        return self._description

    def __repr__(self) -> str:
        return f"<px.Flow {self.key}>"

    def preview_html(self) -> str:
        """Its graph and its ports, as HTML that needs no script or network."""
        from .client._documents import document_of

        return document_of(self).preview_html()

    def _repr_html_(self) -> str | None:
        try:
            return self.preview_html()
        except Error:
            # A notebook shows a Flow while it is still being wired.
            return None

    def input(
        self,
        key: str,
        type: object,
        *,
        description: str = "",
        unit: str | None = None,
        constraints: Mapping[str, Any] | None = None,
        allowed_values: Iterable[object] | None = None,
    ) -> Source:
        """Declares an input. `key` may be a symbol, such as `M_Ed`, and `type` an `installed.inputs.x`."""
        scope = Scope()
        naming = _port_naming(key, self._inputs, "inputs", scope.location)
        if constraints is not None:
            if (
                allowed_values is not None
                or not isinstance(constraints, Mapping)
                or constraints.keys() - {"version"} != {"allowedValues"}
                or constraints.get("version", 1) != 1
            ):
                help = 'give either `constraints={"allowedValues": [...]}` or `allowed_values=[...]`'
                raise invalid(f"input `{key}` has constraints that are not understood", help, scope.location)
            allowed_values = constraints["allowedValues"]
        marker = _markers.input(unit=unit, description=description or None, allowed_values=allowed_values)
        shape = (
            type.copy() if isinstance(type, Shape) else self._interface.read(type, scope, f"input `{key}`")
        )
        shape.mark(marker)
        self._add_port("inputs", naming, shape, shape.constraints(), scope.location)
        return Source(self, key, {"kind": "flowInput", "portKey": naming["portKey"]}, shape)

    @overload
    def node(
        self, key: str, function: Function[..., Any], inputs: Mapping[str, object] | None = None
    ) -> Node: ...
    @overload
    def node(
        self,
        key: str,
        function: Installed[Placed],
        inputs: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> Placed: ...
    def node(
        self,
        key: str,
        function: Function[..., Any] | Installed[Any],
        inputs: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> Node:
        """Places a Function or an installed target. Each of `inputs` is a source to connect, or a literal."""
        location = caller()
        _new_key(key, self._subflows if key in self._subflows else self._nodes, "Node", location)
        refuse_unless_placeable(key, function, location)
        if isinstance(function, Function) and self._functions.get(function.key, function) is not function:
            from ._capture.capture import refuse_unless_alike

            refuse_unless_alike(self._functions[function.key], function, location)
        node = Node(self, key, function, location)
        node._settings = encode_settings(node, settings)
        self._bind_all(node, inputs, location)
        self._nodes[key] = node
        if (
            isinstance(function, Function)
            and self._functions.setdefault(function.key, function) is not function
        ):
            self._twins[function] = location
        self._watch = None
        return node

    def subflow(
        self, key: str, flow: Flow | FlowDocument, inputs: Mapping[str, object] | None = None
    ) -> Subflow:
        """Places another Flow, as `node` places a Function. Saving pins its exact revision."""
        location = caller()
        _new_key(key, self._nodes if key in self._nodes else self._subflows, "Subflow", location)
        placed = getattr(flow, "_pinned", flow)
        if not isinstance(placed, Flow | Pinned):
            message = f"Subflow `{key}` needs a px.Flow or a px.FlowDocument, not {_named(flow)}"
            raise invalid(message, "a Function goes in `flow.node`", location)
        if isinstance(placed, Flow) and self in (placed, *placed._below()):
            message = f"the Flow `{self.key}` would hold itself, through `{placed.key}`"
            raise refusal(
                "PX_FLOW_CYCLE", message, help="iterate inside a Function instead", location=location
            )
        subflow = Subflow(self, key, placed, location)
        self._bind_all(subflow, inputs, location)
        self._subflows[key], self._watch = subflow, None
        return subflow

    def connect(self, source: Source | Step, destination: NodeInput) -> None:
        """Feeds a Node's input from a Flow input or from another Node's result."""
        location = caller()
        binding = self._source(source, location)._binding
        if not isinstance(destination, NodeInput):
            raise refusal(
                "PX_PORT_DIRECTION_MISMATCH",
                f"{_named(destination)} is not a Node's input, so nothing can be connected to it",
                help="write `flow.connect(source, node.inputs.name)`",
                location=location,
            )
        self._own(destination, location)
        self._bind(destination, binding, location)

    def result(
        self, key: str, source: Source | Step, *, description: str | None = None, unit: str | None = None
    ) -> FlowResult:
        """Declares a result with its source's type and unit. `unit` asks for a conversion."""
        location = caller()
        naming = _port_naming(key, self._results, "results", location)
        source = self._source(source, location)
        shape = source._shape.copy()
        shape.mark(_markers.result(unit=unit, description=description))
        if shape.cls and not issubclass(shape.cls, Enum):
            self._interface.add_record(shape.cls)
        self._add_port("results", naming, shape, {"source": source._binding}, location)
        return FlowResult(self, naming["portKey"], key)

    def group(self, key: str, members: Iterable[Node | str], *, label: str | None = None) -> None:
        """Groups Nodes for display."""
        location = caller()
        _new_key(key, self._groups, "Group", location)
        require_text(label=label)
        keys = self._members(members, Node, "Nodes", location)
        label = _keys.readable(key) if label is None else label
        self._groups[key] = {"groupKey": key, "label": label, "members": keys}, location
        self._watch = None

    def viewer(
        self, key: str, results: Iterable[FlowResult | str], *, position: tuple[float, float] = (0, 0)
    ) -> None:
        """Shows some of the Flow's results on its canvas."""
        location = caller()
        _new_key(key, self._viewers, "viewer", location)
        keys = list(map(_keys.derive, self._members(results, FlowResult, "results", location)))
        if not (
            isinstance(position, tuple | list)
            and len(position) == 2
            and all(isinstance(number, int | float) and math.isfinite(number) for number in position)
        ):
            raise invalid(
                f"viewer `{key}` has the position {position!r}", "give two numbers, (x, y)", location
            )
        renderer = {"key": "core.result", "version": 1}
        place = {"x": position[0], "y": position[1]}
        self._viewers[key] = {"renderer": renderer, "results": keys, "position": place}, location
        self._watch = None

    def _shape(self, side: str, key: str) -> Shape:
        return self._shapes[side][key]

    def _add_port(self, side: str, naming: Json, shape: Shape, rest: Json, location: str) -> None:
        for definition in shape.records:
            self._interface.define(definition, location)
        port = naming | shape.members() | {"description": shape.description or ""} | rest
        key = naming["portKey"]
        (self._inputs if side == "inputs" else self._results)[key] = port, location
        self._ports[side][key], self._shapes[side][key] = str(naming.get("symbol", key)), shape
        if shape.cls and issubclass(shape.cls, Enum):
            self._enums.append(shape.cls)
        self._watch = None

    def _own(self, handle: Handle, location: str) -> None:
        if handle._flow is not self:
            again = ", made before this one" if handle._flow.key == self.key else ""
            raise refusal(
                "PX_PORT_NOT_FOUND" if isinstance(handle, Source | NodeInput) else "PX_TARGET_NOT_FOUND",
                f"`{handle._name}` belongs to another Flow, `{handle._flow.key}`{again}",
                help=f"use the inputs, Nodes and results that this Flow `{self.key}` returned",
                location=location,
            )

    def _source(self, source: object, location: str) -> Source:
        if isinstance(source, Step):
            first, *others = source.results
            if others:
                raise refusal(
                    "PX_CARDINALITY_AMBIGUOUS",
                    f"{source._noun} `{source.key}` has several results: {listing(source.results)}",
                    help=f"choose one, as in `.results.{first}`",
                    location=location,
                )
            source = source.results[first]
        if not isinstance(source, Source):
            raise refusal(
                "PX_PORT_DIRECTION_MISMATCH",
                f"{_named(source)} is not a Flow's input or a Node's result, so it cannot be a source",
                help="the source comes first; a literal goes in `flow.node(..., inputs={...})`",
                location=location,
            )
        self._own(source, location)
        return source

    def _bind_all(self, step: Step, inputs: Mapping[str, object] | None, location: str) -> None:
        if not isinstance(inputs, Mapping | None):
            message = f"the inputs of {step._noun} `{step.key}` are not a dict"
            raise invalid(message, 'write `inputs={"span": span}`', location)
        ports = step.inputs
        for name, value in (inputs or {}).items():
            port = ports[name]
            if isinstance(value, Handle):
                binding = self._source(value, location)._binding
            else:
                binding = {"kind": "literal", "value": encode_entry(value, f"`{port._name}`", location)}
            self._bind(port, binding, location)

    def _bind(self, port: NodeInput, binding: Json, location: str) -> None:
        bindings = port._node._bindings
        if port.key in bindings:
            raise refusal(
                "PX_CARDINALITY_AMBIGUOUS",
                f"`{port._name}` is already connected, at {bindings[port.key][1]}",
                help="an input has one source; remove one of the two",
                location=location,
                nodeKey=port._node.key,
                portKey=port.key,
            )
        bindings[port.key] = binding, location
        self._watch = None

    def _members(self, members: object, kind: type[Handle], what: str, location: str) -> list[str]:
        keys = []
        for member in (
            members if isinstance(members, Iterable) and not isinstance(members, str) else [members]
        ):
            if isinstance(member, kind):
                self._own(member, location)
                member = member.key
            if not isinstance(member, str):
                raise invalid(f"{_named(member)} is not one of the Flow's {what} or their keys", "", location)
            keys.append(member)
        return keys

    def _below(self) -> list[Flow | Pinned]:
        """Every Flow that it places at any depth, each once and after those that it places."""
        found: dict[Flow | Pinned, None] = {}
        path = [(self, iter(self._subflows.values()))]
        while path:
            subflow = next(path[-1][1], None)
            if subflow is None:
                found[path.pop()[0]] = None
            elif isinstance(subflow._function, Flow) and subflow._function not in found:
                path.append((subflow._function, iter(subflow._function._subflows.values())))
            else:
                found[subflow._function] = None
        return list(found)[:-1]

    def _draft(self) -> bytes:
        """The Flow with all that it places, as they are now: the same object until something changes."""
        if not self._subflows:
            return self._own_draft()
        *below, own = parts = [flow._own_draft() for flow in (*self._below(), self)]
        if parts != self._joined[0]:
            self._joined = parts, b'%s,"subflows":[%s]}' % (own[:-1], b",".join(below))
        return self._joined[1]

    def _own_draft(self) -> bytes:
        if self._watch is not None and self._watch.unchanged():
            return self._drafted
        from ._capture.capture import capture_all, refuse_unless_alike

        functions, watch = capture_all(self._functions.values())
        for twin, location in self._twins.items():
            watch.include(refuse_unless_alike(self._functions[twin.key], twin, location))
        parts = {"document": self._document(), "functions": functions, "locations": self._locations()}
        if file := source_file(self._namespace, self._location):
            parts["file"] = file
        targets = (node._function for node in self._nodes.values())
        if installed := dict.fromkeys(target for target in targets if isinstance(target, Installed)):
            parts["installed"] = [{"target": one._target, "export": one._export} for one in installed]
        draft = dumps({"id": str(id(self)), **parts})
        if draft != self._drafted:
            self._drafted = draft
        self._watch = watch
        return self._drafted

    def _document(self) -> Json:
        presentation: Json = {"nodes": {}}
        if self._viewers:
            presentation["viewers"] = {key: viewer for key, (viewer, _) in self._viewers.items()}
        return {
            "schemaVersion": 2 if self._viewers else 1,
            "flowKey": self.key,
            "label": self.label,
            "description": self.description,
            **self._interface.definitions(),
            "inputs": [port for port, _ in self._inputs.values()],
            "results": [port for port, _ in self._results.values()],
            "nodes": [node_entry(node) for node in self._nodes.values()],
            "groups": [group for group, _ in self._groups.values()],
            "externalSubflows": [subflow_entry(subflow) for subflow in self._subflows.values()],
            "presentation": presentation,
            "dependencies": [],
            "authoring": {"mode": "sdkLinked"},
        }

    def _locations(self) -> dict[str, str]:
        locations = {}
        for member, entries in (
            ("inputs", self._inputs),
            ("results", self._results),
            ("groups", self._groups),
        ):
            for index, (_, location) in enumerate(entries.values()):
                locations[f"/{member}/{index}"] = location
        for member, steps in (("nodes", self._nodes), ("externalSubflows", self._subflows)):
            for index, step in enumerate(steps.values()):
                locations[f"/{member}/{index}"] = step._location
                for port, (_, location) in step._bindings.items():
                    locations[f"/{member}/{index}/inputBindings/{port}"] = location
        for key, (_, location) in self._viewers.items():
            locations[pointer("presentation", "viewers", key)] = location
        return locations

    def _classes(self) -> Classes:
        """The classes for `decode`. An enum type has no key, so two Enums with equal values give strings."""
        classes: dict[str | tuple[str, ...], type] = dict(self._interface.record_classes.items())
        enums: dict[tuple[str, ...], set[type]] = {}
        for cls in (*self._enums, *self._interface.field_classes.values()):
            if issubclass(cls, Enum):
                enums.setdefault(tuple(enum_members(cls)), set()).add(cls)
        classes.update((values, found.pop()) for values, found in enums.items() if len(found) == 1)
        return classes


def _named(value: object) -> str:
    return f"`{value._name}`" if isinstance(value, Handle) else f"{value!r:.60}"


def _new_key(key: str, taken: Mapping[str, object], what: str, location: str) -> None:
    if _keys.checked(key, what, location) in taken:
        raise _keys.collision(key, key, f"{what}s", location)


def _port_naming(symbol: str, ports: dict[str, tuple[Json, str]], what: str, location: str) -> Json:
    if not (isinstance(symbol, str) and symbol.isidentifier()):
        _keys.checked(symbol, what[:-1], location)
    naming = _keys.naming("portKey", symbol)
    if (key := naming["portKey"]) in ports:
        raise _keys.collision(ports[key][0].get("symbol", key), symbol, f"{what} of the Flow", location)
    return naming
