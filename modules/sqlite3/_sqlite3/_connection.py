"""Connections: their transactions, and the Python that they can call."""

from _sqlite3 import _errors
from _sqlite3._blob import Blob, bytes_of
from _sqlite3._constants import LEGACY_TRANSACTION_CONTROL
from _sqlite3._cursor import Cursor, CursorOwner
from _sqlite3._errors import OperationalError, ProgrammingError
from _sqlite3._names import name_for_sqlite
from _sqlite3._statements import Cache
from _thread import get_ident

import _lions_sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _sqlite3._statements import Prepared
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Self

_SCALAR, _AGGREGATE, _WINDOW, _REMOVED = range(4)  # as binding/functions.c has them
_LEVELS = ("", "DEFERRED", "IMMEDIATE", "EXCLUSIVE")
_TIMEOUT_MS_MAX = 2**31 - 1
_FACTORY_PLACE = 5  # among connect's arguments


def _checked_level(level: object) -> "str | None":
    if level is None:
        return None
    if not isinstance(level, str):
        raise TypeError("isolation_level must be str or None")
    if not level.isascii() or str.upper(level) not in _LEVELS:
        raise ValueError(
            "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'"
        )
    return str.upper(level)


def _checked_autocommit(mode: object) -> int:
    if not isinstance(mode, int) or not (isinstance(mode, bool) or mode == -1):
        raise ValueError("autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL")
    return mode


def _milliseconds(seconds: float) -> int:
    if isinstance(seconds, (str, bytes)):
        raise TypeError(f"must be real number, not {type(seconds).__name__}")
    return int(max(0, min(float(seconds) * 1000, _TIMEOUT_MS_MAX)))


