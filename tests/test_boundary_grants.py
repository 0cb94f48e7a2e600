"""Who gets a capability, and where a secret's value may be."""

import json
import shlex
import time
import uuid
from pathlib import Path

import pytest
from guests import GUESTS, LANGUAGES, install
from support import PATIENCE, call, codes, eventually, flow_of, project_path, refusal, write

from pipelinexlab import px


def reader(key):
    @px.function(key=key, capabilities=["fs.read:data"])
    def read() -> str:
        return Path("/mnt/data/file").read_text()

    return read


@pytest.fixture
def data(home):
    return write("data/file", "granted").parent.resolve()


@pytest.fixture(params=LANGUAGES)
def guest(request, home, client):
    return install(home, client, GUESTS / request.param)


def grant(home, client, *arguments, **options):
    return home.pxlab("grant", *arguments, "--project", f"local/{client.project}", **options)


def obey(home, fault, folder):
    """Runs the command that a denial printed."""
    words = shlex.split(fault["help"].partition("pxlab ")[2])
    home.pxlab(*[folder if word == "FOLDER" else word for word in words])


def test_the_command_in_a_denial_allows_a_package(home, guest, data):
    error = guest.failure("file_ops", actions=[])
    assert codes(error) == ["PX_CAPABILITY_DENIED"] * 2
    for fault in error.diagnostics:
        obey(home, fault, data)
    assert guest.call("file_ops", actions=[{"op": "read", "path": "/mnt/data/file"}]) == ["ok: granted"]


def test_the_command_in_a_denial_allows_a_function_until_it_is_revoked(home, client, data):
    read = reader("read")
    obey(home, refusal(call, client, read).diagnostics[0], data)
    assert call(client, read) == "granted"
    assert str(data) in grant(home, client).stdout
    grant(home, client, "fs.read:data", "--to", "read", "--revoke")
    assert refusal(call, client, read).code == "PX_CAPABILITY_DENIED"
    assert (
        "has not granted" in grant(home, client, "fs.read:data", "--to", "read", "--revoke", exits=1).stderr
    )


def test_a_grant_is_for_one_function_in_one_project(home, client, data):
    grant(home, client, "fs.read:data", "data", "--to", "read")
    assert call(client, reader("read")) == "granted"
    assert refusal(call, client, reader("other")).code == "PX_CAPABILITY_DENIED"
    for elsewhere in (home.client("ungranted"), home.client(client.project, "elsewhere")):
        assert refusal(call, elsewhere, reader("read")).code == "PX_CAPABILITY_DENIED"


def test_a_package_named_like_a_function_gets_none_of_its_grants(home, client, data):
    read = reader("py_probes")
    for capability in ("fs.read:data", "fs.write:out"):
        grant(home, client, capability, data, "--to", "py_probes")
    assert call(client, read) == "granted"
    guest = install(home, client, GUESTS / "python")
    error = guest.failure("file_ops", actions=[])
    assert codes(error) == ["PX_CAPABILITY_DENIED"] * 2
    assert "--to package:py_probes" in error.diagnostics[0]["help"]
    grant(home, client, "fs.read:data", data, "--to", "function:py_probes")
    assert call(client, read) == "granted"
    assert codes(guest.failure("file_ops", actions=[])) == ["PX_CAPABILITY_DENIED"] * 2


def test_the_home_and_the_cache_cannot_be_granted(home, client, cache):
    client.create_project()
    Path("link").symlink_to(home.path)
    for folder in (home.path, home.path.parent, home.path / "objects", "link", cache):
        done = grant(home, client, "fs.read:data", folder, "--to", "read", exits=1)
        assert "PX_CAPABILITY_DENIED" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said", "exits"),
    [
        (["fs.read:data", "missing"], "missing", 1),
        (["fs.read:data", "data/file"], "folder", 1),
        (["fs.read:../data", "data"], "not a capability", 2),
        (["http:*"], "not a capability", 2),
        (["secret:token", "abc"], "4 to", 1),
    ],
)
def test_a_grant_that_makes_no_sense_is_refused(home, client, data, arguments, said, exits):
    assert said in grant(home, client, *arguments, "--to", "read", exits=exits).stderr


def files_holding(value, *folders):
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return [path for path in files if value.encode() in path.read_bytes()]


def test_a_secret_is_usable_but_is_kept_nowhere_else(home, guest, cache):
    marker, began = uuid.uuid4().hex, time.time()
    value = f'é"\\{marker}'
    shown = guest.grant("secret:token", value)
    shown = shown.stdout + shown.stderr + guest.pxlab("grant", "--json").stdout + guest.pxlab("grant").stdout
    assert guest.call("secret", action="length") == str(len(value.encode()))
    for action in ("print", "log", "panic", "fail"):
        run = guest.start("secret", action=action)
        _, record = home.http("GET", f"{project_path(guest.client)}/runs/{run.ref}?waitMs=60000")
        assert "the secret is [secret]" in json.dumps(record)
        shown += json.dumps(record)
    for error in (guest.failure("secret", action="return"), guest.failure("secret_artifact")):
        assert "PX_CAPABILITY_DENIED" in codes(error)
        shown += str(error.diagnostics)
    assert marker not in shown
    [kept] = files_holding(marker, home.path)
    assert kept.parent == home.path / "secrets"
    assert kept.stat().st_mode & 0o077 == 0
    recent = [path for path in Path(cache).rglob("*") if path.is_file() and path.stat().st_mtime >= began - 1]
    assert not [path for path in recent if marker.encode() in path.read_bytes()]
    guest.grant("secret:token", "--revoke")
    assert not files_holding(marker, home.path)


def test_a_secret_that_is_granted_but_not_declared_is_denied(guest):
    guest.grant("secret:token", "declared-value")
    guest.grant("secret:other", "undeclared-value")
    error = guest.failure("secret", action="length", name="other")
    assert error.diagnostics[-1]["code"] == "PX_CAPABILITY_DENIED"
    assert "pxlab grant secret:other" in error.diagnostics[-1]["help"]


@px.function(key="boast", capabilities=["secret:token"], limits=px.Limits(seconds=1.5))
def boast() -> int:
    px.progress(0.5, f"using {px.secret('token')}")
    time.sleep(100)
    return 1


def test_progress_hides_a_secret(home, client):
    grant(home, client, "secret:token", "a-value-to-hide", "--to", "boast")
    run, seen = client.run(flow_of(boast)), []
    eventually(lambda: seen.extend(run.progress) or seen or run.state == "failed")
    assert seen[0].message == "using [secret]"
    refusal(run.wait, PATIENCE)
