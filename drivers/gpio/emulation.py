"""The levels at an emulated board's pins, and the chips on them."""

import time

from lionpy.messages import UserError
from lionpy.run.emulation import Emulation
from lionpy.run.qemu import emulator, find_interrupt_controller
from lionpy.wiring.graph import Graph

from ..soc.pins import PINS_PER_BANK, pin_name
from .chip_controls import ChipControls
from .device_class import INPUTS, OUTPUTS, stand_in_region
from .pins import HEADER, board_pins, choice_of_pins, has_stand_in, pin_named

BANK_BYTES = 0x10000  # of the i.MX
DRIVE_BITS = HEADER.number("DRIVE_BITS")
DRIVES = {
    text: HEADER.number(f"DRIVE_{name}")
    for text, name in {"0": "LOW", "1": "HIGH", "none": "NONE"}.items()
}
IS_HIGH, IS_HELD, RESTS_HIGH = (
    HEADER.number(f"LINE_{name}") for name in ("IS_HIGH", "IS_HELD", "RESTS_HIGH")
)
WORD_BYTES = 4


class Pins(Emulation):
    def attach(self, graph: Graph) -> None:
        self._in_use = "gpio" in graph.hardware.owners
        self._is_stand_in = self._in_use and has_stand_in(graph.board)
        self.has_controls = self._in_use
        if self._is_stand_in:
            self._inputs = stand_in_region(graph, "inputs").physical_address or 0
            self._outputs = stand_in_region(graph, "outputs").physical_address or 0
            self._controller = ""
        self._chips = ChipControls(self, graph)
        self.starts_paused = bool(self._chips.names())

    def start(self) -> None:
        if self._chips.names():
            self.bus.ask(f"writeq {self._inputs + INPUTS.offset('started_s')} {int(time.time())}")
        super().start()

    def inputs(self) -> list[str]:
        example = "15" if self._is_stand_in else "GPIO1_IO05"
        return [*self._chips.names(), f"a pin such as {example}"] if self._in_use else []

    def _pin(self, name: str) -> int | None:
        pin = pin_named(self.system.board, name)
        if pin is not None and not (self._in_use and pin in board_pins(self.system.board)):
            fix = choice_of_pins(self.system.board) if self._in_use else "no app is granted pins"
            raise UserError(f"this system has no pin {name}; {fix}")
        return pin

    def _interrupt_stand_in(self) -> None:
        """The line stays high: an older QEMU's PLIC forgets an interrupt that has fallen."""
        qemu = emulator(self.system.board)
        if not self._controller:
            self._controller = find_interrupt_controller(self.qemu, qemu.interrupt_controller)
        line = self.system.board.devices["gpio"].irqs[0] - qemu.first_irq
        for level in (0, 1):
            self.bus.ask(f"set_irq_in {self._controller} unnamed-gpio-in {line} {level}")

    def _set_stand_in(self, pin: int, value: str) -> None:
        if value not in DRIVES:
            raise UserError(f'"{value}" is not a level: write 0 or 1, or none to let the pin go')
        address = self._inputs + INPUTS.offset("drives") + WORD_BYTES * pin
        changes, drive = divmod(self.bus.ask(f"readl {address}"), 1 << DRIVE_BITS)
        if drive != DRIVES[value]:
            self.bus.ask(
                f"writel {address} {((changes + 1) << DRIVE_BITS | DRIVES[value]) % 2**32}"
            )
            self._interrupt_stand_in()

    def _set_imx(self, pin: int, value: str) -> None:
        if value not in ("0", "1"):
            raise UserError(f'"{value}" is not a level: write 0 or 1')
        bank, line = divmod(pin, PINS_PER_BANK)
        path = f"{self.system.board.devices['gpio'].qemu_name}{bank + 1}"
        self.bus.ask(f"set_irq_in {path} unnamed-gpio-in {line} {value}")

    def set(self, name: str, value: str) -> bool:
        if (pin := self._pin(name)) is None:
            return self._chips.set(name, value)
        if self._is_stand_in:
            self._set_stand_in(pin, value)
        else:
            self._set_imx(pin, value)
        self.values[pin_name(pin)] = value
        return True

    def _stand_in_level(self, pin: int) -> int:
        """It is right even if the driver has not yet seen what was last set."""
        line = self.bus.ask(f"readb {self._outputs + OUTPUTS.offset('lines') + pin}")
        if line & IS_HELD:
            return line & IS_HIGH
        value = self.values.get(pin_name(pin), "none")
        return int(bool(line & RESTS_HIGH) if value == "none" else value)

    def _imx_level(self, pin: int) -> int:
        bank, line = divmod(pin, PINS_PER_BANK)
        address = (self.system.board.devices["gpio"].address or 0) + bank * BANK_BYTES
        return self.bus.ask(f"readl {address}") >> line & 1

    def get(self, name: str) -> str | None:
        if (pin := self._pin(name)) is None:
            return self._chips.get(name)
        return str(self._stand_in_level(pin) if self._is_stand_in else self._imx_level(pin))
