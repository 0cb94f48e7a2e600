"""A Batch's progress bar, in a notebook or on a terminal. Anywhere else there is none."""

from __future__ import annotations

import sys
from typing import Any

from .._values import Json

_WIDTH = 30


class ProgressBar:
    """It appears only when it is first shown, so a quick Batch leaves no trace."""

    def __init__(self) -> None:
        self._display: Any = None
        self._has_line = False

    def show(self, batch: Json) -> None:
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            from ._views import progress_html

            bundle = {"text/html": str(progress_html(batch)), "text/plain": _line(batch["counts"])}
            if self._display is None:
                self._display = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)
            else:
                self._display.update(bundle, raw=True)
        elif sys.stderr is not None and sys.stderr.isatty():
            print(f"\r{_line(batch['counts'])}\x1b[K", end="", file=sys.stderr, flush=True)
            self._has_line = True

    def close(self, batch: Json) -> None:
        if self._display is not None or self._has_line:
            self.show(batch)
        if self._has_line:
            print(file=sys.stderr)


def _line(counts: Json) -> str:
    ended = counts["cases"] - counts["unfinished"]
    filled, unsuccessful = _WIDTH * ended // counts["cases"], ended - counts["succeeded"]
    remark = f", {unsuccessful:,} did not succeed" if unsuccessful else ""
    remark += ", awaiting approval" if counts["awaitingApproval"] else ""
    return f"[{'#' * filled:-<{_WIDTH}}] {ended:,}/{counts['cases']:,} cases{remark}"
