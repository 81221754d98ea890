"""An SPI mailbox as lib/spi_mailbox.h lays it out, for a test that plays one end of it."""

import ctypes

KEEP, NEXT = 1, 2
READS, CONTINUES, UNSELECTED = 4, 8, 16
OK, MALFORMED, BUS_TAKEN, FRAME_LOST, CUT_SHORT = range(5)
NO_SELECT = 0xFF
DATA_BYTES = 16384


class Mailbox(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint32) for name in ("posted", "answered", "hz", "bytes")),
        *((name, ctypes.c_uint16) for name in ("flags", "select")),
        ("error", ctypes.c_uint32),
        ("data", ctypes.c_uint8 * DATA_BYTES),
    )

    @property
    def is_pending(self):
        return self.posted & ~KEEP != self.answered

    @property
    def contents(self):
        return bytes(self.data[: self.bytes])

    def post(self, data, *, hz=1_000_000, flags=READS, select=0, keep=False):
        self.hz, self.bytes, self.flags, self.select = hz, len(data), flags, select
        self.data[: len(data)] = data
        self.posted = (self.answered & ~KEEP) + NEXT | keep

    def answer(self, data, error=OK):
        self.data[: len(data)] = data
        self.error, self.answered = error, self.posted & ~KEEP
