"""Packs an app's files for lib/bundle.c. docs/formats.md gives the layout."""

import os
import struct

from lionpy.messages import UserError
from lionpy.system.model import Files

VERSION = 1
_HEADER = struct.Struct("<4sIII")
_ENTRY = struct.Struct("<IHHIIQ")
_DATA_ALIGNMENT = 8


def _encode(name: str) -> bytes:
    try:
        return name.encode()
    except UnicodeEncodeError:
        raise UserError(f"the file name {os.fsencode(name)!r} is not UTF-8; rename it") from None


def pack_bundle(files: Files) -> bytes:
    names = sorted({"", *files}, key=_encode)
    table = bytearray()
    body = bytearray()
    body_start = _HEADER.size + len(names) * _ENTRY.size
    for name in names:
        path = files.get(name)
        is_file = path is not None and path.is_file()
        data = path.read_bytes() if path and is_file else b""
        modified_s = max(0, int(path.stat().st_mtime)) if path else 0
        path_offset = body_start + len(body)
        body += _encode(name)
        body += bytes(-len(body) % _DATA_ALIGNMENT)
        data_offset = body_start + len(body)
        body += data
        table += _ENTRY.pack(
            path_offset, len(_encode(name)), not is_file, data_offset, len(data), modified_s
        )
    return _HEADER.pack(b"LPYB", VERSION, body_start + len(body), len(names)) + table + body
