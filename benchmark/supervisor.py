"""The supervisor of the home that PXLAB_HOME names."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def home(folder: Path) -> Iterator[None]:
    """Names another home for a while, and then stops its supervisor."""
    with mock.patch.dict(os.environ, PXLAB_HOME=str(folder)):
        try:
            yield
        finally:
            stop()


def pid() -> int:
    return int(json.loads(subprocess.check_output(["pxlab", "status", "--json"]))["pid"])


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid()}/status").read_text())[0]) * 1024 / 1e6


def resident() -> float:
    """Its memory now, in MB, with the pages of files that it has mapped."""
    return _megabytes("VmRSS")


def peak(*, reset: bool = False) -> float:
    """The most that it has been. A reset lowers that to what is in use now."""
    if reset:
        Path(f"/proc/{pid()}/clear_refs").write_text("5")
    return _megabytes("VmHWM")


def stop() -> None:
    subprocess.run(["pxlab", "stop"], check=False, capture_output=True)
