"""A cursor whose calls are awaited."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import AsyncIterator, Coroutine, Generator, Iterable
    from typing import Any, Self


class Cursor:
    def __init__(self, connection: "Any", cursor: "sqlite3.Cursor") -> None:
        self.iter_chunk_size: int = connection._iter_chunk_size
        self._run, self._cursor = connection._run, cursor

    async def execute(self, sql: str, parameters: "Any" = None) -> "Self":
        await self._run(lambda: self._cursor.execute(sql, () if parameters is None else parameters))
        return self

    async def executemany(self, sql: str, parameters: "Iterable[Any]") -> "Self":
        await self._run(lambda: self._cursor.executemany(sql, parameters))
        return self

    async def executescript(self, sql_script: str) -> "Self":
        await self._run(lambda: self._cursor.executescript(sql_script))
        return self

    async def fetchone(self) -> "Any":
        return await self._run(self._cursor.fetchone)

    async def fetchmany(self, size: "int | None" = None) -> "list[Any]":
        rows: list[Any] = await self._run(lambda: self._cursor.fetchmany(size))
        return rows

    async def fetchall(self) -> "list[Any]":
        rows: list[Any] = await self._run(self._cursor.fetchall)
        return rows

    async def close(self) -> None:
        await self._run(self._cursor.close, must_finish=True)

    async def _rows(self) -> "AsyncIterator[Any]":
        while rows := await self.fetchmany(self.iter_chunk_size):
            for row in rows:
                yield row

    def __aiter__(self) -> "AsyncIterator[Any]":
        return self._rows()

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *details: object) -> None:
        await self.close()

    @property
    def connection(self) -> "Any":
        return self._cursor.connection

    @property
    def description(self) -> "Any":
        return self._cursor.description

    @property
    def lastrowid(self) -> "int | None":
        return self._cursor.lastrowid

    @property
    def rowcount(self) -> int:
        return self._cursor.rowcount

    @property
    def arraysize(self) -> int:
        return self._cursor.arraysize

    @arraysize.setter
    def arraysize(self, size: int) -> None:
        self._cursor.arraysize = size

    @property
    def row_factory(self) -> "Any":
        return self._cursor.row_factory

    @row_factory.setter
    def row_factory(self, factory: "Any") -> None:
        self._cursor.row_factory = factory


class ComingCursor:
    """It can be awaited, or used in `async with`, which closes the cursor afterwards."""

    def __init__(self, making: "Coroutine[Any, Any, Cursor]") -> None:
        self._making: Any = making
        self.send, self.throw = making.send, making.throw  # so that it can be made a task

    def __await__(self) -> "Generator[Any, None, Cursor]":
        making: Generator[Any, None, Cursor] = self._making
        return making

    __iter__ = __await__  # which is what MicroPython's `await` uses

    async def __aenter__(self) -> Cursor:
        cursor: Cursor = await self._making
        self._cursor = cursor
        return cursor

    async def __aexit__(self, *details: object) -> None:
        await self._cursor.close()
