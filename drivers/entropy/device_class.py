"""Seeds for each app's random generator: from a device, or else from the processor's timing."""

from lionpy.headers import Header
from lionpy.system.grant import Grant
from lionpy.system.program import Library
from lionpy.system.values import KIB
from lionpy.wiring.apps import NO_CHANNEL, Client, add_library, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Priority
from lionpy.wiring.steps import Order, holders, wiring

RING_BYTES = 12 * KIB
DRIVER_CONFIG = Header("drivers/entropy/config.h").structure("entropy_driver_config_t")


class EntropyGrant(Grant):
    needs_device = False  # It is granted by default, so only its use can be refused.

    entropy: bool = True
    """The entropy device, or else jitterentropy, which ssl and os.urandom need."""


@wiring(Order.PERIPHERALS + 20)
def wire(graph: Graph, clients: list[Client]) -> None:
    for _, client in clients:
        client.config["peripherals"]["entropy"] = NO_CHANNEL
    granted = holders(EntropyGrant, clients)
    if not granted or "entropy" not in graph.board.devices:
        for _, client in granted:
            add_library(client, Library.JITTER)
        return
    driver = graph.add_driver("entropy", DRIVER_CONFIG, Priority.DRIVER)
    ring = graph.hardware.add_descriptor_region(f"{driver.name}.ring", RING_BYTES)
    driver.config["dma"] = driver.dma_region(ring, writable=True)
    driver.config["waiting"] = graph.private(driver, "state")["start"]
    for _, client in granted:
        channel = graph.connect_caller(client, driver, may_notify_back=True)
        client.config["peripherals"]["entropy"] = wake_on(client, channel)
