"""Artifacts as a call receives and returns them. See `wit/world.wit`."""

from __future__ import annotations

import os
from itertools import count

from .._artifact import Artifact

INPUTS = "/artifacts"
SCRATCH = "/tmp"

# Counted, since a random name would keep the result out of the cache.
_numbers = count()


def arrived(digest: str) -> Artifact:
    made = Artifact._blank(None)
    made._digest, made._path = digest, f"{INPUTS}/{digest.partition(':')[2]}"
    return made


def returned(artifact: Artifact) -> object:
    if artifact._digest is not None:
        return artifact._digest
    path = artifact._path and os.path.realpath(artifact._path)
    if not (path and path.startswith(f"{SCRATCH}/")):
        names = (f"{SCRATCH}/px-artifact-{number}{artifact._extension}" for number in _numbers)
        path = next(name for name in names if not os.path.lexists(name))
        artifact.save(path)
    return {"path": path, "mediaType": artifact.media_type} if artifact.media_type else {"path": path}
