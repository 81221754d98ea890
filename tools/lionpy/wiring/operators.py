"""The operator's agent: its keys, and a link to each app on which it may open a shell."""

from lionpy.system.operator_checks import apps_with_shell
from lionpy.system.operators import AGENT, AGENT_HEADER
from lionpy.system.program import Library
from lionpy.system.values import KIB
from lionpy.wiring.apps import Client, add_library, add_part, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain
from lionpy.wiring.updates import status_region

AGENT_CONFIG = AGENT_HEADER.structure("operator_config_t")
LINK = AGENT_HEADER.structure("shell_link_t")
INPUT_BYTES = 16 * KIB
OUTPUT_BYTES = 256 * KIB


def _link(graph: Graph, agent: Domain, app: Domain) -> Config:
    """Give the app its end, and return the agent's."""
    name = f"{app.name}.shell"
    page = graph.add_region(name, PAGE_BYTES)
    channels = dict(zip((agent, app), graph.connect(agent, app), strict=True))
    ends: dict[Domain, Config] = {
        each: {"page": each.map(page, writable=True)} for each in channels
    }
    for way, producer, capacity in (("input", agent, INPUT_BYTES), ("output", app, OUTPUT_BYTES)):
        ring = graph.add_region(f"{name}.{way}.ring", PAGE_BYTES)
        data = graph.add_region(f"{name}.{way}.data", capacity)
        for domain, channel in channels.items():
            ends[domain][way] = {
                "ring": domain.map(ring, writable=True),
                "data": domain.map(data, writable=domain is producer),
                "capacity": capacity,
                "channel": wake_on(domain, channel),
            }
    add_part(graph, app, "shell", LINK, ends[app])
    return {"name": app.name.encode(), "child": graph.children.index(app), "link": ends[agent]}


def reviver_of(graph: Graph, child: Domain) -> int:
    """1 more than the agent's id, if it has a shell on this child and so may restart it; or 0."""
    file = graph.system.file
    if not file or not file.operator or child.name not in apps_with_shell(file.operator, file.apps):
        return 0
    return 1 + graph.children.index(graph.named(AGENT))


def wire(graph: Graph, _: list[Client]) -> None:
    file = graph.system.file
    if not file or not (table := file.operator):
        return
    agent = graph.named(AGENT)
    add_library(agent, Library.RUNTIME_HEADERS)
    shells = [_link(graph, agent, graph.named(name)) for name in apps_with_shell(table, file.apps)]
    values = {
        "allows_status": table.status,
        "allows_logs": table.logs,
        "has_disk": table.disk is not None,
        "operator_count": len(table.keys),
        "operators": [{"name": name.encode(), "key": key} for name, key in table.keys.items()],
        "shell_count": len(shells),
        "shells": shells,
        "apps": sum(1 << graph.children.index(graph.named(name)) for name in file.apps),
        "updates": status_region(graph, agent),
        "memory": graph.private(agent, "state"),
    }
    # Whoever prepares a board reads its fingerprint there. Later, strangers could cause notices.
    graph.supervisor.config["announcers"] = 1 << graph.children.index(agent)
    add_part(graph, agent, "operator", AGENT_CONFIG, values)
