"""A strip of WS2812 LEDs on one pin.

strip = NeoPixel(machine.Pin(6), 8)
strip[0] = (255, 0, 0)
strip.write()
"""

from collections.abc import Sequence

from machine import Pin, bitstream

# In nanoseconds: how long a 0 is high and then low, and the same for a 1.
_AT_800_KHZ = (400, 850, 800, 450)
_AT_400_KHZ = (800, 1700, 1600, 900)
_HIGH_THEN_LOW = 0  # bitstream's encoding


class NeoPixel:
    ORDER: Sequence[int] = (1, 0, 2, 3)  # where red, green, blue and white lie in an LED's bytes

    def __init__(
        self, pin: Pin, n: int, bpp: int = 3, timing: int | tuple[int, int, int, int] = 1
    ) -> None:
        """`bpp` is 3 for RGB and 4 for RGBW. `timing` is 1 for 800 kHz and 0 for 400 kHz."""
        if n < 0 or not 1 <= bpp <= len(self.ORDER):
            raise ValueError(f"n must not be negative, and bpp must be from 1 to {len(self.ORDER)}")
        if isinstance(timing, int):
            timing = _AT_800_KHZ if timing else _AT_400_KHZ
        self.n, self.bpp, self.timing = n, bpp, timing
        self.buf = bytearray(n * bpp)
        self.pin = Pin(pin, Pin.OUT, value=0)

    def __len__(self) -> int:
        return self.n

    def _places(self, index: int) -> list[int]:
        if not -self.n <= index < self.n:
            raise IndexError(f"the strip has {self.n} LEDs")
        return [index * self.bpp + offset for offset in self.ORDER[: self.bpp]]

    def __getitem__(self, index: int) -> tuple[int, ...]:
        return tuple(self.buf[place] for place in self._places(index))

    def __setitem__(self, index: int, colour: Sequence[int]) -> None:
        for part, place in enumerate(self._places(index)):
            self.buf[place] = colour[part]

    def fill(self, colour: Sequence[int]) -> None:
        if self.n:
            self[0] = colour
            self.buf[:] = bytes(self.buf[: self.bpp]) * self.n

    def write(self) -> None:
        """Send the colours to the strip."""
        bitstream(self.pin, _HIGH_THEN_LOW, self.timing, self.buf)
