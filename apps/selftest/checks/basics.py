"""The checks of devices that need no wiring."""

import errno
import os
import time

import machine
import network
from verdicts import Absent, Failed, Order, comes_true

from lions import block
from lions.display import Display, rgb

START_TIME = time.time()
CLOCK_ADVANCE_S_MIN = 2  # The app "report" lets 3 s pass.
FIRST_PLAUSIBLE_YEAR = 2025
SLEEP_MS, LATENESS_MS_MAX, SLEEPS = 200, 100, 10
NO_LINK, HAS_ADDRESS = 0, 3
FOR_EVER_MS = 2**30


def console(_: Order) -> str:
    return "its driver runs, and you can read this; input was not tried"


def timer(_: Order) -> str:
    """The processor's counter judges it. One good sleep is enough, since a host can be busy."""
    for _attempt in range(SLEEPS):
        start_ms = time.ticks_ms()
        time.sleep_ms(SLEEP_MS)
        slept_ms = time.ticks_diff(time.ticks_ms(), start_ms)
        seen = f"a sleep of {SLEEP_MS} ms took {slept_ms} ms"
        if slept_ms <= SLEEP_MS + LATENESS_MS_MAX:
            return seen
    raise Failed(seen)


def clock(order: Order) -> str:
    now = time.gmtime(START_TIME)
    date = "{}-{:02}-{:02} {:02}:{:02}:{:02} UTC".format(*now[:6])
    if START_TIME - order.boot_time < CLOCK_ADVANCE_S_MIN:
        raise Failed(f"it stands still at {date}")
    return f"it runs, and says {date}" + ("; set it" if now[0] < FIRST_PLAUSIBLE_YEAR else "")


def entropy(_: Order) -> str:
    os.urandom(32)  # It raises unless the device has given a seed.
    return "it gave a seed"


def link(order: Order) -> str:
    lan = network.LAN()
    if comes_true(lambda: lan.status() == HAS_ADDRESS, order.patience_s * 3 / 4):
        address, *_ = lan.ifconfig() or ()
        return f"DHCP gave the address {address}"
    if lan.status() == NO_LINK:
        raise Failed("there is no link; is a cable plugged in?")
    raise Failed("there is a link, but no DHCP server answers")


def disk(order: Order) -> str:
    try:
        device = block.Device(order.number - 1)
    except OSError as error:
        if error.errno == errno.ENODEV:
            raise Absent(str(error))
        raise
    device.verify(0, 1)
    device.verify(device.blocks - 1, 1)
    return f"read the first and last blocks of {device.blocks * block.BLOCK_BYTES >> 20} MiB"


def display(_: Order) -> str:
    screen = Display()
    width = screen.width // 3
    for index, colour in enumerate((rgb(255, 0, 0), rgb(0, 255, 0), rgb(0, 0, 255))):
        screen.fill_rect(index * width, 0, width, screen.height, colour)
    screen.show()
    return "it took a frame with red, green and blue bars"


def watchdog(order: Order) -> str:
    """Nothing can stop it once it runs. Its driver feeds it until the time-out that we give."""
    mode = os.getenv("WATCHDOG")
    if mode not in ("feed", "bite"):
        raise Absent('WATCHDOG is not set to "feed" or "bite"')
    if mode == "feed":
        machine.WDT(timeout=FOR_EVER_MS).feed()
        return 'it has started; WATCHDOG = "bite" lets it reset the board'
    if machine.reset_cause() == machine.WDT_RESET:
        return "it has reset the board"
    machine.WDT(timeout=1000)
    time.sleep(order.patience_s / 2)
    raise Failed("it was not fed, and did not reset the board")
