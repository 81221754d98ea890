"""A new image of the disk on which an emulated board keeps its updates."""

import os
import struct

from lionpy.disk.commands import create_quietly
from lionpy.messages import UserError
from lionpy.places import scratch
from lionpy.system.model import System
from lionpy.system.update_checks import updated_apps
from lionpy.system.values import MIB

APP_PARTITION_BYTES = 64 * MIB
SECTOR_BYTES = 512
MBR_PARTITIONS = 4
FAT_TYPE, OTHER_TYPE = 0x0E, 0xDA


def _bytes_for_updates(system: System) -> int:
    """No less than slot_start() in services/update/slots.h wants, and a whole number of MiB."""
    assert system.updates
    count = len(updated_apps(system.updates, {app.name: app.settings for app in system.apps}))
    return (2 * count * system.updates.size // MIB + 2) * MIB


def lay_out(file: int, system: System) -> None:
    """With the partitions that the system names. One that an app mounts gets FAT, or its format."""
    assert system.updates
    own = system.updates.disk
    if own.partition == "whole":
        os.ftruncate(file, _bytes_for_updates(system))
        return
    grants = {
        int(disk.partition): disk
        for app in system.apps
        for disk in app.settings.disk
        if disk.device == own.device
    }
    if max(int(own.partition), *grants, 1) > MBR_PARTITIONS:
        raise UserError("lionpy makes disks with partitions 1 to 4; give --disk one of your own")
    start = MIB
    with open(file, "r+b", closefd=False) as image:
        for number in sorted({int(own.partition), *grants}):
            grant = grants.get(number)
            size = APP_PARTITION_BYTES if grant else _bytes_for_updates(system)
            kind = FAT_TYPE if grant else OTHER_TYPE
            image.seek(446 + 16 * (number - 1))
            image.write(struct.pack("<4xB3xII", kind, start // SECTOR_BYTES, size // SECTOR_BYTES))
            if grant and (grant.contents or (grant.mount and not grant.format)):
                image.seek(start)
                with scratch() as folder:
                    create_quietly(folder / "volume", grant.contents, size)
                    image.write((folder / "volume").read_bytes())
            start += size
        image.seek(510)
        image.write(b"\x55\xaa")
        image.truncate(start)
