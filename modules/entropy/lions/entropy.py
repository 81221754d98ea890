"""For a board with no entropy device: a secret on its disk adds to what jitterentropy gathers.

entropy.use_seed_file("/card/seed")
"""

import hashlib
import os
import time

import _lions_entropy
import machine

SEED_BYTES = 32
_UNIQUE_BYTES_MAX = 32

_draws = 0


def use_seed_file(path: str) -> None:
    """The file holds 32 random bytes that no other board has. Each use replaces them.

    The new ones are on the disk before the old are used, so no two boots can draw the same
    numbers; and they tell nothing of what was drawn before.
    """
    with open(path, "r+b") as file:
        seed = file.read(SEED_BYTES + 1)
        if len(seed) != SEED_BYTES or len(set(seed)) < 16:
            raise ValueError(f"{path} must hold exactly {SEED_BYTES} random bytes")
        file.seek(0)
        file.write(hashlib.sha256(b"next" + seed).digest())
    _lions_entropy.add_seed(hashlib.sha256(b"now" + seed).digest())


def unique_bytes(count: int) -> bytes:
    """Return up to 32 bytes for an identifier. With no entropy they can be guessed: no secrets.

    They then come from the board's id, both of its clocks and a count of the calls.
    """
    global _draws
    if not 0 <= count <= _UNIQUE_BYTES_MAX:
        raise ValueError(f"the count is {count}; it must be from 0 to {_UNIQUE_BYTES_MAX}")
    try:
        return os.urandom(count)
    except OSError:
        # Not from `random`, which repeats on every board once the program has seeded it.
        _draws += 1
        moment = f"{time.time_ns()} {time.ticks_us()} {_draws}"
        return hashlib.sha256(machine.unique_id() + moment.encode()).digest()[:count]
