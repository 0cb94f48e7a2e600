"""Taking work from one Project to another, as a .pxproject or an export folder."""

import json
import shutil
from pathlib import Path

import package_oracle
import pytest
from oracle import byte_digest
from packaging_support import (
    admit,
    build,
    placed,
    releases,
    relisted,
    result,
    scaling,
    sibling,
    trusted_key,
    unzip,
    zip_up,
)
from support import double, project, refusal, values, write

from pipelinexlab import px


@px.function(key="triple")
def triple(x: float) -> float:
    return 3 * x


@px.function(key="reach_out", capabilities=["secret:token", "fs.read:sections"])
def reach_out(x: float) -> float:
    return x * len(px.secret("token"))


@pytest.fixture
def other(home, client):
    other = sibling(home, client)
    other.create_project()
    return other


@pytest.fixture
def saved(client):
    """The revisions of two Flows of the client's Project."""
    flows = {"first": double, "second": triple}
    return {key: client.save(placed(function, key)).revision_ref for key, function in flows.items()}


def export(home, client, *options):
    home.pxlab("project", "export", "--out", "work.pxproject", *options, *project(client))
    return home.json("package", "show", "work.pxproject")


def take_in(home, client, *options, path="work.pxproject", exits=0):
    return home.pxlab("project", "import", path, *options, *project(client), exits=exits)


def head(home, client, key):
    return px.loads(json.dumps(home.head(client, key)["document"]).encode())


def assert_receipt(receipt, source, destination, revisions):
    scopes = [
        {"kind": "project", "workspaceKey": client.workspace, "projectKey": client.project}
        for client in (source, destination)
    ]
    mappings = receipt["artifactMappings"]
    assert receipt["destinationScope"] == scopes[1]
    assert sorted(mapping["destinationRevisionRef"] for mapping in mappings) == sorted(revisions.values())
    assert receipt["remapDigest"] == package_oracle.remap_digest("projectImport", *scopes, mappings)


def test_a_portable_project_runs_in_another_installation(home, client, saved, empty_home):
    shown = export(home, client)
    assert shown["portability"] == {"status": "portable", "external": [], "missing": []}
    assert package_oracle.digests(unzip("work.pxproject")).items() <= shown.items()
    there = empty_home.client()
    receipt = json.loads(take_in(empty_home, there).stdout)
    assert receipt["sourcePackageDigest"] == shown["semanticDigest"]
    assert_receipt(receipt, client, there, saved)
    assert [result(there, head(empty_home, there, key)) for key in saved] == [6.0, 9.0]


def test_one_flow_is_exported_with_only_its_functions(home, client, saved):
    assert export(home, client, "--flow", "first")["flows"] == ["first"]
    assert b"triple" not in b"".join(unzip("work.pxproject").values())


def test_an_embedded_package_is_verified_and_arrives_in_quarantine(home, client, empty_home):
    admit(home, client, build(home, sign=trusted_key(home)))
    client.save(scaling(client))
    assert export(home, client)["portability"]["status"] == "portable"
    there = empty_home.client()
    there.create_project()
    assert "PX_PACKAGE_UNTRUSTED" in take_in(empty_home, there, exits=1).stderr
    assert empty_home.head(there, "uses_tools") is None

    empty_home.pxlab("trust", "add", "publisher.key.pub")
    take_in(empty_home, there)
    flow = head(empty_home, there, "uses_tools")
    assert refusal(result, there, flow).code == "PX_PACKAGE_ACCESS_DENIED"
    empty_home.pxlab("package", "activate", "tools")
    assert result(there, flow) == 6.0


def test_an_embedded_unsigned_package_needs_the_flag(home, client, other):
    admit(home, client, build(home))
    client.save(scaling(client))
    export(home, client)
    take_in(home, other, exits=1)
    take_in(home, other, "--allow-unsigned")
    assert [(r["state"], r["verified"]) for r in releases(home, other)] == [("quarantined", False)]


def test_a_package_left_out_is_named_on_both_sides(home, client, other):
    admit(home, client, build(home))
    client.save(scaling(client))
    portability = export(home, client, "--without-packages")["portability"]
    assert portability["status"] == "external-dependencies"
    assert portability["external"] == [{"name": "tools 0.1.0", "reason": "non-redistributable-component"}]
    assert "tools@0.1.0" in take_in(home, other).stderr

    client.export_documents("folder")
    assert [pin["packageKey"] for pin in other.import_documents("folder").needed] == ["tools"]
    assert releases(home, other) == []


