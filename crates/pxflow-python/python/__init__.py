"""The client half of `px`: it saves and runs Flows, through a supervisor or a server."""

from ._client import Client, RunOptions, SavedFlow
from ._documents import FlowDocument, dumps, loads
from ._run import Progress, Run, Snapshot, Task

__all__ = [
    "Client",
    "FlowDocument",
    "Progress",
    "Run",
    "RunOptions",
    "SavedFlow",
    "Snapshot",
    "Task",
    "dumps",
    "loads",
]
