"""Digests of what only an image can carry, so that a board can tell when it has changed."""

import hashlib
from collections.abc import Iterable, Mapping
from enum import IntFlag
from pathlib import Path

from pydantic import BaseModel

from lionpy.classes import find_classes
from lionpy.headers import Header
from lionpy.places import ROOT
from lionpy.system import schema
from lionpy.system.class_code import places_of
from lionpy.system.files import is_dropping
from lionpy.system.model import App, System
from lionpy.system.pull import Pull
from lionpy.system.sqlite import needs_sqlite
from lionpy.system.updates import RECEIVER

DIGEST_BYTES = Header("services/update/config.h").number("UPDATE_ID_BYTES")
# Keys that choose what goes into a bundle, or that only the emulator reads.
_NOT_IN_THE_IMAGE = {
    schema.App: {
        "source",
        "env",
        "gzip",
        "exclude",
        "dependencies",
        "native",
        "packages",
        "roots",
        "sqlite",
        "timezones",
    },
    schema.Network: {"forward"},
    schema.Disk: {"contents"},
    schema.Syslog: {"roots"},
    Pull: {"roots"},
    schema.Updates: {"key", "min_version"},
}
# fixed_digests has these from the checked system. The board is left out: one update suits many.
_TABLES_SEEN_TO = {
    "board",
    "card",  # Only a whole image has to agree with it, and that has a digest of its own.
    "apps",
    "shared",
    "channels",
    "services",
    "drivers",
    "transmit",
    "updates",
}
_ADDRESSES = ("ip", "gateway", "dns", "mac", "hostname")
_RUNTIME = ("runtime", "micropython-port", "modules", "third_party")


class Fixed(IntFlag):
    """In the order of their digests."""

    SETTINGS = 1
    NATIVE = 2
    ADDRESSES = 4  # Boards of one system have their own.
    RUNTIME = 8


def key_id(point: bytes) -> bytes:
    return hashlib.sha256(point).digest()[:DIGEST_BYTES]


def split_digests(fixed: bytes) -> list[bytes]:
    return [fixed[at : at + DIGEST_BYTES] for at in range(0, len(fixed), DIGEST_BYTES)]


def _digest(value: object) -> bytes:
    return hashlib.sha256(ascii(value).encode()).digest()[:DIGEST_BYTES]


def _plain(value: object) -> object:
    """Without defaults, so that neither writing one out nor a release with more keys changes it."""
    if isinstance(value, BaseModel):
        kinds = [kind for kind in _NOT_IN_THE_IMAGE if isinstance(value, kind)]
        left_out = {key for kind in kinds for key in _NOT_IN_THE_IMAGE[kind]}
        left_out |= set(_ADDRESSES if isinstance(value, schema.Network) else ())
        return [
            (name, own)
            for name, field in sorted(type(value).model_fields.items())
            if name not in left_out
            and (own := _plain(getattr(value, name))) != _plain(field.default)
        ]
    if isinstance(value, Mapping):
        return sorted((name, _plain(each)) for name, each in value.items())
    return [_plain(each) for each in value] if isinstance(value, list) else value


def _other_tables(file: schema.SystemFile) -> list[object]:
    """A table counts unless it is named above, so that one which is added later cannot escape."""
    tables = _plain(file)
    assert isinstance(tables, list)
    return [(name, table) for name, table in tables if name not in _TABLES_SEEN_TO]


def _contents(files: Mapping[str, Path | bytes]) -> list[tuple[str, bytes]]:
    """With either ending of lines, as checkouts differ in that."""
    found = [
        (name, source if isinstance(source, bytes) else source.read_bytes())
        for name, source in files.items()
        if isinstance(source, bytes) or source.is_file()
    ]
    return sorted(
        (name, hashlib.sha256(data.replace(b"\r\n", b"\n")).digest()) for name, data in found
    )


def _sources(folders: Iterable[Path], *endings: str) -> list[object]:
    return [
        _contents(
            {
                str(p.relative_to(top)): p
                for p in (top, *top.rglob("*"))
                if p.suffix in endings and not is_dropping(p)
            }
        )
        for top in folders
    ]


def _beyond_updates(app: App) -> list[object]:
    """What an update would carry for an app in Python. Nothing, of a released app in C."""
    settings = app.settings
    fixed: list[object] = [*sorted(settings.env.items())]
    if app.is_linux:  # What it is made from, which no release of lionpy changes.
        fixed += [app.package_hashes, sorted(set(settings.packages)), _contents(app.source_files)]
        fixed += [settings.exclude, settings.timezones]
    return fixed


def fixed_digests(system: System) -> bytes:
    assert system.updates and system.file
    updates = system.updates
    apps = sorted(system.own_apps, key=lambda app: app.name)
    tables = {app.name: app.settings for app in apps}, system.channels, system.services, updates
    settings = [_plain(list(tables)), system.transmit_policy]
    settings += [[app.name for app in apps if app.settings.roots]]
    settings += _other_tables(system.file)
    settings += [("sqlite", app.name) for app in apps if needs_sqlite(app)]
    native = [
        [_contents(app.shared_files[name]) for app in apps for name in sorted(app.settings.shared)],
        _sources((app.c_folder for app in apps if app.c_folder), ".c", ".h"),
        [app.roots for app in apps if isinstance(app.settings.roots, str)],
    ]
    beyond = {app.name: _beyond_updates(app) for app in apps if not app.is_python}
    native += [[name, *fixed] for name, fixed in beyond.items() if fixed]
    if updates.pull and isinstance(updates.pull.roots, str):
        native += [[app.roots for app in system.apps if app.name == RECEIVER]]
    devices = system.board.devices.values()
    own = [Path(place) for app in apps for place in app.settings.native]
    own += [device.source for device in devices if device.source and device.is_own]
    native += [_sources(own, ".c", ".h")]
    for each in find_classes(system.board.project).values():
        if each.is_own:  # Its module's Python is in the bundle.
            native += [_sources([each.folder], ".py"), _sources(places_of(each), ".c", ".h")]
    networks = [updates.network, *(app.settings.network for app in apps)]
    addresses = [str(getattr(each, key)) for each in networks if each for key in _ADDRESSES]
    runtime = _sources((ROOT / folder for folder in _RUNTIME), ".c", ".h", ".py", ".patch")
    # Released boards have these in no digest, and a board tolerates a difference only in this one.
    runtime += [(each.address, each.irq) for each in devices if each.is_own]
    return b"".join(map(_digest, (settings, native, addresses, runtime)))
