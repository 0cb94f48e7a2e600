"""Captures a Function: its descriptor and source as they are now, or an error that names the obstacle."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any, NamedTuple

from .. import _keys
from .._errors import Error, refusal
from .._function import Function
from .._places import Namespace, is_library
from .._values import Json
from . import environment, library, modules, objects, standard, texts
from .refusal import Uncapturable, from_environment
from .script import Script
from .watch import Watch

# The words by which code asks for each kind of reflection.
_REFLECTION = {
    "__annotations__": {"__annotations__", "get_type_hints", "get_annotations", "signature", ".type"},
    "__doc__": {"__doc__", "getdoc"},
    "__module__": {"__module__"},
    "__qualname__": {"__qualname__"},
    "__subclasses__": {"__subclasses__"},
}


class Captured(NamedTuple):
    # The Function's entry in a draft.
    entry: Json
    watch: Watch


def capture_all(functions: Iterable[Function[..., Any]]) -> tuple[list[Json], Watch]:
    """Each Function's entry, and one watch over them all."""
    entries, watch = [], Watch()
    credentials = environment.credentials()
    for function in functions:
        captured = _capture(function, credentials)
        _refuse_redefined(function, captured, credentials, watch)
        entries.append(captured.entry)
        watch.include(captured.watch)
    return entries, watch


def refuse_unless_alike(placed: Function[..., Any], other: Function[..., Any], location: str) -> Watch:
    """One key may stand for two objects only if they are one version, as a factory's can be."""
    credentials = environment.credentials()
    captured = _capture(other, credentials)
    if not _alike(_capture(placed, credentials), captured):
        raise refusal(
            "PX_KEY_CONFLICT",
            f"two different Functions have the key `{other.key}`: "
            f"at {placed._scope.location} and at {other._scope.location}",
            help="give each its own key; if one was redefined, declare the Flow again",
            location=location,
            key=other.key,
        )
    return captured.watch


def _alike(one: Captured, other: Captured) -> bool:
    return all(one.entry[part] == other.entry[part] for part in ("descriptor", "source"))


def _failed(function: Function[..., Any], message: str, help: str, location: str = "") -> Error:
    location = location or function._scope.location
    return refusal(
        "PX_SOURCE_CAPTURE_FAILED", message, help=help, location=location, functionKey=function.key
    )


def _refuse_redefined(
    function: Function[..., Any], captured: Captured, credentials: list[str], watch: Watch
) -> None:
    inner = inspect.unwrap(function)
    namespace, name = inner.__globals__, inner.__name__
    for cls in function._signature.classes().values():
        now = watch.name(namespace, cls.__name__)
        same_name = isinstance(now, type) and (now.__module__, now.__qualname__) == (
            cls.__module__,
            cls.__qualname__,
        )
        if same_name and now is not cls:
            raise _failed(
                function,
                f"Function `{function.key}` uses a `{cls.__name__}` that has since been redefined",
                f"run the definition of `{name}` again, and then that of the Flow",
            )
    # A file may well define one name twice. Its edits are found by comparing its text.
    if inner.__qualname__ != name or texts.read_file(inner.__code__.co_filename):
        return
    now = watch.name(namespace, name)
    if isinstance(now, Function) and now is not function and now.key == function.key:
        newer = _capture(now, credentials)
        watch.include(newer.watch)
        if not _alike(captured, newer):
            raise _failed(
                function,
                f"the Flow holds Function `{function.key}` as it was at {function._scope.location}, "
                f"but `{name}` has since been redefined at {now._scope.location}",
                "run the code that declares the Flow again",
            )


def _capture(function: Function[..., Any], credentials: list[str]) -> Captured:
    if function._captured and function._captured.watch.unchanged():
        return function._captured
    descriptor = function._descriptor()
    wanted: frozenset[str] = frozenset()
    while True:
        script = Script(objects.write, wanted, bool(function._helpers), credentials)
        try:
            code = _write(script, function, descriptor)
        except Uncapturable as obstacle:
            message = f"Function `{function.key}` cannot be captured: {obstacle.subject} {obstacle.problem}"
            raise _failed(function, message, obstacle.help, obstacle.location) from obstacle.__cause__
        if "dataclasses" not in script.imports:
            # `.type` matters on a dataclass's fields, and is a common name elsewhere.
            script.words.discard(".type")
        asked = frozenset(kind for kind, words in _REFLECTION.items() if words & script.words)
        if asked <= wanted:
            break
        wanted |= asked
    source = {"schemaVersion": 1, "language": "python", "imports": sorted(script.imports), "code": code}
    location = function._scope.location
    entry = {"descriptor": descriptor, "source": source, "origins": script.origins, "location": location}
    if needs := sorted(script.needs - sys.stdlib_module_names):
        entry["needs"] = needs
    function._captured = Captured(entry, script.watch)
    return function._captured


def _write(script: Script, function: Function[..., Any], descriptor: Json) -> Json:
    signature = function._signature
    location = function._scope.location
    with script.naming(f"`{function.__name__}`", location):
        script.emit(f"entry = {script.value(function)}")
        # Their own function names the defaults in a refusal, so it goes first.
        script.settle()
        names = [
            name for name in list(signature.inputs)[: signature.positional] if name in signature.defaults
        ]
        if names:
            defaults = {_keys.derive(name): signature.defaults[name] for name in names}
            script.emit(f"defaults = {script.value(defaults)}")
    classes = {}
    for place, cls in signature.classes().items():
        with script.naming(f"`{cls.__name__}`", location):
            classes[place] = script.value(cls)
            _refuse_environment_defaults(script, cls)
    for helper in function._helpers:
        with script.naming(f"the helper {getattr(helper, '__name__', helper)!r:.60}", location):
            _write_helper(script, helper, inspect.unwrap(function).__globals__, location)
    script.settle()
    if "decimal" in script.imports or "'kind': 'decimal'" in repr(descriptor):
        standard.write_decimal_context(script)
    statements = script.statements + script.closing
    positional = signature.positional
    return {
        "definitions": script.definitions,
        "script": statements,
        "positional": positional,
        "classes": classes,
    }


def _refuse_environment_defaults(script: Script, cls: type) -> None:
    """A class that only an annotation names was not reached through a variable, where this is checked."""
    if library.is_library_class(cls):
        return
    if (declared := vars(cls).get("__px_declared__")) and modules.trace(script, declared.scope.globals).holds(
        (cls.__name__,)
    ):
        raise from_environment(declared.scope.location)


def _write_helper(script: Script, helper: object, namespace: Namespace, location: str) -> None:
    """Binds a helper under each name that it has in the Function's module, or else under its own."""
    if isinstance(helper, str):
        names = [helper] if helper in namespace else []
    else:
        # IPython and the REPL keep recent results under names such as `_` and `_3`.
        names = sorted(
            name for name, value in namespace.items() if value is helper and name.strip("_0123456789")
        )
    for name in names:
        modules.bind(script, namespace, name, modules.WHOLE, location)
    own_name = getattr(helper, "__name__", None)
    if isinstance(helper, ModuleType):
        script.emit(script.value(helper))
        if not is_library(vars(helper)):
            modules.install(script, helper)
    elif not names:
        if not isinstance(own_name, str):
            raise Uncapturable(
                "is not a global of the Function's module",
                "list functions, classes, modules, or the names of globals as strings",
            )
        written = script.value(helper)
        if own_name.isidentifier() and own_name not in namespace:
            script.emit(f"{modules.stand_in(script, namespace)}.{own_name} = {written}")
