"""The connections of a session: those in use, and those that are kept for the next request."""

import asyncio
from time import ticks_diff, ticks_ms

from requests._blocking import tls_context

from aiohttp._connection import Connection, Deadline
from aiohttp._errors import ClientConnectionError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from requests._url import Url

    from aiohttp._session import ClientTimeout

_IDLE_MAX = 8  # Each holds a socket and, with TLS, some tens of KiB.


class TCPConnector:
    def __init__(
        self,
        *,
        ssl: object = True,
        limit: int = 100,
        keepalive_timeout: float = 15,
        force_close: bool = False,
    ) -> None:
        self.limit = limit
        self.force_close = force_close
        self.closed = False
        self._ssl = ssl
        self._keepalive_ms = keepalive_timeout * 1000
        self._contexts: dict[bool, Any] = {}
        self._busy: list[Connection] = []
        self._idle: list[Connection] = []  # the oldest first
        self._vacancy = asyncio.Event()

    def _context(self, ssl: object) -> "Any":
        """True leaves the choice to the connector, as in aiohttp."""
        chosen = self._ssl if ssl is True or ssl is None else ssl
        if hasattr(chosen, "wrap_socket"):
            return chosen
        if not (chosen is None or isinstance(chosen, bool)):
            raise TypeError("ssl must be True, False or an SSLContext")
        verify = chosen is not False
        if verify not in self._contexts:
            self._contexts[verify] = tls_context(verify)
        return self._contexts[verify]

    def _take_idle(self, key: object) -> Connection | None:
        now_ms = ticks_ms()
        for each in self._idle[::-1]:
            is_stale = ticks_diff(now_ms, each.idle_since_ms or 0) > self._keepalive_ms
            if is_stale or each.key == key:
                self._idle.remove(each)
                if not is_stale and each.is_silent():
                    return each
                each.close()
        return None

    async def _acquire(
        self, url: "Url", ssl: object, timeout: "ClientTimeout", deadline: Deadline, reuse: bool
    ) -> Connection:
        context = self._context(ssl) if url.scheme == "https" else None
        connecting = Deadline(timeout.connect, deadline)
        while self.limit and len(self._busy) >= self.limit:
            self._vacancy.clear()
            await connecting.wait(self._vacancy.wait)
        if self.closed:
            raise ClientConnectionError("the session is closed")
        key = (url.origin(), context)  # A connection has the identity of its context.
        kept = self._take_idle(key) if reuse else None
        connection = kept or Connection(key, self._take_back)
        connection.begin(deadline, timeout.sock_read)
        self._busy.append(connection)
        try:
            if not kept:
                await connection.connect(url, context, Deadline(timeout.sock_connect, connecting))
        except BaseException:
            connection.finish(False)
            raise
        return connection

    def _take_back(self, connection: Connection, keep: bool) -> None:
        if connection in self._busy:
            self._busy.remove(connection)
            self._vacancy.set()
        if keep and not (self.closed or self.force_close):
            connection.idle_since_ms = ticks_ms()
            self._idle.append(connection)
            if len(self._idle) > _IDLE_MAX:
                self._idle.pop(0).close()
        else:
            connection.close()

    async def close(self) -> None:
        self.closed = True
        for connection in self._busy + self._idle:
            connection.close()
        self._busy, self._idle = [], []
        self._vacancy.set()
