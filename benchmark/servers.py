"""Servers on PostgreSQL: throughput, fairness, what a Run costs the database, and a long load."""

import contextlib
import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flows
import peer_dbos
import psutil
import sdk
import services
from findings import Findings, Row, Times
from timing import alternate, timed

from pipelinexlab import px

CASES = 1000
BIG_BATCH = 50_000
CLIENTS = 500
LOAD_SECONDS = int(os.environ.get("PXLAB_LOAD_SECONDS", 600))
# Each client thinks for this long between its Runs.
PAUSE_SECONDS = 5
COUNTS = """SELECT (SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()),
                   (SELECT SUM(n_tup_ins + n_tup_upd)::bigint FROM pg_stat_user_tables),
                   pg_current_wal_insert_lsn() - '0/0', pg_database_size(current_database())"""


@contextlib.contextmanager
def _server() -> Iterator[tuple[services.Services, services.Server]]:
    """PostgreSQL cannot enter a private folder, and /var/tmp is on disk."""
    with services.running("/var/tmp") as started:
        store = started.new_store()
        # As the peer's.
        store["PXLAB_DATABASE"] = store["PXLAB_DATABASE"].replace("require", "disable")
        yield started, started.pxlab("serve", **store)


def _client(server: services.Server, project: str) -> px.Client:
    return px.Client(
        "bench", project, url=server.url, token=server.enrol(project, "editor", "bench", project)
    )


def _p99(seconds: list[float]) -> float:
    return 1000 * Times.of(seconds).p99


def _fairness(server: services.Server) -> Findings:
    small, numbers = sdk.runs(_client(server, "small"), flows.one_node), iter(range(10**9, 10**10))

    def once() -> float:
        number = next(numbers)
        return small(range(number, number + 1))[0][0]

    idle = [once() for _ in range(1100)][100:]
    batch = _client(server, "big").run_batch(flows.case, [{"n": -n} for n in range(BIG_BATCH)])
    beside = [once() for _ in range(400)]
    batch.cancel()
    if batch.counts.cancelled == 0:
        raise AssertionError("the Batch ended before the small Runs did")
    yield (
        f"A small Run's p99 is {_p99(idle):.1f} ms alone, and {_p99(beside):.1f} ms beside another Project's "
        f"{BIG_BATCH:,}-case Batch: {_p99(beside) / _p99(idle):.1f} times as long."
    )


def _costs(started: services.Services, server: services.Server, client: px.Client) -> Findings:
    database = server.variables["PXLAB_DATABASE"]

    def totals() -> list[float]:
        # A connection reports its counts when it closes.
        started.postgres.ask(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'pxlab'"
        )
        used = psutil.Process(started.postgres.process.pid).cpu_times()
        return [
            *map(float, started.postgres.ask(COUNTS, database)[0]),
            used.children_user + used.children_system,
        ]

    for name, work in (
        ("A case of a Batch", lambda: sdk.batch(client, range(-CASES, 0))),
        ("A single Run", lambda: sdk.runs(client, flows.one_node)(range(-CASES, 0))),
    ):
        before = totals()
        work()
        transactions, rows, log, size, seconds = (
            (after - was) / CASES for after, was in zip(totals(), before, strict=True)
        )
        yield (
            f"{name} takes {transactions:.1f} transactions, reads included, {rows:.1f} row writes, "
            f"{log / 1000:.1f} kB of WAL, {size / 1000:.1f} kB of tables and {1000 * seconds:.2f} ms of "
            "PostgreSQL's processor time."
        )


def throughput(_: Path, scratch: Path) -> Findings:
    with _server() as (started, server), ThreadPoolExecutor(4) as threads:
        client = _client(server, "throughput")
        database = started.postgres.new_database().replace("postgres:", "postgresql:")
        ours = timed(lambda n: sdk.batch(client, sdk.numbers(n, CASES)))
        peer = timed(lambda n: list(threads.map(peer_dbos.case, sdk.numbers(n, CASES))))
        with peer_dbos.running(f"{database}?sslmode=disable"):
            times = alternate(ours, peer, 1, rounds=2)
        yield Row("1,000 three-Node cases on PostgreSQL", "DBOS, 4 threads", 5, *times)
        yield from _costs(started, server, client)
        yield from _fairness(server)


def _keep_running(url: str, tokens: dict[int, str]) -> int:
    """Returns how many Runs gave the right value. Any other end is an exception."""
    deadline = time.monotonic() + LOAD_SECONDS

    def be_client(index: int) -> int:
        client, count = px.Client("load", f"p{index % 20}", url=url, token=tokens[index]), 0
        time.sleep(PAUSE_SECONDS * index / CLIENTS)
        while time.monotonic() < deadline:
            span, count = index + CLIENTS * count, count + 1
            run = client.run(flows.one_node, n=span)
            if run.wait().results.out != 35.0 * span**2 / 8:
                raise AssertionError(run)
            time.sleep(PAUSE_SECONDS)
        return count

    with ThreadPoolExecutor(len(tokens)) as threads:
        return sum(threads.map(be_client, tokens))


def load(_: Path, scratch: Path) -> Findings:
    with _server() as (_started, server), multiprocessing.get_context("spawn").Pool(1) as pool:
        tokens = {
            index: server.enrol(f"u{index}", "editor", "load", f"p{index % 20}") for index in range(CLIENTS)
        }
        process, seen, work = (
            psutil.Process(server.process.pid),
            [],
            pool.apply_async(_keep_running, (server.url, tokens)),
        )
        for _fifth in range(5):
            time.sleep(LOAD_SECONDS / 5 - 0.5)
            seen.append(f"{process.memory_info().rss / 1e6:.0f} MB and {process.num_fds()} files")
        yield (
            f"{CLIENTS} clients in 20 Projects make {work.get():,} Runs in {LOAD_SECONDS} s. "
            f"After each fifth of that the server has {', '.join(seen)}."
        )
