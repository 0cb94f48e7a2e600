"""@px.function: a Python function with the descriptor that its signature declares."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, ParamSpec, TypeVar

from . import _keys
from ._errors import invalid
from ._markers import require_text
from ._places import Scope, caller
from ._types import Interface, Shape, Undefined, undefined
from ._values import Json, encode_entry

if TYPE_CHECKING:
    from ._capture.capture import Captured

P = ParamSpec("P")
R = TypeVar("R")

_SIDE_EFFECTS = ("none", "idempotent", "external")
_LIMIT_MEMBERS = ("seconds", "memoryMb", "fuel", "scratchMb", "files", "openFiles")


class Limits(NamedTuple):
    """What one Attempt may use. None leaves the Project's default."""

    seconds: float | None = None
    memory_mb: int | None = None
    fuel: int | None = None
    scratch_mb: int | None = None
    files: int | None = None
    open_files: int | None = None


class Signature:
    """A function's ports, and how to call it with them."""

    def __init__(self, target: Callable[..., Any], scope: Scope, has_settings: bool) -> None:
        import inspect

        self.interface = Interface()
        name = f"`{target.__name__}`"
        try:
            signature = inspect.signature(target)
        except NameError as error:
            raise undefined(name, error, scope) from None
        self.inputs: dict[str, Shape] = {}
        self.defaults: Json = {}
        # How many leading inputs are passed by position.
        self.positional = 0
        self.positional_only = 0
        for parameter in signature.parameters.values():
            what = f"parameter `{parameter.name}` of {name}"
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise invalid(
                    f"{what} takes any number of values", "name each, or use list[T]", scope.location
                )
            if parameter.annotation is parameter.empty:
                raise invalid(f"{what} has no annotation", f"write `{parameter.name}: float`", scope.location)
            self.inputs[parameter.name] = self.interface.read(
                parameter.annotation, scope, what, setting=has_settings
            )
            self.positional_only += parameter.kind is parameter.POSITIONAL_ONLY
            optional = parameter.default is not parameter.empty
            if optional:
                self.defaults[parameter.name] = parameter.default
            if parameter.kind is parameter.POSITIONAL_ONLY or (
                parameter.kind is parameter.POSITIONAL_OR_KEYWORD and not optional
            ):
                self.positional += 1
        _keys.refuse_collisions(self.inputs, f"parameters of {name}", scope.location)

        help = "write `-> float`, or name a px.Results subclass for several results"
        if signature.return_annotation in (signature.empty, None, "None"):
            raise invalid(f"{name} declares no result", help, scope.location)
        returned = self.interface.read(
            signature.return_annotation, scope, f"the result of {name}", results=True
        )
        self.results_class = returned.cls if returned.type["kind"] == "results" else None
        self.results = (
            self.interface.fields(self.results_class) if self.results_class else {"result": returned}
        )
        if self.results_class and (returned.nullable or not self.results):
            raise invalid(f"{name} must return a px.Results with at least one field", help, scope.location)

    def classes(self) -> dict[str, type]:
        """The classes that the runner needs, under the names that the source format gives them."""
        found = {f"record/{key}": cls for key, cls in sorted(self.interface.record_classes.items())}
        places = {f"field/{key}/{field}": cls for (key, field), cls in self.interface.field_classes.items()}
        for side, shapes in (("input", self.inputs), ("result", self.results)):
            places |= {
                f"{side}/{_keys.derive(name)}": shape.cls for name, shape in shapes.items() if shape.cls
            }
        found |= {place: cls for place, cls in places.items() if not hasattr(cls, "__px_fields__")}
        if self.results_class:
            found["results"] = self.results_class
        return found


