"""Our side of most measures: work through the SDK, from plain inputs to plain results."""

import flows
from timing import Turn, timed

from pipelinexlab import px

MANY_CASES = 100_000


def runs(client: px.Client, flow: px.Flow, spacing: int = 1) -> Turn:
    return timed(lambda n: client.run(flow, n=n * spacing).wait().results.out)


def numbers(n: int, count: int) -> range:
    """The inputs of one Batch, which no other shares."""
    return range(n * MANY_CASES, n * MANY_CASES + count)


def batch(client: px.Client, given: range) -> list[float]:
    outcome = client.run_batch(flows.case, [{"n": n} for n in given]).wait(progress=False)
    return [results.out for results in outcome.results.values()]
