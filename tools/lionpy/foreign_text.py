"""Makes text from a board or a disk safe for a terminal, which would obey its escape sequences."""

import unicodedata

# Controls, and whatever can reorder, hide or break the text around it.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"  # which some scripts and emoji are spelt with


def _shown(character: str) -> str:
    if unicodedata.category(character) in _UNSAFE_CATEGORIES and character not in f"\t{_JOINERS}":
        return character.encode("unicode_escape").decode()
    return character


def printable(text: str) -> str:
    """On one line, with each control character written as Python would write it."""
    return text if text.isprintable() else "".join(map(_shown, text))
