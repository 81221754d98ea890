"""A server's reply, as `aiohttp` gives it."""

import json

from requests._errors import RequestException
from requests._inflating import CODINGS, Inflater
from requests._reply import PIECE_BYTES, Reply

from aiohttp._errors import ClientConnectionError, ClientPayloadError, ClientResponseError
from lions._web.charsets import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LINE_BYTES_MAX = 64 * 1024


class _Pieces:
    def __init__(self, read: "Any", *arguments: int) -> None:
        self._read, self._arguments = read, arguments

    def __aiter__(self) -> "_Pieces":
        return self

    async def __anext__(self) -> bytes:
        piece: bytes = await self._read(*self._arguments)
        if not piece:
            raise StopAsyncIteration
        return piece


class StreamReader:
    """The body. What a cancelled read had received stays for the next."""

    def __init__(self, reply: Reply, decompress: bool) -> None:
        self._reply = reply
        is_coded = decompress and reply.coding in CODINGS
        self._source = Inflater(reply.read_some, reply.coding) if is_coded else reply
        self._held: list[bytes] = []
        self._has_ended = False

    async def _receive(self, size: int) -> bytes:
        try:
            piece = await self._source.read_some(size)
        except RequestException as error:
            self._reply.close()
            raise ClientPayloadError(*error.args) from None
        if piece:
            self._held.append(piece)
        elif self._source is self._reply and not self._reply.is_complete:
            raise ClientConnectionError("the reply was closed before its end")
        self._has_ended = not piece
        return piece

    def _take(self, size: int | None) -> bytes:
        data = self._held[0] if len(self._held) == 1 else b"".join(self._held)
        if size is None or size >= len(data):
            self._held = []
            return data
        self._held = [data[size:]]
        return data[:size]

    def at_eof(self) -> bool:
        is_spent = self._source is self._reply and self._reply.is_complete
        return not self._held and (self._has_ended or is_spent)

    async def read(self, n: int = -1) -> bytes:
        """Up to `n` bytes, as soon as there are any; or with -1, all the rest."""
        if n < 0:
            while await self._receive(PIECE_BYTES):
                pass
        elif n and not self._held:
            await self._receive(n)
        return self._take(n if n >= 0 else None)

    async def readany(self) -> bytes:
        return await self.read(PIECE_BYTES)

    async def readexactly(self, n: int) -> bytes:
        missing = n - sum(map(len, self._held))
        while missing > 0:
            if not (piece := await self._receive(missing)):
                raise EOFError(f"the body ended {missing} bytes early")
            missing -= len(piece)
        return self._take(n)

    async def readline(self) -> bytes:
        index = size = 0
        while size <= _LINE_BYTES_MAX:
            if index == len(self._held) and not await self._receive(1024):
                return self._take(None)
            if end := self._held[index].find(b"\n") + 1:
                return self._take(size + end)
            size, index = size + len(self._held[index]), index + 1
        raise ValueError(f"a line of the body is over {_LINE_BYTES_MAX} bytes")

    def iter_chunked(self, n: int) -> _Pieces:
        return _Pieces(self.read, n)

    def iter_any(self) -> _Pieces:
        return _Pieces(self.readany)

    def __aiter__(self) -> _Pieces:
        return _Pieces(self.readline)


class ClientResponse:
    def __init__(self, reply: Reply, method: str, url: str, decompress: bool) -> None:
        self.status, self.reason, self.headers = reply.status, reply.reason, reply.headers
        self.method, self.url = method, url
        self.ok = self.status < 400
        self.content_type = reply.media_type.value or "application/octet-stream"
        self.charset = reply.media_type.parameter("charset")
        self.content_length = reply.length
        self.content = StreamReader(reply, decompress)
        self.history: tuple[ClientResponse, ...] = ()
        self._reply = reply
        self._body: bytes | None = None

    async def read(self, size: int = -1) -> bytes:
        """The whole body. A `size` is micropython-lib's, and reads the next part."""
        if size >= 0:
            return await self.content.read(size)
        if self._body is None:
            try:
                self._body = await self.content.read()
            finally:
                self.close()
        return self._body

    async def text(self, encoding: str | None = None, errors: str = "strict") -> str:
        body = await self.read()
        return body.decode(encoding, errors) if encoding else decode(body, self.charset or "utf-8")

    async def json(
        self, *, loads: "Callable[[Any], Any]" = json.loads, content_type: str | None = None
    ) -> "Any":
        """None for an empty body. The reply's type is not checked."""
        body = await self.read()
        is_plain = (self.charset or "utf-8").lower() == "utf-8" and body[:1] < b"\x80"
        return loads(body if is_plain else await self.text()) if body else None

    def raise_for_status(self) -> None:
        if not self.ok:
            self.close()
            error = ClientResponseError(f"{self.status} {self.reason} for {self.url}")
            error.status, error.message, error.headers = self.status, self.reason, self.headers
            raise error

    def close(self) -> None:
        """A connection is used again only if the body was read to its end."""
        self._reply.close()

    release = close

    async def __aenter__(self) -> "ClientResponse":
        return self

    async def __aexit__(self, *details: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<ClientResponse({self.url}) [{self.status} {self.reason}]>"
