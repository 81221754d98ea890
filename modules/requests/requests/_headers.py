"""Header fields, in both directions."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Headers:
    """A dictionary that keeps the case of its keys, and ignores it in look-ups."""

    def __init__(self, fields: "Any" = None) -> None:
        self._fields: dict[str, tuple[str, Any]] = {}
        for name, value in fields.items() if fields else ():
            self[name.decode() if isinstance(name, bytes) else name] = value

    def __setitem__(self, name: str, value: object) -> None:
        self._fields[name.lower()] = (name, value)

    def __getitem__(self, name: str) -> "Any":
        return self._fields[name.lower()][1]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._fields

    def __iter__(self) -> "Iterator[str]":
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def get(self, name: str, default: object = None) -> "Any":
        return self._fields.get(name.lower(), (name, default))[1]

    def setdefault(self, name: str, value: object) -> None:
        self._fields.setdefault(name.lower(), (name, value))

    def discard(self, *names: str) -> None:
        for name in names:
            self._fields.pop(name.lower(), None)

    def keys(self) -> list[str]:
        return [name for name, _ in self.items()]

    def items(self) -> "list[tuple[str, Any]]":
        return list(self._fields.values())
