"""How each state looks. It always has a mark and a word, so that its colour is never needed."""

from __future__ import annotations

from typing import NamedTuple

from .markup import Markup, tag
from .parts import GREY, unbroken

# Mid tones, which stand out from both white and black.
GREEN, RED, AMBER, BLUE, VIOLET = "#2a9d58", "#e5484d", "#c27c0e", "#3b82f6", "#9a6cf0"

ENDED = ("succeeded", "failed", "cancelled", "indeterminate")


class Look(NamedTuple):
    mark: str
    colour: str


# The worst is first. An effect that may have happened needs a person more than a plain failure does.
_LOOKS = {
    "indeterminate": Look("?", AMBER),
    "failed": Look("✗", RED),
    "cancelled": Look("⊘", GREY),
    "awaiting approval": Look("‖", VIOLET),
    "running": Look("▸", BLUE),
    "queued": Look("○", GREY),
    "succeeded": Look("✓", GREEN),
}


def look(state: str) -> Look:
    return _LOOKS.get(state, _LOOKS["queued"])


def rank(state: str) -> int:
    """Sorts the worst state first."""
    return list(_LOOKS).index(state if state in _LOOKS else "queued")


def marked(state: str, words: str | None = None) -> Markup:
    """The state's mark, then its name or other `words`."""
    mark, colour = look(state)
    return unbroken(tag("b", mark, style=f"color:{colour}", aria_hidden="true"), " ", words or state)


def badge(state: str, words: str | None = None) -> Markup:
    colour = look(state).colour
    style = f"padding:1px 9px;border:1px solid {colour};border-radius:10px;background:{colour}1f"
    return tag("span", marked(state, words), style=f"display:inline-block;{style}")
