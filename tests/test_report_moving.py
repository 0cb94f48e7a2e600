"""Reports in export folders and in `.pxproject` files."""

import pytest
from report_support import APPLIED, Page, beam, projected
from support import project, refusal


def by_folder(home, source, destination):
    source.export_documents("folder", reports={"beam": source.open_report("beam")})
    assert destination.import_documents("folder").reports == ["beam"]


def by_package(home, source, destination):
    home.pxlab("project", "export", "--out", "work.pxproject", *project(source))
    home.pxlab("project", "import", "work.pxproject", *project(destination))


@pytest.mark.parametrize("move", [by_folder, by_package])
def test_a_report_travels_with_its_flow_its_files_its_results_and_its_sign_offs(home, client, move):
    it, other = beam(client), home.client(f"{client.project}_other")
    it.basis.attachment("survey", b"levels")
    assert projected(client.run(it.connection)) == APPLIED
    it.report.sign("prepared", "Preparer")
    move(home, client, other)
    report = other.open_report("beam")
    slot = report.result_slot("moment")
    assert (slot.value, slot.state, other.read_attachment("beam", "survey")) == (36_000, "current", b"levels")
    assert "Preparer" in Page(report).text and "VOID" not in Page(report).text
    report.value("span").set_value(7000)
    assert projected(other.run(report.connection("design"))) == APPLIED
    assert (slot.value, it.slot.value) == (49_000, 36_000)


def test_an_import_does_not_replace_a_different_report_unasked(home, client):
    other = home.client(f"{client.project}_other")
    client.export_documents("folder", reports={"beam": beam(client).report})
    beam(other, span=1.0).report.save()
    assert refusal(other.import_documents, "folder").code == "PX_REPORT_HEAD_ALREADY_EXISTS"
    assert other.open_report("beam").value("span").value == 1
    other.import_documents("folder", replace=True)
    assert other.open_report("beam").value("span").value == 6000
