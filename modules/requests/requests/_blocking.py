"""One request and its reply, on a blocking connection of their own."""

import socket

from requests._reply import Reply, read_reply
from requests._request import Request
from requests._url import Url

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def at_once(coroutine: "Any") -> "Any":
    """Run one that awaits only what blocks."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value
    raise TypeError("requests cannot await a body; use aiohttp")


class _Connection:
    may_be_kept = can_await = False

    def __init__(self, stream: "Any") -> None:
        self._stream = stream

    async def read(self, size: int) -> "Any":
        return self._stream.read(size)

    async def readline(self, size_max: int) -> "Any":
        return self._stream.readline(size_max)

    async def write(self, data: bytes) -> None:
        self._stream.write(data)

    def finish(self, keep: bool) -> None:
        self._stream.close()


def tls_context(verify: bool | str, cert: "Any" = None) -> "Any":
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if verify is True:
        context.load_default_certs()
    elif verify is False:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif verify and isinstance(verify, str):
        context.load_verify_locations(cafile=verify)
    else:
        raise ValueError("verify must be True, False or the path of a CA file")
    if cert:
        context.load_cert_chain(*(cert if isinstance(cert, (tuple, list)) else [cert]))
    return context


def _connect(url: Url, timeouts: "tuple[Any, ...]") -> "Any":
    addresses = socket.getaddrinfo(url.host, url.port, 0, socket.SOCK_STREAM)
    for address in addresses:
        connection = socket.socket(address[0], socket.SOCK_STREAM)
        try:
            connection.settimeout(timeouts[0])
            connection.connect(address[-1])
            connection.settimeout(timeouts[1])
            return connection
        except OSError:
            connection.close()
            if address is addresses[-1]:
                raise


def exchange(request: Request, timeout: "Any", verify: bool | str, cert: object) -> Reply:
    head, url = request.head(keep_alive=False), request.url
    context = tls_context(verify, cert) if url.scheme == "https" else None
    stream = _connect(url, timeout if isinstance(timeout, tuple) else (timeout, timeout))
    try:
        if context is not None:
            stream = context.wrap_socket(stream, server_hostname=url.host)
        connection = _Connection(stream)
        at_once(request.send(connection, head))
        reply: Reply = at_once(read_reply(connection, request.method))
        return reply
    except BaseException:
        stream.close()
        raise
