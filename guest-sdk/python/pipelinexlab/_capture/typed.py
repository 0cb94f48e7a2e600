"""Keeps source text that Python compiles and then forgets: `exec` strings, consoles and the classic REPL.

Nothing here is trusted. A text is used only if it compiles to the very code that is loaded.
"""

from __future__ import annotations

import codecs
import sys
from collections import deque
from contextlib import suppress
from typing import Any

_MOST_TEXTS = 4096
_LONGEST_TEXT = 1 << 20

# Each (file name, text) that was compiled, oldest first.
compiled: dict[tuple[str, str | bytes], None] = {}
# The lines that the classic REPL read.
entered: deque[str] = deque(maxlen=50_000)

_listening = False


def listen_natively() -> None:
    """The sandbox listens only while it evaluates a file, since a hook would slow every call."""
    if sys.platform == "wasi":
        return
    listen()
    interactive = sys.flags.interactive or hasattr(sys, "ps1")
    if interactive and sys.version_info < (3, 13) and "IPython" not in sys.modules:
        with suppress(AttributeError, LookupError, OSError, ValueError):
            _tap_standard_input()


def listen() -> None:
    global _listening
    if not _listening:
        _listening = True
        sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "compile" or len(arguments) != 2:
        return
    text, name = arguments
    if (
        type(text) in (str, bytes)
        and len(text) <= _LONGEST_TEXT
        and isinstance(name, str)
        and not name.startswith(("<px", "<unknown>"))
        and sys._getframe().f_back is not None
        and sys._getframe(1).f_globals.get("__name__") not in _GENERATORS
    ):
        key = name, text
        compiled.pop(key, None)
        compiled[key] = None
        if len(compiled) > _MOST_TEXTS:
            # Another thread may be at the same point, and an error here would fail its `compile`.
            with suppress(KeyError, RuntimeError):
                del compiled[next(iter(compiled))]


# These compile files, which can be read again, or code that is not the user's.
_GENERATORS = frozenset(
    {"importlib._bootstrap", "_frozen_importlib", "zipimport", "ast", "collections", "dataclasses", "typing"}
)


def _tap_standard_input() -> None:
    """Before 3.13 the REPL keeps no source, but it decodes each line with the codec of `sys.stdin`."""
    stream: Any = sys.stdin
    real = codecs.lookup(stream.encoding)
    name = "px_" + real.name.replace("-", "_")

    def decode(data: Any, errors: str = "strict") -> tuple[str, int]:
        text, size = real.decode(data, errors)
        entered.append(text.rstrip("\r\n"))
        return text, size

    tapped = codecs.CodecInfo(
        real.encode,
        decode,
        real.streamreader,
        real.streamwriter,
        real.incrementalencoder,
        real.incrementaldecoder,
        real.name,
    )
    codecs.register(lambda wanted: tapped if wanted == name else None)
    stream.reconfigure(encoding=name, errors=stream.errors)
