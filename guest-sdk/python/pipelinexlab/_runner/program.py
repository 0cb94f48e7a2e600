"""Compiles a Function version once, and executes it, or a package's export, for each call."""

from __future__ import annotations

import builtins
import json
import linecache
import marshal
from _json import encode_basestring_ascii, make_encoder, make_scanner
from collections.abc import Iterator
from types import CodeType
from typing import Any

from .._source.builders import VOCABULARY
from .._source.definition import compile_definition
from .._values import Misfit, dumps
from . import literals, ports
from .exports import call_export
from .failure import GENERATED, Failure, from_exception
from .fitting import HELPERS

# Canonical int64 values are strings, so every number in the inputs is a float64.
_DECODER: Any = json.JSONDecoder(parse_int=float)
_scan = make_scanner(_DECODER)
_encode = make_encoder(None, repr, encode_basestring_ascii, None, ":", ",", False, False, False)

# Generated code finds our names among its builtins, so that a call need not copy them.
_BUILTINS = {**vars(builtins), **VOCABULARY, **HELPERS, **literals.NAMES}


def compile_program(request: bytes) -> bytes:
    """From JSON `{"descriptor", "source", "origins"}` to what `execute` takes. Runs no user code."""
    try:
        parts = json.loads(request)
        source, origins = parts["source"], parts.get("origins") or []
        if (source["schemaVersion"], source["language"]) != (1, "python"):
            raise ValueError("this Function's source was saved by a newer release")
        stored = source["code"]
        codes, texts = [], []
        for index, definition in enumerate(stored["definitions"]):
            file, line = origins[index] if index < len(origins) else (f"<definition {index}>", 1)
            codes.append(compile_definition(definition, file, line))
            texts.append((line, definition["text"]))
        call = ports.generate(parts["descriptor"], stored["positional"], stored["classes"])
        classes = ", ".join(f"{place!r}: {variable}" for place, variable in stored["classes"].items())
        text = "\n".join([*literals.folded(stored["script"]), f"classes = {{{classes}}}", call])
        main = compile(text, GENERATED, "exec", dont_inherit=True)
        # The texts stay one opaque object until a traceback needs them.
        return marshal.dumps((main, tuple(codes), marshal.dumps(texts)))
    except Exception as error:
        raise from_exception(error) from None


def execute(program: bytes, inputs: bytes, data: bytes, settings: bytes) -> tuple[bytes, bytes]:
    """Makes one call. Inputs and results are each a JSON object and the raw columns that it refers to."""
    codes: tuple[CodeType, ...] = ()
    texts: bytes | str = b""
    try:
        main, codes, texts = marshal.loads(program)
        given = _scan(inputs.decode().lstrip(), 0)[0]
        scope: dict[str, Any] = {"__builtins__": _BUILTINS, "code": codes, "given": given, "data": data}
        if main is None:
            call_export(scope, inputs, settings.strip() or b"{}", _scan)
        else:
            exec(main, scope)
        try:
            return "".join(_encode(scope["written"], 0)).encode(), scope.get("packed", b"")
        except ValueError:
            return _dumps_unusual(scope["written"]), scope.get("packed", b"")
    except Misfit as misfit:
        subject = f"result `{misfit.place()}`" if misfit.steps else "the return value"
        raise Failure("result", f"{subject} {misfit.problem}") from None
    except BaseException as error:
        # A package has its folder in place of texts, since its files are there to read.
        if isinstance(texts, str):
            raise from_exception(error, root=texts) from None
        raise from_exception(error, lambda code: _show(code, codes, texts)) from None


def _dumps_unusual(written: object) -> bytes:
    try:
        return dumps(written)
    except ValueError:
        raise Misfit("holds an integer of thousands of digits") from None


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _show(code: CodeType, codes: tuple[CodeType, ...], texts: bytes) -> None:
    """Puts the text of the definition that `code` is part of where `traceback` looks for it."""
    for index, definition in enumerate(codes):
        if any(inner is code for inner in _nested(definition)):
            line, text = marshal.loads(texts)[index]
            # A lambda was compiled behind a parenthesis, which moved its columns.
            text = f" {text}" if text.startswith("lambda") else text
            lines = ["\n"] * (line - 1) + [f"{part}\n" for part in text.split("\n")]
            linecache.cache[code.co_filename] = (len(text), None, lines, code.co_filename)
