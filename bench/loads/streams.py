"""Requests and replies over TCP. Each connection has one request out at a time."""

import itertools
import re
import select
import socket
import ssl
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from bench.guest import Address, BenchError, Guest
from bench.loads import REPLY_PATIENCE_S, ROUND_S_MAX, Load, Work
from bench.workloads import CERTIFICATE_FILE

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_CLOSES = re.compile(rb"^HTTP/1\.0|\r\nconnection: *close", re.IGNORECASE)


class Exchange(Protocol):
    @property
    def request(self) -> bytes: ...

    def is_answered(self, reply: bytearray) -> bool:
        """Raises if the reply is wrong."""

    def ends_connection(self, reply: bytearray) -> bool: ...


class Echo(NamedTuple):
    request: bytes

    def is_answered(self, reply: bytearray) -> bool:
        if not self.request.startswith(reply):
            raise BenchError("the echo differs from what was sent")
        return len(reply) == len(self.request)

    def ends_connection(self, reply: bytearray) -> bool:
        return False


class Get:
    def __init__(self, path: str, body: bytes) -> None:
        self.request = f"GET /{path} HTTP/1.1\r\nHost: bench\r\n\r\n".encode()
        self._body = body

    def is_answered(self, reply: bytearray) -> bool:
        if (head_bytes := reply.find(b"\r\n\r\n") + 4) < 4:
            return False
        length = _LENGTH.search(reply, 0, head_bytes)
        if reply[8:13] != b" 200 " or not length or int(length[1]) != len(self._body):
            raise BenchError(f"wrong reply: {bytes(reply[:head_bytes])[:200]!r}")
        if len(reply) < head_bytes + len(self._body):
            return False
        if reply[head_bytes:] != self._body:
            raise BenchError("the body differs from the file")
        return True

    def ends_connection(self, reply: bytearray) -> bool:
        return bool(_CLOSES.search(reply, 0, reply.find(b"\r\n\r\n")))


class Client:
    """A connection, which is made again whenever it has ended."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.socket: socket.socket | None = None
        self.reply = bytearray()
        self.exchange: Exchange = Echo(b"")
        self.asked_at = 0.0

    def close(self) -> None:
        if self.socket:
            self.socket.close()
        self.socket = None


class Streams(Load):
    """`count` exchanges a round, in turn, over `connections` that are spread over `apps`.

    At most `at_once` of the connections are busy together.
    """

    def __init__(
        self,
        guest: Guest,
        port: int,
        exchanges: Sequence[Exchange],
        count: int,
        *,
        connections: int = 1,
        at_once: int | None = None,
        apps: int = 1,
        keep_alive: bool = True,
    ) -> None:
        super().__init__(guest)
        self.warm_up_rounds = -(-len(exchanges) // count)  # so that each has been asked for
        self._exchanges = itertools.cycle(exchanges)
        self._count = count
        self._at_once = at_once or connections
        self._keep_alive = keep_alive
        self._idle = [Client(guest.address(port, number % apps)) for number in range(connections)]
        self._busy: dict[int, Client] = {}
        self._poller = self.opened.enter_context(select.epoll())
        self._buffer = memoryview(bytearray(256 * 1024))
        for client in self._idle:
            self.opened.callback(client.close)
        for client in self._idle[:apps]:
            self._wait_for(client.address)

    def _wait_for(self, address: Address) -> None:
        def attempt() -> None:
            with self.connect(address, patience_s=1) as connection:
                connection.settimeout(REPLY_PATIENCE_S)
                exchange, reply = next(self._exchanges), bytearray()
                connection.sendall(exchange.request)
                while not exchange.is_answered(reply):
                    reply += self._receive(connection)

        self.guest.retry(attempt)

    def connect(self, address: Address, patience_s: float = REPLY_PATIENCE_S) -> socket.socket:
        connection = socket.create_connection(address, patience_s)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def answered(self, connection: socket.socket) -> None:
        """For TLS to look at the session."""

    def _receive(self, connection: socket.socket) -> memoryview:
        if not (count := connection.recv_into(self._buffer)):
            raise ConnectionError("the guest closed the connection before it had answered")
        return self._buffer[:count]

    def _ask(self) -> None:
        client = self._idle.pop(0)
        client.asked_at = time.perf_counter()
        if not client.socket:
            client.socket = self.connect(client.address)
            self._poller.register(client.socket, select.EPOLLIN | select.EPOLLERR)
        client.exchange = next(self._exchanges)
        client.reply.clear()
        client.socket.sendall(client.exchange.request)
        self._busy[client.socket.fileno()] = client

    def _take_reply(self, file: int) -> float | None:
        """Return the latency, if that was the last of it."""
        if not (client := self._busy.get(file)):
            raise BenchError("the guest closed a connection that was to be kept alive")
        assert client.socket
        client.reply += self._receive(client.socket)
        if not client.exchange.is_answered(client.reply):
            return None
        self.answered(client.socket)
        if not self._keep_alive or client.exchange.ends_connection(client.reply):
            client.close()
        self._idle.append(self._busy.pop(file))
        return time.perf_counter() - client.asked_at

    def run(self) -> Work:
        latencies: list[float] = []
        deadline = time.monotonic() + ROUND_S_MAX
        while True:
            while (
                len(self._busy) < self._at_once
                and len(self._busy) + len(latencies) < self._count
                and time.monotonic() < deadline
            ):
                self._ask()
            if not self._busy:
                return Work(len(latencies), latencies)
            if not (ready := self._poller.poll(REPLY_PATIENCE_S)):
                raise BenchError(f"{len(self._busy)} requests had no reply in {REPLY_PATIENCE_S} s")
            latencies += filter(None, (self._take_reply(file) for file, _ in ready))


class SecureStreams(Streams):
    """TLS 1.3, on one connection at a time."""

    def __init__(
        self, guest: Guest, get: Get, count: int, *, keep_alive: bool, resume: bool = False
    ) -> None:
        self._context = ssl.create_default_context(cafile=guest.folder / CERTIFICATE_FILE)
        self._context.minimum_version = ssl.TLSVersion.TLSv1_3
        self._context.set_ecdh_curve("X25519")  # as browsers do, whatever the host's openssl.cnf
        self._resume = resume
        self._session: ssl.SSLSession | None = None
        self._cipher = ""
        super().__init__(guest, 443, [get], count, keep_alive=keep_alive)

    def connect(self, address: Address, patience_s: float = REPLY_PATIENCE_S) -> socket.socket:
        plain = super().connect(address, patience_s)
        plain.settimeout(REPLY_PATIENCE_S)
        return self._context.wrap_socket(plain, server_hostname="bench", session=self._session)

    def answered(self, connection: socket.socket) -> None:
        assert isinstance(connection, ssl.SSLSocket)
        self._cipher = (connection.cipher() or [""])[0]
        if self._session and not connection.session_reused:
            raise BenchError("the session was not resumed")
        if self._resume and not (self._session and self._session.has_ticket):
            self._session = connection.session

    def run(self) -> Work:
        return super().run()._replace(note=self._cipher)
