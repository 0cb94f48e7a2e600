"""The supervisor: one for each home, private, detached, and gone when it is not wanted."""

import fcntl
import json
import os
import shutil
import socket
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import DESIGN_EXAMPLE, Home, call, codes, double, eventually, project_path, refusal, write

from pipelinexlab import px

CONNECT = "from pipelinexlab import px; px.Client().create_project()"


def is_locked(lock):
    try:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    fcntl.flock(lock, fcntl.LOCK_UN)
    return False


def test_eight_scripts_on_an_empty_home_share_one_supervisor(empty_home):
    barrier = """
        import os, pathlib, time
        from pipelinexlab import px
        pathlib.Path(f"{os.getpid()}.ready").touch()
        for _ in range(10_000):
            if len(list(pathlib.Path().glob("*.ready"))) == 8:
                break
            time.sleep(0.005)
    """
    script = write("script.py", barrier)
    address = 'print(pathlib.Path(os.environ["PXLAB_HOME"], "supervisor.json").read_text())\n'
    write(script, script.read_text() + DESIGN_EXAMPLE + address)
    with ThreadPoolExecutor(8) as pool:
        printed = [done.stdout.splitlines() for done in pool.map(empty_home.python, [script] * 8)]
    assert [(moment, json.loads(seen)) for moment, seen in printed] == [("2520.0", empty_home.address)] * 8
    assert (
        empty_home.head(empty_home.client("bridge_design", "engineering"), "girder_design")["generation"] == 0
    )


def test_the_supervisor_is_on_loopback_and_its_token_is_the_owners_alone(client, home):
    assert home.address["url"].startswith("http://127.0.0.1:")
    assert stat.S_IMODE((home.path / "supervisor.json").stat().st_mode) == 0o600
    assert stat.S_IMODE(home.path.stat().st_mode) == 0o700
    assert home.address["token"] not in home.pxlab("status", "--json").stdout


@pytest.mark.parametrize("authorization", [None, "Bearer ", "Bearer wrong"])
def test_a_request_without_the_token_is_refused(client, home, authorization):
    for method, path in [("GET", "/v1/status"), ("POST", "/v1/stop"), ("PUT", project_path(client))]:
        status, answer = home.http(method, path, headers={"Authorization": authorization})
        assert (status, codes(answer)) == (401, ["PX_PERMISSION_DENIED"])
    assert client.create_project()


def test_a_client_can_be_given_a_url_and_a_token(client, home):
    assert call(px.Client(project=client.project, **home.address), double, x=1.0) == 2
    assert refusal(px.Client, url=home.address["url"], token="wrong").code == "PX_PERMISSION_DENIED"


def test_another_api_version_is_refused(client, home):
    status, answer = home.http("PUT", project_path(client), headers={"pxlab-api-version": "999"})
    assert (status, codes(answer)) == (409, ["PX_RUNTIME_INCOMPATIBLE"])


@contextmanager
def other_release(home, release, api_version, active_runs=0):
    """Holds a home as a supervisor of another release would. Yields an event that is set if it leaves."""
    left = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def answer(self, body):
            data = json.dumps(body).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def do_GET(self):
            versions = {"start": api_version, "end": api_version}
            where = {"pid": os.getpid(), "url": url, "home": str(home.path)}
            self.answer(where | {"release": release, "apiVersions": versions, "activeRuns": active_runs})

        def do_POST(self):
            stopping = not (active_runs and "ifIdle=true" in self.path)
            if stopping:
                left.set()
                lock.close()
            self.answer({"stopping": stopping})

    home.path.mkdir()
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        (home.path / "supervisor.lock").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        url = f"http://127.0.0.1:{server.server_port}"
        (home.path / "supervisor.json").write_text(json.dumps({"url": url, "token": "other"}))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield left
        finally:
            server.shutdown()


def test_an_idle_older_supervisor_is_replaced(empty_home):
    with other_release(empty_home, "0.0.1", api_version=0) as left:
        assert call(empty_home.client(), double, x=1.0) == 2
        assert left.is_set()


@pytest.mark.parametrize(("release", "api_version", "runs"), [("0.0.1", 0, 1), ("999.0.0", 999, 0)])
def test_a_busy_or_newer_supervisor_is_left_alone(empty_home, release, api_version, runs):
    with other_release(empty_home, release, api_version, runs) as left:
        assert refusal(empty_home.client).code == "PX_RUNTIME_INCOMPATIBLE"
        assert not left.is_set()


def test_the_supervisor_has_its_own_session_and_none_of_its_starters_environment(empty_home):
    empty_home.python("-c", CONNECT, env={"STARTERS_SECRET": "1"})
    pid = empty_home.pid
    assert os.getsid(pid) == pid
    if sys.platform == "linux":
        variables = Path(f"/proc/{pid}/environ").read_text().strip("\0").split("\0")
        assert {variable.partition("=")[0] for variable in variables} == {"PXLAB_HOME", "PXLAB_CACHE"}


def test_an_idle_supervisor_leaves_and_its_client_starts_another(empty_home, monkeypatch):
    monkeypatch.setenv("PXLAB_IDLE_SECONDS", "1")
    client = empty_home.client()
    with (empty_home.path / "supervisor.lock").open() as lock:
        eventually(lambda: not is_locked(lock))
    assert call(client, double, x=1.0) == 2


def test_the_supervisor_leaves_when_its_home_is_deleted(empty_home):
    client = empty_home.client()
    call(client, double, x=1.0)
    with (empty_home.path / "supervisor.lock").open() as lock:
        assert is_locked(lock)
        shutil.rmtree(empty_home.path)
        eventually(lambda: not is_locked(lock))
    assert not empty_home.path.exists()
    assert call(client, double, x=2.0) == 4


def test_a_cold_cache_shows_progress_once_and_may_be_deleted_under_the_supervisor(tmp_path):
    @px.function(key="late_import")
    def late_import() -> str:
        import fractions

        return str(fractions.Fraction(2, 4))

    script = write(tmp_path / "flow.py", DESIGN_EXAMPLE)
    with Home(tmp_path / "home", tmp_path / "cache") as home:
        cold, warm = (home.pxlab("run", script, "-i", "span=24") for _ in range(2))
        assert "compiling the interpreter" in cold.stderr and "compiling" not in warm.stderr
        assert cold.stdout == warm.stdout
        client = home.client()
        shutil.rmtree(tmp_path / "cache")
        assert call(client, late_import) == "1/2"


def test_proxy_variables_are_ignored(home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}
        proxies |= {name.upper(): value for name, value in proxies.items()}
        assert home.python(write("script.py", DESIGN_EXAMPLE), env=proxies).stdout == "2520.0\n"
