"""What the tests of effects and recovery share: Functions that leave a mark outside, and a way to crash."""

import os
import random
import signal
import time
from collections import Counter
from pathlib import Path

from support import eventually, project

from pipelinexlab import px

GRANT = "fs.write:world"


def leave_mark(name):
    with open("/mnt/world/marks", "a") as marks:
        marks.write(f"{name}\n")


@px.function(key="mark", capabilities=[GRANT])
def mark(name: str, then: str = "return") -> str:
    leave_mark(name)
    if then == "hang":
        px.progress(0.5)
        time.sleep(280)
    if then == "raise" or (then == "raise until fixed" and not Path("/mnt/world/fixed").exists()):
        raise ValueError("the other end refused")
    return name


@px.function(key="draw_name")
def draw_name() -> str:
    return f"name{random.getrandbits(60)}"


@px.function(key="gate", capabilities=["fs.read:world"])
def gate(name: str) -> str:
    px.progress(0.5)
    while not Path("/mnt/world/open").exists():
        time.sleep(0.02)
    return name


class World:
    """A granted folder, which shows how often each effect has happened."""

    def __init__(self, home, client, writers=("mark",)):
        self.path = Path("world").absolute()
        self.path.mkdir(exist_ok=True)
        for capability, to in (*((GRANT, writer) for writer in writers), ("fs.read:world", "gate")):
            home.pxlab("grant", capability, self.path, "--to", to, *project(client))

    @property
    def marks(self):
        file = self.path / "marks"
        return Counter(file.read_text().splitlines() if file.exists() else [])

    def touch(self, name):
        (self.path / name).touch()


def started(run):
    eventually(lambda: run.progress)
    return run


def ended(run):
    eventually(lambda: run.state not in ("queued", "running"))
    return run


def crash(home):
    os.kill(home.pid, signal.SIGKILL)
