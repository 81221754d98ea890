"""The cards that a board's file names, and the addresses and interrupt line that each gets."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, PlainValidator

from lionpy.headers import Header
from lionpy.system.board import Address, Board, Bytes, Device, DeviceExtras, Irq
from lionpy.system.problems import Problem
from lionpy.system.table import Table
from lionpy.wiring.parts import PAGE_BYTES, round_up

PCI = "pci"
HEADER = Header("drivers/pci/config.h")
BUS_ADDRESS_END = 2**32
PINS = ("none", "A", "B", "C", "D")  # as configuration space numbers them
BAR_BYTES_MIN = {"io": 4, "memory": 16}


class Bar(NamedTuple):
    space: str  # "io", "memory" or "unused"
    bytes: int


def _parse_bar(text: object) -> Bar:
    if text == "unused":
        return Bar("unused", 0)
    if not (found := re.fullmatch(r"(io|memory):(0x[0-9a-fA-F]+|[1-9][0-9]*)", str(text))):
        raise ValueError("is not a BAR", 'write "io:BYTES", "memory:BYTES" or "unused"')
    bar = Bar(found[1], int(found[2], 0))
    if bar.bytes.bit_count() != 1 or bar.bytes < BAR_BYTES_MIN[bar.space]:
        fix = f"write a power of two, from {BAR_BYTES_MIN[bar.space]} on"
        raise ValueError("has a size that no BAR has", fix)
    return bar


def _parse_identity(text: object) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([0-9a-fA-F]{4}):([0-9a-fA-F]{4})", str(text))):
        raise ValueError("names no card", 'write it as lspci -n does, such as "1b36:0002"')
    return int(found[1], 16), int(found[2], 16)


class Card(Table):
    slot: Annotated[int, Field(ge=0, lt=HEADER.number("PCI_SLOTS"))]
    id: Annotated[tuple[int, int], PlainValidator(_parse_identity)]
    bars: Annotated[
        list[Annotated[Bar, PlainValidator(_parse_bar)]],
        Field(max_length=HEADER.number("PCI_BARS")),
    ]
    interrupt_pin: Literal["none", "A", "B", "C", "D"] = "A"
    bus_master: bool = False


class Window(Table):
    """Where the processor reaches one of the bus's address spaces."""

    address: Address
    bytes: Bytes
    bus_address: Address  # of its first byte

    @property
    def span(self) -> range:
        return range(self.address, self.address + self.bytes)


class Block(NamedTuple):
    """The pages that hold all of one card's BARs in one space."""

    space: str
    span: range  # as the processor sees it
    bus_address: int
    offsets: dict[int, int]  # of each BAR, by its number


def _overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)


