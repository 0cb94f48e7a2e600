"""CPU-bound pure Python, each 50 to 100 ms natively. The same source runs in the sandbox and in CPython.

The amount of work barely depends on `n`, and the answer does.
"""

import bisect
import heapq
import itertools
import json
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Decimal
from fractions import Fraction


def n_body(n: int) -> str:
    draw = random.Random(n)
    bodies = [[draw.uniform(-9, 9) for _ in range(3)] + [0.0, 0.0, 0.0, draw.uniform(1, 2)] for _ in range(8)]
    pairs, step = list(itertools.combinations(bodies, 2)), 0.001
    for _ in range(6000):
        for a, b in pairs:
            dx, dy, dz = a[0] - b[0], a[1] - b[1], a[2] - b[2]
            square = dx * dx + dy * dy + dz * dz + 0.01
            pull = step / (square * math.sqrt(square))
            on_a, on_b = b[6] * pull, a[6] * pull
            a[3] -= dx * on_a
            a[4] -= dy * on_a
            a[5] -= dz * on_a
            b[3] += dx * on_b
            b[4] += dy * on_b
            b[5] += dz * on_b
        for body in bodies:
            body[0] += step * body[3]
            body[1] += step * body[4]
            body[2] += step * body[5]
    return f"{sum(body[0] for body in bodies):.6f}"


def knapsack(n: int) -> str:
    draw, capacity = random.Random(n), 8000
    best = [0] * (capacity + 1)
    for _ in range(200):
        weight, worth = draw.randrange(20, 200), draw.randrange(1, 500)
        for room in range(capacity, weight - 1, -1):
            taken = best[room - weight] + worth
            if taken > best[room]:
                best[room] = taken
    return str(best[capacity])


def pi_digits(n: int) -> str:
    """Gibbons's spigot."""
    digits: list[int] = []
    q, r, t, i = 1, 180, 60, 2
    while len(digits) < 3300:
        u, y = 3 * (3 * i + 1) * (3 * i + 2), (q * (27 * i - 12) + 5 * r) // (5 * t)
        digits.append(y)
        q, r, t, i = 10 * q * i * (2 * i - 1), 10 * u * (q * (5 * i - 2) + r - y * t), t * u, i + 1
    return str(sum(digit * (place + n) for place, digit in enumerate(digits)))


def shortest_paths(n: int) -> str:
    draw, side = random.Random(n), 170
    cost = {(x, y): 1 + int(9 * draw.random()) for x in range(side) for y in range(side)}
    distance, done, queue = {(0, 0): 0}, set(), [(0, (0, 0))]
    while queue:
        far, here = heapq.heappop(queue)
        if here in done:
            continue
        done.add(here)
        x, y = here
        for there in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if there in cost and far + cost[there] < distance.get(there, 10**9):
                distance[there] = far + cost[there]
                heapq.heappush(queue, (distance[there], there))
    return str(sum(distance.values()))


def gauge_log(n: int) -> str:
    words = "within", "limits", "drift", "noted", "sensor", "reset", "peak", "strain", "wind", "gust", "calm"
    lines = [
        f"2026-{1 + i % 12:02}-{1 + i % 28:02} gauge=G{(i + n) % 97} value={(i * 37 + n) % 1000 / 8:.2f} "
        + " ".join(words[(i + k * k) % 11] for k in range(4))
        for i in range(20_000)
    ]
    pattern = re.compile(r"(\d{4}-\d\d)-\d\d gauge=(\w+) value=([\d.]+) (.*)")
    peaks: dict[str, float] = defaultdict(float)
    said: Counter[str] = Counter()
    for match in pattern.finditer("\n".join(lines)):
        month, gauge, value, remark = match.groups()
        key = f"{month}/{gauge.lower()}"
        peaks[key] = max(peaks[key], float(value))
        said.update(remark.replace("gust", "wind").title().split())
    return f"{sum(peaks.values())} {said.most_common(2)}"


@dataclass
class Vector:
    x: float
    y: float
    z: float

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def dot(self, other: "Vector") -> float:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def unit(self) -> "Vector":
        length = math.sqrt(self.dot(self))
        return Vector(self.x / length, self.y / length, self.z / length)


class Sphere:
    def __init__(self, centre: Vector, radius: float) -> None:
        self.centre, self.radius = centre, radius

    def hit(self, origin: Vector, direction: Vector) -> float | None:
        towards = self.centre - origin
        along = towards.dot(direction)
        inside = self.radius * self.radius - towards.dot(towards) + along * along
        return along - math.sqrt(inside) if inside > 0 else None


def ray_casting(n: int) -> str:
    draw, eye, depth = random.Random(n), Vector(0.0, 0.0, 0.0), 0.0
    scene = [Sphere(Vector(draw.uniform(-4, 4), draw.uniform(-4, 4), 12.0), 1.5) for _ in range(10)]
    for row in range(130):
        for column in range(130):
            direction = Vector(column / 130 - 0.5, row / 130 - 0.5, 1.0).unit()
            hits = [far for sphere in scene if (far := sphere.hit(eye, direction)) is not None]
            depth += min(hits, default=0.0)
    return f"{depth:.3f}"


