"""What the app has printed and how it has failed, from before its last restart too.

failure = journal.last_failure()
if failure:
    print("last time:", failure.kind, failure.text)
"""

import errno
import time
from collections import namedtuple

import _lions_journal

Entry = namedtuple("Entry", ("time", "name", "kind", "text", "boot", "uptime"))

ALL = "*"
FAILURES = ("exception", "exit", "watchdog", "fault", "panic", "kill")


def names() -> list[str]:
    """Return the names of the protection domains whose entries this app may read."""
    return _lions_journal.names()


def _source(name: str | None) -> int:
    """It also waits until earlier boots have been read from the disk."""
    own, known = _lions_journal.own(), names()
    if name is not None and name not in known:
        if len(known) == 1:
            raise OSError(errno.EACCES, 'this app needs system = "observe", and [journal]')
        if name != ALL:
            raise ValueError(f"there is no domain {name!r}; choose from: {', '.join(known)}")
    while not _lions_journal.is_ready():
        time.sleep(0.01)
    if name is None:
        return own
    return _lions_journal.EVERY_SOURCE if name == ALL else known.index(name)


def _entry(fields: tuple[int, str, str, bytes, int, int]) -> Entry:
    time_ns, name, kind, text, boot, uptime_ns = fields
    return Entry(time_ns / 1e9, name, kind, text.decode("utf-8", "replace"), boot, uptime_ns / 1e9)


class Reader:
    """Follows the entries of this app, of the domain `name`, or of ALL."""

    def __init__(self, name: str | None = None) -> None:
        self._source = _source(name)
        self._cursor = _lions_journal.cursor()

    def read(self, *, last: int | None = None) -> list[Entry]:
        """Return the entries that are new since the last call, or only the `last` few of them."""
        if last is not None and last < 0:
            raise ValueError("last is a number of entries, from 0")
        found: list[Entry] = []
        _lions_journal.look(self._cursor)
        while fields := _lions_journal.take(self._source, self._cursor):
            found.append(_entry(fields))
            if last is not None and len(found) > last:
                del found[0]
        return found


def entries(name: str | None = None, *, last: int | None = None) -> list[Entry]:
    """Return the entries of this app, of the domain `name`, or of ALL. The oldest is first."""
    return Reader(name).read(last=last)


def last_failure(name: str | None = None) -> Entry | None:
    """Return the latest entry whose kind is among FAILURES, or None if there has been none."""
    source = _source(name)
    sources = range(len(names())) if name == ALL else [source]
    found = [_entry(each) for each in map(_lions_journal.last_failure, sources) if each]
    return max(found, key=lambda entry: (entry.boot, entry.uptime), default=None)
