"""Writes findings into docs/performance.md and its chart.

`figures.json` keeps the last findings of each part, so that measuring one part again leaves the others.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chart
from findings import Finding, Row, Size, Times
from tables import markdown

HERE = Path(__file__).resolve().parent
KEPT, PAGE, CHART = HERE / "figures.json", HERE / "../docs/performance.md", HERE / "../docs/performance.svg"
# It names parts, for what they found that has no target; or `targets`, for all that has one.
BLOCK = re.compile(r"(<!-- figures: ([a-z ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _revived(kept: Any) -> Finding:
    match kept:
        case [measure, peer, target, ours, theirs]:
            return Row(measure, peer, target, Times(*ours), Times(*theirs))
        case [measure, megabytes, target]:
            return Size(measure, megabytes, target)
    return str(kept)


def _has_target(found: Finding) -> bool:
    return not isinstance(found, str) and found.target is not None


def publish(latest: str, measured: Sequence[Finding], order: Sequence[str]) -> None:
    kept = {part: list(map(_revived, found)) for part, found in json.loads(KEPT.read_text()).items()}
    parts = {part: measured if part == latest else kept.get(part, []) for part in order}
    KEPT.write_text(json.dumps(parts, indent=1) + "\n")

    targets = [found for findings in parts.values() for found in findings if _has_target(found)]

    def filled(block: re.Match[str]) -> str:
        names = block[2].split()
        if names == ["targets"]:
            shown = targets
        else:
            shown = [found for name in names for found in parts[name] if not _has_target(found)]
        return f"{block[1]}\n{markdown(shown)}\n\n{block[3]}"

    PAGE.write_text(BLOCK.sub(filled, PAGE.read_text()))
    if rows := [found for found in targets if isinstance(found, Row)]:
        chart.draw(rows, CHART)
