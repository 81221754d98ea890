"""The names that a board sends, and the output of its REPL, as a terminal may be shown them."""

import codecs
import re

from lionpy.foreign_text import printable

# What the REPL's line editor needs, and colours: moves of the cursor, and erasing.
_EDITING = re.compile(r"(\x1b\[[0-9;]{0,24}[A-DGHJKm]|[\a\b\r\n])")
_UNFINISHED = re.compile(r"\x1b(\[[0-9;]{0,24})?\Z")


def name_in(field: bytes) -> str:
    """From a field that is padded with zeros."""
    return printable(field.partition(b"\0")[0].decode(errors="backslashreplace"))


class ScreenFilter:
    """For a REPL's output. It may move the cursor, but cannot set the clipboard or get a reply."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._held = ""

    def __call__(self, data: bytes) -> bytes:
        text = self._held + self._decoder.decode(data)
        unfinished = _UNFINISHED.search(text)
        self._held = unfinished[0] if unfinished else ""
        pieces = _EDITING.split(text.removesuffix(self._held))
        pieces[::2] = map(printable, pieces[::2])
        return "".join(pieces).encode()
