"""Packages and administration, in a real browser."""

from urllib.parse import quote

import pytest
from editing_support import command, scope
from effects_support import World, ended, mark, started
from packaging_support import admit, build, result, scaling, trusted_key
from playwright.sync_api import expect
from server_support import Person, enrolled, operator
from studio_support import MARKUP, assert_accessible, assert_markup_is_text, sign_in
from support import codes, flow_of, out, project, project_path, refusal

NEEDY = f"""\
from pathlib import Path
from pipelinexlab import px

TEXT = {MARKUP!r}

@px.component(key="scale", label=TEXT, description=TEXT, capabilities=["fs.read:data", "secret:key"])
def scale(x: float) -> float:
    return x * float(Path("/mnt/data/factor").read_text()) * len(px.secret("key"))
"""


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page.get_by_role("dialog"), name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def row(page, table, text):
    return page.get_by_role("table", name=table).get_by_role("row").filter(has_text=text)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


@pytest.fixture(scope="module")
def lab(services):
    server = services.pxlab("serve")
    yield server
    server.kill()


def test_a_package_is_installed_reviewed_activated_granted_used_and_deactivated(
    studio, home, client, tmp_path
):
    home.pxlab("key", "new", "acme", "--out", "acme.key")
    package = build(home, NEEDY, sign="acme.key", publisher="acme")
    (data := tmp_path / MARKUP).mkdir()
    (data / "factor").write_text("2")

    page = studio("packages")
    dialog = page.get_by_role("dialog")
    press(page, "Install a package")
    page.get_by_label("Package file").set_input_files(package)
    press(dialog, "Install")
    expect(dialog.get_by_role("alert")).to_contain_text("PX_PACKAGE_UNTRUSTED")
    assert_accessible(page)

    admin = studio("admin/publishers")
    press(admin, "Trust a key")
    admin.get_by_label("Public key file").set_input_files("acme.key.pub")
    confirm(admin, "Trust")
    expect(row(admin, "Trusted publishers", "acme")).to_contain_text("Trusted")
    admin.close()

    confirm(page, "Install")
    for text in "In quarantine", "acme", "Verified":
        expect(page.get_by_text(text, exact=True)).to_be_visible()
    expect(row(page, "Requested capabilities", "Not granted")).to_have_count(2)
    assert_markup_is_text(page)
    assert_accessible(page)
    assert client.search_catalog("scale") == []

    press(page, "Activate")
    for text in "acme", "Verified", "fs.read:data", "secret:key":
        expect(dialog).to_contain_text(text)
    confirm(page, "Activate")
    flow = scaling(client)
    assert set(codes(refusal(result, client, flow))) == {"PX_CAPABILITY_DENIED"}

    for capability, field, value in ("fs.read:data", "Folder", str(data)), ("secret:key", "Value", "hush!"):
        press(page, f"Grant {capability}")
        dialog.get_by_label(field).fill(value)
        page.keyboard.press("Enter")
        expect(dialog).to_have_count(0)
    assert result(client, flow) == 30.0
    expect(row(page, "Requested capabilities", "fs.read:data")).to_contain_text(MARKUP)
    expect(row(page, "Used by", "uses_tools")).to_contain_text("node")
    assert "hush!" not in page.content()

    press(page, "Deactivate")
    expect(dialog).to_contain_text("1 Flow will not run")
    confirm(page, "Deactivate")
    assert codes(refusal(result, client, flow)) == ["PX_PACKAGE_ACCESS_DENIED"]


def test_an_unsigned_release_is_never_called_verified_and_a_revoked_key_shows(studio, home, client):
    key = trusted_key(home, "fallen")
    admit(home, client, build(home, sign=key, publisher="fallen", key="signed"), "signed")
    page = studio("admin/publishers")
    press(page, "Revoke the key of fallen")
    confirm(page, "Revoke")

    page.get_by_role("link", name="Packages").click()
    press(page, "Install a package")
    page.get_by_label("Package file").set_input_files(build(home))
    page.get_by_label("without a signature").check()
    confirm(page, "Install")
    expect(page.get_by_text("Unsigned", exact=True)).to_be_visible()
    page.go_back()
    expect(row(page, "Packages", "fallen")).to_contain_text("No longer trusted")
    expect(page.get_by_text("Verified")).to_have_count(0)
    assert_accessible(page)
    row(page, "Packages", "fallen").get_by_role("link").click()
    expect(page.get_by_role("list", name="Diagnostics")).to_contain_text("revoked")


def test_an_operator_adds_a_person_whose_role_can_be_taken_back_and_it_is_all_logged(browser, lab, workspace):
    owner, name = operator(lab, workspace), "ana<img/src=x>"
    owner.client().create_project()
    page = sign_in(browser, owner, "admin/accounts")
    dialog = page.get_by_role("dialog")
    press(page, "Add an account")
    dialog.get_by_label("Name").fill(name)
    confirm(page, "Add account")
    press(page, f"Tokens of {name}")
    dialog.get_by_label("What it is for").fill(MARKUP)
    press(dialog, "Make a token")
    ana = Person(lab, dialog.get_by_label("The new token").input_value(), workspace)
    assert_markup_is_text(page)
    assert_accessible(page)
    confirm(page, "Done")
    assert ana.request("GET", "/runs")[0] == 403

    open_tab(page, "Members")
    press(page, "Give a role")
    dialog.get_by_label("Account").fill("nobody")
    press(dialog, "Give role")
    expect(dialog.get_by_role("alert")).to_contain_text("no account")
    dialog.get_by_label("Account").fill(name)
    dialog.get_by_label("Role").select_option("runner")
    dialog.get_by_label("Expires").select_option("30")
    confirm(page, "Give role")
    expect(row(page, "Members", name)).to_contain_text("runner")
    assert (
        ana.request("GET", "/runs")[0] == 200
        and ana.request("GET", "/v1/me")[1]["roles"][0]["expiresAtMicros"]
    )
    press(page, f"Take back runner from {name}")
    confirm(page, "Take role")
    assert ana.request("GET", "/runs")[0] == 403

    for seconds in range(1, 51):
        owner.request("PUT", "/policy", {"seconds": seconds})
    open_tab(page, "Audit log")
    expect(row(page, "Audit log", "policy.set")).to_have_count(50)
    press(page, "Older")
    expect(row(page, "Audit log", "role.take")).to_contain_text(name)
    assert_accessible(page)
    assert ana.token not in page.content() and not page.locator("img[src=x]").count()


