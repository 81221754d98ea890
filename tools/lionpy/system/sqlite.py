"""Which apps use SQLite: those that say so, and those whose code leads to an import of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from lionpy.system.model import App

MODULES = ("sqlite3", "aiosqlite")
_IMPORT = re.compile(
    r"(?:^|[:;])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b(\s*\([^)]*\)|(?:\\\r?\n|[^\n;#])*)",
    re.MULTILINE,
)
# A block whose first handler would catch an ImportError.
_TRY_BLOCK = re.compile(
    r"^([ \t]*)try:.*\n(?:(?:\1[ \t].*|[ \t]*#.*|[ \t\r]*)\n)*+"
    r"(?=\1except(?::|.*\b(?:ImportError|ModuleNotFoundError|Exception|BaseException)\b))",
    re.MULTILINE,
)


def _text(name: str, file: Path | bytes) -> str:
    data = file if isinstance(file, bytes) else file.read_bytes()
    if name.endswith(".mpy"):  # Bytecode has no lines, but it spells out each name that it imports.
        return "import " + ", ".join(re.findall(r"\w+(?=[.\0])", data.decode("latin-1")))
    return data.decode("utf-8-sig", errors="replace")


def _names_imported(text: str) -> Iterator[str]:
    """Each part of a dotted name by itself."""
    for package, names in _IMPORT.findall(text):
        yield from re.findall(r"\w+", f"{package} {names}")


def _has_its_own(app: App, module: str) -> bool:
    endings = (".py", ".mpy", "/__init__.py", "/__init__.mpy")
    return any(top + module + ending in app.files for top in ("", "lib/") for ending in endings)


def _imports_it(app: App, *, count_tries: bool) -> bool:
    """A name leads to every module that is so called, in whichever package."""
    modules: dict[str, list[str]] = defaultdict(list)
    for name, file in app.files.items():
        if name.endswith((".py", ".mpy")) and (isinstance(file, bytes) or file.is_file()):
            path = PurePosixPath(name)
            modules[path.parent.name if path.stem == "__init__" else path.stem].append(name)
    starts = [app.script] if app.script else ["boot.py", "main.py"]
    unread = [name for name in starts if name in app.files]
    unread = unread or [name for names in modules.values() for name in names]
    wanted = {module for module in MODULES if not _has_its_own(app, module)}
    while unread:
        name = unread.pop()
        text = _text(name, app.files[name])
        for each in _names_imported(text if count_tries else _TRY_BLOCK.sub("", text)):
            if each in wanted:
                return True
            unread += modules.pop(each, [])
    return False


def _uses_it(app: App, *, count_tries: bool) -> bool:
    if app.settings.sqlite is not None:
        return app.settings.sqlite
    return app.is_python and _imports_it(app, count_tries=count_tries)


def has_sqlite(app: App) -> bool:
    """Whether its program links SQLite."""
    return _uses_it(app, count_tries=True)


def needs_sqlite(app: App) -> bool:
    """Whether it must have an image that does. One that catches the ImportError need not."""
    return _uses_it(app, count_tries=False)
