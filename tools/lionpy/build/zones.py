"""Puts the time zones that an app needs in its bundle. docs/reference/formats.md has the layout."""

import fnmatch
import functools
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from lionpy.build.third_party import source
from lionpy.headers import Header
from lionpy.system.model import App, System
from lionpy.system.problems import Place, Problem, nearest

ZONES = Header("modules/zoneinfo/lions_zones.c").text("ZONES_ENTRY")
LOCAL_TIME = Header("micropython-port/builtin/calendar.c").text("LOCAL_TIME_ENTRY")


@functools.cache
def zone_names() -> list[str]:
    return (source("tzdata") / "zones").read_text().split()


def zone_file(name: str) -> Path:
    return source("tzdata") / "zoneinfo" / name


def pack_zones(names: Iterable[str]) -> bytes:
    """Many names are links to another, and share its data."""
    index, data = "\n", bytearray()
    offsets: dict[bytes, int] = {}
    for name in sorted(set(names)):
        zone = zone_file(name).read_bytes()
        if zone not in offsets:
            offsets[zone] = len(data)
            data += zone
        index += f"{name}\t{offsets[zone]} {len(zone)}\n"
    return len(index).to_bytes(4, "little") + index.encode() + data


def _may_use_zones(app: App) -> bool:
    """For a script, which has no file to name its zones in. At a prompt, anything may be typed."""
    code = (file for name, file in app.files.items() if name.endswith((".py", ".mpy")))
    texts = (file.read_bytes() for file in code if isinstance(file, Path) and file.is_file())
    return app.settings.console or any(re.search(rb"zoneinfo|tzset", text) for text in texts)


def _unknown(place: Place, name: str) -> Problem:
    by_lower_case = {each.lower(): each for each in zone_names()}
    by_lower_case |= {each.lower().rpartition("/")[2]: each for each in zone_names()}
    close = re.fullmatch(r'did you mean "(.*)"\?', nearest(name, by_lower_case))
    fix = f'did you mean "{by_lower_case[close[1]]}"?' if close else None
    return Problem(place, f'no time zone is "{name}"', fix or 'write "Europe/Paris" or "Europe/*"')


def _wanted(app: App, system: System) -> list[str]:
    patterns = app.settings.timezones
    if patterns is True or (system.is_script and _may_use_zones(app)):
        return zone_names()
    names = []
    for index, pattern in enumerate(patterns or []):
        if not (found := fnmatch.filter(zone_names(), pattern)):
            raise system.refusal(_unknown(("apps", app.name, "timezones", index), pattern))
        names += found
    return names


def _local_zone(app: App) -> list[str]:
    """Any other TZ is for the board to judge: a program may give it a meaning of its own."""
    name = app.settings.env.get("TZ", "").removeprefix(":")
    return [name] if name not in ("", "UTC") and name in zone_names() else []


def wanted_zones(app: App, system: System) -> list[str]:
    return _wanted(app, system) + _local_zone(app)


def with_zones(app: App, system: System) -> App:
    if not app.is_python:
        return app
    entries = {}
    if names := wanted_zones(app, system):
        entries[ZONES] = pack_zones(names)
    if "TZ" in app.settings.env or app.settings.env_file:
        entries[LOCAL_TIME] = b""
    return replace(app, files={**app.files, **entries}) if entries else app
