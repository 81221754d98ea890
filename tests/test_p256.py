"""The port's own arithmetic on P-256, against Python's integers and the schoolbook formulas."""

import ctypes

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

P = 2**256 - 2**224 + 2**192 + 2**96 - 1
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
GENERATOR = (
    0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)
INFINITY = (0, 0)

# Words like these are what make carries run far.
words = st.sampled_from([0, 1, 2**32 - 1, 2**32, 2**64 - 2**32, 2**64 - 2, 2**64 - 1])
numbers = st.lists(words | st.integers(0, 2**64 - 1), min_size=4, max_size=4).map(
    lambda four: sum(word << 64 * index for index, word in enumerate(four))
)
residues = numbers.map(lambda number: min(number, P - 1))


@pytest.fixture(scope="module")
def c(compile_c):
    return ctypes.CDLL(compile_c("p256", "-shared", "-fPIC"))


def packed(*values):
    return ctypes.create_string_buffer(b"".join(each.to_bytes(32, "little") for each in values))


def unpacked(buffer):
    starts = range(0, len(buffer) - 1, 32)
    return tuple(int.from_bytes(buffer[start : start + 32], "little") for start in starts)


def add(first, second):
    (x1, y1), (x2, y2) = first, second
    if INFINITY in (first, second):
        return x1 + x2, y1 + y2
    if x1 == x2 and y1 != y2:
        return INFINITY
    rise, run = (3 * x1 * x1 - 3, 2 * y1) if first == second else (y2 - y1, x2 - x1)
    slope = rise * pow(run, -1, P)
    x = (slope * slope - x1 - x2) % P
    return x, (slope * (x1 - x) - y1) % P


def multiple(point, scalar):
    total = INFINITY
    for bit in f"{scalar:b}":
        total = add(total, total)
        total = add(total, point) if bit == "1" else total
    return total


@settings(max_examples=300)
@given(a=residues, b=residues)
def test_sums_differences_and_products(c, a, b):
    results = packed(0, 0, 0)
    c.field_operations(results, packed(a), packed(b))
    assert unpacked(results) == ((a + b) % P, (a - b) % P, a * b * pow(2, -256, P) % P)


@settings(max_examples=20)
@given(base=st.just(1) | st.integers(1, ORDER - 1), scalar=numbers, blinding=st.integers(1, P - 1))
@example(base=1, scalar=ORDER - 1, blinding=P - 1)
@example(base=2, scalar=ORDER, blinding=1)
def test_multiples(c, base, scalar, blinding):
    point = multiple(GENERATOR, base)
    product = packed(*point)
    c.p256_multiply(product, packed(scalar), packed(blinding))
    assert unpacked(product) == multiple(point, scalar)
