"""threading.local. CPython's copy in Python needs weak references.

Each thread keeps its own attributes of every such object, so they are freed when the thread ends.
"""

import _thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_storage: "Any" = _thread._storage  # type: ignore[attr-defined]


class _Key:
    """Stands for one object in each thread's storage, and says how to initialise it there."""

    def __init__(self, args: "Any", kwargs: "Any") -> None:
        self.args, self.kwargs = args, kwargs


def _attributes(local: "Any") -> "dict[str, Any]":
    key, storage = object.__getattribute__(local, "_local_key"), _storage()
    if key not in storage:
        storage[key] = {}
        try:
            type(local).__init__(local, *key.args, **key.kwargs)
        except BaseException:
            del storage[key]
            raise
    attributes: dict[str, Any] = storage[key]
    return attributes


def _is_for_class(local: object, name: str) -> bool:
    """Whether the class has a descriptor of this name that stores, as a property does."""
    member = getattr(type(local), name, None)
    return isinstance(member, property) or hasattr(type(member), "__set__")


class _local:
    def __new__(cls, /, *args: object, **kwargs: object) -> "Any":
        if (args or kwargs) and cls.__init__ is _local.__init__:
            raise TypeError("Initialization arguments are not supported")
        self, key = object.__new__(cls), _Key(args, kwargs)
        object.__setattr__(self, "_local_key", key)
        _storage()[key] = {}  # This thread is about to call __init__ itself.
        return self

    def __init__(self) -> None:
        pass

    @property
    def __dict__(self) -> "dict[str, Any]":  # type: ignore[override]
        return _attributes(self)

    def __getattribute__(self, name: str) -> "Any":
        attributes = _attributes(self)
        return attributes[name] if name in attributes else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        attributes = _attributes(self)
        if name == "__dict__":
            raise AttributeError("'__dict__' is read-only")
        if _is_for_class(self, name):
            object.__setattr__(self, name, value)
        else:
            attributes[name] = value

    def __delattr__(self, name: str) -> None:
        attributes = _attributes(self)
        if name in attributes:
            del attributes[name]
        elif name != "__dict__" and _is_for_class(self, name):
            object.__delattr__(self, name)
        else:
            raise AttributeError(name)
