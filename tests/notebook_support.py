"""A real Jupyter kernel, driven as a notebook drives it."""

import textwrap
from pathlib import Path

from jupyter_client.manager import start_new_kernel
from support import PATIENCE


class Notebook:
    """A new kernel in the working folder. Leaving the block kills it."""

    def __init__(self, home):
        environment = home.environment | {"IPYTHONDIR": str(Path("ipython").absolute())}
        self.manager, self.kernel = start_new_kernel(PATIENCE, env=environment)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kernel.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def execute(self, cell, watch):
        """Gives the content of each of the cell's messages to `watch`, and returns the reply's."""
        return self.kernel.execute_interactive(
            textwrap.dedent(cell),
            timeout=PATIENCE,
            stop_on_error=False,
            output_hook=lambda message: watch(message["content"]),
        )["content"]

    def run(self, *cells):
        """What the cells print. None of them may raise."""
        shown = []
        for cell in cells:
            reply = self.execute(cell, shown.append)
            assert reply["status"] == "ok", "\n".join(reply["traceback"])
        return "".join(content["text"] for content in shown if content.get("name") == "stdout")

    def error(self, cell, watch=lambda content: None):
        """The name and message of what the cell raises."""
        reply = self.execute(cell, watch)
        assert reply["status"] == "error", reply
        return f"{reply['ename']}: {reply['evalue']}"
