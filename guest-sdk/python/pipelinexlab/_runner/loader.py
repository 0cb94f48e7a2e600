"""Imports a package's own modules from bytecode, so that a call compiles and searches for nothing."""

from __future__ import annotations

import marshal
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# By module name: its file, and its marshalled code.
Modules = dict[str, tuple[str, bytes]]


class _Importer:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        loader: Any = self
        file = self.modules[name][0]
        spec = ModuleSpec(name, loader, origin=file)
        spec.has_location = True
        if file.endswith("/__init__.py"):
            spec.submodule_search_locations = [file.rpartition("/")[0]]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(self.modules[module.__name__][1]), vars(module))

    def get_resource_reader(self, name: str) -> object:
        """For `importlib.resources`."""
        from importlib.machinery import SourceFileLoader

        return SourceFileLoader(name, self.modules[name][0]).get_resource_reader(name)


def import_entry(content: str, modules: Modules, entry: str) -> ModuleType:
    # The package's modules hide a library's as they do natively, though the image has loaded that.
    if hidden := modules.keys() & sys.modules.keys():
        for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
            del sys.modules[name]
    sys.dont_write_bytecode = True
    sys.path.insert(0, content)
    sys.meta_path.insert(0, _Importer(modules))
    return import_module(entry)
