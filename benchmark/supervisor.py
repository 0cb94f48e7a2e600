"""The supervisor of the home that PXLAB_HOME names."""

import json
import re
import subprocess
from pathlib import Path


def peak(*, reset: bool = False) -> float:
    """Its memory, in MB. A reset lowers it to what is in use now."""
    process = Path("/proc", str(json.loads(subprocess.check_output(["pxlab", "status", "--json"]))["pid"]))
    if reset:
        (process / "clear_refs").write_text("5")
    return int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) * 1024 / 1e6


def stop() -> None:
    subprocess.run(["pxlab", "stop"], check=False, capture_output=True)
