"""Prepared statements, their parameters, and a connection's cache of those that are idle."""

from _sqlite3._adapters import PrepareProtocol, adapt, adapted_plain_types, name_of_column
from _sqlite3._errors import ProgrammingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _lions_sqlite import Database, Statement

    Description = tuple[tuple[str, None, None, None, None, None, None], ...]

_CHANGING = ("insert", "update", "delete", "replace")


def _after_comments(sql: str) -> str:
    while True:
        sql = sql.lstrip(" \t\f\n\r")
        if sql.startswith("--"):
            sql = sql.partition("\n")[2]
        elif sql.startswith("/*"):
            sql = sql[2:].partition("*/")[2]
        else:
            return sql


class Prepared:
    def __init__(self, cache: "Cache", sql: str, native: "Statement") -> None:
        self.cache, self.sql, self.native = cache, sql, native
        self.changes_rows = _after_comments(sql)[:7].lower().startswith(_CHANGING)
        self._names = native.parameters()
        self._first_name = next((name for name in self._names if name and name[0] != "?"), None)
        self._columns: tuple[str, ...] = ()
        self._description: Description | None = None

    def _by_name(self, parameters: "dict[str, Any]") -> "tuple[Any, ...]":
        values = []
        for number, name in enumerate(self._names, 1):
            if name is None:
                raise ProgrammingError(
                    f"Binding {number} has no name, but you supplied a dictionary"
                    " (which has only names)."
                )
            try:
                values.append(parameters[name[1:]])
            except LookupError:
                raise ProgrammingError(
                    f"You did not supply a value for binding parameter :{name[1:]}."
                ) from None
        return tuple(values)

    def _by_place(self, parameters: "Any") -> "tuple[Any, ...]":
        is_plain = type(parameters) in (tuple, list)
        if not (is_plain or hasattr(parameters, "__getitem__") or _is_sequence(parameters)):
            raise ProgrammingError("parameters are of unsupported type")
        if (count := len(parameters)) != len(self._names):
            raise ProgrammingError(
                "Incorrect number of bindings supplied. The current statement uses"
                f" {len(self._names)}, and there are {count} supplied."
            )
        if self._first_name:
            import warnings

            number = self._names.index(self._first_name) + 1
            what = f"Binding {number} ({self._first_name!r}) is a named parameter"
            warnings.warn(f"{what}, but you supplied a sequence", DeprecationWarning, 5)
        return tuple(parameters if is_plain else [parameters[at] for at in range(count)])

    def bind(self, values: "Any") -> None:
        if type(values) is not tuple or len(values) != len(self._names) or self._first_name:
            values = self._by_name(values) if isinstance(values, dict) else self._by_place(values)
        if adapted_plain_types or self.native.bind(values, True):
            values = tuple([adapt(value, PrepareProtocol, value) for value in values])
            if number := self.native.bind(values, False):
                kind = type(values[number - 1]).__name__
                raise ProgrammingError(
                    f"Error binding parameter {number}: type '{kind}' is not supported"
                )

    def describe(self, columns: tuple[str, ...], detect: int) -> "Description | None":
        if columns != self._columns:  # A change of schema can change them.
            self._description = tuple(
                (name_of_column(name, detect), None, None, None, None, None, None)
                for name in columns
            )
            self._columns = columns
        return self._description


def _is_sequence(value: object) -> bool:
    return isinstance(value, (tuple, list, str, bytes, bytearray, range, memoryview))


class Cache:
    """A cursor takes its statement out, so the statement of a dropped cursor is garbage too."""

    def __init__(self, database: "Database", capacity: int) -> None:
        self._database, self._capacity = database, capacity
        self.idle: dict[str, Prepared] = {}  # from the least recently used

    def take(self, sql: str) -> "Prepared | None":
        """None if the text holds no statement."""
        if not isinstance(sql, str):
            raise TypeError(f"argument 1 must be str, not {type(sql).__name__}")
        if (found := self.idle.pop(sql, None)) is not None:
            return found
        if "\0" in sql:
            raise ProgrammingError("the query contains a null character")
        native, rest = self._database.prepare(sql)
        if _after_comments(rest):
            raise ProgrammingError("You can only execute one statement at a time.")
        return Prepared(self, sql, native) if native else None

    def give_back(self, statement: Prepared) -> None:
        """It must be ready to run again."""
        self.idle[statement.sql] = statement
        if len(self.idle) > self._capacity:
            for sql in list(self.idle)[:1]:
                if oldest := self.idle.pop(sql, None):  # unless another thread has taken it
                    oldest.native.close()
