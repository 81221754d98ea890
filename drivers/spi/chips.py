"""A board's SPI buses and their selects, and which chips an emulated one can have."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lionpy.headers import Header
from lionpy.system.board import Address, Board, Device, DeviceExtras, Irq
from lionpy.system.problems import Problem
from lionpy.system.table import Table

from ..gpio.pins import Pin, board_pins, check_names
from .stand_ins import DISPLAY_IDENTITIES, MODELS, Model, parse_model

HEADER = Header("drivers/spi/config.h")
BUSES_MAX = HEADER.number("SPI_BUSES_MAX")
SELECTS_MAX = HEADER.number("SPI_SELECTS_MAX")
QEMU_MODELS = ["w25q32", "w25q64"]


class Twin(Table):
    address: Address
    irq: Irq


class Bus(DeviceExtras):
    selects: list[Pin] = []
    """The pin of each chip select, from select 0."""
    qemu_twin: Twin | None = None
    """The like controller on which QEMU puts chips. A run with a chip drives that one instead."""

    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        if device.name not in (f"spi{bus + 1}" for bus in range(BUSES_MAX)):
            yield Problem((), f'"{device.name}" is not a bus', f"name it spi1 to spi{BUSES_MAX}")
        if not 1 <= len(set(self.selects)) == len(self.selects) <= SELECTS_MAX:
            what = f"a bus has from 1 to {SELECTS_MAX} selects"
            yield Problem(("selects",), what, "list a different pin for each")
        if "gpio" not in board.devices:
            yield Problem(("selects",), "no driver can move the selects", "add [devices.gpio]")
        yield from check_names(board, self.selects, ("selects",))
        for pin in set(self.selects) - set(board_pins(board)):
            yield Problem(("selects",), f"the board has no pin {pin}", "choose one of its pins")


class Chip(NamedTuple):
    """A model on an SPI bus of an emulated board."""

    model: Model  # Its name is empty where a select is only granted.
    bus: int
    select: int

    @property
    def name(self) -> str:
        return f"{self.model.name}@{f'{self.bus}:' if self.bus != 1 else ''}{self.select}"


def parse_chip(text: object) -> Chip:
    match = re.fullmatch(
        r"(?:([a-z][a-z0-9_-]*)@)?(?:([0-9]{1,3}):)?([0-9]{1,3})((?:,[^,]*)*)", str(text)
    )
    if not match:
        raise ValueError("is not a chip", 'write MODEL@SELECT, such as "mcp3008@0"')
    return Chip(parse_model(match[1] or "", match[4]), int(match[2] or 1), int(match[3]))


def has_stand_in(board: Board, bus: int) -> bool:
    return board.devices[f"spi{bus}"].driver == "stand_in"


def select_pins(board: Board, bus: int) -> list[int]:
    return Bus.of(board.devices[f"spi{bus}"]).selects


def check_bus(board: Board, bus: int) -> None:
    if f"spi{bus}" not in board.devices:
        numbers = ", ".join(host.name.removeprefix("spi") for host in board.instances("spi"))
        fix = f"choose from: {numbers}" if numbers else "choose another board"
        raise ValueError(f"{board.name} has no SPI bus {bus}", fix)


def check_select(board: Board, bus: int, select: int) -> None:
    check_bus(board, bus)
    pins = select_pins(board, bus)
    if select not in range(len(pins)):
        choices = ", ".join(f"{number} (pin {pin})" for number, pin in enumerate(pins))
        what = f"SPI bus {bus} of {board.name} has no select {select}"
        raise ValueError(what, f"choose from: {choices}")


def claim(bus: int, select: int) -> str:
    return f"select {select} of SPI bus {bus}"


def _check_stand_in(board: Board, chip: Chip, beside: list[Chip]) -> None:
    name, pin = chip.model.name, chip.model.dc
    if name not in MODELS:
        raise ValueError(f'{board.name} has no model "{name}"', f"choose from: {', '.join(MODELS)}")
    selects = {select_pins(board, chip.bus)[each.select] for each in (chip, *beside)}
    free = set(board_pins(board)) - selects
    if name in DISPLAY_IDENTITIES and pin not in free:
        fix = "choose a pin of the board that is not a select"
        raise ValueError(f"pin {pin} cannot be the display's data/command pin", fix)


def check_chip(board: Board, chip: Chip, others: list[Chip]) -> None:
    check_select(board, chip.bus, chip.select)
    if not chip.model.name or not board.qemu:
        return
    beside = [other for other in others if other.bus == chip.bus and other.model.name]
    if any(other.select == chip.select for other in beside):
        raise ValueError(f"two chips are at select {chip.select}", "give each its own select")
    if has_stand_in(board, chip.bus):
        _check_stand_in(board, chip, beside)
    elif chip.model.name not in QEMU_MODELS:
        fix = f"use --board qemu_virt_aarch64, or choose from: {', '.join(QEMU_MODELS)}"
        raise ValueError(f'QEMU has no model "{chip.model.name}" for {board.name}', fix)
    elif beside or not Bus.of(board.devices[f"spi{chip.bus}"]).qemu_twin:
        what = f"QEMU has no room for this chip on bus {chip.bus} of {board.name}"
        raise ValueError(what, "use --board qemu_virt_aarch64")