def _turning_points(signal: Iterator[float]) -> Iterator[float]:
    before, here = next(signal), next(signal)
    for after in signal:
        if (here - before) * (after - here) < 0:
            yield here
        before, here = here, after


def _cycles(points: Iterable[float]) -> Iterator[float]:
    stack: list[float] = []
    for point in points:
        stack.append(point)
        while len(stack) >= 3 and abs(stack[-1] - stack[-2]) >= abs(stack[-2] - stack[-3]):
            yield abs(stack[-2] - stack[-3])
            del stack[-3:-1]


def rainflow(n: int) -> str:
    draw = random.Random(n)
    noise = (draw.random() - 0.5 for _ in range(350_000))
    stresses = (40 * value for value in itertools.accumulate(noise, lambda level, kick: 0.9 * level + kick))
    return f"{sum(size * size * size / 2e12 for size in _cycles(_turning_points(stresses))):.9f}"


def sorting(n: int) -> str:
    draw = random.Random(n)
    members = [
        (f"B{int(draw.random() * 500)}", int(draw.random() * 1e6), draw.random()) for _ in range(50_000)
    ]
    by_name = sorted(members)
    by_use = sorted(members, key=lambda member: -member[2])
    forces = sorted(member[1] for member in members)
    ranks = sum(bisect.bisect(forces, member[1]) for member in by_use[::5])
    groups = max(len(list(group)) for _, group in itertools.groupby(by_name, lambda member: member[0]))
    return f"{by_name[999][1]} {ranks} {groups}"


def json_documents(n: int) -> str:
    total = 0.0
    for revision in range(12):
        model = {
            "revision": revision,
            "members": [
                {"name": f"m{i}", "ends": [i, i + 1], "steel": i % 3 == 0, "loads": {"dead": i / 7 + n}}
                for i in range(2500)
            ],
        }
        total += sum(member["loads"]["dead"] for member in json.loads(json.dumps(model))["members"])
    return f"{total:.3f}"


def exact_numbers(n: int) -> str:
    cent, paid = Decimal("0.01"), Decimal(0)
    for loan in range(250):
        owed, rate = Decimal(200_000 + n + loan), Decimal(300 + loan) / 120_000
        instalment = (owed * rate / (1 - (1 + rate) ** -360)).quantize(cent)
        for _ in range(360):
            interest = (owed * rate).quantize(cent, ROUND_HALF_EVEN)
            owed += interest - instalment
            paid += interest
    inches = sum(Fraction(i + n, 16) * Fraction(3, 1 + i % 12) for i in range(20_000))
    return f"{paid} {inches}"


def truss(n: int) -> str:
    """The direct stiffness method for a Warren girder, by Cholesky's factorization."""
    joints = [(1.5 * i, 2.5 * (i % 2)) for i in range(131)]
    size = 2 * len(joints)
    stiffness = [[0.0] * size for _ in range(size)]
    for a, b in [(i, i + reach) for reach in (1, 2) for i in range(len(joints) - reach)]:
        dx, dy = joints[b][0] - joints[a][0], joints[b][1] - joints[a][1]
        length = math.sqrt(dx * dx + dy * dy)
        ends = list(zip((2 * a, 2 * a + 1, 2 * b, 2 * b + 1), (-dx, -dy, dx, dy), strict=True))
        for (i, along_i), (j, along_j) in itertools.product(ends, ends):
            stiffness[i][j] += 2.1e6 * along_i * along_j / length**3
    for held in 0, 1, size - 1:
        stiffness[held][held] += 1e15
    lower = [[0.0] * size for _ in range(size)]
    for i, row in enumerate(lower):
        for j in range(i + 1):
            rest, other = stiffness[i][j], lower[j]
            for k in range(j):
                rest -= row[k] * other[k]
            row[j] = math.sqrt(rest) if i == j else rest / other[j]
    moved = [-(10.0 + n / 1000) * (i % 2) for i in range(size)]
    for i in range(size):
        moved[i] = (moved[i] - sum(lower[i][k] * moved[k] for k in range(i))) / lower[i][i]
    for i in reversed(range(size)):
        moved[i] = (moved[i] - sum(lower[k][i] * moved[k] for k in range(i + 1, size))) / lower[i][i]
    return f"{min(moved):.6f}"


WORKLOADS: dict[str, Callable[[int], str]] = {
    "Floats: eight bodies under gravity": n_body,
    "Integers: a knapsack": knapsack,
    "Big integers: digits of pi": pi_digits,
    "Dicts and sets: shortest paths": shortest_paths,
    "Strings and regex: a gauge's log": gauge_log,
    "Classes and calls: ray casting": ray_casting,
    "Generators: rainflow counting": rainflow,
    "Sorting: a list of members": sorting,
    "JSON: a model, out and back": json_documents,
    "Decimal and fractions: loans and inches": exact_numbers,
    "Matrices in lists: a truss": truss,
}
