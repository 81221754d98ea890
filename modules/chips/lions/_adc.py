"""The converter behind machine.ADC. All channels share one driver, which has them take turns."""

from machine import I2C, SPI

from lions.drivers.ads1115 import ADS1015, ADS1115
from lions.drivers.mcp3008 import MCP3008, MCP3208

_SPI_HZ = 1_000_000  # which both chips allow at their lowest supply voltage
_I2C_HZ = 100_000  # which every other chip on the bus can follow

_made: list[MCP3008 | ADS1115] = []


def _make(chip: str, bus: int, place: int, reference_uv: int) -> MCP3008 | ADS1115:
    if chip in ("mcp3008", "mcp3208"):
        spi = SPI(bus, _SPI_HZ, select=place)
        return (MCP3008 if chip == "mcp3008" else MCP3208)(spi, reference_uv)
    return (ADS1115 if chip == "ads1115" else ADS1015)(I2C(bus, freq=_I2C_HZ), place, reference_uv)


def converter(grant: tuple[str, int, int, int]) -> MCP3008 | ADS1115:
    if not _made:
        _made.append(_make(*grant))
    return _made[0]
