"""Files go into a Project, between its Nodes and out again, and a guest can name only its own."""

import hashlib
from pathlib import Path

import pytest
from guests import GUESTS, LANGUAGES, install, shared, status_of, unharmed
from support import PATIENCE, call, codes, project_path, write

from pipelinexlab import px


@pytest.fixture(params=LANGUAGES)
def guest(request, home):
    return shared(home, request.param)


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("data", [b"", bytes(range(256)) * 5000], ids=["empty", "large"])
def test_an_artifact_goes_in_and_comes_out(guest, data):
    Path("in.bin").write_bytes(data)
    for artifact in (px.Artifact.from_bytes(data), px.Artifact.from_path("in.bin")):
        read = guest.call("digest_artifact", "digest", "bytes", file=artifact)
        assert (read.digest, read.bytes) == (digest_of(data), len(data))
    made = guest.call("make_artifact", bytes=len(data))
    made.save("out.bin")
    assert (made.digest, made.size, Path("out.bin").read_bytes()) == (digest_of(data), len(data), data)


def test_an_artifact_keeps_its_media_type(guest):
    made = guest.call("artifact_at", path="/tmp/a.csv", text="a,b", media_type="text/csv")
    assert (made.media_type, made.read_bytes()) == ("text/csv", b"a,b")


def test_the_command_line_takes_a_path_and_saves_results(home):
    write("in.txt", "girder")
    write(
        "flow/shout.py",
        """
        from pipelinexlab import px

        @px.function(key="shout")
        def shout(file: px.Artifact) -> px.Artifact:
            return px.Artifact.from_bytes(file.read_bytes().upper())

        flow = px.Flow("shouting", label="Shouting")
        file = flow.input("file", px.Artifact, description="Text")
        flow.result("loud", flow.node("shout", shout, inputs={"file": file}))
        """,
    )
    home.pxlab("run", "flow/shout.py", "-i", "file=in.txt", "--out", "saved")
    assert [(path.stem, path.read_text()) for path in Path("saved").iterdir()] == [("loud", "GIRDER")]
    assert "missing.txt" in home.pxlab("run", "flow/shout.py", "-i", "file=missing.txt", exits=1).stderr


def test_a_returned_path_must_be_a_file_in_the_calls_own_folder(home, guest, tmp_path):
    sentinel = write(tmp_path / "sentinel", "private")
    paths = [
        str(sentinel),
        f"/tmp/{sentinel}",
        "/tmp/" + "../" * 20 + str(sentinel),
        "/tmp/.",
        "/tmp/missing",
    ]
    guest.call("make_artifact", bytes=1)
    with unharmed(home):
        for path in paths:
            assert guest.failure("artifact_at", path=path).code == "PX_COMPONENT_FAILED", path


def test_a_guest_cannot_return_a_link(home, tmp_path):
    sentinel = write(tmp_path / "sentinel", "private")
    shared(home, "rust").failure("artifact_at", path="/tmp/link", link_to=str(sentinel))


def test_a_guest_can_return_only_a_digest_that_it_was_given(home):
    guest = shared(home, "rust")
    held, other = px.Artifact.from_bytes(b"held"), guest.call("make_artifact", bytes=7)
    assert guest.call("artifact_by_digest", digest=held.digest, held=held).read_bytes() == b"held"
    for digest in (other.digest, digest_of(b"nowhere"), "sha256:../sentinel"):
        assert "PX_TYPE_INCOMPATIBLE" in codes(guest.failure("artifact_by_digest", digest=digest, held=held))


@px.function(key="tamper")
def tamper(file: px.Artifact) -> list[str]:
    import os

    done = []
    for name, action in {
        "write": lambda: os.open(file.path, os.O_WRONLY),
        "truncate": lambda: os.open(file.path, os.O_RDONLY | os.O_TRUNC),
        "resize": lambda: os.ftruncate(os.open(file.path, os.O_RDONLY), 0),
        "remove": lambda: os.remove(file.path),
        "move": lambda: os.rename(file.path, "/tmp/mine"),
        "link": lambda: os.link(file.path, "/tmp/mine"),
        "touch": lambda: os.utime(file.path, (1, 1)),
    }.items():
        try:
            action()
            done.append(name)
        except OSError:
            pass
    return [*done, *os.listdir("/artifacts"), file.read_bytes().decode()]


def test_a_guest_sees_only_its_own_inputs_and_cannot_change_them(client):
    for text in ("first", "second"):
        file = px.Artifact.from_bytes(text.encode())
        assert call(client, tamper, file=file) == [file.digest.removeprefix("sha256:"), text]


def test_another_projects_digest_gives_nothing(home, client):
    owner = shared(home, "rust")
    digest = owner.call("make_artifact", bytes=12345).digest
    call(client, tamper, file=px.Artifact.from_bytes(b"mine"))
    scope = {"kind": "project", "workspaceKey": client.workspace, "projectKey": client.project}
    target = {"scope": scope, "flowKey": "single", "revisionRef": home.head(client, "single")["revisionRef"]}
    command = {"commandId": "borrowed", "requestedResults": ["out"], "reason": "user", "target": target}
    inputs = {"file": {"type": {"kind": "artifact"}, "value": digest}}
    for status, answer in (
        home.http("POST", "/v1/runs", command | {"inputs": inputs}),
        home.http("GET", f"{project_path(client)}/artifacts/{digest}"),
    ):
        assert (status, codes(answer)) == (404, ["PX_TARGET_NOT_FOUND"])
        assert "has no artifact" in answer["diagnostics"][0]["message"]


def test_100_mb_pass_between_two_nodes_and_the_host_never_holds_them(empty_home):
    client = empty_home.client()
    python, rust = (install(empty_home, client, GUESTS / name).exports for name in ("python", "rust"))
    flow = px.Flow("large", label="Large")
    size = flow.input("size", int, description="Bytes")
    made = flow.node("make", python["make_artifact"], inputs={"bytes": size})
    read = flow.node("read", rust["digest_artifact"], inputs={"file": made})
    flow.result("file", made)
    flow.result("digest", read.results.digest)
    client.run(flow, size=1).wait(PATIENCE)
    pid = empty_home.pid
    # This sets the peak back to the present, since compiling may have raised it.
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    before = status_of(pid, "VmHWM")
    results = client.run(flow, size=100_000_000).wait(PATIENCE).results
    results.file.save("large.bin")
    assert (results.digest, Path("large.bin").stat().st_size) == (results.file.digest, 100_000_000)
    assert status_of(pid, "VmHWM") - before < 30 << 10
