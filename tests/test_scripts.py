"""The SDK where people use it: scripts, forked workers, Jupyter and the REPL."""

import os
import pty
import select
import signal
import subprocess
import sys
import textwrap
import time

from notebook_support import Notebook
from support import DESIGN_EXAMPLE, PATIENCE, SLOW_FLOW, write


def test_the_first_example_runs_as_a_script(empty_home):
    assert empty_home.python(write("script.py", DESIGN_EXAMPLE)).stdout == "2520.0\n"


def test_forked_children_can_use_their_parents_client(home):
    forking = """
        import multiprocessing

        def moment(span):
            return client.run(flow, span=span).wait().results.moment

        with multiprocessing.get_context("fork").Pool(3) as pool:
            assert pool.map(moment, range(12)) == [35 * span**2 / 8 for span in range(12)]
        print(moment(8))
    """
    script = write("script.py", DESIGN_EXAMPLE + textwrap.dedent(forking))
    assert home.python(script).stdout.split() == ["2520.0", "280.0"]


def test_ctrl_c_interrupts_a_wait_and_the_run_goes_on(empty_home):
    waiting = """
        run = px.Client().run(flow)
        try:
            print("waiting", flush=True)
            run.wait()
        except KeyboardInterrupt as interrupt:
            assert run.ref in str(interrupt)
            print(run.state)
    """
    with subprocess.Popen(
        [sys.executable, write("script.py", SLOW_FLOW + textwrap.dedent(waiting))],
        env=empty_home.environment,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job would pass on that it ignores SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == "waiting\n"
            pid = empty_home.pid
            time.sleep(0.3)
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=PATIENCE)[0] in ("queued\n", "running\n")
        finally:
            process.kill()
    assert empty_home.pid == pid


CELLS = [
    "from pipelinexlab import px",
    "FACTOR = 2",
    "def helper(x):\n    return FACTOR * x\n",
    '@px.function(key="scale")\ndef scale(x: int) -> int:\n    return helper(x)\n',
    'flow = px.Flow("typed_in", label="Typed in")',
    'flow.result("out", flow.node("node", scale, inputs={"x": flow.input("x", int, description="x")}))',
    "client = px.Client()",
    'print("first", client.run(flow, x=21).wait().results.out)',
    "def helper(x):\n    return FACTOR + x\n",
    'print("second", client.run(flow, x=21).wait().results.out)',
]


def test_a_jupyter_kernel_runs_a_flow_and_sees_edits(home):
    with Notebook(home) as notebook:
        assert "first 42\nsecond 23\n" in notebook.run(*CELLS)
        notebook.run(CELLS[3].replace("helper(x)", "x"))
        assert "PX_SOURCE_CAPTURE_FAILED" in notebook.error("client.run(flow, x=1)")


def test_the_repl_runs_a_flow_and_sees_edits(home, tmp_path):
    terminal, device = pty.openpty()
    environment = home.environment | {"TERM": "dumb", "HOME": str(tmp_path)}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)

    def read_to_prompt():
        shown = b""
        while not shown.endswith((b">>> ", b"\n... ")):
            assert select.select([terminal], [], [], PATIENCE)[0], shown
            shown += os.read(terminal, 4096)
        return shown.decode()

    with subprocess.Popen([sys.executable, "-q"], env=environment, start_new_session=True, **streams) as repl:
        try:
            transcript = read_to_prompt()
            for line in "\n".join(CELLS).split("\n"):
                os.write(terminal, f"{line}\n".encode())
                transcript += read_to_prompt()
        finally:
            repl.kill()
            os.close(terminal)
            os.close(device)
    assert "first 42" in transcript and "second 23" in transcript, transcript
