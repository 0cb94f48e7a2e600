"""Real PostgreSQL, S3 and pxlab servers on loopback, for the tests and the benchmark.

As a script, it runs a command with PXLAB_TEST_DATABASE and PXLAB_TEST_OBJECTS set.
"""

import contextlib
import glob
import http.client
import itertools
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

PATIENCE = 180


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(condition: Callable[[], object], process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, psycopg.OperationalError):
            if condition():
                return
        time.sleep(0.02)
    process.kill()
    raise RuntimeError(f"{process.args!r} did not start:\n{log.read_text()}")


class Certificates:
    """An authority, and a certificate for 127.0.0.1 with its key."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.authority, self.certificate, self.key = (
            folder / name for name in ("ca.pem", "public.crt", "private.key")
        )
        new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        signer = ["-subj", "/CN=test authority", "-out", "ca.pem", "-keyout", "ca.key"]
        signed = ["-subj", "/CN=127.0.0.1", "-out", "public.crt", "-keyout", "private.key"]
        signed += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
        for options in signer, [*signed, "-addext", "basicConstraints=CA:FALSE"]:
            subprocess.run([*new, *options], cwd=folder, check=True, capture_output=True)

    def connect(self, url: str) -> http.client.HTTPConnection:
        place = urlsplit(url)
        if place.scheme == "http":
            return http.client.HTTPConnection(place.netloc, timeout=PATIENCE)
        trust = ssl.create_default_context(cafile=self.authority)
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return http.client.HTTPSConnection(place.netloc, timeout=PATIENCE, context=trust)


class Postgres:
    def __init__(self, folder: Path, certificates: Certificates) -> None:
        self.folder, self.port, self._names = folder, free_port(), itertools.count()
        self._programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin")))
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        folder.mkdir()
        own = [folder, *(shutil.copy(file, folder) for file in (certificates.certificate, certificates.key))]
        for path in own if self._user else ():
            shutil.chown(path, self._user or "")
        initdb = [
            f"{self._programs}/initdb",
            "--no-sync",
            "--auth=trust",
            "--username=test",
            "-E",
            "UTF8",
            "data",
        ]
        subprocess.run(initdb, cwd=folder, user=self._user, check=True, capture_output=True)
        self.start()

    def start(self) -> None:
        settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "ssl": "on",
        }
        settings |= {
            "ssl_cert_file": "../public.crt",
            "ssl_key_file": "../private.key",
            "max_connections": 200,
        }
        command = [
            f"{self._programs}/postgres",
            "-D",
            "data",
            *(f"--{key}={it}" for key, it in settings.items()),
        ]
        with open(log := self.folder / "log", "ab") as file:
            self.process = subprocess.Popen(command, cwd=self.folder, user=self._user, stderr=file)
        wait_until(lambda: self.ask("SELECT 1"), self.process, log)

    def stop(self) -> None:
        """With no checkpoint, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, name: str = "postgres") -> str:
        return f"postgres://test@127.0.0.1:{self.port}/{name}"

    def ask(self, statement: str, url: str | None = None) -> list[tuple[Any, ...]]:
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            answer = connection.execute(statement)
            return answer.fetchall() if answer.description else []

    def new_database(self) -> str:
        name = f"ledger_{next(self._names)}"
        self.ask(f"CREATE DATABASE {name}")
        return self.url(name)


