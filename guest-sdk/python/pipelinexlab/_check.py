"""px.check: the standard pass-or-fail record."""

# No postponed annotations: a record's strings are evaluated in its user's scope, and this one has none.
from typing import Annotated

from ._markers import result
from ._record import record


@record(key="check")
class Check:
    """A demand against a capacity. It is true if it passed. `px.check` makes one."""

    __module__ = "pipelinexlab.px"

    demand: float
    capacity: float
    utilization: Annotated[float, result(unit="1")]
    passed: bool
    clause: str | None
    unit: str | None

    def __bool__(self) -> bool:
        return bool(self.passed)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Check, (self.demand, self.capacity, self.utilization, self.passed, self.clause, self.unit)


def check(demand: float, capacity: float, clause: str | None = None, unit: str | None = None) -> Check:
    """Passes if |demand| / capacity is at most 1. `unit`, of both, is for display."""
    if not capacity > 0:
        raise ValueError(f"a check's capacity must be above zero, not {capacity!r}")
    demand, capacity = float(demand), float(capacity)
    utilization = abs(demand) / capacity
    return Check(demand, capacity, utilization, utilization <= 1, clause, unit)
