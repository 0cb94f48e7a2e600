"""What capture takes from scripts and modules, and what it refuses."""

import json
import math
import textwrap

import pytest
from sdk_support import describe, draft_of, execute, python, run_script, version, write

from pipelinexlab import px

# Each defines `answer()`, whose `repr` must be the same in the runner as natively.
PROGRAMS = {
    "imports": """
        import math, os.path, xml.etree.ElementTree
        import os.path as paths
        from collections import *
        from functools import reduce
        from hashlib import sha256
        from math import *
        from operator import itemgetter, mul
        from os.path import join
        from pathlib import PurePosixPath
        def answer():
            import statistics as stats
            from json import dumps
            return (math.sqrt(2), tau, cos(1), os.path.basename("a/b"), paths.splitext("a.b"), Counter("a"),
                    xml.etree.ElementTree.fromstring("<a/>").tag, stats.mean([1, 2]), dumps([1]), join("a"),
                    reduce(mul, [2]), itemgetter(0)("x"), sha256(b"").hexdigest(), PurePosixPath("a").name)
    """,
    "constants": """
        import array, collections, datetime as dt, re, struct, types, uuid
        from decimal import Decimal
        from fractions import Fraction
        from pathlib import PurePosixPath
        K = [0.1 + 0.2, -0.0, 1e-320, float("inf"), float("nan"), 2**2000, -3, 1 - 2j, True, None, ..., (1,),
             "γ\\ud800'\\n", b"\\xff", bytearray(b"a"), range(9), slice(1, None), {3, 1}, frozenset({2}),
             set(), {(1, 2): {"a": []}}, Decimal("1.10"), Fraction(1, 3), dt.date(2026, 8, 2), dt.time(9, 30),
             dt.datetime(2026, 8, 2, tzinfo=dt.timezone.utc), dt.timedelta(-1, 5), re.compile("a+", re.I),
             dt.timezone(dt.timedelta(hours=9), "KST"), list(collections.OrderedDict(b=1, a=2).items()),
             collections.defaultdict(list, a=[1]), collections.Counter("aab"), collections.deque([1], 3),
             types.MappingProxyType({"a": 1}), types.SimpleNamespace(a=1), array.array("d", [1.5]), int,
             uuid.UUID(int=5), PurePosixPath("a/b"), type(None), NotImplemented]
        PACK, UPPER, JOIN, NUMBER = struct.Struct("<h").pack, str.upper, ", ".join, int | float
        def answer():
            return K, PACK(1), UPPER("a"), JOIN("ab"), isinstance(1.0, NUMBER)
    """,
    "present values, sharing and cycles": """
        A = B = [1]
        LOOP = {"name": "loop"}
        LOOP["self"] = (LOOP,)
        K = 1
        def scaled(x, factor=K, *, seen=A):
            return x * factor * K, seen is B
        K = 5
        A.append(2)
        def answer():
            A.append(3)
            return B, LOOP["self"][0] is LOOP, scaled(2)
    """,
    "decorators": """
        import contextlib, functools
        REGISTRY = []
        def doubled(function):
            REGISTRY.append(function.__name__)
            @functools.wraps(function)
            def wrapper(*args):
                return 2 * function(*args)
            return wrapper
        @doubled
        def one(): return 1
        @functools.cache
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        @contextlib.contextmanager
        def three(): yield 3
        @functools.singledispatch
        def kind(x): return "any"
        @kind.register
        def _(x: int): return "int"
        power = functools.partial(pow, exp=2)
        def answer():
            with three() as value:
                return one(), one.__name__, fib(40), value, kind(1), kind(""), power(3), REGISTRY
    """,
    "lambdas and closures": """
        RULES = {"a": lambda x: x + 1, "b": lambda x: x + 2, "c": lambda x, f=lambda: 3: (x
            + f())}
        LATE = [lambda: i for i in range(3)]
        BOUND = [lambda i=i: i for i in range(3)]
        def counter():
            count = 10
            def up():
                nonlocal count
                count += 1
            def factorial(n): return n * factorial(n - 1) if n else count
            return up, factorial
        up, factorial = counter()
        up()
        def answer():
            up()
            return [rule(0) for rule in RULES.values()], [f() for f in LATE + BOUND], factorial(3)
    """,
    "scopes": """
        x, y, k, total = [1, 2], 7, 3, 0
        shadowed = open(__file__)
        def answer():
            global total
            class Local:
                k = k
                def get(self): return y
            shadowed = [x for x in x]
            total += 1
            if True:
                text = '''a
                b'''
            match shadowed:
                case [first, *rest]: pass
            return shadowed, Local.k, Local().get(), total, text, first, rest, [z := 1, z], f"{y:>{k}}"
    """,
    "classes": """
        import abc, functools, typing
        T = typing.TypeVar("T")
        class Shape(abc.ABC):
            KINDS = []
            factor = 1
            def __init_subclass__(cls, kind): Shape.KINDS.append(kind)
            @abc.abstractmethod
            def area(self): return 0.5
        @functools.total_ordering
        class Square(Shape, kind="square"):
            def __init__(self, side): self.__side = side
            def area(self): return super().area() + self.__side ** 2 * self.factor
            @property
            def side(self): return self.__side
            @functools.cached_property
            def twice(self): return 2 * self.side
            @classmethod
            def unit(cls): return cls(1)
            @staticmethod
            def name(): return "square"
            def __eq__(self, other): return self.side == other.side
            def __lt__(self, other): return self.side < other.side
            def __hash__(self): return self.side % MODULUS
        class Slotted:
            __slots__ = ("a", "__b", "unset")
            def __init__(self): self.a, self.__b = 1, 2
            def b(self): return self.__b
        class Box(typing.Generic[T]): pass
        class Sized(typing.Protocol):
            def size(self): return 4
        class Four(Sized): pass
        class Meta(type):
            made = 0
            def __init__(cls, *args): Meta.made += 1
        class Made(metaclass=Meta): pass
        class Loads(dict):
            def total(self): return sum(self.values())
        class Metres(float): pass
        class Problem(ValueError): pass
        Shape.factor, MODULUS = 3, 7
        Shape.register(Slotted)
        NAMES, SLOTTED, LOADS, SPAN = {Square(2): "two"}, Slotted(), Loads(a=1), Metres(2.5)
        AREA, PROBLEM = Square(4).area, Problem("bad")
        def answer():
            try: Shape()
            except TypeError: abstract = True
            return (Square.unit().area(), Square(2).twice, Square.name(), Square(3) >= Square(2), abstract,
                    NAMES[Square(2)], Shape.KINDS, SLOTTED.b(), hasattr(SLOTTED, "unset"), bool(Box[int]()),
                    Four().size(), Made.made, LOADS.total(), type(SPAN).__name__, SPAN, AREA(), PROBLEM,
                    isinstance(SLOTTED, Shape), [cls.__name__ for cls in Shape.__subclasses__()])
    """,
    "enums": """
        import enum
        class Grade(str, enum.Enum):
            S275 = "s275"
            S355 = "s355"
            USUAL = "s355"
            @property
            def fy(self): return FY[self]
            @classmethod
            def _missing_(cls, value): return cls.S275
        class Bolt(enum.Enum):
            M16 = (16, 157)
            M20 = (20, 245)
            def __init__(self, d, area): self.d, self.area = d, area
            def __str__(self): return f"M{self.d}"
        class Class(enum.IntEnum):
            ONE = enum.auto()
            TWO = enum.auto()
        class Side(enum.Flag):
            TOP = 1
            BOTTOM = 2
        Plain = enum.Enum("Plain", "A B")
        FY, BOTH, SOME = {Grade.S275: 275, Grade.S355: 355}, Side.TOP | Side.BOTTOM, {Plain.B, Plain.A}
        def answer():
            return (list(Grade), Grade.USUAL.fy, Grade("?"), Grade.S355 == "s355", Bolt.M20.area,
                    str(Bolt.M16),
                    Bolt((16, 157)), Class.TWO + 1, Side.TOP in BOTH, BOTH.value, Plain.A in SOME, Plain["B"])
    """,
    "dataclasses, named tuples and records": """
        import collections, dataclasses, typing
        @dataclasses.dataclass(frozen=True, order=True)
        class Point:
            x: float
            y: float = 2.0
            ORIGIN: typing.ClassVar[str] = "o"
        @dataclasses.dataclass
        class Beam:
            span: float
            scale: dataclasses.InitVar[float] = 1
            loads: list = dataclasses.field(default_factory=lambda: [1], repr=False)
            note: str = dataclasses.field(default="", kw_only=True, metadata={"a": 1})
            def __post_init__(self, scale): self.span *= scale
        @dataclasses.dataclass(slots=True)
        class Slim:
            a: int = 1
            def __repr__(self): return f"slim {self.a}"
        class Pair(typing.NamedTuple):
            a: int
            b: int = 2
            def total(self): return self.a + self.b
        class Options(typing.TypedDict):
            a: int
        Old = collections.namedtuple("Old", "u v")
        @px.record
        class Row:
            E: float
            tags: list[str] = dataclasses.field(default_factory=list)
            def half(self): return self.E / 2
        K = [{Point(1)}, Beam(2, 3), Slim(5), Pair(1), Old(1, 2), Row(4.0)]
        def answer():
            return (K, Point(1) in K[0], Point(0) < Point(1), Point.ORIGIN, Beam(1, 2).loads, Slim(),
                    Pair(3).total(), K[4]._replace(u=0), K[5].half(), K[5] == Row(E=4.0),
                    Options(a=1), px.Table[Row](K[5:]), dataclasses.replace(K[1], span=1),
                    dataclasses.asdict(K[5]), dataclasses.replace(K[5], E=1))
    """,
    "reflection": """
        import inspect, typing
        def helper(a: float, b: typing.Optional[int] = None) -> list[float]:
            "Helps."
        def answer():
            hints = typing.get_type_hints(helper)
            return hints["a"], hints["return"], list(inspect.signature(helper).parameters), helper.__doc__
    """,
    "the decimal context and seeded generators": """
        import decimal, logging, random
        decimal.getcontext().prec = 5
        generator, log = random.Random(7), logging.getLogger(__name__)
        def answer():
            return decimal.Decimal(1) / 3, generator.random(), log.name
    """,
    "another function": """
        @px.function(key="inner")
        def inner(x: float = 2.0) -> float:
            return x * 2
        def answer():
            return inner(), inner(x=4)
    """,
    "own modules": """
        import lib.steel, sections
        import lib.steel as steel
        from lib import timber
        from sections import area as section_area
        def area(): return "main"
        sections.K = 4
        def answer():
            import late.deep
            from late import other
            from sections import K
            return (area(), section_area(), sections.area(), lib.steel.area(), steel.area(), timber.area(), K,
                    late.deep.VALUE, other.VALUE)
    """,
}
MODULES = {
    "sections.py": "K = 1\nLOG = open(__file__)\ndef area(): return K",
    "lib/__init__.py": "SHARED = 'shared'",
    "lib/steel.py": "from . import SHARED\ndef area(): return 'steel', SHARED",
    "lib/timber.py": """
        def area():
            from . import steel
            from .steel import SHARED
            return 'timber', steel.area(), SHARED
    """,
    "late/deep.py": "VALUE = 1",
    "late/other.py": "VALUE = 2",
}
ANSWER = """
@px.function(key="f")
def f() -> str:
    return ascii(answer())
"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_runner_gives_what_the_native_call_gives(name, tmp_path):
    draft = run_script(tmp_path, textwrap.dedent(PROGRAMS[name]) + ANSWER, MODULES)
    script = (tmp_path / "flow.py").read_text(encoding="utf-8")
    write(tmp_path, {"native.py": script.partition("\nflow = ")[0] + "\nprint(f())"})
    assert execute(draft) == {"result": python("native.py", cwd=tmp_path).strip()}
    # Another process has another hash seed, and the sandbox gives the file another module name.
    assert version(describe(tmp_path)) == version(draft)


SIMPLE = """
import math
NAMES = {"a", "b", "c", "d"}
def helper(x):
    '''Two
    lines.'''
    return math.sqrt(x) + len(NAMES)
