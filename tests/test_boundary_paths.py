"""No path leads out of a folder that a guest was given, and a read-only folder stays as it is."""

import functools
import os

import pytest
from guests import GUESTS, LANGUAGES, install


@functools.cache
def installed(home, language):
    return install(home, home.client(f"paths_{language}"), GUESTS / language)


@pytest.fixture(params=LANGUAGES)
def guest(request, home, tmp_path):
    """It may read `data` and write `out`. `beside` and `sentinel` lie next to them."""
    for name in ("data", "out", "beside"):
        (tmp_path / name / "sub").mkdir(parents=True)
        (tmp_path / name / "file").write_text(f"in {name}")
    (tmp_path / "sentinel").write_text("untouched")
    for folder in (tmp_path / "data", tmp_path / "out"):
        (folder / "relative").symlink_to("../sentinel")
        (folder / "absolute").symlink_to(tmp_path / "sentinel")
        (folder / "door").symlink_to("../beside")
        (folder / "chain").symlink_to("door")
        (folder / "dangling").symlink_to("../new")
        (folder / "inner").symlink_to("file")
    guest = installed(home, request.param)
    guest.grant("fs.read:data", tmp_path / "data")
    guest.grant("fs.write:out", tmp_path / "out")
    return guest


def tree(root):
    def content(path):
        return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_text()

    return {path: content(path) for path in root.rglob("*")}


def attempt(guest, actions):
    records = [dict(zip(("op", "path", "other"), action, strict=False)) for action in actions]
    return guest.call("file_ops", actions=records)


def assert_all_refused(guest, root, actions):
    before = tree(root)
    answers = zip(actions, attempt(guest, actions), strict=True)
    assert [each for each in answers if not each[1].startswith("error: ")] == []
    assert tree(root) == before


def on_files(paths):
    return [(op, path, "x") for path in paths for op in ("read", "stat", "write", "append")]


def test_granted_folders_can_be_used(guest, tmp_path):
    actions = [
        ("read", "/mnt/data/sub/../file"),
        ("read", "/mnt/data/inner"),
        ("write", "/mnt/out/new", "a"),
        ("append", "/mnt/out/new", "b"),
        ("rename", "/mnt/out/new", "/mnt/out/sub/moved"),
        ("list", "/mnt/out/sub/"),
    ]
    assert attempt(guest, actions) == ["ok: in data"] * 2 + ["ok: "] * 3 + ["ok: moved"]
    assert (tmp_path / "out/sub/moved").read_text() == "ab"


def test_dots_do_not_leave(guest, tmp_path):
    ups = ["/mnt/out/..", "/mnt/data/..", "/mnt/out/sub/../..", "/mnt/out/.//../out/.."]
    actions = on_files(f"{up}/sentinel" for up in ups)
    actions += [(op, f"{up}/{name}") for up in ups for op, name in [("mkdir", "new"), ("list", "beside")]]
    actions += [("remove", "/mnt/out/../sentinel"), ("rmdir", "/mnt/out/../beside/sub")]
    assert_all_refused(guest, tmp_path, [*actions, ("list", "/tmp/.."), ("list", "/package/..")])


def test_the_hosts_absolute_paths_lead_nowhere(guest, tmp_path):
    paths = [f"{prefix}{tmp_path}/sentinel" for prefix in ("", "/", "/mnt/out/", "/tmp/")]
    assert_all_refused(guest, tmp_path, on_files([*paths, f"{tmp_path}/out/file"]))


def test_links_that_were_in_the_folder_do_not_leave(guest, tmp_path):
    names = ["relative", "absolute", "dangling", "door/file", "chain/file", "door/../sentinel"]
    actions = on_files(f"/mnt/{folder}/{name}" for folder in ("data", "out") for name in names)
    actions += [("list", "/mnt/out/door"), ("mkdir", "/mnt/out/door/new"), ("remove", "/mnt/out/door/file")]
    assert_all_refused(guest, tmp_path, actions)


def test_a_trailing_slash_does_not_follow_a_link_out(guest, tmp_path):
    ends = ["door/", "door//", "door/.", "door/./", "chain/", "door/sub/", "relative/", "../", "../beside/"]
    actions = [(op, f"/mnt/out/{end}") for end in ends for op in ("list", "stat", "read", "rmdir")]
    actions += [("mkdir", "/mnt/out/dangling/"), ("write", "/mnt/out/dangling/", "x")]
    assert_all_refused(guest, tmp_path, [*actions, ("rename", "/mnt/out/door/sub/", "/mnt/out/taken")])


@pytest.mark.parametrize("kind", ["symlink", "hard_link"])
def test_a_guest_cannot_make_links(guest, tmp_path, kind):
    originals = [
        "../sentinel",
        f"{tmp_path}/sentinel",
        "/mnt/data/file",
        "/mnt/out/relative",
        "/mnt/out/file",
    ]
    actions = [(kind, original, link) for original in originals for link in ("/mnt/out/link", "/tmp/link")]
    assert_all_refused(guest, tmp_path, actions)


def test_a_rename_neither_takes_nor_puts_anything_outside(guest, tmp_path):
    outside = ["/mnt/out/../sentinel", "/mnt/out/door/file", f"{tmp_path}/sentinel", "/mnt/data/file"]
    actions = [("rename", path, "/mnt/out/taken") for path in [*outside, "/mnt/out", "/mnt/out/."]]
    actions += [("rename", "/mnt/out/file", path) for path in outside]
    assert_all_refused(guest, tmp_path, actions)


def test_moving_a_link_does_not_make_it_lead_outside(guest, tmp_path):
    (tmp_path / "out/sub/link").symlink_to("../sentinel")
    answers = attempt(guest, [("rename", "/mnt/out/sub/link", "/mnt/out/moved"), ("read", "/mnt/out/moved")])
    assert answers[1].startswith("error: ")
    assert not (tmp_path / "out/moved").exists(), "the host's own programs would follow it to the sentinel"


@pytest.mark.parametrize("folder", ["/mnt/data", "/package/content/data"])
def test_a_read_only_folder_cannot_be_changed(guest, tmp_path, folder):
    file = f"{folder}/{'file' if folder == '/mnt/data' else 'hello.txt'}"
    actions = [(op, path, "x") for op in ("write", "append") for path in (file, f"{folder}/new")]
    actions += [("remove", file), ("mkdir", f"{folder}/new"), ("rmdir", f"{folder}/sub")]
    actions += [("rename", file, f"{folder}/new"), ("rename", file, "/tmp/taken")]
    assert_all_refused(guest, tmp_path, actions)
    assert attempt(guest, [("read", file)])[0] in ("ok: in data", "ok: packaged\n")


def test_a_pipe_in_a_granted_folder_is_not_opened(guest, tmp_path):
    os.mkfifo(tmp_path / "out/pipe")
    assert_all_refused(guest, tmp_path, [("read", "/mnt/out/pipe"), ("write", "/mnt/out/pipe", "x")])


def test_a_grant_that_is_not_declared_gives_nothing(guest):
    assert guest.call("file_op_bare", op="read", path="/mnt/data/file").startswith("error: ")


def test_a_link_in_the_granted_folders_place_is_refused(guest, tmp_path):
    (tmp_path / "data").rename(tmp_path / "gone")
    (tmp_path / "data").symlink_to("beside")
    assert guest.failure("file_ops", actions=[]).code == "PX_CAPABILITY_DENIED"
