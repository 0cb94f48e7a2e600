"""Which Runs' results reach a Report, when Runs race, fail, or are cut off."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from report_support import APPLIED, Page, beam, beam_flow, projected
from server_support import enrolled, required
from support import PATIENCE, eventually, refusal

from pipelinexlab import px


def held(client):
    """A Report, and a Run of it that sleeps for long enough to be overtaken."""
    it = beam(client, flow=beam_flow("delay"))
    it.delay = it.basis.value("delay", 2.0)
    it.connection.bind(it.delay, to="delay")
    return it, client.run(it.connection, {"refresh": True})


def test_an_older_run_that_finishes_late_never_replaces_a_newer_result(client):
    it, older = held(client)
    it.delay.set_value(0)
    it.span.set_value(7000)
    newer = client.run(it.connection)
    assert projected(newer) == APPLIED
    assert projected(older) == ("refused", "reportProjectionSuperseded")
    assert older.wait().results.moment == 36
    assert (it.slot.value, it.slot.state, it.slot.run_refs) == (49_000, "current", [newer.ref])


def test_a_run_of_a_report_that_has_been_edited_since_is_kept_but_not_shown(client):
    it, run = held(client)
    it.span.set_value(7000)
    it.report.save()
    assert projected(run) == ("refused", "reportProjectionReportChanged")
    assert (run.state, run.projection.report_revision_ref, it.slot.state) == ("succeeded", None, "missing")


def test_a_failed_or_cancelled_run_leaves_the_last_result_stale(client):
    it, run = held(client)
    run.cancel()
    assert projected(run) == ("refused", "computationCancelled")
    it.delay.set_value(0)
    assert projected(client.run(it.connection)) == APPLIED
    it.span.set_value(-1)
    assert projected(client.run(it.connection)) == ("refused", "computationFailed")
    assert (it.slot.value, it.slot.state) == (36_000, "stale")


def ten_connections(client):
    report, flow = px.Report("ten", client=client), beam_flow()
    for n in range(10):
        section, connection = report.section(f"beam_{n}"), report.connect_flow(f"beam_{n}", flow)
        connection.bind(section.value("span", n, unit="m"), to="span")
        connection.show("moment", at=section.result_slot("moment", float, unit="kN*m"))
    report.save()
    return report


def assert_all_ten_apply(new_client):
    """Each is started by a client of its own."""
    report, clients = ten_connections(new_client()), [new_client() for _ in range(10)]
    connections = [client.open_report("ten").connection(f"beam_{n}") for n, client in enumerate(clients)]
    with ThreadPoolExecutor(10) as threads:
        assert (
            list(threads.map(lambda client, it: projected(client.run(it)), clients, connections))
            == [APPLIED] * 10
        )
    slots = [report.result_slot(f"beam_{n}.moment") for n in range(10)]
    assert [(slot.value, slot.state) for slot in slots] == [(n * n, "current") for n in range(10)]


def test_ten_connections_run_at_once_all_apply(home, client):
    assert_all_ten_apply(lambda: home.client(client.project))


def test_they_do_on_a_server_where_a_runner_may_run_and_not_edit(server, workspace):
    assert_all_ten_apply(enrolled(server, workspace, "editor").client)
    runner, viewer = (enrolled(server, workspace, role).client() for role in ("runner", "viewer"))
    report = runner.open_report("ten")
    assert projected(runner.run(report.connection("beam_3"))) == APPLIED
    report.value("beam_3.span").set_value(1)
    assert required(refusal(report.save)) == "report.write"
    assert required(refusal(viewer.run, viewer.open_report("ten").connection("beam_3"))) == "run.execute"


def study(client):
    report = px.Report("study", client=client)
    table = report.section("cases").result_table("moments", {"case": str, "moment": (float, "N*m")})
    connection = report.connect_flow("sweep", beam_flow("delay"))
    connection.show("moment", at=table)
    return report, connection, table


def test_a_batch_is_merged_by_case_key_and_retrying_one_case_leaves_the_others_alone(client):
    report, connection, table = study(client)
    cases = {"slow": {"span": 1, "delay": 2.0}, "b": {"span": 2, "delay": 0}, "c": {"span": 3, "delay": 0}}
    batch = client.run_batch(connection, cases, refresh=True)
    batch.cancel("slow")
    batch.wait(PATIENCE, progress=False)
    assert ([(row.case, row.moment) for row in table.rows], table.state) == (
        [("b", 4000), ("c", 9000)],
        "incomplete",
    )
    assert "no result for slow" in Page(report).text
    others = table.run_refs
    batch.retry("slow").wait(PATIENCE, progress=False)
    assert [(row.case, row.moment) for row in table.rows] == [("slow", 1000), ("b", 4000), ("c", 9000)]
    assert (table.run_refs[1:], table.state) == (others, "current")
    client.run_batch(connection, {"d": {"span": 4, "delay": 0}}).wait(PATIENCE, progress=False)
    assert [row.case for row in table.rows] == ["d"]


def test_a_batch_shares_the_mapped_inputs_and_needs_a_table(client):
    report, connection, table = study(client)
    assert refusal(client.run, connection).code == "PX_CARDINALITY_AMBIGUOUS"
    connection.bind(report.section("cases").value("span", 5, unit="m"), to="span")
    client.run_batch(connection, {"a": {"delay": 0.0}}).wait(PATIENCE, progress=False)
    assert table.rows[0].moment == 25_000
    assert refusal(client.run_batch, connection, {"a": {"span": 1, "delay": 0}}).code
    assert (
        refusal(client.run_batch, held(client)[0].connection, {"a": {"delay": 0.0}}).code
        == "PX_CARDINALITY_AMBIGUOUS"
    )


def test_a_kill_between_computing_and_projecting_recovers_without_computing_again(empty_home):
    client = empty_home.client()
    it = beam(client)
    it.report.save()

    def change_ledger(statement):
        with closing(sqlite3.connect(empty_home.path / "ledger.sqlite", timeout=PATIENCE)) as ledger:
            ledger.executescript(statement)

    change_ledger(
        "CREATE TRIGGER stuck BEFORE INSERT ON report_revisions BEGIN SELECT RAISE(FAIL, 'no'); END"
    )
    run = client.run(it.connection)
    with pytest.raises(px.Error):
        run.wait(PATIENCE)
    assert (run.state, run.projection.state, run.projection.refusal_reason) == (
        "succeeded",
        "pending",
        "storageUnavailable",
    )
    before = run.tasks
    os.kill(empty_home.pid, signal.SIGKILL)
    change_ledger("DROP TRIGGER stuck")
    # Nobody asks for the Run.
    eventually(lambda: empty_home.client().open_report("beam").result_slot("moment").value == 36_000)
    after = empty_home.client().get_run(run.ref)
    assert (after.projection.state, after.tasks) == ("applied", before)
