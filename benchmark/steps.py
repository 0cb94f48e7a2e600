"""The work inside the steps, which our Flows and the peers share."""

import zlib
from collections.abc import Iterator
from typing import BinaryIO

CHAIN_LENGTH = 40
# Between the inputs of two chains, so that no Node of one meets the input of another's.
CHAIN_SPACING = 10_000
ROWS = 100_000
FIELDS = "name", "length", "force", "bolts"
LOAD_FACTOR = 1.35
MEGABYTES = 100


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def member_fields(n: int) -> Iterator[tuple[str, float, float, int]]:
    return ((f"m{index}", 1 + index % 7 / 4, index / 2 + n, index % 12) for index in range(ROWS))


def write_blocks(stream: BinaryIO, n: int) -> None:
    for index in range(MEGABYTES):
        stream.write(f"{n:010}{index:010}".encode() * 50_000)


def checksum(stream: BinaryIO) -> int:
    state = 0
    while block := stream.read(1 << 20):
        state = zlib.crc32(block, state)
    return state
