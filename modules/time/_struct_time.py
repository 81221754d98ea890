"""`time` as CPython's datetime and _strptime expect it.

The board's own `time` gives whole seconds and tuples of eight items, which its programs rely on.
"""

import time as _board

from _lions_time import may_be_local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_IN_UTC = {"tzname": ("UTC", "UTC"), "timezone": 0, "altzone": 0, "daylight": 0}

_FIELDS = (
    "tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst",
)  # fmt: skip
_STRUCT_TM_ITEMS = 11  # with the two that only an attribute gives


class struct_time(tuple):  # type: ignore[type-arg]
    tm_zone: str | None = None
    tm_gmtoff: int | None = None

    def __new__(cls, fields: "Iterable[Any]") -> "struct_time":
        given = tuple(fields)
        if not len(_FIELDS) <= len(given) <= _STRUCT_TM_ITEMS:
            raise TypeError(f"struct_time() takes from 9 to 11 items, not {len(given)}")
        self = super().__new__(cls, given[: len(_FIELDS)])
        if len(given) > len(_FIELDS):
            self.tm_zone, self.tm_gmtoff = (*given, None)[len(_FIELDS) : _STRUCT_TM_ITEMS]
        return self

    def __getattr__(self, name: str) -> "Any":
        if name not in _FIELDS:
            raise AttributeError(f"'struct_time' object has no attribute {name!r}")
        return self[_FIELDS.index(name)]

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={self[index]!r}" for index, name in enumerate(_FIELDS))
        return f"time.struct_time({shown})"


def index(value: "Any") -> int:
    """operator.index, without the heap that importing `operator` takes."""
    if type(value) is not int and not hasattr(value, "__index__"):
        raise TypeError(f"{type(value).__name__!r} object cannot be interpreted as an integer")
    return int(value)


def time() -> float:
    return _board.time_ns() / 1_000_000_000


def gmtime(seconds: float) -> tuple[int, ...]:
    return (*_board.gmtime(seconds), 0)


def has_zone() -> bool:
    """Whether TZ is set. If not, local time is UTC, and `_local_time` need not be loaded."""
    if not may_be_local():
        return False
    import _local_time

    return _local_time.zone is not None


def localtime(seconds: float) -> tuple[int, ...]:
    fields: Any = _board.localtime(seconds)
    if type(fields) is tuple:
        return (*fields, 0)
    return struct_time((*fields, fields.tm_isdst, fields.tm_zone, fields.tm_gmtoff))


def __getattr__(name: str) -> "Any":
    if name not in _IN_UTC:
        raise AttributeError(f"module 'time' has no attribute {name!r}")
    if not has_zone():
        return _IN_UTC[name]
    import _local_time

    return _local_time.variables[name]


def strftime(format: str, fields: tuple[int, ...]) -> str:
    return _board.strftime(format, fields)


def strptime(string: str, format: str = "%a %b %d %H:%M:%S %Y") -> "Any":
    import _strptime  # type: ignore[import-not-found]

    return _strptime._strptime_time(string, format)
