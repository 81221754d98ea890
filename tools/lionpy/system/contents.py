"""Gathers an app's files: those of its folder, and those of its dependencies."""

import json
import os
from pathlib import Path, PurePosixPath

from lionpy.system import schema
from lionpy.system.dependencies.keys import Dependency, is_inner_path
from lionpy.system.dependencies.tree import DependencyError
from lionpy.system.files import (
    BUNDLE_BYTES_MAX,
    BUNDLE_ENTRIES_MAX,
    PATH_BYTES_MAX,
    LinkError,
    files_for_image,
    is_for_app,
    matches,
)
from lionpy.system.model import Files
from lionpy.system.problems import Place, Problem
from lionpy.system.secret import key_text_in
from lionpy.system.values import format_size


class ContentsError(Exception):
    def __init__(self, place: Place, what: str, fix: str) -> None:
        self.problem = Problem(place, what, fix)


def _locate(dependency: Dependency, folder: Path) -> tuple[Path, str]:
    """Where it is on the host, and where it goes in the bundle."""
    if dependency.path:
        origin = folder / dependency.path
        name = Path(os.path.abspath(origin)).name
        if not os.path.isfile(origin) and not os.path.isdir(origin):
            fix = "give its path from this file; or for a package, write NAME==VERSION"
            raise DependencyError("there is no such file or folder", fix)
    else:
        from lionpy.system.dependencies.downloads import fetch  # slow to import

        origin, name = fetch(dependency)
    place = f"lib/{name}".rstrip("/") if dependency.to is None else dependency.to
    if origin.is_file() and (not is_inner_path(place) or place == "lib"):
        raise DependencyError("it is a file, and has no name", 'write to = "lib/NAME.py"')
    if key_text_in(origin):
        raise DependencyError("it is the private key for updates", "keep that off the board")
    return origin, place


def _files_of(origin: Path, place: str, exclude: list[str]) -> Files:
    def in_bundle(path: Path) -> str:
        return "/".join(PurePosixPath(place, path.relative_to(origin)).parts)

    found = [origin]
    if origin.is_dir():
        wanted = files_for_image(
            origin, lambda path: is_for_app(path) and not matches(in_bundle(path), exclude)
        )
        found = list(wanted.values())
    above = {"/".join(each.parts): origin.parent for each in PurePosixPath(place).parents}
    return above | {in_bundle(path): path for path in found}


def _merge(files: Files, more: Files) -> None:
    for name, path in more.items():
        if len(name.encode(errors="surrogateescape")) > PATH_BYTES_MAX:
            raise DependencyError(f"it has a path of over {PATH_BYTES_MAX} bytes", "shorten it")
        other = files.setdefault(name, path)
        if other != path and not (other.is_dir() and path.is_dir()):
            what = f"its /rom/{name} would take the place of {other}"
            raise DependencyError(what, 'remove one, or send this one elsewhere: to = "PATH"')
    total = sum(path.stat().st_size for path in files.values() if path.is_file())
    if total > BUNDLE_BYTES_MAX or len(files) > BUNDLE_ENTRIES_MAX:
        what = f"it brings the app to {total:,} bytes in {len(files):,} files"
        limit = f"{format_size(BUNDLE_BYTES_MAX)} and {BUNDLE_ENTRIES_MAX:,} files"
        raise DependencyError(what, f"keep within {limit}")


def _link_fix(link: LinkError, folder: Path, app: schema.App) -> str:
    path, to = (
        json.dumps(text, ensure_ascii=False)
        for text in (os.path.relpath(link.target, folder.resolve()), link.name)
    )
    if app.language == "c":
        return f"remove it; other C is compiled in with native = [{path}]"
    return f"write dependencies = [{{ path = {path}, to = {to} }}], or exclude = [{to}]"


def files_of_app(name: str, app: schema.App, folder: Path, left_out: set[Path]) -> Files:
    """`folder` is the system file's. `left_out` has its lock, and the C that goes into programs."""
    source = folder / (app.source or "")
    supplied: list[Files] = []

    def is_wanted(path: Path) -> bool:
        inner = path.relative_to(source).as_posix()
        # A link may stay for the editor's sake, once a dependency stands in for it.
        if path.is_symlink() and any(inner in files for files in supplied):
            return False
        is_left_out = Path(os.path.abspath(path)) in left_out
        return is_for_app(path) and not is_left_out and not matches(inner, app.exclude)

    def refusal(index: int, what: str, fix: str) -> ContentsError:
        named = f'dependency "{app.dependencies[index].origin}": {what}'
        return ContentsError(("apps", name, "dependencies", index), named, fix)

    for index, dependency in enumerate(app.dependencies):
        try:
            supplied.append(_files_of(*_locate(dependency, folder), app.exclude))
        except DependencyError as error:
            raise refusal(index, *error.args) from None
        except LinkError as link:
            raise refusal(index, link.what, "exclude it, and list what it leads to") from None
    try:
        files = {} if app.source is None else files_for_image(source, is_wanted)
    except LinkError as link:
        fix = _link_fix(link, folder, app)
        raise ContentsError(("apps", name, "source"), link.what, fix) from None
    for index, more in enumerate(supplied):
        try:
            _merge(files, more)
        except DependencyError as error:
            raise refusal(index, *error.args) from None
    return files
