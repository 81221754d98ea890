"""A request, and where its redirects lead. `requests` and `aiohttp` both send these.

This and _reply.py await a connection, which has `read`, `readline`, `write`, `finish`,
`may_be_kept` and `can_await`. A blocking one never suspends them, so they need no event loop.
"""

import binascii
from json import dumps

from requests._errors import RequestException
from requests._headers import Headers
from requests._url import Url, encode_form, to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from requests._reply import Reply

REDIRECTS_MAX = 10
_REDIRECT_CODES = (301, 302, 303, 307, 308)
_FILE_PIECE_BYTES = 4096
_JOINED_BYTES_MAX = 4096  # A body this short shares the head's packets.


def _token(text: str) -> bytes:
    if not text or any(not " " < character <= "~" or character == ":" for character in text):
        raise ValueError(f"{text!r} is not valid as a method or a header's name")
    return text.encode()


def _encode_body(data: object, json: object, headers: Headers) -> object:
    if json is not None:
        if data is not None:
            raise ValueError("give data or json, not both")
        headers.setdefault("Content-Type", "application/json")
        data = dumps(json, allow_nan=False)
    elif isinstance(data, dict) or (isinstance(data, list) and data and type(data[0]) is tuple):
        headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
        data = encode_form(data)
    return data.encode() if isinstance(data, str) else data


def basic_authorization(user: object, password: object) -> bytes:
    login = to_bytes(user) + b":" + to_bytes(password)
    return b"Basic " + binascii.b2a_base64(login, newline=False)


class Request:
    def __init__(
        self,
        method: str,
        url: str,
        params: object,
        headers: object,
        auth: "Any",
        data: object,
        json: object,
    ) -> None:
        self.method, self.url, self.headers = method.upper(), Url(url), Headers(headers)
        if params:
            self.url.add_query(params)
        if login := auth or self.url.auth:
            self.headers["Authorization"] = basic_authorization(*login)
        self.body: Any = _encode_body(data, json, self.headers)
        self._sent_bytes = 0

    def is_whole(self) -> bool:
        """Whether the body is in memory, so that it has a length and can be sent again."""
        return self.body is None or isinstance(self.body, (bytes, bytearray, memoryview))

    def _is_chunked(self) -> bool:
        return not self.is_whole() and "Content-Length" not in self.headers

    def head(self, keep_alive: bool) -> bytes:
        headers = Headers(self.headers)
        headers.setdefault("Host", self.url.authority)
        headers.setdefault("User-Agent", "lionpy")
        if not keep_alive:
            headers.setdefault("Connection", "close")
        if self._is_chunked():
            headers["Transfer-Encoding"] = "chunked"
        elif self.is_whole() and (self.body is not None or self.method in ("POST", "PUT", "PATCH")):
            headers["Content-Length"] = len(self.body or b"")
        lines = [_token(self.method) + f" {self.url.target()} HTTP/1.1".encode()]
        for name, value in headers.items():
            if value is not None:
                encoded = to_bytes(value)
                if any(forbidden in encoded for forbidden in (b"\r", b"\n", b"\0")):
                    raise ValueError(f"the header {name!r} has a line break or a null in its value")
                lines.append(_token(name) + b": " + encoded)
        return b"\r\n".join(lines) + b"\r\n\r\n"

    async def send(self, connection: "Any", head: bytes) -> None:
        body = self.body
        if self.is_whole() and len(body or b"") <= _JOINED_BYTES_MAX:
            await connection.write(head + bytes(body or b""))
            return
        await connection.write(head)
        if self.is_whole():
            await connection.write(body)
            return
        await self._send_stream(connection)
        if self._is_chunked():
            await connection.write(b"0\r\n\r\n")
        else:
            self._check_length(connection, ended=True)

    async def _send_stream(self, connection: "Any") -> None:
        body = self.body
        if hasattr(body, "read"):
            while True:
                piece = body.read(_FILE_PIECE_BYTES)
                if hasattr(piece, "send"):  # a coroutine, as from a file of lions.fs
                    piece = await piece
                if not piece:
                    return
                await self._send_piece(connection, piece)
        elif hasattr(body, "__aiter__") and connection.can_await:
            async for piece in body:
                await self._send_piece(connection, piece)
        else:
            for piece in body:
                await self._send_piece(connection, piece)

    async def _send_piece(self, connection: "Any", piece: "Any") -> None:
        if piece:  # An empty chunk would end the body.
            data = piece.encode() if isinstance(piece, str) else piece
            if self._is_chunked():
                data = f"{len(data):x}\r\n".encode() + data + b"\r\n"
            else:
                self._sent_bytes += len(data)
                self._check_length(connection, ended=False)
            await connection.write(data)

    def _check_length(self, connection: "Any", ended: bool) -> None:
        """On a connection that is kept, the server would take the excess for the next request."""
        if connection.may_be_kept:
            left = int(self.headers["Content-Length"]) - self._sent_bytes
            if left < 0 or (ended and left):
                raise ValueError("the body is not as long as its Content-Length says")

    def follow(self, reply: "Reply") -> None:
        """Become the request that a redirect asks for."""
        previous, self.url = self.url, Url(self.url.join(reply.headers["Location"]))
        if self.url.origin() != previous.origin():
            self.headers.discard("Authorization", "Proxy-Authorization", "Cookie", "Host")
        code, method = reply.status, self.method
        if (code == 303 and method != "HEAD") or (code in (301, 302) and method == "POST"):
            self.method, self.body = "GET", None
            self.headers.discard("Content-Type", "Content-Length", "Transfer-Encoding")
        elif not self.is_whole():
            raise RequestException(f"a streamed body cannot be sent again, to {self.url}")


def is_redirect(reply: "Reply") -> bool:
    return reply.status in _REDIRECT_CODES and "Location" in reply.headers
