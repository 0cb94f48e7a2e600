"""Where code is: whether it is the user's or a library's, and how its file is named to people."""

from __future__ import annotations

import json
import os
import sys
from functools import cache
from types import FrameType
from typing import Any

Namespace = dict[str, Any]

SDK_FOLDER = os.path.dirname(__file__)

# The `__name__` of a Flow file that the sandbox evaluates. Capture writes it as `__main__`.
FILE_MODULE = "__px_main__"

_STANDARD_FOLDER = os.path.dirname(os.path.dirname(json.__file__))


@cache
def is_library_path(path: str) -> bool:
    parts = path.replace("\\", "/").split("/")
    return (
        "site-packages" in parts
        or "dist-packages" in parts
        or path.endswith((".so", ".pyd"))
        or path.startswith(("<frozen ", _STANDARD_FOLDER + os.sep, SDK_FOLDER + os.sep))
    )


def is_library(namespace: Namespace) -> bool:
    """Whether these are the globals of a module that the sandbox imports, and capture only names."""
    name = namespace.get("__name__")
    if name in ("__main__", FILE_MODULE):
        return False
    if getattr(namespace.get("__spec__"), "origin", None) in ("built-in", "frozen"):
        return True
    path = namespace.get("__file__") or next(iter(namespace.get("__path__") or ()), None)
    if isinstance(path, str):
        return is_library_path(path)
    # Libraries make submodules at run time, such as `pyexpat.errors`.
    parent = sys.modules.get(name.rpartition(".")[0]) if isinstance(name, str) else None
    return parent is not None and is_library(vars(parent))


def cell_name(filename: str) -> str | None:
    ipython = sys.modules.get("IPython")
    compiler = getattr(ipython.get_ipython(), "compile", None) if ipython else None
    number = getattr(compiler, "_filename_map", {}).get(filename)
    return None if number is None else f"Cell In[{number}]"


def file_name(filename: str, namespace: Namespace) -> str:
    """A file's name from the root that it was imported from, so that no machine's path is saved."""
    if cell := cell_name(filename):
        return cell
    if filename.startswith("<"):
        return filename
    package = namespace.get("__package__")
    depth = package.count(".") + 2 if package else 1
    return "/".join(filename.replace("\\", "/").split("/")[-depth:])


def source_file(namespace: Namespace, location: str) -> dict[str, str] | None:
    """The file of the module that declared something at `location`, unless that is a cell or a library."""
    path, name = namespace.get("__file__"), location.rpartition(":")[0]
    if not (isinstance(path, str) and path.endswith(".py")) or is_library(namespace):
        return None
    whole = os.path.abspath(path).replace("\\", "/")
    return (
        {"folder": whole.removesuffix(f"/{name}") or "/", "file": name}
        if whole.endswith(f"/{name}")
        else None
    )


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("pipelinexlab.")


def calling_frame() -> FrameType:
    """The nearest frame outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and is_ours(frame):
        frame = frame.f_back
    return frame


def caller() -> str:
    return _place(calling_frame())


def _place(frame: FrameType) -> str:
    return f"{file_name(frame.f_code.co_filename, frame.f_globals)}:{frame.f_lineno}"


class Scope:
    """Where a declaration was made, with the names that its string annotations can mean."""

    def __init__(self) -> None:
        frame = calling_frame()
        self.location = _place(frame)
        self.globals = frame.f_globals
        self.locals: Namespace = {}
        inner: FrameType | None = frame
        # A factory's annotations may name what the function around the factory defined.
        while inner and inner.f_globals is self.globals and inner.f_code.co_name != "<module>":
            self.locals = {**inner.f_locals, **self.locals}
            inner = inner.f_back
            if inner and not any(constant is frame.f_code for constant in inner.f_code.co_consts):
                break
            frame = inner or frame
