"""The classes of device that an app reaches by calls or small queues."""

from lionpy.wiring import clocks, display, entropy, gpio, i2c
from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph


def wire(graph: Graph, clients: list[Client]) -> None:
    for wire_class in (
        clocks.wire_timer,
        clocks.wire_rtc,
        clocks.wire_watchdog,
        entropy.wire,
        gpio.wire,
        i2c.wire,
        display.wire,
    ):
        wire_class(graph, clients)
