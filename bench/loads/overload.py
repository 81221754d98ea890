"""Load that does not wait for replies, at a multiple of what the guest can serve."""

import contextlib
import select
import socket
import struct
import time

from bench.guest import BenchError, Guest
from bench.loads import Load, Work
from bench.loads.datagrams import Datagrams
from bench.loads.streams import Get, Streams

FLOOD_S = 3
VISITOR_PATIENCE_S = 1.5
VISITORS_MAX = 15_000
QUIET_INSTRUCTIONS = 200_000  # in a tenth of a second
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class Flood(Load):
    rounds = 1
    warm_up_rounds = 0

    def __init__(self, guest: Guest, patient: Load, multiple: float) -> None:
        """`patient` waits for its replies, and so finds what the guest can serve."""
        super().__init__(guest)
        with patient.opened:
            patient.run()
            started = time.monotonic()
            self._capacity = patient.run().operations / (time.monotonic() - started)
        self.offered_per_s = multiple * self._capacity

    def settle(self) -> None:
        for _ in range(100):
            before = self.guest.instructions()
            time.sleep(0.1)
            if self.guest.instructions() - before < QUIET_INSTRUCTIONS:
                return

    def prepare(self) -> None:
        self.settle()

    def check(self) -> None:
        """What is left of this flood must not take the host from the other side's."""
        self.settle()

    def work(self, offered: int, served: int, latencies_s: list[float]) -> Work:
        note = f"offered {offered / FLOOD_S / self._capacity:.1f} times what it had served"
        return Work(served, latencies_s, note=note)


class DatagramFlood(Flood):
    def __init__(self, guest: Guest, multiple: float) -> None:
        self._patient = Datagrams(guest, 2048, burst=32)
        self._link = self._patient.socket.dup()
        super().__init__(guest, self._patient, multiple)
        self.opened.enter_context(self._link).setblocking(False)

    def _take_replies(self) -> int:
        count = 0
        with contextlib.suppress(BlockingIOError):
            while reply := self._link.recv(2048):
                if reply != self._patient.datagrams[0]:
                    raise BenchError("a datagram was changed")
                count += 1
        return count

    def prepare(self) -> None:
        super().prepare()
        self._take_replies()

    def run(self) -> Work:
        offered = served = 0
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) < FLOOD_S:
            if (due := min(int(elapsed * self.offered_per_s) - offered, 64)) < 64:
                time.sleep(0.0005)
            for _ in range(due):
                with contextlib.suppress(BlockingIOError):
                    self._link.send(self._patient.datagrams[0])
            offered += due
            served += self._take_replies()
        return self.work(offered, served, [])


class Visitor:
    def __init__(self) -> None:
        self.socket = socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self.came_at = time.monotonic()
        self.reply = bytearray()


class VisitorFlood(Flood):
    """Each visitor connects, asks for one page and leaves; or gives up, with a reset."""

    def __init__(self, guest: Guest, get: Get, multiple: float) -> None:
        patient = Streams(guest, 80, [get], 300, connections=4, keep_alive=False)
        super().__init__(guest, patient, multiple)
        self._get = get
        self._visitors: dict[int, Visitor] = {}  # the earliest first
        self._poller = self.opened.enter_context(select.epoll())
        self.opened.callback(self._send_all_away)

    def _arrive(self) -> None:
        visitor = Visitor()
        visitor.socket.connect_ex(self.guest.address(80))
        self._visitors[visitor.socket.fileno()] = visitor
        self._poller.register(visitor.socket, select.EPOLLOUT)

    def _give_up(self, file: int) -> None:
        with self._visitors.pop(file).socket as link:
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)

    def _send_all_away(self) -> None:
        for file in list(self._visitors):
            self._give_up(file)

    def _advance(self, file: int, events: int) -> float | None:
        """Return the latency, if the visitor now has its page."""
        visitor = self._visitors[file]
        try:
            if events & select.EPOLLOUT:
                visitor.socket.send(self._get.request)
                self._poller.modify(file, select.EPOLLIN)
                return None
            visitor.reply += (data := visitor.socket.recv(65536))
        except ConnectionError:
            data = b""
        if not data or visitor.reply[8:13] == b" 503 ":  # A server may turn a visitor away.
            self._give_up(file)
        elif self._get.is_answered(visitor.reply):
            self._visitors.pop(file).socket.close()
            return time.monotonic() - visitor.came_at
        return None

    def run(self) -> Work:
        offered = 0
        latencies: list[float] = []
        started = time.monotonic()
        while (now := time.monotonic()) < started + FLOOD_S:
            room = min(64, VISITORS_MAX - len(self._visitors))
            for _ in range(due := min(int((now - started) * self.offered_per_s) - offered, room)):
                self._arrive()
            offered += due
            ready = self._poller.poll(0 if due == 64 else 0.001)
            latencies += filter(None, (self._advance(*each) for each in ready))
            while self._visitors:
                file, earliest = next(iter(self._visitors.items()))
                if now - earliest.came_at < VISITOR_PATIENCE_S:
                    break
                self._give_up(file)
        return self.work(offered, len(latencies), latencies)

    def check(self) -> None:
        self._send_all_away()
        super().check()
