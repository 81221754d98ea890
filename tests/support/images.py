"""Disk images, made and checked by the host's own tools."""

import json
import os
import struct
import subprocess

import littlefs

from tests.support.harness import write_files

MIB = 2**20
FLUSH = 1
MKFS = {
    "fat12": (4 * MIB, ["mkfs.vfat", "-F", "12"]),
    "fat16": (32 * MIB, ["mkfs.vfat", "-F", "16"]),
    "fat32": (48 * MIB, ["mkfs.vfat", "-F", "32", "-s", "1"]),
    "exfat": (32 * MIB, ["mkfs.exfat"]),
}
KINDS = [*MKFS, "littlefs"]

# For the board: the name of the errno that a call raises.
ERRNO_OF = """
import errno, os, vfs
from lions import block, fs

def errno_of(call, *arguments):
    try:
        call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]

def put(path, data, mode="wb"):
    with open(path, mode) as file:
        file.write(data)

def get(path):
    with open(path, "rb") as file:
        return file.read()
"""


def tool(*command, typed=None):
    path = f"{os.environ['PATH']}:/usr/sbin"
    environment = os.environ | {"LC_ALL": "C.UTF-8", "TZ": "UTC", "PATH": path}
    done = subprocess.run(
        list(map(str, command)), input=typed, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def blank(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def _little(data):
    context = littlefs.context.UserContext(len(data))
    context.buffer = bytearray(data)
    geometry = {"block_size": 4096, "block_count": len(data) // 4096, "disk_version": 0x20001}
    return littlefs.LittleFS(context, mount=False, **geometry)


def make_image(path, kind, files=None, size=None):
    """exFAT comes empty: no tool can fill one without mounting it."""
    if kind == "littlefs":
        volume = _little(bytes(size or 8 * MIB))
        volume.format()
        volume.mount()
        for name, data in (files or {}).items():
            if "/" in name:
                volume.makedirs(name.rpartition("/")[0], exist_ok=True)
            with volume.open(name, "wb") as file:
                file.write(data)
        path.write_bytes(volume.context.buffer)
        return path
    tool(*MKFS[kind][1], blank(path, size or MKFS[kind][0]))
    if files:
        folder = write_files(path.with_suffix(".files"), files)
        tool("mcopy", "-i", path, "-s", "-m", *sorted(folder.iterdir()), "::")
    return path


def check_and_read(path, kind):
    """Return every file, once fsck is content."""
    if kind == "littlefs":
        volume = _little(path.read_bytes())
        volume.mount()
        names = [f"{root}/{name}" for root, _, names in volume.walk("/") for name in names]
        return {name.lstrip("/"): volume.open(name, "rb").read() for name in names}
    out = path.with_suffix(".out")
    out.mkdir()
    if kind == "exfat":
        tool("fsck.exfat", "-n", path)
        tool("tsk_recover", "-a", "-f", "exfat", path, out)
    else:
        tool("fsck.vfat", "-n", path)
        tool("mcopy", "-i", path, "-s", "::*", out)
    found = [each for each in out.rglob("*") if each.is_file() and not each.name.startswith("$")]
    return {str(each.relative_to(out)): each.read_bytes() for each in found}


def make_card(path, label, partitions, size=96 * MIB):
    """Each partition is its first sector, its type as sfdisk has it, and an image."""
    lines = [f"label: {label}", "first-lba: 34" if label == "gpt" else ""]
    lines += [f"{start},{part.stat().st_size // 512},{kind}" for start, kind, part in partitions]
    tool("sfdisk", blank(path, size), typed="\n".join(lines) + "\n")
    for start, _, part in partitions:
        patch(path, start * 512, part.read_bytes())
    return path


def patch(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def plain(path):
    """For QEMU's chains of drivers. With no lock, a test may change the image under it."""
    return {"driver": "file", "filename": str(path), "locking": "off"}


def chain(**description):
    return "json:" + json.dumps({"driver": "raw", "file": description})


def read_log(path):
    """Return the entries of QEMU's blklogwrites: FLUSH, or a list of (offset, sector)."""
    data = path.read_bytes()
    entries, at = [], 512
    for _ in range(struct.unpack_from("<Q", data, 16)[0] if data else 0):
        sector, count, flags = struct.unpack_from("<QQQ", data, at)
        starts = [at + 512 * (n + 1) for n in range(count)]
        written = [((sector + n) * 512, data[each : each + 512]) for n, each in enumerate(starts)]
        entries.append(FLUSH if flags & FLUSH else written)
        at += 512 * (count + 1)
    return entries


def states_after_cuts(durable, entries, generator):
    """After each write: what was flushed, and half the sectors of the rest."""
    unflushed = []
    for entry in entries:
        if entry == FLUSH:
            for offset, sector in unflushed:
                durable[offset : offset + 512] = sector
            unflushed = []
            continue
        unflushed += entry
        remains = bytearray(durable)
        for offset, sector in generator.sample(unflushed, len(unflushed) // 2):
            remains[offset : offset + 512] = sector
        yield remains


def failing(path, *rules):
    return chain(driver="blkdebug", image=plain(path), **{"inject-error": list(rules)})
