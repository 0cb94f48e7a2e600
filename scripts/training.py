"""What the interpreter does while `profile_interpreter.py` counts. It is not what the benchmark runs."""

import ast
import bisect
import collections
import copy
import csv
import dataclasses
import datetime
import decimal
import difflib
import enum
import fractions
import functools
import heapq
import io
import itertools
import json
import marshal
import math
import operator
import random
import re
import statistics
import struct
import sys
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from pipelinexlab import px


class Side(enum.Enum):
    LEFT = 1
    RIGHT = 2


class Station(NamedTuple):
    at: float
    label: str


@dataclasses.dataclass(frozen=True, slots=True)
class Load:
    at: float
    size: float
    side: Side = Side.LEFT


class Shape:
    def __init__(self, width: float) -> None:
        self.width = width

    def area(self) -> float:
        return self.width**2

    @property
    def radius(self) -> float:
        return math.sqrt(self.area() / math.pi)


class Plate(Shape):
    def __init__(self, width: float, depth: float = 1.0) -> None:
        super().__init__(width)
        self.depth = depth

    def area(self) -> float:
        return self.width * self.depth

    def __add__(self, other: "Plate") -> "Plate":
        return Plate(max(self.width, other.width), depth=(self.depth + other.depth) / 2)

    def __lt__(self, other: "Plate") -> bool:
        return self.depth < other.depth


def routes(across: int, up: int) -> int:
    return 1 if across == 0 or up == 0 else routes(across - 1, up) + routes(across, up - 1)


def nest(depth: int) -> tuple[object, ...]:
    return (nest(depth - 1), [depth], nest(depth - 1)) if depth else ()


def calls() -> None:
    routes(10, 10)
    nest(15)
    cached = functools.lru_cache(maxsize=64)(routes)
    for n in range(30_000):
        cached(n % 3, up=n % 2)
        try:
            divmod(n, n % 9)
        except ZeroDivisionError:
            continue


def floats() -> None:
    heat = [[float(row * column % 7) for column in range(40)] for row in range(40)]
    for _ in range(25):
        for row in range(1, 39):
            above, here, below = heat[row - 1 : row + 2]
            for at in range(1, 39):
                here[at] += 0.2 * (above[at] + below[at] + here[at - 1] + here[at + 1] - 4 * here[at])
    [[sum(a * b for a, b in zip(one, other, strict=False)) for other in heat] for one in heat]
    angle, speed, turn = 1.0, 0.0, 0.5j
    for step in range(30_000):
        speed -= (math.sin(angle) + 0.1 * speed * abs(speed)) / 100 * math.exp(-step / 1e5)
        angle = min(angle + speed / 100, 3.0) if speed > 0 else max(angle + speed / 100, -3.0)
        turn = turn * turn / 4 + complex(math.cos(angle), math.log(2 + angle**2) ** 0.5 / 9)
        int(round(angle * step) + math.floor(speed))


