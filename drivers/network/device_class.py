"""Ethernet: an interface of its own for each app that asks."""

from collections.abc import Iterator
from pathlib import Path

from lionpy.system.board import Board
from lionpy.system.grant import Grant, lack_of
from lionpy.system.journal import SYSLOG
from lionpy.system.journal_apps import journal_apps
from lionpy.system.model import App
from lionpy.system.operator_checks import agent_settings
from lionpy.system.operators import AGENT
from lionpy.system.problems import Place, Problem, dotted
from lionpy.system.schema import SystemFile
from lionpy.system.update_checks import receiver_settings
from lionpy.system.updates import RECEIVER

from .wiring import wire

__all__ = ["NetworkGrant", "wire"]


def _check_addresses(file: SystemFile) -> Iterator[Problem]:
    taken: dict[str, Place] = {}
    receiver = {RECEIVER: receiver_settings(file)} if file.updates else {}
    tables = {RECEIVER: ("updates",), SYSLOG: ("journal", "syslog"), AGENT: ("operator",)}
    agent = {AGENT: agent_settings(file)} if file.operator else {}
    for name, app in (file.apps | receiver | journal_apps(file) | agent).items():
        place: Place = (*(("apps", name) if name in file.apps else tables.get(name, ())), "network")
        if not (network := app.network):
            continue
        for key in ("gateway", "dns"):
            if getattr(network, key) and not network.ip:
                yield Problem((*place, key), f"DHCP sets the {key}", "remove it, or set a fixed ip")
        if network.ip and network.gateway and network.gateway not in network.ip.network:
            what = f"the gateway {network.gateway} is outside {network.ip.network}"
            yield Problem((*place, "gateway"), what, "give an address in the app's own network")
        claims = [("mac", f"MAC address {App(name, app).mac.hex(':')}")]
        claims += [("ip", f"address {network.ip.ip}")] if network.ip else []
        claims += [
            ("forward", f"the host's {each.protocol} port {each.host_address}:{each.host_port}")
            for each in network.forward
            if each.host_port
        ]
        for key, claim in claims:
            if claim in taken:
                what = f"{claim} is already used by {dotted(taken[claim])}"
                yield Problem((*place, key), what, "give each its own")
            taken[claim] = (*place, key)


def _check_transmit(file: SystemFile) -> Iterator[Problem]:
    if any(app.system == "control" for app in file.apps.values()):
        return  # Any policy may be swapped in.
    for name, app in file.apps.items():
        for key in ("priority", "bandwidth"):
            if app.network and getattr(app.network, key) and file.transmit.policy != key:
                what = f'the transmit policy "{file.transmit.policy}" takes no notice of {key}'
                fix = f'add a table [transmit] with policy = "{key}"'
                yield Problem(("apps", name, "network", key), what, fix)


class NetworkGrant(Grant):
    """Its key, `network`, is in the system model, since NFS and updates are built on it."""

    @classmethod
    def check_file(cls, file: SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
        for name, app in file.apps.items():
            if app.network and "network" not in board.devices:
                yield lack_of("network device", board, ("apps", name, "network"))
        yield from _check_transmit(file)
        yield from _check_addresses(file)
