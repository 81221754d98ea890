"""The wire between an emulated board's CAN cards, the host's place on it, and real buses."""

import collections
import contextlib
import select
import socket
import threading
from argparse import Namespace
from collections.abc import Callable, Mapping

from lionpy.messages import UserError, say
from lionpy.run.emulation import Emulation
from lionpy.run.launch import Launch
from lionpy.system.model import System
from lionpy.wiring.graph import Graph

from ..pci.slots import bar_address
from .device_class import tables_by_bus
from .emulated_card import EmulatedCard
from .identifiers import SOCKETCAN_FRAME, Frame

CONTROLLER_BAR = 1  # of Kvaser's card
KEPT_FRAMES = 65_536
FRAMES_IN_AN_ANSWER = 256  # A message to `lionpy get` holds no more.
ARRIVAL_S = 20
LONGEST_WAIT_S = 0.1  # The board answers one request at a time.


def _open_socketcan(bus: int, interface: str) -> socket.socket:
    try:
        real = socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW)
        real.bind((interface,))
    except OSError as error:
        raise UserError(
            f"--can {bus}=socketcan:{interface}: {error.strerror or error}\n"
            "  fix: name one that `ip link show type can` lists; Linux needs its module can_raw"
        ) from None
    return real


class Wire(Emulation):
    """It joins all cards, except that one which is led to a real bus is on that bus alone."""

    def __init__(self, system: System, options: Namespace, launch: Launch) -> None:
        super().__init__(system, options, launch)
        self._cards: dict[str, EmulatedCard] = {}
        self._sent: dict[str, collections.deque[Frame]] = {}
        self._forgotten: collections.Counter[str] = collections.Counter()
        self._heard = threading.Condition()
        self._has_complained = False
        ends: list[tuple[int, str]] = system.attached.get("can", [])
        self._dumped = [f"can{bus}" for bus, end in ends if end == "dump"]
        self._real = {
            f"can{bus}": launch.running.enter_context(_open_socketcan(bus, end.partition(":")[2]))
            for bus, end in ends
            if end.startswith("socketcan:")
        }

    def attach(self, graph: Graph) -> None:
        for name in (f"can{bus}" for bus in tables_by_bus(self.system)):
            device = graph.board.devices[name]
            if device.driver == "kvaser_pci" and device.qemu_name:
                card = EmulatedCard(name, bar_address(graph.board, name, CONTROLLER_BAR))
                self._cards[name], self._sent[name] = card, collections.deque(maxlen=KEPT_FRAMES)
                # hosted/qemu_preload.c makes QEMU take the descriptor for an interface.
                keys = f"id={name}-host,canbus={device.qemu_name},if=fd:{card.far_link.fileno()}"
                self.launch.arguments += ["-object", f"can-host-socketcan,{keys}"]
                self.launch.files.append(card.far_link.fileno())
                self.launch.running.callback(card.close)
            elif name in (*self._real, *self._dumped):
                raise UserError(
                    f"--can: lionpy reaches only QEMU's kvaser_pci, which {name} is not"
                )
        self.has_controls = bool(self._cards)
        if self._cards:
            self.launch.running.callback(self._hear)  # for the board's last frames

    def start(self) -> None:
        for card in self._cards.values():
            threading.Thread(target=card.feed, args=(self.bus,), daemon=True).start()
        if self._cards:
            threading.Thread(target=self._listen, daemon=True).start()

    def _on_wire_of(self, name: str) -> list[EmulatedCard]:
        if name in self._real:
            return [self._cards[name]]
        return [card for other, card in self._cards.items() if other not in self._real]

    def _put(self, name: str, frame: Frame, sender: EmulatedCard | None) -> None:
        for card in self._on_wire_of(name):
            if card is not sender:
                card.offer(frame)
        try:
            if name in self._real:
                self._real[name].send(frame.pack(), socket.MSG_DONTWAIT)
        except OSError as error:
            if not self._has_complained:
                self._has_complained = True
                say(f"{name} loses frames on the way to its real bus: {error.strerror}")

    def _take(self, link: socket.socket) -> list[Frame]:
        frames = []
        with contextlib.suppress(OSError):  # There are no more, or a real interface is down.
            while packed := link.recv(SOCKETCAN_FRAME.size, socket.MSG_DONTWAIT):
                frames.append(Frame.unpack(packed))
        return frames

    def _hear(self) -> None:
        with self._heard:
            for name, card in self._cards.items():
                for frame in self._take(card.link):
                    if name in self._dumped:
                        say(f"{name}: {frame}")
                    self._forgotten[name] += len(self._sent[name]) == KEPT_FRAMES
                    self._sent[name].append(frame)
                    self._put(name, frame, card)
            for name, real in self._real.items():
                for frame in self._take(real):
                    self._cards[name].offer(frame)
            self._heard.notify_all()

    def _listen(self) -> None:
        """It never asks QEMU anything, since QEMU may be waiting for it to read."""
        poller = select.poll()
        for link in (*(card.link for card in self._cards.values()), *self._real.values()):
            poller.register(link, select.POLLIN)
        while not any(events & (select.POLLHUP | select.POLLNVAL) for _, events in poller.poll()):
            self._hear()

    def inputs(self) -> list[str]:
        return list(self._cards)

    def set(self, name: str, value: str) -> bool:
        if name not in self._cards:
            return False
        frames = []
        for text in value.replace(",", " ").split() or [value]:
            try:
                frames.append(Frame.parse(text))
            except ValueError as error:
                raise UserError(f'"{text}" {"; ".join(error.args)}') from None
        with self._heard:
            self._hear()
            for frame in frames:
                self._put(name, frame, None)
        if not all(card.has_all_within(ARRIVAL_S) for card in self._on_wire_of(name)):
            raise UserError(f"a driver on the bus of {name} takes no frames; these wait for it")
        return True

    def _take_sent(self, name: str, most: int) -> list[str]:
        with self._heard:
            self._hear()
            if forgotten := self._forgotten.pop(name, 0):
                raise UserError(
                    f"{name} sent {forgotten:,} frames that were not kept; ask again for the rest"
                )
            sent = self._sent[name]
            return [str(sent.popleft()) for _ in range(min(most, len(sent)))]

    def get(self, name: str) -> str | None:
        return (
            "\n".join(self._take_sent(name, FRAMES_IN_AN_ANSWER)) if name in self._cards else None
        )

    def _next_frame(self, name: str) -> str | None:
        if name not in self._cards:
            raise UserError(f"this system does not use {name}")
        with self._heard:
            self._heard.wait_for(lambda: self._sent[name], LONGEST_WAIT_S)
            return next(iter(self._take_sent(name, 1)), None)

    def actions(self) -> Mapping[str, Callable[..., object]]:
        return {"can_frame": self._next_frame}
