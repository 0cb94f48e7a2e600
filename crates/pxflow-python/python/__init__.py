"""The client half of `px`: it saves and runs Flows, through a supervisor or a server."""

from ._app import App
from ._batch import Batch, Counts
from ._client import Client, RunOptions
from ._documents import FlowDocument, dumps, loads
from ._outcome import BatchOutcome, Governing
from ._plans import FunctionDescription, FunctionSummary, Plan, SavedFlow
from ._reports import FlowConnection, Report, ReportDocument
from ._run import Effect, Page, Progress, Projection, Run, Task
from ._snapshot import Snapshot

__all__ = [
    "App",
    "Batch",
    "BatchOutcome",
    "Client",
    "Counts",
    "Effect",
    "FlowConnection",
    "FlowDocument",
    "FunctionDescription",
    "FunctionSummary",
    "Governing",
    "Page",
    "Plan",
    "Progress",
    "Projection",
    "Report",
    "ReportDocument",
    "Run",
    "RunOptions",
    "SavedFlow",
    "Snapshot",
    "Task",
    "dumps",
    "loads",
]
