"""Engineering Paper: a document in a Node's settings, which a Run fills."""

import json
from typing import Annotated

from report_support import pages
from support import PATIENCE, project, refusal

from pipelinexlab import px


@px.record
class Outcome:
    moment: Annotated[float, px.result(unit="kN*m")]
    check: px.Check


@px.function(key="outcome")
def outcome(span: float) -> Outcome:
    return Outcome(moment=span**2, check=px.check(span**2, 40))


def paper_flow(unit="kN*m"):
    sheet = px.Report("sheet", title="Beam sheet")
    sheet.section("results").result_slot("moment", float, unit=unit)
    sheet.section("results").result_slot("check", px.Check)
    flow = px.Flow("papered")
    values = flow.node("outcome", outcome, inputs={"span": flow.input("span", float)})
    paper = flow.node(
        "paper", px.EngineeringPaper, inputs={"values": values}, settings={"document": sheet.to_dict()}
    )
    flow.result("document", paper.results.document)
    return flow


def test_a_run_gives_a_document_with_its_provenance_and_that_exports_to_pdf(client):
    snapshot = client.run(paper_flow(), span=7).wait(PATIENCE)
    document = snapshot.results.document
    provenance = json.loads(document.read_bytes())["provenance"]
    assert sorted(provenance) == ["evaluatorRelease", "inputDigest", "nodeKey", "sourceFlowRevision"]
    assert (provenance["sourceFlowRevision"], provenance["nodeKey"]) == (
        snapshot.provenance["flowRevisionRef"],
        "paper",
    )
    exported = client.export_paper(document, "out.pdf")
    assert (exported["sourceDocumentRef"], exported["artifactRef"]) == (
        document.digest,
        px.Artifact.from_path("out.pdf").digest,
    )
    assert all(text in pages()[0] for text in ("Beam sheet", "49 kN·m", "FAIL"))
    other = client.run(paper_flow(), span=6).wait(PATIENCE).results.document
    assert json.loads(other.read_bytes())["provenance"]["inputDigest"] != provenance["inputDigest"]
    assert client.export_paper(document, "again.pdf") == exported


def test_it_is_in_every_catalog_as_the_release_that_saved_flows_pin(client):
    [found] = client.search_catalog("engineering_paper")
    assert found._target == px.EngineeringPaper._target


def test_a_slot_in_another_unit_and_a_file_that_is_no_paper_are_refused(client):
    assert refusal(client.save, paper_flow(unit="N*m")).code == "PX_UNIT_INCOMPATIBLE"
    assert "Engineering Paper" in str(refusal(client.export_paper, px.Artifact.from_bytes(b"{}"), "out.pdf"))


def test_it_needs_no_installing_where_its_flow_is_moved(home, client):
    other = home.client(f"{client.project}_other")
    client.save(paper_flow())
    home.pxlab("project", "export", "--out", "work.pxproject", *project(client))
    home.pxlab("project", "import", "work.pxproject", *project(other))
    assert other.run(other.get_flow("papered"), span=1).wait(PATIENCE).results.document.size
