"""What surrounds Studio's editors: Projects, the theme, a Flow's menu, and a person who may only look."""

from urllib.parse import urljoin

from canvas_support import beam, button, card, expect_saved, expect_unsaved, rename, select
from playwright.sync_api import expect
from server_support import enrolled, operator
from studio_support import assert_accessible, sign_in


def test_a_new_project_opens_empty_in_the_theme_that_was_chosen(studio):
    page = studio("flows")
    button(page, "Theme").click()
    page.get_by_role("menu").get_by_text("Dark").click()
    page.goto(urljoin(page.url, "/studio/"))
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")

    button(page, "New Project").click()
    page.get_by_label("Project key").fill("Not a key")
    button(page, "Create Project").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Not a key")
    page.get_by_label("Project key").fill("made_in_studio")
    button(page, "Create Project").click()
    expect(page.get_by_text("No Flows yet")).to_be_visible()
    assert page.url.endswith("/made_in_studio/flows")


def test_a_flow_is_published_from_its_menu(studio, client):
    client.save(beam())
    page = studio("flows/beam")
    button(page, "More actions").click()
    page.get_by_role("menuitem", name="Publish as an app").click()
    button(page, "Publish").click()
    expect(page.get_by_text("Published the app")).to_be_visible()
    assert client.get_app("beam")


def test_a_viewer_sees_a_flow_and_cannot_change_it(browser, server, workspace):
    viewer = enrolled(server, workspace, "viewer")
    operator(server, workspace).client().save(beam())
    page = sign_in(browser, viewer, "flows/beam")
    expect(page.locator(".page-head")).to_contain_text("Read-only")
    expect(button(page, "Add")).to_be_disabled()
    select(page, "Node check")
    page.keyboard.press("Delete")
    assert_accessible(page)
    expect(card(page, "Node check")).to_be_visible()
    expect(page.get_by_role("main")).not_to_contain_text("unsaved change")


def test_unsaved_changes_are_kept_for_their_author_and_not_shown_to_the_tabs_next_person(
    browser, server, workspace
):
    def change_to(person):
        button(page, "Sign out").click()
        page.get_by_label("Token").fill(person.token)
        button(page, "Sign in").click()

    first, second = (enrolled(server, workspace, "editor", name=f"{workspace}-{n}") for n in (1, 2))
    first.client().save(beam())
    first.client().copy_flow("beam", "drawn")
    page = sign_in(browser, first, "flows/drawn")
    rename(page, "Node check", "private")
    expect_unsaved(page, 1)
    change_to(second)
    expect(card(page, "Node check")).to_be_visible()
    expect_saved(page)
    change_to(first)
    expect(card(page, "Node private")).to_be_visible()
