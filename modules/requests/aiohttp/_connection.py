"""A connection that other tasks run beside. requests/_request.py says what it must offer."""

import asyncio
import errno
import socket
from time import ticks_diff, ticks_ms

import _lions_net
import _tls

from aiohttp import _errors
from lions._wait import readable, writable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from requests._url import Url

_RECEIVE_BYTES = 16 * 1024


class Deadline:
    def __init__(self, seconds: float | None, outer: "Deadline | None" = None) -> None:
        self._start_ms = ticks_ms()
        self._seconds = seconds
        self._outer = outer

    def left_s(self) -> float | None:
        """None for no limit. Raises once it has passed."""
        left_s = self._outer.left_s() if self._outer else None
        if self._seconds:
            own_s = self._seconds - ticks_diff(ticks_ms(), self._start_ms) / 1000
            if own_s <= 0:
                raise asyncio.TimeoutError
            return own_s if left_s is None else min(own_s, left_s)
        return left_s

    async def wait(self, begin: "Callable[..., Any]", *arguments: object) -> None:
        left_s = self.left_s()
        waiting = begin(*arguments)
        await (waiting if left_s is None else asyncio.wait_for(waiting, left_s))


def _translated(error: OSError, otherwise: "Any") -> "Any":
    if isinstance(error, _tls.SSLCertVerificationError):
        return _errors.ClientConnectorCertificateError(*error.args)
    is_in_handshake = isinstance(error, _tls.SSLError) and otherwise is not _errors.ClientOSError
    return (_errors.ClientSSLError if is_in_handshake else otherwise)(*error.args)


def _unless_it_would_wait(call: "Any", argument: object) -> "Any":
    """None if it would, which a socket says in one way and TLS in another."""
    try:
        return call(argument)
    except OSError as error:
        if error.errno != errno.EAGAIN:
            raise
        return None


class Connection:
    may_be_kept = can_await = True

    def __init__(self, key: object, on_finish: "Callable[[Connection, bool], None]") -> None:
        self.key = key
        self.has_heard = False  # any of the reply to this request
        self.idle_since_ms: int | None = None  # None if it is new
        self._on_finish = on_finish
        self._socket: Any = None
        self._buffer, self._offset = b"", 0
        self._deadline = Deadline(None)
        self._patience_s: float | None = None
        self._connecting: Deadline | None = None  # until the handshake is over

    def begin(self, deadline: Deadline, patience_s: float | None) -> None:
        self._deadline, self._patience_s, self.has_heard = deadline, patience_s, False

    async def connect(self, url: "Url", context: "Any", deadline: Deadline) -> None:
        """Any handshake happens in the first write."""
        self._connecting = deadline
        try:
            lookup = _lions_net.Lookup(url.host)
            await deadline.wait(readable, lookup)
            address = socket.getaddrinfo(lookup.result(), url.port, 0, socket.SOCK_STREAM)[0]
            self._socket = plain = socket.socket(address[0], socket.SOCK_STREAM)
            plain.setblocking(False)
            try:
                plain.connect(address[-1])
            except OSError as error:
                if error.errno != errno.EINPROGRESS:
                    raise
            await deadline.wait(writable, plain)
            if failure := plain.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                raise OSError(failure)
            if context is not None:
                self._socket = context.wrap_socket(
                    plain, server_hostname=url.host, do_handshake_on_connect=False
                )
                self._socket.setblocking(False)
        except OSError as error:
            raise _translated(error, _errors.ClientConnectorError) from error

    async def _transfer(self, call: "Any", argument: object, ready: "Any") -> "Any":
        deadline = self._connecting or Deadline(self._patience_s, self._deadline)
        await asyncio.sleep_ms(0)  # A fast peer must not keep other tasks from running.
        deadline.left_s()
        try:
            while (result := _unless_it_would_wait(call, argument)) is None:
                await deadline.wait(ready, self._socket)
        except OSError as error:
            kind = _errors.ClientConnectorError if self._connecting else _errors.ClientOSError
            raise _translated(error, kind) from error
        self._connecting = None
        return result

    async def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[await self._transfer(self._socket.send, rest, writable) :]

    async def _fill(self) -> bool:
        more = await self._transfer(self._socket.recv, _RECEIVE_BYTES, readable)
        if not (more or self.has_heard):
            raise _errors.ServerDisconnectedError("the server hung up without a reply")
        self.has_heard = True
        rest = self._buffer[self._offset :]
        self._buffer, self._offset = rest + more if rest else more, 0
        return bool(more)

    def _take(self, size: int) -> bytes:
        data = self._buffer[self._offset : self._offset + size]
        self._offset += len(data)
        return data

    async def read(self, size: int) -> bytes:
        if self._offset == len(self._buffer):
            await self._fill()
        return self._take(size)

    async def readline(self, size_max: int) -> bytes:
        while (end := self._buffer.find(b"\n", self._offset, self._offset + size_max)) < 0:
            if len(self._buffer) - self._offset >= size_max or not await self._fill():
                return self._take(size_max)
        return self._take(end + 1 - self._offset)

    def is_silent(self) -> bool:
        """Anything that comes unasked, even the end, makes it unfit for another request."""
        try:
            return _unless_it_would_wait(self._socket.recv, 1) is None
        except OSError:
            return False

    def finish(self, keep: bool) -> None:
        keep = keep and self._offset == len(self._buffer)
        self._buffer, self._offset = b"", 0
        self._on_finish(self, keep)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
