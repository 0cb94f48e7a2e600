"""What a call asks of its host: secrets and progress. Natively there are stand-ins, for debugging."""

from __future__ import annotations

import os
import sys
from typing import Any


def host() -> Any:
    """None outside the sandbox."""
    return sys.modules.get("_pipelinexlab_host")


def secret(name: str) -> str:
    """The value of a declared and granted `secret:NAME`. Natively, of `PXLAB_SECRET_<NAME>`."""
    if sandbox := host():
        refused, text = sandbox.secret(name.encode())
        if refused:
            raise PermissionError(text.decode())
        return str(text.decode())
    variable = f"PXLAB_SECRET_{name.upper()}"
    if variable not in os.environ:
        raise PermissionError(f"a native call reads the secret `{name}` from {variable}, which is not set")
    return os.environ[variable]


def progress(fraction: float, message: str = "") -> None:
    """Says how far the call has come, from 0 to 1. Only the latest report is kept."""
    fraction, text = float(fraction), str(message).encode(errors="replace")
    if sandbox := host():
        sandbox.progress(fraction, text)
