"""@px.component: a Function with settings, which reaches Flows through a package."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal

from . import _keys
from ._errors import invalid, listing
from ._function import Function, Limits, P, R, checked_key, declared_policy, first_paragraph, listed
from ._markers import require_text
from ._places import caller
from ._values import Json

_MOST_SETTINGS = 8


class Component(Function[P, R]):
    """What a package offers for a Node to run. Calling it runs it natively, for debugging."""

    __module__ = "pipelinexlab.px"
    _key_member = "componentKey"

    def __init__(self, target: Callable[P, R], heading: Json, policy: Json, settings: list[str]) -> None:
        self._named_settings = settings
        super().__init__(target, heading, policy, ())

    def _port_lists(self) -> Json:
        shapes, location = self._signature.inputs, self._scope.location
        if unknown := [name for name in self._named_settings if name not in shapes]:
            raise invalid(
                f"`settings` names {listing(unknown)}, but `{self.__name__}` has no such parameter",
                f"its parameters are {listing(shapes)}",
                location,
            )
        settings = [name for name, shape in shapes.items() if shape.setting or name in self._named_settings]
        if len(settings) > _MOST_SETTINGS:
            raise invalid(
                f"`{self.__name__}` has {len(settings)} settings, and a Component may have {_MOST_SETTINGS}",
                "make some of them inputs, or gather them in a record",
                location,
            )
        return {
            "inputs": [self._parameter("portKey", name) for name in shapes if name not in settings],
            "results": self._results(),
            "settings": [self._parameter("settingKey", name) for name in settings],
        }


def component(
    _target: None = None,
    /,
    *,
    key: str | None = None,
    contract_version: int = 1,
    label: str | None = None,
    description: str | None = None,
    category: str | None = None,
    icon: str | None = None,
    settings: Iterable[str] = (),
    deterministic: bool = True,
    side_effect: Literal["none", "idempotent", "external"] = "none",
    capabilities: Iterable[str] = (),
    limits: Limits | None = None,
) -> Callable[[Callable[P, R]], Component[P, R]]:
    """Declares a Component. A parameter is a setting if it has `px.setting()` or is named in `settings`."""
    if Function._is_built:
        return lambda target: Component(target, {"componentKey": key}, {}, [])
    location = caller()
    require_text(label=label, description=description, category=category, icon=icon)
    if type(contract_version) is not int or not 0 < contract_version < 1 << 32:
        raise invalid(f"`contract_version` is {contract_version!r}", "use a whole number from 1", location)
    names = listed("settings", settings, location)
    for name in names:
        require_text(setting=name)
    policy = declared_policy(deterministic, side_effect, capabilities, limits, location)

    def declare(target: Callable[P, R]) -> Component[P, R]:
        checked = checked_key(key, target, "Component", location)
        readable = _keys.readable(checked)
        heading: Json = {
            "componentKey": checked,
            "componentContractVersion": contract_version,
            "label": (label or "").strip() or readable,
            "description": (description or "").strip() or first_paragraph(target.__doc__) or readable,
            "classification": "flow-node",
        }
        if category:
            heading["category"] = category
        if icon:
            heading["presentation"] = {"icon": icon}
        return Component(target, heading, policy, names)

    return declare if _target is None else declare(_target)
