"""The keys of [card], and what a system that is built for a card knows of that card."""

import base64
import re
from typing import Annotated, NamedTuple

from pydantic import Field, PlainValidator

from lionpy.system.table import Table, size
from lionpy.system.values import GIB, MIB

# High, to leave the usual numbers to apps; U-Boot's standard boot looks no further than 30.
BOOT_PARTITION = 28
IMAGES_PARTITION = 29
SLOT_BYTES_MAX = 64 * MIB  # the most that U-Boot's bootm loads
BOOT_KEY_BITS = 3072
BOOT_KEY_FORM = "MIIBojANBgkqhkiG9w0BAQEFAAOCAY8AMIIBigKCAYEA[A-Za-z0-9+/]{512}AgMBAAE="
NUMBER_FORM = "[1-9][0-9]?|1[01][0-9]|12[0-8]"


def _parse_boot_key(text: object) -> bytes:
    """From the text inside a PEM public key, to its DER."""
    if not re.fullmatch(BOOT_KEY_FORM, str(text)):
        fix = "remove it, and run `lionpy keygen FOLDER --boot-only`"
        raise ValueError("is not a public key for booting", fix)
    return base64.b64decode(str(text))


def _parse_number(text: object) -> int:
    if not re.fullmatch(NUMBER_FORM, str(text)):
        raise ValueError("is not a partition's number", 'write one from 1 to 128: 1 = "64MiB"')
    return int(str(text))


class CardSettings(Table):
    boot_key: Annotated[bytes | None, PlainValidator(_parse_boot_key)] = None
    """The public RSA key that U-Boot checks images against. `lionpy keygen` writes it."""
    slot: Annotated[int, size(1 * MIB, SLOT_BYTES_MAX)] = 32 * MIB
    """The size of each of the two slots for images, up to "64MiB". The default is "32MiB"."""
    tries: Annotated[int, Field(ge=1, le=9)] = 1
    """How many boots a new image has in which to be kept."""
    partitions: dict[
        Annotated[int, PlainValidator(_parse_number)], Annotated[int, size(1 * MIB, 1024 * GIB)]
    ] = {}
    """Sizes of the partitions of disk 1, by number. One that nothing uses is kept spare."""
    u_boot: str | None = None
    """The board's U-Boot, relative to this file, for a board that loads it from the card."""
    shared_keys: list[str] = []
    """Patterns of private keys' files that every board may have a copy of."""


class CardLayout(NamedTuple):
    slot_bytes: int
    tries: int
    partitions: dict[int, int]  # the size of each but the card's own two, by number
    placed: dict[str, int]  # the number for each owner's "auto" or "whole"
    digest: bytes  # of all that a later image must agree with
