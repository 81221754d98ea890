"""The list of what is published. docs/reference/formats.md describes it."""

import hashlib
import re
from decimal import Decimal
from typing import NamedTuple

from lionpy.commands.deploy.update_file import HEADER, Kind, kind_of, title_of
from lionpy.commands.publish.options import parse_share
from lionpy.headers import Header
from lionpy.messages import UserError

INDEX = Header("apps/update-receiver/pull/index.h")
INDEX_NAME = INDEX.text("INDEX_NAME")
FIRST_LINE, LAST_LINE = INDEX.text("INDEX_FIRST_LINE"), INDEX.text("INDEX_LAST_LINE")
ALL = Decimal(100)


class Entry(NamedTuple):
    file: str
    share: Decimal  # in per cent
    header: bytes

    @classmethod
    def of(cls, update: bytes, share: Decimal) -> "Entry":
        """No two contents have one name, so no cache on the way can hold a stale one."""
        title = re.sub(r"[^A-Za-z0-9_]+", "-", str(title_of(update)).replace(" version ", "-"))
        name = f"{title}-{hashlib.sha256(update).hexdigest()[:8]}.update"
        return cls(name, share, update[: HEADER.size])

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.header)

    @property
    def name(self) -> str:
        """Of its app, or of the kind of board that an image is for."""
        return str(HEADER.unpack(self.header)["app"].partition(b"\0")[0].decode(errors="replace"))

    @property
    def version(self) -> int:
        return int(HEADER.unpack(self.header)["version"])

    def is_for_same(self, other: "Entry") -> bool:
        return self.kind != Kind.KEY and (self.kind, self.name) == (other.kind, other.name)

    def replaces(self, earlier: "Entry") -> bool:
        """Whether every board that is offered the earlier one would pass it over for this."""
        is_in_image = (earlier.kind, self.kind) == (Kind.APP, Kind.IMAGE)
        is_newer = self.is_for_same(earlier) or (is_in_image and self.version > earlier.version)
        return is_newer and self.share >= earlier.share

    def __str__(self) -> str:
        return f"{title_of(self.header)}: for {self.share.normalize():f}% of boards"


def without_replaced(entries: list[Entry]) -> list[Entry]:
    return [
        entry
        for number, entry in enumerate(entries, 1)
        if not any(later.replaces(entry) for later in entries[number:])
    ]


def format_index(entries: list[Entry]) -> bytes:
    if len(entries) > (most := INDEX.number("INDEX_ENTRIES_MAX")):
        raise UserError(f"a board reads at most {most} updates; raise the staged ones to 100%")
    lines = [f"update {e.file} {e.share.normalize():f}% {e.header.hex()}" for e in entries]
    return "".join(f"{line}\n" for line in (FIRST_LINE, *lines, LAST_LINE)).encode()


def _parse_entry(words: list[str]) -> Entry:
    file, share, header = words[:3]
    entry = Entry(file, parse_share(share), bytes.fromhex(header))
    is_whole = len(entry.header) == HEADER.size and entry.kind
    if not is_whole or not re.fullmatch(r"[\w-][\w.-]*", file, re.ASCII):
        raise ValueError(file)
    return entry


def parse_index(data: bytes) -> list[Entry]:
    """Raise ValueError unless it is one."""
    lines = [line.strip() for line in data.decode("utf-8-sig").split("\n")]
    if lines[0] != FIRST_LINE:
        raise ValueError(lines[0])
    rows = [line.split() for line in lines[1 : lines.index(LAST_LINE)]]
    return [_parse_entry(row[1:]) for row in rows if row[:1] == ["update"]]
