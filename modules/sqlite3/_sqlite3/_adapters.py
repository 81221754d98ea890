"""The user's own types, on their way to SQLite and back."""

from _sqlite3._constants import PARSE_COLNAMES, PARSE_DECLTYPES
from _sqlite3._errors import ProgrammingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from _lions_sqlite import Statement

_PLAIN_TYPES = (int, float, str, bytes, bytearray, bool, type(None))
_NO_DEFAULT = object()

adapters: "dict[tuple[type, object], Callable[[Any], Any]]" = {}
converters: "dict[str, Callable[[bytes], Any]]" = {}
adapted_plain_types: set[type] = set()  # While there are none, most values need no look.


class PrepareProtocol:
    """What an object's `__conform__` is asked for."""


def register_adapter(type: type, adapter: "Callable[[Any], Any]", /) -> None:
    adapters[type, PrepareProtocol] = adapter
    if type in _PLAIN_TYPES:
        adapted_plain_types.add(type)


def register_converter(typename: str, converter: "Callable[[bytes], Any]", /) -> None:
    converters[str.upper(typename)] = converter


def adapt(obj: object, proto: object = PrepareProtocol, alt: object = _NO_DEFAULT, /) -> "Any":
    if (adapter := adapters.get((type(obj), proto))) is not None:
        return adapter(obj)
    for owner, name, argument in ((proto, "__adapt__", obj), (obj, "__conform__", proto)):
        if (method := getattr(owner, name, None)) is not None:
            try:
                if (adapted := method(argument)) is not None:
                    return adapted
            except TypeError:  # which is how it declines
                pass
    if alt is _NO_DEFAULT:
        raise ProgrammingError("can't adapt type")
    return alt


def _converter_for(column: str, declared: str | None, detect: int) -> "Any":
    found = None
    if detect & PARSE_COLNAMES:
        before, bracket, _ = column.partition("]")
        if bracket and "[" in before:
            found = converters.get(before.rpartition("[")[2].upper())
    if found is None and detect & PARSE_DECLTYPES and declared:
        found = converters.get(declared.partition(" ")[0].partition("(")[0].upper())
    return found


def converters_for(statement: "Statement", columns: tuple[str, ...], detect: int) -> "list[Any]":
    """A function or None for each column."""
    declared = statement.declared_types()
    return [_converter_for(name, declared[at], detect) for at, name in enumerate(columns)]


def name_of_column(column: str, detect: int) -> str:
    if detect & PARSE_COLNAMES and "[" in column:
        return column.partition("[")[0].removesuffix(" ")
    return column
