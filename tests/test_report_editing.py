"""Writing a Report from Python and by commands, and the `.pxreport` that it makes."""

import datetime
import json
import random

import jsonschema
import pandas
import pytest
from report_support import APPLIED, Page, beam, projected
from support import ROOT, codes, project_path, refusal

from pipelinexlab import px

MEMBERS = [
    *("schemaVersion", "flowConnectionsSchemaVersion", "metadata", "bodyDocument", "blockAnchors", "values"),
    *("tables", "attachments", "inputProjections", "resultSlots", "resultTables", "artifactSlots"),
    "flowConnections",
]
LOADS = [{"name": "dead", "w": 10, "note": "slab"}, {"name": "live", "w": 2.5, "note": None}]


def test_a_saved_report_has_its_thirteen_members_fits_the_schema_and_round_trips(client):
    it = beam(client)
    it.basis.table("loads", LOADS, units={"w": "kN/m"})
    it.basis.attachment("survey", b"levels", media_type="text/plain")
    assert projected(client.run(it.connection)) == APPLIED
    document = client.read_report("beam")
    data = px.dumps(document)
    assert list(json.loads(data)) == MEMBERS
    jsonschema.validate(json.loads(data), json.loads((ROOT / "schemas/pxreport.v1.schema.json").read_text()))
    assert px.loads(data) == px.ReportDocument.from_wire(document.to_dict()) == it.report.document()
    assert (
        px.loads(json.dumps(document.to_dict(), sort_keys=True).encode()).revision_ref
        == it.report.revision_ref
    )


@pytest.mark.parametrize("member", MEMBERS[:2])
@pytest.mark.parametrize("version", [2, "1", None])
def test_an_unknown_version_is_refused_first_and_its_bytes_are_kept(client, member, version):
    document = beam(client).report.to_dict() | {member: version, "fromTheFuture": True}
    data = json.dumps({name: it for name, it in document.items() if it is not None}).encode()
    error = refusal(px.loads, data)
    assert (codes(error), error.diagnostics[0].path) == (["PX_SCHEMA_UNSUPPORTED_VERSION"], f"/{member}")
    assert error.original_bytes == data


@pytest.mark.parametrize(
    "change",
    [
        {"extra": 1},
        {"blockAnchors": ["basis"]},
        {"values": {}},
        {"values": {"basis.span": {"type": {"kind": "float64"}, "value": "long"}}},
    ],
)
def test_a_document_whose_parts_disagree_is_refused(client, change):
    assert refusal(px.ReportDocument.from_wire, beam(client).report.to_dict() | change).original_bytes


def test_values_keep_their_types_and_take_other_units(client):
    section = px.Report("values", client=client).section("all")
    for index, given in enumerate([3, 2.5, True, "S355", datetime.date(2027, 1, 31), [1.5, 2.0]]):
        assert section.value(f"v{index}", given).value == given
    span = section.value("span", 24, unit="m")
    span.set_value("30000 mm")
    assert (span.value, span.unit) == (30.0, "m")
    assert refusal(span.set_value, "3 kN").code == "PX_UNIT_INCOMPATIBLE"
    assert span.value == 30.0


def test_two_symbols_that_give_one_key_are_refused(client):
    report = px.Report("symbols", client=client)
    depth = report.section("all").value("D", 500)
    report.section("all").value("D", 550)
    report.save()
    for section in report.section("all"), client.open_report("symbols").section("all"):
        assert refusal(section.value, "d", 450).code == "PX_KEY_CONFLICT"
    report.section("all").value("effective_depth", 450, symbol="d")
    assert depth.value == 550


def test_a_dataframes_index_of_names_gives_the_row_keys(client):
    section, frame = px.Report("frames", client=client).section("all"), pandas.DataFrame(LOADS)
    assert section.table("named", frame.set_index("name")).cell("live", "w").value == 2.5
    assert section.table("filtered", frame[frame.w < 5]).cell("live", "w").value == 2.5
    assert refusal(section.table, "floats", frame[["w"]]).code == "PX_REPORT_TABLE_ROW_KEY_INVALID"


def test_a_second_script_does_not_wipe_out_the_firsts_report(client):
    beam(client).report.save()
    other = px.Report("beam", client=client)
    other.section("unrelated")
    assert refusal(other.save).code == "PX_KEY_CONFLICT"
    assert client.open_report("beam").value("span").value == 6000


