"""The table `adc` of system.toml. It is apart from the grant, because the buses read it too."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from lionpy.system import schema
from lionpy.system.table import Table


class Kind(NamedTuple):
    bus: str
    channels: int


KINDS = {
    "mcp3008": Kind("spi", 8),
    "mcp3208": Kind("spi", 8),
    "ads1115": Kind("i2c", 4),
    "ads1015": Kind("i2c", 4),
}
USUAL_ADDRESS = 0x48


class Converter(Table):
    chip: Literal["mcp3008", "mcp3208", "ads1115", "ads1015"]
    """The converter."""
    bus: int = 1
    """The number of its SPI or I2C bus."""
    select: int | None = None
    """The chip select of a converter on SPI. The default is 0."""
    address: Annotated[int, Field(ge=0x48, le=0x4B)] | None = None
    """The address of a converter on I2C. The default is 0x48."""
    reference: Annotated[float, Field(ge=0.25, le=5.5)] = 3.3
    """The voltage that reads as 65535. For a converter on SPI, it is that at its VREF pin."""
    emulate: bool = True
    """Whether a board with a stand-in bus gets a model of the converter."""

    @property
    def kind(self) -> Kind:
        return KINDS[self.chip]

    @property
    def place(self) -> int:
        """Its select or its address."""
        return (self.select or 0) if self.kind.bus == "spi" else self.address or USUAL_ADDRESS

    def check_beside(self, model: str, bus: int, place: int) -> None:
        """For a model on this kind of bus. Only one of the converter itself may have its place."""
        if (bus, place) == (self.bus, self.place) and model not in ("", self.chip):
            key = "select" if self.kind.bus == "spi" else "address"
            where = f"select {place}" if self.kind.bus == "spi" else f"{place:#04x}"
            what = f"two chips are at {where}: the {model} and the converter {self.chip}"
            raise ValueError(what, f"give each its own {key}; the converter's is adc.{key}")


def converter_on(bus: str, settings: schema.App) -> Converter | None:
    """The app's converter, if it is on a bus of that class."""
    converter: Converter | None = vars(settings).get("adc")
    return converter if converter and converter.kind.bus == bus else None


def converters_on(bus: str, apps: Iterable[schema.App]) -> list[Converter]:
    return [converter for app in apps if (converter := converter_on(bus, app))]
