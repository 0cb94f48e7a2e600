"""`pxlab check`, `backup` and `restore`."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import Home, flow_of, out

from pipelinexlab import px


@px.function(key="make")
def make(size: int) -> px.Artifact:
    return px.Artifact.from_bytes(b"x" * size)


@px.function(key="token_length", capabilities=["secret:token"])
def token_length() -> int:
    return len(px.secret("token"))


@px.function(key="act", side_effect="external")
def act() -> int:
    time.sleep(280)
    return 1


@pytest.fixture
def restored(tmp_path, cache):
    with Home(tmp_path / "restored", cache) as home:
        yield home


@pytest.fixture
def made(empty_home):
    run = empty_home.client().run(flow_of(make, size=int), size=200_000)
    assert out(run).size == 200_000
    return run


def object_file(folder, run):
    digest = out(run).digest.removeprefix("sha256:")
    return Path(folder, "objects", digest[:2], digest[2:])


def test_a_backup_of_a_home_in_use_restores_runs_artifacts_secrets_and_trust(empty_home, made, restored):
    empty_home.pxlab("grant", "secret:token", "made-up", "--to", "token_length")
    empty_home.pxlab("key", "new", "example", "--out", "example.key")
    empty_home.pxlab("trust", "add", "example.key.pub")
    empty_home.pxlab("backup", "saved")
    assert Path("saved").stat().st_mode & 0o077 == 0
    assert "sound" in empty_home.pxlab("check", "saved").stderr
    assert "sound" in empty_home.pxlab("check").stderr

    restored.pxlab("restore", "saved")
    client = restored.client()
    assert client.get_run(made.ref).to_dict() == made.to_dict()
    assert out(client.get_run(made.ref)).read_bytes() == b"x" * 200_000
    assert out(client.run(flow_of(token_length))) == 7
    assert restored.json("trust", "list") == empty_home.json("trust", "list")


def test_nothing_is_written_over(empty_home, made):
    empty_home.pxlab("backup", "saved")
    assert "not empty" in empty_home.pxlab("backup", "saved", exits=1).stderr
    assert "not empty" in empty_home.pxlab("restore", "saved", exits=1).stderr
    assert empty_home.client().get_run(made.ref).state == "succeeded"


def test_a_restored_home_repeats_no_effect(empty_home, restored):
    empty_home.variables["PXLAB_MEMORY_MB"] = "256"
    client, flow = empty_home.client(), flow_of(act)
    runs = [client.run(flow) for _ in range(300)]
    empty_home.pxlab("backup", "saved")
    restored.pxlab("restore", "saved")
    client = restored.client()
    for run in runs:
        with pytest.raises(px.Error):
            client.get_run(run.ref).wait(60)
    assert {run["state"] for run in restored.json("runs", "--limit", "1000")} == {
        "cancelled",
        "indeterminate",
    }


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"other")])
def test_a_damaged_file_is_named_and_is_never_copied(empty_home, made, restored, damage):
    empty_home.pxlab("backup", "saved")
    digest = out(made).digest
    damage(object_file("saved", made))
    damage(object_file(empty_home.path, made))
    for home, *command in (
        (empty_home, "check"),
        (empty_home, "backup", "again"),
        (restored, "restore", "saved"),
    ):
        told = home.pxlab(*command, exits=1).stderr
        assert "PX_STORAGE_DAMAGED" in told
        assert digest in told
    assert [path.name for path in Path().iterdir()] == ["saved"]


@pytest.mark.parametrize("change", ["UPDATE objects SET bytes = x'00'", "DELETE FROM objects"])
def test_damage_inside_the_ledger_is_named(empty_home, made, change):
    digest = made.to_dict()["inputDigest"]
    empty_home.pxlab("stop")
    with closing(sqlite3.connect(empty_home.path / "ledger.sqlite")) as ledger, ledger:
        ledger.execute(f"{change} WHERE digest = ?", [digest])
    assert digest in empty_home.pxlab("check", exits=1).stderr


def test_what_is_not_a_home_is_refused(empty_home):
    assert "has no ledger.sqlite" in empty_home.pxlab("check", ".", exits=1).stderr
    Path("ledger.sqlite").write_text("not a database" * 100)
    assert "PX_STORAGE_DAMAGED" in empty_home.pxlab("restore", ".", exits=1).stderr
    assert not empty_home.path.exists()
