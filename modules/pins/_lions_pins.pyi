from machine import Pin

def onewire_reset(pin: Pin, /) -> bool:
    """Return whether a chip answered."""

def onewire_exchange(pin: Pin, bits: int, count: int, /) -> int:
    """Send up to 8 bits, the lowest first. Return what the line showed, where a 1 was sent."""

def dht_answer(pin: Pin, /) -> bytes:
    """Release the line, and return the five bytes that the sensor then sends."""
