"""Guests that use too much: each is stopped with the right diagnostic, and the host is as it was."""

import functools
import shlex

import pytest
from guests import GUESTS, LANGUAGES, install, shared, unharmed
from support import PATIENCE, call, double, eventually, flow_of, out, refusal

from pipelinexlab import px


@functools.cache
def warmed(home, language):
    guest = install(home, home.client(f"limits_{language}"), GUESTS / language)
    guest.call("big_write", mb=1)
    return guest


@pytest.fixture(params=LANGUAGES)
def guest(request, home):
    guest = warmed(home, request.param)
    with unharmed(home):
        yield guest
        guest.pxlab("policy", "--reset")


def limit(guest, name, amount):
    guest.pxlab("policy", f"--{name.replace('_', '-')}", str(amount))


def assert_passed(error, name, amount):
    fault = error.diagnostics[0]
    assert fault["code"] == "PX_RESOURCE_LIMIT", error
    assert (fault["params"]["limit"], fault["params"]["amount"]) == (name, amount)
    assert str(amount) in fault["message"]
    assert name in fault["help"].replace("-", "_")


@pytest.mark.parametrize(
    ("key", "inputs", "name", "amount"),
    [
        ("spin", {}, "seconds", 0.3),
        ("spin", {}, "fuel", 300_000_000),
        ("sleep", {"seconds": 1e6}, "seconds", 0.3),
        ("sleep", {"seconds": 0.001, "times": 10**9}, "seconds", 0.3),
        ("log_flood", {"lines": 2**30, "width": 0}, "seconds", 0.3),
        ("progress", {"steps": 2**30}, "seconds", 0.3),
        ("hog", {"mb": 400}, "memory_mb", 200),
        ("hog", {"mb": 2000, "chunk_mb": 2000}, "memory_mb", 200),
        ("big_write", {"mb": 20}, "scratch_mb", 8),
        ("sparse", {"bytes": 1 << 40}, "scratch_mb", 8),
        ("sparse", {"bytes": 1 << 40, "set_len": True}, "scratch_mb", 8),
        ("file_flood", {"count": 100}, "files", 50),
        ("nest", {"depth": 100}, "files", 50),
        ("open_flood", {"count": 100}, "open_files", 50),
    ],
)
def test_passing_a_limit_names_it_its_amount_and_how_to_raise_it(guest, key, inputs, name, amount):
    limit(guest, name, amount)
    assert_passed(guest.failure(key, **inputs), name, amount)


@pytest.mark.parametrize(
    ("key", "inputs", "name", "amount"),
    [
        ("hog", {"mb": 1500, "chunk_mb": 1500}, "memory_mb", 1024),
        ("sparse", {"bytes": (256 << 20) + 1}, "scratch_mb", 256),
    ],
)
def test_the_default_limits_hold(guest, key, inputs, name, amount):
    assert_passed(guest.failure(key, **inputs), name, amount)


# A Rust guest that was built for wasip1 fills its adapter's own table first.
@pytest.mark.parametrize("guest", ["python"], indirect=True)
def test_the_default_limit_on_open_files_holds(guest):
    assert_passed(guest.failure("open_flood", count=257), "open_files", 256)


def test_a_guest_may_use_all_of_a_quota(guest):
    guest.pxlab("policy", "--scratch-mb", "4", "--files", "20", "--open-files", "20")
    assert guest.call("big_write", mb=4) == 4
    assert guest.call("file_flood", count=20) == 20
    assert guest.call("open_flood", count=20) == 20


def test_the_quotas_cover_granted_folders(guest, tmp_path):
    guest.grant("fs.write:out", tmp_path)
    guest.pxlab("policy", "--scratch-mb", "4", "--files", "10")
    assert_passed(guest.failure("fill_out", files=3, mb=2), "scratch_mb", 4)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 4 << 20
    assert_passed(guest.failure("fill_out", files=100), "files", 10)
    assert len(list(tmp_path.iterdir())) <= 3 + 10


def test_removing_or_emptying_a_file_gives_its_share_back(guest, tmp_path):
    guest.grant("fs.read:data", tmp_path)
    guest.grant("fs.write:out", tmp_path)
    guest.pxlab("policy", "--scratch-mb", "1", "--files", "2")
    assert guest.call("rewrite", times=10, bytes=1 << 19) == 10
    actions = []
    for path in [f"{folder}/{number}" for folder in ("/tmp", "/mnt/out") for number in range(3)]:
        actions += [{"op": "write", "path": path, "other": "x" * 600_000}, {"op": "remove", "path": path}]
        actions += [{"op": "mkdir", "path": path}, {"op": "rmdir", "path": path}]
    assert set(guest.call("file_ops", actions=actions)) == {"ok: "}


@pytest.mark.parametrize("guest", ["python"], indirect=True)
def test_a_removed_file_counts_while_it_is_open(guest):
    limit(guest, "scratch_mb", 4)
    assert_passed(guest.failure("hoard", files=10), "scratch_mb", 4)


@pytest.mark.parametrize("guest", ["python"], indirect=True)
def test_a_flood_of_listings_is_not_blamed_on_an_amount_that_it_never_reached(guest):
    run = guest.start("listing_flood", count=100)
    try:
        assert run.wait(PATIENCE).results.result == 100
    except px.Error as error:
        assert error.code == "PX_RESOURCE_LIMIT"
        assert "256" not in error.diagnostics[0]["message"]


def test_folders_nested_deeper_than_any_path_are_cleared(guest):
    assert guest.call("nest", depth=2100) == 2100


