"""One of QEMU's SJA1000 cards, as the tool hands it frames and hears its own.

QEMU's own bus takes no time, so a sixth frame in a row would overrun a card's FIFO. Each card is
therefore alone on a bus of QEMU's, and the tool passes frames on as fast as its driver takes them.
"""

import collections
import contextlib
import select
import socket
import threading

from lionpy.headers import Header
from lionpy.messages import say
from lionpy.run.qtest import Qtest

from .identifiers import REMOTE, Frame

CHIP = Header("drivers/can/sja1000.h")
MODE, STATUS = CHIP.number("MODE"), CHIP.number("STATUS")
IS_RESET, HAS_FRAME = CHIP.number("MODE_RESET"), CHIP.number("STATUS_HAS_FRAME")
IS_PADDING = CHIP.number("FRAME_IS_PADDING")
NOT_ANSWERING = 0xFF  # while its BARs are being placed
FRAMES_IN_FIFO = CHIP.number("FIFO_BYTES") // 16  # of the longest kind, with its padding
BACKLOG_FRAMES = 65_536
LOOK_INTERVALS_S = (0.0002, 0.02)  # the first and the longest, while the driver is behind


def _padded(frame: Frame) -> list[Frame]:
    """QEMU stores the data that a remote frame asks for, but does not release it with the frame.

    The card would then be out of step for good. So that data is made the start of a further frame,
    which the driver knows to discard, and an empty frame supplies the rest of it.
    """
    if not frame.id & REMOTE or not frame.data:
        return [frame]
    length = len(frame.data)
    return [Frame(frame.id, bytes([IS_PADDING | length]).ljust(length, b"\0")), Frame(0, b"")]


class EmulatedCard:
    def __init__(self, name: str, registers: int) -> None:
        self.link, self.far_link = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._name, self._registers = name, registers
        self._backlog: collections.deque[Frame] = collections.deque()
        self._changed = threading.Condition()
        self._offered = self._arrived = 0
        self._has_complained = self._is_closed = False

    def offer(self, frame: Frame) -> None:
        with self._changed:
            if len(self._backlog) < BACKLOG_FRAMES:
                self._backlog.append(frame)
                self._offered += 1
                self._changed.notify_all()
            elif not self._has_complained:
                self._has_complained = True
                say(f"{self._name} is {BACKLOG_FRAMES:,} frames behind its bus, and loses the rest")

    def has_all_within(self, seconds: float) -> bool:
        """Wait until what has been offered has reached the controller, or has found it stopped."""
        with self._changed:
            offered = self._offered
            return self._changed.wait_for(lambda: self._arrived >= offered, seconds)

    def _is_unread(self) -> bool:
        poller = select.poll()
        poller.register(self.far_link, select.POLLIN)
        return bool(poller.poll(0))

    def _hand_over(self, bus: Qtest) -> int:
        """Return how many frames have left the backlog."""
        mode = bus.ask(f"readb {self._registers + MODE}")
        if mode == NOT_ANSWERING:
            return 0
        if mode & IS_RESET:
            return len([self._backlog.popleft() for _ in range(len(self._backlog))])
        if bus.ask(f"readb {self._registers + STATUS}") & HAS_FRAME:
            return 0
        count = min(len(self._backlog), FRAMES_IN_FIFO)
        for _ in range(count):
            for frame in _padded(self._backlog.popleft()):
                self.link.send(frame.pack())
        while self._is_unread() and not self._is_closed:
            bus.ask(f"readb {self._registers + STATUS}")  # Each lets QEMU go round its loop.
        return count

    def feed(self, bus: Qtest) -> None:
        """For a thread of its own. Nothing tells when a FIFO empties, so it looks while it must."""
        interval = LOOK_INTERVALS_S[0]
        with contextlib.suppress(OSError, ValueError):  # QEMU has gone.
            while not self._is_closed:
                count = self._hand_over(bus) if self._backlog else 0
                with self._changed:
                    if count:
                        self._arrived += count
                        self._changed.notify_all()
                        interval = LOOK_INTERVALS_S[0]
                    if self._backlog:
                        self._changed.wait_for(lambda: self._is_closed, interval)
                        interval = min(1.5 * interval, LOOK_INTERVALS_S[1])
                    self._changed.wait_for(lambda: self._backlog or self._is_closed)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self.link.close()
        self.far_link.close()
