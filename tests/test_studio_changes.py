"""Studio's changes that reach further: other tabs, Python source, Functions, Reports and history."""

from canvas_support import (
    beam,
    button,
    card,
    expect_saved,
    expect_unsaved,
    node_keys,
    rename,
    save,
    save_native,
    saved,
    select,
)
from playwright.sync_api import expect
from studio_support import assert_accessible
from support import DESIGN_EXAMPLE, project, write

from pipelinexlab import px


def retype(page, old, new):
    """Replaces the last line of the Function's source that has `old`, but for its indentation."""
    source = page.get_by_label("Python source")
    source.get_by_text(old).last.click()
    page.keyboard.press("End")
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text(new)


def test_two_tabs_edit_the_same_flow_and_neither_loses_its_work(studio, home, client):
    save_native(home, client, beam(), "native")
    first, second = studio("flows/native"), studio("flows/native")
    rename(second, "Node check", "bending")
    rename(second, "Node effect", "mine")
    rename(first, "Node effect", "theirs")
    save(first)

    # Whether it is this save that finds out, or the tab's own look at the head.
    second.keyboard.press("Control+s")
    expect(second.get_by_text("You have 2 unsaved changes to an earlier revision.")).to_be_visible()
    assert node_keys(saved(home, client, "native")) == ["theirs", "check"]
    assert_accessible(second)
    button(second, "Apply mine to the latest").click()
    expect(second.get_by_text("1 change no longer applied")).to_be_visible()
    button(second, "Save").click()
    expect(second.get_by_role("list", name="Changes")).to_contain_text("check → bending")
    button(second.get_by_role("dialog"), "Save").click()
    expect_saved(second)

    assert node_keys(saved(home, client, "native")) == ["theirs", "bending"]
    expect(card(first, "Node bending")).to_be_visible()


def test_an_edit_of_an_sdk_linked_flow_shows_its_source_diff_and_its_reports(studio, home, client):
    script = write("design.py", DESIGN_EXAMPLE)
    home.pxlab("run", script, "-i", "span=24", *project(client))
    report = px.Report("review", client=client)
    report.connect_flow("girder", client.get_flow("girder_design"))
    report.save()

    page = studio("flows/girder_design")
    select(page, "Node effect")
    page.get_by_label("Value of effect.load").fill("40")
    page.keyboard.press("Control+s")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".source-line.added").first).to_contain_text("40")
    expect(dialog.get_by_role("list", name="Changes")).to_contain_text("40 kN/m")
    expect(dialog.get_by_role("list", name="Affected")).to_contain_text("review")
    assert script.read_text() == DESIGN_EXAMPLE
    assert_accessible(page)

    button(dialog, "Save").click()
    expect_saved(page)
    expect(card(page, "Node effect")).to_contain_text("40 kN/m")
    assert home.json("run", script, "-i", "span=24")["results"]["moment"]["value"] == 2880


def test_an_earlier_revision_is_read_only_until_it_is_restored(studio, home, client):
    save_native(home, client, beam(), "native")
    page = studio("flows/native")
    rename(page, "Node check", "bending")
    expect_unsaved(page, 1)
    save(page)
    page.get_by_role("tab", name="History").click()
    page.get_by_role("button", name="Revision 1").first.click()
    expect(card(page, "Node check")).to_be_visible()
    expect(button(page, "Add")).to_be_disabled()

    button(page, "Restore").click()
    button(page.get_by_role("dialog"), "Restore").click()
    expect(page.get_by_role("list", name="Revisions").get_by_role("listitem")).to_have_count(3)
    expect(button(page, "Add")).to_be_enabled()
    assert node_keys(saved(home, client, "native")) == ["effect", "check"]


def test_a_function_is_checked_as_it_is_typed_then_versioned_and_branched(studio, home, client):
    script = write("design.py", DESIGN_EXAMPLE)
    home.pxlab("run", script, "-i", "span=24", *project(client))
    page = studio("flows")
    button(page, "Actions for girder_design").click()
    page.get_by_role("menuitem", name="Copy").click()
    button(page, "Copy").click()

    def moment(key):
        return client.run(client.get_flow(key), span=24).wait().results.moment

    select(page, "Node effect")
    button(page, "Open the Function").click()
    retype(page, "return", "return Effects(moment=load span)")
    expect(button(page, "Line 12")).to_be_visible()
    expect(page.locator(".cm-lintRange-error").first).to_be_visible()
    assert_accessible(page)
    retype(page, "return", "return Effects(moment=load * span)")
    expect(page.get_by_text("No problems")).to_be_visible()
    button(page, "Review and save").click()
    expect(page.get_by_role("list", name="Affected").get_by_role("listitem")).to_have_count(2)
    button(page, "Save a new version").click()

    select(page, "Node effect")
    assert moment("girder_design") == moment("girder_design_copy") == 840
    button(page, "Branch for this Node").click()
    button(page, "Edit the branch").click()
    retype(page, "return", "return Effects(moment=load)")
    button(page, "Review and save").click()
    button(page, "Create the branch").click()
    expect(card(page, "Node effect")).to_be_visible()
    assert (moment("girder_design"), moment("girder_design_copy")) == (840, 35)
