"""The journal: rings that one PD each may write, and who may read them and hear of new entries."""

import re
from pathlib import Path

from lionpy.headers import Header, Pointer
from lionpy.system import schema
from lionpy.system.journal import KEEPER, SYSLOG
from lionpy.system.model import App, System
from lionpy.system.operators import AGENT
from lionpy.system.targets import code_of
from lionpy.system.updates import RECEIVER
from lionpy.system.values import KIB
from lionpy.wiring.apps import Client, add_part
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Region

HEADER = Header("runtime/journal_config.h")
KEEPER_HEADER = Header("apps/journal-keeper/config.h")
SYSLOG_HEADER = Header("apps/journal-syslog/config.h")
REPL_TIMEOUT = Header("micropython-port/repl_timeout_config.h")
FOLLOWERS = (KEEPER, SYSLOG, AGENT)  # the apps that are woken by each new entry

OUTPUT_BYTES = 16 * KIB  # of each app, in a system with no [journal]
FAILURES_BYTES = 8 * KIB
SMALL_RING_BYTES = 4 * KIB  # for a PD that prints nothing, and for the supervisor's accounts
STATE_BYTES = 12 * KIB  # of a follower: a cursor, and a little more


def _names_the_journal(app: App) -> bool:
    files = (file for name, file in code_of(app).items() if name.endswith((".py", ".mpy")))
    texts = (
        file.read_bytes() if isinstance(file, Path) and file.is_file() else file for file in files
    )
    return any(isinstance(text, bytes) and re.search(rb"\bjournal\b", text) for text in texts)


def _followers(system: System) -> set[str]:
    """A user's app may have one of their names, in a system that lacks that table."""
    return {app.name for app in system.apps if app.name in FOLLOWERS and app not in system.own_apps}


def _reads_all(system: System, app: App) -> bool:
    """`system` is older than the journal. By itself, it must not reveal what other apps print."""
    is_allowed = not system.file or system.file.journal or app.name in _followers(system)
    return bool(app.settings.system and is_allowed)


def has_journal(system: System) -> bool:
    """Wherever it might be read. An update or a prompt may bring the import with it."""
    if system.is_script or (system.file and (system.file.journal or system.file.updates)):
        return True
    return bool(_followers(system)) or any(
        app.settings.restart_policy != "never" or _names_the_journal(app) for app in system.apps
    )


class Rings:
    """One writer's pair of rings for each of some PDs, in a region that is read all or none."""

    def __init__(self, graph: Graph, name: str, writer: Domain, sizes: dict[Domain, int]) -> None:
        """`sizes` has that of each PD's output."""
        self._writer = writer
        self._places: dict[Domain, tuple[int, int, int]] = {}
        offset = 0
        for domain, size in sizes.items():
            failures = FAILURES_BYTES if size > SMALL_RING_BYTES else SMALL_RING_BYTES
            self._places[domain] = offset, size, failures
            offset += size + failures
        self._region = graph.add_region(name, offset)

    def of(self, source: Domain, user: Domain) -> Config:
        offset, output, failures = self._places[source]
        start = user.map(self._region, writable=user is self._writer) + offset
        return {
            "output": {"start": Pointer(start), "bytes": output},
            "failures": {"start": Pointer(start + output), "bytes": failures},
        }


def _keeper(graph: Graph) -> Domain | None:
    return graph.named(KEEPER) if KEEPER in _followers(graph.system) else None


def _add_rings(graph: Graph, clients: list[Client]) -> dict[Domain, dict[str, Rings]]:
    """Of each PD that someone may read, by their writer."""
    journal = graph.system.file and graph.system.file.journal
    keeper = _keeper(graph)
    found: dict[Domain, dict[str, Rings]] = {}

    def add(name: str, sizes: dict[Domain, int], app: Domain | None) -> None:
        small = dict.fromkeys(sizes, SMALL_RING_BYTES)
        rings = {"supervisor": Rings(graph, f"{name}.supervised", graph.supervisor, small)}
        rings |= {"app": Rings(graph, name, app, sizes)} if app else {}
        rings |= {"keeper": Rings(graph, f"{name}.earlier", keeper, sizes)} if keeper else {}
        found.update(dict.fromkeys(sizes, rings))

    for app, domain in clients:
        prints = domain.config["console_tx"].get("capacity")
        size = (journal.size if journal else OUTPUT_BYTES) if prints else SMALL_RING_BYTES
        add(f"{app.name}.journal", {domain: size}, domain)
    if any(_reads_all(graph.system, app) for app, _ in clients):
        services = [child for child in graph.children if child not in found]
        add("supervisor.journal", dict.fromkeys(services, SMALL_RING_BYTES), None)
    return found


