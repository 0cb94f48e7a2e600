"""A package's identity and signature against the oracle, and the safe reader through the CLI."""

import json
import os
import random
import shutil
import stat
import zipfile
from pathlib import Path

import package_oracle
import pytest
from oracle import byte_digest, jcs
from package_oracle import CONTAINER_DOMAIN, RELEASE_DOMAIN
from packaging_support import (
    RELEASE,
    build,
    component,
    folder,
    private_key,
    reasons,
    relisted,
    trusted_key,
    untrusted,
    unzip,
    v1_entries,
    zip_up,
)
from support import write

KINDS = pytest.mark.parametrize("source", [component(), RELEASE], ids=["component", "release"])


@pytest.fixture
def key(home):
    return trusted_key(home)


def shown_digests(home, path, exits=0):
    shown = home.json("package", "show", path, exits=exits)
    return {name: shown[name] for name in ("byteDigest", "semanticDigest", "executionDigest")}


def refused(home, entries):
    answer = home.json("package", "verify", zip_up(entries), exits=1)
    assert not answer["verified"]
    return reasons(answer)


@pytest.mark.parametrize("seed", range(12))
def test_the_digests_of_generated_packages_are_the_oracles(home, seed):
    rng = random.Random(seed)
    source = rng.choice([RELEASE, component(), component(capabilities=["secret:b", "fs.read:a"])])
    entries = unzip(build(home, source))
    for number in range(rng.randrange(1, 12)):
        stem = rng.choice(["a", "Z", "a-b", "a_b", "보", "ｚ", "𝛾"]) + str(number)
        path = f"content/{rng.choice(['', 'data/', 'data/deep/', 'notes/'])}{stem}"
        path += rng.choice([".json", ".py", ".wasm", ".bin"])
        document = {stem: rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 15), "ｚ": [1.0, None], "𝛾": "\n"}
        text = json.dumps(document, indent=rng.choice([None, 3])).encode()
        entries[path] = text if path.endswith(".json") else rng.randbytes(rng.randrange(3000))
    listed = package_oracle.listing(entries)
    entries = relisted(entries, entries=rng.sample(listed, len(listed)), packageVersion=f"1.{seed}.0")
    assert shown_digests(home, zip_up(entries)) == package_oracle.digests(entries)


def test_the_digests_of_a_v1_container_are_the_oracles(home):
    assert shown_digests(home, zip_up(v1_entries())) == package_oracle.digests(v1_entries())


def test_the_product_writes_container_v1_on_request(home):
    home.pxlab("package", "build", folder(), "--v1", "--out", "v1.px")
    entries = unzip("v1.px")
    assert set(entries) == {"mimetype", "manifest.json", "content/component.json", "content/main.py"}
    assert shown_digests(home, "v1.px") == package_oracle.digests(entries)


def signed_bytes(entries, domain=None):
    envelope = json.loads(entries["signature.json"])
    is_release = "artifactDigest" in envelope
    domain = domain or (RELEASE_DOMAIN if is_release else CONTAINER_DOMAIN)
    key_id = envelope["signature"]["keyId"]
    return package_oracle.signed_bytes(entries, key_id, domain, envelope if is_release else None)


def with_signature(entries, value):
    envelope = json.loads(entries["signature.json"])
    envelope["signature"]["value"] = value.hex()
    return entries | {"signature.json": json.dumps(envelope).encode()}


@KINDS
def test_another_ed25519_accepts_the_signature_over_the_documented_bytes(home, key, source):
    entries = unzip(build(home, source, sign=key))
    signature = json.loads(entries["signature.json"])["signature"]
    public = private_key(key).public_key()
    assert signature["keyId"] == byte_digest(public.public_bytes_raw())
    public.verify(bytes.fromhex(signature["value"]), signed_bytes(entries))


def test_a_release_envelope_follows_from_the_content(home, key):
    entries = unzip(build(home, RELEASE, sign=key))
    envelope = json.loads(entries["signature.json"])
    descriptor = json.loads(entries["content/functions/scale.json"])["descriptor"]
    assert envelope["artifactDigest"] == package_oracle.digests(entries)["byteDigest"]
    assert envelope["descriptorDigest"] == byte_digest(jcs([{"function": descriptor}]))
    assert envelope["dependencyLockDigest"] == byte_digest(b"[]")
    assert envelope["functions"][0]["descriptorDigest"] == byte_digest(jcs(descriptor))


@pytest.mark.parametrize(
    ("source", "other"), [(component(), RELEASE_DOMAIN), (RELEASE, CONTAINER_DOMAIN)], ids=["to", "from"]
)
def test_a_signature_made_for_the_other_envelope_is_refused(home, key, source, other):
    entries = unzip(build(home, source, sign=key))
    sign = private_key(key).sign
    home.pxlab("package", "verify", zip_up(with_signature(entries, sign(signed_bytes(entries)))))
    moved = with_signature(entries, sign(signed_bytes(entries, other)))
    assert refused(home, moved) == untrusted("bad-signature")


def test_a_release_does_not_take_a_valid_container_signature(home, key):
    entries = unzip(build(home, RELEASE, sign=key))
    signature = json.loads(entries["signature.json"])["signature"]
    value = private_key(key).sign(package_oracle.signed_bytes(entries, signature["keyId"], CONTAINER_DOMAIN))
    detached = json.dumps({"schemaVersion": 1, "signature": signature | {"value": value.hex()}})
    assert refused(home, entries | {"signature.json": detached}) == untrusted("malformed-signature")