def test_a_project_without_a_pinned_function_is_incomplete_and_is_not_imported(home, client, saved, other):
    export(home, client)
    entries = unzip("work.pxproject")
    [lost] = [path for path, data in entries.items() if "project-functions" in path and b"triple" in data]
    del entries[lost]
    snapshot = json.loads(entries["manifest.json"])["projectSnapshot"]
    snapshot["dependencySnapshots"] = [s for s in snapshot["dependencySnapshots"] if s["path"] != lost]
    zip_up(relisted(entries, projectSnapshot=snapshot), "work.pxproject")
    assert home.json("package", "show", "work.pxproject")["portability"]["status"] == "incomplete"
    take_in(home, other, exits=1)
    assert [home.head(other, key) for key in saved] == [None, None]


def test_a_conflicting_flow_stops_the_whole_import_unless_it_may_replace(home, client, saved, other):
    admit(home, client, build(home))
    client.save(scaling(client))
    export(home, client)
    other.save(placed(double, "second"))
    before = home.head(other, "second")
    refused = take_in(home, other, "--allow-unsigned", exits=1)
    assert (home.head(other, "first"), home.head(other, "second")) == (None, before)
    assert releases(home, other) == []

    take_in(home, other, "--allow-unsigned", "--replace")
    assert home.head(other, "second")["revisionRef"] == saved["second"]
    assert "--replace" in refused.stderr


def test_importing_again_changes_no_flow(home, client, saved, other):
    export(home, client)
    take_in(home, other)
    before = [home.head(other, key) for key in saved]
    take_in(home, other)
    assert [home.head(other, key) for key in saved] == before


def test_an_export_folder_is_imported_with_its_revisions_and_runs(client, saved, other):
    client.export_documents("folder")
    assert byte_digest(Path("folder/flows/first.pxflow").read_bytes()) == saved["first"]
    imported = other.import_documents("folder")
    assert_receipt(imported.receipt, client, other, saved)
    assert [result(other, imported.flows[key]) for key in saved] == [6.0, 9.0]


def test_the_command_line_runs_and_imports_an_export_folder(home, client, other):
    client.export_documents("folder", {"first": placed(double, "first"), "second": placed(triple, "second")})
    assert "PX_AMBIGUOUS_TARGET" in home.pxlab("run", "folder", "-i", "x=3", *project(other), exits=1).stderr
    assert values(home.json("run", "folder", "--flow", "second", "-i", "x=3", *project(other))) == {"out": 9}
    take_in(home, other, path="folder")
    assert result(other, head(home, other, "first")) == 6.0


def edit_function():
    [path] = [path for path in Path("folder/functions").iterdir() if "3 * x" in path.read_text()]
    path.write_text(path.read_text().replace("3 * x", "4 * x"))


def edit_flow():
    path = Path("folder/flows/second.pxflow")
    path.write_text(path.read_text().replace("Uses tools", "Edited"))


DAMAGE = {
    "cut flow": lambda: write("folder/flows/second.pxflow", "{"),
    "lost flow": lambda: Path("folder/flows/second.pxflow").unlink(),
    "edited flow": edit_flow,
    "edited function": edit_function,
    "lost functions": lambda: shutil.rmtree("folder/functions"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_folder_changes_nothing(home, client, saved, other, damage):
    client.export_documents("folder")
    DAMAGE[damage]()
    refusal(other.import_documents, "folder")
    assert [home.head(other, key) for key in saved] == [None, None]


def test_a_conflicting_folder_changes_nothing_unless_it_may_replace(home, client, saved, other):
    client.export_documents("folder")
    mine = other.save(placed(double, "second")).revision_ref
    refusal(other.import_documents, "folder")
    assert (home.head(other, "first"), home.head(other, "second")["revisionRef"]) == (None, mine)
    other.import_documents("folder", replace=True)
    assert {key: home.head(other, key)["revisionRef"] for key in saved} == saved


def test_exports_hold_no_secret_grant_or_host_path(home, client, other):
    flow, granted = placed(reach_out), write("granted_folder/a", "").parent.resolve()
    client.save(flow)
    home.pxlab("grant", "secret:token", "swordfish", "--to", "reach_out", *project(client))
    home.pxlab("grant", "fs.read:sections", granted, "--to", "reach_out", *project(client))
    assert result(client, flow) == 27.0
    external = export(home, client)["portability"]["external"]
    assert {item["reason"] for item in external} == {"host-runtime", "large-remote-dataset"}
    client.export_documents("folder")
    files = [path.read_bytes() for path in Path("folder").rglob("*") if path.is_file()]
    everything = b"".join([*files, *unzip("work.pxproject").values()]).decode()
    for private in ("swordfish", granted.name, home.address["token"], home.path, Path(__file__).parent):
        assert str(private) not in everything
    take_in(home, other)
    assert refusal(result, other, head(home, other, "uses_tools")).code == "PX_CAPABILITY_DENIED"


def test_an_existing_folder_is_not_overwritten(client, saved):
    mine = write("folder/notes.txt", "mine")
    refusal(client.export_documents, "folder")
    assert list(Path("folder").iterdir()) == [mine]
    assert mine.read_text() == "mine"
