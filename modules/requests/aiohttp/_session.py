"""Sends requests over a connector's connections, and follows their redirects."""

from collections import namedtuple

from requests._errors import RequestException
from requests._headers import Headers
from requests._reply import Reply, read_reply
from requests._request import REDIRECTS_MAX, Request, is_redirect

from aiohttp import _errors
from aiohttp._connection import Deadline
from aiohttp._connector import TCPConnector
from aiohttp._response import ClientResponse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

_IDEMPOTENT = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE", "TRACE")
_DRAINED_BYTES_MAX = 4096  # of a redirect's body, to keep its connection

BasicAuth = namedtuple("BasicAuth", ("login", "password"), defaults=("",))


class ClientTimeout:
    """In seconds. None is no limit."""

    def __init__(
        self,
        total: float | None = None,
        connect: float | None = None,
        sock_read: float | None = None,
        sock_connect: float | None = None,
    ) -> None:
        self.total, self.connect = total, connect
        self.sock_read, self.sock_connect = sock_read, sock_connect


def _as_timeout(given: "Any", default: ClientTimeout) -> ClientTimeout:
    if given is None:
        return default
    return given if isinstance(given, ClientTimeout) else ClientTimeout(float(given))


class Pending:
    """A request that is sent by `await`, or by `async with`, which also closes the reply."""

    def __init__(self, sending: "Any") -> None:
        self._sending = sending

    def __await__(self) -> "Generator[Any, None, ClientResponse]":
        return (yield from self._sending)  # type: ignore[no-any-return]

    __iter__ = __await__  # which is what MicroPython's `await` calls

    # With these two, it can be a task, as in gather() and wait_for().
    def send(self, value: object) -> object:
        return self._sending.send(value)

    def throw(self, error: BaseException) -> object:
        return self._sending.throw(error)

    async def __aenter__(self) -> ClientResponse:
        response: ClientResponse = await self._sending
        self._response = response
        return response

    async def __aexit__(self, *details: object) -> None:
        self._response.close()


class ClientSession:
    def __init__(
        self,
        base_url: str | None = None,
        headers: object = None,
        version: object = None,
        *,
        connector: TCPConnector | None = None,
        connector_owner: bool = True,
        timeout: ClientTimeout | float | None = None,
        auth: tuple[object, object] | None = None,
        raise_for_status: bool = False,
        auto_decompress: bool = True,
    ) -> None:
        """`version` is for programs of micropython-lib's client. Every request is in HTTP/1.1."""
        self.headers = Headers(headers)
        self.connector = connector or TCPConnector()
        self.timeout = _as_timeout(timeout, ClientTimeout(total=300, sock_connect=30))
        self.auth = auth
        self.closed = False
        self._base_url = base_url
        self._owns_connector = connector_owner or connector is None
        self._raises = raise_for_status
        self._decompresses = auto_decompress

    def _whole_url(self, url: str) -> str:
        if not self._base_url or url.lower().startswith(("http://", "https://")):
            return url
        # Joined as text, so that a path from outside cannot name another host.
        return self._base_url.rstrip("/") + "/" + url.removeprefix("/") if url else self._base_url

    async def _exchange(
        self, request: Request, ssl: object, timeout: ClientTimeout, deadline: Deadline
    ) -> Reply:
        head = request.head(keep_alive=not self.connector.force_close)
        reuse = True
        while True:
            connection = await self.connector._acquire(request.url, ssl, timeout, deadline, reuse)
            try:
                await request.send(connection, head)
                return await read_reply(connection, request.method)
            except BaseException as error:
                connection.finish(False)
                # A server may close a kept connection just as a request sets out.
                was_stale = connection.idle_since_ms is not None and not connection.has_heard
                is_harmless = request.method in _IDEMPOTENT and request.is_whole()
                if not (was_stale and is_harmless and isinstance(error, _errors.ClientError)):
                    raise
                reuse = False

    async def _send(
        self,
        method: str,
        url: str,
        *,
        params: object = None,
        data: object = None,
        json: object = None,
        headers: object = None,
        auth: tuple[object, object] | None = None,
        allow_redirects: bool = True,
        max_redirects: int = REDIRECTS_MAX,
        timeout: ClientTimeout | float | None = None,
        ssl: object = True,
        raise_for_status: bool | None = None,
    ) -> ClientResponse:
        if self.closed:
            raise RuntimeError("Session is closed")
        fields = Headers(self.headers)
        for name, value in Headers(headers).items():
            fields[name] = value
        url = self._whole_url(str(url))
        request = Request(method, url, params, fields, auth or self.auth, data, json)
        limits = _as_timeout(timeout, self.timeout)
        deadline = Deadline(limits.total)
        history: list[ClientResponse] = []
        try:
            while True:
                reply = await self._exchange(request, ssl, limits, deadline)
                response = ClientResponse(
                    reply, request.method, str(request.url), self._decompresses
                )
                response.history = tuple(history)
                if not (allow_redirects and is_redirect(reply)):
                    break
                await _discard(reply)
                if len(history) >= max_redirects:
                    raise _errors.TooManyRedirects(f"more than {max_redirects} redirects")
                history.append(response)
                try:
                    request.follow(reply)
                except ValueError as error:  # The fault is the server's, not the caller's.
                    raise RequestException(f"a redirect is not valid: {error}") from None
        except RequestException as error:
            raise _errors.ClientResponseError(*error.args) from None
        if self._raises if raise_for_status is None else raise_for_status:
            response.raise_for_status()
        return response

    def request(self, method: str, url: str, **settings: "Any") -> Pending:
        return Pending(self._send(method, url, **settings))

    def get(self, url: str, **settings: "Any") -> Pending:
        return self.request("GET", url, **settings)

    def head(self, url: str, *, allow_redirects: bool = False, **settings: "Any") -> Pending:
        return self.request("HEAD", url, allow_redirects=allow_redirects, **settings)

    def post(self, url: str, **settings: "Any") -> Pending:
        return self.request("POST", url, **settings)

    def put(self, url: str, **settings: "Any") -> Pending:
        return self.request("PUT", url, **settings)

    def patch(self, url: str, **settings: "Any") -> Pending:
        return self.request("PATCH", url, **settings)

    def delete(self, url: str, **settings: "Any") -> Pending:
        return self.request("DELETE", url, **settings)

    def options(self, url: str, **settings: "Any") -> Pending:
        return self.request("OPTIONS", url, **settings)

    def ws_connect(self, url: str, **settings: "Any") -> None:
        raise NotImplementedError("for WebSockets, add micropython-lib's aiohttp to the app")

    async def close(self) -> None:
        self.closed = True
        if self._owns_connector:
            await self.connector.close()

    async def __aenter__(self) -> "ClientSession":
        return self

    async def __aexit__(self, *details: object) -> None:
        await self.close()


async def _discard(reply: Reply) -> None:
    try:
        if reply.length is not None and reply.length <= _DRAINED_BYTES_MAX:
            while await reply.read_some(_DRAINED_BYTES_MAX):
                pass
    finally:
        reply.close()
