"""An operator serves two teams, admits a package, stops a runaway, moves the data and restores a backup."""

from packaging_support import build
from report_support import beam, pages
from server_support import Person
from services import Server
from support import PATIENCE, Home, codes, eventually, flow_of, out, values, write

from pipelinexlab import px

BRIDGE = ("--project", "structures/bridge")
SITE = ("--project", "soils/site")

STEEL = """\
from pathlib import Path
from pipelinexlab import px

@px.component(key="modulus", capabilities=["fs.read:sections"])
def modulus(overwrite: bool) -> float:
    table = Path("/mnt/sections/ipe300.txt")
    if overwrite:
        table.write_text("0")
    return float(table.read_text())
"""

SECTION = """\
from pipelinexlab import px
from steel import modulus

flow = px.Flow("section")
overwrite = flow.input("overwrite", bool, description="Whether to write to the folder")
flow.result("out", flow.node("node", modulus, inputs={"overwrite": overwrite}))
"""
READ, OVERWRITE = (("run", "section.py", "-i", f"overwrite={it}", *BRIDGE) for it in ("false", "true"))


@px.function(key="spin")
def spin() -> int:
    print("spinning", flush=True)
    while True:
        pass


def new_token(administrator, account):
    return administrator.pxlab("token", "new", account, "--for", "90d").stdout.strip()


def shut_down(*processes):
    """As a service manager does."""
    for it in processes:
        it.process.terminate()
        assert it.process.wait(PATIENCE) == 0, it.log.read_text()


