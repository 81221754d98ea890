"""What CPython has in C under this name. Its own package `sqlite3` goes on top, unchanged."""

import _lions_sqlite

if _lions_sqlite.VERSION is None:
    raise ImportError(
        "this app was built without SQLite: import sqlite3 in its main.py, or give it"
        " sqlite = true in system.toml, and build its image again"
    )

from _sqlite3._adapters import PrepareProtocol as PrepareProtocol
from _sqlite3._adapters import adapt as adapt
from _sqlite3._adapters import adapters as adapters
from _sqlite3._adapters import converters as converters
from _sqlite3._adapters import register_adapter as register_adapter
from _sqlite3._adapters import register_converter as register_converter
from _sqlite3._blob import Blob as Blob
from _sqlite3._codes import *  # noqa: F403
from _sqlite3._connection import Connection as Connection
from _sqlite3._connection import connect as connect
from _sqlite3._constants import *  # noqa: F403
from _sqlite3._cursor import Cursor as Cursor
from _sqlite3._cursor import Row as Row
from _sqlite3._errors import DatabaseError as DatabaseError
from _sqlite3._errors import DataError as DataError
from _sqlite3._errors import Error as Error
from _sqlite3._errors import IntegrityError as IntegrityError
from _sqlite3._errors import InterfaceError as InterfaceError
from _sqlite3._errors import InternalError as InternalError
from _sqlite3._errors import NotSupportedError as NotSupportedError
from _sqlite3._errors import OperationalError as OperationalError
from _sqlite3._errors import ProgrammingError as ProgrammingError
from _sqlite3._errors import Warning as Warning

sqlite_version: str = _lions_sqlite.VERSION
threadsafety = 3
_deprecated_version = "2.6.0"


def complete_statement(statement: str) -> bool:
    return _lions_sqlite.is_complete(statement)


def enable_callback_tracebacks(enable: bool, /) -> None:
    _lions_sqlite.print_tracebacks(enable)
