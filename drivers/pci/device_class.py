"""One driver that sets up every PCI card in use, so that no other maps configuration space."""

from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Config, Domain, InterruptLine, Priority
from lionpy.wiring.steps import Order, wiring

from .slots import HEADER, PCI, PINS, Card, PciKeys, blocks_of, cards_of, line_of

__all__ = ["PciKeys", "wire"]

PRIORITY = Priority.TIMER + 1  # Any driver may call it.
DRIVER_CONFIG = HEADER.structure("pci_driver_config_t")
SPACES = HEADER.enum("pci_space_t", "PCI_BAR_")
NAME_BYTES = HEADER.number("PCI_NAME_BYTES")


def _fit(graph: Graph, bus: Domain, name: str, card: Card) -> Config:
    """Give a card to its driver, and return what the bus's driver must know of it."""
    driver, caller = graph.hardware.owners[name], bus.channel_count
    mapped, bars = [0] * len(card.bars), [Config() for _ in card.bars]
    for block in blocks_of(graph.board, name):
        start = graph.hardware.map_span(driver, f"{name}.{block.space}", block.span)
        for number, offset in block.offsets.items():
            mapped[number] = start + offset
            bars[number] = {
                "space": SPACES[block.space],
                "address": block.bus_address + offset,
                "bytes": card.bars[number].bytes,
            }
    channel = graph.connect_caller(driver, bus, may_notify_back=False)
    driver.config["pci"] = {"bus": channel, "bars": mapped}
    driver.config["device"]["registers"] = next(filter(None, mapped), 0)
    if (line := line_of(card, graph.board)) is not None:
        driver.config["device"]["irq"] = driver.add_interrupt(InterruptLine(line))
    return {
        "name": name.encode()[: NAME_BYTES - 1],
        "caller": caller,
        "slot": card.slot,
        "vendor": card.id[0],
        "product": card.id[1],
        "interrupt_pin": PINS.index(card.interrupt_pin),
        "bus_master": card.bus_master,
        "bars": bars,
    }


@wiring(Order.AFTER_DRIVERS - 10)
def wire(graph: Graph, _: list[Client]) -> None:
    cards = cards_of(graph.board)
    if in_use := [name for name in cards if name in graph.hardware.owners]:
        bus = graph.add_driver(PCI, DRIVER_CONFIG, PRIORITY)
        bus.config["started"] = graph.private(bus, "state")["start"]
        bus.config["cards"] = [_fit(graph, bus, name, cards[name]) for name in in_use]
        bus.config["card_count"] = len(in_use)
