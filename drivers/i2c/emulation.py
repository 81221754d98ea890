"""The chips on an emulated board's buses, and what their sensors sense."""

import math

from lionpy.messages import UserError
from lionpy.run.emulation import Emulation
from lionpy.wiring.graph import Graph

from ..adc.converter import KINDS as CONVERTERS
from ..adc.voltages import input_name, set_voltage
from .chips import HEADER, Chip, has_stand_in
from .device_class import buses_in_use
from .inputs import FIRST_VALUES, celsius_of, stand_in_input

QEMU_DEFAULTS = {"at24c-eeprom": ",rom-size=32768"}
INPUT_BYTES = HEADER.number("I2C_CHIP_INPUT_BYTES")
CONTROL_REGISTER, ENABLED_AS_MASTER = 0x8, 0xA0  # of the i.MX's host


def _input_name(chip: Chip, given: str) -> str:
    return input_name(chip.name, given) if chip.model in CONVERTERS else chip.name


def _qemu_id(chip: Chip) -> str:
    return f"chip{chip.bus}-{chip.address}"


class Chips(Emulation):
    def attach(self, graph: Graph) -> None:
        buses = buses_in_use(self.system)
        self._hosts = {f"i2c{bus}": graph.board.devices[f"i2c{bus}"] for bus in buses}
        self._chips: dict[Chip, int | None] = {}  # with the address of its inputs, for a stand-in
        for bus, chips in buses.items():
            for index, chip in enumerate(chips):
                if has_stand_in(graph.board, bus):
                    self._attach_stand_in(graph, chip, index)
                else:
                    self._attach_model(chip)
                if chip.model in FIRST_VALUES:
                    self.values[chip.name] = FIRST_VALUES[chip.model]
        self.has_controls, self.starts_paused = bool(buses), bool(self._chips)

    def _attach_stand_in(self, graph: Graph, chip: Chip, index: int) -> None:
        inputs = next(r for r in graph.regions if r.name == f"i2c{chip.bus}_driver.inputs")
        self._chips[chip] = (inputs.physical_address or 0) + index * INPUT_BYTES

    def _attach_model(self, chip: Chip) -> None:
        self._chips[chip] = None
        bus = self._hosts[f"i2c{chip.bus}"].qemu_name
        place = f"id={_qemu_id(chip)},bus={bus},address={chip.address}"
        properties = QEMU_DEFAULTS.get(chip.model, "") + chip.properties
        self.launch.arguments += ["-device", f"{chip.model},{place}{properties}"]

    def inputs(self) -> list[str]:
        return [chip.name + ".CHANNEL" * (chip.model in CONVERTERS) for chip in self._chips]

    def _chip(self, name: str) -> Chip | None:
        """A converter's name may end in a dot and a channel."""
        label, dot, _ = name.lower().partition(".")
        chips = [each for each in self._chips if not dot or each.model in CONVERTERS]
        found = [each for each in chips if label in (each.name, *each.name.split("@"))]
        return found[0] if len(found) == 1 else None

    def _set_stand_in(self, chip: Chip, address: int, value: str) -> None:
        first, *rest = stand_in_input(chip.model, chip.name, value)
        if chip.model == "pn532":  # One card leaves before the next comes.
            self.bus.ask(f"writeb {address} 0")
        if rest:
            self.bus.ask(f"write {address + 1} {len(rest)} 0x{bytes(rest).hex()}")
        self.bus.ask(f"writeb {address} {first}")

    def _set_model(self, chip: Chip, value: str) -> None:
        if chip.model != "tmp105":
            raise UserError(f"{chip.name} senses nothing that lionpy can set")
        # QEMU rounds thousandths towards zero, and would lose the last sixteenth.
        sixteenths = round(celsius_of(value) * 16)
        thousandths = int(math.copysign(math.ceil(abs(sixteenths) * 62.5), sixteenths))
        self.qemu.ask("qom-set", path=_qemu_id(chip), property="temperature", value=thousandths)

    def set(self, name: str, value: str) -> bool:
        if (host := self._hosts.get(name)) and host.address and value == "busy":
            # QEMU's chips cannot hold the bus. A start with no stop looks the same to the driver.
            self.bus.ask(f"writew {host.address + CONTROL_REGISTER} {ENABLED_AS_MASTER}")
            return True
        if not (chip := self._chip(name)):
            return False
        name = _input_name(chip, name)
        if (address := self._chips[chip]) is None:
            self._set_model(chip, value)
        elif chip.model in CONVERTERS:
            set_voltage(self.bus, address, name, value)
        else:
            self._set_stand_in(chip, address, value)
        self.values[name] = value
        return True

    def get(self, name: str) -> str | None:
        if not (chip := self._chip(name)):
            return None
        return self.values.get(_input_name(chip, name), "0" if chip.model in CONVERTERS else "none")
