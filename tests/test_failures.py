"""Functions that raise, return the wrong thing or pass a limit. None of them harms the next Run."""

import sys
import time

import pytest
from support import DESIGN_EXAMPLE, call, double, faults, flow_of, out, refusal, write

from pipelinexlab import px


@pytest.fixture
def failure(client):
    """Runs a Function that must fail, then one that must not."""

    def failure(function):
        run = client.run(flow_of(function))
        error = refusal(out, run)
        assert run.state == "failed" and "snapshot" not in run.to_dict()
        assert call(client, double, x=2.0) == 4
        return error.diagnostics[0]

    return failure


def test_an_exception_names_the_users_file_and_lines_and_keeps_what_was_printed(client):
    def divide(x):
        return 1 / x

    @px.function(key="invert")
    def invert(x: float) -> float:
        print("about to divide")
        print("by zero", file=sys.stderr)
        return divide(x)

    run = client.run(flow_of(invert, x=float), x=0)
    error = refusal(out, run)
    assert faults(error) == [("PX_FUNCTION_FAILED", "/nodes/node")]
    line, [diagnostic] = divide.__code__.co_firstlineno + 1, error.diagnostics
    assert diagnostic.location.endswith(f"test_failures.py:{line}")
    traceback = diagnostic.params["traceback"]
    assert f'test_failures.py", line {line + 6}, in invert' in traceback
    assert "return 1 / x" in traceback and "ZeroDivisionError" in traceback
    assert traceback.count('File "') == 2
    assert run.logs == diagnostic.params["printed"] == "about to divide\nby zero\n"


def test_a_traceback_follows_code_that_has_only_moved(home):
    source = DESIGN_EXAMPLE.replace("/ 8", "/ 0")
    for blank_lines in (0, 5):
        printed = home.json("run", write("flow.py", "\n" * blank_lines + source), "-i", "span=1", exits=1)
        assert printed["diagnostics"][0]["location"] == f"flow.py:{10 + blank_lines}"


def test_exiting_is_a_failure(failure):
    @px.function(key="leave")
    def leave() -> float:
        sys.exit(0)

    assert failure(leave).code == "PX_FUNCTION_FAILED"


def test_a_node_after_a_failed_one_does_not_run(client):
    @px.function(key="broken")
    def broken() -> float:
        raise ValueError("no")

    flow = px.Flow("chain", label="Chain")
    flow.result("out", flow.node("second", double, inputs={"x": flow.node("first", broken)}))
    run = client.run(flow)
    assert faults(refusal(out, run)) == [("PX_FUNCTION_FAILED", "/nodes/first")]
    assert [(task.node_key, task.state) for task in run.tasks] == [("first", "failed")]


@pytest.mark.parametrize(
    ("kind", "returned"),
    [(int, "3"), (int, 3.0), (int, 2**63), (float, None), (float, float("nan")), (list[float], [1e999])],
)
def test_a_result_of_the_wrong_type_fails_and_names_its_port(failure, kind, returned):
    @px.function(key="wrong")
    def wrong() -> kind:
        return returned

    diagnostic = failure(wrong)
    assert diagnostic.code == "PX_FUNCTION_FAILED"
    assert diagnostic.path.startswith("/nodes/node") and "`result" in diagnostic.message


def test_a_long_log_is_truncated_and_the_run_succeeds(client):
    @px.function(key="chatter")
    def chatter() -> int:
        print("first line")
        for _ in range(3000):
            print("é" * 500)
        return 1

    run = client.run(flow_of(chatter))
    assert out(run) == 1
    assert run.logs.startswith("first line\n") and "truncated" in run.logs[-200:]
    assert 2**19 < len(run.logs.encode()) < 2**20 + 200


def spin():
    while True:
        pass


def sleep():
    time.sleep(3600)


def hoard():
    kept = []
    while True:
        kept.append(bytearray(1 << 20))


def allocate():
    return len(bytearray(1500 << 20))


@pytest.mark.parametrize(
    ("body", "limits", "named"),
    [
        (spin, {"seconds": 1}, "seconds"),
        (sleep, {"seconds": 1}, "seconds"),
        (spin, {"fuel": 50_000_000}, "fuel"),
        (hoard, {"memory_mb": 64}, "memory"),
        (allocate, {}, "memory"),
    ],
)
def test_passing_a_limit_fails_that_run_only(failure, body, limits, named):
    @px.function(key="greedy", limits=px.Limits(**limits))
    def greedy() -> int:
        print("started")
        return body()

    diagnostic = failure(greedy)
    assert (diagnostic.code, diagnostic.path) == ("PX_RESOURCE_LIMIT", "/nodes/node")
    assert named in diagnostic.params["limit"]
    assert diagnostic.params["printed"] == "started\n"


def test_endless_recursion_is_a_recursion_error(failure):
    def descend(depth):
        return descend(depth + 1)

    @px.function(key="recurse")
    def recurse() -> int:
        return descend(0)

    diagnostic = failure(recurse)
    assert diagnostic.code == "PX_FUNCTION_FAILED" and "RecursionError" in diagnostic.message


def test_overflowing_the_interpreters_stack_fails_that_run_only(failure):
    @px.function(key="nest")
    def nest() -> int:
        nested = ()
        for _ in range(1_000_000):
            nested = (nested,)
        # CPython hashes tuples recursively, and without its recursion check.
        return hash(nested)

    diagnostic = failure(nest)
    assert diagnostic.code == "PX_RESOURCE_LIMIT" and "stack" in diagnostic.message
