"""What timing an app and the i.MX's GPIO driver can keep, on seL4.

Run it as `python -m bench.pins`. The emulated EVK's clock advances a nanosecond for each
instruction, whatever the host's speed. So the figures include the kernel and every driver, and
leave out the caches and the time that a register takes to reach.
"""

import re
import sys

from lionpy.places import scratch
from lionpy.testing.board import Board, BoardError

COUNTING = "-icount shift=0,sleep=off"  # An idle guest's clock then owes nothing to the host's.
PATIENCE_S = 900
SYSTEM = """
board = "imx8mp_evk"
[apps.timing]
source = "timing"
gpio = { pins = [5, 6] }
"""
NEIGHBOUR = """
[apps.neighbour]
source = "neighbour"
priority = 150
"""
# With a fixed period, its interrupts would fall at the same place in every waveform.
WAKING = """
import random, time
random.seed(1)
longest_us = 0
while True:
    sleep_us, start_us = random.randrange(500, 1500), time.ticks_us()
    time.sleep_us(sleep_us)
    late_us = time.ticks_diff(time.ticks_us(), start_us) - sleep_us
    if late_us > longest_us + 100:
        longest_us = late_us
        print(f"The neighbour's longest delay = {longest_us / 1000:.1f} ms")
"""
MEASURING = """
import time, machine, neopixel, onewire
from lions.timer import time_ns
from machine import Pin

def times_us(call, rounds):
    times = []
    for _ in range(rounds):
        start = time_ns()
        call()
        times.append((time_ns() - start) / 1000)
    return sorted(times)

def show_times(what, call, rounds):
    times = times_us(call, rounds)
    print(f"{what} = {times[rounds // 2]:.1f} us, at most {times[-1]:.1f}")

def show_spi_rate(baudrate):
    spi, frame = machine.SoftSPI(baudrate, sck=5, mosi=6), bytes(range(256)) * 8
    rate = 8000 * len(frame) / times_us(lambda: spi.write(frame), 3)[1]
    print(f"SoftSPI at {baudrate // 1000} kHz = {rate:.0f} kbit/s")

def show_late(what, call, rounds):
    late = 0
    for _ in range(rounds):
        try:
            call()
        except OSError:
            late += 1
    print(f"{what} = {late} of {rounds} late")

pin = Pin(5, Pin.OUT)
"""
EVERYTHING = """
show_times("pin.on()", pin.on, 2000)
show_times("time.sleep_us(10)", lambda: time.sleep_us(10), 2000)
show_spi_rate(500_000)
show_spi_rate(10_000_000)
for leds, rounds in ((8, 100), (60, 50), (300, 10)):
    show_late(f"{leds} LEDs", neopixel.NeoPixel(pin, leds).write, rounds)
show_late("A byte from 1-Wire", onewire.OneWire(pin).readbyte, 200)
"""


def measure(steps: str, *, has_neighbour: bool) -> dict[str, str]:
    """Return the figures that the steps show, by name."""
    with scratch() as folder:
        (folder / "system.toml").write_text(SYSTEM + NEIGHBOUR * has_neighbour)
        timing = f"{MEASURING}{steps}\nprint('finished')"
        for app, program in (("timing", timing), ("neighbour", WAKING)):
            (folder / app).mkdir()
            (folder / app / "main.py").write_text(program)
        with Board(folder, "--kernel", "sel4", "--qemu", COUNTING, timeout=PATIENCE_S) as board:
            if board.expect("finished|Traceback")[0] != "finished":
                raise BoardError(f"the program failed:\n{board.output}")
            return dict(re.findall(r"([\w.][\w.()' -]*) = ([^\r\n]+)\r?\n", board.output))


def main() -> None:
    for has_neighbour, title in ((False, "Alone"), (True, "Beside an app that keeps waking")):
        try:
            figures = measure(EVERYTHING, has_neighbour=has_neighbour)
        except BoardError as error:
            sys.exit(str(error))
        print(title, *(f"  {what}: {figure}" for what, figure in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
