"""The DS18B20, DS1822 and DS18S20 thermometers on a 1-Wire bus.

probes = DS18X20(onewire.OneWire(machine.Pin(4)))
await probes.aconvert_temp()
print([probes.read_temp(rom) for rom in probes.scan()])
"""

import struct

from onewire import OneWire, OneWireError

_DS18S20, _DS1822, _DS18B20 = 0x10, 0x22, 0x28  # the first byte of a ROM code
_CONVERT, _WRITE_SCRATCHPAD, _READ_SCRATCHPAD = 0x44, 0x4E, 0xBE
_SCRATCHPAD_BYTES = 9
_CONVERSION_MS = 750  # at most, at the finest resolution


class DS18X20:
    """One task at a time may use the bus."""

    def __init__(self, onewire: OneWire) -> None:
        self.ow = onewire
        self.buf = bytearray(_SCRATCHPAD_BYTES)

    def scan(self) -> list[bytearray]:
        """Return the ROM codes of the thermometers, and of no other chips."""
        return [code for code in self.ow.scan() if code[0] in {_DS18S20, _DS1822, _DS18B20}]

    def convert_temp(self) -> None:
        """Have every thermometer start to measure. That takes up to 750 ms."""
        self.ow.reset(True)
        self.ow.write(bytes([self.ow.SKIP_ROM, _CONVERT]))

    async def aconvert_temp(self) -> None:
        """As `convert_temp`, but it returns when the temperatures can be read."""
        import asyncio

        self.convert_temp()
        await asyncio.sleep_ms(_CONVERSION_MS + 1)  # The millisecond that has begun counts too.

    def _command(self, rom: bytes | bytearray, command: int) -> None:
        self.ow.reset(True)
        self.ow.write(bytes([self.ow.MATCH_ROM]) + bytes(rom) + bytes([command]))

    def read_scratch(self, rom: bytes | bytearray) -> bytearray:
        """Return the chip's nine bytes, in a buffer that the next call uses again."""
        self._command(rom, _READ_SCRATCHPAD)
        self.ow.readinto(self.buf)
        # A line that is held low gives zeros, whose CRC is right.
        if self.ow.crc8(self.buf) != 0 or not any(self.buf):
            raise OneWireError("CRC error")
        return self.buf

    def write_scratch(self, rom: bytes | bytearray, buf: bytes | bytearray) -> None:
        """`buf` has the high alarm, the low alarm and, but for a DS18S20, the configuration."""
        self._command(rom, _WRITE_SCRATCHPAD)
        self.ow.write(buf)

    def read_temp(self, rom: bytes | bytearray) -> float:
        """Return degrees Celsius. A chip that has not yet finished a conversion says 85."""
        scratchpad = self.read_scratch(rom)
        reading: int = struct.unpack_from("<h", scratchpad)[0]
        if rom[0] != _DS18S20:
            return reading / 16
        # Its half degrees give way to the finer count that is left in its counter.
        remaining, per_degree = scratchpad[6], scratchpad[7]
        return (reading >> 1) + 0.75 - remaining / per_degree
