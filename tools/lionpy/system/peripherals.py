"""The keys of an app that grant it a board's own devices."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PlainValidator

from lionpy.system.board import Chip, pin_number
from lionpy.system.chips import parse_address, parse_chip
from lionpy.system.table import Table, table_or_switch, tables

SIDES = range(64, 2049)  # of a display, in pixels


def parse_pin(value: object) -> int:
    number = pin_number(value) if isinstance(value, str) else value
    if type(number) is not int or number < 0:
        raise ValueError("is not a pin", 'write a name such as "GPIO2_IO05", or its number: 37')
    return number


class I2c(Table):
    bus: int = 1
    addresses: list[Annotated[int, PlainValidator(parse_address)]]
    emulate: list[Annotated[Chip, PlainValidator(parse_chip)]] = []

    @property
    def chips(self) -> list[Chip]:
        return [chip._replace(bus=self.bus) for chip in self.emulate]


class Gpio(Table):
    pins: list[Annotated[int, PlainValidator(parse_pin)]]


class Display(Table):
    width: Annotated[int, Field(ge=SIDES[0], le=SIDES[-1])] = 800
    height: Annotated[int, Field(ge=SIDES[0], le=SIDES[-1])] = 480


class PeripheralGrants(Table):
    entropy: bool = True
    i2c: Annotated[list[I2c], BeforeValidator(tables)] = []
    gpio: Gpio | None = None
    display: Annotated[Display | None, BeforeValidator(table_or_switch)] = None
    watchdog: bool = False
    set_time: bool = False
