"""The peer for CPU-bound work and tables: a program for native CPython."""

import json
import math
import time

import turns
from steps import FIELDS, LOAD_FACTOR, member_fields
from timing import timed
from workloads import WORKLOADS


def _through_json(n: int) -> tuple[float, object]:
    """Only `dumps` and `loads` are counted."""
    rows = [dict(zip(FIELDS, fields, strict=True)) for fields in member_fields(n)]
    started = time.perf_counter()
    read = json.loads(json.dumps(rows))
    seconds = time.perf_counter() - started
    return seconds, math.fsum(row["length"] * (LOAD_FACTOR * row["force"]) for row in read)


if __name__ == "__main__":
    works = {work.__name__: timed(work) for work in WORKLOADS.values()}
    turns.serve(works | {"table": lambda inputs: list(map(_through_json, inputs))})
