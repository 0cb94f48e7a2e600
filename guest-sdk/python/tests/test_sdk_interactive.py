"""Capture where there is no file: notebooks, the REPL, `python -c` and `exec`."""

import os
import select
import subprocess
import sys
import time

import pytest
from jupyter_client.manager import KernelManager
from sdk_support import PLACE, REPORT, environment, execute, python, report_in

SESSION = """from pipelinexlab import px
import math
K = 2
def helper(x):
    x += 1
    x += 1
    return math.sqrt(x) * K

@px.record
class Row:
    a: float
    def twice(self): return 2 * self.a

@px.function(key="f")
def f(x: float) -> float:
    return helper(x) / Row(x).twice()

"""
WHOLE = SESSION + PLACE + REPORT
REDEFINITION = '@px.function(key="f")\ndef f(x: float) -> float:\n    return 0.0\n\n'


def check(output):
    assert execute(report_in(output), x=2) == {"result": 1}


def test_a_command_line_program_is_captured():
    check(python("-c", WHOLE, "an argument"))


def test_an_executed_string_is_captured():
    check(python("-c", "from pipelinexlab import px; import sys; exec(sys.stdin.read(), {})", input=WHOLE))


def test_an_interactive_console_is_captured():
    check(python("-c", "import code; code.interact()", input=WHOLE))


def test_a_repl_that_reads_a_pipe_is_captured():
    check(python("-i", input=SESSION + "def broken(:\n" + PLACE + REPORT))


def test_a_repl_refuses_a_flow_whose_function_was_redefined():
    error = report_in(python("-i", input=SESSION + PLACE + REDEFINITION + REPORT))["error"]
    assert "has since been redefined" in error["message"]


def test_a_script_redirected_to_standard_input_is_captured(tmp_path):
    (tmp_path / "script").write_text(WHOLE)
    with open(tmp_path / "script") as script:
        check(python("-", stdin=script))


def test_a_script_piped_to_standard_input_gets_a_clear_error():
    error = report_in(python("-", input=WHOLE))["error"]
    assert "which Python did not keep for <stdin>" in error["message"]


@pytest.mark.parametrize("basic", ["", "1"])
def test_a_repl_on_a_terminal_is_captured(basic, tmp_path):
    ours, theirs = os.openpty()
    env = environment(HOME=str(tmp_path), TERM="xterm", PYTHON_BASIC_REPL=basic, NO_COLOR="1")
    repl = subprocess.Popen([sys.executable], stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    text = WHOLE.replace(
        "print(", "import pathlib; pathlib.Path(" + repr(str(tmp_path / "out")) + ").write_text("
    )
    if sys.version_info >= (3, 13) and not basic:
        # The newer REPL indents by itself, except inside a paste.
        text = f"\x1b[200~{text}\x1b[201~\n"
    pending, seen, deadline = (text + "\nexit()\n").encode(), b"", time.monotonic() + 60
    try:
        while repl.poll() is None:
            assert time.monotonic() < deadline, seen
            if select.select([ours], [], [], 0.02)[0]:
                seen += os.read(ours, 65536)
            elif b">>>" in seen and pending:
                line, end, pending = pending.partition(b"\n")
                os.write(ours, line + end)
    finally:
        repl.kill()
        repl.wait()
        os.close(ours)
        os.close(theirs)
    check((tmp_path / "out").read_text())


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    manager = KernelManager(connection_file=str(folder / "kernel.json"))
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.start_kernel(env=environment(IPYTHONDIR=str(folder)), cwd=str(folder))
    client = manager.client()
    client.start_channels()

    def run(code):
        printed = []
        reply = client.execute_interactive(
            code, timeout=60, output_hook=lambda message: printed.append(message["content"].get("text", ""))
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(printed)

    try:
        client.wait_for_ready(60)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_notebook_is_captured_with_its_cells_in_tracebacks(cell):
    cell("%precision 3\n" + SESSION)
    output = cell(PLACE + REPORT)
    check(output)
    failure = execute(report_in(output), x=0)["failure"]
    assert failure["location"].startswith("Cell In[")
    assert "return helper(x) / Row(x).twice()" in failure["traceback"]


def test_a_notebook_flow_follows_redefined_helpers_and_constants(cell):
    cell(WHOLE)
    cell("K = 6")
    assert execute(report_in(cell(REPORT)), x=2) == {"result": 3}
    cell("def helper(x): return 40")
    assert execute(report_in(cell(REPORT)), x=2) == {"result": 10}


def test_a_notebook_refuses_a_flow_whose_function_was_redefined(cell):
    cell(WHOLE)
    cell(SESSION)
    check(cell(REPORT))
    cell(REDEFINITION)
    assert "has since been redefined at Cell In[" in report_in(cell(REPORT))["error"]["message"]
    assert execute(report_in(cell(PLACE + REPORT)), x=2) == {"result": 0}


def test_a_notebook_refuses_a_function_whose_results_class_was_redefined(cell):
    results = "from pipelinexlab import px\nclass Out(px.Results):\n    a: float\n"
    cell(results + '@px.function(key="f")\ndef f() -> Out:\n    return Out(1)' + PLACE + REPORT)
    cell(results)
    assert "`Out` that has since been redefined" in report_in(cell(REPORT))["error"]["message"]


def test_a_notebook_refuses_a_constant_from_the_environment_until_it_is_replaced(cell):
    cell(WHOLE)
    cell("import os\nraw = os.getenv('GAMMA', '2')")
    cell("K = float(raw)")
    assert "`K` was read from the environment" in report_in(cell(REPORT))["error"]["message"]
    cell("K = 2")
    check(cell(REPORT))
