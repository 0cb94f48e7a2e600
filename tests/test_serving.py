"""A server as its operator sees it: settings, TLS, sign-in, fairness, limits, metrics and its OpenAPI."""

import http.server
import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from server_support import Person, enrolled, nap, operator, required
from support import DESIGN_EXAMPLE, ROOT, Home, call, double, eventually, flow_of, out, refusal, values, write


@pytest.fixture
def serve(services, workspace):
    started = []

    def serve(*options, **variables):
        started.append(services.pxlab("serve", *options, **variables))
        return started[-1]

    yield serve
    for server in started:
        server.kill()


def test_a_first_start_over_tls_says_how_to_make_the_administrator(services, serve, workspace, cache):
    files = services.certificates
    settings = write("pxlab.toml", f'tls_certificate = "{files.certificate}"\ntls_key = "wrong"\n')
    server = serve("--config", str(settings), PXLAB_TLS_KEY=str(files.key))
    eventually(lambda: "pxlab token new NAME" in server.log.read_text())
    here, lines = Home(server.home, cache), server.log.read_text().replace("NAME", "ana").splitlines()
    token = [here.pxlab(*line.split()[1:]) for line in lines if line.startswith("  pxlab")][-1].stdout.strip()
    ana = Person(server, token, workspace)
    assert server.url.startswith("https:") and ana.json("whoami")["isAdministrator"]
    assert values(ana.json("run", write("flow.py", DESIGN_EXAMPLE), "-i", "span=24")) == {"moment": 2520}
    assert "certificate" in ana.pxlab("whoami", exits=1, env={"SSL_CERT_FILE": str(files.certificate)}).stderr


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('listen = "0.0.0.0:0"', "in the clear"),
        ('lisen = "127.0.0.1:0"', "unknown field `lisen`"),
        ('database = "postgres://a:hidden@127.0.0.1:1/b"', "go together"),
        ('database = "postgres://a:hidden@127.0.0.1:1/b"\nobjects = "s3://c"', "the database cannot be used"),
        ("database = postgres://a:hidden@127.0.0.1:1/b", "pxlab.toml"),
        ("compute = false", "no worker"),
    ],
)
def test_wrong_settings_are_refused_with_their_cause_and_no_password(empty_home, settings, said):
    told = empty_home.pxlab("serve", "--config", write("pxlab.toml", settings), exits=1).stderr
    assert said in told and "hidden" not in told


def test_the_identity_providers_tokens_sign_people_in(serve, workspace):
    key, other = (rsa.generate_private_key(65537, 2048) for _ in range(2))

    class Provider(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            keys = [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "one"}]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"issuer": issuer, "jwks_uri": f"{issuer}/keys", "keys": keys}).encode()
            )

    def token(signer=key, algorithm="RS256", **changes):
        claims = {"iss": issuer, "aud": "pxlab", "sub": "42", "exp": int(time.time()) + 600} | changes
        signer = signer and jwt.Key.load(signer, algorithm)
        return jwt.encode({name: it for name, it in claims.items() if it}, signer, algorithm, {"kid": "one"})

    with http.server.HTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        issuer = f"http://127.0.0.1:{provider.server_port}"
        server = serve("--oidc-issuer", issuer, "--oidc-audience", "pxlab")
        wrong = [
            token(other),
            token(None, "none"),
            token("k" * 32, "HS256"),
            token(aud="other"),
            token(aud=None),
        ]
        wrong += [
            token(iss="other"),
            token(exp=1),
            token(exp=None),
            token(nbf=int(time.time()) + 500),
            token(sub=None),
        ]
        assert {server.request("GET", "/v1/me", token=one)[0] for one in wrong} == {401}
        provider.shutdown()

    me = server.ask("GET", "/v1/me", token=token())
    assert (me["name"], me["isPersonal"], me["isEntitled"], me["roles"]) == ("oidc:42", True, False, [])
    server.ask(
        "PUT",
        "/v1/roles",
        {"account": "oidc:42", "role": "editor", "workspaceKey": workspace, "projectKey": "bridge"},
    )
    client = Person(server, token(), workspace).client()
    assert required(refusal(call, client, double, x=1.0)) == "activeV1Entitlement"
    server.ask("PUT", "/v1/accounts", {"name": "oidc:42", "isEntitled": True})
    assert call(client, double, x=1.0) == 2.0


def test_too_many_requests_are_refused_for_that_account_alone_and_the_client_waits(serve, workspace):
    server = serve("--requests-per-second", "5")
    hasty, other = enrolled(server, workspace, "editor"), enrolled(server, workspace, "viewer")
    answers = [hasty.request("GET", "/v1/me") for _ in range(40)]
    assert answers[0][0] == 200 and {it["Retry-After"] for status, _, it in answers if status == 429} == {"1"}
    assert other.request("GET", "/v1/me")[0] == 200
    assert call(hasty.client(), double, x=1.0) == 2.0


