"""Rewrites the profile of CPython's calls. Run it when CPython or `routines.wat` changes."""

import bisect
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROFILE = HERE.parent / "crates/pxflow-sandbox/build/tuning/profile.txt"
LEAST_COUNT = 1000
HEADING = f"""\
# Made by scripts/profile_interpreter.py, from scripts/training.py. Counts under {LEAST_COUNT} are left out.
# A line has a function's name, how often it was entered, and then a count for each instruction that is
# a call (PLACE) or a call through the table (PLACE:FUNCTION).
"""


def write_profile(legend_file: Path, counted: str) -> None:
    legend = json.loads(legend_file.read_text())
    starts = [start for start, _ in legend["starts"]]
    entries: dict[str, int] = {}
    sites: dict[str, list[str]] = defaultdict(list)
    for site, outcome, count in sorted(json.loads(counted), key=lambda entry: (entry[0], -entry[2])):
        index = bisect.bisect(starts, site) - 1
        (start, name), rounded = legend["starts"][index], int(float(f"{count:.2g}"))
        if starts[index + 1 : index + 2] == [site + 1]:
            entries[name] = rounded
        elif count >= LEAST_COUNT:
            sites[name].append(f"{site - start}:{legend['outcomes'][outcome]}".rstrip(":") + f"={rounded}")
    lines = (
        " ".join([name, str(count), *sites[name]])
        for name, count in sorted(entries.items())
        if count >= LEAST_COUNT or sites[name]
    )
    PROFILE.write_text(HEADING + "\n".join(lines) + "\n")


def main(folder: Path) -> None:
    legend = folder / "legend.json"
    os.environ.update(
        PXLAB_PROFILE_LEGEND=str(legend), PXLAB_HOME=str(folder / "home"), PXLAB_CACHE=str(folder / "cache")
    )
    pxlab = ["cargo", "run", "--quiet", "--manifest-path", str(HERE.parent / "Cargo.toml"), "--"]
    try:
        run = json.loads(subprocess.check_output([*pxlab, "run", HERE / "training.py", "--json"]))
    finally:
        subprocess.run([*pxlab, "stop"], check=True)
    write_profile(legend, run["results"]["counts"]["value"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
