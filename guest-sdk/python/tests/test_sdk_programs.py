"""Captured programs give in the runner what they give natively."""

import textwrap

import pytest
from sdk_support import ANSWER, describe, execute, python, run_script, version, write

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
    "tables of plain data": """
        import math
        SHARED = [1.5, None]
        ROWS = {f"W{i}": {"A": i / 7, "n": -i, "at": (i,), "more": SHARED} for i in range(300)}
        TEXTS = ["it's", 'a "b", c: (d)', "'\\"", "γ\\ud800\\n\\\\", "", "v1", ", "] * 50
        NESTED = tuple((i, (), [True, False], {}, {(1, "a"): -0.0}, 1e16, 1e-320, 2**200) for i in range(50))
        # Each ends in something that only the compiler reads.
        MIXED = [[*range(300), x] for x in ({3, 1, 2}, math.inf, b"a", 2**2000, 2j, ..., math.sin, SHARED)]
        def answer():
            ROWS["W1"]["more"].append(2)
            return ROWS, TEXTS, NESTED, MIXED, ROWS["W299"]["more"] is SHARED is MIXED[-1][-1]
    """,
    "lambdas beside plain statements": """
        def through(function):
            return lambda target: lambda: function(target())
        LIMIT = 3
        @through(lambda value: value + LIMIT)
        def base():
            return 4
        def answer():
            return base()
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


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_runner_gives_what_the_native_call_gives(name, tmp_path):
    draft = run_script(tmp_path, textwrap.dedent(PROGRAMS[name]) + ANSWER, MODULES)
    script = (tmp_path / "flow.py").read_text(encoding="utf-8")
    write(tmp_path, {"native.py": script.partition("\nflow = ")[0] + "\nprint(f())"})
    assert execute(draft) == {"result": python("native.py", cwd=tmp_path).strip()}
    # Another process has another hash seed, and the sandbox gives the file another module name.
    assert version(describe(tmp_path)) == version(draft)
