"""IPv4 addresses that outlast a power cut, in the `address_file` that the system file names.

addresses.set("192.168.1.50/24", gateway="192.168.1.1")
addresses.set("192.168.1.51/24", of="updates")
"""

import errno
import json

import _lions_addresses
from _settings_file import TOP, read_tables

from lions._saving import save


def _locate(of: str | None) -> tuple[str, str]:
    """The file, and the table in it."""
    path, granted = _lions_addresses.grant()
    if (of or TOP) in granted:
        return path, of or TOP
    if of:
        raise OSError(errno.EPERM, f"set_addresses in system.toml does not name {of!r}")
    raise OSError(errno.ENETDOWN, "this app has no network of its own")


def _text(tables: dict[str, dict[str, str]]) -> bytes:
    lines = []
    for table, values in sorted(tables.items()):
        lines += [f"\n[{table}]\n"] if table and values else []
        lines += [f"{key} = {json.dumps(value)}\n" for key, value in values.items()]
    return "".join(lines).encode()


def _replace(of: str | None, values: dict[str, str]) -> None:
    path, table = _locate(of)
    text = _text(read_tables(path, top_only=False) | {table: values})
    _lions_addresses.check(text)
    save(path, text)
    _lions_addresses.use(text, table == TOP)


def set(
    ip: str, *, gateway: str | None = None, dns: str | None = None, of: str | None = None
) -> None:
    """Save the addresses, and then use them. They are written as in `network` of a system file.

    `of` is "updates", "operator" or "journal", for a built-in app that `set_addresses` names.
    """
    others = {"gateway": gateway, "dns": dns}
    _replace(of, {"ip": str(ip)} | {key: str(value) for key, value in others.items() if value})


def kept(*, of: str | None = None) -> dict[str, str] | None:
    """Return what is saved, by the names of `set`'s arguments, or None if nothing is."""
    path, table = _locate(of)
    return read_tables(path, top_only=False).get(table) or None


def forget(*, of: str | None = None) -> None:
    """Go back to the addresses of the system file, now and at each later start."""
    _replace(of, {})
