"""An operator's connection to one board, on which both ends have proved their keys."""

import contextlib
import select
import socket
import ssl
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from lionpy.commands.deploy.sending import Address, parse_boards
from lionpy.commands.operate.frames import (
    FORMAT,
    PAYLOAD_BYTES_MAX,
    PROTOCOL,
    BoardError,
    Frame,
    Kind,
    UnreachableError,
    error_of,
    take_frame,
)
from lionpy.commands.operate.keys import key_place, load_operator_key, tls_context
from lionpy.commands.operate.known_boards import check_board, fingerprint_of
from lionpy.commands.operate.text import name_in
from lionpy.messages import UserError
from lionpy.system.operators import PORT

SILENCE_S = PROTOCOL.number("OPERATOR_SILENCE_S")
PING_S = SILENCE_S / 6
FAILED_STATUS = 1

Result = TypeVar("Result")


class Operator(NamedTuple):
    context: ssl.SSLContext
    is_strict: bool
    timeout_s: float

    @classmethod
    def of(cls, options: Namespace) -> "Operator":
        key = load_operator_key(key_place(options.key))
        return cls(tls_context(key), options.strict, options.timeout)


def boards_of(options: Namespace) -> list[Address]:
    if not (boards := parse_boards(options.boards, PORT)):
        raise UserError(f"{' '.join(options.boards)} lists no board")
    return boards


@contextlib.contextmanager
def _explaining_failures(*, may_be_refusal: bool = False) -> Iterator[None]:
    try:
        yield
    except (ssl.SSLEOFError, ssl.SSLZeroReturnError, ssl.SSLSyscallError):
        raise UnreachableError("it closed the connection") from None
    except ssl.SSLError as error:
        reason = str(error.reason)
        # mbedTLS refuses a client with an alert under the handshake's keys, which OpenSSL has left.
        if may_be_refusal and ("ALERT" in reason or "DECRYPTION_FAILED" in reason):
            raise BoardError("it does not know your key, which must be in its [operator]") from None
        raise UnreachableError(f"TLS failed, with {reason}; is that its operators' port?") from None
    except TimeoutError:
        raise UnreachableError("it did not answer in time") from None
    except (OSError, UnicodeError) as error:
        raise UnreachableError(str(getattr(error, "strerror", None) or error)) from None


class Link:
    """It is for one thread. Waiting for a frame also sends what is queued, and pings."""

    def __init__(self, peer: ssl.SSLSocket) -> None:
        self.fingerprint = fingerprint_of(peer.getpeercert(binary_form=True) or b"")
        self.serial_number = ""
        self.keeps_key = False
        self.unsent = bytearray()
        self._peer = peer
        self._received = bytearray()
        self._has_spoken = False
        self._heard = self._pinged = time.monotonic()
        peer.setblocking(False)

    def send(self, kind: Kind, payload: bytes = b"") -> None:
        for start in range(0, len(payload) or 1, PAYLOAD_BYTES_MAX):
            self.unsent += bytes(Frame(kind, payload[start : start + PAYLOAD_BYTES_MAX]))

    def _read(self) -> bool:
        with _explaining_failures(may_be_refusal=not self._has_spoken):
            try:
                data = self._peer.recv(65536)
            except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
                return False
        if not data:
            raise UnreachableError("it closed the connection")
        self._received += data
        self._has_spoken = True
        self._heard = time.monotonic()
        return True

    def _write(self) -> None:
        if time.monotonic() >= self._pinged + PING_S:
            self._pinged = time.monotonic()
            self.send(Kind.PING)
        with contextlib.suppress(OSError):  # The next read tells of a broken connection.
            while self.unsent:
                del self.unsent[: self._peer.send(self.unsent[:PAYLOAD_BYTES_MAX])]

    def poll(self, deadline: float | None = None, also: Sequence[int] = ()) -> Frame | None:
        """The next frame; or None at the deadline, or once one of `also` can be read."""
        while not (frame := take_frame(self._received)):
            self._write()
            if self._read():
                continue
            now = time.monotonic()
            if now >= self._heard + SILENCE_S and deadline is None:
                raise UnreachableError(f"it has said nothing for {SILENCE_S} s")
            if deadline is not None and now >= deadline:
                return None
            waiter = select.poll()  # With many boards, there are too many files for select().
            waiter.register(self._peer, select.POLLIN | (select.POLLOUT if self.unsent else 0))
            for file in also:
                waiter.register(file, select.POLLIN)
            until = min(self._pinged + PING_S, deadline or float("inf"))
            if any(file in also for file, _ in waiter.poll(max(0, until - now) * 1000)):
                return None
        if frame.kind == Kind.REFUSAL:
            raise error_of(frame)
        return frame

    def receive(self, deadline: float | None = None) -> Frame:
        frame = self.poll(deadline)
        if not frame or (deadline is not None and time.monotonic() > deadline):
            raise UnreachableError("it did not answer in time")
        return frame


def _greet(link: Link, board: Address, operator: Operator) -> None:
    frame = link.receive(time.monotonic() + operator.timeout_s)
    if frame.kind != Kind.HELLO:
        raise BoardError("what answers there is not a board's port for operators")
    hello = frame.fields()
    if hello["format"] != FORMAT:
        raise BoardError(f"it speaks format {hello['format']}, and this lionpy format {FORMAT}")
    link.serial_number, link.keeps_key = name_in(hello["serial_number"]), bool(hello["keeps_key"])
    check_board(
        board,
        link.fingerprint,
        link.serial_number,
        keeps_key=link.keeps_key,
        is_strict=operator.is_strict,
    )


@contextlib.contextmanager
def connected(board: Address, operator: Operator) -> Iterator[Link]:
    with _explaining_failures(), socket.create_connection(board, operator.timeout_s) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer = operator.context.wrap_socket(plain)
    with peer:
        link = Link(peer)
        _greet(link, board, operator)
        yield link


def for_each_board(boards: list[Address], work: Callable[[Address], Result]) -> list[Result]:
    """All at once. The threads are daemons, so that Ctrl-C waits for no board."""
    results: dict[Address, Result] = {}
    failures: list[Exception] = []
    changed = threading.Condition()

    def run(board: Address) -> None:
        try:
            results[board] = work(board)
        except Exception as error:  # the host's own, such as output that cannot be written
            failures.append(error)
        with changed:
            changed.notify()

    for board in boards:
        threading.Thread(target=run, args=(board,), daemon=True).start()
    with changed:
        changed.wait_for(lambda: failures or len(results) == len(boards))
    if failures:
        raise failures[0]
    return [results[board] for board in boards]