def test_a_table_is_read_and_written_by_row_key(client):
    report = px.Report("tables", client=client)
    table = report.section("basis").table("loads", pandas.DataFrame(LOADS), units={"w": "kN/m"})
    table.set_cell("live", "w", "3000 N/m")
    table.select(["dead"], ["w", "note"]).replace([{"w": 11, "note": "thicker"}])
    assert table.select(["live", "dead"], "w").read() == [3.0, 11.0]
    assert table.cell("dead", "note").value == "thicker"
    for row, field in ("snow", "w"), ("dead", "name"):
        assert refusal(table.set_cell, row, field, 1).code == "PX_REPORT_TABLE_ROW_KEY_INVALID"
    assert refusal(table.select(fields="w").replace, [1]).code == "PX_CARDINALITY_AMBIGUOUS"
    assert refusal(table.select(fields="w").replace, [1, "x"]).code
    report.save()
    assert [(row.name, row.w) for row in client.open_report("tables").table("loads").rows] == [
        ("dead", 11),
        ("live", 3),
    ]


def test_text_is_selected_formatted_and_made_a_value(client):
    report = px.Report("text", client=client)
    block = report.section("basis").text("intro", "The span is 24 m, and the span is simple.")
    assert refusal(block.select, "span").code == "PX_AMBIGUOUS_TARGET"
    block.select("simple").format(bold=True)
    old, span = block.select("The"), block.select("24 m").as_value("span")
    assert refusal(old.replace, "A").code == "PX_STALE_REVISION"
    block.set_value(30)
    block.select("simple").replace("continuous")
    block.insert_result(report.section("basis").result_slot("moment", float))
    assert (span.value, span.unit) == (30, "m")
    assert {"type": "text", "text": "continuous", "marks": [{"type": "bold"}]} in block.to_dict()["content"]
    assert "The span is 30\u00a0m, and the span is continuous.NO RESULT" in Page(report).text


def test_a_section_moves_and_goes_with_all_that_it_holds_unless_a_mapping_needs_it(client):
    it = beam(client)
    notes = it.report.section("notes")
    notes.section("detail").text("remark", "Later.")
    it.report.move(notes, before=it.basis)
    assert it.report.to_dict()["blockAnchors"] == [
        "notes",
        "detail",
        "remark",
        "basis",
        "basis_span",
        "basis_moment",
    ]
    assert refusal(it.report.move, notes, to="detail").code
    assert refusal(it.report.remove, it.span).code == "PX_REPORT_MAPPING_SOURCE_NOT_FOUND"
    assert refusal(it.report.remove, it.slot).code == "PX_REPORT_MAPPING_TARGET_NOT_FOUND"
    it.connection.remove_mapping("span")
    it.report.remove(it.span)
    it.report.remove(notes)
    assert it.report.to_dict()["blockAnchors"] == ["basis", "basis_moment"]
    assert it.report.to_dict()["values"] == {}


def test_an_attachment_is_copied_and_each_revision_keeps_its_own(client, tmp_path):
    (file := tmp_path / "survey.csv").write_bytes(b"first")
    report = px.Report("files", client=client)
    captured, first = report.section("data").attachment("survey", file).capture(), report.save()
    report.section("data").attachment("survey", b"second")
    report.save()
    file.unlink()
    assert client.read_attachment("files", "survey") == b"second"
    assert client.read_attachment("files", "survey", revision=first) == captured.read_bytes() == b"first"
    assert str(tmp_path) not in px.dumps(client.read_report("files", revision=first)).decode()


def test_of_two_editors_the_second_to_save_is_refused_but_results_are_no_conflict(client):
    it = beam(client)
    it.report.save()
    one, other = client.open_report("beam"), client.open_report("beam")
    assert projected(client.run(it.connection)) == APPLIED
    one.value("span").set_value(7000)
    other.value("span").set_value(8000)
    one.save()
    assert refusal(other.save).code == "PX_STALE_REVISION"
    saved = client.open_report("beam")
    assert (saved.value("span").value, saved.result_slot("moment").value) == (7000, 36_000)


def test_a_script_that_runs_again_keeps_results_and_what_others_added(client):
    first = beam(client)
    first.basis.text("draft", "To go.")
    assert projected(client.run(first.connection)) == APPLIED
    colleague = client.open_report("beam")
    colleague.section("review").text("remark", "Agreed.")
    colleague.save()
    again = beam(client)
    revision = again.report.save()
    assert again.report.to_dict()["blockAnchors"] == [
        "basis",
        "basis_span",
        "basis_moment",
        "review",
        "remark",
    ]
    assert (again.slot.value, again.slot.state) == (36_000, "current")
    assert beam(client).report.save() == revision


