"""px.EngineeringPaper: the Component that is built into every Project."""

from __future__ import annotations

from ._handles import Node
from ._installed import Installed

EngineeringPaper: Installed[Node] = Installed(
    {
        "target": {
            "kind": "component",
            "publisher": "pipelinexlab",
            "packageKey": "engineering_paper",
            "packageVersion": "1.0.0",
            "packageDigest": "sha256:7fdc737ad02f1c21cabd9c740a9ea6d935682bea9bb0275404fd91fab4d76cc3",
            "releaseByteDigest": "sha256:134944fafbcef88d2b694d5870e70dcaeaddbb7fe7b77baa312b5cb9ba72f59c",
            "componentKey": "engineering_paper",
            "componentContractVersion": 1,
        },
        "export": {
            "component": {
                "componentKey": "engineering_paper",
                "componentContractVersion": 1,
                "label": "Engineering Paper",
                "description": "Fills the document in its settings from a record.",
                "classification": "flow-node",
                "inputs": [
                    {
                        "portKey": "values",
                        "type": {"kind": "record", "recordKey": "values"},
                        "required": False,
                    }
                ],
                "results": [{"portKey": "document", "type": {"kind": "artifact"}}],
            }
        },
        "verified": True,
    }
)
