"""An ELF file for Linux, once it has been rewritten and given its addresses."""

from pathlib import Path
from typing import NamedTuple


class Pages(NamedTuple):
    addresses: range
    contents: bytes | None  # None if they are writable: the loader fills those at every start
    executable: bool = False


class PlacedFile(NamedTuple):
    path: str  # on the board
    origin: Path  # the file as it was, on the host
    bias: int  # what is added to the file's own addresses
    pages: tuple[Pages, ...]  # in the order of their addresses
    stand_in: bytes  # what the board has at its path

    @property
    def span(self) -> range:
        return range(self.pages[0].addresses.start, self.pages[-1].addresses.stop)

    def instruction_at(self, address: int) -> int | None:
        for addresses, contents, executable in self.pages:
            if executable and contents and address in addresses:
                at = address - addresses.start
                return int.from_bytes(contents[at : at + 4], "little")
        return None
