"""What timing an app and the i.MX's GPIO driver can keep, on seL4.

The emulated EVK's clock advances a nanosecond for each instruction. So the figures include the
kernel and every driver, and leave out the caches and the time that a register takes to reach.
"""

import subprocess
import sys

from lionpy.places import scratch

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
WAKING = "import time\nwhile True: time.sleep_ms(1)"
COUNTING = "-icount shift=0,sleep=off"  # An idle guest's clock then owes nothing to the host's.
PROGRAM = """
import time, machine, neopixel, onewire
from lions.timer import time_ns
from machine import Pin

def show_times(what, call, rounds):
    times = []
    for _ in range(rounds):
        start = time_ns()
        call()
        times.append((time_ns() - start) / 1000)
    times.sort()
    print(f"{what}: median {times[rounds // 2]:.1f} us, longest {times[-1]:.1f} us")

def show_late(what, call, rounds):
    late = 0
    for _ in range(rounds):
        try:
            call()
        except OSError:
            late += 1
    print(f"{what}: {late} of {rounds} late")

pin = Pin(5, Pin.OUT)
show_times("pin.on()", pin.on, 2000)
show_times("time.sleep_us(10)", lambda: time.sleep_us(10), 2000)
for baudrate in (500_000, 10_000_000):
    spi, frame = machine.SoftSPI(baudrate, sck=5, mosi=6), bytes(range(256)) * 4
    show_times(f"1 KiB by SoftSPI at {baudrate}", lambda: spi.write(frame), 5)
for leds in (8, 60):
    show_late(f"{leds} LEDs", neopixel.NeoPixel(pin, leds).write, 100)
show_late("a byte from 1-Wire", onewire.OneWire(pin).readbyte, 200)
print("done")
"""


def measure(system: str) -> None:
    with scratch() as folder:
        (folder / "system.toml").write_text(system)
        for app, program in (("timing", PROGRAM), ("neighbour", WAKING)):
            (folder / app).mkdir()
            (folder / app / "main.py").write_text(program)
        command = [sys.executable, "-m", "lionpy", "run", str(folder), "--kernel", "sel4"]
        with subprocess.Popen([*command, "--qemu", COUNTING], stdout=subprocess.PIPE) as board:
            assert board.stdout
            for line in board.stdout:
                if b"done" in line:
                    break
                print(line.decode().rstrip(), flush=True)
            board.terminate()


def main() -> None:
    print("Alone:", flush=True)
    measure(SYSTEM)
    print("Beside an app of higher priority that wakes every millisecond:", flush=True)
    measure(SYSTEM + NEIGHBOUR)


if __name__ == "__main__":
    main()
