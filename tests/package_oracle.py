"""Package digests and signed bytes, written a second time from docs/packages.md.

Like `oracle`, it uses only the standard library, and expects valid packages. A package is given as
its entries, by path.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping

from oracle import Object, byte_digest, jcs

Entries = Mapping[str, bytes]

CONTAINER_DOMAIN = "pipelinexlab.container-detached-signature.v1"
RELEASE_DOMAIN = "pipelinexlab.publisher-release-envelope.v1"


def _fields(*items: str | int | bytes) -> bytes:
    encoded = [item if isinstance(item, bytes) else str(item).encode() for item in items]
    return b"".join(len(item).to_bytes(8, "big") + item for item in encoded)


def _list(items: Iterable[bytes]) -> bytes:
    items = list(items)
    return _fields(len(items)) + b"".join(items)


def _is_document(path: str) -> bool:
    return not path.startswith("content/data/") and path.endswith((".json", ".pxflow", ".pxreport"))


def _is_code(path: str) -> bool:
    return not path.startswith("content/data/") and path.endswith((".py", ".wasm"))


def listing(entries: Entries) -> list[Object]:
    """The manifest's `entries`."""
    listed = []
    for path in sorted((path for path in entries if path.startswith("content/")), key=str.encode):
        data = jcs(json.loads(entries[path])) if _is_document(path) else entries[path]
        listed.append({"path": path, "bytes": len(data), "digest": byte_digest(data)})
    return listed


def _core(entries: Entries) -> Object:
    core: Object = json.loads(entries["manifest.json"])
    del core["entries"]
    for name in ("requiredFeatures", "capabilities", "pythonDependencies"):
        items = sorted(set(core.pop(name, [])), key=str.encode)
        if items or name == "requiredFeatures":
            core[name] = items
    return core


def _common(entries: Entries) -> bytes:
    closure = _list(_fields(entry["path"], entry["bytes"], entry["digest"]) for entry in listing(entries))
    return _fields(jcs(_core(entries))) + closure


def digests(entries: Entries) -> dict[str, str]:
    listed = [(entry["path"], entry["digest"]) for entry in listing(entries)]
    code = [(path, jcs({"componentCodeDigest": digest})) for path, digest in listed if _is_code(path)]
    projections = {
        "byte": _list(_fields(digest) for _, digest in listed),
        "semantic": _list(
            _fields("json" if _is_document(path) else "binary", digest) for path, digest in listed
        ),
        "execution": _list(_fields(*entry) for entry in code)
        + _list(map(_fields, _core(entries)["requiredFeatures"])),
    }
    return {
        f"{name}Digest": byte_digest(_fields(f"pipelinexlab.package.{name}.v1") + _common(entries) + rest)
        for name, rest in projections.items()
    }


def release(entries: Entries) -> Object:
    """The five members that name a release."""
    core, found = _core(entries), digests(entries)
    return {name: core[name] for name in ("publisher", "packageKey", "packageVersion")} | {
        "packageDigest": found["semanticDigest"],
        "releaseByteDigest": found["byteDigest"],
    }


def signed_bytes(entries: Entries, key_id: str, domain: str, envelope: Object | None = None) -> bytes:
    """What a publisher signs. The statement is the release envelope if one is given, else the closure."""
    if envelope is None:
        statement = _common(entries)
    else:
        statement = jcs({name: value for name, value in envelope.items() if name != "signature"})
    claim = {"keyId": key_id, "release": release(entries), "statementDigest": byte_digest(statement)}
    return _fields(domain, jcs(claim))


def remap_digest(kind: str, source: Object, destination: Object, mappings: Iterable[Object]) -> str:
    ordered = sorted(mappings, key=lambda mapping: mapping["sourceArtifactId"].encode())
    scopes = {"sourceScope": source, "destinationScope": destination}
    return byte_digest(jcs({"operationKind": kind, **scopes, "artifactMappings": ordered}))
