"""CircuitPython's PWM output, over machine.PWM."""

import machine
from _circuitpython import Device, Pin, id_of


class PWMOut(Device):
    def __init__(
        self,
        pin: Pin | int | str,
        *,
        duty_cycle: int = 0,
        frequency: int = 500,
        variable_frequency: bool = False,
    ) -> None:
        self._output = machine.PWM(id_of(pin), freq=frequency, duty_u16=duty_cycle)

    def deinit(self) -> None:
        self._output.deinit()

    @property
    def duty_cycle(self) -> int:
        return self._output.duty_u16()

    @duty_cycle.setter
    def duty_cycle(self, value: int) -> None:
        self._output.duty_u16(value)

    @property
    def frequency(self) -> int:
        return self._output.freq()

    @frequency.setter
    def frequency(self, hz: int) -> None:
        self._output.freq(hz)