@KINDS
def test_a_build_is_the_same_from_another_folder_at_another_time(home, source):
    write("tools/data/table.csv", "a,b\n")
    first = build(home, source)
    copy = shutil.copytree("tools", "else where/renamed")
    write(Path(copy, "__pycache__/main.cpython-312.pyc"), "left by an editor")
    for path in Path(copy).rglob("*"):
        os.utime(path, (1e9, 1e9))
    home.pxlab("package", "build", Path(copy).resolve(), "--out", "second.px", env={"TZ": "Asia/Seoul"})
    assert Path("second.px").read_bytes() == first.read_bytes()


@KINDS
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zipping_again_keeps_identity_and_signature(home, key, source, compression):
    original = build(home, source, sign=key)
    entries = {"content/": b""}
    for path, data in reversed(unzip(original).items()):
        entries[path] = json.dumps(json.loads(data), indent=5) if path.endswith(".json") else data
    again = home.json("package", "verify", zip_up(entries, compression=compression))
    assert again == home.json("package", "verify", original)


@KINDS
def test_any_change_of_meaning_breaks_the_signature(home, key, source):
    write("tools/data/table.json", "[1]")
    entries = unzip(build(home, source, sign=key))
    [declaration] = [path for path in entries if path.endswith("/scale.json")]
    changes = [
        relisted(entries | {"content/main.py": entries["content/main.py"].replace(b"2 * x", b"3 * x")}),
        relisted(entries | {declaration: entries[declaration].replace(b"float64", b"int64")}),
        relisted(entries | {"content/data/table.json": b"[ 1]"}),
        relisted(entries | {"content/data/more": b""}),
        relisted({path: data for path, data in entries.items() if "/data/" not in path}),
        relisted({path.replace("table", "other"): data for path, data in entries.items()}),
        relisted(entries, packageVersion="0.1.1"),
        relisted(entries, packageKey="other"),
    ]
    assert [refused(home, changed) for changed in changes] == [untrusted("bad-signature")] * len(changes)


@KINDS
def test_a_trusted_key_of_another_publisher_is_refused(home, key, source):
    other = trusted_key(home, "rival", "rival.key")
    entries = unzip(build(home, source, sign=key))
    home.pxlab("package", "sign", "tools.px", "--key", other, exits=1)
    envelope = json.loads(entries["signature.json"])
    envelope["signature"]["keyId"] = byte_digest(private_key(other).public_key().public_bytes_raw())
    entries["signature.json"] = json.dumps(envelope).encode()
    forged = with_signature(entries, private_key(other).sign(signed_bytes(entries)))
    assert refused(home, forged) == untrusted("wrong-publisher")


def adding(path, data=b"", **options):
    return lambda: zip_up(relisted(v1_entries() | {path: data}), **options)


def with_a_nul():
    path = adding("content/a@b.py")()
    path.write_bytes(path.read_bytes().replace(b"a@b", b"a\0b"))
    return path


def with_a_link():
    entries = relisted(v1_entries() | {"content/link.py": b"executor.py"})
    link = zipfile.ZipInfo("content/link.py")
    link.create_system, link.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
    entries[link] = entries.pop(link.filename)
    return zip_up(entries)


def without_a_listed_entry():
    entries = relisted(v1_entries() | {"content/helper.py": b""})
    del entries["content/helper.py"]
    return zip_up(entries)


REFUSALS = {
    "path-traversal": adding("content/../a.py"),
    "absolute-path": adding("/content/a.py"),
    "nul-byte-in-path": with_a_nul,
    "excessive-path-depth": adding("content/" + "a/" * 19 + "a.py"),
    "duplicate-normalized-path": adding("content/Executor.py"),
    "symlink-or-hardlink-entry": with_a_link,
    "encrypted-or-unsupported-entry": lambda: zip_up(v1_entries(), compression=zipfile.ZIP_BZIP2),
    "oversized-entry": lambda: zip_up(v1_entries() | {"signature.json": b" " * 4_000_001}),
    "compression-bomb": adding("content/a.py", b"#" * 1_000_000, compression=zipfile.ZIP_DEFLATED),
    "unsupported-required-feature": lambda: zip_up(relisted(v1_entries(), requiredFeatures=["future"])),
    "unmanifested-content-entry": lambda: zip_up(v1_entries() | {"content/a.py": b""}),
    "missing-manifested-entry": without_a_listed_entry,
    "entry-digest-mismatch": lambda: zip_up(v1_entries() | {"content/executor.py": b"changed"}),
    "host-absolute-path": adding("content/C:/a.py"),
    "other-user-workspace-path": adding("content/home/kim/a.py"),
    "version-control-dependency-or-build-cache": adding("content/.git/a.py"),
    "browser-storage-dump-recent-file-list-or-ui-preference": adding("content/Local Storage/a.py"),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_the_reader_refuses_with_a_stable_code_and_reason(home, reason):
    code = "PX_RESOURCE_LIMIT" if reason in ("oversized-entry", "compression-bomb") else "PX_PACKAGE_INVALID"
    package = REFUSALS[reason]().resolve()
    answer = home.json("package", "verify", package, exits=1)
    assert reasons(answer) == [(code, reason)]
    assert str(package.parent) not in json.dumps(answer)
    assert code in home.pxlab("package", "install", package, "--allow-unsigned", exits=1).stderr


def test_a_package_with_an_unknown_required_feature_opens_read_only(home):
    entries = relisted(v1_entries(), requiredFeatures=["b", "a", "b"])
    assert home.json("package", "show", zip_up(entries))["readOnly"]
    assert shown_digests(home, "made.px") == package_oracle.digests(entries)


def test_data_that_would_deflate_like_a_bomb_still_builds_and_opens(home):
    write("tools/data/zeros", "0" * 1_000_000)
    home.pxlab("package", "show", build(home))