class Function(Generic[P, R]):
    """A calculation that a Flow can place. Calling it runs it natively, for debugging."""

    __module__ = "pipelinexlab.px"
    __name__: str
    __wrapped__: Callable[P, R]
    _key_member: ClassVar[str] = "functionKey"
    # In the call of a package's export. Building the package checked every declaration, and kept all that the
    # call needs of one but for its key and its signature.
    _is_built: ClassVar[bool] = False

    def __init__(
        self, target: Callable[P, R], heading: Json, policy: Json, helpers: tuple[object, ...]
    ) -> None:
        functools.update_wrapper(self, target, ("__module__", "__name__", "__qualname__", "__doc__"), ())
        self._heading = heading
        self._policy = policy
        self._helpers = helpers
        self._scope = Scope()
        self._captured: Captured | None = None
        # An annotation may name a class further down the file; then the first use reads it.
        if not self._is_built:
            with suppress(Undefined):
                self._descriptor()

    @property
    def key(self) -> str:
        return str(self._heading[self._key_member])

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.__wrapped__(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<px.{type(self).__name__} {self.key}>"

    def __reduce__(self) -> str:
        return str(vars(self)["__qualname__"])

    @functools.cached_property
    def _signature(self) -> Signature:
        return Signature(self.__wrapped__, self._scope, self._key_member == "componentKey")

    @functools.cached_property
    def _ports(self) -> dict[str, dict[str, str]]:
        """For `inputs` and `results`: each port's symbol by its key."""
        sides = {"inputs": self._signature.inputs, "results": self._signature.results}
        return {side: {_keys.derive(name): name for name in names} for side, names in sides.items()}

    def _shape(self, side: str, key: str) -> Shape:
        shapes = self._signature.inputs if side == "inputs" else self._signature.results
        return shapes[self._ports[side][key]]

    def _parameter(self, key_member: str, name: str) -> Json:
        signature = self._signature
        shape = signature.inputs[name]
        port: Json = _keys.naming(key_member, name) | shape.members()
        if name in signature.defaults:
            what = f"the default of `{name}`"
            port["required"] = False
            port["default"] = encode_entry(signature.defaults[name], what, self._scope.location)
        return port | shape.constraints()

    def _results(self) -> list[Json]:
        results = self._signature.results
        return [_keys.naming("portKey", name) | shape.members() for name, shape in results.items()]

    def _port_lists(self) -> Json:
        inputs = [self._parameter("portKey", name) for name in self._signature.inputs]
        sides = {"inputs": inputs, "results": self._results()}
        return {side: [port | {"connection": True} for port in ports] for side, ports in sides.items()}

    def _descriptor(self) -> Json:
        return self._heading | self._signature.interface.definitions() | self._port_lists() | self._policy


def _limits(limits: object, location: str) -> Json:
    if not isinstance(limits, Limits):
        raise invalid(f"`limits` is {limits!r}", "write `limits=px.Limits(seconds=10)`", location)
    members = {}
    for name, member, value in zip(limits._fields, _LIMIT_MEMBERS, limits, strict=True):
        if value is None:
            continue
        whole = name != "seconds"
        if type(value) not in (int, float) or not 0 < value < math.inf or (whole and value % 1):
            raise invalid(
                f"limit `{name}` is {value!r}", f"use a positive {'whole ' * whole}number", location
            )
        members[member] = int(value) if whole else value
    return {"limits": members} if members else {}


def listed(name: str, values: object, location: str) -> list[Any]:
    if isinstance(values, str | type) or not isinstance(values, Iterable):
        raise invalid(f"`{name}` is {values!r}, not a list", f"write `{name}=[...]`", location)
    return list(values)


def declared_policy(
    deterministic: object, side_effect: object, capabilities: object, limits: object, location: str
) -> Json:
    if not isinstance(deterministic, bool):
        raise invalid(f"`deterministic` is {deterministic!r}", "use True or False", location)
    if side_effect not in _SIDE_EFFECTS:
        raise invalid(f"`side_effect` is {side_effect!r}", 'use "none", "idempotent" or "external"', location)
    declared = listed("capabilities", capabilities, location)
    for capability in declared:
        require_text(capability=capability)
    execution: Json = {"deterministic": deterministic, "sideEffect": side_effect}
    if limits is not None:
        execution |= _limits(limits, location)
    return {"executionPolicy": execution, "capabilities": sorted(set(declared))}


def checked_key(key: str | None, target: Any, what: str, location: str) -> str:
    """The key of a Function or Component, once its decorator is known to be on a plain `def`."""
    import inspect

    decorator = f"@px.{what.lower()}"
    if key is None:
        name = target if isinstance(target, str) else getattr(target, "__name__", "my_function")
        help = f'write `{decorator}(key="{_keys.snake_case(name)}")`'
        raise invalid(f"`{decorator}` needs a key, which stays when the Python name changes", help, location)
    inner = inspect.unwrap(target)
    if not inspect.isfunction(inner) or isinstance(target, Function):
        raise invalid(f"`{decorator}` goes on a `def`, once, not on {target!r}", location=location)
    if inner.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        help = "use a plain `def` that returns its results"
        raise invalid(f"`{inner.__name__}` is asynchronous or a generator", help, location)
    return _keys.checked(key, what, location)


def first_paragraph(docstring: str | None) -> str:
    lines = [line.strip() for line in (docstring or "").expandtabs().strip().split("\n")]
    return " ".join(" ".join(lines[: [*lines, ""].index("")]).split())


def function(
    _target: None = None,
    /,
    *,
    key: str | None = None,
    version: str | None = None,
    label: str | None = None,
    description: str | None = None,
    helpers: Iterable[object] = (),
    deterministic: bool = True,
    side_effect: Literal["none", "idempotent", "external"] = "none",
    capabilities: Iterable[str] = (),
    limits: Limits | None = None,
) -> Callable[[Callable[P, R]], Function[P, R]]:
    """Declares a Function. `key` is required: it is the identity that survives a rename in Python.

    `helpers` lists the functions, classes, modules or global names that the code reaches only dynamically.
    """
    if Function._is_built:
        return lambda target: Function(target, {"functionKey": key}, {}, ())
    location = caller()
    require_text(version=version, label=label, description=description)
    policy = declared_policy(deterministic, side_effect, capabilities, limits, location)
    reached = tuple(listed("helpers", helpers, location))

    def declare(target: Callable[P, R]) -> Function[P, R]:
        checked = checked_key(key, target, "Function", location)
        heading: Json = {"schemaVersion": 1, "functionKey": checked}
        if version is not None:
            heading["version"] = version
        heading["label"] = _keys.readable(checked) if label is None else label
        heading["description"] = first_paragraph(target.__doc__) if description is None else description
        return Function(target, heading, policy, reached)

    return declare if _target is None else declare(_target)
