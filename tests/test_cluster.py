"""Servers and workers that share PostgreSQL and S3, through failures, and moving a home there."""

import random
import signal

import pytest
from packaging_support import build, result, scaling, trusted_key
from server_support import Person, enrolled, nap, operator
from support import Home, call, double, eventually, flow_of, out

from pipelinexlab import px


@pytest.fixture
def store(services, workspace):
    return services.new_store()


@pytest.fixture
def start(services, store):
    started = []

    def start(command, *options):
        started.append(services.pxlab(command, *options, **store))
        return started[-1]

    yield start
    for server in started:
        server.kill()


def api(start):
    return start("serve", "--compute", "false")


def ended_by(worker):
    lines = worker.ask("GET", "/metrics").decode().splitlines()
    return sum(int(line.split()[-1]) for line in lines if line.startswith("pxlab_runs_total"))


def test_every_run_ends_once_though_workers_die_and_freeze_and_the_database_restarts(
    services, store, start, workspace
):
    first, second = api(start), api(start)
    killed, frozen, steady = workers = [start("worker") for _ in range(3)]
    person, count = enrolled(first, workspace, "editor"), 1500
    cases = {f"c{n}": {"seconds": 0.05, "mark": n} for n in range(count)}
    batch = person.client().run_batch(flow_of(nap, seconds=float, mark=int), cases)

    def ask(query):
        return services.postgres.ask(query, store["PXLAB_DATABASE"])

    def ended():
        return set(ask("SELECT run_ref, snapshot_ref, history FROM runs WHERE state = 'succeeded'"))

    eventually(lambda: all(ended_by(worker) > 20 for worker in workers))
    killed.kill()
    frozen.process.send_signal(signal.SIGSTOP)
    early = ended()
    services.postgres.stop()
    assert second.request("GET", "/readyz")[0] == person.request("GET", "/runs")[0] == 503
    services.postgres.start()
    assert len(ended()) < count

    # The steady worker takes over both others' Runs, once their leases have run out.
    outcome = Person(second, person.token, workspace).client().get_batch(batch.key).wait(progress=False)
    assert {key: it.out for key, it in outcome.results.items()} == {f"c{n}": 3 * n for n in range(count)}
    assert len(ask("SELECT 1 FROM runs WHERE fence > 1")) > 1
    final = ended()
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: b"pxlab_active_runs 0" in frozen.ask("GET", "/metrics"))
    assert early < final == ended()
    assert ask("SELECT COUNT(*) FROM runs") == [(count,)] and ask(
        "SELECT succeeded, unfinished FROM batches"
    ) == [(count, 0)]

    steady.kill()
    assert call(person.client(), double, x=2.0) == 4.0


def test_sigterm_lets_running_runs_end_and_hands_the_rest_on(start, workspace):
    server, leaving = api(start), start("worker", "--drain-seconds", "4")
    client, flow = enrolled(server, workspace, "editor").client(), flow_of(nap, seconds=float, mark=int)
    operator(server, workspace).request("PUT", "/policy", {"concurrency": 2})
    endless = client.run(flow, seconds=280.0, mark=0)
    eventually(lambda: endless.state == "running")
    short = client.run(flow, seconds=2.0, mark=1)
    eventually(lambda: short.state == "running")
    queued = client.run(flow, seconds=0.0, mark=2)
    leaving.process.terminate()
    eventually(lambda: leaving.request("GET", "/readyz")[0] == 503)
    assert leaving.request("GET", "/v1/status")[0] == 404
    assert (leaving.process.wait(), short.state, queued.state) == (0, "succeeded", "queued")
    start("worker")
    assert queued.wait(20).results.out == 6
    assert endless.cancel() == "cancelled"


@px.function(key="noise")
def noise(megabytes: int) -> px.Artifact:
    return px.Artifact.from_bytes(random.Random(1).randbytes(megabytes << 20))


@px.function(key="measure", capabilities=["secret:key"])
def measure(file: px.Artifact) -> int:
    return file.size + len(px.secret("key"))


def test_files_secrets_and_trust_reach_every_machine(start, workspace, empty_home):
    first, second, worker = api(start), api(start), start("worker")
    owner, here = operator(first, workspace), ("--project", f"{workspace}/bridge")
    client = operator(second, workspace).client()
    owner.pxlab("grant", "secret:key", "12345", "--to", "measure", *here)
    made = call(client, noise, megabytes=20)
    assert made.read_bytes() == random.Random(1).randbytes(20 << 20)
    assert call(owner.client(), measure, file=px.Artifact.from_bytes(b"abc")) == 8

    key = trusted_key(owner)
    owner.pxlab("package", "install", build(empty_home, sign=key), *here)
    owner.pxlab("package", "activate", "tools", *here)
    assert result(client, scaling(client)) == 6.0
    owner.pxlab("trust", "revoke", f"{key}.pub")
    with pytest.raises(px.Error, match="PX_PACKAGE_UNTRUSTED"):
        result(client, scaling(client))
    assert ended_by(worker) == 3
    first.kill()
    refused = Home(first.home, first.variables["PXLAB_CACHE"]).pxlab("runs", exits=1)
    assert "shared database" in refused.stderr


def test_a_home_moves_to_postgresql_and_back_whole(services, store, start, empty_home, cache, tmp_path):
    client, shared = empty_home.client(), services.variables | store
    empty_home.pxlab("grant", "secret:key", "12345", "--to", "measure")
    empty_home.pxlab("package", "install", build(empty_home, sign=trusted_key(empty_home)))
    empty_home.pxlab("package", "activate", "tools")
    empty_home.pxlab("account", "set", "ana", "--administrator", "yes")
    token = empty_home.pxlab("token", "new", "ana").stdout.strip()
    run = client.run(flow_of(noise, megabytes=int), megabytes=1)
    batch = client.run_batch(scaling(client), [{"x": float(n)} for n in range(600)])
    before = out(run).read_bytes(), batch.wait().results
    empty_home.pxlab("backup", "from-sqlite")
    empty_home.pxlab("restore", "from-sqlite", env=shared)
    assert "not empty" in empty_home.pxlab("restore", "from-sqlite", env=shared, exits=1).stderr

    def check(client):
        file = out(client.get_run(run.ref))
        assert file.read_bytes() == before[0]
        assert [it.out for it in client.get_batch(batch.key).wait().results.values()] == [
            it.out for it in before[1].values()
        ]
        assert call(client, measure, file=file) == (1 << 20) + 5
        assert result(client, scaling(client)) == 6.0

    check(Person(start("serve"), token, "local", "default").client())
    empty_home.pxlab("check", env=shared)
    empty_home.pxlab("backup", "from-postgres", env=shared)
    with Home(tmp_path / "again", cache) as again:
        again.pxlab("restore", "from-postgres")
        check(again.client())

    services.postgres.ask("UPDATE objects SET bytes = 'x' WHERE size < 100", store["PXLAB_DATABASE"])
    assert "does not match its digest" in empty_home.pxlab("check", env=shared, exits=1).stderr
