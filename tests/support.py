"""What the end-to-end tests share: a home to work in, and short ways to build and run a Flow."""

import http.client
import importlib
import json
import os
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest

from pipelinexlab import px

PXLAB = Path(sys.executable).with_name("pxlab")
ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
# Only a hang takes this long.
PATIENCE = 180

DESIGN_EXAMPLE = """\
from typing import Annotated
from pipelinexlab import px

class Effects(px.Results):
    moment: Annotated[float, px.result(unit="kN*m", description="Midspan moment")]

@px.function(key="load_effect")
def load_effect(span: Annotated[float, px.input(unit="m")],
                load: Annotated[float, px.input(unit="kN/m")] = 35.0) -> Effects:
    return Effects(moment=load * span**2 / 8)

flow = px.Flow("girder_design", label="Girder design")
span = flow.input("span", float, description="Clear span", unit="m")
effect = flow.node("effect", load_effect)            # or inputs={"span": span} in place of connect
flow.connect(span, effect.inputs.span)
flow.result("moment", effect.results.moment)

if __name__ == "__main__":
    client = px.Client(workspace="engineering", project="bridge_design")   # url=, token= for a server
    run = client.run(flow, span=24.0)
    print(run.wait().results.moment)                 # 2520.0; client.get_run(run.ref) reopens it
"""

SLOW_FLOW = """\
import time
from pipelinexlab import px

@px.function(key="slow")
def slow() -> int:
    time.sleep(280)
    return 1

flow = px.Flow("slow", label="Slow")
flow.result("out", flow.node("node", slow))
"""


class Home:
    """A PXLAB_HOME, as the SDK, the CLI, a script and the HTTP API reach it."""

    def __init__(self, path, cache):
        self.path = path
        self.variables = {"PXLAB_HOME": str(path), "PXLAB_CACHE": str(cache)}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.pxlab("stop")

    @property
    def environment(self):
        return os.environ | self.variables

    def client(self, project="default", workspace="local"):
        with patch.dict(os.environ, self.variables):
            return px.Client(workspace, project)

    def execute(self, *command, exits=0, env=None):
        done = subprocess.run(
            command,
            env=self.environment | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert done.returncode == exits, done.stdout + done.stderr
        return done

    def pxlab(self, *arguments, **options):
        return self.execute(PXLAB, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.pxlab(*arguments, "--json", **options).stdout)

    def python(self, *arguments, **options):
        return self.execute(sys.executable, *arguments, **options)

    @property
    def pid(self):
        return self.json("status")["pid"]

    @property
    def address(self):
        return json.loads((self.path / "supervisor.json").read_text())

    def http(self, method, path, body=None, headers=None):
        """Returns the status and the JSON. A header that is None is left out."""
        address = self.address
        headers = {"Authorization": f"Bearer {address['token']}"} | (headers or {})
        headers = {name: value for name, value in headers.items() if value is not None}
        connection = http.client.HTTPConnection(urlsplit(address["url"]).netloc, timeout=PATIENCE)
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()

    def head(self, client, flow_key):
        """The head of a Flow in the client's Project, or None."""
        status, head = self.http("GET", f"{project_path(client)}/flows/{flow_key}")
        assert status in (200, 404), head
        return head if status == 200 else None


def project(client):
    """The option that names the client's Project."""
    return "--project", f"{client.workspace}/{client.project}"


def project_path(client):
    return f"/v1/workspaces/{client.workspace}/projects/{client.project}"


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def flow_of(function, **inputs):
    """The Flow `single`, whose Node `node` gives the result `out`. An input is a type, or (type, unit)."""
    flow, sources = px.Flow("single", label="Single"), {}
    for name, declared in inputs.items():
        kind, unit = declared if isinstance(declared, tuple) else (declared, None)
        sources[name] = flow.input(name, kind, description=name, unit=unit)
    flow.result("out", flow.node("node", function, inputs=sources))
    return flow


def out(run):
    return run.wait(PATIENCE).results.out


def call(client, function, **inputs):
    """Really calls one Function, with inputs of the types that their values have."""
    flow = flow_of(function, **{name: type(value) for name, value in inputs.items()})
    return out(client.run(flow, {"refresh": True}, **inputs))


def refusal(action, *arguments, **keywords):
    with pytest.raises(px.Error) as caught:
        action(*arguments, **keywords)
    return caught.value


def faults(answer):
    """The code and path of each diagnostic of a px.Error or a JSON answer."""
    diagnostics = answer.diagnostics if isinstance(answer, px.Error) else answer["diagnostics"]
    return [(diagnostic["code"], diagnostic["path"]) for diagnostic in diagnostics]


def codes(answer):
    return [code for code, _ in faults(answer)]


def values(printed):
    """The results that `pxlab run --json` printed, without their types and units."""
    return {key: result["value"] for key, result in printed["results"].items()}


def absent_modules(failure):
    """For a Function: the public standard modules whose import raises `failure`."""
    missing = []
    for name in sys.stdlib_module_names:
        try:
            importlib.import_module(name)
        except failure:
            missing.append(name)
    return [name for name in missing if name[0] != "_"]


def documented_as_absent(*interpreters):
    """The standard modules in these rows of the manual's table."""
    rows = (line.split("|") for line in (ROOT / "docs/python.md").read_text().splitlines())
    cells = [row[2] for row in rows if len(row) > 2 and row[1].strip() in interpreters]
    return set(re.findall(r"`(\w+)`", "".join(cells)))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@px.function(key="double")
def double(x: float) -> float:
    return 2 * x


@px.function(key="sleep_until")
def sleep_until(moment: float) -> float:
    time.sleep(max(0, moment - time.time()))
    return moment


def code_blocks(page, language="python"):
    """The code blocks of such a page as `docs/running.md`."""
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
