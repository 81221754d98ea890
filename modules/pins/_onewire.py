"""The slots of a 1-Wire bus, under the names that other ports' `onewire.py` expects."""

from _lions_pins import onewire_exchange, onewire_reset
from machine import Pin

_POLYNOMIAL = 0x8C  # x^8 + x^5 + x^4 + 1, with its lowest term first

reset = onewire_reset


def readbit(pin: Pin) -> int:
    return onewire_exchange(pin, 1, 1)


def readbyte(pin: Pin) -> int:
    return onewire_exchange(pin, 0xFF, 8)


def writebit(pin: Pin, value: int) -> None:
    onewire_exchange(pin, 1 if value else 0, 1)


def writebyte(pin: Pin, value: int) -> None:
    onewire_exchange(pin, value & 0xFF, 8)


def crc8(data: bytes | bytearray | memoryview) -> int:
    remainder = 0
    for byte in bytes(memoryview(data)):
        remainder ^= byte
        for _ in range(8):
            remainder = remainder >> 1 ^ _POLYNOMIAL * (remainder & 1)
    return remainder
