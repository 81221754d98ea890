"""Models of I2C chips, for an emulated board: how they are written, and which a board can have."""

import re
from typing import NamedTuple

from lionpy.headers import Header
from lionpy.system.board import Board

HEADER = Header("drivers/i2c/config.h")
STAND_INS = HEADER.enum("i2c_model_t", "MODEL_")
CHIPS_MAX = HEADER.number("I2C_CHIPS_MAX")  # on one bus
BUSES_MAX = HEADER.number("I2C_BUSES_MAX")
ADDRESSES = range(0x08, 0x78)


class Chip(NamedTuple):
    """A model on an I2C bus of an emulated board."""

    model: str  # empty where an address is only granted
    bus: int
    address: int
    properties: str = ""  # for QEMU, each after a comma

    @property
    def name(self) -> str:
        return f"{self.model}@{f'{self.bus}:' if self.bus != 1 else ''}{self.address:#04x}"


def parse_address(value: object) -> int:
    if type(value) is int and value in ADDRESSES:
        return value
    if type(value) is int and value // 2 in ADDRESSES and value > 0x7F:
        fix = f"leave out the bit for reading or writing: {value // 2:#04x}"
        raise ValueError("is not a 7-bit I2C address", fix)
    raise ValueError("is not an I2C address", "write a number from 0x08 to 0x77, with no quotes")


def parse_chip(text: object) -> Chip:
    match = re.fullmatch(
        r"(?:([a-z][a-z0-9_-]*)@)?(?:([1-6]):)?(0[xX][0-9a-fA-F]{1,4}|[1-9][0-9]{0,2})"
        r"((?:,[a-z-]+=[\w.-]+)*)",
        str(text),
    )
    if not match:
        raise ValueError("is not a chip", 'write MODEL@ADDRESS, such as "tmp105@0x48"')
    return Chip(match[1] or "", int(match[2] or 1), parse_address(int(match[3], 0)), match[4])


def claim(bus: int, address: int) -> str:
    return f"address {address:#04x} on I2C bus {bus}"


def has_stand_in(board: Board, bus: int) -> bool:
    return board.devices[f"i2c{bus}"].driver == "stand_in"


def check_bus(board: Board, bus: int) -> None:
    if f"i2c{bus}" not in board.devices:
        numbers = [host.name.removeprefix("i2c") for host in board.instances("i2c")]
        raise ValueError(f"{board.name} has no I2C bus {bus}", f"choose from: {', '.join(numbers)}")


def check_chip(board: Board, chip: Chip, others: list[Chip]) -> None:
    check_bus(board, chip.bus)
    beside = [other for other in others if other.bus == chip.bus and other.model]
    if not chip.model or not board.qemu:
        return
    if any(other.address == chip.address for other in beside):
        raise ValueError(f"two chips are at {chip.address:#04x}", "give each its own address")
    if len(beside) == CHIPS_MAX:
        raise ValueError(f"bus {chip.bus} has too many chips", f"keep to {CHIPS_MAX}")
    if has_stand_in(board, chip.bus) and (chip.model not in STAND_INS or chip.properties):
        fix = f"use --board imx8mp_evk for QEMU's models, or choose from: {', '.join(STAND_INS)}"
        raise ValueError(f'{board.name} has no model "{chip.model}{chip.properties}"', fix)
    if not has_stand_in(board, chip.bus) and chip.model in STAND_INS:
        fix = "use ds1338, or " if chip.model == "ds3231" else ""
        raise ValueError(f'QEMU has no model "{chip.model}"', f"{fix}use --board qemu_virt_aarch64")
