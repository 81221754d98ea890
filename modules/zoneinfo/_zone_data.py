"""The time zones that the app carries, as files in the TZif format."""

import io
import struct

from _lions_zones import zones

ADVICE = 'an app carries only the zones that "timezones" and TZ name in its system.toml'
_LENGTH_BYTES = 4


def _index() -> bytes:
    """A line for each zone, with its name, its offset and its size. A newline comes first."""
    data = zones()
    length = int.from_bytes(data[:_LENGTH_BYTES], "little")
    return bytes(data[_LENGTH_BYTES : _LENGTH_BYTES + length])


def of_rule(rule: str) -> io.BytesIO:
    """A zone with no history, in which a POSIX rule always holds."""
    block = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0"
    return io.BytesIO(block + block + f"\n{rule}\n".encode())


def find(key: str) -> io.BytesIO | None:
    index, name = _index(), f"\n{key}\t".encode()
    start = index.find(name)
    if start < 0 or "\t" in key:
        return of_rule("UTC0") if key in ("UTC", "Etc/UTC") else None
    start += len(name)
    offset, size = map(int, index[start : index.index(b"\n", start)].split())
    offset += _LENGTH_BYTES + len(index)
    return io.BytesIO(bytes(zones()[offset : offset + size]))


def names() -> set[str]:
    return {"UTC", *(line.partition("\t")[0] for line in _index().decode().split("\n") if line)}
