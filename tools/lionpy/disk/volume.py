"""A file system's place: a whole image, or one partition of it."""

from pathlib import Path
from typing import NamedTuple

from lionpy.disk.partition_table import Partition, Purpose, read_table
from lionpy.foreign_text import printable
from lionpy.messages import UserError
from lionpy.system.journal import KEEPER
from lionpy.system.operators import AGENT
from lionpy.system.updates import UPDATER

BLANK, RAW = "blank", "raw"
_OWN_NAMES = {UPDATER, KEEPER, AGENT, "lionpy-boot", "lionpy-images", "lionpy-unused"}
_PROBE_BYTES = 8192  # Both of littlefs's superblocks lie in them.


class Volume(NamedTuple):
    image: Path
    start: int
    size: int
    number: int | None = None  # of its partition

    def __str__(self) -> str:
        return f"partition {self.number} of {self.image}" if self.number else str(self.image)

    def head(self) -> bytes:
        with self.image.open("rb") as file:
            file.seek(self.start)
            return file.read(min(_PROBE_BYTES, self.size))

    @property
    def kind(self) -> str:
        """Of its file system; or BLANK, or RAW."""
        head = self.head()
        if b"FAT" in (head[54:57], head[82:85]):
            return "fat"
        if head[3:11] == b"EXFAT   ":
            return "exfat"
        if b"littlefs" in (head[8:16], head[520:528], head[4104:4112]):
            return "littlefs"
        return RAW if head.strip(b"\0") and head.strip(b"\xff") else BLANK


def whole(image: Path) -> Volume:
    with image.open("rb") as file:
        return Volume(image, 0, file.seek(0, 2))


def partitions_of(image: Path) -> list[Partition] | None:
    with image.open("rb") as file:
        return read_table(file)


def volume_of(image: Path, partition: Partition) -> Volume:
    if partition.bytes <= 0 or partition.start + partition.bytes > whole(image).size:
        raise UserError(f"partition {partition.number} lies beyond the end of {image}")
    return Volume(image, partition.start, partition.bytes, partition.number)


def _choices(partitions: list[Partition]) -> str:
    named = (f"{p.number} ({printable(p.name)})".removesuffix(" ()") for p in partitions)
    return ", ".join(named) or "none"


def _likeliest(image: Path, partitions: list[Partition], *, to_change: bool) -> list[Partition]:
    for purpose in (Purpose.DATA, Purpose.OTHER, *([] if to_change else [Purpose.BOOTING])):
        found = [each for each in partitions if each.purpose is purpose]
        if purpose is not Purpose.DATA:
            found = [each for each in found if volume_of(image, each).kind not in (BLANK, RAW)]
        if found:
            return found
    raise UserError(f"{image} has no partition for files; `lionpy disk partitions` lists them")


def find_volume(image: Path, wanted: str | None, *, to_change: bool = False) -> Volume:
    """`wanted` is a partition's number or name. With none, take what a board's "auto" would."""
    partitions = partitions_of(image)
    if partitions is None:
        if wanted:
            raise UserError(f"{image} has no partition table; leave --partition out")
        return whole(image)
    users = [each for each in partitions if each.name not in _OWN_NAMES]
    if wanted:
        found = [each for each in partitions if wanted == str(each.number)]
        found = found or [each for each in partitions if wanted == each.name]
        if not found:
            raise UserError(f'{image} has no partition "{wanted}"; it has {_choices(partitions)}')
    else:
        found = _likeliest(image, users if to_change else partitions, to_change=to_change)
    if to_change and found[0] not in users:
        what = f"partition {_choices(found[:1])} of {image} is lionpy's own, and must not be edited"
        raise UserError(f"{what}; those for your files are: {_choices(users)}")
    if len(found) > 1 and (wanted or to_change):  # A secret must not go to the wrong app.
        raise UserError(f"give --partition one of these numbers: {_choices(found)}")
    chosen = found[0]
    for other in partitions if to_change else ():
        ends = [each.start + each.bytes for each in (chosen, other)]
        if other is not chosen and max(chosen.start, other.start) < min(ends):
            raise UserError(f"partitions {chosen.number} and {other.number} of {image} overlap")
    return volume_of(image, chosen)
