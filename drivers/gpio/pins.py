"""The pins that a board has, and how they are written."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from lionpy.headers import Header
from lionpy.system import forms
from lionpy.system.board import Board, Device, DeviceExtras
from lionpy.system.problems import Place, Problem

from ..soc.pins import PICO_PREFIX, pad_offsets, pin_name, pin_number

HEADER = Header("drivers/gpio/stand_in.h")
PINS_MAX = HEADER.number("GPIO_PINS")


class PicoPin(int):
    """A pin that was written as "GP5" or "GPIO5", which only a board with the stand-in takes."""


def _number_of_name(name: str) -> int | None:
    match = re.fullmatch(f"{PICO_PREFIX}([0-9]{{1,3}})", name)
    return PicoPin(match[1]) if match else pin_number(name)


def parse_pin(value: object) -> int:
    number = _number_of_name(value) if isinstance(value, str) else value
    if not isinstance(number, int) or isinstance(number, bool) or number < 0:
        raise ValueError("is not a pin", 'write a name such as "GPIO2_IO05", or its number: 37')
    return number


PIN_FORM = forms.either(forms.NATURAL, {"type": "string"})
Pin = Annotated[int, PlainValidator(parse_pin), WithJsonSchema(PIN_FORM)]


class Banks(DeviceExtras):
    led: Pin | None = None
    """The pin that is named "LED"."""

    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        yield from check_names(board, [self.led], ("led",))
        if self.led is not None and self.led not in board_pins(board):
            yield Problem(("led",), f"the board has no {described(self.led)}", "add it to [pins]")
        if device.driver == "stand_in" and device.irq is None:
            fix = "add irq, with a number that no device of the emulated board uses"
            yield Problem(("driver",), "the stand-in needs an interrupt", fix)


def has_stand_in(board: Board) -> bool:
    return "gpio" in board.devices and board.devices["gpio"].driver == "stand_in"


def board_pins(board: Board) -> list[int]:
    return list(range(PINS_MAX) if has_stand_in(board) else pad_offsets(board))


def led_of(board: Board) -> int | None:
    return Banks.of(board.devices["gpio"]).led if "gpio" in board.devices else None


def pin_named(board: Board, name: str) -> int | None:
    """For the command line, where a number is text too."""
    if name == "LED":
        return led_of(board)
    pin = int(name) if name.isascii() and name.isdecimal() else _number_of_name(name)
    return None if isinstance(pin, PicoPin) and not has_stand_in(board) else pin


def check_names(board: Board, pins: Iterable[object], place: Place) -> Iterator[Problem]:
    for pin in pins:
        if isinstance(pin, PicoPin) and not has_stand_in(board):
            what = f'{board.name} has no pins with a Pico\'s names, such as "GP{pin}"'
            yield Problem(place, what, 'write a name such as "GPIO2_IO05", or its number: 37')


def choice_of_pins(board: Board) -> str:
    if has_stand_in(board):
        return f"choose a pin from 0 to {PINS_MAX - 1}"
    return "docs/reference/pins.md lists its pins"


def described(pin: int) -> str:
    return f"pin {pin} ({pin_name(pin)})"
