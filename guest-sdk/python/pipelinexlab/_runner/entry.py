"""The two functions that the interpreter's WebAssembly exports call.

The interpreter imports this before the standard library has bytecode, so it imports the rest late.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

    # A `result<values, failure>` of `wit/world.wit`, member by member.
    Reply = tuple[int, bytes, bytes] | tuple[int, bytes, bytes, bytes, int]

_FAILURE_KINDS = ("raised", "result", "memory", "refused")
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
    "pipelinexlab._runner.package",
    "pipelinexlab._runner.program",
    "pipelinexlab.px",
    "re",
    "typing",
    "urllib.parse",
)
# Room for a small call's objects, since growing the memory costs more than the call.
_SPARE_HEAP_BYTES = 1 << 20
# The flags and source hash of PEP 552, for bytecode that is never compared with its source.
_UNCHECKED = b"\x01" + bytes(11)

# Only in an image that holds `random`.
_generators: "ModuleType | None" = None
_execute: "Callable[[bytes, bytes, bytes, bytes], tuple[bytes, bytes]]"


def execute(program: bytes, inputs: bytes, data: bytes, settings: bytes) -> "Reply":
    if _generators:
        _generators.seed(program)
    try:
        results = _execute(program, inputs, data, settings)
    except Exception as error:
        return _failed(error)
    if _generators:
        _generators.settle()
    return 0, *results


def prepare(task: bytes, request: bytes) -> "Reply":
    try:
        if task == b"preload":
            return 0, _preload(request), b""
        if task == b"precompile":
            return 0, _precompile(request), b""
        return 0, *_work(task, request)
    except Exception as error:
        return _failed(error)


def _work(task: bytes, request: bytes) -> tuple[bytes, bytes]:
    """A task's JSON or text, and the program that it made, if any."""
    from . import describe, package, program

    if task == b"compile":
        return b"", program.compile_program(request)
    if task == b"compile-export":
        return package.compile_export(request)
    if task == b"describe":
        return describe.describe_file(request), b""
    if task == b"describe-package":
        return package.describe_package(request), b""
    from .stubs import make_stub

    return make_stub(request), b""


def _failed(error: Exception) -> "Reply":
    from .failure import Failure

    if not isinstance(error, Failure):
        raise error
    message, traceback, location = (
        text.encode(errors="backslashreplace") for text in (error.message, error.traceback, error.location)
    )
    return 1, message, traceback, location, _FAILURE_KINDS.index(error.kind)


def _preload(request: bytes) -> bytes:
    """Imports modules for an image, and returns the names of all that it will hold."""
    global _execute, _generators
    import contextlib
    import gc
    import importlib
    import json
    import os

    gc.unfreeze()
    for name in _ALWAYS_LOADED:
        importlib.import_module(name)
    _execute = importlib.import_module("pipelinexlab._runner.program").execute
    for name in json.loads(request):
        # The Function's own import reports the fault, at its own line.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    os.chdir("/tmp")
    gc.collect()
    if "random" in sys.modules:
        _generators = importlib.import_module("pipelinexlab._runner.generators")
        _generators.find()
    modules = json.dumps(sorted(sys.modules)).encode()
    bytes(_SPARE_HEAP_BYTES)
    # A collection then visits only a call's own objects, and dirties none of the image's pages.
    gc.freeze()
    return modules


def _precompile(request: bytes) -> bytes:
    """Writes the bytecode of one share of the library, into a writable view of the same folder."""
    import json
    import marshal
    import os
    from importlib.util import MAGIC_NUMBER, cache_from_source

    options = json.loads(request)
    sources = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(sys.prefix + "/lib")
        for name in names
        if name.endswith(".py")
    )
    for source in sources[options["shard"] :: options["shards"]]:
        with open(source, "rb") as file:
            code = compile(file.read(), source, "exec", dont_inherit=True)
        target = options["out"] + cache_from_source(source).removeprefix(sys.prefix)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        # `py_compile` takes one short write for a failure, and WASI's are short.
        with open(target, "wb") as file:
            file.write(MAGIC_NUMBER + _UNCHECKED + marshal.dumps(code))
    return b""
