"""Makes a small home with the installed release: `python tests/make_released_home.py fixtures/home-vN`.

The folder gets the ledger as SQL, the objects, and what the API said of them. It holds no private key.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from editing_support import (
    add_input,
    add_node,
    add_result,
    build_girder,
    change,
    connected_report,
    create,
    given,
    module,
    result_of,
    write_function,
)
from packaging_support import admit, build, placed
from support import ROOT, Home, project_path

from pipelinexlab import px

# Too large for a row of the ledger.
LISTING = """\
from pipelinexlab import px

@px.function(key="listing")
def listing(x: float) -> px.Artifact:
    return px.Artifact.from_bytes(b"0123456789abcde\\n" * 4200, media_type="text/plain")
"""
OF_THE_PROJECT = """
    apps/girder batches/spans batches/spans/cases batches/spans/rows flows/girder flows/girder/history
    flows/girder/input-draft functions/load_effect grants packages policy reports/review
    reports/review/history
"""


def fill(home):
    """Returns the Runs."""
    client = home.client()
    build_girder(client)
    change(client, "girder", add_result("again", result_of("effect", "moment")))
    girder = client.get_flow("girder")
    client.save_flow_input_draft("girder", {"span": 18.0})
    client.run_batch(girder, {"short": {"span": 12.0}, "long": {"span": 24.0}}, key="spans").wait()
    connected_report(client)
    home.pxlab("report", "sign", "review", "--checked-by", "Checker")
    home.pxlab("app", "publish", "girder")
    admit(home, client, build(home))
    home.pxlab("grant", "http:example.org", "--to", "tools")
    home.pxlab("policy", "--seconds", "60")
    home.pxlab("account", "set", "reader")
    home.pxlab("role", "give", "viewer", "reader", "local/default")

    runs = [client.run(girder, span=24.0), client.run(placed(client.search_catalog("scale")[0]), x=4.0)]
    for key, source in ("listing", LISTING), ("inverse", module("inverse", "x: float", "1 / x")):
        target = write_function(client, key, source)
        change(client, key, *single(key, target))
        runs.append(client.run(client.get_flow(key), x=0.0))
    for run in runs:
        with contextlib.suppress(px.Error):
            run.wait()
    return runs


def single(key, target):
    return [
        create(key),
        add_input("x"),
        add_node("node", target, x=given("x")),
        add_result("out", result_of("node")),
    ]


def read(home, route):
    status, answer = home.http("GET", route)
    assert status == 200, (route, answer)
    return answer


def make(folder):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        with Home(Path(scratch, "home"), os.environ.get("PXLAB_CACHE") or Path(scratch, "cache")) as home:
            runs = fill(home)
            paths = [*OF_THE_PROJECT.split(), *(f"runs/{run.ref}" for run in runs)]
            paths += [f"runs/{run.ref}/results" for run in runs if run.state == "succeeded"]
            routes = [
                "/v1/accounts",
                "/v1/roles?workspaceKey=local&projectKey=default",
                *(f"{project_path(home.client())}/{it}" for it in paths),
            ]
            answers = {route: read(home, route) for route in routes}
        shutil.copytree(home.path / "objects", folder / "objects")
        with contextlib.closing(sqlite3.connect(home.path / "ledger.sqlite")) as ledger:
            # An SDK-linked Flow remembers where its file was.
            dump = "\n".join(ledger.iterdump()).replace(str(ROOT), "/elsewhere")
        (folder / "ledger.sql").write_text(dump + "\n")
        (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]).absolute())