def test_the_work_of_two_teams_outlives_a_move_and_a_restore(services, cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    # The owner of the home makes an administrator, who does the rest from another machine.
    server = services.pxlab("serve")
    owner = Home(server.home, cache)
    owner.pxlab("account", "set", "ana", "--administrator", "yes")
    tokens = {"ana": new_token(owner, "ana")}
    ana = Person(server, tokens["ana"], "structures")
    for name, place in ("ben", "structures/bridge"), ("cy", "soils/site"):
        ana.pxlab("account", "set", name)
        ana.pxlab("role", "give", "editor", name, place)
        tokens[name] = new_token(ana, name)
    lost_token = new_token(ana, "ben")
    ana.pxlab("token", "revoke", "ben", ana.json("token", "list", "ben")[-1]["tokenRef"])

    def people(server):
        return (
            Person(server, tokens["ana"], "structures"),
            Person(server, tokens["ben"], "structures"),
            Person(server, tokens["cy"], "soils", "site"),
        )

    # Each team does some work.
    ana, ben, cy = people(server)
    calculation = beam(ben.client())
    ben.client().run(calculation.connection).wait(PATIENCE)
    ben.pxlab("report", "sign", "beam", "--checked-by", "Dee Checker", *BRIDGE)
    soils_run = cy.client().run(calculation.flow, span=2.0)
    soils_run.wait(PATIENCE)

    # A stranger's package needs trust, an activation and a grant, and an editor can give none of them.
    with Home(tmp_path / "publisher", cache) as publisher:
        publisher.pxlab("key", "new", "example", "--out", "example.key")
        package = build(publisher, STEEL, "steel.pxcomponent", sign="example.key", key="steel")
    table = write("sections/ipe300.txt", "557")
    assert "PX_PACKAGE_UNTRUSTED" in ana.pxlab("package", "install", package, *BRIDGE, exits=1).stderr

    def only_ana_may(*command):
        assert "PX_PERMISSION_DENIED" in ben.pxlab(*command, exits=1).stderr
        return ana.pxlab(*command).stdout

    only_ana_may("trust", "add", "example.key.pub")
    ben.pxlab("package", "install", package, *BRIDGE)
    assert "asks for fs.read:sections" in only_ana_may("package", "activate", "steel", *BRIDGE)
    ben.pxlab("package", "stubs", "steel", *BRIDGE)
    write("section.py", SECTION)
    assert codes(ben.json(*READ, exits=1)) == ["PX_CAPABILITY_DENIED"]
    only_ana_may("grant", "fs.read:sections", "sections", "--to", "steel", *BRIDGE)
    first_read = ben.json(*READ)
    assert values(first_read) == {"out": 557}
    ben.pxlab("app", "publish", "section", *BRIDGE)

    # The administrator finds a runaway and cancels it. A limit then stops the next one with nobody watching.
    runaway = ben.client().run(flow_of(spin))
    eventually(lambda: "spinning" in str(runaway.logs))
    running = [run["runRef"] for run in ana.json("runs", *BRIDGE) if run["state"] == "running"]
    assert running == [runaway.ref]
    ana.pxlab("runs", "cancel", runaway.ref, *BRIDGE)
    assert runaway.state == "cancelled"
    eventually(lambda: ana.json("status")["activeRuns"] == 0)
    only_ana_may("policy", "--fuel", "2000000000", *BRIDGE)
    second = ben.client().run(flow_of(spin))
    assert codes(ana.json("runs", "follow", second.ref, *BRIDGE, exits=1)) == ["PX_RESOURCE_LIMIT"]

    def records(server):
        ana, *_ = people(server)
        lists = [("runs",), ("grant",), ("policy",), ("package", "list"), ("app", "list")]
        return [
            ana.json("audit"),
            ana.json("account", "list"),
            ana.json("token", "list", "ben"),
            ana.json("runs", *SITE),
            *(ana.json(*command, *BRIDGE) for command in lists),
        ]

    def assert_all_works(server, old_span, new_span):
        """It leaves the Report with the new span, and signed again."""
        _, ben, cy = people(server)
        assert values(ben.json("runs", "show", first_read["runRef"], *BRIDGE)) == {"out": 557}
        assert "spinning" in str(ben.client().get_run(runaway.ref).logs)
        assert values(cy.json("runs", "show", soils_run.ref, *SITE)) == {"moment": 4}

        assert Person(server, lost_token, "structures").request("GET", "/runs")[0] == 401
        assert "PX_PERMISSION_DENIED" in cy.pxlab("runs", *BRIDGE, exits=1).stderr
        assert "PX_PERMISSION_DENIED" in cy.pxlab("report", "show", "beam", *BRIDGE, exits=1).stderr
        assert cy.request("GET", f"{ben.route}/flows/section")[0] == 403
        assert "PX_PERMISSION_DENIED" in ben.pxlab("runs", "show", soils_run.ref, *SITE, exits=1).stderr
        assert "PX_TARGET_NOT_FOUND" in cy.pxlab("runs", "show", runaway.ref, *SITE, exits=1).stderr
        assert cy.json("package", "list", *SITE) == []

        # The table is new, so no earlier result can stand in for reading it.
        table.write_text(str(new_span))
        client = ben.client()
        assert out(client.run(client.get_flow("section"), overwrite=False)) == new_span
        assert out(client.get_app("section").run(overwrite=False)) == new_span
        assert "PermissionError" in ben.pxlab(*OVERWRITE, exits=1).stderr
        assert table.read_text() == str(new_span)

        ben.pxlab("report", "export", "beam", "--out", "out.pdf", *BRIDGE)
        printed = " ".join(pages())
        assert "Dee Checker" in printed and "VOID" not in printed and "NOT FOR ISSUE" not in printed
        assert client.open_report("beam").result_slot("moment").value == 1000 * old_span**2
        ben.pxlab("report", "run", "beam", "--set", f"span={new_span} m", *BRIDGE)
        assert client.open_report("beam").result_slot("moment").value == 1000 * new_span**2
        ben.pxlab("report", "sign", "beam", "--checked-by", "Dee Checker", *BRIDGE)

    assert_all_works(server, old_span=6, new_span=7)

    # The move: a server that computes nothing and a worker, each with a new home, take over from the first.
    before = records(server)
    shut_down(server)
    owner.pxlab("backup", "move")
    store = services.new_store()
    shared = services.variables | store
    owner.pxlab("restore", "move", env=shared)
    assert "not empty" in owner.pxlab("restore", "move", env=shared, exits=1).stderr
    assert "is sound" in owner.pxlab("check", env=shared).stderr
    server, worker = services.pxlab("serve", "--compute", "false", **store), services.pxlab("worker", **store)
    assert records(server) == before
    assert_all_works(server, old_span=7, new_span=8)

    # A backup of the live database brings back that instant, on one machine with neither service.
    before = records(server)
    owner.pxlab("backup", "nightly", env=shared)
    _, ben, _ = people(server)
    ben.pxlab("app", "remove", "section", *BRIDGE)
    ben.pxlab("report", "run", "beam", "--set", "span=100 m", *BRIDGE)
    shut_down(server, worker)
    # With no server, nothing falls back on a ledger that is not the database.
    for command in ("backup", "stale"), ("account", "list"):
        assert "in a shared database" in Home(server.home, cache).pxlab(*command, exits=1).stderr
    assert "PXLAB_DATABASE is set" in owner.pxlab("account", "list", env=shared, exits=1).stderr
    spare = Home(tmp_path / "spare", cache)
    assert "is sound" in spare.pxlab("check", "nightly").stderr
    spare.pxlab("restore", "nightly")
    server = Server(services, spare.path, ["serve"], {})
    assert records(server) == before
    assert_all_works(server, old_span=8, new_span=9)
    shut_down(server)
