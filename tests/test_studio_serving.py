"""How the web app is served and opened: its headers, the checks of Origin and Host, tickets and sessions."""

import gzip
import http.client
import json
import re
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from server_support import enrolled, required
from studio_support import assert_accessible, link, sign_in
from support import PATIENCE, eventually, project, write

ANYWHERE = [
    "/",
    "/studio/",
    "/studio/a/b/flows",
    "/healthz",
    "/v1/status",
    "/v1/sessions",
    "/mcp",
    "/nothing",
]


def fetch(url, path, method="GET", body=None, **headers):
    """With only these headers, whose names have `_` for `-`."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): it for name, it in headers.items()})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read()


def turned_away(url, path="/healthz", method="GET", **headers):
    """Why the request was refused at the door, if it was."""
    status, headers, body = fetch(url, path, method, **headers)
    assert not [name for name in headers if name.lower().startswith("access-control")]
    return required(json.loads(body)) if status == 403 else None


def trade(home, ticket):
    return home.http("POST", "/v1/sessions", {"ticket": ticket}, {"Authorization": None})


def navigation(page):
    return page.get_by_role("navigation", name="Project")


@pytest.fixture
def url(home, client):
    client.create_project()
    return home.address["url"]


def test_every_route_of_the_app_gives_its_page_under_a_strict_policy_with_a_new_nonce(url):
    nonces = set()
    for path in "/studio/", "/studio/index.html", "/studio/assets/bridge/flows", "/studio/a/b/batches/v1.2":
        status, headers, page = fetch(url, path)
        policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
        [nonce] = re.fullmatch("'self' 'nonce-([0-9a-f]{32,})'", policy["style-src"]).groups()
        nonces.add(nonce)
        assert status == 200 and f'nonce="{nonce}"' in page.decode()
        assert policy["script-src"] == policy["connect-src"] == "'self'"
        assert {policy[it] for it in ("default-src", "frame-ancestors", "base-uri")} == {"'none'"}
        assert not re.search(r"unsafe|\*|http", headers["Content-Security-Policy"])
        names = "Cache-Control", "Referrer-Policy", "X-Content-Type-Options", "X-Frame-Options"
        assert [headers[name] for name in names] == ["no-store", "no-referrer", "nosniff", "DENY"]
    assert len(nonces) == 4
    assert [fetch(url, path)[1]["Location"] for path in ("/", "/studio")] == ["/studio/"] * 2


def test_hashed_files_are_compressed_and_cached_and_no_other_file_is_served(url):
    script = re.search(r'src="(/studio/assets/[^"]+\.js)"', fetch(url, "/studio/")[2].decode())[1]
    (_, headers, packed), (_, _, plain) = fetch(url, script, Accept_Encoding="br, gzip"), fetch(url, script)
    assert gzip.decompress(packed) == plain and headers["Content-Encoding"] == "gzip"
    assert "immutable" in headers["Cache-Control"] and headers["Content-Type"].startswith("text/javascript")
    assert fetch(url, "/studio/assets/gone-12345678.js")[0] == 404
    assert b'"token"' not in fetch(url, "/studio/../supervisor.json")[2]


def test_the_licences_of_the_libraries_and_the_fonts_are_served(url):
    assert b"## react - " in fetch(url, "/studio/licences.txt")[2]
    assert fetch(url, "/studio/font-licences.txt")[2].count(b"PERMISSION & CONDITIONS") == 3


def test_a_foreign_host_or_origin_is_refused_on_every_route_whatever_the_token(home, url):
    port, good = urlsplit(url).port, f"Bearer {home.address['token']}"
    hosts = f"rebound.example:{port}", "localhost.example", "127.0.0.1.example", ""
    origins = (
        "https://site.example",
        "null",
        "http://127.0.0.1",
        f"https://127.0.0.1:{port}",
        f"{url}.example",
    )
    for path in ANYWHERE:
        for method, token in ("GET", good), ("POST", good), ("GET", "Bearer wrong"), ("OPTIONS", ""):
            for host in hosts:
                asked = {"Host": host, "Origin": f"http://{host}", "Authorization": token}
                assert turned_away(url, path, method, **asked) == "loopbackHost"
            for origin in origins:
                assert turned_away(url, path, method, Origin=origin, Authorization=token) == "sameOrigin"
    # A tunnel changes the port.
    for host in f"127.0.0.1:{port}", f"localhost:{port}", "[::1]:9000":
        assert fetch(url, "/v1/me", Host=host, Origin=f"http://{host}", Authorization=good)[0] == 200


def test_a_server_answers_under_another_name_only_behind_a_proxy(services):
    direct, proxied = services.pxlab("serve"), services.pxlab("serve", "--behind-proxy", "true")
    assert turned_away(direct.url, Host="lab.example") == "loopbackHost"
    for headers, reason in [
        ({}, None),
        ({"Origin": "https://lab.example"}, None),
        ({"Origin": "http://lab.example"}, "sameOrigin"),
        ({"Origin": "https://site.example"}, "sameOrigin"),
        ({"Origin": "https://site.example", "Sec_Fetch_Site": "cross-site"}, "sameOrigin"),
        # The proxy has put its own name in Host.
        ({"Origin": "https://outer.example", "Sec_Fetch_Site": "same-origin"}, None),
    ]:
        assert turned_away(proxied.url, Host="lab.example", **headers) == reason, headers
    own = json.loads((proxied.home / "supervisor.json").read_text())["url"]
    assert turned_away(own, Host="lab.example") == "loopbackHost"
    direct.kill()
    proxied.kill()


def test_a_server_with_tls_takes_any_name_and_only_its_own_origin(services):
    files = services.certificates
    server = services.pxlab("serve", "--tls-certificate", str(files.certificate), "--tls-key", str(files.key))
    for origin, status in ("https://lab.example", 200), ("http://lab.example", 403), (server.url, 403):
        with closing(files.connect(server.url)) as connection:
            connection.request("GET", "/studio/", headers={"Host": "lab.example", "Origin": origin})
            assert connection.getresponse().status == status
    server.kill()


def test_a_ticket_is_good_once_for_a_token_that_ends_with_the_supervisor(empty_home):
    home, client = empty_home, empty_home.client("bridge")
    page, _, ticket = link(home, client).partition("#ticket=")
    assert page == f"{home.address['url']}/studio/local/bridge/flows"
    assert home.http("GET", "/v1/me", headers={"Authorization": f"Bearer {ticket}"})[0] == 401
    token, unused = trade(home, ticket)[1]["token"], link(home, client).partition("#ticket=")[2]
    session = {"Authorization": f"Bearer {token}"}
    assert home.address["token"] not in token + ticket
    assert home.http("GET", "/v1/projects", headers=session)[1][0]["projectKey"] == "bridge"
    assert [trade(home, it)[0] for it in (ticket, token, home.address["token"], "x" * 2000)] == [404] * 3 + [
        422
    ]

    home.pxlab("stop")
    kept = b"".join(file.read_bytes() for file in home.path.rglob("*") if file.is_file())
    assert token.encode() not in kept and ticket.encode() not in kept
    client.create_project()
    assert (home.http("GET", "/v1/me", headers=session)[0], trade(home, unused)[0]) == (401, 404)


def test_an_administrator_who_is_not_the_owner_gets_no_ticket(server, workspace):
    token = server.enrol(workspace)
    server.ask("PUT", "/v1/accounts", {"name": workspace, "isAdministrator": True})
    assert server.request("POST", "/v1/tickets", token=token)[0] == 403


def test_studio_starts_a_browser_and_for_a_server_needs_no_token(home, tmp_path):
    opener = write(
        tmp_path / "browser", f'#!/bin/sh\necho "$1" > {tmp_path}/part && mv {tmp_path}/part opened\n'
    )
    opener.chmod(0o755)
    printed = home.pxlab("studio", env={"BROWSER": str(opener)}).stdout
    eventually((tmp_path / "opened").exists)
    assert (tmp_path / "opened").read_text() == printed and "/studio/local/default/flows#ticket=" in printed
    assert "Open the link" in home.pxlab("studio", env={"BROWSER": str(tmp_path / "absent")}).stderr
    remote = home.pxlab(
        "studio", "--no-browser", "--project", "a/b", env={"PXLAB_URL": "https://lab.example/"}
    )
    assert remote.stdout == "https://lab.example/studio/a/b/flows\n"


def test_the_link_signs_in_a_browser_which_survives_a_reload_and_a_second_tab(browser, home, client):
    printed = link(home, client)
    plain, _, ticket = printed.partition("#ticket=")
    page = browser.tab(printed)
    expect(navigation(page)).to_be_visible()
    assert page.url == plain
    page.reload()
    second, again = browser.tab(plain), browser.tab(printed)
    for tab in page, second, again:
        expect(navigation(tab)).to_be_visible()
    # A new link must not start the other tabs afresh, since they may hold unsaved work.
    shown = navigation(page).element_handle()
    expect(navigation(browser.tab(link(home, client)))).to_be_visible()
    assert shown.is_visible()
    token = page.evaluate("localStorage['pxlab.token']")
    assert not [url for url in browser.urls if ticket in url or token in url]

    second.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(printed)
    expect(page.get_by_text("That link has been used")).to_be_visible()
    expect(page.get_by_text(f"pxlab studio {' '.join(project(client))}")).to_be_visible()
    assert_accessible(page)
    page.goto(link(home, client))
    expect(navigation(page)).to_be_visible()


def test_an_open_page_keeps_the_supervisor_and_says_when_it_has_gone(browser, empty_home):
    home = empty_home
    home.variables["PXLAB_IDLE_SECONDS"] = "5"
    browser.context.clock.install()
    page = browser.tab(home.pxlab("studio", "--no-browser").stdout.strip())
    expect(navigation(page)).to_be_visible()
    address, until = home.address, time.monotonic() + 6
    while time.monotonic() < until:
        page.clock.run_for(5000)
        page.wait_for_timeout(250)
    assert home.address == address
    home.pxlab("stop")
    page.clock.run_for(5000)
    expect(page.get_by_role("alert").filter(has_text="has stopped")).to_contain_text("run pxlab studio")
    expect(navigation(page)).to_be_visible()


def test_a_servers_page_asks_for_a_token_and_leaves_when_it_is_revoked(browser, services, workspace):
    server = services.pxlab("serve", "--log", "debug")
    person = enrolled(server, workspace, "viewer", name="vera")
    page = browser.tab(f"{server.url}/studio/")
    page.get_by_label("Token").fill("pxl_wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("does not know this token")

    page = sign_in(browser, person)
    page.reload()
    expect(navigation(page)).to_contain_text("vera")
    assert person.token not in page.evaluate("JSON.stringify(localStorage) + document.cookie")
    [made] = server.ask("GET", "/v1/accounts/vera/tokens")
    server.ask("POST", f"/v1/accounts/vera/tokens/{made['tokenRef']}/revoke")
    page.reload()
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    log = server.log.read_text()
    assert "answered" in log and not [it for it in (log, *browser.urls) if "pxl_" in it]
    server.kill()