class PciKeys(DeviceExtras):
    for_every_class = True

    card: Card | None = None
    """The device is this card."""
    windows: dict[Literal["io", "memory"], Window] = {}
    """Of the host bridge."""
    slot_irqs: list[Irq] = []
    """Of the host bridge: the line of pin A of slot 0, 1 and so on. They repeat in that order."""

    def _check_bridge(self, board: Board) -> Iterator[Problem]:
        taken = {"the RAM": board.memory.span} | {n: d.span for n, d in board.devices.items()}
        for space, window in self.windows.items():
            place = ("windows", space)
            if window.address % PAGE_BYTES or window.bus_address % PAGE_BYTES:
                yield Problem(place, "the window starts within a page", "correct its addresses")
            if window.bus_address + window.bytes > BUS_ADDRESS_END:
                yield Problem(place, "the window ends above 4 GiB", "give the bridge's 32-bit one")
            for name in (name for name, span in taken.items() if _overlap(span, window.span)):
                yield Problem(place, f"the window overlaps {name}", "correct its address")
            taken[f"the {space} window"] = window.span

    def _check_card(self, card: Card, device: Device, board: Board) -> Iterator[Problem]:
        for key in ("address", "irq"):
            if getattr(device, key) is not None:
                yield Problem((key,), f"lionpy chooses the {key} of a card", "remove it")
        if PCI not in board.devices:
            fix = "add [devices.pci], as qemu_virt_aarch64.toml does"
            yield Problem(("card",), "the board has no PCI bus", fix)
            return
        bridge = PciKeys.of(board.devices[PCI])
        for space in sorted({bar.space for bar in card.bars} - {"unused", *bridge.windows}):
            fix = f"add windows.{space} to [devices.pci]"
            yield Problem(("card",), f"the bus has no {space} window", fix)
        for space, window in bridge.windows.items():
            block = _blocks_in(board, space, window).get(device.name)
            if block and block.span.stop > window.span.stop:
                yield Problem(("card",), f"the bus's {space} window is full", "remove a card")
        if card.interrupt_pin != "none" and not bridge.slot_irqs:
            fix = 'add slot_irqs to [devices.pci], or write interrupt_pin = "none"'
            yield Problem(("card",), "the bus has no interrupts", fix)
        yield from self._check_clashes(card, device, board)

    def _check_clashes(self, card: Card, device: Device, board: Board) -> Iterator[Problem]:
        line = line_of(card, board)
        for name, other in cards_of(board).items():
            if name == device.name:
                break
            if other.slot == card.slot:
                yield Problem(("card",), f"slot {card.slot} already holds {name}", "use another")
            if line is not None and line == line_of(other, board):
                fix = "seL4 sends an interrupt to only one driver, so move one card to another slot"
                yield Problem(("card",), f"interrupt {line} is already that of {name}", fix)
        for name in (name for name, other in board.devices.items() if line in other.irqs):
            fix = "correct slot_irqs in [devices.pci]"
            yield Problem(("card",), f"interrupt {line} is already that of {name}", fix)

    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        if device.name == PCI:
            yield from self._check_bridge(board)
        for key in ("card",) if device.name == PCI else ("windows", "slot_irqs"):
            if getattr(self, key):
                yield Problem((key,), f"{device.name} cannot have {key}", "remove it")
        if self.card:
            yield from self._check_card(self.card, device, board)


def cards_of(board: Board) -> dict[str, Card]:
    return {name: card for name, each in board.devices.items() if (card := PciKeys.of(each).card)}


def line_of(card: Card, board: Board) -> int | None:
    lines = PciKeys.of(board.devices[PCI]).slot_irqs
    if card.interrupt_pin == "none" or not lines:
        return None
    return lines[(card.slot + PINS.index(card.interrupt_pin) - 1) % len(lines)]


def _blocks_in(board: Board, space: str, window: Window) -> dict[str, Block]:
    """A BAR is aligned to its size, so the largest go first. To a card, address 0 means none."""
    blocks, free = {}, max(window.bus_address, PAGE_BYTES)
    for name, card in cards_of(board).items():
        sizes = {number: bar.bytes for number, bar in enumerate(card.bars) if bar.space == space}
        offsets, used = {}, 0
        for number in sorted(sizes, key=lambda number: -sizes[number]):
            offsets[number], used = used, used + sizes[number]
        if used:
            size = max(PAGE_BYTES, 1 << (used - 1).bit_length())
            on_bus = round_up(free, size)
            start, free = window.address + on_bus - window.bus_address, on_bus + size
            blocks[name] = Block(space, range(start, start + size), on_bus, offsets)
    return blocks


def blocks_of(board: Board, name: str) -> list[Block]:
    """They depend on the board alone, and not on which of its cards a system uses."""
    windows = PciKeys.of(board.devices[PCI]).windows
    placed = (_blocks_in(board, space, window) for space, window in windows.items())
    return [blocks[name] for blocks in placed if name in blocks]


def bar_address(board: Board, name: str, number: int) -> int:
    """The physical address of one of a card's BARs."""
    block = next(each for each in blocks_of(board, name) if number in each.offsets)
    return block.span.start + block.offsets[number]
