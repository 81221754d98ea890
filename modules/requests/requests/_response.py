"""A server's reply, as `requests` gives it."""

import io
import json

from lions._web.charsets import decode
from requests._blocking import at_once
from requests._errors import HTTPError
from requests._inflating import CODINGS, Inflater
from requests._reply import PIECE_BYTES, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


def _pieces(read: "Callable[[int], bytes]", size: int) -> "Iterator[bytes]":
    while piece := read(size):
        yield piece


def _inflated(read: "Callable[[int], bytes]", coding: str, size: int) -> "Iterator[bytes]":
    async def read_some(count: int) -> bytes:
        return read(count)

    inflater = Inflater(read_some, coding)
    return _pieces(lambda count: at_once(inflater.read_some(count)), size)


class Body(io.IOBase):
    """The body as a stream, still compressed if it was sent so."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply

    def read_some(self, size: int) -> bytes:
        try:
            piece: bytes = at_once(self._reply.read_some(size))
        except BaseException:
            self.close()
            raise
        return piece

    def read(self, size: int = -1) -> bytes:
        pieces = []
        while piece := self.read_some(PIECE_BYTES if size < 0 else size):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def readinto(self, buffer: "Any") -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readline(self) -> bytes:  # type: ignore[override]
        line = bytearray()
        while byte := self.read_some(1):
            line.extend(byte)
            if byte == b"\n":
                break
        return bytes(line)

    def close(self) -> None:
        self._reply.close()


class Response:
    def __init__(self, reply: Reply, url: str) -> None:
        self.status_code, self.reason, self.headers = reply.status, reply.reason, reply.headers
        self.url = url
        self.ok = self.status_code < 400
        self.encoding = reply.media_type.parameter("charset") or "utf-8"
        self._coding = reply.coding
        self._body = Body(reply)
        self._received: bytes | None = None
        self._inflated: bytes | None = None
        self.raw: Any = self._body

    def _load(self) -> bytes:
        if self._received is None:
            self._received = self._body.read()
            self.raw = io.BytesIO(self._received)
        return self._received

    @property
    def content(self) -> bytes:
        if self._coding not in CODINGS:
            return self._load()
        if self._inflated is None:
            read = io.BytesIO(self._load()).read
            self._inflated = b"".join(_inflated(read, self._coding, PIECE_BYTES))
        return self._inflated

    @property
    def text(self) -> str:
        return decode(self.content, self.encoding)

    def json(self) -> "Any":
        content = self.content
        # Plain UTF-8 is parsed in place, since a large reply may leave no room for a copy.
        is_plain = self.encoding.lower() == "utf-8" and content[:1] < b"\x80"
        try:
            return json.loads(content if is_plain else self.text)
        except ValueError:
            if self._coding in CODINGS or self._coding in ("", "identity"):
                raise
            raise ValueError(f"the reply is in {self._coding!r}, which cannot be decoded")

    def iter_content(self, chunk_size: int = 1024) -> "Iterator[bytes]":
        received = self._received
        read = self._body.read_some if received is None else io.BytesIO(received).read
        if self._coding in CODINGS:
            return _inflated(read, self._coding, chunk_size)
        return _pieces(read, chunk_size)

    def raise_for_status(self) -> None:
        if not self.ok:
            error = HTTPError(f"{self.status_code} {self.reason} for {self.url}")
            error.response = self
            raise error

    def close(self) -> None:
        self._body.close()

    def __enter__(self) -> "Response":
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Response [{self.status_code}]>"
