"""Captures in one process and executes in a clean other one, as the product does.

`PX_TEST_RUNNER` names the interpreter that executes, to try another version than the one that captures.
"""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pipelinexlab
from pipelinexlab import px

PACKAGE_ROOT = str(Path(pipelinexlab.__file__).parent.parent)
RUNNER = os.environ.get("PX_TEST_RUNNER", sys.executable)

_EXECUTE = """
import json, sys
from pipelinexlab._runner.failure import Failure
from pipelinexlab._runner.program import compile_program, execute
request, inputs = json.load(sys.stdin)
try:
    program = compile_program(json.dumps(request).encode())
    print(execute(program, json.dumps(inputs).encode(), b"", b"{}")[0].decode())
except Failure as failure:
    print(json.dumps({"failure": vars(failure)}))
"""

_DESCRIBE = """
import json, sys
from pipelinexlab._runner.describe import describe_file
from pipelinexlab._runner.failure import Failure
try:
    print(describe_file(sys.stdin.buffer.read()).decode())
except Failure as failure:
    print(json.dumps({"failure": vars(failure)}))
"""

# Statements that print what became of the Flow `flow`, one line each so that a REPL takes them.
REPORT = """
import json as _json
try: _report = _json.loads(flow._draft())
except px.Error as _error: _report = {"error": _error.diagnostics[0]}

print("REPORT" + _json.dumps(_report))
"""
PLACE = '\nflow = px.Flow("test"); _node = flow.node("n", f)\n'


def environment(**extra):
    return {**os.environ, "PYTHONPATH": PACKAGE_ROOT, "PYTHONUTF8": "1", **extra}


def python(*arguments, interpreter=sys.executable, env=None, **options):
    done = subprocess.run(
        [interpreter, *arguments],
        env=environment(**env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")


def report_in(output):
    return json.loads("{" + output.rpartition("REPORT{")[2].splitlines()[0])


def run_script(folder, text, files=None, env=None):
    """The draft of a script that defines the Function `f`, or `{"error": diagnostic}`."""
    script = "from pipelinexlab import px\n" + textwrap.dedent(text) + PLACE + REPORT
    write(folder, {**(files or {}), "flow.py": script})
    return report_in(python("flow.py", cwd=folder, env=env))


def draft_of(function):
    flow = px.Flow("test")
    flow.node("n", function)
    return json.loads(flow._draft())


def execute(draft, **inputs):
    assert "functions" in draft, draft
    request = json.dumps([draft["functions"][0], inputs])
    output = python("-c", _EXECUTE, interpreter=RUNNER, input=request, cwd=os.path.abspath(os.sep))
    return json.loads(output.splitlines()[-1])


def describe(folder, file="flow.py", key=None):
    request = json.dumps({"folder": str(folder), "file": file, "flowKey": key})
    return json.loads(python("-c", _DESCRIBE, interpreter=RUNNER, input=request).splitlines()[-1])


def version(draft):
    """What a Function's versionRef is the digest of."""
    assert "functions" in draft, draft
    return draft["functions"][0]["descriptor"], draft["functions"][0]["source"]


_TASK = """
import json, sys
from pipelinexlab._runner import artifacts, package, program
from pipelinexlab._runner.failure import Failure
task, request, inputs, data, settings = json.load(sys.stdin)
artifacts.INPUTS, artifacts.SCRATCH = request["root"] + "/artifacts", request["root"] + "/tmp"
request = json.dumps(request).encode()
try:
    if task == "describe":
        print(package.describe_package(request).decode())
    elif task == "imports":
        print(package.compile_export(request)[0].decode())
    else:
        parts = json.dumps(inputs).encode(), bytes.fromhex(data), json.dumps(settings).encode()
        results, data = program.execute(package.compile_export(request)[1], *parts)
        print(json.dumps(json.loads(results) | ({"DATA": data.hex()} if data else {})))
except Failure as failure:
    print(json.dumps({"failure": vars(failure)}))
"""


class Package:
    """A package's files in a folder. Each task runs in a clean process."""

    def __init__(self, root, main, files=None):
        self.root = root.resolve()
        head = "from typing import Annotated, Literal\nfrom pipelinexlab import px\n"
        write(root / "content", {"main.py": head + textwrap.dedent(main), **(files or {})})

    def task(self, task, export=None, inputs=None, data=b"", settings=None):
        request = {"root": str(self.root), "entry": "content/main.py", "export": export}
        text = json.dumps([task, request, inputs or {}, data.hex(), settings or {}])
        return json.loads(python("-c", _TASK, interpreter=RUNNER, input=text).splitlines()[-1])

    def export(self):
        described = self.task("describe")
        assert "description" in described, described
        components, functions = (described["description"][name] for name in ("components", "functions"))
        return {"component": components[0]} if components else {"function": functions[0]}

    def call(self, inputs=None, **rest):
        return self.task("call", self.export(), inputs, **rest)


# Makes a Function of a script's `answer()`.
ANSWER = """
@px.function(key="f")
def f() -> str:
    return ascii(answer())
"""
