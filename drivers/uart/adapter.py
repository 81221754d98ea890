"""A serial adapter of the host, as the end of a port's cable. It follows the board's settings."""

import fcntl
import os
import struct
import termios
import time

from lionpy.messages import UserError, say

from .ends import Terminal
from .port_view import Line, PortView

# Linux's termios2, which takes any baud rate: four sets of flags, a discipline, keys, two speeds.
TERMIOS2 = struct.Struct("4IB19s2I")
SET_AFTER_OUTPUT, ANY_RATE = 0x402C542C, 0o10000
START_BREAK, END_BREAK = 0x5427, 0x5428

SIZES = {5: termios.CS5, 6: termios.CS6, 7: termios.CS7, 8: termios.CS8}
PARITIES = {"N": 0, "E": termios.PARENB, "O": termios.PARENB | termios.PARODD}
RETURN_EACH_BYTE = bytes(index == termios.VMIN for index in range(19))
UNTIL_OPENED = Line(115200, 0, 0, 8, 0, 1, 0, 0, 0)

USB_DELAY_S = 0.02  # An FTDI chip keeps what it has received for up to 16 ms.
BURST_BYTES_MAX = 512  # so that a line that is never silent is still heard


class Adapter(Terminal):
    follows_every_s = 0.02

    def __init__(self, path: str) -> None:
        try:
            file = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        except OSError as error:
            hint = "; join the group that owns it" if isinstance(error, PermissionError) else ""
            raise UserError(f"cannot open {path}: {error.strerror}{hint}") from None
        if not os.isatty(file):
            raise UserError(f"{path} is not a serial device")
        super().__init__(file, path)
        self._breaks_sent = 0
        self._set_line(UNTIL_OPENED)

    def _set_line(self, line: Line) -> None:
        self._line = line
        control = termios.CREAD | termios.CLOCAL | getattr(termios, f"B{line.baud}", ANY_RATE)
        control |= SIZES[line.bits] | PARITIES[line.parity_letter]
        control |= termios.CSTOPB if line.stop_bits == 2 else 0
        control |= termios.CRTSCTS if line.flow else 0
        raw = TERMIOS2.pack(termios.IGNBRK, 0, control, 0, 0, RETURN_EACH_BYTE, *[line.baud] * 2)
        fcntl.ioctl(self.file, SET_AFTER_OUTPUT, raw)

    def _send_break(self) -> None:
        fcntl.ioctl(self.file, START_BREAK)  # which waits for the output before it
        time.sleep(2 * self._line.character_s)
        fcntl.ioctl(self.file, END_BREAK)

    def follow(self, view: PortView) -> None:
        breaks_before, self._breaks_sent = self._breaks_sent, view.number("breaks_sent")
        try:
            if (line := view.line()) and line != self._line:
                self._set_line(line)
            if self._breaks_sent > breaks_before:
                self._send_break()
        except OSError as error:
            say(f"{self.name} cannot follow the board's port at {self._line}: {error.strerror}")

    def receive(self) -> bytes:
        """A frame comes in pieces, so it waits for a silence that the adapter cannot have made."""
        burst = b""
        try:
            burst = more = self._read_some(None)
            while more and len(burst) < BURST_BYTES_MAX:
                more = self._read_some(USB_DELAY_S + 2 * self._line.character_s)
                burst += more
        except OSError:
            pass
        if not burst:
            say(f"{self.name} has gone, so its serial port now leads nowhere")
        return burst

    def _write_some(self, data: bytes, patience_s: float) -> int:
        try:
            return super()._write_some(data, patience_s)
        except OSError:  # `receive` says that it has gone.
            return 0
