"""The checks of pins. They touch only those that FREE_PIN and JUMPER name."""

import os
import time

from machine import PWM, Pin
from verdicts import Absent, Failed, NeedsJumper, Order, comes_true

FREE_PIN = os.getenv("FREE_PIN")
JUMPER = os.getenv("JUMPER", "").split()
SETTLING_S = 3
PWM_HZ, PWM_DUTY, DUTY_ERROR_MAX, WATCH_MS = 20, 0.25, 0.1, 1000


def _pin(name: str, mode: int, pull: int | None = None) -> Pin:
    return Pin(int(name) if name.isdigit() else name, mode, pull)


def _expect(pin: Pin, level: int, why: str) -> None:
    if not comes_true(lambda: pin.value() == level, SETTLING_S):
        raise Failed(f"{pin} reads {1 - level}, although {why}")


def _across_jumper(sender: str, receiver: str) -> None:
    listener = _pin(receiver, Pin.IN)
    try:
        for level in (1, 0):
            _pin(sender, Pin.OUT).value(level)
            _expect(listener, level, f"pin {sender} is at {level}")
    finally:
        _pin(sender, Pin.IN)


def levels(_: Order) -> str:
    if JUMPER:
        if len(JUMPER) != 2 or JUMPER[0] == JUMPER[1]:
            raise Failed("JUMPER must name two pins, with a space between them")
        first, second = JUMPER
        _across_jumper(first, second)
        _across_jumper(second, first)
        return f"both levels pass between pins {first} and {second}"
    if not FREE_PIN:
        raise NeedsJumper("connect two free pins, and name them in JUMPER")
    _expect(_pin(FREE_PIN, Pin.IN, Pin.PULL_UP), 1, "it is pulled up")
    _expect(_pin(FREE_PIN, Pin.IN, Pin.PULL_DOWN), 0, "it is pulled down")
    return f"pin {FREE_PIN} follows its pull-up and its pull-down"


def _measure(listener: Pin) -> str:
    start_ms, samples, highs, pulses, before = time.ticks_ms(), 0, 0, 0, 1
    while time.ticks_diff(time.ticks_ms(), start_ms) < WATCH_MS:
        level = listener.value()
        samples, highs, pulses, before = (
            samples + 1,
            highs + level,
            pulses + (level > before),
            level,
        )
    seen = f"{pulses} pulses in a second, high for {100 * highs // samples}% of it"
    if abs(pulses - PWM_HZ) > 1 or abs(highs / samples - PWM_DUTY) > DUTY_ERROR_MAX:
        raise Failed(f"asked for {PWM_HZ} Hz at {PWM_DUTY:.0%}, and saw {seen}")
    return seen


def pwm(order: Order) -> str:
    if not (name := os.getenv(order.device.upper())):
        raise Absent(f"{order.device.upper()} does not name its pin")
    if name not in JUMPER and name != FREE_PIN:
        raise NeedsJumper(f"connect pin {name} to a free pin, and name both in JUMPER")
    listeners = [_pin(other, Pin.IN) for other in JUMPER if name in JUMPER and other != name]
    output = PWM(_pin(name, Pin.IN), freq=PWM_HZ, duty_u16=int(65535 * PWM_DUTY))
    try:
        return _measure(listeners[0]) if listeners else "it took a setting; no pulse was measured"
    finally:
        output.deinit()
        _pin(name, Pin.IN)
