"""HTTP reaches only what is declared and granted. Every request goes to one of two mocks on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from guests import GUESTS, Installed, built, unharmed, wasm
from support import codes, write

PYTHON = """
from pipelinexlab import px

class Reply(px.Results):
    status: int
    body: str

@px.component(key="fetch", capabilities=["http:127.0.0.1:65535"])
def fetch(url: str, method: str = "GET", body: str = "") -> Reply:
    response = px.http.request(method, url, data=body or None, headers={"x-probe": "sent"})
    return Reply(status=response.status, body=response.text)
"""


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append(self.path)
        _, route, rest = [*self.path.split("/", 2), ""][:3]
        if route == "hang":
            self.server.closing.wait(30)
            return
        location = {"to": f"http://{rest}/", "here": "/", "loop": "/loop"}.get(route)
        reply = f"{self.command} {self.headers['x-probe']} ".encode() + body
        reply = b"x" * (33 << 20) if route == "large" else reply
        self.send_response(302 if location else 404 if route == "missing" else 200)
        self.send_header("content-length", str(len(reply)))
        if location:
            self.send_header("location", location)
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.seen, self.closing = [], threading.Event()
        self.authority = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.authority}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A guest that is stopped hangs up."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture(scope="module")
def allowed():
    with Mock() as mock:
        yield mock


@pytest.fixture
def other():
    with Mock() as mock:
        yield mock
        assert mock.seen == []


@pytest.fixture(scope="module")
def packages(allowed, tmp_path_factory):
    """Both declare the allowed mock's port, which takes the place of 65535."""
    files, declared = {}, f"127.0.0.1:{allowed.server_port:05}".encode()
    sources = [
        ("wasm", "main.wasm", wasm(GUESTS / "wasi_http").read_bytes()),
        ("python", "main.py", PYTHON.encode()),
    ]
    for language, entry, code in sources:
        folder = tmp_path_factory.mktemp(language)
        (folder / entry).write_bytes(code.replace(b"127.0.0.1:65535", declared))
        header = f'publisher = "example"\nkey = "web"\nversion = "0.1.0"\nlanguage = "{language}"\n'
        write(folder / "pxpackage.toml", f'{header}entry = "{entry}"\n')
        files[language] = built(folder)
    return files


@pytest.fixture(scope="module")
def guests(shared_home, packages, allowed):
    made = {
        name: Installed(shared_home, shared_home.client(f"web_{name}"), packages[name]) for name in packages
    }
    for guest in made.values():
        guest.grant(f"http:{allowed.authority}")
    return made


@pytest.fixture(params=["wasm", "python"])
def guest(request, guests):
    return guests[request.param]


def fetched(guest, url, **inputs):
    reply = guest.call("fetch", "status", "body", url=url, **inputs)
    return reply.status, reply.body


def test_a_granted_host_answers(guest, allowed):
    assert fetched(guest, allowed.url) == (200, "GET sent ")
    assert fetched(guest, allowed.url, method="POST", body="é") == (200, "POST sent é")
    assert fetched(guest, f"{allowed.url}/missing")[0] == 404
    assert fetched(guest, f"{allowed.url}/here") == (200, "GET sent ")


def test_another_port_is_denied_however_it_is_reached(guest, allowed, other):
    disguised = f"http://{allowed.authority}@{other.authority}/"
    for url in (other.url, f"{allowed.url}/to/{other.authority}", disguised):
        assert "PX_CAPABILITY_DENIED" in codes(guest.failure("fetch", "status", url=url))


def test_a_denial_offers_no_more_than_the_port_that_was_tried(guest, other):
    fault = guest.failure("fetch", "status", url=other.url).diagnostics[-1]
    assert f"pxlab grant http:{other.authority} " in fault["help"]


def test_a_host_that_is_granted_but_not_declared_is_denied(guest, other):
    guest.grant(f"http:{other.authority}")
    assert "PX_CAPABILITY_DENIED" in codes(guest.failure("fetch", "status", url=other.url))


def test_a_host_that_is_declared_but_not_granted_gets_no_request(home, client, packages, allowed):
    guest = Installed(home, client, packages["python"])
    assert guest.failure("fetch", "status", url=f"{allowed.url}/early").code == "PX_CAPABILITY_DENIED"
    assert "/early" not in allowed.seen


def test_only_http_urls_are_fetched(guest, tmp_path):
    url = write(tmp_path / "file", "private").as_uri()
    assert "only http and https" in str(guest.failure("fetch", "body", url=url))


def test_endless_redirects_and_huge_replies_fail(home, guest, allowed):
    assert "10 redirects" in str(guest.failure("fetch", "status", url=f"{allowed.url}/loop"))
    with unharmed(home):
        assert "32 MiB" in str(guest.failure("fetch", "status", url=f"{allowed.url}/large"))


def test_a_host_that_never_answers_uses_up_the_time(home, guest, allowed):
    guest.pxlab("policy", "--seconds", "0.5")
    with unharmed(home):
        error = guest.failure("fetch", "status", url=f"{allowed.url}/hang")
    guest.pxlab("policy", "--reset")
    assert "PX_RESOURCE_LIMIT" in codes(error)


def test_wasi_http_has_the_same_rules(guests, allowed, other):
    guest = guests["wasm"]
    assert guest.call("get", "body", authority=allowed.authority).body == "GET None "
    redirect = guest.call("get", "status", authority=allowed.authority, path=f"/to/{other.authority}")
    assert redirect.status == 302
    assert "PX_CAPABILITY_DENIED" in codes(guest.failure("get", "status", authority=other.authority))
