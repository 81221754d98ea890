"""Local time by TZ, as glibc has it. The zones and their rules are read by CPython's zoneinfo."""

import os
import sys
import time
from bisect import bisect_right

from _lions_time import timegm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DAY_S = 86_400
_YEAR_S = 31_557_600
_WEEK_S = 7 * _DAY_S
_SEARCH_WEEKS = 60  # for a time of the kind that tm_isdst asks for
_DEFAULT_DATES = ",M3.2.0,M11.1.0"  # for a rule that names summer time, but not when it is
_FIELDS = ("tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday")

zone: "Any" = None  # None for UTC
variables: dict[str, object] = {}


class LocalTime(tuple):  # type: ignore[type-arg]
    """MicroPython's eight items. Attributes keep what strftime and mktime need besides."""

    tm_gmtoff: int
    tm_isdst: int
    tm_zone: str

    def __getattr__(self, name: str) -> "Any":
        if name not in _FIELDS:
            raise AttributeError(f"'tuple' object has no attribute {name!r}")
        return self[_FIELDS.index(name)]


def _load(text: str) -> "Any":
    import re
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    import _zone_data

    if text.startswith("/"):
        with open(text, "rb") as file:
            return ZoneInfo.from_file(file)
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError):
        name = r"([A-Za-z]{3,}|<[A-Za-z0-9+-]{3,}>)"
        rule = re.fullmatch(name + r"[+-]?[\d:]+(" + name + r"[+-]?[\d:]*)?(,.*)?", text)
    if not rule:
        raise ValueError(f"it is neither a POSIX rule nor a known zone; {_zone_data.ADVICE}")
    dates = _DEFAULT_DATES if rule[2] and not rule[4] else ""
    return ZoneInfo.from_file(_zone_data.of_rule(text + dates))


def _period(seconds: int) -> tuple[int, int, str]:
    """The offset, whether it is summer time, and the name. A datetime would be far slower."""
    changes = zone._trans_utc
    passed = bisect_right(changes, seconds)
    if passed < len(changes):
        period = zone._ttinfos[passed - 1] if passed else zone._tti_before
    elif hasattr(period := zone._tz_after, "get_trans_info_fromutc"):
        period = period.get_trans_info_fromutc(seconds, time.gmtime(seconds)[0])[0]
    return int(period.utcoff.total_seconds()), int(bool(period.dstoff)), period.tzname


def _note_variables() -> None:
    """As in CPython, they describe this year's January and July."""
    january = time.time() // _YEAR_S * _YEAR_S
    standard, summer = _period(january), _period(january + _YEAR_S // 2)
    if standard[0] > summer[0]:
        standard, summer = summer, standard
    variables.update(
        timezone=-standard[0],
        altzone=-summer[0],
        daylight=int(standard[0] != summer[0]),
        tzname=(standard[2], summer[2]),
    )


def tzset() -> None:
    global zone
    text = os.environ.get("TZ", "")
    try:
        zone = _load(text.removeprefix(":")) if text not in ("", ":", "UTC") else None
    except (ValueError, OSError) as error:
        raise ValueError(f"TZ is {text!r}: {error}") from None
    if zone is not None:
        _note_variables()


def localtime(seconds: float | None = None) -> tuple[int, ...]:
    universal = time.gmtime(seconds)
    if zone is None:
        return universal
    seconds = timegm(universal)
    period = _period(seconds)
    local = LocalTime(time.gmtime(seconds + period[0]))
    local.tm_gmtoff, local.tm_isdst, local.tm_zone = period
    return local


def _offset_of_kind(seconds: int, is_summer: bool) -> int:
    """That of the nearest summer time, or standard time. Failing that, they are an hour apart."""
    for weeks in range(_SEARCH_WEEKS):
        for moment in (seconds - weeks * _WEEK_S, seconds + weeks * _WEEK_S):
            offset, summer, _ = _period(moment)
            if summer == is_summer:
                return offset
    return _period(seconds)[0] + (3600 if is_summer else -3600)


def mktime(fields: "Any") -> int:
    wall = timegm(fields)
    if zone is None:
        return wall
    summer = fields[8] if len(fields) == 9 else getattr(fields, "tm_isdst", -1)
    # No offset is as long as a day, so these are the two on either side of any change.
    offsets = [_period(wall - _DAY_S)[0], _period(wall + _DAY_S)[0]]
    if (known := getattr(fields, "tm_gmtoff", None)) in offsets:
        offsets.insert(0, known)
    for offset in offsets:
        found, found_summer, _ = _period(wall - offset)
        if found == offset and (summer < 0 or found_summer == (summer > 0)):
            return wall - offset
    # The clocks skipped this time, or it is of the other kind.
    return wall - (offsets[0] if summer < 0 else _offset_of_kind(wall - offsets[0], summer > 0))


try:
    tzset()
except ValueError as _error:  # A slip in a board's settings must not stop its logging, too.
    print(f"{_error}. Local time is UTC.", file=sys.stderr)
