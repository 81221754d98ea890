"""The far end of one of an emulated board's serial ports, as a test sees it."""

import os
import select
import time
from collections.abc import Callable
from typing import Self

__tracebackhide__ = True


class SerialPort:
    """`path` is its pty, for pyserial or another program. Each wait fails after `timeout`."""

    def __init__(self, path: str, timeout: float, failure: Callable[[str], Exception]) -> None:
        self.path, self.timeout = path, timeout
        self._failure = failure
        self._file = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        self._unread = bytearray()

    def _wait(self, *, to_write: bool, deadline: float, what: str) -> bool:
        """Return whether it can be written. It reads meanwhile, so that an echo cannot jam it."""
        patience = max(0.0, deadline - time.monotonic())
        writers = [self._file] if to_write else []
        readable, writable, _ = select.select([self._file], writers, [], patience)
        try:
            data = os.read(self._file, 65536) if readable else b""
        except OSError:  # The run has ended.
            data = b""
        self._unread += data
        if not data and (readable or not writable):
            raise self._failure(f"{what}; it has sent {bytes(self._unread[-200:])!r}")
        return bool(writable)

    def write(self, data: bytes | str) -> None:
        """Send the board these bytes. Up to 2,048 arrive together, with no gap."""
        left = data.encode() if isinstance(data, str) else bytes(data)
        while left:
            deadline = time.monotonic() + self.timeout
            if self._wait(to_write=True, deadline=deadline, what="the port takes no more input"):
                left = left[os.write(self._file, left) :]

    def _take(self, length: Callable[[], int], what: str, timeout: float | None) -> bytes:
        deadline = time.monotonic() + (self.timeout if timeout is None else timeout)
        while (count := length()) < 0:
            self._wait(to_write=False, deadline=deadline, what=f"the port did not send {what}")
        data = bytes(self._unread[:count])
        del self._unread[:count]
        return data

    def read(self, count: int, timeout: float | None = None) -> bytes:
        """Wait for exactly that many bytes from the board."""
        return self._take(
            lambda: count if len(self._unread) >= count else -1, f"{count} bytes", timeout
        )

    def read_until(self, ending: bytes, timeout: float | None = None) -> bytes:
        """Wait for these bytes, and return all up to them and with them."""

        def length() -> int:
            place = self._unread.find(ending)
            return place + len(ending) if place >= 0 else -1

        return self._take(length, repr(ending), timeout)

    def readline(self, timeout: float | None = None) -> bytes:
        return self.read_until(b"\n", timeout)

    def close(self) -> None:
        os.close(self._file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
