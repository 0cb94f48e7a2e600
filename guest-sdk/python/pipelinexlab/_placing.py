"""What can be a Node or a Subflow, and how a draft writes one."""

from __future__ import annotations

from collections.abc import Mapping

from ._component import Component
from ._errors import invalid
from ._function import Function
from ._handles import Handle, Node, Step, Subflow
from ._installed import Installed
from ._values import Json, encode_entry


def refuse_unless_placeable(key: str, target: object, location: str) -> None:
    if isinstance(target, Component):
        raise invalid(
            f"Node `{key}` cannot hold the Component `{target.key}` itself, since a Node pins a release",
            "build and install its package (`pxlab package build`, `install`, `activate`), "
            "then place what `client.search_catalog()` or the package's stub gives",
            location,
        )
    if not isinstance(target, Function | Installed):
        name = getattr(target, "__name__", None)
        raise invalid(
            f"Node `{key}` needs a Function, not {f'`{name}`' if name else repr(target)}",
            'put `@px.function(key="...")` on the function, above any other decorator',
            location,
        )


def encode_settings(node: Node, settings: object) -> Json:
    target, location = node._function, node._location
    if not isinstance(settings, Mapping | None):
        help = 'write `settings={"name": value}`'
        raise invalid(f"the settings of Node `{node.key}` are not a dict", help, location)
    if not settings:
        return {}
    if not (isinstance(target, Installed) and target._kind == "component"):
        message = f"Node `{node.key}` has settings, but `{target.key}` is not a Component"
        raise invalid(message, "pass these values in `inputs={...}`", location)
    for name, value in settings.items():
        if isinstance(value, Handle):
            message = f"setting `{name}` of Node `{node.key}` cannot be connected"
            raise invalid(message, "a setting is a value, written on the Node", location)
    encoded: Json = encode_entry(settings, f"a setting of Node `{node.key}`", location)
    return encoded


def node_entry(node: Node) -> Json:
    target = node._function
    own = {"kind": "projectFunction", "functionKey": target.key}
    return {
        "nodeKey": node.key,
        "target": target._target if isinstance(target, Installed) else own,
        "inputBindings": _bindings(node),
        **({"settings": node._settings} if node._settings else {}),
    }


def subflow_entry(subflow: Subflow) -> Json:
    return {
        "subflowKey": subflow.key,
        "target": str(id(subflow._function)),
        "inputBindings": _bindings(subflow),
    }


def _bindings(step: Step) -> Json:
    return {port: binding for port, (binding, _) in step._bindings.items()}
