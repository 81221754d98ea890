"""CircuitPython's 1-Wire bus, which is the bits alone."""

import _onewire
import machine
from _circuitpython import Device, Pin, id_of


class OneWire(Device):
    def __init__(self, pin: Pin | int | str) -> None:
        self._pin = machine.Pin(id_of(pin), machine.Pin.OPEN_DRAIN, machine.Pin.PULL_UP, value=1)

    def reset(self) -> bool:
        """The level of the line after the reset: False if a chip has answered."""
        return not _onewire.reset(self._pin)

    def read_bit(self) -> bool:
        return bool(_onewire.readbit(self._pin))

    def write_bit(self, value: bool) -> None:
        _onewire.writebit(self._pin, bool(value))
