"""Has each device of the board tried, and prints a table. It exits with 1 if any has failed."""

import os
import re
import sys
import time

from checker import Checker

import lions
from lions import system

BOOT_TIME, BOOT_TICKS_MS = time.time(), time.ticks_ms()
PATIENCE_S = int(os.getenv("PATIENCE_S", "20"))
ONLY = os.getenv("ONLY", "").split()
CLOCK_RUN_MS = 3000
VERDICTS = ("passed", "failed", "needs a jumper", "absent")
# By class, in the order of the table. The timer comes early, since other waits depend on it.
TITLES = {
    "serial": "console",
    "timer": "timer",
    "entropy": "entropy",
    "network": "network",
    "block": "disk",
    "display": "display",
    "i2c": "I2C",
    "spi": "SPI",
    "uart": "UART",
    "can": "CAN",
    "gpio": "pins",
    "pwm": "PWM",
    "rtc": "clock",
    "watchdog": "watchdog",
}
CLASSES_OF_PORTS = ("entropy", "uart", "can", "gpio", "pwm")  # system.toml says why.

checks, ports = Checker("checks", PATIENCE_S), Checker("ports", PATIENCE_S)


def devices_of(kind: str) -> list[str]:
    found = (re.match(rf"({kind}\d*)_driver$", each.name) for each in system.domains())
    return [match.group(1) for match in found if match]


def restarts_of(device: str) -> int:
    return sum(each.restarts for each in system.domains() if each.name == f"{device}_driver")


def have_clock_read_again() -> None:
    """An app asks the clock only as it starts, and from then on counts by the timer."""
    while time.ticks_diff(time.ticks_ms(), BOOT_TICKS_MS) < CLOCK_RUN_MS:
        if Checker.has_timer:
            time.sleep_ms(100)
    if checks.is_ready():
        checks.restart()


def try_device(kind: str, device: str) -> list[str]:
    checker = ports if kind in CLASSES_OF_PORTS else checks
    if kind == "rtc":
        have_clock_read_again()
    is_ready = checker.is_ready()
    result = checker.check(kind, device, BOOT_TIME) if is_ready else None
    restarts = restarts_of(device)
    if is_ready and not result:
        checker.restart()  # first, or it would repeat its call to the new driver
        system.restart(f"{device}_driver")
    if restarts:
        return ["failed", f"its driver has stopped, and was restarted {restarts} times"]
    if not is_ready:
        return ["failed", f'not tried: a driver keeps the app "{checker.app}" from starting']
    return result or ["failed", f"it hung, with no answer in {PATIENCE_S} s"]


def show(title: str, device: str, verdict: str, cause: str) -> None:
    print(f"{title:9}{device:10}{verdict:16}{cause}")


def try_class(kind: str) -> list[str]:
    """Return the verdicts."""
    verdicts = []
    for device in devices_of(kind):
        verdict, cause = try_device(kind, device)
        show(TITLES[kind], device, verdict, cause)
        verdicts.append(verdict)
    if not verdicts:
        show(TITLES[kind], "-", "absent", "this system has no driver for one")
    return verdicts or ["absent"]


def main() -> int:
    print(f"Self-test of {lions.board}, on the kernel {lions.kernel}")
    if unknown := [title for title in ONLY if title not in TITLES.values()]:
        print(f"ONLY has {', '.join(unknown)}; choose from: {' '.join(TITLES.values())}")
        return 2
    show("check", "device", "result", "detail")
    verdicts = []
    for kind, title in TITLES.items():
        if kind == "timer" or title in ONLY or not ONLY:
            verdicts += try_class(kind)
            Checker.has_timer |= kind == "timer" and verdicts[-1] == "passed"
    print(", ".join(f"{verdict}: {verdicts.count(verdict)}" for verdict in VERDICTS))
    return int("failed" in verdicts)


try:
    sys.exit(main())
finally:
    checks.end()
    ports.end()
