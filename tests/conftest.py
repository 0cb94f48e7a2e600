"""Temporary homes for the installed product. Each one's supervisor is stopped when its tests end."""

import functools
import os
import re

import pytest
from services import running

from pipelinexlab import px

pytest.register_assert_rewrite("support", "studio_support")

from studio_support import browser, chromium, studio  # noqa: E402, F401
from support import Home  # noqa: E402
from wheels import wheel  # noqa: E402


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return os.environ.get("PXLAB_CACHE") or tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory, cache):
    with Home(tmp_path_factory.mktemp("shared") / "home", cache) as home:
        yield home


@pytest.fixture
def home(shared_home, tmp_path, monkeypatch):
    """The home that most tests share, with an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return shared_home


@pytest.fixture
def empty_home(tmp_path_factory, tmp_path, cache, monkeypatch):
    """A home that does not exist yet, for a test that starts, stops or damages things."""
    monkeypatch.chdir(tmp_path)
    with Home(tmp_path_factory.mktemp("own") / "home", cache) as home:
        yield home


@pytest.fixture
def client(home, tmp_path) -> px.Client:
    """A client of a Project that no other test uses."""
    return home.client("_".join(re.findall("[a-z0-9]+", tmp_path.name.lower())))


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a wheel on the only index that pip is told of."""
    index = tmp_path / "index"
    index.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))
    return functools.partial(wheel, index)


@pytest.fixture(scope="session")
def services(cache):
    with running() as services:
        services.variables["PXLAB_CACHE"] = str(cache)
        yield services


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def server(request, services):
    server = services.pxlab("serve", **(services.new_store() if request.param == "postgres" else {}))
    yield server
    server.kill()


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A key that no other test uses."""
    monkeypatch.chdir(tmp_path)
    return f"w{os.urandom(5).hex()}"
