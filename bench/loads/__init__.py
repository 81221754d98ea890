"""What is asked of a guest. Every load checks every reply, and is bounded in count and time."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from bench.guest import Guest

ROUND_S_MAX = 5  # A slow guest gets fewer operations, and not a longer round.
REPLY_PATIENCE_S = 20


class Work(NamedTuple):
    operations: float
    latencies_s: Sequence[float] = ()
    instructions: int | None = None  # where the guest has counted them more closely
    note: str = ""


class Load:
    """Making one waits until the guest is ready for it."""

    rounds = 5
    warm_up_rounds = 1

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.opened = contextlib.ExitStack()

    def prepare(self) -> None:
        """Before each round, and not measured."""

    def run(self) -> Work:
        raise NotImplementedError

    def check(self) -> None:
        """After each round, and not measured."""
