"""The chips on an emulated board's SPI buses: a converter's inputs, and a display's picture."""

from collections.abc import Callable, Mapping

from lionpy.messages import UserError
from lionpy.run.emulation import Emulation
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import InterruptLine

from ..adc.voltages import input_name, set_voltage
from .chips import Bus, Chip, has_stand_in
from .device_class import chips_on_buses
from .screen import Screen
from .stand_ins import CONVERTER_BITS, DISPLAY_IDENTITIES, memory_of


class SpiChips(Emulation):
    def attach(self, graph: Graph) -> None:
        self._addresses: dict[Chip, int] = {}  # of the memory of each converter and display
        self._has_other_display = "display" in graph.hardware.owners
        for bus, chips in chips_on_buses(self.system).items():
            for chip in chips:
                if not has_stand_in(graph.board, bus):
                    self._attach_model(graph, chip)
                elif chip.model.name in (*CONVERTER_BITS, *DISPLAY_IDENTITIES):
                    memory = memory_of(graph, f"spi{bus}_driver", str(chip.select))
                    self._addresses[chip] = memory.physical_address or 0
        self.has_controls = bool(self._addresses)

    def _attach_model(self, graph: Graph, chip: Chip) -> None:
        """QEMU gives all of its buses one name, so a chip always lands on the last of them."""
        name = f"spi{chip.bus}"
        driver, twin = graph.hardware.owners[name], Bus.of(graph.board.devices[name]).qemu_twin
        assert twin
        registers = next(each for each in graph.regions if each.name == f"{name}.registers")
        registers.physical_address = twin.address
        driver.interrupts[driver.config["device"]["irq"]] = InterruptLine(twin.irq)
        self.launch.arguments += ["-device", f"{chip.model.name},bus=spi"]

    def _chips(self, models: Mapping[str, int]) -> list[Chip]:
        return [chip for chip in self._addresses if chip.model.name in models]

    def _chip(self, name: str) -> Chip | None:
        """`name` may end in a dot and a channel or a pixel."""
        label = name.lower().partition(".")[0]
        found = [each for each in self._addresses if label in (each.name, each.model.name)]
        found = self._chips(DISPLAY_IDENTITIES) if label == "screen" else found
        return found[0] if len(found) == 1 else None

    def inputs(self) -> list[str]:
        return [f"{chip.name}.CHANNEL" for chip in self._chips(CONVERTER_BITS)]

    def set(self, name: str, value: str) -> bool:
        if not (chip := self._chip(name)):
            return False
        if chip.model.name not in CONVERTER_BITS:
            raise UserError(f"{chip.name} senses nothing")
        whole_name = input_name(chip.name, name)
        set_voltage(self.bus, self._addresses[chip], whole_name, value)
        self.values[whole_name] = value
        return True

    def get(self, name: str) -> str | None:
        if not (chip := self._chip(name)):
            return None
        if chip.model.name in CONVERTER_BITS:
            return self.values.get(input_name(chip.name, name), "0")
        return Screen(self.qemu, self._addresses[chip]).colour_named(chip.name, name)

    def actions(self) -> Mapping[str, Callable[..., object]]:
        if self._has_other_display or not (displays := self._chips(DISPLAY_IDENTITIES)):
            return {}
        address = self._addresses[displays[0]]
        return {"screenshot": lambda path: Screen(self.qemu, address).save(path)}
