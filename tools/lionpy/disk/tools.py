"""The host's own programs for FAT and exFAT."""

import os
import struct
import subprocess
from pathlib import Path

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


def _is_plain_fat(image: Path) -> bool:
    with image.open("rb") as file:
        boot = file.read(90)
    if b"FAT" not in (boot[54:57], boot[82:85]):
        return False
    # mtools would copy what is left of an image that was cut short, and say nothing.
    sector_bytes, few_sectors, sectors = struct.unpack_from("<H6xH11xI", boot, 11)
    return bool(sector_bytes * (few_sectors or sectors) <= image.stat().st_size)


def list_with_mtools(image: Path) -> list[str] | None:
    """None for an image that mtools cannot be relied on to read."""
    if not _is_plain_fat(image):
        return None
    if "No files" in run_tool("mdir", "-i", image.absolute(), "-a", "::"):
        return []  # The long listing would call that an error.
    listed = run_tool("mdir", "-i", image.absolute(), "-/", "-a", "-b", "::")
    return listed.replace("::", "").splitlines() if listed.isascii() else None