class Services:
    """PostgreSQL and MinIO, which both speak TLS, and the processes that use them."""

    def __init__(self, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self.folder, self._cleanup, self._names = folder, cleanup, itertools.count()
        self.certificates = Certificates(folder / "certificates")
        (folder / "s3/objects").mkdir(parents=True)
        address, secret = f"127.0.0.1:{free_port()}", os.urandom(16).hex()
        self.variables = {
            "SSL_CERT_FILE": str(self.certificates.authority),
            "AWS_ENDPOINT_URL": f"https://{address}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": secret,
        }
        settings = {"ROOT_USER": "test", "ROOT_PASSWORD": secret, "UPDATE": "off", "BROWSER": "off"}
        command = [
            "minio",
            "server",
            "--address",
            address,
            "--certs-dir",
            f"{folder}/certificates",
            f"{folder}/s3",
        ]
        minio, log = self.spawn(
            command, {f"MINIO_{key}": it for key, it in settings.items()} | {"HOME": str(folder)}
        )
        self.postgres = Postgres(folder / "postgres", self.certificates)
        cleanup.callback(self.postgres.stop)

        def is_ready() -> bool:
            with contextlib.closing(self.certificates.connect(f"https://{address}")) as connection:
                connection.request("GET", "/minio/health/cluster")
                return connection.getresponse().status == 200

        wait_until(is_ready, minio, log)

    def spawn(self, command: list[str], variables: Mapping[str, str]) -> tuple[subprocess.Popen[bytes], Path]:
        with open(log := self.folder / f"{next(self._names)}.log", "wb") as file:
            process = subprocess.Popen(command, env=os.environ | dict(variables), stdout=file, stderr=file)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process, log

    def new_store(self) -> dict[str, str]:
        """The variables that name an empty database and an empty prefix of the bucket."""
        database = f"{self.postgres.new_database()}?sslmode=require"
        return {"PXLAB_DATABASE": database, "PXLAB_OBJECTS": f"s3://objects/{next(self._names)}"}

    def pxlab(self, command: str, *options: str, **variables: str) -> "Server":
        return Server(self, self.folder / f"home{next(self._names)}", [command, *options], variables)


class Server:
    """`pxlab serve` or `pxlab worker`, with a home of its own."""

    def __init__(
        self, services: Services, home: Path, arguments: list[str], variables: dict[str, str]
    ) -> None:
        self.home, self.variables = home, services.variables | variables | {"PXLAB_HOME": str(home)}
        program = str(Path(sys.executable).with_name("pxlab"))
        self.process, self.log = services.spawn(
            [program, *arguments, "--listen", "127.0.0.1:0"], self.variables
        )
        wait_until(lambda: "Listening at" in self.log.read_text(), self.process, self.log)
        self.url = self.log.read_text().partition("Listening at ")[2].split()[0]
        self.owner_token: str = json.loads((home / "supervisor.json").read_text())["token"]
        self.certificates = services.certificates

    def request(
        self, method: str, path: str, body: object = None, token: str | None = None
    ) -> tuple[int, Any, Any]:
        """The status, the body and the headers. Without `token` the owner asks, and with "" nobody."""
        token = self.owner_token if token is None else token
        with contextlib.closing(self.certificates.connect(self.url)) as connection:
            sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request(method, path, sent, {"Authorization": f"Bearer {token}"} if token else {})
            answer = connection.getresponse()
            read = json.loads if answer.headers["Content-Type"] == "application/json" else bytes
            return answer.status, read(answer.read()), answer.headers

    def ask(self, method: str, path: str, body: object = None, token: str | None = None) -> Any:
        status, answer, _ = self.request(method, path, body, token)
        if status != 200:
            raise RuntimeError(f"{method} {path}: {status} {answer}")
        return answer

    def enrol(self, name: str, role: str | None = None, workspace: str = "", project: str = "") -> str:
        """A token of a new account."""
        self.ask("PUT", "/v1/accounts", {"name": name})
        if role:
            place = {"workspaceKey": workspace} | ({"projectKey": project} if project else {})
            self.ask("PUT", "/v1/roles", {"account": name, "role": role, **place})
        return str(self.ask("POST", "/v1/tokens", {"account": name})["secret"])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def running(parent: str | None = None) -> Iterator[Services]:
    with tempfile.TemporaryDirectory(dir=parent) as folder, contextlib.ExitStack() as cleanup:
        os.chmod(folder, 0o711)
        yield Services(Path(folder), cleanup)


if __name__ == "__main__":
    with running() as started:
        store = {name.replace("PXLAB", "PXLAB_TEST"): value for name, value in started.new_store().items()}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | started.variables | store))
