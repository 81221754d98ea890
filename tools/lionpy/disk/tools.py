"""The host's own programs for FAT and exFAT."""

import os
import struct
import subprocess
from pathlib import Path

from lionpy.disk.volume import Volume
from lionpy.messages import UserError
from lionpy.places import program

_PACKAGES = {"mkfs.vfat": "dosfstools", "mkfs.exfat": "exfatprogs"}


def run_tool(name: str, *arguments: str | Path) -> str:
    path = program(name, f"/usr/sbin/{name}", package=_PACKAGES.get(name, "mtools"))
    environment = os.environ | {"LC_ALL": "C.UTF-8", "TZ": "UTC"}  # as the board has them
    done = subprocess.run(
        [path, *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        start_new_session=True,  # With no terminal, mtools asks no questions.
        check=False,
    )
    if done.returncode != 0:
        complaint = (done.stderr.strip() or done.stdout.strip() or "no reason given").splitlines()
        raise UserError(f"{name} failed: {complaint[-1]}")
    return done.stdout


def run_mtool(name: str, volume: Volume, *arguments: str | Path) -> str:
    return run_tool(name, "-i", f"{volume.image.absolute()}@@{volume.start}", *arguments)


def _is_plain_fat(volume: Volume) -> bool:
    if volume.kind != "fat" or "@@" in str(volume.image.absolute()):
        return False
    # mtools would copy what is left of an image that was cut short, and say nothing.
    sector_bytes, few_sectors, sectors = struct.unpack_from("<H6xH11xI", volume.head(), 11)
    return bool(sector_bytes * (few_sectors or sectors) <= volume.size)


def list_with_mtools(volume: Volume) -> list[str] | None:
    """None for a volume that mtools cannot be relied on to read."""
    if not _is_plain_fat(volume):
        return None
    if "No files" in run_mtool("mdir", volume, "-a", "::").splitlines():
        return []  # The long listing would call that an error.
    listed = run_mtool("mdir", volume, "-/", "-a", "-b", "::")
    return listed.replace("::", "").splitlines() if listed.isascii() else None
