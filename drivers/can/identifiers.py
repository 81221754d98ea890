"""Identifiers and frames as text, in the syntax of Linux's cansend."""

import re
import struct
from typing import NamedTuple, Self

from lionpy.headers import Header

HEADER = Header("lib/can_link.h")
EXTENDED, REMOTE = HEADER.number("CAN_EXTENDED"), HEADER.number("CAN_REMOTE")
STANDARD_MAX = HEADER.number("CAN_STANDARD_ID_MAX")
EXTENDED_MAX = HEADER.number("CAN_EXTENDED_ID_MAX")

ID_PATTERN = "(?:0[xX])?(?:[0-9a-fA-F]{8}|[0-9a-fA-F]{1,3})"
RULE_PATTERN = f"all|standard|extended|{ID_PATTERN}(?:[-/]{ID_PATTERN})?"
SOCKETCAN_FRAME = struct.Struct("=IB3x8s")
_DIGITS = "write up to 7FF for a standard one, or 8 digits up to 1FFFFFFF for an extended one"


class Rule(NamedTuple):
    """A can_rule_t."""

    first: int
    last: int
    mask: int = EXTENDED | EXTENDED_MAX


NAMED_RULES = {
    "all": Rule(0, 0, 0),
    "standard": Rule(0, 0, EXTENDED),
    "extended": Rule(EXTENDED, EXTENDED, EXTENDED),
}


def _parse_id(text: str) -> int:
    digits = text.lower().removeprefix("0x")
    is_extended = len(digits) == 8
    if int(digits, 16) > (EXTENDED_MAX if is_extended else STANDARD_MAX):
        raise ValueError("has an identifier that is too large", _DIGITS)
    return int(digits, 16) | (EXTENDED if is_extended else 0)


def parse_rule(value: object) -> Rule:
    if type(value) is int and 0 <= value <= EXTENDED_MAX:
        word = value | (EXTENDED if value > STANDARD_MAX else 0)
        return Rule(word, word)
    if not isinstance(value, str) or not re.fullmatch(RULE_PATTERN, value):
        fix = (
            'write 0x123, a range "100-1FF", a mask "100/700" or "all"; extended ones have 8 digits'
        )
        raise ValueError("names no CAN identifiers", fix)
    if value in NAMED_RULES:
        return NAMED_RULES[value]
    words = [_parse_id(part) for part in re.split("[-/]", value)]
    first, second = words[0], words[-1]
    if (first ^ second) & EXTENDED:
        raise ValueError(
            "is half standard and half extended", "give both halves 8 digits, or neither"
        )
    if "/" in value:
        mask = second | EXTENDED
        return Rule(first & mask, first & mask, mask)
    if first > second:
        raise ValueError("is an empty range", "put the lower identifier first")
    return Rule(first, second)


class Frame(NamedTuple):
    id: int  # with the bits EXTENDED and REMOTE
    data: bytes  # A remote frame's tells only its length.

    @classmethod
    def parse(cls, text: str) -> Self:
        body = r"[rR]([0-8])?|((?:\.?[0-9a-fA-F]{2}){0,8})"
        if not (found := re.fullmatch(f"({ID_PATTERN})#(?:{body})", text)):
            fix = (
                "write ID#DATA with up to 8 bytes, such as 123#DEADBEEF, or ID#R for a remote frame"
            )
            raise ValueError("is not a classic CAN frame", fix)
        if found[3] is None:
            return cls(_parse_id(found[1]) | REMOTE, bytes(int(found[2] or 0)))
        return cls(_parse_id(found[1]), bytes.fromhex(found[3].replace(".", "")))

    def __str__(self) -> str:
        name = f"{self.id & EXTENDED_MAX:0{8 if self.id & EXTENDED else 3}X}"
        return (
            f"{name}#R{len(self.data) or ''}"
            if self.id & REMOTE
            else f"{name}#{self.data.hex().upper()}"
        )

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        word, length, data = SOCKETCAN_FRAME.unpack(packed)
        return cls(word, data[:length])

    def pack(self) -> bytes:
        return SOCKETCAN_FRAME.pack(self.id, len(self.data), self.data)
