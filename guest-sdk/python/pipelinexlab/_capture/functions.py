"""Writes functions: the user's from their text, and the standard library's wrappers around them."""

from __future__ import annotations

import contextlib
import functools
import inspect
from types import CellType, FunctionType
from typing import Any

from .._places import file_name
from . import definitions, edits, environment, modules, texts
from .definitions import Definition
from .refusal import Uncapturable, from_environment
from .script import Script

_CONTEXT_MANAGERS = {
    getattr(contextlib, name)(print).__code__: name for name in ("contextmanager", "asynccontextmanager")
}
_DISPATCHER: Any = functools.singledispatch(print)


def write_function(script: Script, function: FunctionType) -> str:
    namespace = function.__globals__
    code = script.watch.attribute(function, "__code__")
    if texts.read_file(code.co_filename):
        script.watch.file(code.co_filename)
    found = definitions.find(code, namespace)
    file = file_name(code.co_filename, namespace)
    location = f"{file}:{found.line}"
    script.words |= found.names.words

    cells = dict(sorted(zip(code.co_freevars, function.__closure__ or (), strict=True)))
    arguments = [script.definition(found.stored, file, found.line), modules.stand_in(script, namespace)]
    if cells:
        variables = {
            name: script.variable(cell) or script.assign(cell, "cell()") for name, cell in cells.items()
        }
        arguments.append("{" + ", ".join(f"{name!a}: {cell}" for name, cell in variables.items()) + "}")
    variable = script.assign(function, f"function({', '.join(arguments)})")

    for name, cell in cells.items():
        work = functools.partial(_fill_cell, script, function, found, name, cell, location)
        script.later(f"`{name}`", location, work)
    for name, chains in sorted(found.names.outer.items()):
        if name not in cells:
            modules.bind(script, namespace, name, chains, location)
    for statement in found.names.imports:
        work = functools.partial(modules.follow_import, script, statement, namespace, location)
        script.later(f"the import of `{'.' * statement.level}{statement.module}`", location, work)
    work = functools.partial(_fill_attributes, script, function, found, variable, location)
    script.later(f"`{function.__name__}`", location, work)
    if "globals" in found.names.outer and "globals" not in namespace and not script.has_helpers:
        raise Uncapturable(
            f"calls `globals()` in `{code.co_name}`, so what it uses cannot be seen",
            "list what it looks up in `@px.function(helpers=[...])`",
            location,
        )
    return variable


def _fill_cell(
    script: Script, function: FunctionType, found: Definition, name: str, cell: CellType, location: str
) -> None:
    first = script.first("cell", id(cell))
    try:
        value = script.watch.attribute(cell, "cell_contents")
    except ValueError:
        script.watch.probe(lambda: cell == CellType())
        return
    trace = modules.trace(script, function.__globals__)
    if modules.can_hold_data(value) and trace.inside(found.owners).holds((name,)):
        raise from_environment()
    expression = modules.used(script, value, found.names.outer.get(name, ()), location)
    if first:
        script.emit(f"{script.variable(cell)}.cell_contents = {expression}")


def _fill_attributes(
    script: Script, function: FunctionType, found: Definition, variable: str, location: str
) -> None:
    code, namespace = function.__code__, function.__globals__
    positional = script.watch.attribute(function, "__defaults__") or ()
    named = script.watch.attribute(function, "__kwdefaults__") or {}
    defaults = dict(zip(code.co_varnames[: code.co_argcount][::-1], positional[::-1], strict=False)) | named
    written = environment.defaults_of(found.node)
    expressions = {}
    for name, value in defaults.items():
        with script.naming(f"the default of `{name}` in `{code.co_name}`", location):
            if name in written:
                edits.check_literal(namespace, written[name], value)
                trace = modules.trace(script, namespace).inside(found.owners)
                if modules.can_hold_data(value) and trace.reads(written[name]):
                    raise from_environment()
            expressions[name] = script.value(value)
    if positional:
        items = [expression for name, expression in expressions.items() if name not in named][::-1]
        script.emit(f"{variable}.__defaults__ = ({', '.join(items)},)")
    if named:
        script.emit(f"{variable}.__kwdefaults__ = {script.value(named)}")
    if function.__name__ != code.co_name:
        script.emit(f"{variable}.__name__ = {function.__name__!a}")
    for name in sorted(script.wanted & {"__doc__", "__module__", "__qualname__"}):
        script.emit(f"{variable}.{name} = {script.value(getattr(function, name))}")
    if "__annotations__" in script.wanted:
        script.emit(f"{variable}.__annotations__ = {script.value(annotations_of(function))}")
    attributes = vars(function)
    script.watch.items(attributes, attributes.values())
    for name, value in list(attributes.items()):
        # `functools.wraps` copies these along in some Python versions only.
        if name not in ("__type_params__", "__annotate__"):
            script.emit(f"setattr({variable}, {name!a}, {script.value(value)})")


def annotations_of(owner: Any) -> dict[str, Any]:
    """Evaluated where they can be, since the sandbox lacks the names that only annotations use."""
    try:
        return inspect.get_annotations(owner, eval_str=True)
    except Exception:
        with contextlib.suppress(NameError):
            return inspect.get_annotations(owner)
        return {}


def write_wrapper(script: Script, value: Any) -> str | None:
    """What a standard decorator made of another function; None for anything else."""
    code = value.__code__ if isinstance(value, FunctionType) else None
    if code in _CONTEXT_MANAGERS:
        made = f"{script.load('contextlib')}.{_CONTEXT_MANAGERS[code]}({script.value(value.__wrapped__)})"
    elif code is _DISPATCHER.__code__:
        script.watch.items(value.registry, value.registry.values())
        made = f"dispatcher({script.value(dict(value.registry))})"
    elif isinstance(value, functools._lru_cache_wrapper):
        options = value.cache_parameters()
        decorator = f"{script.load('functools')}.lru_cache({options['maxsize']}, {options['typed']})"
        made = f"{decorator}({script.value(value.__wrapped__)})"
    else:
        return None
    return script.variable(value) or script.assign(value, made)
