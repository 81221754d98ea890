"""CPython's handlers that rotate a log's files, and its handler for a syslog server.

handler = RotatingFileHandler("/data/app.log", maxBytes=100_000, backupCount=3)
logging.getLogger().addHandler(handler)
"""

import errno
import logging
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SYSLOG_UDP_PORT = SYSLOG_TCP_PORT = 514

_LEVELS = ("debug", "info", "warning", "error", "critical")
_DAY_S = 24 * 60 * 60
_WEEK_S = 7 * _DAY_S
# For each unit: its seconds, and the suffix of an old file.
_UNITS = {
    "S": (1, "%Y-%m-%d_%H-%M-%S"),
    "M": (60, "%Y-%m-%d_%H-%M"),
    "H": (60 * 60, "%Y-%m-%d_%H"),
    "D": (_DAY_S, "%Y-%m-%d"),
    "MIDNIGHT": (_DAY_S, "%Y-%m-%d"),
} | {f"W{day}": (_WEEK_S, "%Y-%m-%d") for day in range(7)}


def _status(path: str) -> "Any":
    """None if there is no such file."""
    try:
        return os.stat(path)
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
        return None


def _move(source: str, destination: str) -> None:
    if _status(source):
        os.rename(source, destination)


class BaseRotatingHandler(logging.FileHandler):
    namer: "Any" = None
    rotator: "Any" = None

    def emit(self, record: logging.LogRecord) -> None:
        if self.shouldRollover(record):
            self.doRollover()
        super().emit(record)

    def shouldRollover(self, record: logging.LogRecord) -> bool:
        raise NotImplementedError("a rotating handler must define shouldRollover")

    def doRollover(self) -> None:
        raise NotImplementedError("a rotating handler must define doRollover")

    def rotation_filename(self, default_name: str) -> str:
        return str(self.namer(default_name)) if callable(self.namer) else default_name

    def rotate(self, source: str, dest: str) -> None:
        (self.rotator if callable(self.rotator) else _move)(source, dest)

    def _begin_file(self) -> None:
        self._is_mid_line = False
        if not self.delay:
            self.stream = self._open()


class RotatingFileHandler(BaseRotatingHandler):
    """Before the file reaches maxBytes it becomes NAME.1, which becomes NAME.2, and so on."""

    def __init__(
        self,
        filename: "Any",
        mode: str = "a",
        maxBytes: int = 0,
        backupCount: int = 0,
        encoding: str | None = None,
        delay: bool = False,
        errors: str | None = None,
    ) -> None:
        super().__init__(filename, "a" if maxBytes > 0 else mode, encoding, delay, errors)
        self.maxBytes = maxBytes
        self.backupCount = backupCount

    def shouldRollover(self, record: logging.LogRecord) -> bool:
        if self.maxBytes <= 0:
            return False
        size: int = self._opened().seek(0, 2)
        return size > 0 and size + len(self.format(record)) + 1 >= self.maxBytes

    def _backup(self, number: int) -> str:
        return self.rotation_filename(f"{self.baseFilename}.{number}")

    def doRollover(self) -> None:
        """After a power cut at any step, each line that was to stay is in some file."""
        self._close_stream()
        for number in range(self.backupCount - 1, 0, -1):
            _move(self._backup(number), self._backup(number + 1))
        if self.backupCount > 0:
            if _status(self._backup(1)):
                os.remove(self._backup(1))
            self.rotate(self.baseFilename, self._backup(1))
        self._begin_file()


def _local_offset_s(moment: int) -> int:
    local, utc = time.localtime(moment), time.gmtime(moment)
    days = local[7] - utc[7] if local[0] == utc[0] else local[0] - utc[0]
    return ((days * 24 + local[3] - utc[3]) * 60 + local[4] - utc[4]) * 60 + local[5] - utc[5]


def _shape(suffix: str) -> str:
    return "".join("0" if "0" <= each <= "9" else each for each in suffix)


