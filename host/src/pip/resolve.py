"""Has pip resolve requirements for the sandbox's Python. It downloads wheels, and runs nothing in them.

The first argument is a JSON request, in a folder whose `wheels` gets the files and whose `answer.json` gets
`{"lock"}` or `{"message", "help"}`.
"""

from __future__ import annotations

import contextlib
import email
import hashlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

# An environment that uv made has no pip, but its Python has the wheel.
if not importlib.util.find_spec("pip") and (bundled := importlib.util.find_spec("ensurepip")):
    sys.path[:0] = map(str, Path(str(bundled.origin)).parent.glob("_bundled/pip-*.whl"))

import speedups
from pip._vendor.packaging.markers import Marker
from pip._vendor.packaging.requirements import InvalidRequirement, Requirement
from pip._vendor.packaging.utils import canonicalize_name

SANDBOX = {
    "implementation_name": "cpython",
    "implementation_version": "3.14.0",
    "os_name": "posix",
    "platform_machine": "wasm32",
    "platform_python_implementation": "CPython",
    "platform_system": "wasi",
    "python_full_version": "3.14.0",
    "python_version": "3.14",
    "sys_platform": "wasi",
}
PURE = ["--platform=any", "--implementation=py", "--abi=none"]
# The same on every host, so that a lock means the same bytes.
NATIVE_TOO = [f"--platform=manylinux{libc}_x86_64" for libc in ("2014", "_2_17", "_2_28", "_2_34")]
PURE_ENDING = "-none-any.whl"
FOLDER = Path(sys.argv[1]).parent
REQUEST = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
NATIVE = {one["name"]: one for one in REQUEST.get("builtIns", []) if one["isNative"]}


class Refusal(Exception):
    """With a message and a next step."""


class Wheel(NamedTuple):
    path: Path
    name: str
    version: str
    requirements: list[Requirement]
    modules: list[str]

    @classmethod
    def read(cls, path: Path) -> Wheel:
        with zipfile.ZipFile(path) as archive:
            files = [name.split("/") for name in archive.namelist()]
            [found] = (
                parts for parts in files if parts[0].endswith(".dist-info") and parts[1:] == ["METADATA"]
            )
            metadata = email.message_from_bytes(archive.read("/".join(found)))
        files = [
            parts[2:] if parts[0].endswith(".data") and parts[1:2] == ["purelib"] else parts
            for parts in files
        ]
        tops = {parts[0].removesuffix(".py") for parts in files if parts and parts[-1].endswith(".py")}
        requirements = list(map(Requirement, metadata.get_all("Requires-Dist", [])))
        modules = sorted(filter(str.isidentifier, tops))
        return cls(path, canonicalize_name(metadata["Name"]), metadata["Version"], requirements, modules)

    def needs(self, extras: Iterable[str]) -> list[Requirement]:
        places = [SANDBOX | {"extra": extra} for extra in ("", *extras)]
        needed = [one for one in self.requirements if not one.marker or any(map(one.marker.evaluate, places))]
        return [one for one in needed if canonicalize_name(one.name) not in REQUEST["without"]]


def be_pip() -> None:
    """pip judges markers by its own machine, and would build whatever a requirement's URL leads to."""
    evaluate, parse = Marker.evaluate, Requirement.__init__

    def evaluate_in_sandbox(self: Marker, environment: Any = None, *arguments: Any, **keywords: Any) -> bool:
        return evaluate(self, {**(environment or {}), **SANDBOX}, *arguments, **keywords)

    def parse_as_chosen(self: Requirement, requirement_string: str) -> None:
        parse(self, requirement_string)
        if canonicalize_name(self.name) in REQUEST["without"]:
            self.marker = Marker('os_name == "left out"')
        # It is then looked for on the index, like any other.
        self.url = None

    Marker.evaluate, Requirement.__init__ = evaluate_in_sandbox, parse_as_chosen  # type: ignore[method-assign]
    sys.argv = ["pip", "--disable-pip-version-check", *sys.argv[2:]]
    from pip._internal.cli.main import main

    sys.exit(main())