@px.function(key="f")
def f(x: float) -> float:
    return helper(x)
"""


def test_the_version_ignores_position_line_ends_and_unrelated_code(tmp_path):
    first = run_script(tmp_path, SIMPLE)
    moved = run_script(tmp_path, "# A comment.\nUNRELATED = 1\n\n\n" + SIMPLE)
    assert version(moved) == version(first)
    assert moved["functions"][0]["origins"] != first["functions"][0]["origins"]
    text = (tmp_path / "flow.py").read_bytes().replace(b"\r\n", b"\n")
    (tmp_path / "other.py").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert version(describe(tmp_path, "other.py")) == version(first)
    assert first["functions"][0]["source"]["imports"] == ["math"]


def test_editing_a_helper_or_a_constant_changes_the_version(tmp_path):
    first = version(run_script(tmp_path, SIMPLE))
    assert version(run_script(tmp_path, SIMPLE.replace("sqrt", "exp"))) != first
    assert version(run_script(tmp_path, SIMPLE.replace('"d"', '"e"'))) != first


def test_functions_from_a_factory_in_a_test_keep_their_own_values_and_asserts():
    def make(factor):
        @px.function(key=f"times_{factor}")
        def times(x: float) -> float:
            assert math.isfinite(x) and x > 0, "must be positive"
            return x * factor

        return times

    drafts = [draft_of(make(factor)) for factor in (2, 3)]
    assert [execute(draft, x=5) for draft in drafts] == [{"result": 10}, {"result": 15}]
    assert execute(drafts[0], x=-1)["failure"]["message"] == "AssertionError: must be positive"


def test_the_draft_is_one_object_until_something_it_reaches_changes():
    class Steel:
        fy = 355

        def __init__(self):
            self.grade = "a"

    table, factor, steel, raw = {"rows": [[1.0]]}, 1, Steel(), bytearray(b"a")

    @px.function(key="f")
    def f() -> str:
        return repr((table, factor, steel.fy, steel.grade, raw))

    flow = px.Flow("test")
    node = flow.node("n", f)
    seen = [flow._draft()]

    def check_changed():
        draft = flow._draft()
        assert draft not in seen and flow._draft() is draft
        seen.append(draft)

    table["rows"][0][0] = 1
    check_changed()
    table["more"] = 2
    check_changed()
    factor = 1.0
    check_changed()
    Steel.fy = 275
    check_changed()
    steel.grade = "b"
    check_changed()
    raw[0] = 98
    check_changed()
    flow.result("text", node)
    check_changed()
    table["rows"] = [[1]]
    assert flow._draft() is seen[-1]
    assert execute(json.loads(seen[-1])) == {"result": f()}


def test_a_generator_that_nobody_seeded_draws_afresh_in_each_call(tmp_path):
    script = f"import random\ngenerator = random.Random()\ndef answer(): return generator.random()\n{ANSWER}"
    draft = run_script(tmp_path, script)
    assert execute(draft) != execute(draft)
    assert version(run_script(tmp_path, script)) == version(draft)


def test_a_factory_that_is_given_the_environment_is_refused(tmp_path):
    script = """
        import os
        def make(gamma):
            @px.function(key="f")
            def f() -> str:
                return gamma
            return f
        f = make(os.getenv("GAMMA", "1"))
    """
    assert "`gamma` was read from the environment" in run_script(tmp_path, script)["error"]["message"]


def test_helpers_add_what_analysis_cannot_see(tmp_path):
    script = """
        import importlib, sections
        def rule_a(): return 1
        LIMIT = 10
        @px.function(key="f", helpers=[rule_a, "LIMIT", sections])
        def f() -> int:
            return globals()["rule_" + "a"]() + eval("LIMIT") + importlib.import_module("sections").K
    """
    assert execute(run_script(tmp_path, script, {"sections.py": "K = 100"})) == {"result": 111}


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ("K = open(__file__)", "`K` holds an open file"),
        ("import socket; K = {'a': [socket.socket()]}", "`K` holds a `socket`"),
        ("K = (n for n in [1])", "`K` holds a `generator`"),
        ("K = px.Flow('other')", "`K` holds a `Flow`"),
        ("def K(): return globals()['a']", "calls `globals()`"),
        ("def K(): return __file__", "`__file__`"),
    ],
)
def test_what_cannot_be_captured_is_refused_by_name(setup, words, tmp_path):
    error = run_script(tmp_path, f"{setup}\ndef answer(): return K\n{ANSWER}")["error"]
    assert error["code"] == "PX_SOURCE_CAPTURE_FAILED"
    assert words in error["message"]
    assert error["location"].startswith("flow.py:")


@pytest.mark.parametrize(
    "setup",
    [
        "K = os.environ['GAMMA']",
        "raw = os.getenv('UNSET', '1')\nK = float(raw) * 2",
        "from os import environ as env\nK = {}\nK['a'] = env.get('GAMMA')",
        "def read():\n    value = os.getenv('GAMMA')\n    return value\nK = read()",
        "def configure():\n    global K\n    K = os.getenv('GAMMA')\nconfigure()",
        "class K:\n    gamma = os.getenv('GAMMA')",
        "class Settings:\n    def __init__(self): self.a = os.getenv('GAMMA')\nK = Settings()",
        "from config import GAMMA as K",
        "import config\nK = config.GAMMA + 1",
        "def K(gamma=os.getenv('GAMMA')): pass",
        "def make():\n    gamma = os.getenv('GAMMA')\n    return [lambda: gamma]\nK = make()",
        "def make(gamma):\n    return lambda: gamma\nK = make(os.getenv('GAMMA'))",
        "K = 'Bearer ' + getattr(os, 'envi' + 'ron')['API_TOKEN']",
    ],
)
def test_a_constant_from_the_environment_is_refused(setup, tmp_path):
    files = {"config.py": "import os\nGAMMA = float(os.environ['GAMMA'])"}
    env = {"GAMMA": "1.1", "API_TOKEN": "made-up-for-this-test"}
    error = run_script(tmp_path, f"import os\n{setup}\ndef answer(): return K\n{ANSWER}", files, env)["error"]
    assert "read from the environment" in error["message"]
    assert "secret:" in error["help"]


def test_constants_beside_a_use_of_the_environment_are_captured(tmp_path):
    script = """
        import os, sys
        sys.path.append(os.getenv("EXTRA", "."))
        K = os.getenv("HOME")
        K, TOKEN = sys.float_info.radix, os.getenv("HOME")
        def answer(): return K, os.getenv("UNSET")
    """
    assert execute(run_script(tmp_path, textwrap.dedent(script) + ANSWER)) == {"result": "(2, None)"}


@pytest.mark.parametrize("edit", [("K * x", "K + x + 1"), ("K = 2", "K = 30"), ("x=1", "x=10")])
def test_a_file_edited_since_it_was_loaded_is_refused(edit, tmp_path):
    script = f"""
        import pathlib, sections
        @px.function(key="f")
        def f() -> int:
            return sections.area()
        earlier = px.Flow("earlier")
        earlier.node("n", f)
        earlier._draft()
        path = pathlib.Path("sections.py")
        path.write_text(path.read_text().replace{edit})
    """
    error = run_script(tmp_path, script, {"sections.py": "K = 2\ndef area(x=1): return K * x"})["error"]
    assert "sections.py, whose text no longer matches" in error["message"]


def test_a_reloaded_module_gives_its_new_code(tmp_path):
    script = """
        import importlib, pathlib, sections
        @px.function(key="f")
        def f() -> int:
            return sections.area()
        earlier = px.Flow("earlier")
        earlier.node("n", f)
        earlier._draft()
        pathlib.Path("sections.py").write_text("K = 30\\ndef area(): return K + 1")
        importlib.reload(sections)
    """
    draft = run_script(tmp_path, script, {"sections.py": "K = 2\ndef area(): return K"})
    assert execute(draft) == {"result": 31}
