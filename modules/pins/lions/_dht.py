"""Asking a DHT sensor for its five bytes."""

import time

from _lions_pins import dht_answer
from machine import Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator

ANSWER_BYTES = 5
_SETTLE_MS = 250
_START_MS = 18  # A DHT11 needs so long, and a DHT22 allows it.


def read_with_pauses(pin: Pin, buffer: bytearray | memoryview) -> "Generator[int]":
    """The caller must sleep for each number of milliseconds that this yields, and close it."""
    if len(buffer) < ANSWER_BYTES:
        raise ValueError(f"the buffer must have room for {ANSWER_BYTES} bytes")
    line = Pin(pin)
    was_high = line.value()
    line.init(Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
    if not was_high:
        yield _SETTLE_MS
    line.off()
    try:
        yield _START_MS
        buffer[:ANSWER_BYTES] = dht_answer(line)
    finally:
        line.on()  # A reading that is cancelled must not leave the line held low.


def readinto(pin: Pin, buffer: bytearray | memoryview) -> None:
    pauses = read_with_pauses(pin, buffer)
    try:
        for pause_ms in pauses:
            time.sleep_ms(pause_ms)
    finally:
        pauses.close()