def download(*arguments: str) -> dict[str, Wheel] | str:
    """By name, or else what pip said."""
    into = Path(tempfile.mkdtemp(dir=FOLDER))
    places = [f"--dest={into}", f"--find-links={FOLDER / 'offered'}", f"-c{FOLDER / 'constraints.txt'}"]
    options = ["--quiet", "--no-input", "--only-binary=:all:", "--python-version=3.14"]
    command = [sys.executable, __file__, sys.argv[1], "download", *options, *places, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        return done.stderr.strip()[-2000:]
    return {wheel.name: wheel for wheel in map(Wheel.read, into.glob("*.whl"))}


def offered(name: str, version: str) -> Path:
    return FOLDER / "offered" / f"{name.replace('-', '_')}-{version}-py3{PURE_ENDING}"


def offer_built_in(name: str, version: str) -> None:
    """An empty wheel tells pip that it is there."""
    stem = f"{name.replace('-', '_')}-{version}"
    with zipfile.ZipFile(offered(name, version), "w") as wheel:
        wheel.writestr(
            f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        )
        wheel.writestr(
            f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )


def understood(text: str) -> Requirement:
    if text.endswith(".whl") and os.path.isfile(text):
        if not text.endswith(PURE_ENDING):
            raise Refusal(f"{text} has native code, which the sandbox cannot run", "use its pure wheel")
        wheel = Wheel.read(Path(text))
        (FOLDER / "offered" / wheel.path.name).write_bytes(wheel.path.read_bytes())
        text = f"{wheel.name}=={wheel.version}"
    with contextlib.suppress(InvalidRequirement):
        if not (requirement := Requirement(text)).url and not requirement.marker:
            return requirement
    raise Refusal(f"{text!r} is not a requirement", "give a name, `NAME==VERSION`, or the path of a wheel")


def walk(asked: Iterable[Requirement], find: Any) -> Iterator[tuple[list[str], Wheel, list[Requirement]]]:
    """Each wheel that is reached, with the chain that led to it and what it needs."""
    pending: deque[tuple[list[str], Requirement]] = deque(([], one) for one in asked)
    seen = set()
    while pending:
        chain, requirement = pending.popleft()
        key = canonicalize_name(requirement.name), frozenset(requirement.extras), requirement.specifier
        if key not in seen:
            seen.add(key)
            wheel = find(chain, requirement)
            chain, needs = [*chain, f"{wheel.name} {wheel.version}"], wheel.needs(requirement.extras)
            yield chain, wheel, needs
            pending.extend((chain, one) for one in needs)


def newest(chain: list[str], requirement: Requirement, pins: dict[str, tuple[str, str]]) -> Wheel:
    name, wanted = canonicalize_name(requirement.name), f"{requirement.name}{requirement.specifier}"
    found = download(*(PURE if name in NATIVE else NATIVE_TOO), "--no-deps", wanted)
    if not isinstance(found, str):
        wheel = found[name]
        if wheel.path.name.endswith(PURE_ENDING):
            return wheel
        if not isinstance(pure := download(*PURE, "--no-deps", f"{name}=={wheel.version}"), str):
            return pure[name]
        if speedups.strip(wheel.path, offered(name, wheel.version)):
            return wheel
        found = f"{wheel.path.name} cannot do without its native code"
    needs = f"{' -> '.join(chain)} needs `{wanted}`" if chain else f"`{wanted}` was asked for"
    if name in pins and not requirement.specifier.contains(pins[name][0], prereleases=True):
        version, why = pins[name]
        help = f"to move that pin, name the version too: pxlab dependency add {name}==VERSION"
        raise Refusal(
            f"{needs}, but {name} {version} is {why}",
            help if why == "pinned" else "choose a version that fits",
        )
    help = (
        f"if it is not needed for what you call, add `--without {name}`"
        if chain
        else "check the name, or give a version that has a pure wheel"
    )
    raise Refusal(
        f"{needs}, which has no pure wheel on the index; the sandbox cannot run native code\n{found}", help
    )


def is_exact(requirement: Requirement) -> bool:
    return any(one.operator == "==" and not one.version.endswith("*") for one in requirement.specifier)


def resolve() -> dict[str, Any]:
    lock, new = REQUEST["lock"], {canonicalize_name(one.name): one for one in map(understood, REQUEST["add"])}
    asked = {name: Requirement(text) for name, text in lock["requested"].items()} | new
    if both := sorted(asked.keys() & set(REQUEST["without"])):
        raise Refusal(f"`{both[0]}` cannot be both added and left out", "remove one of the two")
    old = lock["distributions"]
    moves = {
        name
        for name in new.keys() & old.keys()
        if not new[name].specifier.contains(old[name]["version"], prereleases=True)
    }
    pins = {name: (one["version"], "pinned") for name, one in old.items() if name not in moves}
    pins |= {one["name"]: (one["version"], "built into the sandbox") for one in REQUEST["builtIns"]}
    (FOLDER / "constraints.txt").write_text("".join(f"{name}=={pin[0]}\n" for name, pin in pins.items()))
    for name, one in NATIVE.items():
        offer_built_in(name, one["version"])

    free = {name: one for name, one in new.items() if name not in pins and not is_exact(one)}
    latest = {name: newest([], one, pins).version for name, one in free.items()}
    wheels = download(*PURE, *map(str, asked.values()))
    # Rather than give up on native code, pip goes back to a release from before that was needed.
    if isinstance(wheels, str) or any(wheels[name].version != version for name, version in latest.items()):
        deque(walk(new.values(), lambda chain, one: newest(chain, one, pins)))
        wheels = download(*PURE, *map(str, asked.values()))
    if isinstance(wheels, str):
        raise Refusal(f"these requirements do not fit together\n{wheels}", "name versions that do")

    distributions: dict[str, dict[str, Any]] = {}
    for _, wheel, needs in walk(asked.values(), lambda _, one: wheels[canonicalize_name(one.name)]):
        digest = f"sha256:{hashlib.sha256(wheel.path.read_bytes()).hexdigest()}"
        shutil.copy(wheel.path, FOLDER / "wheels")
        own = {"file": wheel.path.name, "wheel": digest, "modules": wheel.modules}
        if wheel.name in NATIVE:
            own = {"modules": NATIVE[wheel.name]["modules"]}
        elif old.get(wheel.name, {}).get("version") == wheel.version:
            own = {member: old[wheel.name][member] for member in own}
        entry = distributions.setdefault(wheel.name, {"version": wheel.version, **own, "requires": []})
        entry["requires"] += [canonicalize_name(one.name) for one in needs]
    requested = {name: str(one) for name, one in asked.items()}
    return {**lock, "requested": requested, "without": REQUEST["without"], "distributions": distributions}


if len(sys.argv) > 2:
    be_pip()
try:
    answer = {"lock": resolve()}
except Refusal as refusal:
    answer = dict(zip(("message", "help"), refusal.args, strict=True))
(FOLDER / "answer.json").write_text(json.dumps(answer), encoding="utf-8")
