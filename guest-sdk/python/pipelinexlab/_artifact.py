"""px.Artifact: a file that travels between Nodes by its digest."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from pathlib import Path

_CHUNK_BYTES = 1 << 20
# For each format of a figure: its media type, and the metadata that would otherwise say when it was drawn.
_FIGURES: dict[str, tuple[str, dict[str, None]]] = {
    "png": ("image/png", {}),
    "svg": ("image/svg+xml", {"Date": None}),
    "pdf": ("application/pdf", {"CreationDate": None}),
}


class Artifact:
    """Bytes of any size. Only `read_bytes` holds them all in memory."""

    __module__ = "pipelinexlab.px"

    _data: bytes | None = None
    _path: str | None = None
    _digest: str | None = None
    _size: int | None = None
    _media_type: str | None = None
    _extension = ""
    # Writes the bytes that have a digest to a path.
    _download: Callable[[str, str], None] | None = None

    def __init__(self) -> None:
        raise TypeError("use px.Artifact.from_bytes(data) or px.Artifact.from_path(path)")

    @classmethod
    def _blank(cls, media_type: str | None) -> Artifact:
        if not isinstance(media_type, str | None):
            raise TypeError(f"`media_type` is a string such as 'text/csv', not {media_type!r}")
        made = object.__new__(cls)
        made._media_type = media_type
        return made

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, media_type: str | None = None) -> Artifact:
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"an Artifact holds bytes, not {type(data).__name__}; encode text first")
        made = cls._blank(media_type)
        made._data = bytes(data)
        return made

    @classmethod
    def from_path(cls, path: str | os.PathLike[str], media_type: str | None = None) -> Artifact:
        """The file is read when the Artifact is used, so leave it as it is until then."""
        made = cls._blank(media_type)
        made._path = os.path.abspath(path)
        if not os.path.isfile(made._path):
            raise FileNotFoundError(f"there is no file at {os.fspath(path)!r}")
        return made

    @classmethod
    def from_figure(cls, figure: Any, format: str = "png", **options: Any) -> Artifact:
        """Draws a matplotlib Figure, or that of some Axes. `options` are those of `savefig`."""
        if format not in _FIGURES:
            raise ValueError(f"a figure's format is png, svg or pdf, not {format!r}")
        (media_type, metadata), stream = _FIGURES[format], io.BytesIO()
        # Without a salt, the ids in an SVG are random.
        with sys.modules["matplotlib"].rc_context({"svg.hashsalt": "px"}):
            figure.figure.savefig(stream, format=format, **{"dpi": 150, "metadata": metadata, **options})
        made = cls.from_bytes(stream.getvalue(), media_type)
        made._extension = f".{format}"
        return made

    @property
    def media_type(self) -> str | None:
        return self._media_type

    @property
    def digest(self) -> str:
        """`sha256:HEX`."""
        if self._digest is not None:
            return self._digest
        from hashlib import sha256

        state = sha256()
        with self.open() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                state.update(chunk)
        return f"sha256:{state.hexdigest()}"

    @property
    def size(self) -> int:
        if self._data is not None:
            return len(self._data)
        return os.path.getsize(self._file()) if self._size is None else self._size

    @property
    def path(self) -> Path | None:
        """Where it is a file. None for one made from bytes, or for a Run's result."""
        from pathlib import Path

        return None if self._path is None or self._download else Path(self._path)

    def open(self) -> BinaryIO:
        """A stream to read it from."""
        return open(self._file(), "rb") if self._data is None else io.BytesIO(self._data)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a copy, replacing any file that is there."""
        if self._path is None and self._download:
            self._download(self.digest, os.path.abspath(path))
            return
        # Opening the file for writing would empty it.
        if self._path and os.path.realpath(path) == os.path.realpath(self._path):
            return
        with self.open() as source, open(path, "wb") as copy:
            while chunk := source.read(_CHUNK_BYTES):
                copy.write(chunk)

    def _file(self) -> str:
        """A Run's result is downloaded once, to a file that lasts as long as this object."""
        if self._path is None:
            import tempfile
            import weakref

            handle, path = tempfile.mkstemp(prefix="px-artifact-")
            os.close(handle)
            weakref.finalize(self, _remove, path)
            self.save(path)
            self._path = path
        return self._path

    def __eq__(self, other: object) -> bool:
        return self.digest == other.digest if isinstance(other, Artifact) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.digest)

    def _repr_png_(self) -> bytes | None:
        return self.read_bytes() if self._media_type == "image/png" else None

    def __repr__(self) -> str:
        name = self._digest or self._path or f"of {self.size} bytes"
        return f"<px.Artifact {name}{f' {self._media_type}' if self._media_type else ''}>"


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)
