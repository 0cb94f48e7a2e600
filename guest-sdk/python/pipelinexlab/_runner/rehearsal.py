"""Declares and fails as calls will, so that an image has the patterns that this compiles, and warm code."""

from typing import Any

from .._component import component
from .._markers import input, result
from .._record import Results, record
from .failure import from_exception

_SOURCE = """
from typing import Annotated

@record
class SteelSection:
    W_y: float

class Made(Results):
    M_Rd: Annotated[float, result(unit="kN*m")]

@component(key="rehearsal")
def divide(section: SteelSection, M_Ed: Annotated[float, input(unit="kN*m")] = 0.0) -> Made:
    return Made(M_Rd=section.W_y / M_Ed)
"""
# Enough for the interpreter to specialize what it runs.
_TIMES = 10


def rehearse() -> None:
    code = compile(_SOURCE, "<rehearsal>", "exec", dont_inherit=True)
    for _ in range(_TIMES):
        names: dict[str, Any] = {used.__name__: used for used in (component, input, result, Results, record)}
        exec(code, names)
        try:
            names["divide"](names["SteelSection"](1.0))
        except ZeroDivisionError as error:
            from_exception(error)
