"""A failure in the sandbox as data: its kind, and a traceback in the user's own files and lines."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from types import CodeType

from .._places import is_library, is_library_path, is_ours
from .absent import explain

# The file name of the code that we generate.
GENERATED = "<px program>"

_MOST_FRAMES = 60
_LONGEST_MESSAGE = 4_000
_LONGEST_TRACEBACK = 16_000

# With 32-bit sizes, CPython refuses a huge allocation in these words before it tries to make it.
_TOO_LARGE = ("index-sized integer", "C ssize_t", "too long", "byte string is too large")


class Failure(Exception):
    """`kind` is "raised", "result", "memory" or "refused"; a refusal's message is a JSON array."""

    def __init__(self, kind: str, message: str, traceback: str = "", location: str = "") -> None:
        super().__init__(kind, message, traceback, location)
        self.kind = kind
        self.message = message
        self.traceback = traceback
        self.location = location

    def __str__(self) -> str:
        return self.message


def from_exception(
    error: BaseException, prepare: Callable[[CodeType], None] | None = None, root: str = ""
) -> Failure:
    """`prepare` puts a frame's source in `linecache`; `root` is cut from the start of file names."""
    out_of_memory = isinstance(error, MemoryError) or (
        isinstance(error, OverflowError) and any(words in str(error) for words in _TOO_LARGE)
    )
    kind = "memory" if out_of_memory else "raised"
    try:
        if out_of_memory:
            # The frames' variables still hold what filled the memory.
            traceback.clear_frames(error.__traceback__)
        report = traceback.TracebackException(type(error), error, error.__traceback__, limit=0)
        location = _fill(report, error, prepare, root)
        text = "".join(report.format())
        return Failure(
            kind, _bounded(_message(error), _LONGEST_MESSAGE), _bounded(text, _LONGEST_TRACEBACK), location
        )
    except (MemoryError, RecursionError):
        return Failure(kind, type(error).__name__)


def _message(error: BaseException) -> str:
    try:
        text = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:
        text = "(its __str__ failed)"
    if isinstance(error, ModuleNotFoundError) and error.name:
        text = explain(error.name)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _bounded(text: str, longest: int) -> str:
    if len(text) > longest:
        half = longest // 2
        text = f"{text[:half]}\n[... {len(text) - longest} characters left out ...]\n{text[-half:]}"
    return text.encode(errors="backslashreplace").decode()


def _fill(
    report: traceback.TracebackException,
    error: BaseException,
    prepare: Callable[[CodeType], None] | None,
    root: str,
) -> str:
    """Gives the report and its causes their frames, and returns the innermost place in the user's code."""
    entries = []
    entry = error.__traceback__
    while entry:
        frame = entry.tb_frame
        if not (is_ours(frame) or frame.f_code.co_filename.startswith((GENERATED, "<frozen importlib"))):
            entries.append(entry)
        entry = entry.tb_next
    if len(entries) > _MOST_FRAMES:
        del entries[_MOST_FRAMES // 2 : -_MOST_FRAMES // 2]
    location = ""
    for entry in entries:
        if prepare:
            prepare(entry.tb_frame.f_code)
        # One at a time, since two definitions on one line each have their own text for it.
        summary = traceback.extract_tb(entry, limit=1)[0]
        if not is_library_path(summary.filename) and not is_library(entry.tb_frame.f_globals):
            summary.filename = summary.filename.removeprefix(root)
            location = f"{summary.filename}:{summary.lineno}"
        report.stack.append(summary)
    if isinstance(error, SyntaxError) and error.filename and root and error.filename.startswith(root):
        report.filename = error.filename.removeprefix(root)
        location = f"{report.filename}:{error.lineno or 1}"
    linked = [(report.__cause__, error.__cause__), (report.__context__, error.__context__)]
    if grouped := getattr(report, "exceptions", None):
        linked += zip(grouped, getattr(error, "exceptions", ()), strict=False)
    for inner_report, inner in linked:
        if inner_report is not None and inner is not None:
            _fill(inner_report, inner, prepare, root)
    return location
