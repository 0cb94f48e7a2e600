"""Finds the `pxlab` program that was installed with this package, which is also the supervisor."""

from __future__ import annotations

import os
import sysconfig
from functools import cache

from .._errors import refusal

_NAME = "pxlab.exe" if os.name == "nt" else "pxlab"


@cache
def program() -> str:
    """Never from PATH, where it could be another release."""
    package = os.path.dirname(os.path.dirname(__file__))
    if os.path.dirname(package) == sysconfig.get_path("platlib"):
        usual = os.path.join(sysconfig.get_path("scripts"), _NAME)
        if os.path.isfile(usual):
            return usual
    # The installer's record covers `--user` and the rest, but is slow to import.
    from importlib.metadata import distributions

    for distribution in distributions(name="pipelinexlab", path=[os.path.dirname(package)]):
        recorded = [str(file.locate()) for file in distribution.files or () if file.name == _NAME]
        # `pip install --target` moves the program after recording it.
        for path in [*recorded, os.path.join(os.path.dirname(package), "bin", _NAME)]:
            if os.path.isfile(path):
                return path
    raise refusal(
        "PX_EXECUTION_INFRASTRUCTURE_FAILED",
        "the `pxlab` program that belongs to this package is missing",
        help="install the package again",
    )
