"""Accounts, roles and tokens on a server, and that every operation is held to them."""

import json
import re
import time
from pathlib import Path

import pytest
from packaging_support import build
from server_support import Person, enrolled, nap, operator, required
from support import DESIGN_EXAMPLE, ROOT, call, double, eventually, flow_of, out, refusal, values, write

from pipelinexlab import px

OPENAPI = json.loads((ROOT / "schemas/openapi.json").read_text())
OPERATIONS = [
    (method.upper(), path, it) for path, methods in OPENAPI["paths"].items() for method, it in methods.items()
]
DIGEST = f"sha256:{'0' * 64}"

READING = {"flow.read", "report.read", "run.read", "artifact.read"}
RUNNING = READING | {"run.execute", "run.cancel"}
EDITING = RUNNING | {"flow.write", "report.write", "package.install"}
ROLES = {
    "viewer": READING,
    "runner": RUNNING,
    "editor": EDITING,
    "approver": READING | {"approve-effect"},
    "reconciler": READING | {"reconcile-effect"},
    "admin": EDITING | {"approve-effect", "package.activate", "project.administer", "project.create"},
}


def bodies(owner):
    """For each operation that takes JSON, some that gets as far as being authorized."""
    client, (workspace, project) = owner.client(), owner.place
    head = client.save(flow_of(double, x=float))
    place = {"workspaceKey": workspace, "projectKey": project}
    target = {"scope": {"kind": "project", **place}, "flowKey": "single", "revisionRef": head.revision_ref}
    document, role = (
        owner.request("GET", "/flows/single")[1]["document"],
        {"account": "nobody", "role": "viewer", **place},
    )
    change = {
        "target": target,
        "expectedGeneration": 9,
        "commands": [{"kind": "ReplaceFlow", "document": document}],
        "functions": [],
    }
    commands = [{"kind": "CreateReport", "title": "Some"}, {"kind": "SaveReportRevision"}]
    report_change = {"target": {"scope": target["scope"], "reportKey": "other"}, "commands": commands}
    grant, lock = {"capability": "http:example.org", "to": "double"}, owner.request("GET", "/dependencies")[1]
    taken = {"kind": "CreateProjectFunction", "draft": {"functionKey": "double", "source": "pass"}}
    functions = {"scope": target["scope"], "commands": [taken]}
    sheet = {"revisionRef": DIGEST, "artifactRef": DIGEST, "fileName": "cases.csv"}
    return {
        "openSession": {"ticket": "some"},
        "setAccount": {"name": "nobody"},
        "newToken": {"account": "nobody"},
        "giveRole": role,
        "takeRole": role,
        "trustKey": {},
        "replaceRevocations": {},
        "validateFlowChange": change,
        "planFlowChange": change,
        "validateFunctionChange": functions,
        "planFunctionChange": functions,
        "applyFunctionChange": {"commandId": "a", "planDigest": DIGEST, "change": functions},
        "callTool": {},
        "copyFlow": {"toKey": "other"},
        "copyReport": {"toKey": "other"},
        "saveInputDraft": {"inputs": {}},
        "runFlow": {"revisionRef": DIGEST},
        "applyFlowChange": {"commandId": "a", "planDigest": DIGEST, "change": change},
        "saveFlow": {"document": document | {"label": "Changed"}, "functions": []},
        "viewReportDraft": {"document": px.Report("other", title="Some").to_dict()},
        "readPastedCells": {"text": "1"},
        "planReportChange": report_change,
        "applyReportChange": {"commandId": "a", "planDigest": DIGEST, "change": report_change},
        "submitRun": {
            "commandId": "a",
            "target": target,
            "requestedResults": ["out"],
            "reason": "user",
            "inputs": {},
        },
        "submitBatch": {
            "batchKey": "a",
            "target": target,
            "requestedResults": ["out"],
            "cases": [{"caseKey": "a", "inputs": {"x": 1}}],
        },
        "reconcileRun": {
            "outcome": "applied",
            "evidence": {"source": "a", "lookupTime": "2027-01-01T00:00:00Z", "externalIdentifier": "a"},
        },
        "previewCases": sheet,
        "submitSheet": {"cases": sheet},
        "cancelCases": {"commandId": "a"},
        "retryCases": {"commandId": "a"},
        "setGrant": grant,
        "revokeGrant": grant,
        "publishApp": {"surfaceKey": "some", "flowKey": "single"},
        "saveApp": {},
        "setPolicy": {},
        "setDependencies": {"expected": DIGEST, "lock": lock},
        "checkPins": [],
        "importDocuments": {"source": place, "flows": [], "functions": []},
    }


