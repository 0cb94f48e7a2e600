"""The two functions that the interpreter's WebAssembly exports call.

The interpreter imports this before the standard library has bytecode, so it imports the rest late.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

    # A `result<values, failure>` of `wit/world.wit`, member by member.
    Reply = tuple[int, bytes, bytes] | tuple[int, bytes, bytes, bytes, int]

_FAILURE_KINDS = ("raised", "result", "memory", "refused")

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
        if task == b"precompile":
            from .preload import precompile

            return 0, precompile(request), b""
        return 0, *_work(task, request)
    except Exception as error:
        return _failed(error)


def _work(task: bytes, request: bytes) -> tuple[bytes, bytes]:
    """A task's JSON or text, and the program that it made, if any."""
    global _execute, _generators
    from . import describe, imports, package, preload, program

    if task == b"preload":
        _execute = program.execute
        modules, _generators = preload.preload(request)
        return modules, b""
    if task == b"compile":
        return imports.of_function(request), program.compile_program(request)
    if task == b"scan":
        return imports.of_file(request), b""
    if task == b"compile-export":
        return package.compile_export(request)
    if task == b"describe":
        return describe.describe_file(request), b""
    if task == b"describe-package":
        return package.describe_package(request), b""
    if task == b"edit":
        from .._editing.task import edit_source

        return edit_source(request), b""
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