def test_a_viewer_is_told_which_role_they_lack(browser, lab, workspace):
    page = sign_in(browser, enrolled(lab, workspace, "viewer"), "admin/grants")
    expect(page.get_by_text("pxlab role give admin")).to_be_visible()
    expect(page.get_by_role("tab", name="Accounts")).to_have_count(0)
    open_tab(page, "Policy")
    expect(page.get_by_label("Memory")).not_to_be_editable()
    page.get_by_label("waits until someone approves").click()
    expect(page.get_by_role("alert")).to_contain_text("PX_PERMISSION_DENIED")
    expect(page.get_by_label("waits until someone approves")).not_to_be_checked()


def test_grants_and_limits_are_set_and_taken_away(studio, home, client):
    page = studio("admin/grants")
    dialog = page.get_by_role("dialog")
    press(page, "Grant a capability")
    dialog.get_by_label("Capability").select_option("http")
    dialog.get_by_label("Host", exact=True).fill("api.example.org")
    dialog.get_by_label("For").select_option("function")
    dialog.get_by_label("Its key").fill("price")
    confirm(page, "Grant")
    assert home.json("grant", *project(client)) == [
        {"capability": "http:api.example.org", "to": "function:price"}
    ]
    press(page, "Revoke http:api.example.org")
    confirm(page, "Revoke")
    assert home.json("grant", *project(client)) == []

    home.pxlab("policy", "--files", "7", *project(client))
    open_tab(page, "Policy")
    page.get_by_label("Memory").fill("99999")
    press(page, "Save limits")
    expect(page.get_by_role("alert")).to_contain_text("at most 4096")
    assert_accessible(page)
    page.get_by_label("Memory").fill("512")
    page.get_by_label("New files").clear()
    press(page, "Save limits")
    expect(page.get_by_text("Saved the limits")).to_be_visible()
    assert home.http("GET", f"{project_path(client)}/policy")[1] == {"memoryMb": 512}


def test_what_waits_for_a_person_is_listed_until_it_is_approved_or_reconciled(studio, home, client):
    World(home, client)
    flow = flow_of(mark, name=str, then=str)
    doubtful = started(client.run(flow, name="first", then="hang"))
    assert doubtful.cancel() == "indeterminate"
    page = studio("admin/policy")
    page.get_by_label("waits until someone approves").check()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    held = client.run(flow, name="second", then="return")
    batch = client.run_batch(flow, [{"name": "third", "then": "return"}], key=MARKUP)

    open_tab(page, "Approvals")
    expect(page.get_by_role("tab", name="Approvals")).to_contain_text("3")
    expect(row(page, "Runs with effects", MARKUP)).to_contain_text("1 case")
    assert_accessible(page)
    batch.cancel()

    page.get_by_role("link", name=f"Review {held.ref}").click()
    press(page, "Approve")
    assert out(ended(held)) == "second"
    page.go_back()
    expect(page.get_by_text("No Run waits for approval")).to_be_visible()

    page.get_by_role("link", name=f"Review {doubtful.ref}").click()
    press(page, "Record what happened")
    page.get_by_label("Finding").select_option("applied")
    page.get_by_label("Source").fill("The folder")
    page.get_by_label("Identifier").fill("first")
    confirm(page, "Record")
    page.go_back()
    expect(page.get_by_text("No effect is in doubt")).to_be_visible()


def test_an_assistants_change_is_shown_with_its_source_and_applies_only_once_approved(studio, home, client):
    def apply(key):
        source = f"""\
from pipelinexlab import px

@px.function(key="{key}", capabilities=["http:example.org"])
def send(x: float) -> float:
    return x  # {MARKUP}
"""
        created = command("CreateProjectFunction", draft={"functionKey": key, "source": source})
        edit = {"scope": scope(client), "commands": [created], "flowChanges": []}
        assistant = f"?client={quote(MARKUP)}"
        status, plan = home.http("POST", f"/v1/tools/function_plan_change{assistant}", edit)
        assert status == 200, plan
        edit["planDigest"] = plan["planDigest"]
        return home.http("POST", f"/v1/tools/function_apply_change{assistant}", edit)

    for key in "wanted", "refused":
        home.pxlab("grant", "http:example.org", "--to", key, *project(client))
    assert codes(apply("wanted")[1]) == codes(apply("refused")[1]) == ["PX_APPROVAL_REQUIRED"]
    page = studio("admin")
    press(row(page, "Assistants' changes", "wanted"), "Review")
    expect(page.get_by_role("dialog")).to_contain_text(f"return x  # {MARKUP}")
    assert_markup_is_text(page)
    assert_accessible(page)
    confirm(page, "Approve")
    press(row(page, "Assistants' changes", "refused"), "Decline")
    confirm(page, "Decline")
    expect(page.get_by_text("No change waits for approval")).to_be_visible()
    assert apply("wanted")[0] == 200 and codes(apply("refused")[1]) == ["PX_APPROVAL_REQUIRED"]
