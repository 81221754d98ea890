"""CircuitPython's buses, over those of `machine`.

Each class opens the first bus that the app is granted. The board fixes its pins, so those that a
program names are ignored.
"""

import errno

import machine
from _circuitpython import Device

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _part(buffer: "Any", start: int, end: int | None) -> "Any":
    return buffer if start == 0 and end is None else memoryview(buffer)[start:end]


class _SharedBus(Device):
    """The lock is between the app's own drivers. The system keeps other apps apart."""

    def __init__(self) -> None:
        self._keys = [True]  # Taking from a list is one step, even among threads.

    def try_lock(self) -> bool:
        try:
            return self._keys.pop()
        except IndexError:
            return False

    def unlock(self) -> None:
        self._keys[:] = (True,)


class I2C(_SharedBus):
    def __init__(
        self, scl: object = None, sda: object = None, *, frequency: int = 100000, timeout: int = 255
    ) -> None:
        super().__init__()
        self._bus = machine.I2C(freq=frequency)

    def scan(self) -> list[int]:
        return self._bus.scan()

    def probe(self, address: int) -> bool:
        return address in self._bus.scan()

    def _write(self, address: int, data: "Any", *, stop: bool) -> None:
        if self._bus.writeto(address, data, stop) < len(data):
            raise OSError(errno.EIO, f"the chip at {address:#x} refused a byte")

    def writeto(
        self, address: int, buffer: "Any", *, start: int = 0, end: int | None = None
    ) -> None:
        self._write(address, _part(buffer, start, end), stop=True)

    def readfrom_into(
        self, address: int, buffer: "Any", *, start: int = 0, end: int | None = None
    ) -> None:
        self._bus.readfrom_into(address, _part(buffer, start, end))

    def writeto_then_readfrom(
        self,
        address: int,
        out_buffer: "Any",
        in_buffer: "Any",
        *,
        out_start: int = 0,
        out_end: int | None = None,
        in_start: int = 0,
        in_end: int | None = None,
    ) -> None:
        self._write(address, _part(out_buffer, out_start, out_end), stop=False)
        self.readfrom_into(address, in_buffer, start=in_start, end=in_end)


class SPI(_SharedBus):
    def __init__(
        self,
        clock: object = None,
        MOSI: object = None,
        MISO: object = None,
    ) -> None:
        super().__init__()
        self._bus = machine.SPI()
        self.configure()

    def configure(
        self, *, baudrate: int = 100000, polarity: int = 0, phase: int = 0, bits: int = 8
    ) -> None:
        self._bus.init(baudrate=baudrate, polarity=polarity, phase=phase, bits=bits)
        self.frequency = baudrate

    def write(self, buffer: "Any", *, start: int = 0, end: int | None = None) -> None:
        self._bus.write(_part(buffer, start, end))

    def readinto(
        self, buffer: "Any", *, start: int = 0, end: int | None = None, write_value: int = 0
    ) -> None:
        self._bus.readinto(_part(buffer, start, end), write_value)

    def write_readinto(
        self,
        out_buffer: "Any",
        in_buffer: "Any",
        *,
        out_start: int = 0,
        out_end: int | None = None,
        in_start: int = 0,
        in_end: int | None = None,
    ) -> None:
        self._bus.write_readinto(
            _part(out_buffer, out_start, out_end), _part(in_buffer, in_start, in_end)
        )


class Parity:
    EVEN, ODD = 0, 1  # as machine.UART has them


class UART(Device):
    Parity = Parity

    def __init__(
        self,
        tx: object = None,
        rx: object = None,
        *,
        rts: object = None,
        cts: object = None,
        baudrate: int = 9600,
        bits: int = 8,
        parity: int | None = None,
        stop: int = 1,
        timeout: float = 1,
        receiver_buffer_size: int = 64,
    ) -> None:
        self._port = port = machine.UART()
        flow = (port.RTS if rts else 0) | (port.CTS if cts else 0)
        self._line: dict[str, Any] = {"bits": bits, "parity": parity, "stop": stop, "flow": flow}
        self._apply(baudrate, timeout)
        self.read, self.readinto, self.readline = port.read, port.readinto, port.readline
        self.write = port.write

    def _apply(self, baudrate: int, timeout_s: float) -> None:
        ms = round(timeout_s * 1000)
        self._port.init(baudrate=baudrate, timeout=ms, timeout_char=ms, **self._line)
        self._baudrate, self._timeout_s = baudrate, timeout_s

    def deinit(self) -> None:
        self._port.deinit()

    def reset_input_buffer(self) -> None:
        if waiting := self._port.any():
            self._port.read(waiting)

    @property
    def in_waiting(self) -> int:
        return self._port.any()

    @property
    def baudrate(self) -> int:
        return self._baudrate

    @baudrate.setter
    def baudrate(self, baudrate: int) -> None:
        self._apply(baudrate, self._timeout_s)

    @property
    def timeout(self) -> float:
        return self._timeout_s

    @timeout.setter
    def timeout(self, seconds: float) -> None:
        self._apply(self._baudrate, seconds)
