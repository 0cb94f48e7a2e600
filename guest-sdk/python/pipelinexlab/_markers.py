"""What goes inside `Annotated[...]`: px.input, px.result and px.setting."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ._errors import invalid
from ._places import caller


class Marker(NamedTuple):
    unit: str | None
    description: str | None
    allowed_values: tuple[object, ...] | None
    setting: bool = False


def input(
    *,
    unit: str | None = None,
    description: str | None = None,
    allowed_values: Iterable[object] | None = None,
) -> Marker:
    """Describes a parameter or a record's field, inside `Annotated[...]`."""
    require_text(unit=unit, description=description)
    if isinstance(allowed_values, str) or not isinstance(allowed_values, Iterable | None):
        raise invalid(f"`allowed_values` is a list of values, not {allowed_values!r}", location=caller())
    if isinstance(allowed_values, set | frozenset):
        allowed_values = sorted(allowed_values, key=repr)
    return Marker(unit, description, None if allowed_values is None else tuple(allowed_values))


def result(*, unit: str | None = None, description: str | None = None) -> Marker:
    """Describes a result or a record's field, inside `Annotated[...]`."""
    return input(unit=unit, description=description)


def setting(
    *,
    unit: str | None = None,
    description: str | None = None,
    allowed_values: Iterable[object] | None = None,
) -> Marker:
    """Makes a Component's parameter a setting, whose value is written on the Node."""
    return input(unit=unit, description=description, allowed_values=allowed_values)._replace(setting=True)


def require_text(**options: object) -> None:
    for name, value in options.items():
        if not isinstance(value, str | None):
            raise invalid(f"`{name}` is a string, not {value!r}", location=caller())