def test_a_full_queue_is_refused_at_once_with_a_time_to_try_again(server, workspace):
    person, flow = enrolled(server, workspace, "editor"), flow_of(nap, seconds=float)
    operator(server, workspace).pxlab("policy", "--queue-depth", "2", "--project", f"{workspace}/bridge")
    client = person.client()
    run, batch = (
        client.run(flow, {"command_id": "a"}, seconds=280.0),
        client.run_batch(flow, [{"seconds": 280.0}]),
    )
    assert client.run(flow, {"command_id": "a"}, seconds=280.0).ref == run.ref
    assert (
        refusal(client.run_batch, flow, [{"seconds": 1.0}]).diagnostics[0]["params"]["limit"] == "queue_depth"
    )
    target = {
        "scope": {"kind": "project", "workspaceKey": workspace, "projectKey": "bridge"},
        "flowKey": "single",
    }
    command = {
        "commandId": "b",
        "reason": "user",
        "requestedResults": ["out"],
        "target": target | {"revisionRef": client.save(flow).revision_ref},
    }
    status, _, headers = person.request(
        "POST", "/v1/runs", command | {"inputs": {"seconds": {"type": {"kind": "float64"}, "value": 0}}}
    )
    assert (status, headers["Retry-After"]) == (429, "1")
    run.cancel()
    batch.cancel()
    assert out(client.run(flow, seconds=0.0)) == 0


def test_one_project_cannot_take_every_sandbox(serve, workspace):
    server = serve(PXLAB_MEMORY_MB="1024")
    greedy, modest = (
        enrolled(server, workspace, "editor").client(),
        enrolled(server, workspace, "admin", "tunnel").client(),
    )
    runs = greedy.run_many([(flow_of(nap, seconds=float), {"seconds": 280.0})] * 300)
    eventually(lambda: runs[0].progress)
    assert call(modest, double, x=1.0) == 2.0
    assert runs[-1].state == "queued"


def test_a_runs_events_are_streamed_until_it_ends(server, workspace):
    person = enrolled(server, workspace, "editor")
    run = person.client().run(flow_of(nap, seconds=float), seconds=280.0)
    eventually(lambda: run.progress)
    connection = server.certificates.connect(server.url)
    connection.request(
        "GET", f"{person.route}/runs/{run.ref}/events", headers={"Authorization": f"Bearer {person.token}"}
    )
    events = (json.loads(line[5:]) for line in connection.getresponse() if line.startswith(b"data:"))
    assert next(events)["progress"][0]["fraction"] == 0.5
    run.cancel()
    assert [event["state"] for event in events][-1] == "cancelled"


def test_one_command_sent_many_times_at_once_is_one_run(server, workspace):
    person, flow = enrolled(server, workspace, "editor"), flow_of(double, x=float)
    clients = [person.client() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        for n in range(20):
            runs = pool.map(lambda client, n=n: client.run(flow, {"command_id": str(n)}, x=1.0), clients)
            assert len({run.ref for run in runs}) == 1


def test_health_is_open_and_metrics_count_runs_and_requests(server, workspace):
    call(enrolled(server, workspace, "editor").client(), double, x=1.0)
    assert [server.request("GET", path, token="")[:2] for path in ("/healthz", "/readyz")] == [(200, {})] * 2
    eventually(lambda: b'pxlab_runs_total{state="succeeded"}' in server.ask("GET", "/metrics"))
    assert b'pxlab_request_seconds_count{operation="submitRun",status="200"}' in server.ask("GET", "/metrics")


def test_schemathesis_finds_no_server_error_and_no_mismatch(services, serve, workspace, home):
    server = serve(**services.new_store())
    owner, flow = operator(server, workspace), flow_of(double, x=float)
    run, batch = owner.client().run(flow, x=1.0), owner.client().run_batch(flow, [{"x": 1.0}])
    batch.wait()
    real = {
        "workspaceKey": workspace,
        "projectKey": "bridge",
        "flowKey": "single",
        "runRef": run.ref,
        "batchKey": batch.key,
    }
    real |= {"portKey": "out", "revisionRef": run.wait().provenance["flowRevisionRef"]}
    fixed = "".join(f'"path.{name}" = "{value}"\n' for name, value in real.items())
    # Making up a whole Flow or Report takes it seconds.
    slow = json.dumps("(Flow|Function|Report)Change|saveFlow|importDocuments|viewReportDraft")
    fewer = f"[[operations]]\ninclude-operation-id-regex = {slow}\ngeneration.max-examples = 1\n"
    settings = f'generation.max-examples = 15\n[parameters]\n"query.waitMs" = 0\n{fixed}{fewer}'
    write("schemathesis.toml", settings)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = [
        "--checks",
        checks,
        "--phases",
        "fuzzing",
        "--mode",
        "all",
        "--seed",
        "1",
    ]
    options += ["--exclude-operation-id", "stop", "--suppress-health-check", "all", "--no-shrink"]
    place = "--url", server.url, "--header", f"Authorization: Bearer {server.owner_token}"
    home.execute(shutil.which("schemathesis"), "run", ROOT / "schemas/openapi.json", *place, *options)
