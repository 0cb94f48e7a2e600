"""Builds guest packages with the product's own `pxlab package build`, once for a whole test run."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from support import PXLAB, Home

GUESTS = Path(__file__).parent.parent / "fixtures" / "guests"
# The first Rust build may compile the standard library.
BUILD_PATIENCE = 1200


@functools.cache
def workshop():
    folder = Path(tempfile.mkdtemp(prefix="pxlab-guests-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def build_variables():
    """What to add to the environment of a command that builds Rust, as `home.pxlab(..., env=)` does."""
    return {"CARGO_TARGET_DIR": os.environ.get("PXLAB_GUEST_TARGET") or str(workshop() / "target")}


@functools.cache
def source(folder):
    """A package's folder, ready to build. One with a Makefile is copied and made, to keep the checkout clean."""
    folder = Path(folder)
    if not (folder / "Makefile").exists():
        return folder
    copy = shutil.copytree(folder, Path(tempfile.mkdtemp(dir=workshop())) / folder.name)
    done = subprocess.run(["make", "-B", "-C", copy], capture_output=True, text=True, timeout=BUILD_PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return copy


@functools.cache
def built(folder):
    """The unsigned package file of a folder."""
    out = Path(tempfile.mkdtemp(dir=workshop()))
    package = out / f"{Path(folder).name}.pxpkg"
    with Home(out / "home", os.environ.get("PXLAB_CACHE") or workshop() / "cache") as home:
        done = subprocess.run(
            [PXLAB, "package", "build", source(folder), "--out", package],
            env=home.environment | build_variables(),
            capture_output=True,
            text=True,
            timeout=BUILD_PATIENCE,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    return package


@functools.cache
def wasm(folder):
    """The `.wasm` file in a folder's package."""
    package = built(folder)
    with zipfile.ZipFile(package) as container:
        return Path(container.extract("content/main.wasm", package.parent))
