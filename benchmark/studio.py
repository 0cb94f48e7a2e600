"""A large Flow on Studio's canvas: how soon it can be used, and the frames while a Node is dragged."""

import time
from itertools import pairwise
from pathlib import Path

from browser import SMOOTH_SECONDS, opened
from findings import Findings, Times
from playwright.sync_api import Page

from pipelinexlab import px

NODES, ROWS = 500, 20
OPENINGS, MOVES = 5, 120
USABLE_SECONDS = 1.0

# In the page, since asking from outside adds its own delays. The next frame begins once this is painted.
WATCH = """
window.usable = new Promise((resolve) => {
  const look = () => document.querySelector(".react-flow__edge") && document.querySelector(".flow-card")
    ? requestAnimationFrame(() => resolve(performance.now()))
    : requestAnimationFrame(look);
  look();
});
"""
RECORD = """() => {
  window.frames_ = [];
  const note = (at) => { frames_.push(at); window.noting = requestAnimationFrame(note); };
  requestAnimationFrame(note);
}"""


@px.function(key="mean")
def mean(a: float, b: float) -> float:
    return (a + b) / 2


def lattice() -> px.Flow:
    """Each Node reads two of the column before it. None has a position, so opening it includes its layout."""
    flow = px.Flow("lattice")
    x = flow.input("x", float)
    column = [flow.node(f"n_0_{row}", mean, inputs={"a": x, "b": x}) for row in range(ROWS)]
    for n in range(1, NODES // ROWS):
        pairs = enumerate(pairwise([*column, column[-1]]))
        column = [flow.node(f"n_{n}_{row}", mean, inputs={"a": a, "b": b}) for row, (a, b) in pairs]
    flow.result("out", column[0])
    return flow


def _opening(page: Page) -> float:
    page.reload()
    return float(page.evaluate("window.usable")) / 1000


def _drag(page: Page) -> Times:
    """The time between frames, while the pointer moves as often as the page takes it."""
    box = page.locator('[data-id="step:n_1_2"] .flow-card-head').bounding_box()
    assert box
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 5, y + 5, steps=3)
    page.evaluate(RECORD)
    page.mouse.move(x + 245, y + 125, steps=MOVES)
    frames = page.evaluate("cancelAnimationFrame(noting), frames_")
    page.mouse.up()
    page.get_by_text("1 unsaved change").wait_for()
    page.get_by_role("button", name="Undo").click()
    return Times.of([(after - before) / 1000 for before, after in pairwise(frames)])


def _told(what: str, seconds: float, target: float) -> str:
    return f"{what} The target is {1000 * target:,.0f} ms{', missed' if seconds > target else ''}."


def canvas(_: Path, __: Path) -> Findings:
    px.Client().save(lattice())
    with opened("flows/lattice", WATCH) as page:
        first = float(page.evaluate("window.usable")) / 1000
        usual = Times.of([_opening(page) for _ in range(OPENINGS)]).p50
        yield _told(
            f"A Flow of {NODES} Nodes is on the canvas {1000 * usual:,.0f} ms after its page is asked for, "
            f"or {1000 * first:,.0f} ms in a browser that has just started.",
            usual,
            USABLE_SECONDS,
        )
        for sight in "At the size that it opens with", f"With all {NODES} in sight":
            frames = _drag(page)
            yield _told(
                f"{sight}, a frame takes {1000 * frames.p50:.0f} ms while a Node is dragged, "
                f"and {1000 * frames.p95:.0f} ms at the 95th percentile.",
                frames.p95,
                SMOOTH_SECONDS,
            )
            page.get_by_role("button", name="Fit to the window").click()
            time.sleep(1)
