"""Seeds for each app's random generator."""

from lionpy.system.values import KIB
from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph, Priority

RING_BYTES = 12 * KIB


def wire(graph: Graph, clients: list[Client]) -> None:
    driver = graph.add_driver("entropy", "entropy_driver_config_t", Priority.DRIVER)
    ring = graph.add_dma_region(f"{driver.name}.ring", RING_BYTES)
    driver.config["dma"] = driver.dma_region(ring, writable=True)
    driver.config["waiting"] = graph.private(driver, "state")["start"]
    for _, client in clients:
        client.config["entropy"] = graph.connect_caller(client, driver, may_notify_back=True)
