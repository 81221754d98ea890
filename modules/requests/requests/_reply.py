"""Reads a reply from a connection, for `requests` and `aiohttp`: see _request.py."""

from lions._web.parameters import Header
from requests._errors import RequestException
from requests._headers import Headers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LINE_BYTES_MAX = 8192
FIELDS_MAX = 100
PIECE_BYTES = 16 * 1024
_INTERIM_REPLIES_MAX = 10


async def _read_line(connection: "Any") -> str:
    line: bytes = await connection.readline(LINE_BYTES_MAX)
    if len(line) == LINE_BYTES_MAX and not line.endswith(b"\n"):
        raise RequestException(f"a line of the reply is over {LINE_BYTES_MAX} bytes")
    if not line.endswith(b"\n"):
        raise RequestException("the reply was cut short")
    try:
        return line.decode().rstrip()
    except UnicodeError:
        return line.decode("latin-1").rstrip()  # as older servers send


async def _read_headers(connection: "Any") -> Headers:
    headers = Headers()
    for _ in range(FIELDS_MAX + 1):
        line = await _read_line(connection)
        if not line:
            return headers
        name, _colon, value = line.partition(":")
        earlier = headers[name] + ", " if name in headers else ""
        headers[name] = earlier + value.strip()
    raise RequestException(f"the reply has over {FIELDS_MAX} headers")


def _length(text: str, base: int) -> int:
    if not 0 < len(text) < 100 or text.lower().strip("0123456789abcdef"[:base]):
        raise RequestException(f"the reply gives {text[:40]!r} as a length")
    return int(text, base)


async def read_reply(connection: "Any", method: str) -> "Reply":
    """As far as the start of the body."""
    for _ in range(_INTERIM_REPLIES_MAX + 1):
        line = await _read_line(connection)
        version, code, reason = (line.split(None, 2) + ["", "", ""])[:3]
        if not (version.startswith("HTTP/1.") and len(code) == 3 and not code.strip("0123456789")):
            raise RequestException(f"the reply is not HTTP: {line[:40]!r}")
        headers = await _read_headers(connection)
        if (status := int(code, 10)) >= 200:
            return Reply(connection, method, version, status, reason, headers)
    raise RequestException("the server sends only interim replies")


class Reply:
    """It gives the connection up at the body's end, or when a read fails.

    A read that is cancelled loses nothing.
    """

    def __init__(
        self,
        connection: "Any",
        method: str,
        version: str,
        status: int,
        reason: str,
        headers: Headers,
    ) -> None:
        self.status, self.reason, self.headers = status, reason, headers
        self.media_type = Header(headers.get("Content-Type", "").encode())
        self.coding = headers.get("Content-Encoding", "").lower()
        self._connection = connection
        is_empty = method == "HEAD" or status in (204, 304)
        self._chunked = not is_empty and "chunked" in headers.get("Transfer-Encoding", "").lower()
        self._in_chunk = False
        self._left: int | None = None  # of the body or the chunk; None is until the server closes
        if is_empty or self._chunked:
            self._left = 0
        elif "Content-Length" in headers:
            self._left = _length(headers["Content-Length"], 10)
        self.length = None if self._chunked else self._left
        self._may_keep = (
            connection.may_be_kept
            and version == "HTTP/1.1"
            and self._left is not None
            and "close" not in headers.get("Connection", "").lower()
            # With both, something on the way may have disagreed about where the body ends.
            and not ("Transfer-Encoding" in headers and "Content-Length" in headers)
        )
        self.is_complete = False
        if self.length == 0:
            self._complete()

    def _complete(self) -> None:
        connection, self._connection = self._connection, None
        self.is_complete = True
        connection.finish(self._may_keep)

    async def _start_chunk(self) -> None:
        if self._in_chunk and await _read_line(self._connection):
            raise RequestException("a chunk of the reply is longer than it said")
        self._in_chunk = False
        self._left = _length((await _read_line(self._connection)).partition(";")[0].strip(), 16)
        self._in_chunk = self._left > 0
        self._chunked = self._in_chunk

    async def _receive(self, size: int) -> bytes:
        if self._chunked and self._left == 0:
            await self._start_chunk()
        if self._left == 0:  # That was the last chunk, which trailers follow.
            if self._may_keep:
                await _read_headers(self._connection)
            self._complete()
            return b""
        piece: bytes = await self._connection.read(min(size, self._left or size))
        if self._left is not None:
            if not piece:
                raise RequestException("the reply was cut short")
            self._left -= len(piece)
        if not piece or (self._left == 0 and not self._chunked):
            self._complete()
        return piece

    async def read_some(self, size: int) -> bytes:
        """Never waits for a further chunk once it has data. Empty at the end."""
        if self._connection is None or size <= 0:
            return b""
        try:
            return await self._receive(min(size, PIECE_BYTES))
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        if self._connection is not None:
            connection, self._connection = self._connection, None
            connection.finish(False)
