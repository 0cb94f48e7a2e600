"""Makes an interpreter ready to be saved as an image, and writes the bytecode that it imports."""

from __future__ import annotations

import gc
import json
import marshal
import os
import re
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from importlib.util import MAGIC_NUMBER, cache_from_source
from types import ModuleType

# Where the host shows an environment's wheels.
SITE = "/site-packages"

# Most Functions need no more than these, so most share one image.
_ALWAYS_LOADED = (
    "cmath",
    "collections",
    "dataclasses",
    "datetime",
    "decimal",
    "enum",
    "functools",
    "hashlib",
    "itertools",
    "math",
    "pathlib",
    "pipelinexlab._runner.describe",
    "pipelinexlab._runner.imports",
    "pipelinexlab._runner.package",
    "pipelinexlab._runner.program",
    "pipelinexlab.px",
    "re",
    "typing",
    "unicodedata",
    "urllib.parse",
)
# What a library imports only once it is used, which would be in every call.
_USED_BY = {
    "matplotlib.figure": ("matplotlib.backends.backend_agg", "PIL.PngImagePlugin"),
    "pandas": ("pandas.core.methods.to_dict", "pandas.core.reshape.reshape", "pandas.io.formats.format"),
}
_LATE_IMPORT = re.compile(rb"    (from|import) ((?:numpy|scipy)\b[\w.]*)(?: import (\w+))?")
# Room for a small call's objects, since growing the memory costs more than the call.
_SPARE_HEAP_BYTES = 1 << 20
# New containers between collections, each of which may mark all that the call has built.
_YOUNG_OBJECTS = 20_000
# The flags and source hash of PEP 552, for bytecode that is never compared with its source.
_UNCHECKED = b"\x01" + bytes(11)


def preload(request: bytes) -> tuple[bytes, ModuleType | None]:
    """Imports modules. Returns the names of all in the image, and what looks after its generators."""
    gc.unfreeze()
    if SITE not in sys.path:
        sys.path.append(SITE)
        # WASI has no users, but libraries that look for their folders ask all the same.
        os.getuid = os.geteuid = lambda: 0
        import_module("pipelinexlab._runner.rehearsal").rehearse()
    for name in _ALWAYS_LOADED:
        import_module(name)
    has_site = os.path.isdir(SITE)
    if has_site:
        import_module("pipelinexlab._runner.generators").watch()
    for name in json.loads(request):
        _load(name)
    for name in _late_imports() if has_site else ():
        _load(name)
    if numpy := sys.modules.get("numpy"):
        # BLAS clears a buffer of many megabytes on its first use.
        numpy.linalg.solve(numpy.eye(2) @ numpy.eye(2), [1, 1])
    for name in (name for user, names in _USED_BY.items() if user in sys.modules for name in names):
        _load(name)
    if not has_site:
        # A call that starts from this image may have one.
        sys.path_importer_cache.pop(SITE, None)
    os.chdir("/tmp")
    gc.collect()
    generators = import_module("pipelinexlab._runner.generators") if "random" in sys.modules else None
    if generators:
        generators.find()
    modules = json.dumps(sorted(sys.modules)).encode()
    bytes(_SPARE_HEAP_BYTES)
    # A collection then visits only a call's own objects, and dirties none of the image's pages.
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    return modules, generators


def _late_imports() -> list[str]:
    """The parts of numpy and scipy that the wheels' loaded modules import only inside their functions."""
    files = (
        vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is ModuleType
    )
    found = set()
    for file in (file for file in files if isinstance(file, str) and file.startswith(SITE)):
        with suppress(OSError), open(file, "rb") as source:
            for verb, module, member in _LATE_IMPORT.findall(source.read()):
                found.add((b"%s.%s" % (module, member) if verb == b"from" and member else module).decode())
    return sorted(found)


def _load(name: str) -> None:
    """As `from a import b` does, so that a module never takes the place of something else with its name."""
    parent, _, child = name.rpartition(".")
    # The Function's own import reports the fault, at its own line.
    with suppress(Exception):
        __import__(parent or child, fromlist=[child] if parent else [])


def precompile(request: bytes) -> bytes:
    """Writes the bytecode of one share of the sources in a folder."""
    options = json.loads(request)
    sources = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(options["folder"])
        for name in names
        if name.endswith(".py")
    )
    warnings.simplefilter("ignore")
    for source in sources[options["shard"] :: options["shards"]]:
        seen_at = options["seenAt"] + source.removeprefix(options["folder"])
        # A wheel may hold files that are never imported, and an import reports one that is broken.
        with suppress(SyntaxError, ValueError, RecursionError):
            with open(source, "rb") as file:
                code = compile(file.read(), seen_at, "exec", dont_inherit=True)
            os.makedirs(os.path.dirname(cache_from_source(source)), exist_ok=True)
            # `py_compile` takes one short write for a failure, and WASI's are short.
            with open(cache_from_source(source), "wb") as file:
                file.write(MAGIC_NUMBER + _UNCHECKED + marshal.dumps(code))
    return b""
