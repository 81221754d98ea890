"""A blob as a file, and as a sequence of bytes, whose length cannot change."""

from _sqlite3._codes import SQLITE_READONLY
from _sqlite3._errors import OperationalError, ProgrammingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self

    import _lions_sqlite

_OFFSET_MAX = 2**31 - 1


def bytes_of(data: "Any") -> bytes:
    """A copy, which nothing can resize while SQLite waits for a disk."""
    if isinstance(data, str):
        raise TypeError("a bytes-like object is required, not 'str'")
    return data if type(data) is bytes else bytes(memoryview(data))


class Blob:
    def __init__(self, native: "_lions_sqlite.Blob", check: "Callable[[], object]") -> None:
        self._native: _lions_sqlite.Blob | None = native
        self._check_connection = check
        self._offset = 0

    def _usable(self) -> "_lions_sqlite.Blob":
        self._check_connection()
        if self._native is None:
            raise ProgrammingError("Cannot operate on a closed blob.")
        return self._native

    def close(self) -> None:
        self._check_connection()
        native, self._native = self._native, None
        try:
            if native is not None:
                native.close()  # which may be the commit
        except OperationalError as error:
            if error.sqlite_errorcode != SQLITE_READONLY:  # A write has reported that already.
                raise

    def __enter__(self) -> "Self":
        self._usable()
        return self

    def __exit__(self, *details: object) -> None:
        self._usable()
        self.close()

    def __len__(self) -> int:
        return self._usable().size()

    def read(self, length: int = -1, /) -> bytes:
        left = len(self) - self._offset
        count = left if length < 0 else min(length, left)
        data = self._usable().read(self._offset, count) if count > 0 else b""
        self._offset += len(data)
        return data

    def write(self, data: "Any", /) -> None:
        data = bytes_of(data)
        if len(data) > len(self) - self._offset:
            raise ValueError("data longer than blob length")
        self._usable().write(self._offset, data)
        self._offset += len(data)

    def seek(self, offset: int, origin: int = 0, /) -> None:
        size = len(self)
        if origin not in (0, 1, 2):
            raise ValueError("'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END")
        offset += (0, self._offset, size)[origin]
        if offset > _OFFSET_MAX:
            raise OverflowError("seek offset results in overflow")
        if not 0 <= offset <= size:
            raise ValueError("offset out of blob range")
        self._offset = offset

    def tell(self) -> int:
        self._usable()
        return self._offset

    def _place_of(self, key: "Any") -> int:
        size = len(self)
        if not isinstance(key, int) and not hasattr(key, "__index__"):
            raise TypeError("Blob indices must be integers")
        try:
            return int(range(size)[key])
        except (IndexError, OverflowError):
            raise IndexError("Blob index out of range") from None

    def _span_of(self, places: range) -> tuple[int, bytes]:
        first = min(places[0], places[-1])
        return first, self._usable().read(first, abs(places[-1] - places[0]) + 1)

    def __getitem__(self, key: "int | slice") -> "Any":
        if not isinstance(key, slice):
            return self._usable().read(self._place_of(key), 1)[0]
        places = range(len(self))[key]
        return self._span_of(places)[1][:: places.step] if places else b""

    def __setitem__(self, key: "int | slice", value: "Any") -> None:
        if not isinstance(key, slice):
            place = self._place_of(key)
            if not isinstance(value, int):
                kind = type(value).__name__
                raise TypeError(f"'{kind}' object cannot be interpreted as an integer")
            if not 0 <= value < 256:
                raise ValueError("byte must be in range(0, 256)")
            self._usable().write(place, bytes([value]))
        elif places := range(len(self))[key]:
            self._write_slice(places, bytes_of(value))

    def _write_slice(self, places: range, data: bytes) -> None:
        if len(data) != len(places):
            raise IndexError("Blob slice assignment is wrong size")
        first = places[0]
        if places.step != 1:
            first, present = self._span_of(places)
            changed = bytearray(present)
            changed[:: places.step] = data
            data = bytes(changed)
        self._usable().write(first, data)

    def __delitem__(self, key: "int | slice") -> None:
        self._usable()
        if not isinstance(key, slice):
            self._place_of(key)
        raise TypeError(
            f"Blob doesn't support {'slice' if isinstance(key, slice) else 'item'} deletion"
        )

    def __iter__(self) -> "Any":
        raise TypeError("'Blob' object is not iterable")
