"""Chooses the files that go into an app's bundle."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from lionpy.deploy.secret import key_text_in
from lionpy.messages import UserError, say
from lionpy.places import SYSTEM_FILE
from lionpy.system.model import Files
from lionpy.system.values import MIB, format_size

BUNDLE_BYTES_MAX = 256 * MIB
BUNDLE_ENTRIES_MAX = 50_000
PATH_BYTES_MAX = 1000
# A script may sit in any folder at all, such as the user's home.
SCRIPT_FOLDER_BYTES_MAX = 32 * MIB
SCRIPT_FOLDER_ENTRIES_MAX = 1000

Filter = Callable[[Path], bool]


class TooMuchError(UserError):
    pass


def is_for_app(path: Path) -> bool:
    """Leave out tools' folders: .git, .venv and the like, and the output of `lionpy build`."""
    if not path.is_dir():
        return True
    is_output = os.path.exists(path / SYSTEM_FILE)
    return is_public(path) and path.name != "__pycache__" and not is_output


def is_public(path: Path) -> bool:
    return not path.name.startswith(".") or path.name == ".well-known"


def _is_module(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return False
    if path.is_dir():
        return path.name == "lib" or os.access(path / "__init__.py", os.R_OK)
    return path.suffix in (".py", ".mpy")


def _walk(folder: Path, wanted: Filter, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, but not round in a circle."""
    ancestors = (*ancestors, folder.resolve())
    for path in sorted(filter(wanted, folder.iterdir())):
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in ancestors:
            yield path
            yield from _walk(path, wanted, ancestors)


def files_of_folder(
    folder: Path,
    wanted: Filter = is_for_app,
    *,
    bytes_max: int = BUNDLE_BYTES_MAX,
    entries_max: int = BUNDLE_ENTRIES_MAX,
) -> Files:
    files = {"": folder}
    total = 0
    for path in _walk(folder, wanted, ()):
        name = path.relative_to(folder).as_posix()
        if not os.access(path, os.R_OK):
            raise PermissionError(0, "Permission denied", path)
        if key_text_in(path):
            say(f"leaving {path} out: it is the private key for updates")
            continue
        if len(os.fsencode(name)) > PATH_BYTES_MAX:
            raise TooMuchError(f"{path} has a path of more than {PATH_BYTES_MAX} bytes")
        files[name] = path
        total += path.stat().st_size if path.is_file() else 0
        if total > bytes_max or len(files) > entries_max:
            limit = f"{format_size(bytes_max)} or {entries_max} files"
            raise TooMuchError(f"{folder} holds more than the limit of {limit}")
    return files


def files_beside_script(script: Path) -> Files:
    try:
        files = files_of_folder(
            script.parent,
            lambda path: is_public(path) and is_for_app(path),
            bytes_max=SCRIPT_FOLDER_BYTES_MAX,
            entries_max=SCRIPT_FOLDER_ENTRIES_MAX,
        )
    except (TooMuchError, OSError) as reason:
        say(f"only Python modules go to the board with {script.name}: {reason}")
        files = files_of_folder(script.parent, _is_module)
    return files | {script.name: script}
