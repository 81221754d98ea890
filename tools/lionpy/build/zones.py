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

_NAME = r"(?:[A-Za-z]{3,}|<[A-Za-z0-9+-]{3,}>)"
_MINUTES = r"(?::[0-5]\d){0,2}"
_OFFSET = rf"[+-]?(?:2[0-4]|[01]?\d){_MINUTES}"
_DAY = r"(?:36[0-5]|3[0-5]\d|[12]\d\d|[1-9]\d?)"
_DATE = rf"(?:M(?:1[0-2]|0?[1-9])\.[1-5]\.[0-6]|J?{_DAY}|0)"
_CHANGE = rf",{_DATE}(?:/[+-]?(?:16[0-7]|1[0-5]\d|\d\d?){_MINUTES})?"
_POSIX_RULE = rf"{_NAME}{_OFFSET}(?:{_NAME}(?:{_OFFSET})?(?:{_CHANGE}{_CHANGE})?)?"


@functools.cache
def zone_names() -> list[str]:
    return (source("tzdata") / "zones").read_text().split()


def zone_file(name: str) -> Path:
    return source("tzdata") / "zoneinfo" / name


def is_posix_rule(text: str) -> bool:
    return re.fullmatch(_POSIX_RULE, text) is not None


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


def _unknown(place: Place, what: str, name: str, example: str) -> Problem:
    by_lower_case = {each.lower(): each for each in zone_names()}
    by_lower_case |= {each.lower().rpartition("/")[2]: each for each in zone_names()}
    close = re.fullmatch(r'did you mean "(.*)"\?', nearest(name, by_lower_case))
    fix = f'did you mean "{by_lower_case[close[1]]}"?' if close else f"write {example}"
    return Problem(place, what, fix)


def _wanted(app: App, system: System) -> list[str]:
    patterns = app.settings.timezones
    if patterns is True or (system.is_script and _may_use_zones(app)):
        return zone_names()
    names = []
    for index, pattern in enumerate(patterns or []):
        if not (found := fnmatch.filter(zone_names(), pattern)):
            place, what = ("apps", app.name, "timezones", index), f'no time zone is "{pattern}"'
            raise system.refusal(_unknown(place, what, pattern, '"Europe/Paris" or "Europe/*"'))
        names += found
    return names


def _local_zone(app: App, system: System) -> list[str]:
    name = app.settings.env.get("TZ", "").removeprefix(":")
    if name in ("", "UTC") or name.startswith("/"):
        return []
    if name in zone_names():
        return [name]
    if is_posix_rule(name):
        return []
    what = f'TZ is "{name}", which is neither a time zone nor a POSIX rule'
    example = '"Europe/Paris" or "CET-1CEST,M3.5.0,M10.5.0/3"'
    raise system.refusal(_unknown(("apps", app.name, "env", "TZ"), what, name, example))


def with_zones(app: App, system: System) -> App:
    if app.c_folder:
        return app
    entries = {}
    if names := _wanted(app, system) + _local_zone(app, system):
        entries[ZONES] = pack_zones(names)
    if "TZ" in app.settings.env or app.settings.env_file:
        entries[LOCAL_TIME] = b""
    return replace(app, files={**app.files, **entries}) if entries else app
