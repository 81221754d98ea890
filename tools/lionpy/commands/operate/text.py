"""Makes what a board says safe for a terminal, which would obey its escape sequences."""

import codecs
import re
import unicodedata

# Controls, and whatever can reorder, hide or break the text around it.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"  # which some scripts and emoji are spelt with
# What the REPL's line editor needs, and colours: moves of the cursor, and erasing.
_EDITING = re.compile(r"(\x1b\[[0-9;]{0,24}[A-DGHJKm]|[\a\b\r\n])")
_UNFINISHED = re.compile(r"\x1b(\[[0-9;]{0,24})?\Z")


def _shown(character: str) -> str:
    if unicodedata.category(character) in _UNSAFE_CATEGORIES and character not in f"\t{_JOINERS}":
        return character.encode("unicode_escape").decode()
    return character


def printable(text: str) -> str:
    """On one line, with each control character written as Python would write it."""
    return text if text.isprintable() else "".join(map(_shown, text))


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
