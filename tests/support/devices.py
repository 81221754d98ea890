"""What the tests of I2C, pins and displays share."""

import struct
import zlib

from lionpy.run.panel import ask_board
from lionpy.testing.serial_port import SerialPort
from tests.support.harness import PATIENCE_S, Run

EVK = ["--board", "imx8mp_evk"]
VIRT = ["--board", "qemu_virt_aarch64"]  # or, by conftest.py, a --board with the same devices

# For the board: the errno or the kind of what a call raises.
FAILURE_OF = """
import asyncio, errno, machine, time

def failure_of(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except OSError as error:
        return errno.errorcode[error.errno]
    except Exception as error:
        return type(error).__name__
"""


class Bench(Run):
    """A running board whose inputs can be set."""

    def set(self, name, value):
        ask_board(self.process.pid, "set", name, str(value))

    def get(self, name):
        return ask_board(self.process.pid, "get", name)

    def uart(self, port=1):
        """The far end of a serial port. Close it after use."""
        path = ask_board(self.process.pid, "uart", str(port))
        return SerialPort(path, PATIENCE_S, AssertionError)

    def fresh(self, code=""):
        self.enter_raw_repl().soft_reset()
        self.execute(FAILURE_OF + code)
        return self

    def screen(self, path):
        ask_board(self.process.pid, "screenshot", str(path))
        return Picture(path.read_bytes())


def _paeth(left, above, corner):
    guess = left + above - corner
    return min((left, above, corner), key=lambda value: abs(guess - value))


class Picture:
    """An RGB PNG, as QEMU writes it."""

    def __init__(self, data):
        self.size = struct.unpack_from(">II", data, 16)
        packed, place = b"", 8
        while place < len(data):
            length, kind = struct.unpack_from(">I4s", data, place)
            packed += data[place + 8 : place + 8 + length] if kind == b"IDAT" else b""
            place += 12 + length
        self._filtered = zlib.decompress(packed)

    def pixel(self, x, y):
        above = bytes(3 * (x + 2))
        for start in range(0, (y + 1) * (stride := 1 + 3 * self.size[0]), stride):
            kind, row = self._filtered[start], bytearray(3)
            for index, byte in enumerate(self._filtered[start + 1 : start + 4 + 3 * x]):
                left, up, corner = row[index], above[index + 3], above[index]
                guess = (
                    _paeth(left, up, corner) if kind == 4 else (0, left, up, (left + up) // 2)[kind]
                )
                row.append((byte + guess) % 256)
            above = row
        return tuple(above[-3:])
