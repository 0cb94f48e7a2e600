"""Canonical bytes and digests, written a second time to check the Rust core against.

It follows docs/formats.md and RFC 8785, uses only the standard library, and shares no code with the
product. It expects valid documents: judging them is the product's job.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

Object = dict[str, Any]

_ESCAPES = {code: f"\\u{code:04x}" for code in range(0x20)} | {
    ord(character): "\\" + letter for character, letter in zip('\b\t\n\f\r"\\', 'btnfr"\\', strict=True)
}


def number(value: float) -> str:
    """ECMAScript's Number::toString. Python's `repr` supplies the shortest digits."""
    if isinstance(value, int):
        text = number(float(value))
        if Decimal(text) != value:
            raise ValueError(f"{value} would be rounded to {text}")
        return text
    if not math.isfinite(value):
        raise ValueError(f"JSON has no {value}")
    if value == 0:
        return "0"
    if value < 0:
        return "-" + number(-value)
    shortest = Decimal(repr(value))
    digits = "".join(map(str, shortest.as_tuple().digits)).rstrip("0")
    point = shortest.adjusted() + 1
    if len(digits) <= point <= 21:
        return digits.ljust(point, "0")
    if 0 < point <= 21:
        return f"{digits[:point]}.{digits[point:]}"
    if -6 < point <= 0:
        return "0." + "0" * -point + digits
    return f"{digits[0]}.{digits[1:]}".rstrip(".") + f"e{point - 1:+}"


def _scalar(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    return number(value)


def _compact(value: Any) -> str:
    if isinstance(value, dict):
        names = sorted(value, key=lambda name: name.encode("utf-16-be"))
        return "{" + ",".join(f"{_scalar(name)}:{_compact(value[name])}" for name in names) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_compact, value)) + "]"
    return _scalar(value)


def jcs(value: Any) -> bytes:
    """The RFC 8785 form."""
    return _compact(value).encode()


def _readable(value: Any, margin: str = "\n") -> str:
    inner = margin + "  "
    if isinstance(value, dict):
        brackets, lines = "{}", [f"{_scalar(name)}: {_readable(item, inner)}" for name, item in value.items()]
    elif isinstance(value, list):
        brackets, lines = "[]", [_readable(item, inner) for item in value]
    else:
        return _scalar(value)
    return brackets[0] + inner + f",{inner}".join(lines) + margin + brackets[1] if lines else brackets


# A shape takes a part of a document and returns it with its members and sets in canonical order.
Shape = Callable[[Any], Any]


def _free(value: Any) -> Any:
    """JSON that no schema orders."""
    if isinstance(value, dict):
        return _map(_free)(value)
    return _array(_free)(value) if isinstance(value, list) else value


def _map(shape: Shape) -> Shape:
    return lambda value: {name: shape(value[name]) for name in sorted(value, key=str.encode)}


def _array(shape: Shape) -> Shape:
    return lambda value: [shape(item) for item in value]


def _set(shape: Shape, key: Callable[[Any], Any]) -> Shape:
    return lambda value: sorted({key(item): shape(item) for item in value}.values(), key=key)


def _object(order: str, **shapes: Shape) -> Shape:
    names = order.split()
    return lambda value: {
        name: shapes.get(name, _free)(value[name]) for name in sorted(value, key=names.index)
    }


def _union(**variants: Shape) -> Shape:
    return lambda value: variants[value["kind"]](value)


def _type(value: Any) -> Any:
    return _object("kind values recordKey item itemNullable", item=_type)(value)


_PIN = "packageKey packageVersion packageDigest"
_PORT = "portKey symbol type unit nullable description"
_POSITION = _object("x y")
_BINDING = _union(
    flowInput=_object("kind portKey"),
    nodeResult=_object("kind nodeKey portKey"),
    subflowResult=_object("kind subflowKey portKey"),
)
_TARGET = _union(
    function=_object(f"kind publisher {_PIN} releaseByteDigest descriptorDigest functionKey functionVersion"),
    projectFunction=_object("kind functionKey versionRef"),
    component=_object(f"kind publisher {_PIN} releaseByteDigest componentKey componentContractVersion"),
)
_SCOPE = _union(project=_object("kind workspaceKey projectKey"), dependency=_object(f"kind {_PIN}"))
_SUBFLOW_TARGET = _object("kind scope flowKey revisionRef semanticDigest", scope=_SCOPE)
_FIELD = _object("fieldKey symbol type unit required nullable", type=_type)
_CONSTRAINTS = _object("version allowedValues", allowedValues=_set(_free, jcs))
_VIEWER = _object("renderer results position", renderer=_object("key version"), position=_POSITION)
_DOCUMENT = _object(
    "schemaVersion flowKey label description typeDefinitions inputs results nodes groups"
    " externalSubflows presentation dependencies authoring",
    typeDefinitions=_object(
        "records", records=_array(_object("recordKey fields rowKeyField", fields=_array(_FIELD)))
    ),
    inputs=_array(_object(f"{_PORT} required constraints", type=_type, constraints=_CONSTRAINTS)),
    results=_array(_object(f"{_PORT} source", type=_type, source=_BINDING)),
    nodes=_array(
        _object("nodeKey target inputBindings settings", target=_TARGET, inputBindings=_map(_BINDING))
    ),
    groups=_array(_object("groupKey label members", members=_set(_free, str.encode))),
    externalSubflows=_array(
        _object("subflowKey target inputBindings", target=_SUBFLOW_TARGET, inputBindings=_map(_BINDING))
    ),
    presentation=_object("nodes viewers", nodes=_map(_POSITION), viewers=_map(_VIEWER)),
    dependencies=_set(_object(_PIN), lambda pin: tuple(pin[name].encode() for name in _PIN.split())),
    authoring=_object("mode"),
)


def canonical_bytes(document: Object) -> bytes:
    """The `.pxflow` file that a writer must produce."""
    return (_readable(_DOCUMENT(document)) + "\n").encode()


def byte_digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def revision_ref(document: Object) -> str:
    return byte_digest(canonical_bytes(document))


def semantic_digest(document: Object) -> str:
    return byte_digest(jcs(_DOCUMENT(document)))


def version_ref(descriptor: Object, source: Object) -> str:
    return byte_digest(jcs({"descriptor": descriptor, "source": source}))


def _plain(value: Decimal) -> str:
    text = f"{value:f}" if value else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _clock(value: Any) -> str:
    fraction = f".{value.microsecond:06}".rstrip("0").rstrip(".")
    return f"{value.hour:02}:{value.minute:02}:{value.second:02}{fraction}"


def _offset(offset: timedelta) -> str:
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}" if offset else "Z"


def canonical_value(value: Any, type: Object, records: Mapping[str, Object]) -> Any:
    """A Python value (`int`, `Decimal`, `datetime` and so on) as the JSON that is hashed."""
    if value is None:
        return None
    match type["kind"]:
        case "int64":
            return str(value)
        case "float64":
            return float(value)
        case "decimal":
            return _plain(value)
        case "date":
            return value.isoformat()
        case "time":
            return _clock(value)
        case "datetime":
            return f"{value.date().isoformat()}T{_clock(value)}{_offset(value.utcoffset())}"
        case "duration":
            seconds = Decimal(abs(value) // timedelta(microseconds=1)).scaleb(-6)
            return f"{'-' if value.days < 0 else ''}PT{_plain(seconds)}S"
        case "list":
            return [canonical_value(item, type["item"], records) for item in value]
        case "table":
            return [canonical_value(row, type | {"kind": "record"}, records) for row in value]
        case "record" if type["recordKey"] in records:
            types = {field["fieldKey"]: field["type"] for field in records[type["recordKey"]]["fields"]}
            return {name: canonical_value(item, types[name], records) for name, item in value.items()}
        case _:
            return value


def typed_values(ports: Iterable[Object], values: Object, records: Mapping[str, Object]) -> Object:
    """`{portKey: {type, unit?, value}}` for the ports that have a value."""
    return {
        port["portKey"]: {name: port[name] for name in ("type", "unit") if name in port}
        | {"value": canonical_value(values[port["portKey"]], port["type"], records)}
        for port in ports
        if port["portKey"] in values
    }


def input_digest(document: Object, values: Object) -> str:
    records = document.get("typeDefinitions", {"records": []})["records"]
    by_key = {record["recordKey"]: record for record in records}
    return byte_digest(jcs(typed_values(document["inputs"], values, by_key)))
