"""Undoes a body's gzip or deflate, a piece at a time."""

from requests._errors import RequestException

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any

CODINGS = ("gzip", "x-gzip", "deflate")
_GZIP_MARK = b"\x1f\x8b"
_PIECE_BYTES = 4096


class Inflater:
    def __init__(self, read_some: "Callable[[int], Awaitable[bytes]]", coding: str) -> None:
        self._read_some = read_some
        self._coding = coding
        self._data = b""
        self._stream: Any = None

    async def _start_stream(self) -> bool:
        import zlib

        # gzip can have several members, and what follows the last is ignored.
        while len(self._data) < 2 and (more := await self._read_some(_PIECE_BYTES)):
            self._data += more
        data, is_gzip = self._data, self._coding != "deflate"
        if not data or (self._stream and not (is_gzip and data.startswith(_GZIP_MARK))):
            return False
        # Some servers leave zlib's header out of "deflate".
        has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2], "big") % 31 == 0
        self._stream = zlib.decompressobj(31 if is_gzip else 15 if has_header else -15)
        return True

    async def read_some(self, size: int) -> bytes:
        """Empty at the end."""
        import zlib

        while (self._stream and not self._stream.eof) or await self._start_stream():
            stream = self._stream
            try:
                piece: bytes = stream.decompress(self._data, size)
            except zlib.error:
                raise RequestException("the reply's compressed data is corrupt")
            self._data = stream.unused_data if stream.eof else stream.unconsumed_tail
            if piece:
                return piece
            if not stream.eof:
                self._data = await self._read_some(_PIECE_BYTES)
                if not self._data:
                    raise RequestException("the reply's compressed data is cut short")
        return b""
