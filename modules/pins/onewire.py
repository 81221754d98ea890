"""A 1-Wire bus on one pin.

bus = OneWire(machine.Pin(4))
print(bus.scan())
"""

import _onewire
from machine import Pin

_ROM_BITS = 64
_CHIPS_MAX = 255  # A line with noise on it could otherwise be searched for ever.


class OneWireError(Exception):
    pass


class OneWire:
    SEARCH_ROM = 0xF0
    MATCH_ROM = 0x55
    SKIP_ROM = 0xCC

    def __init__(self, pin: Pin) -> None:
        self.pin = Pin(pin, Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)

    def reset(self, required: bool = False) -> bool:
        """Return whether any chip is there. If one is `required`, its absence is an error."""
        answered = _onewire.reset(self.pin)
        if required and not answered:
            raise OneWireError(f"no 1-Wire chip answers on {self.pin}")
        return answered

    def readbit(self) -> int:
        return _onewire.readbit(self.pin)

    def readbyte(self) -> int:
        return _onewire.readbyte(self.pin)

    def readinto(self, buf: bytearray | memoryview) -> None:
        for index in range(len(buf)):
            buf[index] = self.readbyte()

    def writebit(self, value: int) -> None:
        _onewire.writebit(self.pin, value)

    def writebyte(self, value: int) -> None:
        _onewire.writebyte(self.pin, value)

    def write(self, buf: bytes | bytearray | memoryview) -> None:
        for byte in buf:
            self.writebyte(byte)

    def select_rom(self, rom: bytes | bytearray) -> None:
        """Reset the bus, and have only this chip listen to the next command."""
        self.reset()
        self.write(bytes([self.MATCH_ROM]) + bytes(rom))

    def _follow(self, path: list[int], branches: list[list[int]]) -> bytearray | None:
        """Find a chip whose ROM starts with these bits, and note each branch that is passed by."""
        if not self.reset():
            return None
        self.writebyte(self.SEARCH_ROM)
        rom = bytearray(_ROM_BITS // 8)
        for place in range(_ROM_BITS):
            # The chips that are left send their bit and then its inverse, and a 0 prevails.
            has_zero, has_one = not self.readbit(), not self.readbit()
            if place == len(path):
                if has_zero and has_one:
                    branches.append(path + [0])
                path.append(int(has_one))
            if not (has_one if path[place] else has_zero):
                return None  # The chip has left the bus.
            self.writebit(path[place])
            rom[place // 8] |= path[place] << place % 8
        return rom

    def scan(self) -> list[bytearray]:
        """Return the ROM code of each chip. A code whose CRC is wrong is left out."""
        found = []
        branches: list[list[int]] = [[]]
        for _ in range(_CHIPS_MAX):
            rom = self._follow(branches.pop(), branches)
            if rom and self.crc8(rom) == 0:
                found.append(rom)
            if not branches:
                break
        return found

    def crc8(self, data: bytes | bytearray | memoryview) -> int:
        """It is 0 for data that ends with its own CRC."""
        return _onewire.crc8(data)
