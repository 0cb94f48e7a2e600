"""Guest packages: built once by the product's own `pxlab package build`, installed, and called."""

import atexit
import contextlib
import functools
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from support import PATIENCE, PXLAB, Home, eventually, refusal

from pipelinexlab import px

GUESTS = Path(__file__).parent.parent / "fixtures" / "guests"
# These two folders hold packages with the same keys and ports.
LANGUAGES = ["rust", "python"]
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


def made_from(home, folder, out="built.px"):
    """Runs a folder's examples, then builds it, as its publisher would."""
    for arguments in (["test", folder], ["build", folder, "--out", out]):
        done = subprocess.run(
            [PXLAB, "package", *arguments],
            env=home.environment | build_variables(),
            capture_output=True,
            text=True,
            timeout=BUILD_PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@functools.cache
def source(folder):
    """A package's folder, ready to build. One with a Makefile is made in a copy, outside the checkout."""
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


class Installed:
    """A package that is active in a Project, and a short way to call each of its exports."""

    def __init__(self, home, client, package):
        self.home, self.client = home, client
        with zipfile.ZipFile(package) as container:
            self.key = json.loads(container.read("manifest.json"))["packageKey"]
        self.pxlab("package", "install", package, "--allow-unsigned")
        self.pxlab("package", "activate", self.key)
        self.exports = {each.key: each for each in client.search_catalog() if each.package_key == self.key}

    def pxlab(self, *arguments, **options):
        project = f"{self.client.workspace}/{self.client.project}"
        return self.home.pxlab(*arguments, "--project", project, **options)

    def grant(self, *arguments, **options):
        return self.pxlab("grant", *arguments, "--to", self.key, **options)

    def start(self, key, /, *results, settings=None, **inputs):
        """Starts a Flow whose one Node, `node`, runs `key`, with `results` or else `result`."""
        export, flow = self.exports[key], px.Flow(key, label=key)
        sources = {name: flow.input(name, getattr(export.inputs, name)) for name in inputs}
        node = flow.node("node", export, inputs=sources, settings=settings or {})
        for name in results or ["result"]:
            flow.result(name, getattr(node.results, name))
        return self.client.run(flow, {"refresh": True}, **inputs)

    def call(self, key, /, *results, **inputs):
        made = self.start(key, *results, **inputs).wait(PATIENCE).results
        return made if results else made.result

    def failure(self, key, /, *results, **inputs):
        return refusal(self.start(key, *results, **inputs).wait, PATIENCE)


def install(home, client, folder):
    return Installed(home, client, built(folder))


@functools.cache
def shared(home, name):
    """The package in `fixtures/guests/NAME`, in a Project that tests share and must leave as it is."""
    return install(home, home.client(f"shared_{name}"), GUESTS / name)


def status_of(pid, field):
    """A number from /proc/PID/status. Memory is in KiB."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def pid_of(home):
    return home.http("GET", "/v1/status")[1]["pid"]


def held_by(home):
    pid = pid_of(home)
    objects = [path for path in (home.path / "objects").rglob("*") if path.is_file()]
    return {
        "memory_mb": status_of(pid, "RssAnon") >> 10,
        "threads": status_of(pid, "Threads"),
        "open_files": len(os.listdir(f"/proc/{pid}/fd")),
        "objects_mb": sum(path.stat().st_size for path in objects) / 2**20,
    }


# The allocator's and the pool's spare pages, idle blocking threads, kept connections, and a Run's own record.
# That holds its log twice, and 1 MiB of line ends is 2 MiB of JSON.
SLACK = {"memory_mb": 64, "threads": 8, "open_files": 8, "objects_mb": 5}


@contextlib.contextmanager
def unharmed(home):
    """Checks that the same supervisor holds no more afterwards than before, and has no scratch left."""
    pid, before = pid_of(home), held_by(home)
    yield
    # Unpacked packages stay there too.
    eventually(lambda: all(path.name.startswith("package-") for path in (home.path / "scratch").iterdir()))
    grown = {name: amount - before[name] for name, amount in held_by(home).items()}
    assert pid_of(home) == pid
    assert all(grown[name] <= SLACK[name] for name in SLACK), grown
