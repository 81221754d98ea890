"""The pins that a board has, and how they are written."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from lionpy.headers import Header
from lionpy.system import forms
from lionpy.system.board import Board, Device, DeviceExtras
from lionpy.system.problems import Problem

from ..soc.pins import pad_offsets, pin_name, pin_number

HEADER = Header("drivers/gpio/stand_in.h")
PINS_MAX = HEADER.number("GPIO_PINS")


def parse_pin(value: object) -> int:
    number = pin_number(value) if isinstance(value, str) else value
    if type(number) is not int or number < 0:
        raise ValueError("is not a pin", 'write a name such as "GPIO2_IO05", or its number: 37')
    return number


PIN_FORM = forms.either(forms.NATURAL, {"type": "string"})
Pin = Annotated[int, PlainValidator(parse_pin), WithJsonSchema(PIN_FORM)]


class Banks(DeviceExtras):
    led: Pin | None = None
    """The pin that is named "LED"."""

    def check(self, device: Device, board: Board) -> Iterator[Problem]:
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
    return int(name) if name.isascii() and name.isdecimal() else pin_number(name)


def described(pin: int) -> str:
    return f"pin {pin} ({pin_name(pin)})"
