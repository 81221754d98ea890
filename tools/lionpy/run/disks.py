"""The images behind a system's disks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lionpy.messages import UserError, say
from lionpy.run.qemu import fd_path
from lionpy.system.model import System
from lionpy.system.values import MIB, format_size

BLANK_DISK_BYTES = 64 * MIB


class Drives(NamedTuple):
    arguments: list[str]
    files: list[int]


def _drive(image: str, *, writable: bool) -> str:
    if image.startswith("json:"):  # QEMU's own description of a chain of block drivers
        return f"file={image.replace(',', ',,')}"
    path = Path(image).absolute()
    if not path.exists() or path.is_dir():
        raise UserError(f"there is no disk image {image}; `lionpy disk create` makes one")
    read_only = "off" if writable and os.access(path, os.W_OK) else "on"
    return f"file={str(path).replace(',', ',,')},format=raw,readonly={read_only}"


def attach_disks(system: System, images: Sequence[str]) -> Drives:
    grants = [disk for app in system.apps for disk in app.settings.disk]
    numbers = sorted({disk.device for disk in grants})
    for number, image in enumerate(images, 1):
        if number not in numbers:
            raise UserError(f"{image} would be disk {number}, which no app is granted")
    drives = Drives([], [])
    for number in numbers:
        if number <= len(images):
            writable = any(not disk.readonly for disk in grants if disk.device == number)
            drive = _drive(images[number - 1], writable=writable)
        else:
            size = format_size(BLANK_DISK_BYTES)
            say(f"disk {number} is a blank {size} that is LOST at power-off; use --disk to keep it")
            drives.files.append(os.memfd_create("blank disk"))
            os.ftruncate(drives.files[-1], BLANK_DISK_BYTES)
            drive = f"file={fd_path(drives.files[-1])},format=raw"
        # By default QEMU would pause the machine when the host's disk is full.
        drives.arguments.extend(["-drive", f"{drive},if=none,id=disk{number},werror=report"])
    return drives