def integers() -> None:
    is_prime = [True] * 60_000
    for n in range(2, 245):
        for multiple in range(n * n, len(is_prime), n):
            is_prime[multiple] = False
    state, big = 1, 1
    for n in range(1, 25_000):
        state = (state * 1_103_515_245 + 12_345) & 0x7FFFFFFF
        rest, total = state >> 12, 0
        while rest != 0:
            total += (rest % 100 << 1) ^ n | -rest & 3
            rest //= 100
    for n in range(1, 1500):
        big = big * n + big // (n + 7)
    pow(big, 65_537, big // 3 + 1)
    sum(fractions.Fraction(n % 17, n % 23 + 1) * n for n in range(3000))
    sum((decimal.Decimal(n) / 13 * n).quantize(decimal.Decimal("0.01")) for n in range(8000))


def containers() -> None:
    draw = random.Random(1)
    edges = collections.defaultdict(list)
    for _ in range(15_000):
        edges[draw.randrange(40), draw.randrange(40)].append((draw.random(), (draw.randrange(40), 0)))
    for _ in range(5):
        heap, seen, queue = [(0.0, key) for key in edges], set(), collections.deque[float](maxlen=9)
        while heap:
            cost, place = heapq.heappop(heap)
            queue.append(cost)
            if place not in seen:
                seen.add(place)
                for more, other in edges.get(place, ()):
                    heapq.heappush(heap, (cost + more, other))
    tally: dict[int, int] = {}
    for n in range(60_000):
        tally[n * n % 4001] = tally.get(n % 977, 0) + 1
    names = {str(key): count for key, count in tally.items()}
    for _ in range(6):
        ordered = sorted(draw.random() for _ in range(4000))
        sorted(names.items(), key=lambda item: (-item[1], item[0]))
        sorted(draw.sample(range(10**6), 3000))
        len(
            {bisect.bisect(ordered, at / 4000) for at in tally} & set(tally) | {names[name] for name in names}
        )
    statistics.stdev(ordered)


def steps(count: int) -> Iterator[tuple[int, float]]:
    for index in range(count):
        yield index, index / 3


def iterators() -> None:
    sum(value for index, value in steps(50_000) if index % 3)
    max(map(operator.mul, itertools.count(), filter(None, range(40_000))))
    any(a > b + c for a, b, c in itertools.combinations(range(50), 3))
    list(enumerate(reversed(list(itertools.accumulate(itertools.chain(range(20_000), range(9)))))))
    [tuple(order) for order in itertools.permutations("abcdefg") if all(x != "z" for x in order[:2])]


def objects() -> None:
    plate, plates = Plate(1.0), []
    for n in range(12_000):
        plate += Plate(n % 5 + 0.5)
        load, station = Load(n / 7, size=plate.radius), Station(n / 7, "s")
        if isinstance(plate, Shape) and load.side is Side.LEFT and hasattr(station, "at"):
            plates.append(Plate(station.at, load.size * Shape(2.0).area()))
    copy.deepcopy(sorted(plates)[:500])


def text() -> None:
    rows = [(f"B{n % 313:03}", n / 7, n, f"{n * 0.37:.2f} kN") for n in range(5000)]
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    [(name.lower(), float(x), int(n)) for name, x, n, _ in csv.reader(file.getvalue().splitlines())]
    whole = file.getvalue()
    collections.Counter(word.strip().upper()[:4] for word in whole.replace(",", " ").split())
    re.sub(r"([A-Z])(\d+)", lambda found: found[2] + found[1], whole)
    re.findall(r"\b\w+\.\d{2} (?:kN|mm)", whole)
    "".join(letter for letter in whole[:60_000] if letter.isdigit() or letter in "kN" or ord(letter) == 44)
    [line.startswith("B1") and line.find("kN") for line in textwrap.wrap(whole[:40_000])]
    difflib.SequenceMatcher(None, whole[:1500], whole[700:2200], autojunk=False).ratio()
    records = [{"name": name, "at": x, "tags": [n, None, True], "note": note} for name, x, n, note in rows]
    for _ in range(2):
        json.loads(json.dumps(records).encode())
    [(datetime.date(2000, 1, 1) + datetime.timedelta(n)).isoformat() for n in range(3000)]


def loading() -> None:
    """What every call begins with."""
    source = "\n".join(f"def f{n}(a: int, b={n}.5):\n    return [a * b for _ in 'x{n}']" for n in range(40))
    code = marshal.dumps(compile(ast.parse(source + "\nclass C:\n    x: int = 1"), "made", "exec"))
    for _ in range(200):
        exec(marshal.loads(code), {})


@px.function(key="train", deterministic=False)
def train() -> str:
    for work in calls, floats, integers, containers, iterators, objects, text, loading:
        for _ in range(3):
            work()
    table = sys.modules["_pipelinexlab_host"].secret(b"")
    return json.dumps([entry for entry in struct.iter_unpack("<IIQ", table) if entry[2]])


flow = px.Flow("training")
flow.result("counts", flow.node("train", train))
