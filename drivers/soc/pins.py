"""The i.MX's pins: their names and numbers, and the pad that each has."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, PlainValidator

from lionpy.headers import Header
from lionpy.system.board import Board, BoardExtras
from lionpy.system.problems import Problem

HEADER = Header("drivers/soc/config.h")
PINS_PER_BANK = 32
PAD_BYTES = 4
PADS = "pads"  # the device that has their registers
PICO_PREFIX = "(?:GP|GPIO)"  # which a pin's number may have on a board with the stand-in


def without_pico_prefixes(chip: str) -> str:
    """Turn "ds18b20@GP4" into "ds18b20@4", and "dc=GP20" into "dc=20"."""
    return re.sub(rf"(?<=[@:=]){PICO_PREFIX}(?=[0-9]+\b)", "", chip)


def pin_number(name: str) -> int | None:
    match = re.fullmatch(r"GPIO([1-9])_IO([0-2]?[0-9]|3[01])", name)
    return (int(match[1]) - 1) * PINS_PER_BANK + int(match[2]) if match else None


def pin_name(number: int) -> str:
    return f"GPIO{number // PINS_PER_BANK + 1}_IO{number % PINS_PER_BANK:02}"


def _parse_name(name: object) -> int:
    if (number := pin_number(str(name))) is None:
        raise ValueError("is not a pin", 'write a name such as "GPIO2_IO05"')
    return number


NamedPin = Annotated[int, PlainValidator(_parse_name)]
Run = Annotated[list[Annotated[int, Field(ge=1, le=0xFFFF)]], Field(min_length=2, max_length=2)]


class PinTable(BoardExtras):
    driverless_devices = (PADS,)

    pins: dict[NamedPin, Run] = {}
    """By its first pin, each run whose pads are in a row: how many, and the first one's offset."""

    def check(self, board: Board) -> Iterator[Problem]:
        if max(pad_offsets(board), default=0) >= (most := HEADER.number("SOC_PINS_MAX")):
            yield Problem(("pins",), "there are too many pins", f"end at {pin_name(most - 1)}")


def pad_offsets(board: Board) -> dict[int, int]:
    """Each pin that the board has, and where its pad's registers are."""
    return {
        first + index: offset + PAD_BYTES * index
        for first, (count, offset) in PinTable.of(board).pins.items()
        for index in range(count)
    }
