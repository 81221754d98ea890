"""The lock file, which records each app's packages. docs/reference/formats.md has its layout."""

import json
import os
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from lionpy.build.debian.package import Name, Package
from lionpy.messages import UserError
from lionpy.system import schema
from lionpy.system.table import Table
from lionpy.system.values import MIB, format_size

FORMAT = 1
FILE_BYTES_MAX = 4 * MIB
_HEADING = """\
# The Debian packages of this system's apps. lionpy writes this file; keep it in version control.
# To move to Debian's current versions, run `lionpy lock`.
"""


class Closure(Table):
    named: list[Name]
    packages: list[Package]


class _LockFile(Table):
    format: Literal[1]
    apps: dict[schema.Name, Closure]


Lock = dict[str, Closure]  # by app


class DamagedLockError(UserError):
    def __init__(self, path: Path, what: str) -> None:
        fix = "restore it from version control, or have `lionpy lock` write it again"
        super().__init__(f"{path} is damaged: {what}\n  fix: {fix}")


def _parse(path: Path) -> _LockFile:
    if path.stat().st_size > FILE_BYTES_MAX:
        raise DamagedLockError(path, f"it is larger than {format_size(FILE_BYTES_MAX)}")
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise DamagedLockError(path, f"it is not valid TOML: {error}") from None
    if type(data.get("format")) is int and data["format"] > FORMAT:
        raise UserError(f"{path} was written by a later release of lionpy; upgrade this one")
    try:
        return _LockFile.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        fault = {"missing": "is missing", "extra_forbidden": "is unknown"}.get(first["type"])
        place = ".".join(map(str, first["loc"]))
        raise DamagedLockError(path, f"{place} {fault or 'is not valid'}") from None


def read_lock(path: Path) -> Lock:
    """It is empty if there is no file."""
    lock = _parse(path).apps if path.exists() else {}
    for app, closure in lock.items():
        names = [package.name for package in closure.packages]
        for name in (*closure.named, *names):
            if (count := names.count(name)) != 1:
                raise DamagedLockError(path, f'app "{app}" has {count} lines for "{name}"')
    return lock


def _line(package: Package) -> str:
    values = ((key, str(value) if key == "date" else json.dumps(value)) for key, value in package)
    return f"    {{ {', '.join(f'{key} = {value}' for key, value in values)} }},\n"


def write_lock(path: Path, lock: Lock) -> None:
    text = f"{_HEADING}format = {FORMAT}\n"
    for app, closure in sorted(lock.items()):
        lines = "".join(map(_line, closure.packages))
        text += f"\n[apps.{app}]\nnamed = {json.dumps(closure.named)}\npackages = [\n{lines}]\n"
    whole = path.with_name(f".{path.name}.{os.getpid()}~")
    try:
        whole.write_text(text)
        whole.replace(path)
    except OSError as error:
        raise UserError(f"could not write {path}: {error.strerror}") from None
    finally:
        whole.unlink(missing_ok=True)
