"""Notices cheaply that something which a capture read has since changed."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from itertools import chain, repeat
from operator import is_
from typing import Any

Stamp = tuple[int, int] | None

ABSENT: Any = object()


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


class Watch:
    """Parallel lists, so that a check is a few loops in C.

    Values are compared by identity: `1 == 1.0` and `0.0 == -0.0`, yet they calculate differently.
    """

    def __init__(self) -> None:
        self.files: dict[str, Stamp] = {}
        self._namespaces: list[dict[str, Any]] = []
        self._names: list[str] = []
        self._bound: list[object] = []
        self._owners: list[object] = []
        self._attributes: list[str] = []
        self._held: list[object] = []
        self._collections: list[Collection[object]] = []
        self._sizes: list[int] = []
        self._items: list[object] = []
        self._probes: list[tuple[Callable[[], object], object]] = []

    def file(self, path: str) -> None:
        self.files.setdefault(path, stamp(path))

    def name(self, namespace: dict[str, Any], name: str) -> Any:
        value = namespace.get(name, ABSENT)
        self._namespaces.append(namespace)
        self._names.append(name)
        self._bound.append(value)
        return value

    def attribute(self, owner: object, name: str) -> Any:
        value = getattr(owner, name, ABSENT)
        self._owners.append(owner)
        self._attributes.append(name)
        self._held.append(value)
        return value

    def items(self, *collections: Collection[object]) -> None:
        for collection in collections:
            self._collections.append(collection)
            self._sizes.append(len(collection))
            self._items.extend(collection)

    def probe(self, read: Callable[[], object]) -> None:
        """Watches what only equality can compare."""
        self._probes.append((read, read()))

    def include(self, other: Watch) -> None:
        for name, theirs in vars(other).items():
            if name == "files":
                self.files.update(theirs)
            else:
                vars(self)[name] += theirs

    def unchanged(self) -> bool:
        try:
            return (
                all(map(is_, map(dict.get, self._namespaces, self._names, repeat(ABSENT)), self._bound))
                and all(map(is_, map(getattr, self._owners, self._attributes, repeat(ABSENT)), self._held))
                and list(map(len, self._collections)) == self._sizes
                and all(map(is_, chain.from_iterable(self._collections), self._items))
                and all(read() == before for read, before in self._probes)
                and list(map(stamp, self.files)) == list(self.files.values())
            )
        except Exception:
            # An emptied cell, say. Capturing again gives the proper error, if there is one.
            return False
