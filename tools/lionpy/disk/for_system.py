"""The partitions that a system names, as a new disk or a card has them."""

from pathlib import Path
from typing import BinaryIO

from lionpy.disk.making import NewPartition, files_for_disk, make_partitions
from lionpy.disk.partition_table import Purpose
from lionpy.system.card_layout import Need, bytes_for_updates, needs_of
from lionpy.system.model import System


def _partition(number: int, need: Need) -> NewPartition:
    contents = next((Path(disk.contents) for disk in need.grants if disk.contents), None)
    if not contents and not any(disk.mount for disk in need.grants):
        return NewPartition(number, need.name, need.bytes, Purpose.OTHER)
    kind = next((disk.format for disk in need.grants if disk.format), "fat")
    # Only a board can make littlefs, and the app's own will do so.
    made = None if kind == "littlefs" and not contents else kind
    return NewPartition(number, need.name, need.bytes, Purpose.DATA, made, files_for_disk(contents))


def partitions_for(system: System, device: int) -> list[NewPartition]:
    return [_partition(number, need) for number, need in needs_of(system, device).items()]


def lay_out(file: BinaryIO, system: System, device: int, flags: list[str]) -> None:
    """For a disk that has a layout. `flags` are for a board that may have to help."""
    updates = system.updates
    if updates and (updates.disk.device, updates.disk.partition) == (device, "whole"):
        file.truncate(bytes_for_updates(system))
    else:
        make_partitions(file, partitions_for(system, device), tag=f"disk {device}", flags=flags)
