"""Cursors, and the rows that they can return."""

from _sqlite3._adapters import converters_for
from _sqlite3._errors import ProgrammingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _sqlite3._statements import Description, Prepared
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Self

    from _lions_sqlite import Database


class CursorOwner:
    """What a cursor needs of its connection."""

    text_factory: "Callable[[bytes], Any]"
    _detect_types: int

    def _usable(self) -> "Database":
        raise NotImplementedError

    def _take(self, sql: str) -> "Prepared | None":
        raise NotImplementedError

    def _begin_implicitly(self) -> None:
        raise NotImplementedError

    def _commit_implicitly(self) -> None:
        raise NotImplementedError


def _whole_number(value: "Any") -> int:
    if not isinstance(value, int) and not hasattr(value, "__index__"):
        raise TypeError(f"'{type(value).__name__}' object cannot be interpreted as an integer")
    return value if isinstance(value, int) else int(value.__index__())


class Cursor:
    _owner: "Any" = None
    _statement: "Prepared | None" = None  # while it has a row to give
    _description: "Description | None" = None
    _converters: "list[Any] | None" = None
    _rows_ahead: "list[tuple[Any, ...]] | None" = None  # of a statement that has ended, last first
    _lastrowid: "int | None" = None
    _rowcount = -1
    _is_closed = _is_running = False
    arraysize = 1

    def __init__(self, connection: CursorOwner, /) -> None:
        if not isinstance(connection, CursorOwner):
            raise TypeError(f"argument 1 must be Connection, not {type(connection).__name__}")
        if self._owner is not None:
            self._refuse_recursion()
            self._statement = self._description = self._lastrowid = self._rows_ahead = None
            self._rowcount, self.arraysize = -1, 1
        self._owner = connection
        self.row_factory: Callable[[Cursor, tuple[Any, ...]], Any] | None = None

    @property
    def connection(self) -> "Any":
        return self._owner

    @property
    def description(self) -> "Description | None":
        return self._description

    @property
    def lastrowid(self) -> "int | None":
        return self._lastrowid

    @property
    def rowcount(self) -> int:
        return self._rowcount

    def _refuse_recursion(self) -> None:
        if self._is_running:
            raise ProgrammingError("Recursive use of cursors not allowed.")

    def _usable(self) -> "Database":
        if self._owner is None:
            raise ProgrammingError("Base Cursor.__init__ not called.")
        if self._is_closed:
            raise ProgrammingError("Cannot operate on a closed cursor.")
        database: Database = self._owner._usable()
        if self._is_running:
            self._refuse_recursion()
        return database

    def _release(self) -> None:
        self._rows_ahead = None
        if (statement := self._statement) is not None:
            self._statement = None
            statement.native.reset()
            statement.cache.give_back(statement)

    def _step(self, database: "Database", statement: "Prepared") -> bool:
        if statement.native.step():
            return True
        if statement.changes_rows:
            self._rowcount += database.changes()
        return False

    def _run(self, sql: str, parameters: "Any", is_many: bool) -> None:
        database, owner = self._usable(), self._owner
        self._is_running = True
        try:
            self._release()
            self._description, self._rowcount = None, -1
            if (statement := owner._take(sql)) is None:
                return
            if is_many and statement.native.is_read_only():
                raise ProgrammingError("executemany() can only execute DML statements.")
            self._statement = statement
            if statement.changes_rows:
                owner._begin_implicitly()
                self._rowcount = 0
            has_row = False
            if is_many:
                for each in parameters:
                    statement.bind(each)
                    while self._step(database, statement):
                        pass
            else:
                statement.bind(parameters)
                has_row = self._step(database, statement)
                self._lastrowid = database.last_row()
            if columns := statement.native.columns():
                detect = owner._detect_types
                self._description = statement.describe(columns, detect)
                if detect:
                    self._converters = converters_for(statement.native, columns, detect)
            if has_row and not statement.native.is_read_only():
                self._read_ahead(database, statement)
                has_row = False
            if not has_row:
                self._statement = None
                statement.cache.give_back(statement)
        except BaseException:
            self._abandon()
            raise
        finally:
            self._is_running = False

    def _read_ahead(self, database: "Database", statement: "Prepared") -> None:
        """Nothing can commit until a writer ends, and programs seldom read what a PRAGMA gives."""
        row, text_factory = statement.native.row, self._owner.text_factory
        rows = [row(text_factory, self._converters)]
        while self._step(database, statement):
            rows.append(row(text_factory, self._converters))
        rows.reverse()
        self._rows_ahead = rows

    def _abandon(self) -> None:
        """After an error, which one from a closed connection must not replace."""
        self._rowcount = -1
        try:
            self._release()
        except ProgrammingError:
            self._statement = None

    def execute(self, sql: str, parameters: "Any" = (), /) -> "Self":
        self._run(sql, parameters, False)
        return self

    def executemany(self, sql: str, seq_of_parameters: "Iterable[Any]", /) -> "Self":
        self._run(sql, iter(seq_of_parameters), True)
        return self

    def executescript(self, sql_script: str, /) -> "Self":
        if not isinstance(sql_script, str):
            raise TypeError(f"argument must be str, not {type(sql_script).__name__}")
        database = self._usable()
        self._owner._commit_implicitly()
        database.run_script(sql_script)
        return self

    def _fetch(self, most: int) -> "list[Any]":
        """It steps past each row that it gives, so that the last one's lock goes at once."""
        database = self._usable()
        rows: list[Any] = []
        while self._rows_ahead and len(rows) != most:
            values = self._rows_ahead.pop()
            rows.append(values if self.row_factory is None else self.row_factory(self, values))
        if (statement := self._statement) is None:
            return rows
        row, text_factory = statement.native.row, self._owner.text_factory
        converters, row_factory = self._converters, self.row_factory
        while self._statement is statement and len(rows) != most:
            self._is_running = True
            try:
                values = row(text_factory, converters)
                self._advance(database, statement)
            finally:
                self._is_running = False
            rows.append(values if row_factory is None else row_factory(self, values))
        return rows

    def _advance(self, database: "Database", statement: "Prepared") -> None:
        try:
            if not self._step(database, statement):
                self._statement = None
                statement.cache.give_back(statement)
        except BaseException:
            self._abandon()
            raise

    def fetchone(self) -> "Any":
        rows = self._fetch(1)
        return rows[0] if rows else None

    def fetchmany(self, size: "int | None" = None) -> "list[Any]":
        return self._fetch(_whole_number(self.arraysize if size is None else size) or -1)

    def fetchall(self) -> "list[Any]":
        return self._fetch(-1)

    def __iter__(self) -> "Self":
        return self

    def __next__(self) -> "Any":
        if rows := self._fetch(1):
            return rows[0]
        raise StopIteration

    def close(self) -> None:
        self._refuse_recursion()
        if self._owner is None:
            raise ProgrammingError("Base Cursor.__init__ not called.")
        self._owner._usable()
        self._is_closed = True
        self._release()

    def setinputsizes(self, sizes: object, /) -> None:
        """PEP 249 asks for it, and SQLite has no use for it."""

    def setoutputsize(self, size: object, column: object = None, /) -> None:
        """PEP 249 asks for it, and SQLite has no use for it."""


class Row:
    def __init__(self, cursor: Cursor, data: "tuple[Any, ...]", /) -> None:
        if not isinstance(cursor, Cursor) or not isinstance(data, tuple):
            raise TypeError("a Row takes a Cursor and a tuple")
        self._description, self._data = cursor._description or (), data

    def keys(self) -> list[str]:
        return [column[0] for column in self._description]

    def __getitem__(self, key: "int | str | slice") -> "Any":
        if isinstance(key, str):
            return self._data[self._place_of(key)]
        if isinstance(key, (int, slice)) or hasattr(key, "__index__"):
            return self._data[key]
        raise IndexError("Index must be int or string")

    def _place_of(self, key: str) -> int:
        folded = key.lower() if key.isascii() else None
        for place, column in enumerate(self._description):
            name = column[0]
            if name == key or (name.lower() == folded and name.isascii()):
                return place
        raise IndexError(f"No item with key {key!r}")

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> "Iterator[Any]":
        return iter(self._data)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Row):
            return NotImplemented
        return self._description == other._description and self._data == other._data

    def __hash__(self) -> int:
        return hash(self._description) ^ hash(self._data)
