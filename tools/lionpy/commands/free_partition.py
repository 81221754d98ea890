"""Finds room on a disk for a table that `lionpy keygen` adds."""

import itertools
from collections.abc import Sequence

from lionpy.system.model import System
from lionpy.system.targets import DISKS_MAX

Partition = tuple[int, int | str]  # its device, and its `partition`


def partitions_of_apps(system: System) -> list[Partition]:
    return [(disk.device, disk.partition) for app in system.apps for disk in app.settings.disk]


def free_partition(system: System, taken: Sequence[Partition]) -> tuple[int, int] | None:
    """The first device whose partitions in use all have numbers, and a number that none has."""
    for device in (n for n in range(1, DISKS_MAX + 1) if f"block{n}" in system.board.devices):
        used = {partition for each, partition in taken if each == device}
        if all(isinstance(each, int) for each in used):
            return device, next(number for number in itertools.count(1) if number not in used)
    return None