def _are_kept_apart(writer: Domain, reader: Domain) -> bool:
    """The receiver has no way to the PD that holds the REPLs. Its notices go by the supervisor."""
    return (writer.name, reader.name) == (RECEIVER, AGENT)


def _source(source: Domain, rings: dict[str, Rings], user: Domain) -> Config:
    writers = HEADER.enum("journal_writer_t", "JOURNAL_BY_")
    shown = rings.keys() - ({"app"} if _are_kept_apart(source, user) else set())
    mapped = [rings[each].of(source, user) if each in shown else {} for each in writers]
    return {"name": source.name.encode(), "rings": mapped[:-1]}  # The last name is their count.


def _wire_followers(graph: Graph, configs: dict[Domain, Config]) -> None:
    graph.supervisor.config["followers"] = 0
    for follower in (domain for domain in configs if domain.name in _followers(graph.system)):
        graph.supervisor.config["followers"] |= 1 << graph.let_supervisor_signal(follower)
        configs[follower]["from_writers"] |= 1  # the channel to the supervisor
        awaited = (each for each in configs if each not in (follower, _keeper(graph)))
        configs[follower]["awaited"] = sum(1 << graph.children.index(each) for each in awaited)
        for writer in (domain for domain in configs if domain is not follower):
            if _are_kept_apart(writer, follower):
                continue
            near, far = graph.connect_signaller(writer, follower)
            configs[writer]["to_followers"] |= 1 << near
            configs[follower]["from_writers"] |= 1 << far


def _wire_syslog(graph: Graph, syslog: schema.Syslog) -> Region:
    """Return the page in which it says how far it has sent."""
    domain = graph.named(SYSLOG)
    sent = graph.add_region(f"{SYSLOG}.sent", PAGE_BYTES)
    config = {
        "transport": SYSLOG_HEADER.enum("syslog_transport_t", "SYSLOG_")[syslog.server.transport],
        "host": syslog.server.host.encode(),
        "port": str(syslog.server.port).encode(),
        "state": graph.private(domain, "state", STATE_BYTES),
        "sent": domain.map(sent, writable=True),
    }
    layout = SYSLOG_HEADER.structure("syslog_config_t")
    add_part(graph, domain, SYSLOG_HEADER.text("SYSLOG_PART"), layout, config)
    return sent


def _wire_keeper(graph: Graph, journal: schema.Journal, sent: Region | None) -> Region:
    """Return the page in which it tells every app of the disk."""
    domain = graph.named(KEEPER)
    config = {
        "interval_s": journal.interval,
        "state": graph.private(domain, "state", STATE_BYTES),
        **({"sent": domain.map(sent, writable=False)} if sent else {}),
    }
    layout = KEEPER_HEADER.structure("keeper_config_t")
    add_part(graph, domain, KEEPER_HEADER.text("KEEPER_PART"), layout, config)
    return graph.add_region(f"{KEEPER}.news", PAGE_BYTES)


def _wire_built_in_apps(graph: Graph, configs: dict[Domain, Config]) -> None:
    if not (journal := graph.system.file and graph.system.file.journal):
        return
    sent = _wire_syslog(graph, journal.syslog) if journal.syslog else None
    if journal.disk:
        page = _wire_keeper(graph, journal, sent)
        for domain, config in configs.items():
            config["disk"] = domain.map(page, writable=domain.name == KEEPER)


def _wire_repl_timeouts(graph: Graph, clients: list[Client]) -> None:
    name = REPL_TIMEOUT.text("REPL_TIMEOUT_PART")
    for app, domain in clients:
        if seconds := app.settings.repl_timeout:
            layout = REPL_TIMEOUT.structure("repl_timeout_config_t")
            add_part(graph, domain, name, layout, {"seconds": seconds})


def wire(graph: Graph, clients: list[Client]) -> None:
    """Call it once the supervisor has all its children."""
    _wire_repl_timeouts(graph, clients)
    if not has_journal(graph.system):
        return
    rings = _add_rings(graph, clients)
    graph.supervisor.config["journals"] = [
        rings[child]["supervisor"].of(child, graph.supervisor) if child in rings else {}
        for child in graph.children
    ]
    configs: dict[Domain, Config] = {}
    for app, domain in clients:
        sources = graph.children if _reads_all(graph.system, app) else [domain]
        configs[domain] = {
            "line": graph.private(domain, "journal.line")["start"],
            "to_followers": 0,
            "from_writers": 0,
            "own": sources.index(domain),
            "source_count": len(sources),
            "sources": [_source(source, rings[source], domain) for source in sources],
        }
    _wire_followers(graph, configs)
    _wire_built_in_apps(graph, configs)
    layout = HEADER.structure("journal_config_t")
    for domain, config in configs.items():
        add_part(graph, domain, HEADER.text("JOURNAL_PART"), layout, config)
