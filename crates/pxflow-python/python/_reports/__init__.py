"""px.Report and its handles. Every edit is one of the Report commands."""

from .connections import FlowConnection
from .document import ReportDocument
from .report import Report

__all__ = ["FlowConnection", "Report", "ReportDocument"]
