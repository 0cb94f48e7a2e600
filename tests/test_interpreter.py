"""The tuned interpreter computes what native Python does."""

import hashlib
import random
import tracemalloc

import pytest

from pipelinexlab import px


@px.function(key="shuffle_bytes")
def shuffle_bytes(seed: int) -> str:
    """Moves, fills, compares and searches every short length, overlapping both ways and at any alignment."""
    draw, seen = random.Random(seed), hashlib.sha256()
    for length in [*range(70), 127, 128, 129, 255, 256, 257, 507, 508, 509, 600]:
        for shift in range(1, 20):
            data = bytearray(draw.randbytes(length + 40))
            view, at = memoryview(data), draw.randrange(20)
            view[at : at + length] = view[at + shift : at + shift + length]
            view[at + shift : at + shift + length] = view[at : at + length]
            part = bytes(view[at : at + length])
            other = bytearray(part)
            if length:
                other[draw.randrange(length)] = draw.randrange(256)
            found = [part.find(byte) for byte in (*part[-1:], *draw.randbytes(3))]
            filled = part.ljust(2 * length, bytes([shift])).rjust(2 * length + shift, b"\xff")
            seen.update(repr((data, filled, part < other, part == other, found)).encode())
    return seen.hexdigest()


@px.function(key="churn")
def churn(seed: int) -> str:
    """Keeps, grows and drops chunks of every small size. Two that shared a place would spoil each other."""
    draw, kept = random.Random(seed), [bytearray() for _ in range(3000)]
    for _ in range(40_000):
        at, more = draw.randrange(len(kept)), draw.randbytes(draw.randrange(560))
        if draw.random() < 0.7:
            kept[at] = bytearray(more)
        else:
            kept[at] += more[:40]
    return hashlib.sha256(b"".join(kept)).hexdigest()


@px.function(key="small_then_large", limits=px.Limits(memory_mb=200))
def small_then_large(megabytes: int) -> int:
    small = [bytes(100) for _ in range(megabytes * 8000)]
    del small
    return sum(map(len, [bytes(100_000) for _ in range(megabytes * 10)]))


@px.function(key="traced")
def traced(count: int) -> int:
    tracemalloc.start()
    kept = [str(number) for number in range(count)]
    return tracemalloc.get_traced_memory()[0] // len(kept)


def call(client, function, **inputs):
    flow = px.Flow(function.__name__)
    flow.result("out", flow.node("node", function, inputs=inputs))
    return client.run(flow).wait().results.out


@pytest.mark.parametrize("function", [shuffle_bytes, churn])
@pytest.mark.parametrize("seed", range(3))
def test_bytes_come_out_as_they_do_natively(client, function, seed):
    assert call(client, function, seed=seed) == function(seed)


def test_the_memory_of_small_objects_is_free_again_for_large_ones(client):
    assert call(client, small_then_large, megabytes=130) == 130_000_000


def test_tracemalloc_sees_what_is_allocated(client):
    assert 20 < call(client, traced, count=100_000) < 60
