"""CircuitPython's names for pins and buses. The app's grants decide which of them can be used."""

from _circuitpython import Pin

import lions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

board_id = lions.board

LED = Pin("LED", "LED")
SCL, SDA, SCK, MOSI, MISO, TX, RX = (
    Pin(name, None) for name in ("SCL", "SDA", "SCK", "MOSI", "MISO", "TX", "RX")
)
SCLK = SCK

_buses: "dict[str, Any]" = {}


def _bus(kind: str) -> "Any":
    import busio

    if kind not in _buses:
        _buses[kind] = getattr(busio, kind)()
    return _buses[kind]


def I2C() -> "Any":
    return _bus("I2C")


def SPI() -> "Any":
    return _bus("SPI")


def UART() -> "Any":
    return _bus("UART")


STEMMA_I2C = I2C


def __getattr__(name: str) -> Pin:
    prefix = name.rstrip("0123456789")
    number = name[len(prefix) :]
    if number and prefix in ("D", "GP", "IO", "GPIO"):
        pin = Pin(name, int(number))
    elif number and prefix.startswith("GPIO") and prefix.endswith("_IO"):
        pin = Pin(name, name)
    elif number and prefix == "A":
        pin = Pin(name, None)
    else:
        raise AttributeError(
            f"module 'board' has no attribute '{name}': it has pins such as D5, GP5, IO5, "
            "GPIO1_IO05, LED and A0, and the buses I2C(), SPI() and UART()"
        )
    globals()[name] = pin
    return pin
