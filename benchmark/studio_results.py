"""A large table on a Run's page: how much of it is fetched, and the frames while it is scrolled."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import flows
from browser import SMOOTH_SECONDS, opened
from findings import Findings, Times
from playwright.sync_api import Page

from pipelinexlab import px

ROWS, ROW_PIXELS = 100_000, 30

# In the page, since asking from outside adds its own delays. A row that is in view but not yet read is blank.
SCROLL = """async (tops) => {
  const nextFrame = () => new Promise(requestAnimationFrame);
  const isBlank = () => {
    const grid = document.querySelector(".value-grid");
    if (!grid) return true;
    const { top, bottom } = grid.getBoundingClientRect();
    const blanks = [...grid.querySelectorAll("tr:has(.value-pending)")];
    return blanks.map((row) => row.getBoundingClientRect()).some((it) => it.bottom > top && it.top < bottom);
  };
  const frames = [await nextFrame()];
  let blank = 0;
  for (const top of tops) {
    document.querySelector(".value-grid").scrollTop = top;
    frames.push(await nextFrame());
    blank += isBlank();
  }
  const stopped = performance.now();
  do await nextFrame(); while (isBlank());
  return [frames, blank, stopped, performance.now()];
}"""
FETCHED = """() => performance.getEntriesByType("resource")
  .filter((entry) => entry.name.includes("/results/") && entry.decodedBodySize)
  .map((entry) => [entry.name, entry.decodedBodySize])"""


class Scrolled(NamedTuple):
    frames: Times
    blank_frames: int
    seconds_to_fill: float


def _scroll(page: Page, tops: Sequence[int]) -> Scrolled:
    """To one of `tops` in each frame."""
    frames, blank, stopped, filled = page.evaluate(SCROLL, list(tops))
    return Scrolled(Times.of([(b - a) / 1000 for a, b in pairwise(frames)]), blank, (filled - stopped) / 1000)


def _fetched(page: Page) -> str:
    """Since it was last asked."""
    pages = page.evaluate(FETCHED)
    page.evaluate("() => performance.clearResourceTimings()")
    rows = sum(int(parse_qs(urlsplit(url).query)["limit"][0]) for url, _ in pages)
    return f"{rows:,} rows ({sum(size for _, size in pages) / 1000:,.0f} kB)"


def _frames(frames: Times) -> str:
    verdict = "a miss of" if frames.p95 > SMOOTH_SECONDS else "within"
    return (
        f"a frame takes {1000 * frames.p50:.0f} ms, and {1000 * frames.p95:.0f} ms at the 95th percentile, "
        f"{verdict} the target of {1000 * SMOOTH_SECONDS:.0f} ms"
    )


def scrolling(_: Path, __: Path) -> Findings:
    flow = px.Flow("members")
    flow.result("out", flow.node("make", flows.make_members, inputs={"n": ROWS}))
    run = px.Client().run(flow)
    run.wait()
    with opened(f"runs/{run.ref}") as page:
        shown = page.evaluate(SCROLL, [])[-1]
        yield (
            f"A result of {ROWS:,} rows is on its Run's page after {shown:,.0f} ms, in a browser that has "
            f"just started, which has then fetched {_fetched(page)}."
        )
        wheel = _scroll(page, range(0, 300 * 4 * ROW_PIXELS, 4 * ROW_PIXELS))
        yield (
            f"Scrolled by 4 rows a frame, {_frames(wheel.frames)}. Passing 1,200 rows fetches "
            f"{_fetched(page)}, and {wheel.blank_frames} of {wheel.frames.samples} frames have a blank row."
        )
        drag = _scroll(page, [ROWS * ROW_PIXELS * step // 120 for step in range(1, 121)])
        yield (
            f"Dragged to its end in 120 frames, {_frames(drag.frames)}. That fetches {_fetched(page)}, "
            f"and the last rows are there {1000 * drag.seconds_to_fill:.0f} ms after it stops."
        )
