"""`lionpy set` and `get` for the models of chips on the stand-in's pins."""

from lionpy.messages import UserError
from lionpy.run.emulation import Emulation
from lionpy.wiring.graph import Graph

from ..adc.converter import KINDS as CONVERTERS
from ..adc.voltages import input_name, set_voltage
from ..i2c import inputs as i2c_inputs
from ..i2c.inputs import number_of, stand_in_input
from ..soc.pins import without_pico_prefixes
from ..spi.screen import Screen
from ..spi.stand_ins import DISPLAY_IDENTITIES
from .chips import STRIP, Chip
from .device_class import INPUTS, chips_on_pins, stand_in_region
from .pins import HEADER

INPUT_BYTES = HEADER.number("CHIP_INPUT_BYTES")
SENSED = HEADER.structure("sensed_t")
FAULTS = HEADER.enum("fault_t", "FAULT_")
THERMOMETERS = {"ds18b20": "21", "dht11": "21,50", "dht22": "21,50"}  # and what each first senses
FIRST_VALUES = THERMOMETERS | i2c_inputs.FIRST_VALUES
LED_BYTES = 3


def _reading(model: str, text: str) -> bytes:
    """As the chip sends it."""
    if model == "ds18b20":
        sixteenths = round(number_of(text, -55, 125, "degrees Celsius") * 16)
        return sixteenths.to_bytes(2, "little", signed=True)
    first, comma, second = text.partition(",")
    if not comma:
        raise UserError(f'"{text}" is not a reading: write CELSIUS,HUMIDITY, such as 21.5,40')
    humidity = number_of(second, 0, 100, "per cent")
    if model == "dht11":
        return bytes([round(humidity), 0, round(number_of(first, 0, 50, "degrees Celsius")), 0])
    tenths = round(number_of(first, -40, 80, "degrees Celsius") * 10)
    return round(humidity * 10).to_bytes(2) + (abs(tenths) | (tenths < 0) << 15).to_bytes(2)


class ChipControls:
    def __init__(self, emulation: Emulation, graph: Graph) -> None:
        self._emulation = emulation
        self._inputs: dict[Chip, int] = {}  # the address of each one's input
        self._memories: dict[Chip, int] = {}  # and of any memory of its own that the host can reach
        regions = {region.name: region.physical_address for region in graph.regions}
        for index, chip in enumerate(chips_on_pins(graph.system)):
            inputs = stand_in_region(graph, "inputs").physical_address or 0
            self._inputs[chip] = inputs + INPUTS.offset("chips") + INPUT_BYTES * index
            if address := regions.get(f"gpio_driver.chip.{index}"):
                self._memories[chip] = address
            if chip.model in FIRST_VALUES:
                emulation.values[chip.name] = FIRST_VALUES[chip.model]

    def names(self) -> list[str]:
        return [chip.name + ".CHANNEL" * (chip.model in CONVERTERS) for chip in self._inputs]

    def _chip(self, name: str) -> Chip | None:
        """`name` may end in a dot and a channel or a pixel."""
        label = without_pico_prefixes(name).lower().partition(".")[0]
        found = [chip for chip in self._inputs if label in (chip.name, chip.model)]
        return found[0] if len(found) == 1 else None

    def _write(self, address: int, data: bytes) -> None:
        self._emulation.bus.ask(f"write {address} {len(data)} 0x{data.hex()}")

    def _set_thermometer(self, chip: Chip, value: str) -> None:
        fault = value if value in ("absent", "corrupt") else "none"
        if fault == "none":
            self._write(self._inputs[chip], _reading(chip.model, value))
        self._write(self._inputs[chip] + SENSED.offset("fault"), bytes([FAULTS[fault]]))

    def set(self, name: str, value: str) -> bool:
        if not (chip := self._chip(name)):
            return False
        if chip.model in CONVERTERS:
            name = input_name(chip.name, name)
            address = self._memories.get(chip, self._inputs[chip])
            set_voltage(self._emulation.bus, address, name, value)
        elif chip.model in THERMOMETERS:
            name = chip.name
            self._set_thermometer(chip, value)
        else:
            name = chip.name
            self._write(self._inputs[chip], stand_in_input(chip.model, name, value))
        self._emulation.values[name] = value
        return True

    def _colours(self, chip: Chip) -> str:
        """An LED is sent its green first."""
        state = self._emulation.bus.ask(f"read {self._memories[chip]} {STRIP.size}")
        strip = state.to_bytes(STRIP.size)
        if strip[STRIP.offset("is_garbled")]:
            return "garbled"
        sent = int.from_bytes(strip[:2], "little")
        data = strip[STRIP.offset("colours") :][: sent - sent % LED_BYTES]
        leds = zip(data[1::LED_BYTES], data[::LED_BYTES], data[2::LED_BYTES], strict=True)
        return " ".join(f"#{bytes(led).hex()}" for led in leds) or "none"

    def get(self, name: str) -> str | None:
        if not (chip := self._chip(name)):
            return None
        if chip.model == "ws2812":
            return self._colours(chip)
        if chip.model in DISPLAY_IDENTITIES:
            return Screen(self._emulation.qemu, self._memories[chip]).colour_named(chip.name, name)
        if chip.model in CONVERTERS:
            return self._emulation.values.get(input_name(chip.name, name), "0")
        return self._emulation.values.get(chip.name, "none")
