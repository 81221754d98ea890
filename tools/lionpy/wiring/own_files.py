"""Tells an app of the files on its card, and joins it to the apps whose addresses it may set."""

from lionpy.headers import Header
from lionpy.system.journal import SYSLOG
from lionpy.system.model import App
from lionpy.system.operators import AGENT
from lionpy.system.own_files import disk_holding
from lionpy.system.program import Library
from lionpy.system.updates import RECEIVER
from lionpy.wiring.apps import Client, add_library, add_part
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain

HEADER = Header("runtime/addresses/config.h")
ENV_FILE = HEADER.structure("env_file_config_t")
ADDRESS_FILE = HEADER.structure("address_file_config_t")
ADDRESS_OFFER = HEADER.structure("address_offer_config_t")
# The built-in app behind each name of `set_addresses`.
FOLLOWERS = {"updates": RECEIVER, "operator": AGENT, "journal": SYSLOG}


def _add_follower(graph: Graph, setter: Domain, table: str) -> Config:
    entry: Config = {"table": table.encode()}
    for follower in (each for each in graph.domains if each.name == FOLLOWERS[table]):
        page = graph.add_region(f"{follower.name}.addresses", PAGE_BYTES)
        part = {"offer": follower.map(page, writable=False)}
        add_part(graph, follower, "address_offer", ADDRESS_OFFER, part)
        add_library(follower, Library.ADDRESSES)
        entry["offer"] = setter.map(page, writable=True)
        entry["channel"], _ = graph.connect(setter, follower)
    return entry


def _keep_addresses(graph: Graph, app: App, client: Domain, path: str) -> None:
    disk = disk_holding(app.settings, path)
    assert disk and disk.mount
    tables = dict.fromkeys(app.settings.set_addresses)
    part = {
        "path": path.encode(),
        "disk": app.settings.disk.index(disk),
        "inner_start": len(disk.mount.rstrip("/").encode()) + 1,
        "followers": [_add_follower(graph, client, table) for table in tables],
    }
    add_part(graph, client, "address_file", ADDRESS_FILE, part)
    add_library(client, Library.ADDRESSES)


def _can_keep_a_key(app: App) -> bool:
    return app.is_python and any(not disk.readonly for disk in app.settings.disk)


def wire(graph: Graph, clients: list[Client]) -> None:
    for app, client in clients:
        if app.settings.env_file:
            add_part(graph, client, "env_file", ENV_FILE, {"path": app.settings.env_file.encode()})
        if app.settings.address_file:
            _keep_addresses(graph, app, client, app.settings.address_file)
        if graph.system.is_script or _can_keep_a_key(app):
            add_library(client, Library.ENROLMENT)
