"""The keys of [journal], but for those that schema.py must add: the syslog client's network."""

import re
from typing import Annotated, NamedTuple

from pydantic import Field, PlainValidator

from lionpy.system import values
from lionpy.system.roots import parse_roots
from lionpy.system.table import Table, size
from lionpy.system.values import KIB, MIB

KEEPER = "journal_keeper"
SYSLOG = "journal_syslog"
_PORTS = {"udp": 514, "tcp": 514, "tls": 6514}

RingSize = Annotated[int, size(8 * KIB, 4 * MIB)]


class Server(NamedTuple):
    transport: str
    host: str
    port: int


def _parse_server(text: object) -> Server:
    host = r"[A-Za-z0-9](?:[A-Za-z0-9.-]{0,251}[A-Za-z0-9])?"
    match = re.fullmatch(rf"(udp|tcp|tls)://({host})(?::([0-9]{{1,5}}))?/?", str(text))
    port = int(match[3] or _PORTS[match[1]]) if match else 0
    if not match or not 1 <= port <= 65535:
        fix = 'write udp://, tcp:// or tls://, and then HOST[:PORT], as in "tcp://logs.lan:514"'
        raise ValueError("is not the address of a syslog server", fix)
    return Server(match[1], match[2], port)


class JournalDisk(Table):
    device: int = 1
    """Which of the board's disks, from 1."""
    partition: Annotated[int | str, PlainValidator(values.parse_partition)] = "auto"
    """A number from 1 to 128; "whole" for the entire disk; or "auto", the default."""


class SyslogSettings(Table):
    server: Annotated[Server, PlainValidator(_parse_server)]
    """Where to send the entries: udp://, tcp:// or tls://, and then HOST[:PORT]."""
    roots: Annotated[bool | str, PlainValidator(parse_roots)] = True
    """For tls://, the certificates to trust: true for this machine's, or a file."""


class JournalSettings(Table):
    size: RingSize = 64 * KIB
    """How much of each app's output is kept, from "8KiB" to "4MiB". The default is "64KiB"."""
    disk: JournalDisk | None = None
    """A partition that keeps the journal through a power cut. No app may have these blocks."""
    interval: Annotated[int, Field(ge=1, le=86400)] = 10
    """Seconds for which output may wait before it is written to that disk."""
