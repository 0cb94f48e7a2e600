"""Wheels that the tests make, on an index that is a folder."""

import zipfile
from pathlib import Path


def wheel(folder, name, version="1.0", source="", requires=(), tag="py3-none-any", files=()):
    """Its module has its name, and a VERSION."""
    stem, path = f"{name}-{version}", Path(folder, f"{name}-{version}-{tag}.whl")
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    entries = {
        f"{name}/__init__.py": f"VERSION = {version!r}\n{source}",
        f"{stem}.dist-info/METADATA": "\n".join(metadata + [f"Requires-Dist: {one}" for one in requires]),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{stem}.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for entry, text in (entries | dict(files)).items():
            archive.writestr(zipfile.ZipInfo(entry), text)
    return path
