"""A server's reply."""

import io
import json

from requests._body import Body
from requests._errors import HTTPError, RequestException
from requests._headers import read_headers, read_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_INTERIM_REPLIES_MAX = 10


def _read_status(connection: "Any") -> tuple[int, str]:
    line = read_line(connection)
    version, code, reason = (line.split(None, 2) + ["", "", ""])[:3]
    if not (version.startswith("HTTP/1.") and len(code) == 3 and code.isdigit()):
        raise RequestException(f"the reply is not HTTP: {line[:40]!r}")
    return int(code, 10), reason


class Response:
    def __init__(self, connection: "Any", method: str, url: str) -> None:
        for _ in range(_INTERIM_REPLIES_MAX + 1):
            self.status_code, self.reason = _read_status(connection)
            self.headers = read_headers(connection)
            if self.status_code >= 200:
                break
        else:
            raise RequestException("the server sends only interim replies")
        self.url = url
        self.ok = self.status_code < 400
        self.encoding = "utf-8"
        empty = method == "HEAD" or self.status_code in (204, 304)
        self._body = Body(connection, self.headers, empty)
        self._content: bytes | None = None
        self.raw: Any = self._body

    def _load(self) -> bytes:
        if self._content is None:
            self._content = self._body.read()
            self.raw = io.BytesIO(self._content)
        return self._content

    @property
    def content(self) -> bytes:
        return self._load()

    @property
    def text(self) -> str:
        return str(self.content, self.encoding)

    def json(self) -> "Any":
        return json.loads(self.content)

    def iter_content(self, chunk_size: int = 1024) -> "Iterator[bytes]":
        read = self._body.read_some if self._content is None else io.BytesIO(self._content).read
        while piece := read(chunk_size):
            yield piece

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