class Connection(CursorOwner):
    Warning, Error, InterfaceError = _errors.Warning, _errors.Error, _errors.InterfaceError
    DatabaseError, DataError = _errors.DatabaseError, _errors.DataError
    IntegrityError, InternalError = _errors.IntegrityError, _errors.InternalError
    OperationalError, ProgrammingError = _errors.OperationalError, _errors.ProgrammingError
    NotSupportedError = _errors.NotSupportedError

    _database: "_lions_sqlite.Database | None" = None
    _thread: "int | None" = None  # the only one that may use it
    _is_initialised = False

    def __init__(
        self,
        database: "Any",
        timeout: float = 5.0,
        detect_types: int = 0,
        isolation_level: "str | None" = "",
        check_same_thread: bool = True,
        factory: object = None,
        cached_statements: int = 128,
        uri: bool = False,
        *,
        autocommit: int = LEGACY_TRANSACTION_CONTROL,
    ) -> None:
        name = name_for_sqlite(database, uri)
        self._level = _checked_level(isolation_level)
        self._autocommit = _checked_autocommit(autocommit)
        self._database, self._is_initialised = None, False
        self._callbacks: dict[object, Any] = {}
        opened = _lions_sqlite.open(name, uri, _milliseconds(timeout), self._callbacks)
        self._cache = Cache(opened, cached_statements)
        self._detect_types = detect_types
        self._thread = get_ident() if check_same_thread else None
        self.row_factory: Callable[[Cursor, tuple[Any, ...]], Any] | None = None
        self.text_factory = str
        self._database, self._is_initialised = opened, True
        if autocommit is False:
            opened.run_script("BEGIN")

    def _check_thread(self) -> None:
        if self._thread is not None and self._thread != get_ident():
            raise ProgrammingError(
                "SQLite objects created in a thread can only be used in that same thread. The"
                f" object was created in thread id {self._thread} and this is thread id"
                f" {get_ident()}."
            )

    def _opened(self) -> "_lions_sqlite.Database":
        if self._database is not None:
            return self._database
        if self._is_initialised:
            raise ProgrammingError("Cannot operate on a closed database.")
        raise ProgrammingError("Base Connection.__init__ not called.")

    def _usable(self) -> "_lions_sqlite.Database":
        if self._thread != get_ident():
            self._check_thread()
        return self._database or self._opened()

    def close(self) -> None:
        self._check_thread()
        if self._database is not None or not self._is_initialised:
            database = self._opened()
            if self._autocommit is False and database.in_transaction():
                database.run_script("ROLLBACK")
            database.close()
            self._database = None
            self._cache.idle.clear()
            self._callbacks.clear()

    # Statements

    def _take(self, sql: str) -> "Prepared | None":
        return self._cache.take(sql)

    def __call__(self, sql: str, /) -> object:
        self._usable()
        return self._take(sql)

    def cursor(self, factory: "Callable[[Any], Any]" = Cursor) -> Cursor:
        self._usable()
        cursor = factory(self)
        if not isinstance(cursor, Cursor):
            raise TypeError(f"factory must return a cursor, not {type(cursor).__name__}")
        if self.row_factory is not None:
            cursor.row_factory = self.row_factory
        return cursor

    def execute(self, sql: str, parameters: "Any" = (), /) -> Cursor:
        return Connection.cursor(self).execute(sql, parameters)

    def executemany(self, sql: str, parameters: "Iterable[Any]", /) -> Cursor:
        return Connection.cursor(self).executemany(sql, parameters)

    def executescript(self, sql_script: str, /) -> Cursor:
        return Connection.cursor(self).executescript(sql_script)

    def blobopen(
        self, table: str, column: str, row: int, /, *, readonly: bool = False, name: str = "main"
    ) -> Blob:
        return Blob(self._usable().open_blob(name, table, column, row, readonly), self._usable)

    def interrupt(self) -> None:
        self._opened().interrupt()

    @property
    def total_changes(self) -> int:
        return self._opened().total_changes()

    # Transactions

    @property
    def in_transaction(self) -> bool:
        return self._opened().in_transaction()

    @property
    def isolation_level(self) -> "str | None":
        self._opened()
        return self._level

    @isolation_level.setter
    def isolation_level(self, level: "str | None") -> None:
        self._level = _checked_level(level)
        if level is None:
            Connection.commit(self)

    @property
    def autocommit(self) -> int:
        self._usable()
        return self._autocommit

    @autocommit.setter
    def autocommit(self, mode: int) -> None:
        self._autocommit = _checked_autocommit(mode)
        database = self._usable()
        if mode is database.in_transaction():
            database.run_script("COMMIT" if mode else "BEGIN")

    def _begin_implicitly(self) -> None:
        if self._autocommit == LEGACY_TRANSACTION_CONTROL and self._level is not None:
            database = self._opened()
            if not database.in_transaction():
                database.run_script("BEGIN " + self._level)

    def _commit_implicitly(self) -> None:
        if self._autocommit == LEGACY_TRANSACTION_CONTROL:
            self._end("COMMIT")

    def _end(self, command: str) -> None:
        database = self._usable()
        if self._autocommit is False:
            database.run_script(command)
            database.run_script("BEGIN")
        elif self._autocommit is not True and database.in_transaction():
            database.run_script(command)

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def __enter__(self) -> "Self":
        self._opened()
        return self

    def __exit__(self, kind: object, value: object, traceback: object, /) -> None:
        if kind is not None:
            self._end("ROLLBACK")
            return
        try:
            self._end("COMMIT")
        except BaseException:
            self._end("ROLLBACK")  # so that the database is not left locked
            raise

    # Callbacks

    def _set_function(
        self, name: str, count: int, kind: int, function: object, deterministic: bool = False
    ) -> bool:
        key = (name, count)
        is_set = self._usable().set_function(name, count, deterministic, kind, key)
        if is_set:
            self._callbacks[key] = function
        return is_set

    def create_function(
        self,
        name: str,
        narg: int,
        func: "Callable[..., Any] | None",
        *,
        deterministic: bool = False,
    ) -> None:
        if not self._set_function(name, narg, _SCALAR, func, deterministic):
            raise OperationalError("Error creating function")

    def create_aggregate(
        self, name: str, n_arg: int, aggregate_class: "Callable[[], Any] | None"
    ) -> None:
        if not self._set_function(name, n_arg, _AGGREGATE, aggregate_class):
            raise OperationalError("Error creating aggregate")

    def create_window_function(
        self, name: str, num_params: int, aggregate_class: "Callable[[], Any] | None", /
    ) -> None:
        kind = _REMOVED if aggregate_class is None else _WINDOW
        if not self._set_function(name, num_params, kind, aggregate_class):
            raise ProgrammingError("Error creating window function")

    def create_collation(self, name: str, callback: "Callable[[str, str], int] | None", /) -> None:
        database, key = self._usable(), ("collation", name)
        if callback is not None and not callable(callback):
            raise TypeError("parameter must be callable")
        database.set_collation(name, None if callback is None else key)
        self._callbacks[key] = callback

    def set_authorizer(self, authorizer_callback: "Callable[..., int] | None") -> None:
        self._usable().set_authorizer(authorizer_callback is not None)
        self._callbacks["authorizer"] = authorizer_callback

    def set_progress_handler(self, progress_handler: "Callable[[], object] | None", n: int) -> None:
        self._usable().set_progress(0 if progress_handler is None else n)
        self._callbacks["progress"] = progress_handler

    def set_trace_callback(self, trace_callback: "Callable[[str], object] | None") -> None:
        self._usable().set_trace(trace_callback is not None)
        self._callbacks["trace"] = trace_callback

    # Settings

    def setlimit(self, category: int, limit: int, /) -> int:
        if (former := self._usable().limit(category, limit)) < 0:
            raise ProgrammingError("'category' is out of bounds")
        return former

    def getlimit(self, category: int, /) -> int:
        return Connection.setlimit(self, category, -1)

    def setconfig(self, op: int, enable: bool = True, /) -> None:
        if self._usable().configure(op, int(bool(enable))) != bool(enable):
            raise OperationalError("Unable to set config")

    def getconfig(self, op: int, /) -> bool:
        return self._usable().configure(op, -1)

    # Whole databases

    def backup(
        self,
        target: "Connection",
        *,
        pages: int = -1,
        progress: "Callable[[int, int, int], object] | None" = None,
        name: str = "main",
        sleep: float = 0.25,
    ) -> None:
        if not isinstance(target, Connection):
            raise TypeError(f"target must be a Connection, not {type(target).__name__}")
        source, other = self._usable(), target._opened()
        if target is self:
            raise ValueError("target cannot be the same connection instance")
        if progress is not None and not callable(progress):
            raise TypeError("progress argument must be a callable")
        source.backup(other, name, pages, progress, _milliseconds(sleep))

    def iterdump(self, *, filter: "str | None" = None) -> "Iterator[str]":
        self._opened()
        dump = __import__("sqlite3.dump", None, None, ("_iterdump",))
        lines: Iterator[str] = dump._iterdump(self, filter=filter)
        return lines

    def serialize(self, *, name: str = "main") -> bytes:
        return self._usable().serialize(name)

    def deserialize(self, data: "Any", /, *, name: str = "main") -> None:
        self._usable().deserialize(name, bytes_of(data))
        self._cache.idle.clear()


def connect(*arguments: "Any", **keywords: "Any") -> Connection:
    """It takes what Connection takes."""
    factory = keywords.get("factory", Connection)
    if len(arguments) > _FACTORY_PLACE:
        factory = arguments[_FACTORY_PLACE]
    connection: Connection = factory(*arguments, **keywords)
    return connection
