"""What Adafruit's `neopixel` needs beneath it."""

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from digitalio import DigitalInOut

# High and low for a 0, and then for a 1, from the WS2812B's data sheet.
_TIMING_NS = (400, 850, 800, 450)


def neopixel_write(digitalinout: "DigitalInOut", buf: bytes | bytearray) -> None:
    machine.bitstream(digitalinout._pin, 0, _TIMING_NS, buf)
