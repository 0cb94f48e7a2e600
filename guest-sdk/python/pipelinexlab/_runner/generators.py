"""The random generators that an image froze. Each call seeds them anew, and owns up to any draw from one.

The host reuses the result of a call that asked it for no randomness. A draw asks nothing, so we ask for it.
"""

from __future__ import annotations

import functools
import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from random import Random

# The host puts this many random bytes after each program.
_SEED_BYTES = 32

_frozen: list[Random] = []
# By id, those that still have our seed, and that seed.
_unseeded: dict[int, tuple[Random, int]] = {}


def find() -> None:
    """Called as an image is made."""
    random = sys.modules["random"]
    if not _frozen:
        for name in ("seed", "setstate", "getstate"):
            setattr(random.Random, name, _watched(getattr(random.Random, name), reveals=name == "getstate"))
            setattr(random, name, getattr(random._inst, name))
    _frozen[:] = [
        item
        for item in gc.get_objects()
        if issubclass(type(item), random.Random) and not isinstance(item, random.SystemRandom)
    ]


def seed(program: bytes) -> None:
    for index, generator in enumerate(_frozen):
        number = int.from_bytes(program[-_SEED_BYTES:], "little") + index
        generator.seed(number)
        _unseeded[id(generator)] = generator, number


def settle() -> None:
    for key in list(_unseeded):
        _release(key)


def _release(key: int, reveals: bool = False) -> None:
    generator, number = _unseeded.pop(key)
    # A generator that is where its seed left it gives the seed's first numbers.
    if not reveals:
        following = generator.getrandbits(64)
        generator.seed(number)
        reveals = following != generator.getrandbits(64)
    if reveals:
        os.urandom(1)


def _watched(method: Callable[..., Any], reveals: bool) -> Callable[..., Any]:
    @functools.wraps(method)
    def watched(generator: Random, *arguments: Any, **keywords: Any) -> Any:
        if id(generator) in _unseeded:
            _release(id(generator), reveals)
        return method(generator, *arguments, **keywords)

    return watched
