"""What MicroPython's `webrepl` needs beneath it: the password, and transfers of files.

Text frames are the terminal's. Binary frames hold requests, and the contents of files.
"""

import io
import struct
import sys
from hmac import compare_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

_REQUEST = "<2sBBQIH64s"  # "WA", kind, flags, offset, size, the name's length, and the name
_PUT, _GET, _VERSION = 1, 2, 3
_GET_FRAME_KIND, _SET_FRAME_KIND = 8, 9  # requests to a websocket's ioctl
_TEXT, _BINARY = 1, 2
_PIECE_BYTES = 1024
_PASSWORD_BYTES_MAX = 64

_password: bytes | None = None


def password(text: str) -> None:
    global _password
    if not isinstance(text, str):
        raise TypeError("WebREPL needs a password, as a str")
    if len(text.encode()) > _PASSWORD_BYTES_MAX:
        raise ValueError(f"a password has at most {_PASSWORD_BYTES_MAX} bytes")
    _password = text.encode()


class _webrepl(io.IOBase):
    """A stream for os.dupterm, over a websocket that does not block."""

    def __init__(self, websocket: "Any") -> None:
        self._websocket = websocket
        self._is_admitted = False
        self._keys = self._converse()
        websocket.write(b"Password: ")

    def readinto(self, buffer: bytearray) -> int | None:
        try:
            key = next(self._keys)
        except (StopIteration, EOFError):
            return 0
        if key is None:
            return None
        buffer[0] = key
        return 1

    def write(self, data: bytes) -> int:
        if not self._is_admitted:
            return len(data)
        end = min(len(data), _PIECE_BYTES)
        while _PIECE_BYTES - 4 < end < len(data) and data[end] & 0xC0 == 0x80:
            end -= 1  # A browser drops the connection if a frame holds half a character.
        self._websocket.write(data[:end])
        return end

    def close(self) -> None:
        self._keys.close()
        self._websocket.close()

    def _converse(self) -> "Generator[int | None]":
        """Yield each key, or None while the client has sent nothing more."""
        typed = b""
        while (key := (yield from self._receive(1))) not in b"\r\n":
            typed = typed[:_PASSWORD_BYTES_MAX] + key
        if _password is None or not compare_digest(typed, _password):
            self._websocket.write(b"\r\nAccess denied\r\n")
            return
        self._is_admitted = True
        self._websocket.write(b"\r\nWebREPL connected\r\n>>> ")
        while True:
            first = yield from self._receive(1)
            if self._websocket.ioctl(_GET_FRAME_KIND) == _TEXT:
                yield first[0]
            else:
                rest = yield from self._receive(struct.calcsize(_REQUEST) - 1)
                yield from self._serve(first + rest)

    def _receive(self, count: int) -> "Generator[None, None, bytes]":
        data = b""
        while len(data) < count:
            more = self._websocket.read(count - len(data))
            if more is None:
                yield None
            elif more:
                data += more
            else:
                raise EOFError
        return data

    def _send(self, data: bytes) -> None:
        self._websocket.ioctl(_SET_FRAME_KIND, _BINARY)
        try:
            self._websocket.write(data)
        finally:
            self._websocket.ioctl(_SET_FRAME_KIND, _TEXT)

    def _answer(self, status: int) -> None:
        self._send(struct.pack("<2sH", b"WB", status))

    def _serve(self, request: bytes) -> "Generator[None]":
        mark, kind, _, _, size, name_bytes, name = struct.unpack(_REQUEST, request)
        if mark != b"WA" or kind not in (_PUT, _GET, _VERSION):
            raise ValueError("the client sent something other than a request of WebREPL")
        if kind == _VERSION:
            self._send(bytes(sys.implementation.version[:3]))
            return
        try:
            file = open(name[:name_bytes].decode(), "wb" if kind == _PUT else "rb")  # noqa: SIM115
        except OSError as error:
            self._answer(error.errno or 1)
            return
        with file:
            self._answer(0)
            yield from self._store(file, size) if kind == _PUT else self._fetch(file)
        self._answer(0)

    def _store(self, file: "Any", size: int) -> "Generator[None]":
        while size > 0:
            size -= file.write((yield from self._receive(min(size, _PIECE_BYTES))))

    def _fetch(self, file: "Any") -> "Generator[None]":
        """The client asks for each piece with one byte, and an empty piece is the last."""
        while True:
            yield from self._receive(1)
            piece = file.read(_PIECE_BYTES)
            self._send(struct.pack("<H", len(piece)) + piece)
            if not piece:
                return
