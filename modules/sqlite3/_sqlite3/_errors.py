"""The exceptions of PEP 249, and which of them each of SQLite's codes raises."""

from _sqlite3 import _codes


class Warning(Exception):
    pass


class Error(Exception):
    sqlite_errorcode: int
    sqlite_errorname: str


class InterfaceError(Error):
    pass


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    pass


class IntegrityError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass


class NotSupportedError(DatabaseError):
    pass


class OperationalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    pass


_KINDS = (
    (IntegrityError, "CONSTRAINT MISMATCH"),
    (DataError, "TOOBIG"),
    (InterfaceError, "MISUSE RANGE"),
    (InternalError, "INTERNAL NOTFOUND"),
    (OperationalError, "ERROR PERM ABORT BUSY LOCKED READONLY INTERRUPT IOERR FULL CANTOPEN"),
    (OperationalError, "PROTOCOL EMPTY SCHEMA"),
)
_seen: dict[int, tuple[type[Error], str]] = {}


def _describe(code: int) -> "tuple[type[Error], str]":
    names = {getattr(_codes, name): name for name in dir(_codes) if name.startswith("SQLITE_")}
    primary = names.get(code & 0xFF, "").removeprefix("SQLITE_")
    kinds = [kind for kind, primaries in _KINDS if primary in primaries.split()]
    return kinds[0] if kinds else DatabaseError, names.get(code, "unknown")


def error_for(code: int, message: bytes) -> Error:
    """The C calls this. A code of 0 stands for a misuse that SQLite never saw."""
    text = message.decode("utf-8", "replace")
    if code == 0:
        return ProgrammingError(text)
    if code not in _seen:
        _seen[code] = _describe(code)
    kind, name = _seen[code]
    error = kind(text)
    error.sqlite_errorcode, error.sqlite_errorname = code, name
    return error
