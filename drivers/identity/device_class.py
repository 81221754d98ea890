"""The board's serial number, from which one image gives each board addresses of its own."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from lionpy.headers import Header
from lionpy.system.board import Address, Board, DeviceExtras
from lionpy.system.grant import Grant
from lionpy.system.model import App, System
from lionpy.system.problems import Problem
from lionpy.system.schema import Network, SystemFile
from lionpy.wiring.apps import Client, add_part
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Priority
from lionpy.wiring.steps import wiring

IDENTITY = "identity"
DRIVER_CONFIG = Header("drivers/identity/config.h").structure("identity_driver_config_t")
CLIENT_CONFIG = Header("runtime/identity_config.h").structure("identity_client_config_t")
VIRTUALISERS = ("network_rx", "network_tx")


class Fuses(DeviceExtras):
    qemu_ram: Address | None = None
    """A page of RAM that stands in for fuses that QEMU lacks, in a run with --serial-number."""


class IdentityGrant(Grant):
    """Its key, `identity`, is at the top of the file, since it holds for every app."""

    @classmethod
    def check_file(cls, file: SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
        if file.identity == "serial-number" and IDENTITY not in board.devices:
            fix = "remove this line, or add [devices.identity] to the board's file"
            yield Problem(("identity",), f"{board.name} has no serial number to read", fix)

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        if system.file or not getattr(options, "serial_number", None):
            return system
        return replace(system, attached={**system.attached, IDENTITY: True})


def derives_identity(system: System) -> bool:
    return system.file.identity == "serial-number" if system.file else IDENTITY in system.attached


def _networks_in(value: object) -> Iterator[Network]:
    if isinstance(value, Network):
        yield value
    elif isinstance(value, BaseModel | dict):
        for each in (value if isinstance(value, dict) else vars(value)).values():
            yield from _networks_in(each)


def _is_explicit(system: System, app: App, key: str) -> bool:
    """A built-in app has its defaults filled in, so only what stands in the file counts."""
    own = getattr(app.settings.network, key, None)
    return own is not None and any(own == getattr(each, key) for each in _networks_in(system.file))


@wiring()
def wire(graph: Graph, clients: list[Client]) -> None:
    if not derives_identity(graph.system):
        return
    driver = graph.add_driver(IDENTITY, DRIVER_CONFIG, Priority.DRIVER)
    derived = []
    for app, client in clients:
        part = {
            "driver": graph.connect_caller(client, driver, may_notify_back=False),
            "derives_mac": not _is_explicit(graph.system, app, "mac"),
            "derives_hostname": not _is_explicit(graph.system, app, "hostname"),
        }
        add_part(graph, client, IDENTITY, CLIENT_CONFIG, part)
        derived += [list(app.mac)] if part["derives_mac"] else []
    # They ask the driver themselves, so that no app has a say in which address is its own.
    for virtualiser in [each for each in graph.domains if each.name in VIRTUALISERS]:
        channel = graph.connect_caller(virtualiser, driver, may_notify_back=False)
        for entry in virtualiser.config.get("clients", []):
            if entry["mac"] in derived:
                entry["identity"] = channel
