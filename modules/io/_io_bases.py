"""The base classes of streams that are written in Python. `io` loads them when one is first used.

CPython's are in C, and its copy of them in Python needs file descriptors.
"""

import abc
import errno
import io

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, NoReturn, Self

# The requests that MicroPython's C code makes of a stream.
_FLUSH = 1
_CLOSE = 4


def _unsupported(name: str) -> "NoReturn":
    raise io.UnsupportedOperation(name)


class _Stream(io.IOBase, metaclass=abc.ABCMeta):
    _is_closed = False

    def __init__(self) -> None:
        pass

    @property
    def closed(self) -> bool:
        return self._is_closed

    def close(self) -> None:
        if not self._is_closed:
            try:
                self.flush()
            finally:
                self._is_closed = True

    def _checkClosed(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file.")

    def flush(self) -> None:
        if self._is_closed:
            raise ValueError("I/O operation on closed file.")

    def ioctl(self, request: int, argument: int) -> int:
        if request == _FLUSH:
            self.flush()
        elif request == _CLOSE:
            self.close()
        else:
            return -errno.EINVAL
        return 0

    def readable(self) -> bool:
        return False

    def writable(self) -> bool:
        return False

    def seekable(self) -> bool:
        return False

    def isatty(self) -> bool:
        self._checkClosed()
        return False

    def fileno(self) -> int:
        _unsupported("fileno")

    def seek(self, offset: int, whence: int = 0) -> int:
        _unsupported("seek")

    def tell(self) -> int:
        return self.seek(0, 1)

    def truncate(self, size: int | None = None) -> int:
        _unsupported("truncate")

    def read(self, size: int | None = -1) -> "Any":
        _unsupported("read")

    def write(self, data: "Any") -> int:
        _unsupported("write")

    def readline(self, size: int | None = -1) -> "Any":
        line = bytearray()
        while len(line) != size and (byte := self.read(1)):
            line += byte
            if byte == b"\n":
                break
        return bytes(line)

    def readlines(self, hint: int | None = -1) -> "list[Any]":
        lines, total = [], 0
        for line in self:
            lines.append(line)
            total += len(line)
            if hint and 0 < hint < total:
                break
        return lines

    def writelines(self, lines: "Iterable[Any]") -> None:
        self._checkClosed()
        for line in lines:
            self.write(line)

    def __iter__(self) -> "Self":
        self._checkClosed()
        return self

    def __next__(self) -> "Any":
        if line := self.readline():
            return line
        raise StopIteration

    def __enter__(self) -> "Self":
        self._checkClosed()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RawIOBase(_Stream):
    def readinto(self, buffer: "Any") -> int | None:
        raise NotImplementedError

    def read(self, size: int | None = -1) -> bytes | None:
        if size is None or size < 0:
            return self.readall()
        buffer = bytearray(size)
        count = self.readinto(buffer)
        return None if count is None else bytes(memoryview(buffer)[:count])

    def readall(self) -> bytes | None:
        parts = []
        while part := self.read(io.DEFAULT_BUFFER_SIZE):
            parts.append(part)
        return b"".join(parts) if parts else part


def _fill(buffer: "Any", data: bytes) -> int:
    memoryview(buffer)[: len(data)] = data
    return len(data)


class BufferedIOBase(_Stream):
    def read1(self, size: int = -1) -> "Any":
        _unsupported("read1")

    def readinto(self, buffer: "Any") -> int:
        return _fill(buffer, self.read(len(buffer)))

    def readinto1(self, buffer: "Any") -> int:
        return _fill(buffer, self.read1(len(buffer)))

    def detach(self) -> "Any":
        _unsupported("detach")


class TextIOBase(_Stream):
    encoding = errors = newlines = None

    def readline(self, size: int | None = -1) -> "Any":
        _unsupported("readline")

    def detach(self) -> "Any":
        _unsupported("detach")


RawIOBase.register(io.FileIO)
for _kind in (io.FileIO, io.BytesIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom):
    BufferedIOBase.register(_kind)
TextIOBase.register(io.StringIO)
TextIOBase.register(io.TextIOWrapper)
