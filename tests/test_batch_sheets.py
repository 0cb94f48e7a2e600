"""The routes that start a Batch from a spreadsheet, and give its rows, its series and its results."""

from pathlib import Path

import pytest
from server_support import operator
from support import codes, flow_of, project_path, refusal

from pipelinexlab import px


@px.function(key="spike")
def spike(x: int) -> list[float]:
    if x < 0:
        raise ValueError("below ground")
    return [x % 7, -900.0 if x == 777 else 0.0] * (1000 if x == 2 else 1)


@pytest.fixture
def owner(server, workspace):
    return operator(server, workspace)


def sheet(owner, flow, text, **options):
    revision = owner.client().save(flow).revision_ref
    uploaded = owner.request("POST", "/artifacts", text.encode())[1]
    return {"revisionRef": revision, "fileName": "cases.csv", **uploaded, **options}


def test_a_sheet_is_previewed_run_and_read_as_rows(owner):
    cases = sheet(owner, flow_of(spike, x=int), "case;x;Remarks\na;1;\nb;-1;deep\nc;2;\n", ignore=["Remarks"])
    preview = owner.request("POST", "/flows/single/cases", cases)[1]
    assert (preview["total"], preview["first"][1]) == (3, {"caseKey": "b", "inputs": {"x": "-1"}})
    assert owner.request("GET", "/batches")[1] == []

    owner.request("POST", "/flows/single/batches", {"cases": cases, "batchKey": "piles"})
    outcome = owner.client().get_batch("piles").wait()
    rows = owner.request("GET", "/batches/piles/rows")[1]
    assert [(row["inputs"], row["outcome"]["results"]) for row in rows] == [
        ({"x": "1"}, {"out": [1, 0]}),
        ({"x": "-1"}, {}),
        ({"x": "2"}, {}),
    ]
    [failed] = owner.request("GET", "/batches/piles/rows?unsuccessful=true")[1]
    assert (failed["position"], "below ground" in failed["outcome"]["diagnostics"][0]["message"]) == (1, True)
    assert owner.request("GET", "/batches/piles/rows?unsuccessful=true&offset=1")[1] == []
    outcome.save("results.json")
    exported = owner.request("GET", "/batches/piles/results?fileName=results.json")[1]
    assert exported == Path("results.json").read_bytes()

    single = owner.client().run(flow_of(spike, x=int), x=-2)
    refusal(single.wait)
    for query, expected in {
        "state=failed": [single.ref, failed["outcome"]["runRef"]],
        "flowKey=single&withoutCases=true": [single.ref],
        "flowKey=other": [],
    }.items():
        assert [run["runRef"] for run in owner.request("GET", f"/runs?{query}")[1]] == expected


def test_a_path_in_a_cell_is_not_read_from_the_servers_disk(owner):
    flow = px.Flow("single", label="Single")
    flow.result("out", flow.input("file", px.Artifact, description="A file"))
    Path("own.txt").write_text("private")
    status, answer, _ = owner.request(
        "POST", "/flows/single/cases", sheet(owner, flow, f"file\n{Path.cwd()}/own.txt")
    )
    assert (status, codes(answer)) == (422, ["PX_FILE_UNREADABLE"])


def test_the_series_of_a_large_batch_is_thinned_and_keeps_its_worst_case(home, client):
    client.run_batch(flow_of(spike, x=int), [{"x": x} for x in range(2100)], key="many").wait()
    path = f"{project_path(client)}/batches/many/series?result=out&against="
    series = home.http("GET", f"{path}x")[1]
    assert len(series["points"]) <= 2000 < series["total"] == 2100
    worst = min(series["points"], key=lambda point: point["value"])
    assert (worst["value"], worst["input"], worst["position"]) == (-900, 777, 777)
    assert series["governing"]["runRef"] == worst["runRef"]
    assert codes(home.http("GET", f"{path}y")[1]) == ["PX_PORT_NOT_FOUND"]
