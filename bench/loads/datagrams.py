"""UDP echo."""

import socket
import time

from bench.guest import BenchError, Guest
from bench.loads import REPLY_PATIENCE_S, ROUND_S_MAX, Load, Work
from bench.workloads import content

ECHO_PORT = 7
DATAGRAM_BYTES = 1400


class Datagrams(Load):
    """`count` a round. A burst is sent together, and all of it must be back before the next."""

    def __init__(self, guest: Guest, count: int, burst: int) -> None:
        super().__init__(guest)
        self._bursts = count // burst
        self.datagrams = [content(f"datagram {number}", DATAGRAM_BYTES) for number in range(burst)]
        guest.retry(self._probe)
        self.socket = self.opened.enter_context(self._connect(REPLY_PATIENCE_S))

    def _connect(self, patience_s: float) -> socket.socket:
        link = socket.socket(type=socket.SOCK_DGRAM)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        link.settimeout(patience_s)
        link.connect(self.guest.address(ECHO_PORT))
        return link

    def _probe(self) -> None:
        with self._connect(0.5) as link:
            link.send(b"?")
            link.recv(1)

    def run(self) -> Work:
        latencies = []
        deadline = time.monotonic() + ROUND_S_MAX
        for _ in range(self._bursts):
            sent_at = time.perf_counter()
            for datagram in self.datagrams:
                self.socket.send(datagram)
            for datagram in self.datagrams:
                if self.socket.recv(2048) != datagram:
                    raise BenchError("a datagram was lost, changed or out of order")
                latencies.append(time.perf_counter() - sent_at)
            if time.monotonic() > deadline:
                break
        return Work(len(latencies), latencies)