def requests(owner, **known):
    given = {
        "workspaceKey": owner.place[0],
        "projectKey": owner.place[1],
        "artifactRef": DIGEST,
        "revisionRef": DIGEST,
        "planDigest": DIGEST,
        "kind": "flow",
    }
    given, examples = given | known, bodies(owner)
    for method, path, operation in OPERATIONS:
        asked = [it["name"] for it in operation["parameters"] if it["in"] == "query" and it["required"]]
        asked += ["projectKey"] if "workspaceKey" in asked else []
        url = re.sub(r"{(\w+)}", lambda name: given.get(name[1], "some"), path)
        url += "?" + "&".join(f"{name}={given.get(name, 'some')}" for name in asked)
        kinds = operation.get("requestBody", {}).get("content", {})
        yield (
            operation,
            (method, url, examples[operation["operationId"]] if "application/json" in kinds else None),
        )


def test_the_served_description_is_the_published_one(server):
    assert server.ask("GET", "/v1/openapi.json") == OPENAPI


def test_every_operation_refuses_no_token_another_projects_token_and_each_role_that_is_too_weak(
    server, workspace
):
    holders = [(enrolled(server, workspace, role).token, allowed) for role, allowed in ROLES.items()]
    holders.append((enrolled(server, workspace, "admin", "tunnel", f"{workspace}-neighbour").token, set()))
    holders.append((server.enrol(f"{workspace}-stranger", "admin", f"{workspace}x"), set()))
    for operation, request in requests(operator(server, workspace)):
        name, needed = operation["operationId"], operation.get("x-permission")
        for token in "", "pxl_wrong", "a.b.c":
            status, answer, _ = server.request(*request, token)
            assert name in ("health", "ready", "openSession") or (status, required(answer)) == (
                401,
                "authenticatedPrincipal",
            )
        for token, allowed in holders:
            status, answer, _ = server.request(*request, token)
            # Only an admin of the whole Workspace removes a member.
            if needed in (None, "authenticatedPrincipal") or (needed in allowed and name != "removeMember"):
                assert status not in (401, 403) and status < 500, (name, allowed, answer)
            else:
                assert (name, status) == (name, 403), answer
                assert (name, required(answer)) == (name, needed)


@px.function(key="leave_file")
def leave_file(text: str) -> px.Artifact:
    print(text)
    return px.Artifact.from_bytes(text.encode())


