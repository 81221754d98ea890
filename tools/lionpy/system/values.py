"""The values that are written as text, in system files and on the command line."""

import ipaddress
import re
from typing import NamedTuple

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB
_UNITS = {"GiB": GIB, "MiB": MIB, "KiB": KIB, "B": 1}


def format_size(size: int) -> str:
    fitting = (f"{size // unit}{name}" for name, unit in _UNITS.items() if size % unit == 0)
    return next(fitting) if size else "0B"


def parse_size(text: object, least: int, most: int) -> int:
    if type(text) is int:
        size = text
    elif match := re.fullmatch(r"([0-9]{1,12}) ?([KMG]iB|B)", str(text)):
        size = int(match[1]) * _UNITS[match[2]]
    else:
        near = re.fullmatch(r"([0-9]+) ?([KMG])I?B?", str(text).upper())
        example = f"{near[1]}{near[2]}iB" if near else "16MiB"
        raise ValueError("is not a size", f'write a whole number of KiB, MiB or GiB: "{example}"')
    if not least <= size <= most:
        limits = f'"{format_size(least)}" to "{format_size(most)}"'
        raise ValueError("is out of range", f"choose a size from {limits}")
    return size


class Forward(NamedTuple):
    protocol: str
    host_address: str
    host_port: int  # 0 for any that is free
    guest_port: int


def parse_forward(text: object) -> Forward:
    match = re.fullmatch(r"(?:([0-9.]+):)?([0-9]{1,9}):([0-9]{1,9})(?:/(tcp|udp))?", str(text))
    if not match:
        fix = 'write [ADDRESS:]HOST:GUEST[/udp], such as "8080:80"'
        raise ValueError("is not a port forward", fix)
    if int(match[2]) > 0xFFFF or not 0 < int(match[3]) <= 0xFFFF:
        raise ValueError("has a port out of range", "use ports from 1 to 65535")
    address = parse_address(match[1] or "127.0.0.1")
    return Forward(match[4] or "tcp", str(address), int(match[2]), int(match[3]))


def parse_address(text: object) -> ipaddress.IPv4Address:
    try:
        return ipaddress.IPv4Address(str(text))
    except ValueError:
        raise ValueError("is not an IPv4 address", 'write one such as "10.0.2.2"') from None


def parse_interface(text: object) -> ipaddress.IPv4Interface | None:
    """Return None for DHCP. An address with no prefix has one of 24 bits."""
    if text == "dhcp":
        return None
    fix = 'write "dhcp", or a host\'s address with its prefix, such as "10.0.2.50/24"'
    try:
        interface = ipaddress.IPv4Interface(str(text) if "/" in str(text) else f"{text}/24")
    except ValueError:
        raise ValueError("is not an IPv4 address", fix) from None
    network = interface.network
    if interface.ip in (network[0], network[-1]) or interface.is_multicast or interface.is_loopback:
        raise ValueError("is not an address that a host can have", fix)
    return interface


def parse_mac(text: object) -> bytes:
    fix = 'write one such as "02:00:00:00:00:01"'
    if not re.fullmatch(r"[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}", str(text)):
        raise ValueError("is not a MAC address", fix)
    mac = bytes.fromhex(str(text).replace(":", ""))
    if mac[0] & 1 or not any(mac):
        raise ValueError("is not the address of a single interface", fix)
    return mac


def parse_name(text: object) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", str(text)):
        raise ValueError("is not a valid name", "use 1 to 32 ASCII letters, digits, - and _")
    return str(text)


def parse_mount_point(text: object) -> str:
    path = str(text).rstrip("/") or str(text)
    names = path.split("/")[1:]
    if not path.startswith("/") or (path != "/" and {"", ".", ".."} & set(names)) or "\0" in path:
        raise ValueError("is not a place to mount", 'write a path from the root, such as "/data"')
    if len(path.encode()) > 63:
        raise ValueError("is too long", "keep it to 63 bytes")
    return path


def parse_partition(value: object) -> int | str:
    if value in ("auto", "whole") or (type(value) is int and 1 <= value <= 128):
        return value
    raise ValueError("is not a partition", 'write a number from 1 to 128, "auto" or "whole"')


def parse_nfs_url(text: object) -> str:
    option = r"(version=[34]|(nfsport|mountport|uid|gid)=[0-9]{1,10})"
    pattern = rf"nfs://[A-Za-z0-9.-]{{2,}}(:[0-9]{{1,5}})?/[^?\0]*(\?{option}(&{option})*)?"
    if not re.fullmatch(pattern, str(text)) or len(str(text).encode()) > 500:
        fix = "write nfs://HOST[:PORT]/EXPORT; after a ? may come version, mountport, uid and gid"
        raise ValueError("is not an NFS address", fix)
    return str(text)
