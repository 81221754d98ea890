"""hash(), which is keyed by a secret, and the index of interned strings."""

import pytest

from tests.support.tiers import rounds


def test_keys_of_a_pattern_have_different_hashes(board):
    board.execute("""
        patterns = [
            lambda n: "key%d" % n,
            lambda n: b"x" * 40 + b"%d" % n + b"x" * 40,
            lambda n: "\\0" * n,
            lambda n: (n // 30, n % 30),
            lambda n: tuple([None, hash(None) & 7][n >> bit & 1] for bit in range(10)),
            lambda n: frozenset([n, 2000 - n]),
            lambda n: n << 64,
            lambda n: n * (2**61 - 1),
            lambda n: 2.0**-n,
            lambda n: complex(n, n),
        ]
    """)
    counts = board.value("[len({hash(key(n)) for n in range(900)}) for key in patterns]")
    assert counts == [900] * 10


def test_each_interpreter_has_hashes_of_its_own(board):
    hashes = "[hash(key) for key in ('append', b'ab', 0.5, 2**80, (1,), frozenset([1]), None)]"
    first = board.value(hashes)
    board.soft_reset()
    assert not set(first) & set(board.value(hashes))


def test_equal_numbers_are_one_key(board):
    board.execute("""
        def is_one_key(number):
            large = (number + 2**100) - 2**100
            return len({number, large, float(number), complex(number)}) == 1
        numbers = [sign * (odd << shift) for sign in (1, -1) for odd in (0, 1, 2**53 - 1)
                   for shift in (0, 8, 9, 10, 11, 31, 32, 61, 62, 63, 64, 95, 96, 900)]
    """)
    assert board.value("[number for number in numbers if not is_one_key(number)]") == []
    assert board.value("len({1, True, 1.0}), hash(-0.0), hash(-7)") == (1, 0, -7)


@pytest.mark.parametrize("length", [5, 300])
def test_a_string_is_the_same_key_however_it_was_made(board, length):
    board.execute(f"""
        import sys
        made = "k" * {length}
        boxes = [dict.fromkeys([*range(others), made], 1) for others in (0, 50)]
    """)
    assert board.value(f"[box.get({'k' * length!r}) for box in boxes]") == [1, 1]
    assert board.value("[box.get(made[1:] + 'x') for box in boxes]") == [None, None]


def test_a_string_of_a_frozen_module_is_the_same_key_as_its_copy(board):
    board.execute("import _heapq_extras; frozen = _heapq_extras.__about__")
    assert board.value("hash(frozen) == hash(frozen.encode().decode())")


def test_a_new_string_is_not_hashed(board):
    board.execute("import machine; text = b'k' * 20")
    assert board.value("machine.mem32[id(text) + 8]") == 0  # after its type


def test_a_string_is_interned_once_however_many_there_are(board):
    board.execute("""
        import sys
        def is_found(number):
            return sys.intern("text%d" % number) is "".join(["text", str(number)])
    """)
    for start in range(0, rounds(13_000, 78_000), 13_000):  # each within a slow host's patience
        assert board.value(f"all(is_found(number) for number in range({start}, {start + 13_000}))")
    assert board.value("is_found(0), ''.join(['app', 'end']) is 'append'") == (True, True)
    assert board.value("dict.fromkeys([*range(50), 'text12999'], 1)['text%d' % 12999]") == 1


def test_a_deep_tuple_raises(board):
    board.execute("""
        deep = ()
        for _ in range(50_000):
            deep = (deep,)
        try:
            outcome = hash(deep)
        except RuntimeError:
            outcome = "raised"
    """)
    assert board.value("outcome") == "raised"
