"""What the browser tests share: Chromium, a page that is signed in to a Project, and axe.

A test fails if its pages throw, log an error, break the content security policy or ask another origin for
anything. PXLAB_TEST_STUDIO may name a built folder, which is then served in place of the embedded app.
"""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support import ROOT, project

MARKUP = "<img src=x onerror=alert(1)>"
AXE = ROOT / "host/studio/node_modules/axe-core/axe.min.js"
BUILT = os.environ.get("PXLAB_TEST_STUDIO")
# Only a hang takes this long, even on a busy machine.
PATIENCE_MS = 30_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Chromium logs each refusal of the API, and each request to a server that a test has stopped.
EXPECTED = re.compile(r"Failed to load resource: (net::ERR_CONN|the server responded .* of 4\d\d .*/v1/)")


@pytest.fixture(scope="module")
def chromium():
    """For a module, since Playwright holds the thread's event loop, which other tests need."""
    program = os.environ.get("PXLAB_TEST_CHROMIUM") or shutil.which("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


class Browser:
    """One person's browser. Its tabs share what they store."""

    def __init__(self, chromium):
        self.context = chromium.new_context(
            viewport={"width": 1440, "height": 900}, reduced_motion="reduce", locale="en-GB"
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.problems, self.urls, self._origins = [], [], set()
        self.context.on("weberror", lambda thrown: self.problems.append(f"thrown: {thrown.error.stack}"))
        self.context.on("console", self._logged)
        self.context.on("dialog", self._asked)
        self.context.on("request", self._requested)
        if BUILT:
            self.context.route(re.compile(r"^https?://[^/]+/studio/"), serve_built)

    def tab(self, url):
        self._origins.add(urlsplit(url).netloc)
        page = self.context.new_page()
        page.goto(url)
        return page

    def _logged(self, message):
        line = f"{message.text} ({message.location['url']})"
        if message.type == "error" and not EXPECTED.match(line):
            self.problems.append(f"logged: {line}")

    def _asked(self, dialog):
        if dialog.type != "beforeunload":
            self.problems.append(f"a script opened a dialog: {dialog.message}")
        dialog.accept()

    def _requested(self, request):
        self.urls.append(request.url)
        place = urlsplit(request.url)
        if place.scheme in ("http", "https") and place.netloc not in self._origins:
            self.problems.append(f"asked another origin: {request.url}")


def serve_built(route):
    """The folder's files, under the headers that pxlab itself sends."""
    file = Path(BUILT) / urlsplit(route.request.url).path.removeprefix("/studio/")
    if file.is_file():
        return route.fulfill(path=file)
    real = route.fetch()
    nonce = re.search("'nonce-(.+?)'", real.headers["content-security-policy"])[1]
    page = (Path(BUILT) / "index.html").read_text().replace("__CSP_NONCE__", nonce)
    route.fulfill(headers={k: v for k, v in real.headers.items() if k != "content-length"}, body=page)


@pytest.fixture
def browser(chromium):
    browser = Browser(chromium)
    yield browser
    # Closing cuts requests short, which is no fault of the page.
    problems = list(browser.problems)
    browser.context.unroute_all(behavior="ignoreErrors")
    browser.context.close()
    assert not problems, "\n".join(problems)


def link(home, client):
    """What `pxlab studio` prints."""
    return home.pxlab("studio", "--no-browser", *project(client)).stdout.strip()


@pytest.fixture
def studio(browser, home, client):
    """`studio("flows/beam")` opens that page of the client's Project in a new tab, signed in."""
    return lambda path="flows": browser.tab(link(home, client).replace("/flows#", f"/{path}#"))


def sign_in(browser, person, path="flows"):
    """A tab of a server's app, for a `Person` of server_support."""
    page = browser.tab(f"{person.server.url}/studio/{'/'.join(person.place)}/{path}")
    page.get_by_label("Token").fill(person.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_label("Token", exact=True)).to_have_count(0)
    return page


def assert_accessible(page):
    """axe finds nothing serious or critical, in the light theme or the dark."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text()} }}")
    for scheme in "dark", "light":
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate(
            """async () => {
                await new Promise(requestAnimationFrame);
                const ending = document.getAnimations().filter(it => it instanceof CSSTransition);
                await Promise.allSettled(ending.map(it => it.finished));
                const options = { resultTypes: ["violations"], iframes: false, preload: false };
                return (await axe.run(options)).violations;
            }"""
        )
        serious = [
            f"{scheme}: {issue['id']}: {node['html'][:200]}: {node['failureSummary']}"
            for issue in found
            if issue["impact"] in ("serious", "critical")
            for node in issue["nodes"]
        ]
        assert not serious, "\n".join(serious)


def assert_markup_is_text(page):
    """MARKUP is on the page as text, and has made no element."""
    expect(page.get_by_text(MARKUP).first).to_be_visible()
    expect(page.locator("img[src=x]")).to_have_count(0)
