"""Cards: building one, booting copies of it with U-Boot, and looking into its images partition.

The offsets here are those of docs/reference/formats.md, and sfdisk finds the partitions.
"""

import json
import struct
import subprocess
import zlib
from typing import NamedTuple

from lionpy.run.panel import ask_board
from tests.support.harness import Run, lionpy
from tests.support.images import MIB, patch, tool

STEADY, TRIAL, EXHAUSTED, REJECTED = range(4)
NOTHING_VERIFIES = "lionpy: no slot holds an image that verifies"
_RECORD = struct.Struct("<4s6I480s")


class BootRecord(NamedTuple):
    sequence: int
    kept: int
    state: int
    tries: int
    booted: int
    notes: bytes


def build_card(folder, out, *options, env=None):
    done = lionpy("build", folder, "--format", "card", "--out", out, *options, env=env)
    assert done.returncode == 0, done.stderr
    return out / "card.img"


def copy_card(card, path):
    subprocess.run(["cp", "--sparse=always", card, path], check=True)
    return path


def partitions(image):
    """The offset and size of each, by its number."""
    table = json.loads(tool("sfdisk", "--json", image))["partitiontable"]["partitions"]
    return {
        int(each["node"].removeprefix(str(image)).lstrip("p")): (
            each["start"] * 512,
            each["size"] * 512,
        )
        for each in table
    }


def read_at(image, offset, size):
    with image.open("rb") as file:
        file.seek(offset)
        return file.read(size)


def record_offsets(card):
    return [partitions(card)[29][0] + 4096 * copy for copy in (0, 1)]


def _current(card):
    """The index of the copy that counts, and that copy."""
    intact = []
    for index, offset in enumerate(record_offsets(card)):
        data = read_at(card, offset, 512)
        magic, version, *fields = _RECORD.unpack(data[:508])
        if (magic, version, data[508:]) == (b"LPYR", 1, zlib.crc32(data[:508]).to_bytes(4)):
            intact.append((index, BootRecord(*fields)))
    return max(intact, key=lambda each: each[1].sequence)


def read_record(card):
    return _current(card)[1]


def write_record(card, **changes):
    """As the updater does. Return the offset of the copy that was written."""
    index, record = _current(card)
    data = _RECORD.pack(b"LPYR", 1, *record._replace(sequence=record.sequence + 1, **changes))
    offset = record_offsets(card)[1 - index]
    patch(card, offset, data + zlib.crc32(data).to_bytes(4))
    return offset


def slot_offset(card, slot):
    start, size = partitions(card)[29]
    return start + MIB + slot * (size - MIB) // 2


def read_slot(card, slot):
    """Its FIT, or nothing."""
    magic, size = struct.unpack(">II", read_at(card, slot_offset(card, slot), 8))
    return read_at(card, slot_offset(card, slot), size) if magic == 0xD00DFEED else b""


def write_slot(card, slot, data):
    patch(card, slot_offset(card, slot), data)


class CardBoard(Run):
    """`card` may also be a chain of QEMU's block drivers, from tests.support.images."""

    def __init__(self, folder, card, *options, **more):
        super().__init__("run", folder, "--card", card, *options, **more)

    def booted_slot(self):
        """Wait for U-Boot's next jump. Return its slot, or None if no slot verifies."""
        jump = r"lionpy: trying slot (\d)(?:(?!lionpy: |U-Boot 20).)*Starting kernel"
        slot = self.console.expect(f"{jump}|{NOTHING_VERIFIES}")[1]
        return slot and int(slot)

    def reset(self):
        ask_board(self.process.pid, "reset")

    def cut_power(self):
        """QEMU is killed outright, and has gone when this returns."""
        self.process.terminate()
        self.wait()