class TimedRotatingFileHandler(BaseRotatingHandler):
    """At the first record after each interval, the file gets the time of its start as a suffix."""

    def __init__(
        self,
        filename: "Any",
        when: str = "h",
        interval: int = 1,
        backupCount: int = 0,
        encoding: str | None = None,
        delay: bool = False,
        utc: bool = False,
        atTime: "Any" = None,
        errors: str | None = None,
    ) -> None:
        self.when = when.upper()
        if self.when not in _UNITS:
            raise ValueError(f"when is S, M, H, D, midnight, or W0 to W6, and not {when!r}")
        super().__init__(filename, "a", encoding, delay, errors)
        unit_s, self.suffix = _UNITS[self.when]
        self.interval = unit_s * interval
        self.backupCount = backupCount
        self.utc = utc
        self.atTime = atTime
        status = _status(self.baseFilename)
        self.rolloverAt = self.computeRollover(int(status[8] if status else time.time()))

    def _offset_s(self, moment: int) -> int:
        return 0 if self.utc else _local_offset_s(moment)

    def computeRollover(self, currentTime: int) -> int:
        if self.when != "MIDNIGHT" and self.when[0] != "W":
            return currentTime + self.interval
        offset_s, at = self._offset_s(currentTime), self.atTime
        day, second = divmod(currentTime + offset_s, _DAY_S)
        wanted = (at.hour * 60 + at.minute) * 60 + at.second if at is not None else _DAY_S
        day += wanted <= second
        if self.when != "MIDNIGHT":
            day += (int(self.when[1]) - (day + 3)) % 7  # Day 0 was a Thursday.
        local: int = day * _DAY_S + wanted + self.interval - _UNITS[self.when][0]
        later_s = self._offset_s(local - offset_s)
        is_skipped = self._offset_s(local - later_s) != later_s  # as summer time begins
        return local - (offset_s if is_skipped else later_s)

    def shouldRollover(self, record: logging.LogRecord) -> bool:
        return int(time.time()) >= self.rolloverAt

    def _suffix_at(self, moment: int) -> str:
        from datetime import datetime, timedelta

        return (datetime(1970, 1, 1) + timedelta(seconds=moment)).strftime(self.suffix)

    def _is_backup(self, path: str, shape: str) -> bool:
        """Whether some time, taken from its name, would have given it that name."""
        shaped = _shape(path)
        start = shaped.find(shape)
        while start >= 0:
            suffix = path[start : start + len(shape)]
            if self.rotation_filename(f"{self.baseFilename}.{suffix}") == path:
                return True
            start = shaped.find(shape, start + 1)
        return False

    def getFilesToDelete(self) -> list[str]:
        folder, shape = self.baseFilename.rpartition("/")[0], _shape(self._suffix_at(0))
        paths = (f"{folder}/{name}" for name in os.listdir(folder or "/"))
        backups = sorted(path for path in paths if self._is_backup(path, shape))
        return backups[: max(len(backups) - self.backupCount, 0)]

    def doRollover(self) -> None:
        now = int(time.time())
        suffix = self._suffix_at(self.rolloverAt - self.interval + self._offset_s(now))
        backup = self.rotation_filename(f"{self.baseFilename}.{suffix}")
        if not _status(backup):  # A clock that was set back must not cost an old file.
            self._close_stream()
            self.rotate(self.baseFilename, backup)
            for path in self.getFilesToDelete() if self.backupCount > 0 else []:
                os.remove(path)
            self._begin_file()
        self.rolloverAt = self.computeRollover(now)


class SysLogHandler(logging.Handler):
    """Sends each record as CPython does. Unlike the journal, it keeps nothing for later."""

    LOG_EMERG, LOG_ALERT, LOG_CRIT, LOG_ERR, LOG_WARNING, LOG_NOTICE, LOG_INFO, LOG_DEBUG = range(8)
    LOG_KERN, LOG_USER, LOG_MAIL, LOG_DAEMON, LOG_AUTH, LOG_SYSLOG, LOG_LPR, LOG_NEWS = range(8)
    LOG_UUCP, LOG_CRON, LOG_AUTHPRIV, LOG_FTP = range(8, 12)
    LOG_LOCAL0, LOG_LOCAL1, LOG_LOCAL2, LOG_LOCAL3 = range(16, 20)
    LOG_LOCAL4, LOG_LOCAL5, LOG_LOCAL6, LOG_LOCAL7 = range(20, 24)

    priority_names = dict(
        zip("emerg alert crit err warning notice info debug".split(), range(8))
    ) | {"panic": 0, "critical": 2, "error": 3, "warn": 4}
    facility_names = dict(
        zip("kern user mail daemon auth syslog lpr news uucp cron authpriv ftp".split(), range(12))
    ) | {f"local{number}": 16 + number for number in range(8)}
    priority_map = {name.upper(): name for name in _LEVELS}  # noqa: RUF012
    ident = ""
    append_nul = True

    def __init__(
        self,
        address: tuple[str, int] = ("localhost", SYSLOG_UDP_PORT),
        facility: int | str = 1,
        socktype: int | None = None,
    ) -> None:
        if isinstance(address, str):
            raise ValueError("a board has no Unix sockets; give the server as (host, port)")
        super().__init__()
        self.address = address
        self.facility = facility
        self.socktype = socktype
        self.socket: Any = None
        self.createSocket()

    def createSocket(self) -> None:
        import socket

        self.socktype = self.socktype or socket.SOCK_DGRAM
        family, kind, _, _, peer = socket.getaddrinfo(*self.address, 0, self.socktype)[0]
        opened = socket.socket(family, kind)
        self._peer = peer if kind == socket.SOCK_DGRAM else None
        try:
            if not self._peer:
                opened.connect(peer)
        except OSError:
            opened.close()
            raise
        self.socket = opened

    def encodePriority(self, facility: int | str, priority: int | str) -> int:
        facility = self.facility_names[facility] if isinstance(facility, str) else facility
        priority = self.priority_names[priority] if isinstance(priority, str) else priority
        return facility << 3 | priority

    def mapPriority(self, levelName: str) -> str:
        return self.priority_map.get(levelName, "warning")

    def emit(self, record: logging.LogRecord) -> None:
        priority = self.encodePriority(self.facility, self.mapPriority(record.levelname))
        message = f"<{priority}>{self.ident}{self.format(record)}".encode()
        message += b"\0" * self.append_nul
        if not self.socket:
            self.createSocket()
        try:
            if self._peer:
                self.socket.sendto(message, self._peer)
            else:
                self.socket.sendall(message)
        except OSError:
            self.close()  # The next record tries a new connection.
            raise

    def close(self) -> None:
        opened, self.socket = self.socket, None
        if opened:
            opened.close()
