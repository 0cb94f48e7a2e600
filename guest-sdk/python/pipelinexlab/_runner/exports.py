"""Calls one export of a package: a declared Function or Component, or else `execute(inputs, settings)`."""

from __future__ import annotations

import json
import marshal
from collections.abc import Callable, Mapping
from typing import Any

from .. import _keys
from .._errors import listing
from .._function import Function
from .._values import PARSERS, Decoder, Json, Misfit, entry_with_artifacts
from . import artifacts
from .columns import as_rows
from .fitting import misfit
from .loader import import_entry


def call_export(
    scope: Json, inputs: bytes, settings: bytes, scan: Callable[[str, int], tuple[Any, int]]
) -> None:
    """`scope` is that of `program.execute`, and `scope["code"]` is from `package.compile_export`."""
    content, modules, entry, key_member, key, call, declared = scope["code"]
    Function._is_built = True
    namespace = vars(import_entry(content, modules, entry))
    for value in namespace.values():
        if isinstance(value, Function) and value._heading.get(key_member) == key and call is not None:
            scope["given"] = scan(settings.decode(), 0)[0] | scope["given"]
            scope["entry"], scope["classes"] = _by_name(value), value._signature.classes()
            exec(call, scope)
            return
    execute = namespace.get("execute")
    if key_member != "componentKey" or not callable(execute) or isinstance(execute, Function):
        raise LookupError(f"the package's entry neither declares `{key}` nor has `execute(inputs, settings)`")
    # Read again, since an open record's integers must stay integers.
    given, plain = json.loads(inputs), json.loads(settings)
    scope["written"] = _execute_plainly(execute, marshal.loads(declared), given, scope["data"], plain)


def _by_name(function: Function[..., Any]) -> Callable[..., Any]:
    signature = function._signature
    if not signature.positional_only:
        return function.__wrapped__
    leading = list(signature.inputs)[: signature.positional_only]

    def call(**named: object) -> Any:
        values = [named.pop(name) if name in named else signature.defaults[name] for name in leading]
        return function.__wrapped__(*values, **named)

    return call


def _execute_plainly(
    execute: Callable[[Json, Json], object], declared: Json, given: Json, data: bytes, settings: Json
) -> Json:
    records = declared.get("typeDefinitions", {}).get("records", [])
    decoder = Decoder(records, parsers=PARSERS | {"artifact": artifacts.arrived}, as_dicts=True)
    inputs = {}
    for port in declared["inputs"]:
        if (key := port["portKey"]) in given:
            value = given[key]
            if port["type"]["kind"] == "table" and type(value) is dict:
                value = as_rows(value, data)
            inputs[key] = decoder.decode(value, port["type"])
    results = execute(inputs, settings)
    if not isinstance(results, Mapping):
        raise misfit(results, "a dict of results")
    keys = [port["portKey"] for port in declared["results"]]
    if unknown := [str(name) for name in results if name not in keys]:
        hint = " (use their keys)" if any(_keys.derive(name) in keys for name in unknown) else ""
        raise Misfit(f"has {listing(unknown)}, but the results are {listing(keys)}{hint}")
    for key in keys:
        if key not in results:
            raise Misfit("is missing", key)
    written: Json = entry_with_artifacts(results, artifacts.returned)
    return written
