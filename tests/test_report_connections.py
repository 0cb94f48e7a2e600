"""Connections: what goes from a Report to a Flow, and what comes back."""

from typing import Annotated

import pytest
from report_support import APPLIED, beam, beam_flow, moment, projected
from support import double, flow_of, refusal

from pipelinexlab import px


@px.record(row_key="name")
class Load:
    name: str
    w: Annotated[float, px.input(unit="kN/m")]


@px.record(row_key="name")
class Effect:
    name: str
    M: Annotated[float, px.result(unit="kN*m")]


@px.record(row_key="name")
class Rank:
    name: str
    rank: int


class Effects(px.Results):
    effects: px.Table[Effect]
    ranks: px.Table[Rank]
    total: float
    copy: px.Artifact


@px.function(key="effects")
def effects(loads: px.Table[Load], factors: list[float], extra: float, file: px.Artifact) -> Effects:
    ranked = sorted(loads, key=lambda load: load.w)
    return Effects(
        effects=[Effect(name=load.name, M=2 * load.w) for load in loads],
        ranks=[Rank(name=load.name, rank=rank) for rank, load in enumerate(ranked)],
        total=sum(factors) + extra,
        copy=px.Artifact.from_bytes(file.read_bytes().upper(), "text/plain"),
    )


@pytest.fixture
def floor(client):
    """A Report with its inputs bound, and no result shown."""
    flow = px.Flow("floor")
    types = {"loads": px.Table[Load], "factors": list[float], "extra": float, "file": px.Artifact}
    node = flow.node("node", effects, inputs={name: flow.input(name, type) for name, type in types.items()})
    for name in "effects", "ranks", "total", "copy":
        flow.result(name, node.results[name])
    report = px.Report("floor", client=client)
    section, connection = report.section("all"), report.connect_flow("floor", flow)
    rows = [("dead", 9000, 1.25), ("live", 4000, 1.5), ("snow", 1000, 2)]
    table = section.table(
        "loads", [{"name": name, "q": q, "factor": it} for name, q, it in rows], units={"q": "N/m"}
    )
    connection.bind(table.select(["dead", "live"], ["q"]), to="loads", fields={"q": "w"})
    connection.bind(table.select(fields="factor"), to="factors")
    connection.bind(table.cell("snow", "factor"), to="extra")
    connection.bind(section.attachment("note", b"abc"), to="file")
    return report, section, connection


def test_a_value_and_its_result_are_converted_each_way(client):
    it = beam(client)
    assert (it.slot.value, it.slot.state) == (None, "missing")
    run = client.run(it.connection)
    snapshot = run.wait()
    assert (snapshot.results.moment, it.slot.value, it.slot.state) == (36, 36_000, "current")
    assert it.slot.run_refs == [run.ref]
    assert run.projection[:5] == ("applied", snapshot.ref, it.report.revision_ref, None, [])
    assert client.get_run(run.ref).projection == run.projection
    assert client.run(beam_flow(), span=1).projection is None


def test_tables_lists_cells_and_files_go_in_and_rows_are_joined_by_key(client, floor):
    _, section, connection = floor
    table = section.result_table("out", {"name": str, "moment": (float, "N*m"), "rank": int})
    total, copy = section.result_slot("total", connection.results.total), section.artifact_slot("copy")
    connection.show("effects", at=table, fields={"M": "moment"})
    connection.show("ranks", at=table)
    connection.show("total", at=total)
    connection.show("copy", at=copy)
    assert projected(client.run(connection)) == APPLIED
    assert [(row.name, row.moment, row.rank) for row in table.rows] == [
        ("dead", 18_000, 1),
        ("live", 8000, 0),
    ]
    assert (total.value, copy.value.read_bytes()) == (6.75, b"ABC")


