"""App Surfaces: their descriptors, the command, the form in the browser, and the example Streamlit page."""

import hashlib
import json
import os
from pathlib import Path

from playwright.sync_api import expect
from server_support import enrolled, operator
from studio_support import MARKUP, assert_accessible, assert_markup_is_text
from support import EXAMPLES, ROOT, codes, faults, out, project, project_path, refusal, write

from pipelinexlab import px

SPECIFIED = ROOT / "fixtures/apps/bearing_check.json"

DRIVE_PAGE = """\
import sys
from streamlit.testing.v1 import AppTest

page = AppTest.from_file(sys.argv[1], default_timeout=120).run()
page.button[0].click().run()
print(page.title[0].value, *(metric.value for metric in page.metric), sep="|")
page.text_input[0].set_value("3 m")
page.button[0].click().run()
print(page.error[0].value)
assert not page.exception
"""


@px.function(key="times")
def times(x: float, factor: float) -> float:
    return x * factor


def scaled(factor, text="Scaled", key="scaled"):
    flow = px.Flow(key, label=text, description=text)
    x = flow.input("x", float, description=text)
    flow.result("out", flow.node("node", times, inputs={"x": x, "factor": factor}))
    return flow


def sealed(descriptor):
    """With its digest, computed without the product."""
    members = {name: value for name, value in descriptor.items() if name != "descriptorDigest"}
    text = json.dumps(members, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return members | {"descriptorDigest": f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"}


def test_the_specifications_descriptor_is_kept_only_for_a_revision_that_the_project_has(home):
    client, specified = home.client("bridge_package", "structural_team"), json.loads(SPECIFIED.read_text())
    saved, route = client.save(scaled(2.0, key="bearing_review")), f"{project_path(client)}/apps"
    real = sealed(specified | {"targets": [specified["targets"][0] | {"revisionRef": saved.revision_ref}]})
    for place, descriptor, fault in [
        (route, specified, ("PX_TARGET_NOT_FOUND", "/targets/0")),
        (route.replace("bridge", "other"), real, ("PX_TARGET_NOT_FOUND", "/targets/0/scope")),
        (route, real | {"title": "Forged"}, ("PX_SCHEMA_INVALID", "/descriptorDigest")),
        (route, sealed(real | {"targets": []}), ("PX_SCHEMA_INVALID", "/targets")),
    ]:
        assert faults(home.http("PUT", place, descriptor)[1]) == [fault]
    assert home.json("app", "list", *project(client)) == []

    home.pxlab("app", "add", write("app.json", json.dumps(real, sort_keys=True)), *project(client))
    shown = home.pxlab("app", "show", "bearing_check", *project(client)).stdout
    assert shown == json.dumps(real, indent=2) + "\n"
    assert home.pxlab("app", "list", *project(client)).stdout.split()[:2] == ["bearing_check", "streamlit"]
    home.pxlab("app", "remove", "bearing_check", *project(client))
    assert codes(refusal(client.get_app, "bearing_check")) == ["PX_TARGET_NOT_FOUND"]


def test_a_runner_uses_an_apps_pinned_revision_and_the_head_stays(server, workspace):
    owner, place = operator(server, workspace), ("--project", f"{workspace}/bridge")
    owner.client().save(scaled(2.0, "보 검토"))
    [published] = owner.json("app", "publish", "scaled", *place)
    assert published == sealed(published) and published["formatKey"] == "pxflow_app"
    head = owner.client().save(scaled(3.0))
    app = enrolled(server, workspace, "runner").client().get_app("scaled")
    assert (app.title, out(app.run(x=5.0))) == ("보 검토", 10.0)
    assert owner.client().get_flow("scaled").revision_ref == head.revision_ref
    owner.pxlab("app", "publish", "scaled", *place)
    assert out(owner.client().get_app("scaled").run(x=5.0)) == 15.0
    assert (
        "PX_SCHEMA_INVALID" in owner.pxlab("app", "publish", "scaled", "--title", "", *place, exits=1).stderr
    )
    assert [it["action"] for it in owner.json("audit", *place)].count("app.save") == 2


def test_a_flow_is_published_as_a_form_which_keeps_its_revision_until_it_is_published_again(studio, client):
    def run_with(x, expected):
        page.get_by_label("x", exact=True).fill(x)
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.locator("[data-port=out]")).to_contain_text(expected)

    client.save(scaled(2.0, MARKUP))
    page = studio("apps")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Publish an app").click()
    expect(dialog.get_by_label("Title")).to_have_value(MARKUP)
    assert_accessible(page)
    dialog.get_by_role("button", name="Publish").click()
    client.save(scaled(3.0))

    page.get_by_role("link", name="Open on its own").click()
    expect(page.get_by_role("navigation")).to_have_count(0)
    run_with("21", "42")
    page.reload()
    expect(page.locator("[data-port=out]")).to_contain_text("42")
    assert_markup_is_text(page)
    assert_accessible(page)

    page.get_by_role("link", name="All apps").click()
    expect(page.get_by_role("button", name="Publish an app")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_text("The Flow has changed since")).to_be_visible()
    page.get_by_role("button", name="Actions").click()
    page.get_by_role("menuitem", name="Publish again").click()
    dialog.get_by_role("button", name="Publish").click()
    expect(dialog).to_have_count(0)
    run_with("21", "63")

    page.get_by_role("button", name="Actions").click()
    page.get_by_role("menuitem", name="Remove").click()
    dialog.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No apps yet")).to_be_visible()


def test_the_example_streamlit_page_runs_its_flow_and_the_web_app_only_describes_it(browser, home):
    folder = EXAMPLES / "streamlit_page"
    home.python(folder / "bearing.py")
    home.pxlab("app", "publish", "bearing_check", "--streamlit", "page")
    streamlit = {"PYTHONPATH": os.environ.get("PXLAB_TEST_STREAMLIT", ""), "HOME": str(Path.cwd())}
    printed = home.python(write("drive.py", DRIVE_PAGE), folder / "page.py", env=streamlit).stdout
    assert printed.startswith("Bearing check|225 kPa|90%\n") and "PX_UNIT_INCOMPATIBLE" in printed

    link = home.pxlab("studio", "--no-browser").stdout.strip()
    page = browser.tab(link.replace("/flows#", "/apps/bearing_check#"))
    expect(page.get_by_text("which its author hosts")).to_be_visible()
    expect(page.get_by_role("button", name="Run", exact=True)).to_have_count(0)