@pytest.mark.parametrize("to", ["stdout", "stderr"])
def test_a_flood_of_output_is_truncated_and_the_run_succeeds(guest, to):
    run = guest.start("log_flood", lines=2000, width=10_000, to=to)
    assert run.wait(PATIENCE).results.result == 2000
    [task] = run.tasks
    assert len(task.log) < (1 << 20) + 200
    assert "truncated" in task.log[-200:]


def test_deep_recursion_works(guest):
    assert guest.call("recurse", depth=20_000) == 20_000


@pytest.mark.parametrize("shadow", [False, True])
@pytest.mark.parametrize("guest", ["rust"], indirect=True)
def test_endless_recursion_is_called_a_stack_overflow(guest, shadow):
    assert "stack" in guest.failure("recurse", depth=2**60, shadow=shadow).diagnostics[0]["message"]


def test_many_random_bytes_are_given_or_refused_as_a_limit(guest):
    assert guest.call("random", bytes=1 << 20) != guest.call("random", bytes=1 << 20)
    try:
        guest.call("random", bytes=8 << 20)
    except px.Error as error:
        assert (error.code, error.diagnostics[0]["params"]["limit"]) == ("PX_RESOURCE_LIMIT", "random")


def test_many_failures_in_a_row_leave_nothing_behind(guest):
    guest.pxlab("policy", "--open-files", "30", "--memory-mb", "80")
    for _ in range(10):
        assert guest.failure("open_flood", count=40).code == "PX_RESOURCE_LIMIT"
        assert guest.failure("hog", mb=100).code == "PX_RESOURCE_LIMIT"


@pytest.mark.parametrize(
    ("key", "inputs", "name"),
    [("handle_flood", {"count": 10**7}, "handles"), ("random_bytes", {"bytes": 1 << 40}, "random")],
)
def test_a_flood_of_host_resources_is_stopped(home, key, inputs, name):
    guest = shared(home, "wasi_http")
    guest.call("poll", times=1)
    with unharmed(home):
        error = guest.failure(key, **inputs)
    assert (error.code, error.diagnostics[0]["params"]["limit"]) == ("PX_RESOURCE_LIMIT", name)
    assert "cannot be raised" in error.diagnostics[0]["help"]


def test_polling_without_end_runs_out_of_time(home, client):
    guest = install(home, client, GUESTS / "wasi_http")
    limit(guest, "seconds", 0.3)
    assert_passed(guest.failure("poll", times=2**60, width=1000), "seconds", 0.3)


@px.function(key="greedy", limits=px.Limits(open_files=500))
def greedy() -> int:
    return 1


def test_asking_for_more_than_the_policy_fails_until_the_printed_command_raises_it(home, client):
    error = refusal(call, client, greedy)
    assert_passed(error, "open_files", 256)
    command = shlex.split(error.diagnostics[0]["help"].partition("pxlab ")[2])
    home.pxlab(*["500" if word == "N" else word for word in command])
    assert call(client, greedy) == 1
    assert refusal(call, home.client("other_policy"), greedy).code == "PX_RESOURCE_LIMIT"


def test_a_policy_keeps_what_is_not_given_until_it_is_reset(home, client):
    project = ("--project", f"local/{client.project}")
    usual = home.json("policy", *project)
    home.pxlab("policy", "--seconds", "7", *project)
    changed = home.json("policy", "--files", "9", *project)
    assert (changed["seconds"], changed["files"]) == ({"default": 7, "most": 7}, {"default": 9, "most": 9})
    for wrong in ["0", "5000"]:
        assert "memory_mb" in home.pxlab("policy", "--memory-mb", wrong, *project, exits=1).stderr
    assert home.json("policy", "--reset", *project) == usual


def test_the_api_answers_and_a_good_run_ends_while_loops_hold_every_core(home, client):
    guests = [install(home, client, GUESTS / language) for language in LANGUAGES]
    for guest in guests:
        guest.call("sleep", seconds=0.0)
    assert call(client, double, x=1.0) == 2
    limit(guests[0], "seconds", 2)
    loops = [guest.start("spin") for guest in guests for _ in range(2)]
    eventually(lambda: all(loop.state != "queued" for loop in loops))
    assert home.http("GET", "/v1/status")[0] == 200
    assert call(client, double, x=4.0) == 8
    assert [loop.state for loop in loops] == ["running"] * 4
    for loop in loops:
        assert_passed(refusal(loop.wait, PATIENCE), "seconds", 2)


@px.function(key="hold", limits=px.Limits(seconds=2, memory_mb=700))
def hold(mb: int) -> list[float]:
    import time

    held = bytearray(mb << 20)
    began = time.time()
    time.sleep(0.8)
    return [began, time.time(), len(held)]


@px.function(key="too_large", limits=px.Limits(memory_mb=2000))
def too_large() -> int:
    return 1


@px.function(key="outgrow")
def outgrow() -> int:
    return len(bytearray(950 << 20))


@pytest.fixture
def small_host(empty_home):
    empty_home.variables["PXLAB_MEMORY_MB"] = "1024"
    return empty_home.client()


def test_large_calls_take_turns_and_waiting_is_not_their_time(small_host):
    runs = [small_host.run(flow_of(hold, mb=int), mb=100 + number) for number in range(4)]
    spans = sorted(out(run) for run in runs)
    assert all(spans[number][1] <= spans[number + 1][0] for number in range(3))


def test_a_call_that_the_host_can_never_hold_is_told_to_raise_the_hosts_budget(small_host):
    for function in (too_large, outgrow):
        error = refusal(call, small_host, function)
        assert error.code == "PX_RESOURCE_LIMIT"
        assert "PXLAB_MEMORY_MB" in error.diagnostics[0]["help"]
