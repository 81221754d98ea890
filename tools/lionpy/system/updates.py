"""The keys of [updates], which turns `lionpy deploy` on."""

import base64
import re
from typing import Annotated

from pydantic import Field, PlainValidator

from lionpy.system import values
from lionpy.system.pull import RECEIVER_HEADER, Pull
from lionpy.system.table import Table, size
from lionpy.system.values import KIB, MIB

PORT = RECEIVER_HEADER.number("PORT")
UPDATER = "updater"
RECEIVER = "update_receiver"
VERSION_MAX = 2**62 - 1  # so that it is a small integer on the board
_P256_START = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE"

Name = Annotated[str, PlainValidator(values.parse_name)]
SlotSize = Annotated[int, size(64 * KIB, 64 * MIB)]


def parse_public_key(text: object) -> bytes:
    """From the text inside a PEM public key on P-256, to the point's x and y."""
    if not re.fullmatch(f"{_P256_START}[A-Za-z0-9+/]{{86}}==", str(text)):
        raise ValueError("is not a public key", "remove this line, and run `lionpy keygen FOLDER`")
    return base64.b64decode(str(text))[-64:]


def _parse_partition(value: object) -> int | str:
    if value == "auto":
        raise ValueError("could be any partition", 'write its number, or "whole"')
    return values.parse_partition(value)


class UpdateDisk(Table):
    device: int = 1
    """Which of the board's disks, from 1."""
    partition: Annotated[int | str, PlainValidator(_parse_partition)] = "whole"
    """A number from 1 to 128, or "whole", the default."""


class UpdateSettings(Table):
    system: Name
    """The system's name. A board refuses an update that was signed for another."""
    key: Annotated[bytes, PlainValidator(parse_public_key)]
    """The public key that updates are checked against."""
    apps: list[Name] | None = None
    """The apps that can be updated. The default is every app in Python."""
    disk: UpdateDisk = UpdateDisk()
    """Where the updater keeps its slots. No app may have these blocks."""
    size: SlotSize = 4 * MIB
    """The largest bundle of an app, from "64KiB" to "64MiB". The default is "4MiB"."""
    timeout: Annotated[int, Field(ge=1, le=3600)] = 30
    """Seconds that a new version has to come up, before it is rolled back."""
    settle: Annotated[int, Field(ge=0, le=3600)] = 2
    """Seconds for which a new version must then keep running."""
    crash_limit: Annotated[int, Field(ge=0, le=1000)] = 0
    """After this many crashes in a row, a kept version is rolled back. The default, 0, is never."""
    crash_window: Annotated[int, Field(ge=1, le=604_800)] = 600
    """Crashes are in a row if they are at most this many seconds apart."""
    min_version: Annotated[int, Field(ge=1, le=VERSION_MAX)] = 1
    """Updates of a lower version are refused."""
    listen: bool = True
    """With false, the board opens no port for `lionpy deploy`."""
    pull: Pull | None = None
    """Has the board poll an HTTPS server for what `lionpy publish` wrote."""
