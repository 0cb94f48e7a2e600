"""Engineering Paper: fills a document's slots from a record."""

import json
from typing import Any

from pipelinexlab import px


def execute(inputs: dict[str, Any], settings: dict[str, Any]) -> dict[str, px.Artifact]:
    document, values = settings["document"], inputs.get("values", {})
    for place, slot in (*document["resultSlots"].items(), *document["resultTables"].items()):
        key = place.rpartition(".")[2]
        slot["results"] = [{"value": values[key]}] if key in values else []
    paper = json.dumps({"schemaVersion": 1, "document": document, "provenance": settings["provenance"]})
    return {"document": px.Artifact.from_bytes(paper.encode(), "application/vnd.pipelinexlab.paper+json")}
