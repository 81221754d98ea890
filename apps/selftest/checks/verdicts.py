"""A check returns what it saw if the device has passed. Otherwise it raises an exception."""

import time
from collections import namedtuple
from collections.abc import Callable

Order = namedtuple("Order", ("device", "number", "patience_s", "boot_time"))


class Verdict(Exception):
    word = "failed"


class Failed(Verdict):
    pass


class Absent(Verdict):
    word = "absent"


class NeedsJumper(Verdict):
    word = "needs a jumper"


def comes_true(condition: Callable[[], object], within_s: float) -> bool:
    deadline = time.ticks_add(time.ticks_ms(), int(within_s * 1000))
    while True:
        is_late = time.ticks_diff(time.ticks_ms(), deadline) > 0
        if condition():
            return True
        if is_late:
            return False
        time.sleep_ms(10)
