"""The board's own watchdog, for the one app that is granted it."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Self

from lionpy.headers import Header
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place
from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Priority
from lionpy.wiring.steps import Order, holders, wiring

DRIVER_CONFIG = Header("drivers/watchdog/config.h").structure("watchdog_driver_config_t")


class WatchdogGrant(Grant):
    noun = "watchdog of its own"
    device_name = "watchdog"

    watchdog: bool = False
    """machine.WDT is the board's hardware watchdog."""

    def claims(self) -> Iterator[tuple[Place, str]]:
        yield ("watchdog",), "the watchdog"

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        return cls(watchdog="watchdog" in system.board.devices)


@wiring(Order.PERIPHERALS + 10)
def wire(graph: Graph, clients: list[Client]) -> None:
    """Even with no client, since the boot loader may have started it."""
    if "watchdog" not in graph.board.devices:
        return
    driver = graph.add_driver("watchdog", DRIVER_CONFIG, Priority.DRIVER)
    driver.config["state"] = graph.private(driver, "state")
    graph.supervisor.config["expects_boot_note"] = not graph.board.devices["watchdog"].is_own
    for _, client in holders(WatchdogGrant, clients):
        channel = graph.connect_caller(client, driver, may_notify_back=False)
        client.config["peripherals"]["watchdog"] = channel
        if (rtc := graph.board.devices.get("rtc")) and rtc.driver == "snvs":
            driver.config["snvs"] = graph.hardware.map_registers(driver, "rtc")
