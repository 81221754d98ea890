"""`sqlite3` for asyncio, with the API of the package of this name. Other tasks run during a query.

Cancelling a task interrupts the call that it awaits.
"""

import sqlite3
from sqlite3 import DatabaseError as DatabaseError
from sqlite3 import Error as Error
from sqlite3 import IntegrityError as IntegrityError
from sqlite3 import NotSupportedError as NotSupportedError
from sqlite3 import OperationalError as OperationalError
from sqlite3 import ProgrammingError as ProgrammingError
from sqlite3 import Row as Row
from sqlite3 import Warning as Warning
from sqlite3 import paramstyle as paramstyle
from sqlite3 import register_adapter as register_adapter
from sqlite3 import register_converter as register_converter
from sqlite3 import sqlite_version as sqlite_version
from sqlite3 import sqlite_version_info as sqlite_version_info

from aiosqlite._cursor import ComingCursor
from aiosqlite._cursor import Cursor as Cursor
from aiosqlite._worker import Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Generator, Iterable
    from typing import Any, Self


def _forwarded(name: str) -> "Any":
    """An attribute of the blocking connection."""
    return property(
        lambda self: getattr(self._opened(), name),
        lambda self, value: setattr(self._opened(), name, value),
    )


def _awaited(name: str) -> "Callable[..., Any]":
    """A method of the blocking connection."""

    async def method(self: "Connection", *arguments: "Any", **keywords: "Any") -> "Any":
        call = getattr(self._opened(), name)
        return await self._run(lambda: call(*arguments, **keywords))

    return method


class Connection:
    """Await it, or use it in `async with`, to open it."""

    def __init__(self, connector: "Callable[[], sqlite3.Connection]", iter_chunk_size: int) -> None:
        self._connector, self._iter_chunk_size = connector, iter_chunk_size
        self._connection: sqlite3.Connection | None = None
        self._worker: Worker | None = None
        opening = self._open()
        self.send, self.throw = opening.send, opening.throw  # so that it can be made a task

    def _opened(self) -> sqlite3.Connection:
        if self._connection is None or self._worker is None:
            raise ValueError("no active connection")
        return self._connection

    async def _run(self, call: "Callable[[], Any]", *, must_finish: bool = False) -> "Any":
        if self._worker is None:
            raise ValueError("Connection closed")
        return await self._worker.run(call, must_finish=must_finish)

    async def _open(self) -> "Self":
        if self._worker is not None:
            return self
        self._worker = worker = Worker()
        opened: list[sqlite3.Connection] = []
        try:
            await worker.run(lambda: opened.append(self._connector()))
        except BaseException:
            self._worker = None
            worker.stop(lambda: opened[0].close() if opened else None)
            raise
        self._connection, worker.database = opened[0], opened[0]._opened()
        return self

    def __await__(self) -> "Generator[Any, None, Self]":
        opening: Any = self._open()
        return opening  # type: ignore[no-any-return]

    __iter__ = __await__  # which is what MicroPython's `await` uses

    async def __aenter__(self) -> "Self":
        return await self._open()

    async def __aexit__(self, *details: object) -> None:
        await self.close()

    async def close(self) -> None:
        """After the calls that other tasks have made already."""
        worker, connection = self._worker, self._connection
        if worker is not None and connection is not None:
            self._worker = self._connection = None
            try:
                await worker.run(connection.close, must_finish=True)
            finally:
                worker.stop(connection.close)

    async def _cursor_from(self, name: str, *arguments: "Any") -> Cursor:
        call = getattr(self._opened(), name)
        return Cursor(self, await self._run(lambda: call(*arguments)))

    def cursor(self) -> ComingCursor:
        return ComingCursor(self._cursor_from("cursor"))

    def execute(self, sql: str, parameters: "Any" = None) -> ComingCursor:
        values = () if parameters is None else parameters
        return ComingCursor(self._cursor_from("execute", sql, values))

    def executemany(self, sql: str, parameters: "Iterable[Any]") -> ComingCursor:
        return ComingCursor(self._cursor_from("executemany", sql, parameters))

    def executescript(self, sql_script: str) -> ComingCursor:
        return ComingCursor(self._cursor_from("executescript", sql_script))

    async def execute_fetchall(self, sql: str, parameters: "Any" = None) -> "list[Any]":
        execute, values = self._opened().execute, () if parameters is None else parameters
        rows: list[Any] = await self._run(lambda: execute(sql, values).fetchall())
        return rows

    async def execute_insert(self, sql: str, parameters: "Any" = None) -> "Any":
        """Return a row that holds the new row's number."""
        execute, values = self._opened().execute, () if parameters is None else parameters
        return await self._run(
            lambda: execute(sql, values).execute("SELECT last_insert_rowid()").fetchone()
        )

    async def rollback(self) -> None:
        await self._run(self._opened().rollback, must_finish=True)

    async def interrupt(self) -> None:
        self._opened().interrupt()

    async def iterdump(self) -> "AsyncIterator[str]":
        lines = self._opened().iterdump()
        while (line := await self._run(lambda: next(lines, None))) is not None:
            yield line

    async def backup(self, target: "Connection | sqlite3.Connection", **keywords: "Any") -> None:
        source = self._opened()
        other = target._opened() if isinstance(target, Connection) else target
        await self._run(lambda: source.backup(other, **keywords))

    commit = _awaited("commit")
    create_function = _awaited("create_function")
    create_aggregate = _awaited("create_aggregate")
    create_window_function = _awaited("create_window_function")
    create_collation = _awaited("create_collation")
    set_authorizer = _awaited("set_authorizer")
    set_progress_handler = _awaited("set_progress_handler")
    set_trace_callback = _awaited("set_trace_callback")

    in_transaction = _forwarded("in_transaction")
    total_changes = _forwarded("total_changes")
    isolation_level = _forwarded("isolation_level")
    row_factory = _forwarded("row_factory")
    text_factory = _forwarded("text_factory")


def connect(database: "Any", *, iter_chunk_size: int = 64, **keywords: "Any") -> Connection:
    """The further arguments are those of `sqlite3.connect`."""
    keywords["check_same_thread"] = False  # Its attributes are used from the event loop's thread.
    return Connection(lambda: sqlite3.connect(database, **keywords), iter_chunk_size)
