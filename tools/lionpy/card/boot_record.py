"""The record that says which slot boots: see services/update/boot_record.h."""

import zlib
from typing import Any

from lionpy.headers import Header

HEADER = Header("services/update/boot_record.h")
RECORD = HEADER.structure("boot_record_t")
STATES = HEADER.enum("boot_state_t", "BOOT_STATE_")
MAGIC = HEADER.number("BOOT_RECORD_MAGIC")
FORMAT = HEADER.number("BOOT_RECORD_FORMAT")
SPACING_BYTES = HEADER.number("BOOT_RECORD_SPACING_BYTES")
SLOTS_OFFSET_BYTES = HEADER.number("BOOT_SLOTS_OFFSET_BYTES")


def pack_record(**fields: Any) -> bytes:
    checked = RECORD.pack({"magic": MAGIC, "format": FORMAT} | fields)[: RECORD.offset("crc")]
    return checked + zlib.crc32(checked).to_bytes(4)
