"""What earlier releases stored opens whole."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

from editing_support import change, rename, run_head, shown
from effects_support import ended
from make_released_home import read
from support import ROOT, out, project_path

from pipelinexlab import px


def released(home, name):
    """Makes the fixture the home, and returns its folder."""
    saved = ROOT / "fixtures" / name
    shutil.copytree(saved, home.path, ignore=shutil.ignore_patterns("*.sql", "*.json"))
    with contextlib.closing(sqlite3.connect(home.path / "ledger.sqlite")) as ledger:
        ledger.executescript((saved / "ledger.sql").read_text())
    assert "sound" in home.pxlab("check").stderr
    return saved


def without_additions(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_additions, now, then))
    return now


def test_a_home_of_version_4_gives_the_answers_that_it_gave_and_all_in_it_still_works(empty_home):
    saved, client = released(empty_home, "home-v4"), empty_home.client()
    client.create_project()
    answers = json.loads((saved / "answers.json").read_text())
    for route, then in answers.items():
        assert without_additions(read(empty_home, route), then) == then, route

    [listing] = [it["runRef"] for it in answers.values() if "runRef" in it and "listing" in str(it)]
    assert len(out(client.get_run(listing)).read_bytes()) == 16 * 4200
    assert run_head(client, "uses_tools", x=5.0) == 10
    empty_home.pxlab("report", "export", "review", "--out", "review.html")
    assert "Checker" in Path("review.html").read_text()
    change(client, "girder", rename("flowInput", "span", "length"))
    assert (run_head(client, length=12.0), shown(client)) == (630, 2520)
    assert "sound" in empty_home.pxlab("check").stderr


def test_a_ledger_of_version_3_opens_whole_and_all_in_it_can_be_found_and_changed(empty_home):
    released(empty_home, "ledger-v3")
    client = empty_home.client()
    report = client.read_report("review").to_dict()
    assert (
        report["resultSlots"]["basis.out"]["results"][0]["value"],
        len(report["metadata"]["signOffs"]),
    ) == (8, 1)
    assert [found.key for found in client.search_functions("twice")] == ["double"]
    assert [entry["generation"] for entry in client.report_history("review")] == [2, 1, 0]
    client.copy_flow("doubling", "own")
    described = client.describe_function("double")
    assert [usage["flowKey"] for usage in described.usages] == ["doubling", "own"]
    assert (
        empty_home.http("GET", f"{project_path(client)}/search?kind=report&query=year")[1][0]["key"]
        == "review"
    )
    assert "sound" in empty_home.pxlab("check").stderr


def test_a_ledger_of_version_2_opens_whole_and_its_batch_is_reopened(empty_home):
    released(empty_home, "ledger-v2")
    client = empty_home.client()
    batch = client.run_batch(client.get_flow("doubling"), {"a": {"x": 1}, "b": {"x": -1}}, key="pair")
    outcome = batch.wait()
    assert (batch.generation, outcome.results["a"].out, list(outcome.failures)) == (1, 2, ["b"])
    assert px.Report("new", client=client).save() == client.read_report("new").revision_ref
    assert (empty_home.path / "ledger.v2.backup.sqlite").exists()


def test_a_ledger_of_version_1_opens_whole_and_its_runs_go_on(empty_home):
    saved = released(empty_home, "ledger-v1")
    client, records = empty_home.client(), json.loads((saved / "runs.json").read_text())
    runs = {name: client.get_run(record["runRef"]) for name, record in records.items()}
    for name in "succeeded", "failed", "indeterminate":
        assert records[name].items() <= runs[name].to_dict().items()
    assert out(runs["sleeping"]) == runs["sleeping"].read_inputs("moment")
    assert ended(runs["acting"]).state == "indeterminate"
    for name in "acting", "indeterminate":
        runs[name].reconcile(
            "not-applied", source="bank", external_id="17", lookup_time="2027-01-04T09:30:00Z"
        )
    assert out(client.run(client.get_flow("doubling"), x=4.0)) == 8
    assert (empty_home.path / "ledger.v1.backup.sqlite").exists()
    assert "sound" in empty_home.pxlab("check").stderr
