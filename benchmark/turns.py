"""Makes calls when the driver says that it is this program's turn, as `calls/src/turns.rs` does."""

import json
import sys
from collections.abc import Mapping

from timing import Turn


def serve(works: Mapping[str, Turn]) -> None:
    for line in sys.stdin:
        first, count, work = line.split()
        print(json.dumps(works[work](range(int(first), int(first) + int(count)))), flush=True)
