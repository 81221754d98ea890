"""Asking a DHT sensor for its five bytes."""

import time
from collections.abc import Iterator

from _lions_pins import dht_answer
from machine import Pin

ANSWER_BYTES = 5
_SETTLE_MS = 250
_START_MS = 18  # A DHT11 needs so long, and a DHT22 allows it.


def read_with_pauses(pin: Pin, buffer: bytearray | memoryview) -> Iterator[int]:
    """The caller must sleep for each number of milliseconds that this yields."""
    if len(buffer) < ANSWER_BYTES:
        raise ValueError(f"the buffer must have room for {ANSWER_BYTES} bytes")
    line = Pin(pin)
    was_high = line.value()
    line.init(Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
    if not was_high:
        yield _SETTLE_MS
    line.off()
    yield _START_MS
    buffer[:ANSWER_BYTES] = dht_answer(line)


def readinto(pin: Pin, buffer: bytearray | memoryview) -> None:
    for pause_ms in read_with_pauses(pin, buffer):
        time.sleep_ms(pause_ms)
