"""Packs an app's files for lib/bundle.c. docs/formats.md gives the layout."""

import os
import struct
from collections.abc import Mapping
from pathlib import Path

from lionpy.messages import UserError

VERSION = 1
_HEADER = struct.Struct("<4sIII")
_ENTRY = struct.Struct("<IHHIIQ")
_DATA_ALIGNMENT = 8


def _encode(name: str) -> bytes:
    try:
        return name.encode()
    except UnicodeEncodeError:
        raise UserError(f"the file name {os.fsencode(name)!r} is not UTF-8; rename it") from None


def _contents(files: Mapping[str, Path | bytes], name: str) -> tuple[bytes | None, int]:
    """The data, or None for a folder; and the time. A NAME.gz that we made has that of NAME."""
    source = files.get(name)
    dated = files.get(name.removesuffix(".gz")) if isinstance(source, bytes) else source
    modified_s = max(0, int(dated.stat().st_mtime)) if isinstance(dated, Path) else 0
    if isinstance(source, Path):
        return source.read_bytes() if source.is_file() else None, modified_s
    return source, modified_s


def pack_bundle(files: Mapping[str, Path | bytes]) -> bytes:
    names = sorted({"", *files}, key=_encode)
    table = bytearray()
    body = bytearray()
    body_start = _HEADER.size + len(names) * _ENTRY.size
    for name in names:
        data, modified_s = _contents(files, name)
        is_folder, data = data is None, data or b""
        path_offset = body_start + len(body)
        body += _encode(name)
        body += bytes(-len(body) % _DATA_ALIGNMENT)
        data_offset = body_start + len(body)
        body += data
        table += _ENTRY.pack(
            path_offset, len(_encode(name)), is_folder, data_offset, len(data), modified_s
        )
    return _HEADER.pack(b"LPYB", VERSION, body_start + len(body), len(names)) + table + body