def test_knowing_a_reference_or_a_digest_gives_nothing_and_reveals_nothing(server, workspace):
    ours, theirs = enrolled(server, workspace, "editor"), enrolled(server, workspace, "admin", "tunnel")
    run = ours.client().run(flow_of(leave_file, text=str), text=workspace)
    real = {
        "runRef": run.ref,
        "artifactRef": out(run).digest,
        "revisionRef": run.wait().provenance["flowRevisionRef"],
    }
    unreal = {"runRef": f"run_{'0' * 32}", "artifactRef": DIGEST, "revisionRef": DIGEST}
    for route in ours.route, theirs.route, "/v1/workspaces/no/projects/such":
        for path in (
            "/runs/{runRef}",
            "/runs/{runRef}/results",
            "/runs/{runRef}/events",
            "/artifacts/{artifactRef}",
            "/flows/single/revisions/{revisionRef}",
        ):
            (status, answer, _), (other, blank, _) = (
                theirs.request("GET", route + path.format(**it)) for it in (real, unreal)
            )
            masked = [re.sub("[0-9a-f]{32,}", "", json.dumps(it)) for it in (answer, blank)]
            assert (status, masked[0]) == (other, masked[1]) and status == (
                404 if route == theirs.route else 403
            )
    again = theirs.client().run(flow_of(leave_file, text=str), text=workspace)
    assert (out(again).digest, again.tasks[0].reuse) == (real["artifactRef"], "new")
    assert theirs.request("GET", "/v1/projects")[1] == [{"workspaceKey": workspace, "projectKey": "tunnel"}]
    assert set(theirs.request("GET", "/v1/status")[1]) == {"release", "apiVersions"}


def test_a_projects_admin_cannot_take_more_of_the_machine(server, workspace, tmp_path):
    admin = enrolled(server, workspace, "admin")
    inward = [{"capability": "fs.read:all", "folder": str(tmp_path)}, {"capability": "http:localhost"}]
    inward += [{"capability": "http:127.0.0.1"}, {"capability": "http:example.org", "allowPrivate": True}]
    asked = [("/grants", grant | {"to": "double"}) for grant in inward]
    for path, body in (
        *asked,
        ("/policy", {"concurrency": 99}),
        ("/policy", {"seconds": 9}),
        ("/policy?reset=true", {}),
    ):
        assert required(admin.request("PUT", path, body)[1]) == "installation.administer"
    assert admin.request("PUT", "/policy", {"approveEffects": True})[0] == 200


def test_a_runner_runs_what_is_saved_and_changes_nothing(server, workspace):
    runner, flow = enrolled(server, workspace, "runner").client(), flow_of(double, x=float)
    operator(server, workspace).client().save(flow)
    assert out(runner.run(flow, x=2.0)) == out(runner.run(runner.get_flow("single"), x=2.0)) == 4.0
    assert required(refusal(call, runner, nap, seconds=0.0)) == "flow.write"


def test_an_operator_manages_people_and_they_work_from_the_command_line(server, workspace, home):
    owner, name, place = operator(server, workspace), f"{workspace}@example.org", f"{workspace}/bridge"
    owner.pxlab("account", "set", name)
    owner.pxlab("role", "give", "admin", name, place, "--for", "90d")
    token = owner.pxlab("token", "new", name, "--label", "laptop").stdout.strip()
    person, here = Person(server, token, workspace), ("--project", place)
    assert [it["role"] for it in person.json("whoami")["roles"]] == ["admin"]
    assert "until" in owner.pxlab("role", "list", workspace).stdout
    assert name in owner.pxlab("account", "list").stdout

    ran = person.json("run", write("flow.py", DESIGN_EXAMPLE), "-i", "span=24", *here)
    assert values(ran) == {"moment": 2520}
    assert ran["runRef"] in person.pxlab("runs", *here).stdout
    assert "2520" in person.pxlab(
        "batch", "flow.py", write("cases.csv", "span [mm]\n24000\n"), *here
    ).stdout.replace(",", "")
    person.pxlab("package", "install", build(home), "--allow-unsigned", *here)
    person.pxlab("package", "activate", "tools", *here)
    person.pxlab("grant", "secret:key", "hidden value", "--to", "tools", *here)
    person.pxlab("project", "export", "--out", "all.pxproject", *here)
    assert "running" in person.pxlab("status").stdout
    assert "PXLAB_URL" in person.pxlab("backup", "copy", exits=1).stderr
    assert not person.path.exists()

    log = person.json("audit", *here)
    assert [it["action"] for it in log if it["principal"] == name] == [
        "grant.set",
        "package.activate",
        "package.install",
        "flow.save",
    ]
    [made] = person.json("token", "list", name)
    person.pxlab("token", "revoke", name, made["tokenRef"])
    assert "no valid token" in person.pxlab("whoami", exits=1).stderr
    kept = owner.pxlab("audit").stdout + server.log.read_text()
    assert "token.revoke" in kept and token not in kept and "hidden value" not in kept
    assert not any(token.encode() in file.read_bytes() for file in Path(server.home).glob("ledger*"))


