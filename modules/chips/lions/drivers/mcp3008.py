"""The MCP3008 and MCP3208 converters, which have eight inputs and are on SPI.

converter = MCP3008(machine.SPI(1, select=0))
print(converter.read_uv(3))
"""

from machine import SPI

_START, _SINGLE_ENDED = 0x10, 0x08
_CLOCKS_BEFORE_CODE = 2


class MCP3008:
    """It has 10 bits. `reference_uv` is the voltage at its VREF pin, in microvolts."""

    _BITS = 10

    def __init__(self, spi: SPI, reference_uv: int = 3_300_000) -> None:
        self._spi = spi
        self._reference_uv = reference_uv

    def _command(self, channel: int) -> bytearray:
        if not 0 <= channel < 8:
            raise ValueError(f"the channel is {channel}; it must be from 0 to 7")
        bits = (_START | _SINGLE_ENDED | channel) << _CLOCKS_BEFORE_CODE + self._BITS
        return bytearray(bits.to_bytes(3, "big"))

    def _code(self, reply: bytearray) -> int:
        return int.from_bytes(reply, "big") % (1 << self._BITS)

    def _read(self, channel: int) -> int:
        frame = self._command(channel)
        self._spi.write_readinto(frame, frame)
        return self._code(frame)

    async def _aread(self, channel: int) -> int:
        frame = self._command(channel)
        await self._spi.awrite_readinto(frame, frame)
        return self._code(frame)

    def _u16(self, code: int) -> int:
        return code << 16 - self._BITS | code >> 2 * self._BITS - 16

    def read_u16(self, channel: int) -> int:
        """Return from 0, for no voltage, to 65535, for the reference."""
        return self._u16(self._read(channel))

    async def aread_u16(self, channel: int) -> int:
        return self._u16(await self._aread(channel))

    def read_uv(self, channel: int) -> int:
        """Return the voltage, in microvolts."""
        return self._read(channel) * self._reference_uv >> self._BITS

    async def aread_uv(self, channel: int) -> int:
        return await self._aread(channel) * self._reference_uv >> self._BITS


class MCP3208(MCP3008):
    """It has 12 bits, and the arguments and methods of `MCP3008`."""

    _BITS = 12
