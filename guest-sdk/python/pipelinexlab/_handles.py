"""What a Flow hands back to be wired: its Nodes, their ports, and its own inputs and results."""

from __future__ import annotations

from collections.abc import Iterator
from keyword import iskeyword
from typing import TYPE_CHECKING, Any

from . import _keys
from ._errors import PortError, listing, refusal
from ._places import caller
from ._types import Shape
from ._values import Json

if TYPE_CHECKING:
    from ._declared import Pinned
    from ._flow import Flow
    from ._function import Function
    from ._installed import Installed


def find_port(symbols: dict[str, str], name: str) -> str | None:
    """The key of the port that has this key or symbol. A key that is a keyword may end in `_`."""
    if not isinstance(name, str):
        return None
    key = _keys.derive(name)
    if key in symbols and (name in (key, symbols[key]) or (iskeyword(key) and name == f"{key}_")):
        return key
    # A publisher's symbol need not be one from which its key derives.
    return next((key for key, symbol in symbols.items() if symbol == name), None)


class Handle:
    def __init__(self, flow: Flow, key: str, name: str) -> None:
        self._flow = flow
        self._name = name
        self.key = key

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name} of Flow {self._flow.key}>"


class Source(Handle):
    """A Flow's input or a Node's result."""

    def __init__(self, flow: Flow, name: str, binding: Json, shape: Shape) -> None:
        super().__init__(flow, binding["portKey"], name)
        self._binding = binding
        self._shape = shape


class NodeInput(Handle):
    def __init__(self, node: Step, key: str, name: str) -> None:
        super().__init__(node._flow, key, name)
        self._node = node


class FlowResult(Handle):
    """A Flow's result, for `flow.viewer`."""


class Step(Handle):
    """Whatever is placed in a Flow."""

    _noun = ""
    _function: Function[..., Any] | Installed[Any] | Flow | Pinned

    def __init__(self, flow: Flow, key: str, location: str) -> None:
        super().__init__(flow, key, key)
        self._location = location
        # By port key: the binding, and where it was made.
        self._bindings: dict[str, tuple[Json, str]] = {}

    @property
    def inputs(self) -> Inputs:
        return Inputs(self)

    @property
    def results(self) -> Outputs:
        return Outputs(self)


class Node(Step):
    """A Function, or an installed Function or Component, placed in a Flow."""

    _noun = "Node"
    _function: Function[..., Any] | Installed[Any]

    def __init__(
        self, flow: Flow, key: str, function: Function[..., Any] | Installed[Any], location: str
    ) -> None:
        super().__init__(flow, key, location)
        self._function = function
        self._settings: Json = {}


class Subflow(Step):
    """Another Flow, placed in this one."""

    _noun = "Subflow"
    _function: Flow | Pinned

    def __init__(self, flow: Flow, key: str, placed: Flow | Pinned, location: str) -> None:
        super().__init__(flow, key, location)
        self._function = placed


class _Ports:
    """One side of a Node. It has no public attribute of its own, so none can hide a port."""

    _side = ""

    def __init__(self, node: Step) -> None:
        self._node = node
        self._symbols = node._function._ports[self._side]

    def _find(self, name: str) -> tuple[str, str]:
        key = find_port(self._symbols, name)
        if key is None:
            raise refusal(
                "PX_PORT_NOT_FOUND",
                f"{self._node._noun} `{self._node.key}` has no {self._side[:-1]} `{name}`",
                help=f"its {self._side} are {listing(self._symbols.values())}",
                location=caller(),
                kind=PortError,
                nodeKey=self._node.key,
                portKey=str(name),
            )
        return key, self._symbols[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._symbols.values())

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"<{self._side} of {self._node._noun} {self._node.key}: {', '.join(self)}>"

    def __reduce__(self) -> tuple[type, tuple[Step]]:
        return type(self), (self._node,)


class Inputs(_Ports):
    _side = "inputs"

    def __getitem__(self, name: str) -> NodeInput:
        key, symbol = self._find(name)
        return NodeInput(self._node, key, f"{self._node.key}.inputs.{symbol}")

    def __getattr__(self, name: str) -> NodeInput:
        return self[name]


class Outputs(_Ports):
    _side = "results"

    def __getitem__(self, name: str) -> Source:
        node = self._node
        key, symbol = self._find(name)
        kind = node._noun.lower()
        binding = {"kind": f"{kind}Result", f"{kind}Key": node.key, "portKey": key}
        shape = node._function._shape("results", key)
        return Source(node._flow, f"{node.key}.results.{symbol}", binding, shape)

    def __getattr__(self, name: str) -> Source:
        return self[name]
