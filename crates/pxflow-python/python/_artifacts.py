"""Sends a Run's input Artifacts, and makes lazy ones of its results."""

from __future__ import annotations

from collections.abc import Callable

from .._artifact import Artifact
from .._values import Json
from ._native import Connection


def uploader(connection: Connection) -> Callable[[Artifact], str]:
    """Gives an Artifact's digest. One that is in a thousand rows is sent once."""
    # Each Artifact is kept, so that no other can get its id.
    sent: dict[int, tuple[Artifact, str]] = {}

    def send(artifact: Artifact) -> str:
        if artifact._download and artifact._download == connection.download:
            return artifact.digest
        if artifact._data is not None:
            return connection.upload_bytes(artifact._data)
        return connection.upload_file(artifact._file())

    def upload(artifact: Artifact) -> str:
        if id(artifact) not in sent:
            sent[id(artifact)] = artifact, send(artifact)
        return sent[id(artifact)][1]

    return upload


def opener(connection: Connection, provenance: Json) -> Callable[[str], Artifact]:
    """Gives the Artifact that has a digest, without downloading it."""
    listed = {entry["artifactRef"]: entry for entry in provenance.get("artifacts", ())}

    def stored(digest: str) -> Artifact:
        entry = listed.get(digest, {})
        made = Artifact._blank(entry.get("mediaType"))
        made._digest, made._download = digest, connection.download
        made._size = int(entry["size"]) if "size" in entry else None
        return made

    return stored
