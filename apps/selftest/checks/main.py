"""Runs each check that the app "report" orders, until an empty order comes."""

import json

import basics
import buses
import pins
from verdicts import Order, Verdict

import lions
from lions import channel

CHECKS = {
    "serial": basics.console,
    "timer": basics.timer,
    "rtc": basics.clock,
    "entropy": basics.entropy,
    "network": basics.link,
    "block": basics.disk,
    "display": basics.display,
    "watchdog": basics.watchdog,
    "i2c": buses.i2c,
    "spi": buses.spi,
    "uart": buses.uart,
    "can": buses.can,
    "gpio": pins.levels,
    "pwm": pins.pwm,
}


def run(kind: str, device: str, patience_s: int, boot_time: int) -> tuple[str, str]:
    try:
        order = Order(device, int(device[len(kind) :] or 0), patience_s, boot_time)
        return "passed", CHECKS[kind](order)
    except Verdict as verdict:
        return verdict.word, str(verdict)
    except Exception as error:
        return "failed", f"{type(error).__name__}: {error}"


replies = channel.open(f"from_{lions.app}")
replies.send('["ready"]')
for message in channel.open(f"to_{lions.app}"):
    if not message:
        break
    kind, device, patience_s, boot_time = json.loads(message)
    replies.send(json.dumps([device, *run(kind, device, patience_s, boot_time)]))
