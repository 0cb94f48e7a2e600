"""Evaluates a Flow's Python file, and returns the draft of the Flow that it declares."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import Any

# `capture` is loaded now, to be in the image and before the user's folder can hide what it imports.
from .._capture import capture, typed  # noqa: F401
from .._errors import Error, listing, refusal
from .._flow import Flow
from .._function import Function
from .._places import FILE_MODULE
from .failure import Failure, from_exception


def describe_file(request: bytes) -> bytes:
    """From JSON `{"folder", "file", "flowKey"}` to the chosen Flow's draft.

    With a `functionKey`, it is the draft of an empty Flow that brings that Function.
    """
    parts = json.loads(request)
    folder = os.path.abspath(parts["folder"])
    with reporting(folder):
        module = evaluate(folder, parts["file"])
        if key := parts.get("functionKey"):
            return _bringing(module, parts["file"], key)._draft()
        return choose(module, parts["file"], parts.get("flowKey"))._draft()


@contextmanager
def reporting(folder: str) -> Iterator[None]:
    """Turns whatever is raised into a Failure, with files named from `folder`."""
    try:
        yield
    except Error as error:
        raise Failure("refused", json.dumps(error.diagnostics, default=str)) from None
    except BaseException as error:
        raise from_exception(error, root=os.path.join(folder, "")) from None


def declared_in(module: ModuleType, cls: type) -> list[Any]:
    """The module's globals of one class, each once however many names it has."""
    return list({id(value): value for value in vars(module).values() if isinstance(value, cls)}.values())


def evaluate(folder: str, file: str) -> ModuleType:
    path = os.path.join(folder, file)
    _make_importable(folder, file)
    os.chdir(folder)
    sys.argv = [file]
    typed.listen()
    module = sys.modules[FILE_MODULE] = ModuleType(FILE_MODULE)
    module.__file__, module.__package__ = path, os.path.dirname(file).replace("/", ".") or None
    with open(path, "rb") as stream:
        code = compile(stream.read(), path, "exec", dont_inherit=True)
    exec(code, vars(module))
    return module


def _make_importable(folder: str, file: str) -> None:
    """Lets the file's neighbours hide standard modules as they do natively, but not the file itself."""
    for entry in os.listdir(folder):
        name = entry.removesuffix(".py")
        if name not in sys.stdlib_module_names or not entry.endswith(".py"):
            continue
        if entry == file:
            if name not in ("antigravity", "this"):
                with suppress(ImportError):
                    import_module(name)
        elif getattr(getattr(sys.modules.get(name), "__spec__", None), "has_location", False):
            del sys.modules[name]
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    # `invalidate_caches` would import `importlib.metadata`, which takes longer than reading most files.
    sys.path_importer_cache.clear()


def _bringing(module: ModuleType, file: str, key: str) -> Flow:
    functions = {function.key: function for function in declared_in(module, Function)}
    if key not in functions:
        others = f", only {listing(functions)}" if functions else ""
        help = f'put `@px.function(key="{key}")` on a top-level `def`, after `from pipelinexlab import px`'
        raise refusal(
            "PX_DECLARATION_INVALID",
            f"the source declares no Function `{key}`{others}",
            help=help,
            location=file,
        )
    flow = Flow("draft")
    flow._functions[key] = functions[key]
    return flow


def choose(module: ModuleType, file: str, key: str | None) -> Flow:
    flows: list[Flow] = declared_in(module, Flow)
    keys = [flow.key for flow in flows]
    matching = [flow for flow in flows if key in (None, flow.key)]
    chosen = [flow for flow in matching if flow._namespace is vars(module)] or matching
    placed = {below for flow in chosen for below in flow._below()}
    chosen = [flow for flow in chosen if flow not in placed]
    if len(chosen) == 1:
        return chosen[0]
    if chosen:
        raise refusal(
            "PX_AMBIGUOUS_TARGET",
            f"{file} has several Flows: {listing(flow.key for flow in chosen)}",
            help="choose one with `--flow KEY`"
            if key is None
            else "give each Flow its own key, for `--flow`",
            location=file,
            flowKeys=keys,
        )
    if flows:
        message, help = f"{file} has no Flow `{key}`, only {listing(keys)}", "choose one with `--flow KEY`"
    else:
        message = f"{file} has no Flow to run or to choose with `--flow`"
        help = 'assign `flow = px.Flow("key")` at the top level, outside `if __name__ == "__main__":`'
    raise refusal("PX_TARGET_NOT_FOUND", message, help=help, location=file, flowKeys=keys)
