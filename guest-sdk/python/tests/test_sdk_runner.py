"""The runner: values in and out, failures, and the evaluation of Flow files."""

import dataclasses
import enum
import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal

import pytest
from sdk_support import describe, draft_of, execute, run_script, write

from pipelinexlab import px


class Bolt(enum.Enum):
    M16 = 16
    M20 = 20


@px.record(row_key="name")
class Case:
    name: str
    M_Ed: float
    bolt: Bolt = Bolt.M16
    count: int | None = None


@px.record
@dataclasses.dataclass(frozen=True)
class Frozen:
    cases: px.Table[Case]
    size: int = dataclasses.field(init=False, default=0)


class Everything(px.Results):
    text: str
    n: int
    d: Decimal
    moments: list[list[datetime | None]]
    span: timedelta
    frozen: Frozen
    bolt: Bolt


def test_every_type_arrives_as_python_and_returns_as_json():
    @px.function(key="f")
    def f(
        x: float,
        n: int,
        d: Decimal,
        day: date,
        clock: time,
        moments: list[list[datetime | None]],
        span: timedelta,
        frozen: Frozen,
        bolt: Bolt,
        mode: Literal["a", "b"],
        flag: bool | None,
    ) -> Everything:
        text = repr((x, day, clock, span, frozen.cases, mode, flag))
        return Everything(text, n + 1, d * 2, moments, span, frozen, bolt)

    cases = [{"name": "a", "m_ed": 3}, {"name": "b", "m_ed": 1e21, "bolt": "M20", "count": "2"}]
    results = execute(
        draft_of(f),
        **{
            "x": 24,
            "n": str(2**53),
            "d": "1.10",
            "day": "2026-08-02",
            "clock": "09:30:00",
            "span": "-PT0.5S",
        },
        **{"moments": [["2026-08-02T09:30:00Z", None]], "frozen": {"cases": cases, "size": "7"}},
        **{"bolt": "M20", "mode": "b", "flag": None},
    )
    rows = [Case("a", 3.0), Case("b", 1e21, Bolt.M20, 2)]
    assert results == {
        "text": repr((24.0, date(2026, 8, 2), time(9, 30), timedelta(seconds=-0.5), rows, "b", None)),
        "n": 2**53 + 1,
        "d": "2.20",
        "moments": [["2026-08-02T09:30:00+00:00", None]],
        "span": "-PT0.5S",
        "frozen": {
            "cases": [{**cases[0], "bolt": "M16", "count": None}, {**cases[1], "count": 2}],
            "size": 7,
        },
        "bolt": "M20",
    }


def test_an_absent_optional_input_takes_the_python_default():
    @px.function(key="f")
    def f(a: float, b: float = 2, c: float = 3, /, d: float = 4, *, E: float, g: float = 6) -> list[float]:
        return [a, b, c, d, E, g]

    assert execute(draft_of(f), a=1, c=30, e=50) == {"result": [1, 2, 30, 4, 50, 6]}


class Mixed(px.Results):
    n: int = 0
    d: Decimal = Decimal(0)
    x: float = 0.0
    day: date = date.min
    cases: px.Table[Case] = ()
    texts: list[str] = ()


@px.function(key="mixed")
def mixed(expression: str) -> Mixed:
    return eval(expression, {"Mixed": Mixed, "Case": Case, "datetime": datetime})


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("Mixed(n='3')", "result `n` is declared as int, but is the str '3'"),
        ("Mixed(n=3.0)", "result `n` is declared as int, but is the float 3.0"),
        ("Mixed(d='3')", "result `d` is declared as Decimal, but is the str '3'"),
        ("Mixed(x=True)", "result `x` is declared as float, but is the bool True"),
        ("Mixed(day=datetime.min)", "result `day` is declared as date"),
        ("Mixed(texts='ab')", "result `texts` is declared as a list"),
        ("Mixed(cases=[Case('a', 1), Case('b', None)])", "result `cases[1].M_Ed` is declared as float"),
        ("Mixed(cases=[{'name': 'a'}])", "result `cases[0].M_Ed` is missing"),
        ("None", "the return value is declared as Mixed, but is None"),
    ],
)
def test_a_result_of_the_wrong_type_is_never_made_to_look_right(expression, message):
    failure = execute(draft_of(mixed), expression=expression)["failure"]
    assert failure["kind"] == "result"
    assert failure["message"].startswith(message)


