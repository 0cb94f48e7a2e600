"""Makes a pure wheel of one whose native code only speeds it up. It reads the source, and runs none."""

import ast
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

_NATIVE = re.compile(r"\.so(\.\d+)*$")
_CATCHES = re.compile(r"\b(ImportError|ModuleNotFoundError|Exception)\b")


def _falls_back(handler: ast.ExceptHandler) -> bool:
    is_caught = handler.type is None or _CATCHES.search(ast.unparse(handler.type))
    return bool(is_caught) and not any(isinstance(node, ast.Raise) for node in ast.walk(handler))


def _imports(node: ast.AST, name: str, is_guarded: bool = False) -> Iterator[bool]:
    """For each import of a module with this last name, whether the code goes on without it."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        paths = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
        if any(name in path.split(".") for path in paths):
            yield is_guarded
    tried = node.body if isinstance(node, ast.Try) and any(map(_falls_back, node.handlers)) else []
    for child in ast.iter_child_nodes(node):
        yield from _imports(child, name, is_guarded or child in tried)


def _is_optional(file: str, sources: dict[str, bytes]) -> bool:
    folder, slash, base = file.rpartition("/")
    name = base.partition(".")[0]
    if f"{folder}{slash}{name}.py" in sources:
        return True
    try:
        trees = [ast.parse(source) for source in sources.values() if name.encode() in source]
    except (SyntaxError, ValueError):
        return False
    return {is_guarded for tree in trees for is_guarded in _imports(tree, name)} == {True}


def strip(wheel: Path, pure: Path) -> bool:
    """Writes `pure`, the same bytes each time, if the wheel has a fallback for every native module."""
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        sources = {name: archive.read(name) for name in names if name.endswith(".py")}
        native = set(filter(_NATIVE.search, names))
        # With none, it is for one platform because it holds a program.
        if not native or not all(_is_optional(file, sources) for file in native):
            return False
        with zipfile.ZipFile(pure, "w") as copy:
            for name in sorted(set(names) - native):
                entry = zipfile.ZipInfo(name)
                entry.create_system = 3
                copy.writestr(entry, archive.read(name))
    return True
