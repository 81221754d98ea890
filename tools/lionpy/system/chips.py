"""Models of I2C chips, for an emulated board: how they are written, and which a board can have."""

import re

from lionpy.system.board import Board, Chip

# As i2c_model_t in drivers/i2c/config.h.
STAND_INS = ["pn532", "ds3231", "write-only", "refuses-data", "holds-clock"]
CHIPS_MAX = 16  # on one bus
ADDRESSES = range(0x08, 0x78)
BUSES_MAX = 6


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


def has_stand_in(board: Board, bus: int) -> bool:
    return board.devices[f"i2c{bus}"].driver == "stand_in"


def check_bus(board: Board, bus: int) -> None:
    if f"i2c{bus}" not in board.devices:
        numbers = [kind.removeprefix("i2c") for kind in board.devices if kind.startswith("i2c")]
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