def test_numbers_that_json_lacks_are_spelled_for_the_host_to_refuse():
    results = execute(
        draft_of(mixed), expression="Mixed(x=-1e999, cases=[dict(name='a', M_Ed=float('nan'))])"
    )
    assert (results["x"], results["cases"][0]["m_ed"]) == ("-Infinity", "NaN")


def test_a_traceback_has_the_users_files_lines_and_causes(tmp_path):
    script = """
        from lib.sections import RULES
        @px.function(key="f")
        def f(x: float) -> float:
            try:
                return RULES[1](x)
            except ZeroDivisionError as error:
                raise ValueError("no span") from error
    """
    files = {"lib/sections.py": "\n\nRULES = [lambda x: x, lambda x: 1 / x]\nOTHER = 1"}
    failure = execute(run_script(tmp_path, script, files), x=0)["failure"]
    assert (failure["kind"], failure["message"]) == ("raised", "ValueError: no span")
    assert failure["location"] == "flow.py:9"
    for words in ('"lib/sections.py", line 3', "lambda x: 1 / x", "direct cause", "return RULES[1](x)"):
        assert words in failure["traceback"]
    assert failure["traceback"].count("File ") == 3


@pytest.mark.parametrize(
    ("expression", "kind", "message"),
    [
        ("__import__('sys').exit(3)", "raised", "SystemExit: 3"),
        ("__import__('not_there')", "raised", "ModuleNotFoundError: the sandbox does not have the module"),
        ("(lambda f: f(f))(lambda f: f(f))", "raised", "RecursionError"),
        ("{}['x' * 10**6]", "raised", "KeyError"),
        ("2.0 ** 10**6", "raised", "OverflowError"),
        ("bytearray(10**30)", "memory", "OverflowError"),
        ("[0] * 2**62", "memory", "MemoryError"),
    ],
)
def test_a_failure_has_its_kind_and_a_bounded_size(expression, kind, message):
    failure = execute(draft_of(mixed), expression=expression)["failure"]
    assert failure["kind"] == kind
    assert failure["message"].startswith(message)
    assert len(failure["message"]) + len(failure["traceback"]) < 21_000


FLOW = "from pipelinexlab import px\nflow = px.Flow('main')\n"


def refusal(outcome):
    assert outcome["failure"]["kind"] == "refused"
    return json.loads(outcome["failure"]["message"])[0]


@pytest.mark.parametrize("name", ["my flow-1.py", "json.py", "statistics.py"])
def test_a_file_of_any_name_is_evaluated_without_its_main_block(name, tmp_path):
    write(
        tmp_path,
        {name: f"from statistics import mean\n{FLOW}if __name__ == '__main__':\n    raise SystemExit"},
    )
    assert describe(tmp_path, name)["document"]["flowKey"] == "main"


def test_a_files_own_flow_is_preferred_to_an_imported_one(tmp_path):
    files = {"flow.py": "from other import flow as other\n" + FLOW, "other.py": FLOW.replace("main", "other")}
    write(tmp_path, files)
    assert describe(tmp_path)["document"]["flowKey"] == "main"
    assert describe(tmp_path, key="other")["document"]["flowKey"] == "other"


def test_a_missing_or_ambiguous_flow_is_refused_with_the_keys(tmp_path):
    write(tmp_path, {"flow.py": FLOW + "second = px.Flow('second')", "empty.py": ""})
    assert refusal(describe(tmp_path, "empty.py"))["code"] == "PX_TARGET_NOT_FOUND"
    for key, code in ((None, "PX_AMBIGUOUS_TARGET"), ("third", "PX_TARGET_NOT_FOUND")):
        diagnostic = refusal(describe(tmp_path, key=key))
        assert diagnostic["code"] == code
        assert "`main`, `second`" in diagnostic["message"] and "--flow" in diagnostic["help"]


@pytest.mark.parametrize("line", ["def broken(:", "1 / 0"])
def test_an_error_in_a_file_has_its_name_and_line(line, tmp_path):
    write(tmp_path, {"flow.py": FLOW + line})
    failure = describe(tmp_path)["failure"]
    assert (failure["kind"], failure["location"]) == ("raised", "flow.py:3")
    assert 'File "flow.py", line 3' in failure["traceback"] and line in failure["traceback"]


def test_client_code_outside_the_main_block_is_told_where_to_go(tmp_path):
    write(tmp_path, {"flow.py": f"import sys; sys.modules['pipelinexlab.client'] = None\n{FLOW}px.Client()"})
    diagnostic = refusal(describe(tmp_path))
    assert '__name__ == "__main__"' in diagnostic["help"]
    assert diagnostic["location"] == "flow.py:4"
