"""A script that declares a Flow, and ways to see what an edit has done to it."""

from pathlib import Path

SCRIPT = """\
# Girder check, for the 교량 job.
from typing import Annotated

from pipelinexlab import px

DIVISOR = 16 / 2  # simply supported


@px.function(key="moment")
def moment(span: Annotated[float, px.input(unit="m")], load: float = 35.0) -> float:
    return load * span**2 / DIVISOR


@px.function(key="scale")
def scale(x: float, factor: float = 2.0) -> float:
    return x * factor


flow = px.Flow("girder", label="Girder")
span = flow.input("span", float,   description="Clear span",  unit="m")  # from the drawing
# The governing effect.
effect = flow.node("effect", moment)
flow.connect(span, effect.inputs.span)
flow.result("out", effect.results.result)  # for the report

if __name__ == "__main__":
    client = px.Client(project="PROJECT")
    run = client.run(flow, span=24.0)
    print(run.wait().results.out)
"""


def saved_script(client, home, text=SCRIPT):
    """Writes it as it is, and runs it."""
    path = Path("girder.py")
    path.write_bytes(text.replace("PROJECT", client.project).encode())
    home.python(path)
    return path


def edits(plan):
    return [line for one in plan.source_edits for line in one["diff"].splitlines()[2:] if line[0] in "+-"]


def assert_in_step(client, home, path, key="girder"):
    """Running the file saves nothing new."""
    before = client.flow_history(key)
    printed = home.python(path).stdout
    assert client.flow_history(key) == before
    return printed


def target_of(client, key):
    return client.describe_function(key).target
