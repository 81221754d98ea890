"""The console. Every app may print; only one that is granted it may read."""

from lionpy.headers import Header
from lionpy.system.program import service
from lionpy.system.values import KIB
from lionpy.wiring.apps import Client, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Priority
from lionpy.wiring.steps import Order, wiring

QUEUE_BYTES = 4 * KIB
DRIVER_CONFIG = Header("drivers/serial/config.h").structure("serial_driver_config_t")
VIRTUALISER_CONFIG = Header("services/serial/config.h").structure("serial_virt_config_t")


def _queue(
    graph: Graph, producer: Domain, consumer: Domain, channels: tuple[int, int] | None = None
) -> tuple[Config, Config]:
    name = f"{producer.name}.to.{consumer.name}"
    ring = graph.add_region(f"{name}.ring", PAGE_BYTES)
    data = graph.add_region(f"{name}.data", QUEUE_BYTES)

    def end(domain: Domain, channel: int) -> Config:
        return {
            "ring": domain.map(ring, writable=True),
            "data": domain.map(data, writable=domain is producer),
            "capacity": QUEUE_BYTES,
            "channel": channel,
        }

    producer_channel, consumer_channel = channels or graph.connect(producer, consumer)
    return end(producer, producer_channel), end(consumer, consumer_channel)


def _add_virtualiser(graph: Graph, name: str, source: str, client_count: int) -> Domain:
    virtualiser = graph.add_domain(
        name, service(f"services/serial/{source}", VIRTUALISER_CONFIG), Priority.VIRTUALISER
    )
    virtualiser.config = {"clients": [], "client_count": client_count}
    return virtualiser


def _share_keyboard(graph: Graph, rx: Domain, tx: Domain) -> None:
    keyboard = graph.add_region(f"{rx.name}.keyboard", PAGE_BYTES)
    for domain, channel in zip((rx, tx), graph.connect(rx, tx), strict=True):
        domain.config["keyboard"] = domain.map(keyboard, writable=domain is rx)
        domain.config["other_virtualiser"] = channel


def _let_supervisor_print(graph: Graph, tx: Domain, *, is_shared: bool) -> None:
    supervisor = graph.supervisor
    channels = graph.let_supervisor_signal(tx), 0
    supervisor.config["console"], from_supervisor = _queue(graph, supervisor, tx, channels)
    supervisor.config["console_is_tagged"] = is_shared
    tx.config["clients"].append(from_supervisor)
    tx.config["names"].append(supervisor.name.encode())
    tx.config["client_count"] += 1


@wiring(Order.BASICS + 10)
def wire(graph: Graph, clients: list[Client]) -> None:
    # A built-in app prints nothing, so that a lone app need not share. But every app has a queue.
    own = {app.name for app in graph.system.own_apps}
    for silent in (client for app, client in clients if app.name not in own):
        silent.config["console_tx"] = {"ring": graph.private(silent, "console")["start"]}
    clients = [each for each in clients if each.app.name in own]
    is_shared = len(clients) > 1
    clients = sorted(clients, key=lambda client: not client.app.reads_console)
    driver = graph.add_driver("serial", DRIVER_CONFIG, Priority.DRIVER)
    tx = _add_virtualiser(
        graph, "serial_tx", "tx_tagging.c" if is_shared else "tx_virt.c", len(clients)
    )
    tx.config["state"] = graph.private(tx, "state")
    tx.config["names"] = [app.name.encode() for app, _ in clients]
    tx.config["crlf"] = clients[0].domain.config["crlf"]
    tx.config["driver"], driver.config["tx"] = _queue(graph, tx, driver)
    for _, client in clients:
        client.config["console_tx"], from_client = _queue(graph, client, tx)
        wake_on(client, client.config["console_tx"]["channel"])
        tx.config["clients"].append(from_client)
    if not graph.is_attached:
        _let_supervisor_print(graph, tx, is_shared=is_shared)

    if readers := [client for app, client in clients if app.reads_console]:
        source = "rx_switching.c" if is_shared else "rx_virt.c"
        rx = _add_virtualiser(graph, "serial_rx", source, len(readers))
        driver.config["rx"], rx.config["driver"] = _queue(graph, driver, rx)
        for client in readers:
            to_client, client.config["console_rx"] = _queue(graph, rx, client)
            rx.config["clients"].append(to_client)
        if is_shared:
            _share_keyboard(graph, rx, tx)
