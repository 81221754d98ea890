"""What the tests of CAN share."""

import cffi

from lionpy.headers import Header

HEADER = Header("lib/can_link.h")
EXTENDED, REMOTE = 0x8000_0000, 0x4000_0000  # as in linux/can.h
SENT, WITHDRAWN, FAILED, REFUSED = range(4)
BOTH_BUSES = """can = [
    { bus = 1, receive = ["all"], send = ["all"] },
    { bus = 2, receive = ["all"], send = ["all"] },
]"""

# For the board: two open buses, and a received frame as a tuple.
TWO_CARDS = """
from machine import CAN

def open_both():
    global one, two
    one, two = CAN(1, 500_000), CAN(2, 500_000)
    one.set_filters(None)
    two.set_filters(None)

def plain(frame):
    return frame and (frame[0], bytes(frame[1]), frame[2])

def heard(can, count):
    return [plain(can.recv(timeout_ms=90_000)) for _ in range(count)]

def until(condition):
    while not condition():
        time.sleep_ms(5)
"""


def clear_bus(run):
    """With both cards closed. No earlier frame is then on its way, and the host has none unread."""
    run.set("can1", "000#")
    while run.get("can1") + run.get("can2"):
        pass


def region_as(memory, name, role):
    """One of the structures of lib/can.h or lib/can_link.h, for a test that plays one end of it."""
    ffi = cffi.FFI()
    ffi.cdef("\n".join(HEADER.definitions(f"struct can_{role}")))
    return ffi.from_buffer(f"struct can_{role} *", memory[f"{name}.{role}"])


def fields_of(identifier, data):
    return {"id": identifier, "length": len(data), "data": list(data.ljust(8, b"\0"))}


def frame_in(place):
    return place.id, bytes(place.data)[: place.length]
