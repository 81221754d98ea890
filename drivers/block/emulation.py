"""The images behind a system's disks."""

import json
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from lionpy.messages import UserError, say
from lionpy.places import scratch
from lionpy.run.emulation import Emulation
from lionpy.run.launch import Launch
from lionpy.run.qemu import fd_path
from lionpy.system.card_layout import CARD_DEVICE, grants_on, has_layout
from lionpy.system.files import matches
from lionpy.system.model import System
from lionpy.system.values import GIB, KIB, MIB, format_size

BLANK_DISK_BYTES = 64 * MIB
NO_CARD = "none"


def _existing(image: str) -> Path:
    path = Path(image).absolute()
    if not path.exists() or path.is_dir():
        raise UserError(f"there is no disk image {image}; `lionpy disk create` makes one")
    return path


def _drive(image: str, number: int, *, writable: bool) -> list[str]:
    if image.startswith("json:"):  # QEMU's own description of a chain of block drivers
        drive = f"file={image.replace(',', ',,')}"
    else:
        path = _existing(image)
        read_only = "off" if writable and os.access(path, os.W_OK) else "on"
        drive = f"file={str(path).replace(',', ',,')},format=raw,readonly={read_only}"
    # By default QEMU would pause the machine when the host's disk is full.
    return ["-drive", f"{drive},if=none,id=disk{number},werror=report"]


def _card_file(path: Path, *, writable: bool) -> dict[str, Any]:
    if not os.access(path, os.W_OK):
        raise UserError(f"QEMU's SD card needs an image that it could write; copy {path}")
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
    unit = 256 * KIB if size <= 2 * GIB else 512 * KIB  # in which a card tells its size
    if size % unit or not size:
        raise UserError(
            f"an SD card's size is a multiple of {format_size(unit)};"
            f" to round {path} up, run: truncate -s {size // unit * unit + unit} {path}"
        )
    driver = "host_device" if path.is_block_device() else "file"
    return {"driver": driver, "filename": str(path), "locking": "auto" if writable else "off"}


def _card(image: str, number: int, *, writable: bool) -> list[str]:
    if image == NO_CARD:
        return []
    if image.startswith("json:"):
        try:
            chain = dict(json.loads(image.removeprefix("json:")))
        except (ValueError, TypeError):
            raise UserError(f"{image} does not describe a chain of block drivers") from None
    else:
        chain = {"driver": "raw", "file": _card_file(_existing(image), writable=writable)}
    return ["-blockdev", json.dumps(chain | {"node-name": f"disk{number}"})]


def _passing_disk(number: int, contents: str | None, *, writable: bool) -> int:
    """Return an open image that has no name."""
    if contents is None:
        size = format_size(BLANK_DISK_BYTES)
        say(f"disk {number} is a blank {size} that is LOST at power-off; use --disk to keep it")
        file = os.memfd_create("blank disk")
        os.ftruncate(file, BLANK_DISK_BYTES)
        return file
    from lionpy.disk.commands import create_quietly  # slow to import

    loss = ", and changes are LOST at power-off" if writable else ""
    say(f"disk {number} is a copy of {os.path.relpath(contents)}{loss}; use --disk for your own")
    with scratch() as folder:
        create_quietly(folder / "disk", contents, None)
        return os.open(folder / "disk", os.O_RDWR)


def _lay_out(file: int, system: System, number: int, options: Namespace) -> None:
    from lionpy.disk.commands import kernel_flags  # slow to import
    from lionpy.disk.for_system import lay_out

    with open(file, "r+b", closefd=False) as image:
        lay_out(image, system, number, kernel_flags(options))


def _passing_disk_with_layout(system: System, number: int, options: Namespace) -> int:
    say(f"disk {number} is new, and what it holds is LOST at power-off; use --disk to keep it")
    file = os.memfd_create("new disk")
    _lay_out(file, system, number, options)
    return file


def _refuse_inside_an_app(system: System, image: str) -> None:
    path = Path(image).resolve()
    for app in system.apps:
        folders = {
            f.resolve(): n for n, f in app.files.items() if isinstance(f, Path) and f.is_dir()
        }
        if (folder := folders.get(path.parent)) is None:
            continue
        if not matches(f"{folder}/{path.name}".lstrip("/"), app.settings.exclude):
            raise UserError(f'{image} would become a file of app "{app.name}"; put it elsewhere')


def _make_disk(system: System, number: int, image: str, options: Namespace) -> None:
    _refuse_inside_an_app(system, image)
    if system.file:  # Under --watch too, a disk that lasts gets the updater's partition.
        system = replace(system, updates=system.file.updates)
    with open(image, "xb+") as file:
        try:
            _lay_out(file.fileno(), system, number, options)
        except BaseException:
            os.remove(image)
            raise
    say(f"made {image}, a new disk with room for {'updates' if system.updates else 'the apps'}")


def _is_absent_file(image: str) -> bool:
    return image != NO_CARD and not image.startswith("json:") and not os.path.lexists(image)


def _images(system: System, options: Namespace) -> list[str]:
    """Under --watch there are no updates, so a disk that is only theirs is left alone."""
    updates = system.file.updates if system.file and not system.updates else None
    in_use = max((disk.device for app in system.apps for disk in app.settings.disk), default=0)
    if updates and updates.disk.device > in_use:
        return list(options.disk[: updates.disk.device - 1])
    return list(options.disk)


class Disks(Emulation):
    @staticmethod
    def host_files(options: Namespace) -> list[str | Path | None]:
        return list(options.disk)

    def __init__(self, system: System, options: Namespace, launch: Launch) -> None:
        super().__init__(system, options, launch)
        used = [disk.device for app in system.apps for disk in app.settings.disk]
        used += [system.updates.disk.device] if system.updates else []
        numbers = sorted({*used, CARD_DEVICE} if system.card else set(used))
        images = dict(enumerate(_images(system, options), 1))
        for number, image in images.items():
            if number not in numbers:
                raise UserError(f"{image} would be disk {number}, which no app is granted")
            if f"block{number}" not in system.board.devices:
                raise UserError(f"{image} would be disk {number}, which {system.board.name} lacks")
        for number in numbers:
            self._add(number, images.get(number))

    def _add(self, number: int, image: str | None) -> None:
        system, options = self.system, self.options
        own = [disk for _, disk in grants_on(system, number)]
        is_card = bool(system.card) and number == CARD_DEVICE
        writable = is_card or any(not disk.readonly for disk in own)
        if image is None:
            contents = next((disk.contents for disk in own if disk.contents), None)
            if has_layout(system, number):
                file = _passing_disk_with_layout(system, number, options)
            else:
                file = _passing_disk(number, contents, writable=writable)
            self.launch.files.append(file)
            image = fd_path(file)
        elif has_layout(system, number) and _is_absent_file(image):
            _make_disk(system, number, image, options)
        if self.system.board.devices[f"block{number}"].qemu_name:
            self.starts_paused = True
            self.launch.arguments += _card(image, number, writable=writable)
        else:
            self.launch.arguments += _drive(image, number, writable=writable)

    def start(self) -> None:
        """QEMU starts only with a card whose size is a power of two, but takes any later."""
        if not self.starts_paused:
            return
        slots = {each["device"]: each.get("qdev") for each in self.qemu.ask("query-block")}
        for node in self.qemu.ask("query-named-block-nodes", flat=True):
            device = self.system.board.devices.get(node["node-name"].replace("disk", "block"))
            if device and device.qemu_name:
                slot = slots[device.qemu_name]
                self.qemu.ask("blockdev-insert-medium", id=slot, **{"node-name": node["node-name"]})
