"""Keeps a board of several cores moving on a host that has fewer to spare.

seL4's cores queue for one lock, and spin while they wait. When Linux has put the next in line
aside, all the others spin for whole time slices. Short slices get it back sooner.
"""

import ctypes
import os
import platform
import struct

SLICE_NS = 100_000  # the least that Linux allows; before 6.12 it takes no notice
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}


def ask_for_short_slices() -> None:
    """For this thread, and the processes that it starts. A refusal only costs speed."""
    if number := _SCHED_SETATTR.get(platform.machine()):
        attributes = struct.pack("IIQiI3Q", 48, os.SCHED_OTHER, 0, os.nice(0), 0, SLICE_NS, 0, 0)
        ctypes.CDLL(None).syscall(number, 0, attributes, 0)
