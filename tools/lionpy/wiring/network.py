"""Ethernet: the driver, the two virtualisers, and a copier for each client."""

from ipaddress import IPv4Address
from typing import NamedTuple

from lionpy.system.model import App
from lionpy.system.schema import Network
from lionpy.system.values import KIB
from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Priority, Region

BUFFER_BYTES = 2048
DEVICE_RX_BUFFERS = 256
CLIENT_RX_BUFFERS = 512  # for what comes while the app is busy
CLIENT_TX_BUFFERS = 256
RING_BYTES = 16 * KIB


class Shared(NamedTuple):
    """What all clients have in common."""

    rx: Domain
    tx: Domain
    rx_buffers: Region
    driver_status: Region
    rx_status: Region


def _connection(
    graph: Graph, sender: Domain, receiver: Domain, capacity: int
) -> tuple[Config, Config]:
    name = f"{sender.name}.to.{receiver.name}"
    rings = {
        role: graph.add_region(f"{name}.{role}", 8 + 16 * capacity) for role in ("free", "active")
    }

    def end(domain: Domain, channel: int) -> Config:
        return {"channel": channel} | {
            role: {"ring": domain.map(ring, writable=True), "capacity": capacity}
            for role, ring in rings.items()
        }

    sender_channel, receiver_channel = graph.connect(sender, receiver)
    return end(sender, sender_channel), end(receiver, receiver_channel)


def _status(graph: Graph, owner: Domain, config: Config, name: str = "status") -> Region:
    region = graph.add_region(f"{owner.name}.{name}", PAGE_BYTES)
    config["status"] = owner.map(region, writable=True)
    return region


def _add_shared(graph: Graph, client_count: int) -> Shared:
    driver = graph.add_driver("network", "net_driver_config_t", Priority.DRIVER)
    rings = graph.hardware.add_descriptor_region(f"{driver.name}.rings", RING_BYTES)
    driver.config["dma"] = driver.dma_region(rings, writable=True)
    driver.config["state"] = graph.private(driver, "state")
    driver_status = _status(graph, driver, driver.config)

    rx, tx = (
        graph.add_domain(
            f"network_{way}",
            f"services/network/{way}_virt",
            f"net_{way}_virt_config_t",
            Priority.VIRTUALISER,
        )
        for way in ("rx", "tx")
    )
    for virtualiser in (rx, tx):
        virtualiser.config = {"clients": [], "client_count": client_count}
    rx_buffers = graph.hardware.add_dma_region(
        f"{rx.name}.buffers", DEVICE_RX_BUFFERS * BUFFER_BYTES
    )
    rx.config["buffers"] = rx.dma_region(rx_buffers, writable=False)
    rx.config["state"] = graph.private(rx, "state")
    rx.config["driver_status"] = rx.map(driver_status, writable=False)
    driver.config["rx"], rx.config["driver"] = _connection(graph, driver, rx, DEVICE_RX_BUFFERS)
    room_for_all = CLIENT_TX_BUFFERS << (client_count - 1).bit_length()
    tx.config["driver"], driver.config["tx"] = _connection(graph, tx, driver, room_for_all)
    return Shared(rx, tx, rx_buffers, driver_status, _status(graph, rx, rx.config))


def _add_receive_path(graph: Graph, shared: Shared, app: App, client: Domain) -> Config:
    copier = graph.add_domain(
        f"{app.name}_copier", "services/network/copier", "net_copier_config_t", Priority.COPIER
    )
    buffers = graph.add_region(f"{app.name}.rx_buffers", CLIENT_RX_BUFFERS * BUFFER_BYTES)
    to_copier, from_virtualiser = _connection(graph, shared.rx, copier, DEVICE_RX_BUFFERS)
    to_client, from_copier = _connection(graph, copier, client, CLIENT_RX_BUFFERS)
    shared.rx.config["clients"].append({"copier": to_copier, "mac": list(app.mac)})
    copier.config = {
        "virt": from_virtualiser,
        "device_buffers": copier.region(shared.rx_buffers, writable=False),
        "client": to_client,
        "client_buffers": copier.region(buffers, writable=True),
        "state": graph.private(copier, "state"),
        "driver_status": copier.map(shared.driver_status, writable=False),
    }
    return {
        "rx": from_copier,
        "rx_buffers": client.region(buffers, writable=False),
        "copier_status": client.map(_status(graph, copier, copier.config), writable=False),
        "rx_virt_status": client.map(shared.rx_status, writable=False),
        "driver_status": client.map(shared.driver_status, writable=False),
    }


def _add_transmit_path(graph: Graph, tx: Domain, client: Domain) -> Config:
    buffers = graph.hardware.add_dma_region(
        f"{client.name}.tx_buffers", CLIENT_TX_BUFFERS * BUFFER_BYTES
    )
    to_virtualiser, from_client = _connection(graph, client, tx, CLIENT_TX_BUFFERS)
    entry = {
        "connection": from_client,
        "buffers": tx.dma_region(buffers, writable=False),
        "in_flight": graph.private(tx, f"state.{client.name}")["start"],
    }
    tx.config["clients"].append(entry)
    status = _status(graph, tx, entry, f"status.{client.name}")
    return {
        "tx": to_virtualiser,
        "tx_buffers": client.region(buffers, writable=True),
        "tx_virt_status": client.map(status, writable=False),
    }


def _addressing(app: App, network: Network) -> Config:
    addresses: dict[str, IPv4Address | None] = {
        "address": network.ip.ip if network.ip else None,
        "netmask": network.ip.netmask if network.ip else None,
        "gateway": network.gateway,
        "dns": network.dns,
    }
    return {key: list(address.packed) for key, address in addresses.items() if address} | {
        "mac": list(app.mac),
        "hostname": (network.hostname or app.name).encode(),
        "wait": network.wait,
    }


def wire(graph: Graph, clients: list[Client]) -> None:
    granted = [(app, app.settings.network, pd) for app, pd in clients if app.settings.network]
    if not granted:
        return
    shared = _add_shared(graph, len(granted))
    for app, network, client in granted:
        client.config["net"] = {
            "granted": True,
            "state": graph.private(client, "net_state"),
            "memory": graph.private(client, "net_memory", network.memory),
            **_addressing(app, network),
            **_add_receive_path(graph, shared, app, client),
            **_add_transmit_path(graph, shared.tx, client),
        }
