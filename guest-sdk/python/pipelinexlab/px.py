"""The public names: declare Functions and Flows, then run them through a Client."""

from typing import TYPE_CHECKING

from . import http
from ._artifact import Artifact
from ._capture import typed as _typed
from ._check import Check, check
from ._component import Component, component
from ._errors import Cancelled, Diagnostic, Error
from ._errors import refusal as _refusal
from ._flow import Flow
from ._function import Function, Limits, function
from ._host import progress, secret
from ._installed import Installed
from ._markers import input, result, setting
from ._paper import EngineeringPaper
from ._places import caller as _caller
from ._record import Results, record
from ._trace import Evidence, Trace
from ._types import Table

# The client's names stay out, so that `import *` works where there is no client.
__all__ = [
    "Artifact",
    "Cancelled",
    "Check",
    "Component",
    "Diagnostic",
    "EngineeringPaper",
    "Error",
    "Evidence",
    "Flow",
    "Function",
    "Installed",
    "Limits",
    "Results",
    "Table",
    "Trace",
    "check",
    "component",
    "function",
    "http",
    "input",
    "progress",
    "record",
    "result",
    "secret",
    "setting",
]

_CLIENT_NAMES = (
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
)

if TYPE_CHECKING:
    # isort: off
    from .client import (
        App as App,
        Batch as Batch,
        BatchOutcome as BatchOutcome,
        Client as Client,
        Counts as Counts,
        Effect as Effect,
        FlowConnection as FlowConnection,
        FlowDocument as FlowDocument,
        FunctionDescription as FunctionDescription,
        FunctionSummary as FunctionSummary,
        Governing as Governing,
        Page as Page,
        Plan as Plan,
        Progress as Progress,
        Projection as Projection,
        Report as Report,
        ReportDocument as ReportDocument,
        Run as Run,
        RunOptions as RunOptions,
        SavedFlow as SavedFlow,
        Snapshot as Snapshot,
        Task as Task,
        dumps as dumps,
        loads as loads,
    )
    # isort: on
else:

    def __getattr__(name):
        if name not in _CLIENT_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        try:
            client = import_module("pipelinexlab.client")
        except ModuleNotFoundError as error:
            if error.name != "pipelinexlab.client":
                raise
            raise _refusal(
                "PX_DECLARATION_INVALID",
                f"`px.{name}` is not available in the sandbox, which only reads declarations",
                help='put client code under `if __name__ == "__main__":`',
                location=_caller(),
            ) from None
        value = globals()[name] = getattr(client, name)
        return value


_typed.listen_natively()
