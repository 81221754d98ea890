"""time.strftime in the C locale, with glibc's codes and flags. _strptime takes its names too."""

import time

from _lions_time import may_be_local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

day_name = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
day_abbr = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
month_name = (
    "", "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
month_abbr = (
    "", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
)  # fmt: skip

_SHORTHANDS = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "h": "%b",
    "n": "\n",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "t": "\t",
    "T": "%H:%M:%S",
    "x": "%m/%d/%y",
    "X": "%H:%M:%S",
}
_LIMITS = (
    (1, "month", 12), (2, "day of month", 31), (3, "hour", 23), (4, "minute", 59),
    (5, "seconds", 61), (7, "day of year", 366),
)  # fmt: skip


def isleap(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def _iso_week(year: int, year_day: int, weekday: int) -> tuple[int, int]:
    """A week belongs to the year that its Thursday is in."""
    thursday = year_day - 1 - weekday + 3
    if thursday < 0:
        year -= 1
        thursday += 365 + isleap(year)
    elif thursday >= 365 + isleap(year):
        return year + 1, 1
    return year, thursday // 7 + 1


def _zone_name(fields: "Any") -> str:
    """Nine items are in local time, and a plain tuple of eight is from gmtime."""
    if name := getattr(fields, "tm_zone", None):
        return str(name)
    if len(fields) == 8 or not may_be_local() or time.tzname[0] == "UTC":
        return "UTC"
    return "" if fields[8] < 0 else time.tzname[fields[8] > 0]


def _codes(fields: "Any") -> "dict[str, Any]":
    """The text of each code, or its number, width and padding."""
    if not isinstance(fields, tuple) or len(fields) not in (8, 9):
        raise TypeError("a tuple of 8 or 9 items, or a struct_time, is required")
    for index, name, highest in _LIMITS:
        if not 0 <= fields[index] <= highest:
            raise ValueError(f"{name} out of range")
    year, month, day, hour, minute, second, weekday, year_day = fields[:8]
    month, day, weekday, year_day = month or 1, day or 1, weekday % 7, year_day or 1
    week_year, week = _iso_week(year, year_day, weekday)
    offset = getattr(fields, "tm_gmtoff", None) or 0
    summer = fields[8] if len(fields) == 9 else getattr(fields, "tm_isdst", -1)
    return {
        "a": day_abbr[weekday],
        "A": day_name[weekday],
        "b": month_abbr[month],
        "B": month_name[month],
        "C": (year // 100, 2, "0"),
        "d": (day, 2, "0"),
        "e": (day, 2, "_"),
        "g": (week_year % 100, 2, "0"),
        "G": (week_year, 4, "0"),
        "H": (hour, 2, "0"),
        "I": (hour % 12 or 12, 2, "0"),
        "j": (year_day, 3, "0"),
        "k": (hour, 2, "_"),
        "l": (hour % 12 or 12, 2, "_"),
        "m": (month, 2, "0"),
        "M": (minute, 2, "0"),
        "p": "AM" if hour < 12 else "PM",
        "P": "am" if hour < 12 else "pm",
        "s": (year, month, day, hour, minute, second, 0, 0, summer),
        "S": (second, 2, "0"),
        "u": (weekday + 1, 1, "0"),
        "U": ((year_day + 6 - (weekday + 1) % 7) // 7, 2, "0"),
        "V": (week, 2, "0"),
        "w": ((weekday + 1) % 7, 1, "0"),
        "W": ((year_day + 6 - weekday) // 7, 2, "0"),
        "y": (year % 100, 2, "0"),
        "Y": (year, 4, "0"),
        "z": f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}{abs(offset) // 60 % 60:02}",
        "Z": _zone_name(fields),
        "%": "%",
    }


def _text_of(code: str, flags: str, codes: "dict[str, Any]") -> str:
    value = _expand(_SHORTHANDS[code], codes) if code in _SHORTHANDS else codes.get(code)
    if value is None:
        return "%" + flags + code
    if isinstance(value, str):
        return value.upper() if "^" in flags else value
    # In a zone, mktime is too slow to call for every format.
    number, width, padding = (time.mktime(value), 1, "0") if code == "s" else value
    for flag in flags:
        padding = flag if flag in "-_0" else padding
    return str(number) if padding == "-" else format(number, f"{padding.strip('_')}{width}")


def _expand(pattern: str, codes: "dict[str, Any]") -> str:
    pieces = []
    characters = iter(pattern)
    for character in characters:
        if character != "%":
            pieces.append(character)
            continue
        flags = ""
        while (code := next(characters, "")) and code in "-_0^EO" and len(flags) < 4:
            flags += code
        pieces.append(_text_of(code, flags, codes))
    return "".join(pieces)


def strftime(format: str, fields: tuple[int, ...] | None = None) -> str:
    if not isinstance(format, str):
        raise TypeError(f"the format must be a str, not {type(format).__name__}")
    return _expand(format, _codes(time.localtime() if fields is None else fields))


def asctime(fields: tuple[int, ...] | None = None) -> str:
    return strftime("%c", fields)


def ctime(seconds: float | None = None) -> str:
    return asctime(time.localtime(seconds))
