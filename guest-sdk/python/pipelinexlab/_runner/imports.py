"""Finds, without running it, which modules some code may import, so that an image can hold them."""

from __future__ import annotations

import ast
import json
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress

from .._capture.names import bound_name, dotted
from .._values import dumps

# Ours is in every image, and the rest act when they are imported.
NEVER_PRELOADED = ("pipelinexlab", "__future__", "__main__", "antigravity", "this")


def imported(tree: ast.AST, package: Sequence[str] = ()) -> Iterator[tuple[str, bool]]:
    """Each name that a module in `package` imports or reaches, and whether that is certainly a module's."""
    meanings: dict[str, str] = {}
    uses = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, True) for alias in node.names)
            meanings |= {bound_name(one): one.name if one.asname else bound_name(one) for one in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package):
            base = package[: len(package) + 1 - node.level] if node.level else []
            module = ".".join(filter(None, [*base, node.module]))
            yield module, True
            members = {bound_name(one): f"{module}.{one.name}" for one in node.names if one.name != "*"}
            yield from ((name, False) for name in members.values())
            meanings |= members
        elif isinstance(node, ast.Attribute) and (chain := dotted(node)):
            uses.append(chain)
    # numpy and scipy import a submodule when it is first named.
    yield from ((".".join([meanings[first], *rest]), False) for first, *rest in uses if first in meanings)


def may_be_module(name: str) -> bool:
    """Leaving out what is not a module lets more code share an image."""
    paths = (os.path.join(folder, *name.split(".")) for folder in sys.path)
    return any(os.path.exists(path + ending) for path in paths for ending in ("", ".py", ".pyc"))


def _is_third_party(name: str) -> bool:
    top = name.partition(".")[0]
    return top not in sys.stdlib_module_names and top not in NEVER_PRELOADED


def _parsed(source: str | bytes) -> ast.AST:
    # Whatever is wrong with it is reported when it is compiled.
    with suppress(SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source)
    return ast.Pass()


def of_function(request: bytes) -> bytes:
    """From a Function version's JSON to a list. Capture sees only `scipy` in `from scipy import stats`."""
    source = json.loads(request)["source"]
    found = set(source["imports"])
    if any(map(_is_third_party, found)):
        texts = (definition["text"] for definition in source["code"]["definitions"])
        # A method's text is indented.
        trees = (_parsed(f"if 1:\n{text}" if text[:1].isspace() else text) for text in texts)
        names = {name for tree in trees for name, _ in imported(tree)}
        found |= {name for name in names if _is_third_party(name) and may_be_module(name)}
    return dumps(sorted(found))


def of_file(request: bytes) -> bytes:
    """From JSON `{"folder", "file"}` to what the file and its neighbours may import from third parties."""
    parts = json.loads(request)
    folder, found, seen, pending = parts["folder"], set(), set(), [parts["file"]]
    while pending:
        file = pending.pop()
        if file in seen or not os.path.isfile(path := os.path.join(folder, file)):
            continue
        seen.add(file)
        with open(path, "rb") as stream:
            tree = _parsed(stream.read())
        for name, is_certain in imported(tree, file.split("/")[:-1]):
            steps = name.split(".")
            stems = ["/".join(steps[: length + 1]) for length in range(len(steps))]
            own = [stem + ending for stem in stems for ending in (".py", "/__init__.py")]
            if any(os.path.isfile(os.path.join(folder, one)) for one in own):
                pending += own
            elif _is_third_party(name) and (is_certain or may_be_module(name)):
                found.add(name)
    return dumps(sorted(found))