def test_a_token_ends_when_it_expires_or_its_account_is_disabled(server, workspace):
    good = server.enrol(workspace)
    expired = server.ask(
        "POST", "/v1/tokens", {"account": workspace, "expiresAtMicros": time.time_ns() // 1000 - 10**6}
    )
    assert [server.request("GET", "/v1/me", token=it)[0] for it in (good, expired["secret"])] == [200, 401]
    server.ask("PUT", "/v1/accounts", {"name": workspace, "isDisabled": True})
    assert server.request("GET", "/v1/me", token=good)[0] == 401
    assert server.request("PUT", "/v1/accounts", {"name": "principal_local"})[0] == 422


def test_a_personal_account_needs_its_entitlement_even_to_repeat_a_command(server, workspace):
    client, account = (
        enrolled(server, workspace, "editor", name=workspace).client(),
        {"name": workspace, "isPersonal": True},
    )
    server.ask("PUT", "/v1/accounts", account | {"isEntitled": True})
    flow, options = flow_of(nap, seconds=float), {"command_id": "once"}
    run = client.run(flow, options, seconds=280.0)
    server.ask("PUT", "/v1/accounts", account | {"isEntitled": False})
    assert required(refusal(client.run, flow, options, seconds=280.0)) == "activeV1Entitlement"
    assert required(refusal(client.save, flow)) == "activeV1Entitlement"
    assert client.get_flow("single").key == "single" and run.cancel() in ("cancelled", "failed")


@pytest.mark.parametrize(
    ("loss", "needed"),
    [
        ("role", "run.execute"),
        ("expiry", "run.execute"),
        ("membership", "activeRunSubmitterMembership"),
        ("account", "activeRunSubmitterMembership"),
        ("entitlement", "activeV1Entitlement"),
    ],
)
def test_access_that_is_lost_while_a_run_is_queued_fails_it(server, workspace, loss, needed):
    client, owner = (
        enrolled(server, workspace, "editor", name=workspace).client(),
        operator(server, workspace),
    )
    owner.request("PUT", "/policy", {"concurrency": 1})
    flow = flow_of(nap, seconds=float)
    first = client.run(flow, seconds=280.0)
    eventually(lambda: first.progress)
    queued, batch = client.run(flow, seconds=0.0), client.run_batch(flow, [{"seconds": 0.0}])
    assert queued.state == "queued"
    role = {"account": workspace, "role": "editor", "workspaceKey": workspace, "projectKey": "bridge"}
    losses = {
        "role": ("POST", "/v1/roles/take", role),
        "expiry": ("PUT", "/v1/roles", role | {"expiresAtMicros": 1}),
        "membership": ("DELETE", f"/v1/workspaces/{workspace}/members/{workspace}"),
        "account": ("PUT", "/v1/accounts", {"name": workspace, "isDisabled": True}),
        "entitlement": ("PUT", "/v1/accounts", {"name": workspace, "isPersonal": True}),
    }
    server.ask(*losses[loss])
    assert owner.client().get_run(first.ref).cancel() == "cancelled"
    owner.request("GET", f"/batches/{batch.key}?waitMs=60000")
    for run_ref in queued.ref, owner.request("GET", f"/batches/{batch.key}/cases")[1][0]["runRef"]:
        ended = owner.request("GET", f"/runs/{run_ref}?waitMs=60000")[1]
        assert (ended["state"], required(ended), ended.get("tasks", [])) == ("failed", needed, [])
