"""The real tools, commands and Python names, against the specification's lists in fixtures/surfaces.json."""

import json
from functools import reduce

import pytest
from mcp_support import over_stdio
from support import ROOT, double, flow_of

from pipelinexlab import px

LISTED = json.loads((ROOT / "fixtures/surfaces.json").read_text())


def test_the_tools_are_exactly_those_of_the_registry(home):
    with over_stdio(home) as assistant:
        assert list(assistant.tools()) == LISTED["tools"]


@pytest.mark.parametrize(
    ("schema", "listed", "count", "ours"),
    [
        ("FlowCommand", "flowCommands", 25, {"ReplaceFlow"}),
        ("FunctionCommand", "functionCommands", 3, set()),
        ("ReportCommand", "reportCommands", 21, {"RenameSemanticKey"}),
    ],
)
def test_the_commands_are_those_of_the_specification_and_the_two_that_we_add(
    home, client, schema, listed, count, ours
):
    options = home.http("GET", "/v1/openapi.json")[1]["components"]["schemas"][schema]["oneOf"]
    assert len(LISTED[listed]) == count
    assert {option["properties"]["kind"]["const"] for option in options} == set(LISTED[listed]) | ours


def test_every_python_name_is_there_but_those_that_are_left_for_later(client):
    flow, report = flow_of(double, x=float), px.Report("some", client=client)
    section = report.section("basis")
    block = section.text("intro", "Some words")
    holders = {
        "px": px,
        "client": client,
        "flow": flow,
        "run": client.run(flow, x=1.0),
        "report": report,
        "section": section,
        "block": block,
        "selection": block.select("words"),
        "table": section.table("loads", [{"case": "a", "size": 1.0}]),
        "attachment": section.attachment("note", px.Artifact.from_bytes(b"a", "text/plain")),
        "connection": report.connect_flow("check", flow),
        "document": px.ReportDocument,
    }

    def exists(name):
        holder, *members = name.split(".")
        found = reduce(lambda held, member: getattr(held, member, None), members, holders.get(holder))
        return found is not None

    assert [name for name in LISTED["pythonNames"] if not exists(name)] == []
    assert [name for name in LISTED["pythonNamesForLater"] if exists(name)] == []
