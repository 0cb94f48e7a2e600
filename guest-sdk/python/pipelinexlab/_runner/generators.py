"""The random generators that an image froze. Each call seeds them anew, and owns up to any draw from one.

The host reuses the result of a call that asked it for no randomness. A draw asks nothing, so we ask for it.
"""

from __future__ import annotations

import functools
import gc
import os
import random
import sys
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

# The host puts this many random bytes after each program.
_SEED_BYTES = 32
# Seeds that people choose are shorter than this, and numpy's own have 128 bits.
_CHOSEN_BITS = 96

# By id: each generator with what seeds it.
_frozen: dict[int, tuple[Any, Callable[[Any, bytes], Callable[[], object]]]] = {}
# Those that a library has seeded itself, and so means to be the same every time.
_chosen: WeakSet[Any] = WeakSet()
# By id: those that still have our seed, that seed, and what draws from each.
_unseeded: dict[int, tuple[bytes, Callable[[], object]]] = {}


def _seed_python(generator: random.Random, entropy: bytes) -> Callable[[], object]:
    super(random.Random, generator).seed(int.from_bytes(entropy, "little"))
    return lambda: generator.getrandbits(64)


def _seed_legacy(state: Any, entropy: bytes) -> Callable[[], object]:
    state.seed(sys.modules["numpy"].frombuffer(entropy, "u4"))
    return lambda: state.bytes(8)


def _seed_bits(bits: Any, entropy: bytes) -> Callable[[], object]:
    bits.state = type(bits)(int.from_bytes(entropy, "little")).state
    return lambda: bits.random_raw()


def watch() -> None:
    """From now on, sees who seeds a generator or looks at its state."""
    if not hasattr(random.Random.seed, "__wrapped__"):
        for name in ("seed", "setstate", "getstate"):
            setattr(random.Random, name, _watched(getattr(random.Random, name), name))
            setattr(random, name, getattr(random._inst, name))


def find() -> None:
    """Called as an image is made."""
    watch()
    objects = gc.get_objects()
    for item in objects:
        is_ours = issubclass(type(item), random.Random) and not issubclass(type(item), random.SystemRandom)
        if is_ours and item not in _chosen:
            _frozen[id(item)] = item, _seed_python
    if numpy := sys.modules.get("numpy.random"):
        shared = numpy.mtrand._rand
        _frozen[id(shared)] = shared, _seed_legacy
        for name in ("seed", "set_state", "get_state"):
            setattr(numpy, name, _watched(getattr(numpy, name), name, shared))
        for item in objects:
            if issubclass(type(item), numpy.BitGenerator) and item is not shared._bit_generator:
                entropy = getattr(item.seed_seq, "entropy", None)
                if isinstance(entropy, int) and entropy >> _CHOSEN_BITS:
                    _frozen[id(item)] = item, _seed_bits


def seed(program: bytes) -> None:
    for index, (key, (generator, give)) in enumerate(_frozen.items()):
        entropy = program[-_SEED_BYTES:] + index.to_bytes(4, "little")
        _unseeded[key] = entropy, give(generator, entropy)


def settle() -> None:
    for key in list(_unseeded):
        _release(key, reveals=False)


def _release(key: int, reveals: bool) -> None:
    (generator, give), (entropy, draw) = _frozen[key], _unseeded.pop(key)
    # A generator that is where its seed left it gives the seed's first numbers.
    if reveals or draw() != give(generator, entropy)():
        os.urandom(1)


def _watched(method: Callable[..., Any], name: str, owner: object = None) -> Callable[..., Any]:
    @functools.wraps(method)
    def watched(*arguments: Any, **keywords: Any) -> Any:
        generator, *given = arguments if owner is None else (owner, *arguments)
        if id(generator) in _unseeded:
            _release(id(generator), reveals=name.startswith("get"))
        elif owner is None and name == "seed" and any(value is not None for value in given[:1]):
            _chosen.add(generator)
        return method(*arguments, **keywords)

    return watched
