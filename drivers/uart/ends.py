"""What a port's cable can be plugged into on the host. One thread receives, and another sends."""

import contextlib
import os
import queue
import select
import socket
import threading
import time
from abc import ABC, abstractmethod

from lionpy.messages import UserError, say
from lionpy.run.console import raw_pty

from .port_view import PortView

READ_BYTES = 4096
READER_PATIENCE_S = 10.0
CONNECT_PATIENCE_S = 10.0
RECONNECT_S = 1.0


class End(ABC):
    name: str  # for the line "uart1: NAME"
    follows_every_s: float | None = None

    @abstractmethod
    def receive(self) -> bytes:
        """Wait for the next burst. No bytes means that there will be no more."""

    @abstractmethod
    def send(self, data: bytes) -> None: ...

    def follow(self, view: PortView) -> None:  # noqa: B027
        """Before each `send`: take on the settings of the board's port."""


class Loopback(End):
    name = "loopback"

    def __init__(self) -> None:
        self._bursts: queue.Queue[bytes] = queue.Queue(1)

    def receive(self) -> bytes:
        return self._bursts.get()

    def send(self, data: bytes) -> None:
        self._bursts.put(data)


class Stream(End):
    """Output waits a while for a reader. Then it is lost, as on a line that nobody listens to."""

    _has_reader = True

    @abstractmethod
    def _write_some(self, data: bytes, patience_s: float) -> int: ...

    def send(self, data: bytes) -> None:
        while data:
            count = self._write_some(data, READER_PATIENCE_S if self._has_reader else 0)
            self._has_reader = count > 0
            data = data[count:] if count else b""


class Terminal(Stream):
    def __init__(self, file: int, name: str) -> None:
        self.file, self.name = file, name
        os.set_blocking(file, False)

    def _read_some(self, patience_s: float | None) -> bytes:
        while select.select([self.file], [], [], patience_s)[0]:
            with contextlib.suppress(BlockingIOError):
                return os.read(self.file, READ_BYTES)
        return b""

    def receive(self) -> bytes:
        """Linux may hand over one write in two parts. Asking for more makes it finish."""
        burst = self._read_some(None)
        while len(burst) < READ_BYTES and (more := self._read_some(0)):
            burst += more
        return burst

    def _write_some(self, data: bytes, patience_s: float) -> int:
        while select.select([], [self.file], [], patience_s)[1]:
            with contextlib.suppress(BlockingIOError):
                return os.write(self.file, data)
        return 0


class Pty(Terminal):
    def __init__(self, running: contextlib.ExitStack) -> None:
        super().__init__(*running.enter_context(raw_pty()))


class Tcp(Stream):
    def __init__(self) -> None:
        self._peer: socket.socket | None = None
        self._changed = threading.Condition()

    def _adopt(self, peer: socket.socket) -> socket.socket:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer.settimeout(READER_PATIENCE_S)
        with self._changed:
            if self._peer:
                with contextlib.suppress(OSError):
                    self._peer.shutdown(socket.SHUT_RDWR)
            self._peer, self._has_reader = peer, True
            self._changed.notify_all()
        return peer

    @staticmethod
    def _read_from(peer: socket.socket) -> bytes:
        try:
            return peer.recv(READ_BYTES)
        except OSError:
            return b""

    def _write_some(self, data: bytes, patience_s: float) -> int:
        with self._changed:
            peer = self._changed.wait_for(lambda: self._peer, patience_s)
        try:
            return peer.send(data) if peer and select.select([], [peer], [], patience_s)[1] else 0
        except OSError:
            with self._changed:
                self._peer = None if self._peer is peer else self._peer
            return self._write_some(data, patience_s)


class TcpServer(Tcp):
    """A new client takes the place of the last."""

    def __init__(self, host: str, port: int) -> None:
        super().__init__()
        try:
            self._listener = socket.create_server((host, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise UserError(f"cannot listen on {host}:{port}: {cause}") from None
        self.name = f"tcp://{host}:{self._listener.getsockname()[1]}"
        self._speakers: list[socket.socket] = []  # the client, until it shuts its side

    def receive(self) -> bytes:
        while True:
            ready = select.select([*self._speakers, self._listener], [], [])[0][0]
            if ready is self._listener:
                with contextlib.suppress(OSError):
                    self._speakers = [self._adopt(self._listener.accept()[0])]
            elif data := self._read_from(ready):
                return data
            else:
                self._speakers = []


class TcpClient(Tcp):
    def __init__(self, host: str, port: int) -> None:
        super().__init__()
        self._address = host, port
        self.name = f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"
        try:
            self._server = self._connect()
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"cannot connect to {host}:{port}: {cause}") from None

    def _connect(self) -> socket.socket:
        return self._adopt(socket.create_connection(self._address, CONNECT_PATIENCE_S))

    def receive(self) -> bytes:
        while True:
            select.select([lost := self._server], [], [])
            if data := self._read_from(lost):
                return data
            say(f"{self.name} has closed the serial port's connection; trying again each second")
            while self._server is lost:
                time.sleep(RECONNECT_S)
                with contextlib.suppress(OSError):
                    self._server = self._connect()
