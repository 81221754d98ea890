"""What the apps that [updates], [journal] and [operator] add have in common."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from lionpy.system import schema
from lionpy.system.board import Board
from lionpy.system.problems import Problem
from lionpy.system.values import KIB

NETWORK_PRIORITY_MAX = 219


class Blocks(Protocol):
    """The `disk` of an app, or of one of those tables."""

    @property
    def device(self) -> int: ...
    @property
    def partition(self) -> int | str: ...


def built_in_settings(file: schema.SystemFile, **own: Any) -> schema.App:
    """It takes turns with the highest app that it can, so that a busy one cannot hold it up."""
    below = [app.priority for app in file.apps.values() if app.priority <= NETWORK_PRIORITY_MAX]
    return schema.App(
        source=".", language="c", ramdisk=64 * KIB, priority=max(below, default=100), **own
    )


def with_own_names(network: schema.Network, file: schema.SystemFile, role: str) -> schema.Network:
    """The MAC address and the host name that the file does not give come from the system's name."""
    system = file.updates.system if file.updates else next(iter(file.apps))
    mac = b"\x02" + hashlib.sha256(f"{system}.{role}".encode()).digest()[:5]
    own = {"mac": network.mac or mac, "hostname": network.hostname or f"{system}-{role}"}
    return network.model_copy(update=own)


def may_overlap(one: Blocks, other: Blocks) -> bool:
    numbered = isinstance(one.partition, int) and isinstance(other.partition, int)
    return one.device == other.device and not (numbered and one.partition != other.partition)


def check_names_are_free(file: schema.SystemFile, names: Iterable[str]) -> Iterator[Problem]:
    for name in sorted(file.apps.keys() & names):
        yield Problem(("apps", name), f'"{name}" is a part of the system', "rename the app")


def check_device(table: str, disk: Blocks, board: Board) -> Iterator[Problem]:
    if f"block{disk.device}" not in board.devices:
        what = f"{board.name} has no disk {disk.device}"
        yield Problem((table, "disk", "device"), what, "count its disks from 1")
