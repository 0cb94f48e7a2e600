"""Checks, traces, evidence, Artifacts, and what a call asks of its host."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from sdk_support import execute, run_script

from pipelinexlab import px
from pipelinexlab._values import dumps_entries


def test_checks_traces_and_evidence_are_captured_and_cross_both_ways(tmp_path):
    script = """
        from pipelinexlab.px import Check, check, progress
        CONSTANTS = px.Evidence("EN 1993", "6.2"), check(1, 2), px.Trace()
        NAMES = px.http, px.http.get, px.http.Response, px.secret, px.Artifact
        class Out(px.Results):
            verdict: Check
            trace: px.Trace
            cited: list[px.Evidence]
        @px.function(key="f")
        def f(trace: px.Trace, cited: px.Evidence) -> Out:
            progress(len(NAMES) / 5)
            M = trace.step("M", "2 * M", 2 * trace["M"], unit="kN*m", values={"M": trace["M"], "L": (1, "m")})
            return Out(check(-M, 4, clause="6.2"), trace, [cited, CONSTANTS[0]])
    """
    draft, trace = run_script(tmp_path, script), px.Trace()
    assert trace.step("M", "3", 3, unit="kN*m") == 3
    results = execute(draft, trace=trace._json(), cited={"source": "a"})
    verdict = {
        "demand": -6,
        "capacity": 4,
        "utilization": 1.5,
        "passed": False,
        "clause": "6.2",
        "unit": None,
    }
    assert results["verdict"] == verdict
    assert results["cited"] == [{"source": "a"}, {"source": "EN 1993", "locator": "6.2"}]
    step = results["trace"]["steps"][1]
    assert (step["step_key"], [value["unit"] for value in step["values"]]) == ("M_2", ["kN*m", "m"])
    [record] = draft["functions"][0]["descriptor"]["typeDefinitions"]["records"]
    assert [(f["fieldKey"], f["required"], f["nullable"], f.get("unit")) for f in record["fields"]] == [
        (key, True, key in ("clause", "unit"), "1" if key == "utilization" else None) for key in verdict
    ]
    assert "pipelinexlab._" not in json.dumps(draft)


def test_a_check_is_true_if_it_passed_and_needs_a_capacity():
    assert px.check(2, 2) and not px.check(-3, 2)
    for capacity in (0, -1, float("nan")):
        with pytest.raises(ValueError, match="above zero"):
            px.check(1, capacity)


def test_an_artifact_is_uploaded_from_inputs_but_is_never_a_default(tmp_path):
    artifact = px.Artifact.from_bytes(b"abc")
    artifact.save(tmp_path / "a")
    assert px.Artifact.from_path(tmp_path / "a") == artifact
    sent = dumps_entries({"rows": [{"file": artifact}]}, lambda found: found.digest)
    assert json.loads(sent) == {"rows": [{"file": artifact.digest}]}
    with pytest.raises(px.Error, match="cannot be a literal"):

        @px.function(key="f")
        def f(file: px.Artifact = artifact) -> int:
            return file.size


def test_in_the_sandbox_the_host_answers_or_refuses(monkeypatch):
    answers = [(0, 200, b"A: 1\r\na: 2", b"[1]"), (1, 0, b"denied: grant it", b""), (1, 0, b"reset", b"")]
    asked = []
    host = SimpleNamespace(
        fetch=lambda *request: asked.append(request) or answers.pop(0), secret=lambda name: (1, b"no " + name)
    )
    monkeypatch.setitem(sys.modules, "_pipelinexlab_host", host)
    url = "http://127.0.0.1/a"
    response = px.http.post(url, params={"q": "a b"}, json=[])
    assert asked == [(b"POST", f"{url}?q=a+b".encode(), b"content-type: application/json", b"[]")]
    assert (response.json(), response.headers["A"]) == ([1], "1, 2")
    with pytest.raises(PermissionError, match="grant it"):
        px.http.get(url)
    with pytest.raises(OSError, match="reset"):
        px.http.get(url)
    with pytest.raises(ValueError, match="header"):
        px.http.get(url, headers={"a": "1\nb: 2"})
    with pytest.raises(PermissionError, match="no key"):
        px.secret("key")


def test_natively_secrets_come_from_the_environment_and_http_is_direct(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404, explain=self.headers["token"])

    monkeypatch.setenv("PXLAB_SECRET_API_KEY", "sesame")
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        response = px.http.get(url, headers={"Token": px.secret("api_key")})
    assert "sesame" in response.text
    with pytest.raises(OSError, match="404"):
        response.raise_for_status()
