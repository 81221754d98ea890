"""CircuitPython's analogue input, over machine.ADC."""

import machine
from _circuitpython import Device, Pin, id_of


class AnalogIn(Device):
    def __init__(self, pin: Pin | int | str) -> None:
        if isinstance(pin, Pin) and pin.name.startswith("A"):
            self._input = machine.ADC(int(pin.name[1:]))
        else:
            self._input = machine.ADC(machine.Pin(id_of(pin)))
        self.reference_voltage = self._input.reference_uv() / 1e6

    @property
    def value(self) -> int:
        return self._input.read_u16()
