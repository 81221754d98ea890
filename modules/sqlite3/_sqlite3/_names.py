"""What SQLite is told to open, for the name that a user gives."""

import os

import _lions_fs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _uri_for_sqlite(uri: str) -> str:
    path, _, query = uri.removeprefix("file:").partition("#")[0].partition("?")
    options = query.split("&")
    # There is no shared cache. SQLite's "memdb" shares memory by name, with a file's locks.
    if "cache=shared" in options and (path == ":memory:" or "mode=memory" in options):
        return f"file:/{path.lstrip('/')}.shared?vfs=memdb"
    # An app's own file is read where it is, and not copied to where it could be written.
    if ("mode=ro" in options or "immutable=1" in options) and path[:1] not in "/:":
        from urllib.parse import quote, unquote

        return f"file:{quote(os.path.abspath(_lions_fs.place(unquote(path), 'r')))}?{query}"
    return uri


def name_for_sqlite(database: "Any", is_uri: bool) -> str:
    name = os.fspath(database)
    text: str = name if isinstance(name, str) else name.decode()
    return _uri_for_sqlite(text) if is_uri and text.startswith("file:") else text
