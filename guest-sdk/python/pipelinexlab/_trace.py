"""px.Trace and px.Evidence: how a result was worked out, and what it rests on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, SupportsFloat, TypeVar

Number = TypeVar("Number", bound=SupportsFloat)


def _require_text(**texts: object) -> None:
    for name, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"`{name}` is a string, not {text!r}")


class Evidence:
    """Cites a source, such as a standard. `locator` is the place in it, such as a clause."""

    __module__ = "pipelinexlab.px"

    def __init__(
        self, source: str, locator: str | None = None, excerpt: str | None = None, url: str | None = None
    ) -> None:
        self.source, self.locator, self.excerpt, self.url = source, locator, excerpt, url
        _require_text(**{"source": source, **self._json()})

    def _json(self) -> dict[str, Any]:
        return {name: text for name in _CITED if (text := getattr(self, name)) is not None}

    def __eq__(self, other: object) -> bool:
        return self._json() == other._json() if isinstance(other, Evidence) else NotImplemented

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Evidence, (self.source, self.locator, self.excerpt, self.url)

    def __repr__(self) -> str:
        return f"Evidence({', '.join(f'{name}={text!r}' for name, text in self._json().items())})"


_CITED = ("source", "locator", "excerpt", "url")


class Quantity(NamedTuple):
    symbol: str
    value: float
    unit: str | None = None

    def _json(self) -> dict[str, Any]:
        return {"symbol": self.symbol, "value": self.value} | ({"unit": self.unit} if self.unit else {})


class Step(NamedTuple):
    key: str
    formula: str
    values: tuple[Quantity, ...]
    result: Quantity
    description: str | None


def _quantity(symbol: str, value: Any, unit: str | None = None) -> Quantity:
    _require_text(symbol=symbol, unit="" if unit is None else unit)
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise TypeError(f"`{symbol}` is a number, not {value!r}")
    return Quantity(symbol, float(value), unit)


class Trace:
    """The steps of a calculation, in order."""

    __module__ = "pipelinexlab.px"

    def __init__(self, steps: Iterable[Mapping[str, Any]] = ()) -> None:
        """`steps` are those of a trace's JSON."""
        self._steps: dict[str, Step] = {}
        self._results: dict[str, Quantity] = {}
        for step in steps:
            values = tuple(_quantity(**value) for value in step["values"])
            result = _quantity(**step["result"])
            self._add(Step(step["step_key"], step["formula"], values, result, step.get("description")))

    def _add(self, step: Step) -> None:
        self._steps[step.key] = step
        self._results[step.result.symbol] = step.result

    def step(
        self,
        symbol: str,
        formula: str,
        result: Number,
        *,
        unit: str | None = None,
        description: str | None = None,
        values: Mapping[str, SupportsFloat | tuple[SupportsFloat, str]] | None = None,
    ) -> Number:
        """Notes `symbol = formula = result`, and returns `result`.

        Each of `values` is a number or `(number, unit)`. An earlier step's result keeps its unit.
        """
        _require_text(formula=formula, description="" if description is None else description)
        used = []
        for name, value in (values or {}).items():
            quantity = _quantity(name, *value) if isinstance(value, tuple) else _quantity(name, value)
            earlier = self._results.get(name)
            same = earlier is not None and quantity.unit is None and earlier.value == quantity.value
            used.append(self._results[name] if same else quantity)
        # A loop may work out one symbol many times, and each step needs a key of its own.
        key, number = symbol, len(self._steps)
        while key in self._steps:
            number += 1
            key = f"{symbol}_{number}"
        self._add(Step(key, formula, tuple(used), _quantity(symbol, result, unit), description))
        return result

    @property
    def steps(self) -> list[Step]:
        return list(self._steps.values())

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps.values())

    def __getitem__(self, symbol: str) -> float:
        """The latest result with this symbol."""
        return self._results[symbol].value

    def _json(self) -> dict[str, Any]:
        steps = [
            {
                "step_key": step.key,
                **({} if step.description is None else {"description": step.description}),
                "formula": step.formula,
                "values": [value._json() for value in step.values],
                "result": step.result._json(),
            }
            for step in self
        ]
        return {"steps": steps}

    def __eq__(self, other: object) -> bool:
        return self.steps == other.steps if isinstance(other, Trace) else NotImplemented

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Trace, (self._json()["steps"],)

    def __repr__(self) -> str:
        return f"<px.Trace of {', '.join(self._results) or 'nothing'}>"
