"""The part of CircuitPython's `microcontroller` that drivers use."""

import time

import machine
from _circuitpython import Pin as Pin

delay_us = time.sleep_us
reset = machine.reset
nvm = None


class Processor:
    frequency = machine.freq()
    uid = machine.unique_id()
    temperature = voltage = None  # CircuitPython's word for a chip that cannot measure them


cpu = Processor()


def disable_interrupts() -> None:
    machine.disable_irq()


def enable_interrupts() -> None:
    machine.enable_irq(0)
