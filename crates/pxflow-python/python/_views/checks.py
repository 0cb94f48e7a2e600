"""Finds the records that `px.check` makes, and shows whether they passed."""

from __future__ import annotations

from itertools import chain
from typing import Any

from ..._values import Json
from .markup import Markup, join
from .parts import muted, unbroken
from .states import marked
from .text import counted, rounded, shortened

_NUMBERS = ("demand", "capacity", "utilization")
_FIELDS = {*_NUMBERS, "passed", "clause", "unit"}
_CONTAINERS = frozenset({dict, list})


def is_check(value: Any) -> bool:
    """By its fields, since the type of a nested value is not known without the Flow's document."""
    return (
        isinstance(value, dict)
        and value.keys() == _FIELDS
        and isinstance(value["passed"], bool)
        and all(isinstance(value[key], int | float) for key in _NUMBERS)
    )


def verdict(check: Json) -> Markup:
    utilization = (
        f"{check['utilization']:.3f}" if check["utilization"] < 1e6 else rounded(check["utilization"])
    )
    # "fail 1.000" would look like a mistake.
    if utilization == "1.000" and check["utilization"] > 1:
        utilization = ">1.000"
    state, word = ("succeeded", "pass") if check["passed"] else ("failed", "fail")
    return marked(state, f"{word} {utilization}")


def working(check: Json) -> Markup:
    """The verdict, and what it came from."""
    unit, clause = (shortened(str(check[key] or ""), 80) for key in ("unit", "clause"))
    ratio = unbroken(join([rounded(check["demand"]), "/", rounded(check["capacity"]), unit], " "))
    return join([verdict(check), muted(join([ratio, clause], " · "))], " · ")


def failures(value: Any) -> str:
    """How many checks fail anywhere in a value, so that cutting it short never hides one."""
    count, level = 0, [value]
    while level:
        records = [found for found in level if type(found) is dict]
        count += sum(not found["passed"] for found in records if "passed" in found and is_check(found))
        lists = (found for found in level if type(found) is list)
        members = chain.from_iterable(chain(map(dict.values, records), lists))
        level = [member for member in members if type(member) in _CONTAINERS]
    return counted(count, "failed check") if count else ""


def warning(hidden: Any) -> str:
    """For the part of a value that is not shown."""
    return marked("failed", f"{words} not shown") if (words := failures(hidden)) else ""
