"""Carries bytes between an emulated port and its end on the host.

QEMU's UARTs take no time, and a busy host pauses anywhere. The cable makes up for both: a burst
crosses whole in either direction, and input overruns only an app that has stopped reading.
"""

import contextlib
import queue
import select
import socket
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from .ends import End
from .port_view import FLOW_RTS, Line, PortView

BURST_BYTES_MAX = 4096
BURSTS_WAITING_MAX = 1024
UNSENT_BYTES_MAX = 1 << 20
FULL_BUFFER_PATIENCE_S = 1.5
FLOOD_STEP_S = 0.02
LAST_WORDS_S = 1.0
# The board tells the tool nothing, so each wait on it is a poll. None runs on a quiet line.
POLL_S_MIN, POLL_S_MAX = 0.0003, 0.02


class Burst(NamedTuple):
    data: bytes  # empty for a break
    silence_s: float  # before it


def _wait_until(condition: Callable[[], object]) -> None:
    began = time.monotonic()
    while not condition():
        time.sleep(min(POLL_S_MIN + (time.monotonic() - began) / 4, POLL_S_MAX))


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Cable:
    def __init__(self, view: PortView, qemu: socket.socket, send_break: Callable[[], None]) -> None:
        self.view = view
        self.end: End | None = None
        self._qemu, self._send_break = qemu, send_break
        self._bursts: queue.Queue[Burst] = queue.Queue(BURSTS_WAITING_MAX)
        self._full_since: float | None = None
        self._unsent = bytearray()
        self._is_sending = False
        self._changed = threading.Condition()
        _start(self._feed_board)
        self._draining = _start(self._drain_board)

    def plug(self, end: End) -> None:
        self.end = end
        _start(self._read_end, end)
        _start(self._write_end, end)

    def inject(self, data: bytes) -> None:
        """Send the board a frame of its own, or a break for no bytes. It may raise queue.Full."""
        self._bursts.put_nowait(Burst(data, float("inf")))

    def take_output(self, most: int) -> bytes:
        with self._changed:
            data = bytes(self._unsent[:most])
            del self._unsent[:most]
            return data

    def finish(self) -> None:
        """QEMU has ended. Pass on the last of what the board sent."""
        self._draining.join(LAST_WORDS_S)
        with self._changed:
            self._changed.wait_for(
                lambda: not self.end or not (self._unsent or self._is_sending), LAST_WORDS_S
            )

    def _read_end(self, end: End) -> None:
        while True:
            began = time.monotonic()
            if not (data := end.receive()):
                return
            self._bursts.put(Burst(data, time.monotonic() - began))

    def _quiet_line(self, silence_s: float) -> Line:
        """Wait for the port to be open, and to have taken the last burst and the silence since."""
        while True:
            _wait_until(lambda: self.view.flag("is_open") and not self.view.number("bytes_due"))
            if line := self.view.line():
                if silence_s * 1e6 >= line.idle_us:
                    _wait_until(lambda: not self.view.flag("is_receiving"))
                return line

    def _share_to_send(self, line: Line, wanted: int) -> int:
        """All, if the app has room. If it stays short of room, what a real line would deliver."""
        room = line.input_bytes - self.view.unread_bytes()
        if room >= min(wanted, line.input_bytes // 2):
            self._full_since = None
            return min(wanted, room)
        self._full_since = self._full_since or time.monotonic()
        waited_s = time.monotonic() - self._full_since
        time.sleep(min(POLL_S_MIN + waited_s / 4, FLOOD_STEP_S))
        if waited_s < FULL_BUFFER_PATIENCE_S:
            return 0
        if line.flow & FLOW_RTS:
            return min(wanted, max(room, 0))
        return min(wanted, max(room, int(FLOOD_STEP_S / line.character_s), 1))

    def _feed_board(self) -> None:
        with contextlib.suppress(OSError):  # QEMU has gone.
            while True:
                data, silence_s = self._bursts.get()
                line = self._quiet_line(silence_s)
                if not data:
                    self._send_break()
                while data:
                    if count := self._share_to_send(line, len(data)):
                        self.view.announce(count)
                        self._qemu.sendall(data[:count])
                        data = data[count:]
                    if data:
                        line = self._quiet_line(0)

    def _gather_burst(self) -> bytes:
        """The flag is read first, so that no byte can come between the last look and its fall."""
        burst, is_sending = self._qemu.recv(BURST_BYTES_MAX), True
        while burst and is_sending and len(burst) < BURST_BYTES_MAX:
            is_sending = self.view.flag("is_sending")
            if select.select([self._qemu], [], [], POLL_S_MIN if is_sending else 0)[0]:
                try:
                    more = self._qemu.recv(BURST_BYTES_MAX)
                except ConnectionResetError:
                    break
                burst, is_sending = burst + more, is_sending and bool(more)
        return burst

    def _drain_board(self) -> None:
        """It never waits for the end, since QEMU would stop the whole board meanwhile."""
        with contextlib.suppress(ConnectionResetError):
            while burst := self._gather_burst():
                with self._changed:
                    self._unsent += burst
                    del self._unsent[:-UNSENT_BYTES_MAX]
                    self._changed.notify_all()

    def _write_end(self, end: End) -> None:
        while True:
            with self._changed:
                self._is_sending = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._unsent, end.follows_every_s)
                data, self._is_sending = self.take_output(UNSENT_BYTES_MAX), True
            end.follow(self.view)
            end.send(data)
