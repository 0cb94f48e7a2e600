"""Notebook views: pure functions from the JSON that the client holds to self-contained HTML."""

from .batch import batch_html, progress_html
from .flow import flow_html
from .run import run_html

__all__ = ["batch_html", "flow_html", "progress_html", "run_html"]
