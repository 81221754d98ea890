"""The timer and the time of day. Every app may call both."""

from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Priority


def wire_timer(graph: Graph, clients: list[Client]) -> None:
    driver = graph.add_driver("timer", "timer_driver_config_t", Priority.TIMER)
    driver.config["deadlines_ns"] = graph.private(driver, "state")["start"]
    for _, client in clients:
        client.config["timer"] = graph.connect_caller(client, driver, may_notify_back=True)


def wire_rtc(graph: Graph, clients: list[Client]) -> None:
    if "rtc" in graph.board.devices:
        driver = graph.add_driver("rtc", "rtc_driver_config_t", Priority.DRIVER)
        for _, client in clients:
            channel = graph.connect_caller(client, driver, may_notify_back=False)
            client.config["peripherals"]["rtc"] = channel
