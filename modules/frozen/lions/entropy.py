"""For a board with no entropy device: a secret on its disk lets `ssl` and `os.urandom` work.

entropy.use_seed_file("/card/seed")
"""

import hashlib

import _lions_entropy

SEED_BYTES = 32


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
