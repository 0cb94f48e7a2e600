"""A package's Python: what its entry declares, and the program that calls one export."""

from __future__ import annotations

import ast
import json
import marshal
import os
import sys
import warnings
from contextlib import suppress
from types import CodeType

from .._capture import typed
from .._component import Component
from .._errors import invalid
from .._flow import Flow
from .._function import Function
from .._places import FILE_MODULE
from .._values import Json, dumps
from . import ports
from .describe import declared_in, reporting
from .failure import GENERATED
from .imports import NEVER_PRELOADED, imported, may_be_module
from .loader import Modules, import_entry


class _Sources:
    """Every module under `content`, compiled and not run."""

    def __init__(self, request: Json) -> None:
        self.content = _content(request)
        self.modules: Modules = {}
        self.trees: dict[str, ast.Module] = {}
        entry = os.path.abspath(os.path.join(request["root"], request["entry"]))
        self.entry = self._name(entry) or FILE_MODULE
        # An entry such as `statistics.py` must still be able to import its namesake.
        if self.entry.partition(".")[0] in sys.stdlib_module_names:
            self.entry = FILE_MODULE
        for folder, _, files in sorted(os.walk(self.content)):
            for path in sorted(os.path.join(folder, file) for file in files):
                if path != entry and (name := self._name(path)):
                    # Python's own importer reports a broken module, if a call ever imports it.
                    with suppress(SyntaxError, ValueError):
                        self._add(name, path)
        self._add(self.entry, entry)

    def _name(self, path: str) -> str | None:
        stem, extension = os.path.splitext(os.path.relpath(path, self.content))
        name = stem.replace(os.sep, "/").removesuffix("/__init__")
        reserved = name in sys.builtin_module_names or name.partition("/")[0] in ("pipelinexlab", "__main__")
        return None if extension != ".py" or "." in name or reserved else name.replace("/", ".")

    def _add(self, name: str, path: str) -> None:
        with open(path, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(stream.read(), path)
            code = compile(tree, path, "exec", dont_inherit=True)
        self.modules[name] = path.replace(os.sep, "/"), marshal.dumps(code)
        self.trees[name] = tree

    def libraries(self) -> list[str]:
        """What the entry may import from outside the package, through any of the package's modules."""
        own = {name.partition(".")[0] for name in self.modules}
        found, seen, pending = set(), set(), [self.entry]
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            pending += filter(None, [name.rpartition(".")[0]])
            if name in self.trees:
                package = name.split(".")[: None if self.modules[name][0].endswith("/__init__.py") else -1]
                for module, certain in imported(self.trees[name], package):
                    if module.partition(".")[0] in own:
                        pending.append(module)
                    elif certain or may_be_module(module):
                        found.add(module)
        return sorted(name for name in found if name.partition(".")[0] not in NEVER_PRELOADED)


def _content(request: Json) -> str:
    return os.path.abspath(os.path.join(request["root"], "content"))


def compile_export(request: bytes) -> tuple[bytes, bytes]:
    """From JSON `{"root", "entry", "export"}` to the modules to preload and a program. Runs no user code."""
    parts = json.loads(request)
    with reporting(_content(parts)):
        sources = _Sources(parts)
        [(kind, declared)] = parts["export"].items()
        member = f"{kind}Key"
        export = (member, declared[member], _typed_call(declared), marshal.dumps(declared))
        code = (sources.content, sources.modules, sources.entry, *export)
        return dumps(sources.libraries()), marshal.dumps((None, code, os.path.join(sources.content, "")))


def _typed_call(declared: Json) -> CodeType | None:
    """None for what no decorator declares, such as an open record or a port named `in`."""
    settings = [{**setting, "portKey": setting["settingKey"]} for setting in declared.get("settings", ())]
    try:
        text = ports.generate({**declared, "inputs": declared["inputs"] + settings}, 0, None)
        return compile(text, GENERATED, "exec", dont_inherit=True)
    except (KeyError, SyntaxError):
        return None


def describe_package(request: bytes) -> bytes:
    """From JSON `{"root", "entry"}` to `{"description", "flows"}`. It imports the entry."""
    parts = json.loads(request)
    with reporting(_content(parts)):
        sources = _Sources(parts)
        typed.listen()
        module = import_entry(sources.content, sources.modules, sources.entry)
        components, functions = [], []
        for export in declared_in(module, Function):
            if isinstance(export, Component):
                components.append(export._descriptor())
            elif "version" in export._heading:
                functions.append(export._descriptor())
            else:
                raise invalid(
                    f"Function `{export.key}` is in a package, so it needs a version",
                    f'write `@px.function(key="{export.key}", version="1.0.0")`',
                    export._scope.location,
                )
        description = {"components": components, "functions": functions, "tables": "columns"}
        flows = [json.loads(flow._draft()) for flow in declared_in(module, Flow)]
        return dumps({"description": description, "flows": flows})
