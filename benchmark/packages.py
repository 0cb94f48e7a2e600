"""Makes the packages that the benchmark verifies."""

import random
import subprocess
import zipfile
from pathlib import Path

MB = 1_000_000


def pxlab(*arguments: str | Path) -> None:
    subprocess.run(["pxlab", *arguments], check=True, capture_output=True)


def signed(scratch: Path) -> Path:
    """A trusted package with 100 MB of numbers as text, which deflate to about half."""
    folder, package, key = scratch / "tables", scratch / "tables.pxcomponent", scratch / "example.key"
    pxlab("package", "new", folder, "--language", "python")
    (folder / "data").mkdir()
    numbers = random.Random(0)
    for index in range(10):
        text = "\n".join(str(numbers.random()) for _ in range(MB))[: 10 * MB]
        (folder / "data" / f"{index}.csv").write_text(text)
    pxlab("package", "build", folder, "--out", package)
    pxlab("key", "new", "example", "--out", key)
    pxlab("trust", "add", f"{key}.pub")
    pxlab("package", "sign", package, "--key", key)
    return package


def over_limit(scratch: Path) -> Path:
    """A gigabyte of zeros, in an archive of one megabyte."""
    package = scratch / "zeros.pxcomponent"
    with (
        zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("content/a", "w") as entry,
    ):
        for _ in range(1000):
            entry.write(bytes(MB))
    return package
