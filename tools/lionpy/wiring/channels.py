"""Queues of messages from one app to another. Each maps the other's half read-only."""

from collections.abc import Sequence

from lionpy.headers import Header
from lionpy.wiring.apps import Client, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, round_up

QUEUE = Header("lib/channel_queue.h")
HALF, SLOT = QUEUE.structure("struct channel_half"), QUEUE.structure("channel_slot_t")


def add_queue(
    graph: Graph, name: str, ends: Sequence[tuple[Domain, int]], depth: int, size: int
) -> list[Config]:
    """`ends` has the sender and then the taker, each with its channel to the other."""
    slot_count = 1 << (depth - 1).bit_length()
    slot_bytes = round_up(SLOT.size_with(size), SLOT.size)
    sent = graph.add_region(f"{name}.sent", HALF.size_with(slot_count * slot_bytes))
    taken = graph.add_region(f"{name}.taken", PAGE_BYTES)
    return [
        {
            "sends": sends,
            "sent": domain.map(sent, writable=sends),
            "taken": domain.map(taken, writable=not sends),
            "depth": depth,
            "slot_count": slot_count,
            "slot_bytes": slot_bytes,
            "message_bytes_max": size,
            "signal": wake_on(domain, signal),
        }
        for (domain, signal), sends in zip(ends, (True, False), strict=True)
    ]


def wire(graph: Graph, _: list[Client]) -> None:
    for name, channel in graph.system.channels.items():
        domains = graph.named(channel.sender), graph.named(channel.receiver)
        ends = list(zip(domains, graph.connect(*domains), strict=True))
        configs = add_queue(graph, f"channel.{name}", ends, channel.depth, channel.size)
        for domain, config in zip(domains, configs, strict=True):
            domain.config.setdefault("channels", []).append(config | {"name": name.encode()})
