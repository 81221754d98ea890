"""The block queue against a model, and the partition reader against any MBR."""

import collections
import ctypes
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

DISK_SECTORS = 100
sectors = st.integers(0, 120) | st.integers(2**32 - 50, 2**32 - 1)


@pytest.fixture(scope="module")
def c(compile_c):
    return ctypes.CDLL(compile_c("block", "-shared", "-fPIC"))


@given(start=st.integers(2**32 - 10, 2**32 - 1), puts=st.lists(st.booleans(), min_size=30))
def test_block_queue_keeps_order_across_the_wrap(c, start, puts):
    c.reset(ctypes.c_uint32(start))
    model = collections.deque()
    for number, is_put in enumerate(puts):
        if is_put:
            fits = len(model) < 4
            assert c.put(number) == fits
            model += [number] * fits
        else:
            assert c.take() == (model.popleft() if model else -1)


@given(entries=st.lists(st.tuples(sectors, sectors), min_size=1, max_size=4))
def test_a_partition_is_granted_only_inside_the_disk_and_apart_from_the_rest(c, entries):
    table = b"".join(struct.pack("<4xB3xII", 0x0C, *entry) for entry in entries)
    start = bytes(446) + table.ljust(64, b"\0") + b"\x55\xaa" + bytes(512)
    for index, (first, count) in enumerate(entries):
        others = entries[:index] + entries[index + 1 :]
        apart = all(not n or at >= first + count or first >= at + n for at, n in others)
        sound = all(at for at, _ in entries) and count > 0 and first + count <= DISK_SECTORS
        extent = (ctypes.c_uint64 * 2)()
        assert c.partition(start, DISK_SECTORS, index + 1, extent) == (sound and apart)
        assert tuple(extent) == ((first, count) if sound and apart else (0, 0))