def test_a_mapping_that_does_not_fit_is_refused_where_it_is_made(floor):
    report, section, connection = floor
    table, total = report.table("loads"), section.result_slot("total", float)
    rows = section.result_table("out", Effect)
    connection.show("total", at=total)
    connection.show("effects", at=rows)
    connection.remove_mapping("extra")
    connection.remove_mapping("factors")
    one = section.value("one", 1.0)
    attempts = [
        ("PX_CARDINALITY_AMBIGUOUS", lambda: connection.bind(table.select(fields="factor"), to="extra")),
        ("PX_CARDINALITY_AMBIGUOUS", lambda: connection.bind(one, to="factors")),
        ("PX_CARDINALITY_AMBIGUOUS", lambda: connection.show("effects", at=total, key="other")),
        ("PX_REPORT_MAPPING_INCOMPATIBLE", lambda: connection.bind(table.cell("dead", "name"), to="extra")),
        (
            "PX_REPORT_TABLE_ROW_KEY_INVALID",
            lambda: connection.bind(table.cell("wind", "factor"), to="extra"),
        ),
        (
            "PX_REPORT_MAPPING_SOURCE_NOT_FOUND",
            lambda: connection.bind(table.cell("dead", "absent"), to="extra"),
        ),
        ("PX_REPORT_MAPPING_SOURCE_NOT_FOUND", lambda: connection.bind(total, to="extra")),
        ("PX_REPORT_MAPPING_TARGET_NOT_FOUND", lambda: connection.show("total", at=one)),
        (
            "PX_REPORT_MAPPING_CONFLICT",
            lambda: connection.bind(report.attachment("note"), to="file", key="again"),
        ),
        ("PX_REPORT_MAPPING_CONFLICT", lambda: connection.show("total", at=total, key="again")),
        ("PX_REPORT_MAPPING_CONFLICT", lambda: connection.show("effects", at=rows, key="again")),
        ("PX_PORT_NOT_FOUND", lambda: connection.bind(one, to="absent")),
        ("PX_REPORT_CONNECTION_NOT_FOUND", lambda: report.connection("absent")),
    ]
    before = report.to_dict()
    assert [refusal(attempt).code for _, attempt in attempts] == [code for code, _ in attempts]
    assert report.to_dict() == before


def test_a_unit_of_another_kind_is_refused_and_one_value_may_feed_many_inputs(client):
    it = beam(client)
    it.connection.remove_mapping("span")
    assert (
        refusal(it.connection.bind, it.basis.value("load", 3, unit="kN"), to="span").code
        == "PX_UNIT_INCOMPATIBLE"
    )
    assert refusal(client.run, it.connection).code == "PX_REQUIRED_INPUT_UNBOUND"
    it.connection.bind(it.span, to="span")
    other, slot = (
        it.report.connect_flow("other", beam_flow()),
        it.basis.result_slot("same", float, unit="kN*m"),
    )
    other.bind(it.span, to="span")
    assert refusal(other.show, "moment", at=it.slot).code == "PX_REPORT_MAPPING_CONFLICT"
    other.show("moment", at=slot)
    assert list(map(projected, client.run_many([it.connection, other]))) == [APPLIED] * 2
    assert (it.slot.value, slot.value) == (36_000, 36)


def test_a_result_that_does_not_fit_its_place_keeps_all_of_that_runs_results_out(client, floor):
    _, section, connection = floor
    total = section.result_slot("total", float)
    connection.show("total", at=total)
    connection.show("copy", at=section.artifact_slot("figure", media_types="image/*"))
    run = client.run(connection)
    assert projected(run) == ("refused", "reportProjectionValueUnavailable")
    assert "text/plain" in run.projection.diagnostics[0].message
    assert (run.state, total.state) == ("succeeded", "missing")


def change_flow(it):
    it.flow.result("again", it.flow.node("other", moment, inputs={"span": 1}))


@pytest.mark.parametrize(
    "change",
    [
        lambda it: it.span.set_value(7000),
        lambda it: it.connection.show("moment", at=it.basis.result_slot("again", float, unit="kN*m")),
        change_flow,
    ],
)
def test_a_result_is_stale_once_its_source_its_mappings_or_its_flow_change(client, change):
    it = beam(client)
    assert projected(client.run(it.connection)) == APPLIED
    it.basis.text("remark", "Words change no result.")
    assert it.slot.state == "current"
    change(it)
    assert (it.slot.state, it.slot.value) == ("stale", 36_000)
    it.report.save()
    assert client.open_report("beam").result_slot("moment").state == "stale"
    assert projected(client.run(it.connection)) == APPLIED
    assert it.slot.state == "current"


def test_only_the_cells_that_are_read_make_a_result_stale(client):
    report = px.Report("cells", client=client)
    section, connection = report.section("all"), report.connect_flow("twice", flow_of(double, x=float))
    table, slot = (
        section.table("xs", [{"name": "a", "x": 1.0}, {"name": "b", "x": 2.0}]),
        section.result_slot("out", float),
    )
    connection.bind(table.cell("b", "x"), to="x")
    connection.show("out", at=slot)
    assert projected(client.run(connection)) == APPLIED
    table.set_cell("a", "x", 5)
    assert slot.state == "current"
    table.set_cell("b", "x", 5)
    assert slot.state == "stale"
    report.remove_connection(connection)
    assert (slot.state, slot.value) == ("stale", 4)
