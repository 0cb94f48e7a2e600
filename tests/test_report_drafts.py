"""What the server tells an editor of Reports: the commands that save a draft, and how pasted cells read."""

import copy
import random

import pytest
from support import DESIGN_EXAMPLE, project_path

from pipelinexlab import px


@pytest.fixture
def girder(client, tmp_path, monkeypatch):
    """A saved Report with current results."""
    (tmp_path / "drafted_flow.py").write_text(DESIGN_EXAMPLE)
    monkeypatch.syspath_prepend(tmp_path)
    from drafted_flow import flow

    report = px.Report("girder", title="Girder", client=client)
    basis = report.section("basis")
    span = basis.value("span", 24.0, unit="m")
    basis.table("loads", [{"case": "a", "w": 1.0}])
    results = basis.section("results")
    moment = results.result_slot("moment", float, unit="kN*m")
    results.text("words", "It is ", moment)
    results.equation("formula", "M = w * L^2 / 8")
    check = report.connect_flow("check", flow)
    check.bind(span, to="span")
    check.show("moment", at=moment)
    client.run(check).wait()
    return report


def head(home, client):
    return home.http("GET", f"{project_path(client)}/reports/girder")[1]


def view(home, client, draft):
    status, answer = home.http("POST", f"{project_path(client)}/report-drafts", draft)
    assert status == 200, answer
    return answer


def draft_of(revision):
    return copy.deepcopy({name: revision[name] for name in ("revisionRef", "document")})


def shaken(document, chance, serial):
    """In any order, with one heading for another, and a new value under any block's key."""
    blocks = dict(zip(document["blockAnchors"], document["bodyDocument"]["doc"]["content"], strict=True))
    place = {"blockKey": chance.choice([*blocks, "nowhere"]), "fieldKey": f"v{serial}"}
    document["values"][".".join(place.values())] = {"type": {"kind": "float64"}, "value": serial}
    blocks[f"new_{serial}"] = {"type": "value", "attrs": place}
    blocks[f"section_{serial}"] = {"type": "heading", "attrs": {"level": chance.randint(1, 4)}}
    del blocks[chance.choice([key for key, block in blocks.items() if block["type"] == "heading"])]
    keys, content = list(blocks), list(blocks.values())
    chance.shuffle(content)
    if serial % 2:
        chance.shuffle(keys)
        content = [blocks[key] for key in keys]
    document["blockAnchors"], document["bodyDocument"]["doc"]["content"] = keys, content


def test_the_commands_of_a_draft_make_that_very_draft_and_keep_its_results_current(home, client, girder):
    chance = random.Random(1)
    scope = {"kind": "project", "workspaceKey": client.workspace, "projectKey": client.project}
    for serial in range(20):
        draft = draft_of(head(home, client))
        assert view(home, client, draft)["commands"] == []
        shaken(draft["document"], chance, serial)
        viewed = view(home, client, draft)
        assert (viewed["diagnostics"], viewed["standings"]) == (
            [],
            {"/resultSlots/results.moment": {"state": "current"}},
        )
        target = {"scope": scope, "reportKey": "girder", "revisionRef": draft["revisionRef"]}
        change = {"target": target, "commands": [*viewed["commands"], {"kind": "SaveReportRevision"}]}
        home.http("POST", "/v1/report-changes/apply", {"commandId": f"c{serial}", "change": change})
        assert head(home, client)["document"] == draft["document"]


def test_a_draft_is_stale_only_if_its_value_differs_and_cannot_bring_results_of_its_own(home, client, girder):
    draft = draft_of(head(home, client))
    draft["document"]["resultSlots"]["results.moment"]["results"][0]["value"] = 1
    span = draft["document"]["values"]["basis.span"]
    span["value"] = "24000 mm"
    viewed = view(home, client, draft)
    assert (viewed["commands"], viewed["inline"]) == ([], {"/resultSlots/results.moment": "2520\xa0kN·m"})
    span["value"] = "30"
    stale = {"state": "stale", "why": "an input has changed"}
    assert view(home, client, draft)["standings"] == {"/resultSlots/results.moment": stale}
    span["value"] = "30 kN"
    viewed = view(home, client, draft)
    assert [(it["code"], it["path"]) for it in viewed["diagnostics"]] == [
        ("PX_UNIT_INCOMPATIBLE", "/values/basis.span/value")
    ]
    assert viewed["commands"] == []


def test_a_port_is_offered_only_what_fits_it(home, client, girder):
    [span] = view(home, client, draft_of(head(home, client)))["connections"]["check"]["inputs"]
    assert span["choices"] == [{"kind": "reportValue", "blockKey": "basis", "fieldKey": "span"}]


def pasted(home, text, **options):
    status, answer = home.http("POST", "/v1/pasted-cells", {"text": text, **options})
    if status != 200:
        return answer["diagnostics"][0]["message"]
    columns = [
        " ".join(filter(None, (it["name"], it["type"]["kind"], it.get("unit")))) for it in answer["columns"]
    ]
    return columns, answer["rows"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (
            "Case\tLoad [kN/m]\r\nULS\t1.234,5\r\n\t\r\nSLS\t-2,5\r\n\r\n",
            (["Case string", "Load float64 kN/m"], [["ULS", "1234.5"], ["", ""], ["SLS", "-2.5"]]),
        ),
        ("No\tL\n-\t(mm)\n1\t-\n2\t3 m", (["No int64", "L float64 mm"], [["1", ""], ["2", "3 m"]])),
        ("1,5\r\n2,25\r\n", (["float64"], [["1.5"], ["2.25"]])),
        ("a;5%\nb;7,5 %", (["string", "float64 %"], [["a", "5"], ["b", "7.5"]])),
        (
            '"Mark\n(old)"\tDay\n007\t13/02/2026\n2A\t01/03/2026',
            (["Mark (old) string", "Day date"], [["007", "2026-02-13"], ["2A", "2026-03-01"]]),
        ),
        ("a\t1,234", "`1,234` could be 1.234 or 1234"),
        ("a\t1\nb\t#DIV/0!", "the cell holds the error #DIV/0!"),
        ("\t\r\n", "there are no cells in what was pasted"),
    ],
)
def test_pasted_cells_are_read_as_their_writer_meant_or_refused(home, text, read):
    assert pasted(home, text) == read


def test_a_person_settles_what_the_cells_leave_open(home):
    text = "a\t2020\nb\t1,234"
    assert pasted(home, text, hasHeader=True, hasDecimalComma=True) == (
        ["a string", "2020 float64"],
        [["b", "1.234"]],
    )
