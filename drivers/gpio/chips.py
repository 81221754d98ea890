"""Models of chips on the stand-in's pins: how they are written, and what the driver is told."""

import hashlib
import re
from typing import NamedTuple

from lionpy.system.problems import nearest
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Config, Domain

from ..i2c.chips import STAND_INS as I2C_MODELS
from ..i2c.chips import parse_address
from ..soc.pins import without_pico_prefixes
from ..spi.stand_ins import DISPLAY_IDENTITIES, add_model, parse_model
from ..spi.stand_ins import MODELS as SPI_MODELS
from .pins import HEADER, PINS_MAX

KINDS = HEADER.enum("chip_kind_t", "CHIP_")
CHIPS_MAX = HEADER.number("CHIPS_MAX")
STRIP = HEADER.structure("struct strip")
ONE_PIN_MODELS = [kind for kind in KINDS if not kind.startswith("on-")]
SERIAL_NUMBER_BYTES = 6

# What follows the @, for each kind.
FORMS = {"on-i2c": "SCL:SDA:ADDRESS", "on-spi": "SCK:MOSI:MISO:CS"}


class Chip(NamedTuple):
    model: str
    pins: tuple[int, ...]
    address: int = 0  # on I2C; or which of the DS18B20s on its pin, from 1, once it is placed
    properties: str = ""  # of a chip on SPI, each after a comma

    @property
    def kind(self) -> str:
        if self.model in ONE_PIN_MODELS:
            return self.model
        return "on-i2c" if self.model in I2C_MODELS else "on-spi"

    @property
    def needed_pins(self) -> set[int]:
        """With a display's data/command pin."""
        if self.model not in DISPLAY_IDENTITIES:
            return set(self.pins)
        return {*self.pins, parse_model(self.model, self.properties).dc}

    @property
    def name(self) -> str:
        place = [str(pin) for pin in self.pins]
        if self.kind == "on-i2c":
            place.append(f"{self.address:#04x}")
        elif self.address > 1:
            place.append(str(self.address))
        return f"{self.model}@{':'.join(place)}"


def parse_chip(text: object) -> Chip:
    """Raises ValueError(what is wrong, fix)."""
    number = r"(?:0[xX][0-9a-fA-F]{1,4}|0|[1-9][0-9]{0,3})"
    match = re.fullmatch(
        rf"([a-z][a-z0-9-]*)@({number}(?::{number})*)(,.+)?", without_pico_prefixes(str(text))
    )
    if not match:
        raise ValueError("is not a chip", 'write MODEL@PIN, such as "ds18b20@4"')
    if match[1] not in (models := [*ONE_PIN_MODELS, *I2C_MODELS, *SPI_MODELS]):
        raise ValueError("is not a chip that has a model", nearest(match[1], models))
    numbers = tuple(int(each, 0) for each in match[2].split(":"))
    chip = Chip(match[1], numbers, properties=match[3] or "")
    form = FORMS.get(chip.kind, "PIN")
    if len(numbers) != len(form.split(":")) or (chip.properties and chip.kind != "on-spi"):
        raise ValueError("is not a chip with its pins", f"write {chip.model}@{form}")
    if chip.kind == "on-i2c":
        chip = chip._replace(pins=numbers[:2], address=parse_address(numbers[2]))
    data_pin = parse_model(chip.model, chip.properties).dc if chip.kind == "on-spi" else 0
    if max(*chip.pins, data_pin) >= PINS_MAX or len(set(chip.pins)) < len(chip.pins):
        fix = f"write different pins, from 0 to {PINS_MAX - 1}"
        raise ValueError("is not a chip on pins that the board has", fix)
    return chip


def _may_share(first: Chip, second: Chip) -> bool:
    """Whether they can be on one bus."""
    if first.kind != second.kind:
        return False
    if first.kind == "on-spi":
        return first.pins[:3] == second.pins[:3] and first.pins != second.pins
    has_addresses = first.kind in ("ds18b20", "on-i2c")
    return has_addresses and first.pins == second.pins and first.address != second.address


def placed(chip: Chip, others: list[Chip]) -> Chip:
    """The chip as it joins the others. Raises ValueError(what is wrong, fix)."""
    if len(others) == CHIPS_MAX:
        raise ValueError("the pins have too many chips", f"keep to {CHIPS_MAX}")
    beside = [other for other in others if set(other.pins) & set(chip.pins)]
    if chip.model == "ds18b20":
        chip = chip._replace(address=len(beside) + 1)
    for other in beside:
        if not _may_share(chip, other):
            fix = "give it other pins; or on a bus, its own address or select"
            raise ValueError(f"a {chip.model} there would clash with {other.name}", fix)
    return chip


def add_chip(graph: Graph, driver: Domain, chip: Chip, label: str) -> Config:
    """Return its chip_t. Any memory of its own is the driver's region `chip.LABEL`."""
    config: Config = {
        "kind": KINDS[chip.kind],
        "pins": list(chip.pins),
        "pin_count": len(chip.pins),
    }
    if chip.kind == "ds18b20":
        digest = hashlib.sha256(chip.name.encode()).digest()
        config["serial_number"] = list(digest[:SERIAL_NUMBER_BYTES])
    elif chip.kind == "ws2812":
        strip = graph.hardware.add_dma_region(f"{driver.name}.chip.{label}", STRIP.size)
        config["strip"] = driver.map(strip, writable=True)
    elif chip.kind == "on-i2c":
        config["i2c"] = {"model": I2C_MODELS[chip.model], "address": chip.address}
    elif chip.kind == "on-spi":
        config["spi"] = add_model(graph, driver, parse_model(chip.model, chip.properties), label)
    return config
