"""The DS3231 real-time clock. The DS1307 and DS1338 keep their time in the same registers.

clock = DS3231(machine.I2C(1))
clock.set_system_time()
"""

import errno
import struct
import time

from _lions_time import timegm
from machine import I2C, RTC

_TIME, _STATUS, _TEMPERATURE = 0x00, 0x0F, 0x11
_TWELVE_HOURS, _AFTERNOON, _CENTURY, _HAS_STOPPED = 0x40, 0x20, 0x80, 0x80


def _from_bcd(value: int) -> int:
    return (value >> 4) * 10 + (value & 0xF)


def _to_bcd(value: int) -> int:
    return value // 10 << 4 | value % 10


def _weekday(fields: tuple[int, ...]) -> int | None:
    """Return None unless the year, month, day, hour, minute and second are a real moment."""
    if not 2000 <= fields[0] <= 2199:
        return None
    moment = time.gmtime(timegm(fields + (0, 0)))
    return moment[6] if moment[:6] == fields else None


class DS3231:
    """Keep it in UTC, as the system's time is."""

    def __init__(self, i2c: I2C, address: int = 0x68) -> None:
        self._i2c = i2c
        self._address = address

    def datetime(self, new: tuple[int, ...] | None = None) -> tuple[int, ...]:
        """As machine.RTC has it: (year, month, day, weekday, hour, minute, second, 0).

        Given a time, set the clock first. The weekday follows from the date, with Monday as 0.
        """
        if new is not None:
            self._set((new[0], new[1], new[2], new[4], new[5], new[6]))
        second, minute, hour, _, day, month, year = self._i2c.readfrom_mem(self._address, _TIME, 7)
        if hour & _TWELVE_HOURS:
            hour = _from_bcd(hour & 0x1F) % 12 + (12 if hour & _AFTERNOON else 0)
        else:
            hour = _from_bcd(hour)
        year = _from_bcd(year) + (2100 if month & _CENTURY else 2000)
        date = (year, _from_bcd(month & 0x1F), _from_bcd(day))
        clock = (hour, _from_bcd(minute), _from_bcd(second & 0x7F))
        weekday = _weekday(date + clock)
        if weekday is None:
            raise OSError(errno.EIO, "the clock holds no valid time")
        return date + (weekday,) + clock + (0,)

    def _set(self, fields: tuple[int, ...]) -> None:
        weekday = _weekday(fields)
        if weekday is None:
            raise ValueError("that is not a time from the years 2000 to 2199")
        year, month, day, hour, minute, second = fields
        data = bytearray(map(_to_bcd, (second, minute, hour, weekday + 1, day, month, year % 100)))
        data[5] |= _CENTURY if year >= 2100 else 0
        # QEMU's DS1338 checks the date after each byte, and would carry the 31st into the month
        # after a short one. From the 1st, the second write finds month and year in place.
        self._i2c.writeto_mem(self._address, _TIME + 4, b"\x01" + data[5:])
        self._i2c.writeto_mem(self._address, _TIME, data)
        status = self._i2c.readfrom_mem(self._address, _STATUS, 1)[0]
        if status & _HAS_STOPPED:
            self._i2c.writeto_mem(self._address, _STATUS, bytes([status & ~_HAS_STOPPED]))

    def lost_power(self) -> bool:
        """Return whether it has stopped since it was last set. Its time is then wrong."""
        return bool(self._i2c.readfrom_mem(self._address, _STATUS, 1)[0] & _HAS_STOPPED)

    def set_system_time(self) -> None:
        """Give its time to machine.RTC: for every app, if this one is granted set_time."""
        if self.lost_power():
            raise OSError(errno.EIO, "the clock has lost power, and must be set")
        RTC().datetime(self.datetime())

    def temperature(self) -> float:
        """Return the chip's own temperature in degrees Celsius. It is measured every 64 s."""
        data = self._i2c.readfrom_mem(self._address, _TEMPERATURE, 2)
        return int(struct.unpack(">h", data)[0]) / 256