def test_a_script_does_not_undo_anothers_edit_unless_it_may_overwrite(client):
    beam(client).report.save()
    colleague = client.open_report("beam")
    colleague.value("span").set_value(9000)
    colleague.save()
    assert "basis.span" in str(refusal(beam(client).report.save))
    assert client.open_report("beam").value("span").value == 9000
    beam(client, overwrite=True).report.save()
    assert client.open_report("beam").value("span").value == 6000


def test_edits_from_a_captured_context_apply_all_or_none_and_only_while_it_holds(client):
    report = beam(client).report
    context, before = json.loads(json.dumps(report.capture_context("basis"))), report.to_dict()
    retitle = {"kind": "SetReportMetadata", "title": "New"}
    assert refusal(
        report.apply_edits, [retitle, {"kind": "RemoveReportBlock", "blockKey": "absent"}], context=context
    )
    assert report.to_dict() == before
    report.apply_edits([retitle], context=context)
    assert report.title == "New"
    assert refusal(report.apply_edits, [retitle], context=context).code == "PX_STALE_REVISION"


def test_over_http_a_plan_changes_nothing_and_an_apply_happens_once(home, client):
    scope = {"kind": "project", "workspaceKey": client.workspace, "projectKey": client.project}
    commands = [{"kind": "CreateReport", "title": "Notes"}, {"kind": "SaveReportRevision"}]
    change = {"target": {"scope": scope, "reportKey": "notes"}, "commands": commands}
    status, plan = home.http("POST", "/v1/report-changes/plan", change)
    assert (status, home.http("GET", f"{project_path(client)}/reports")) == (200, (200, []))
    apply = {"commandId": "first", "planDigest": plan["planDigest"], "change": change}
    applied = home.http("POST", "/v1/report-changes/apply", apply)
    assert applied[0] == 200 and home.http("POST", "/v1/report-changes/apply", apply) == applied
    assert client.read_report("notes").revision_ref == plan["newRevisionRef"]
    _, again = home.http("POST", "/v1/report-changes/apply", apply | {"commandId": "second"})
    assert codes(again) == ["PX_REPORT_HEAD_ALREADY_EXISTS"]
    _, unsaved = home.http("POST", "/v1/report-changes/plan", change | {"commands": commands[:1]})
    assert codes(unsaved) == ["PX_SCHEMA_INVALID"]


@pytest.mark.parametrize("seed", range(4))
def test_any_accepted_edits_leave_a_valid_document_and_a_refused_one_changes_nothing(client, seed):
    chance, it = random.Random(seed), beam(client)
    report, accepted = it.report, 0

    def key():
        return chance.choice([*report.to_dict()["blockAnchors"], "absent"])

    def section():
        return chance.choice([{}, {"parentKey": key()}, {"beforeKey": key()}])

    def block():
        heading = {"type": "heading", "attrs": {"level": chance.randint(1, 4)}, "content": []}
        mention = {"type": "inlineValue", "attrs": {"blockKey": key(), "fieldKey": "span"}}
        return chance.choice(
            [heading, heading, {"type": "pageBreak"}, {"type": "paragraph", "content": [mention]}]
        )

    number = {"type": {"kind": "float64"}}
    commands = [
        lambda: {
            "kind": "InsertReportBlock",
            "blockKey": f"b{chance.randrange(40)}",
            "block": block(),
            **section(),
        },
        lambda: {"kind": "UpdateReportBlock", "blockKey": key(), "block": block()},
        lambda: {"kind": "MoveReportBlock", "blockKey": key(), **section()},
        lambda: {"kind": "RemoveReportBlock", "blockKey": key()},
        lambda: {"kind": "InsertReportResultSlot", "blockKey": key(), "slotKey": "out", "slot": number},
    ]
    for _ in range(300):
        before, command = report.to_dict(), chance.choice(commands)()
        try:
            report.apply_edits([command])
            accepted += 1
        except px.Error:
            assert report.to_dict() == before, command
        assert px.ReportDocument.from_wire(report.to_dict()).to_dict() == report.to_dict(), command
    expected = report.to_dict()
    report.save()
    assert accepted > 50 and client.read_report("beam").to_dict() == expected
