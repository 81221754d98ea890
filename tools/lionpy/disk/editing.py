"""`lionpy disk put` and `remove`."""

import contextlib
import fcntl
import functools
import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from lionpy.disk.board_helper import send_files, talk_to_board
from lionpy.disk.commands import kernel_flags, naming
from lionpy.disk.making import check_names_suit_fat, files_for_disk
from lionpy.disk.tools import list_with_mtools, run_mtool
from lionpy.disk.volume import BLANK, RAW, Volume, find_volume
from lionpy.messages import UserError
from lionpy.system.model import Files
from lionpy.system.secret import key_text_in

PASSING_NAME = "lionpy.new"  # A file has it until it is whole, as in apps/disk-helper/main.py.


def _volume(options: Namespace) -> Volume:
    with options.image.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # QEMU locks the images that it has.
        except (BlockingIOError, PermissionError):
            raise UserError(f"{options.image} is in use; stop its board first") from None
    volume = find_volume(options.image, options.partition, to_change=True)
    if volume.kind == RAW:
        raise UserError(f"{volume} holds no file system")
    return volume


def _inside(path: str) -> str:
    """With no slash at either end."""
    names = [name for name in path.split("/") if name not in ("", ".")]
    if ".." in names:
        raise UserError(f'"{path}" has ".." in it; give a path from the root of the disk')
    return "/".join(names)


def _held_by_fat(volume: Volume, names: Iterable[str]) -> set[str] | None:
    """Its paths, in lower case. None if mtools would alter `names`, or take them for patterns."""
    if not all(name.isascii() and not set(name) & set("[]*?\\") for name in names):
        return None
    listed = list_with_mtools(volume)
    return None if listed is None else {name.lower().removeprefix("/") for name in listed}


def _files_to_put(sources: list[Path], to: str) -> Files:
    """Each folder comes before what it holds."""
    is_renamed = len(sources) == 1 and not to.endswith("/") and bool(_inside(to))
    files: Files = {}
    for source in sources:
        if not source.exists():
            raise UserError(f"there is no file or folder {source}")
        if key_text_in(source):
            raise UserError(f"{source} is one of your own private keys, which no board may hold")
        top = _inside(to if is_renamed else f"{to}/{Path(os.path.abspath(source)).name}")
        for parent in reversed(PurePosixPath(top).parents[:-1]):
            files.setdefault(str(parent), source.parent)
        for name, path in (files_for_disk(source) if source.is_dir() else {"": source}).items():
            if not path.is_dir() and not path.is_file():
                raise UserError(f"{path} is not an ordinary file")
            if (other := files.setdefault(_inside(f"{top}/{name}"), path)) is not path:
                raise UserError(f"{other} and {path} would be one file; put them one at a time")
    if PASSING_NAME in map(str.lower, files):
        raise UserError(f"lionpy writes each file as /{PASSING_NAME} first; choose another name")
    return files


def _put_with_mtools(volume: Volume, files: Files, held: set[str]) -> None:
    for name, path in files.items():
        if (name.lower() if path.is_dir() else f"{name.lower()}/") in held:
            is_now = "a file" if path.is_dir() else "a folder; to put files in it, end --to with /"
            raise UserError(f"{volume}: /{name} is {is_now}")
    for name, path in files.items():
        if path.is_dir():
            if f"{name.lower()}/" not in held:
                run_mtool("mmd", volume, f"::/{name}")
            continue
        try:  # If the disk is full, the file that was there must stay.
            run_mtool("mcopy", volume, "-m", "-o", path.absolute(), f"::/{PASSING_NAME}")
        except UserError as error:
            with contextlib.suppress(UserError):
                run_mtool("mdel", volume, f"::/{PASSING_NAME}")
            raise UserError(f"{volume}: cannot write /{name}: {error}") from None
        run_mtool("mmove", volume, "-D", "o", f"::/{PASSING_NAME}", f"::/{name}")


def put(options: Namespace) -> None:
    volume, files = _volume(options), _files_to_put(options.files, options.to)
    is_blank = volume.kind == BLANK
    if is_blank and not options.format:
        raise UserError(f"{volume} is blank; to make it littlefs first, add --format")
    if volume.kind in ("fat", "exfat"):
        check_names_suit_fat(files)
    if (held := _held_by_fat(volume, files)) is not None:
        _put_with_mtools(volume, files, held)
        return
    with naming(volume):
        send = functools.partial(send_files, files)
        talk_to_board(volume, "format" if is_blank else "put", send, kernel_flags(options))


def remove(options: Namespace) -> None:
    volume, names = _volume(options), sorted(set(map(_inside, options.paths)))
    if "" in names:
        raise UserError("the root folder cannot be removed; name what it holds")
    names = [name for name in names if not any(name.startswith(f"{top}/") for top in names)]
    if (held := _held_by_fat(volume, names)) is None:
        with naming(volume):
            send = functools.partial(send_files, dict.fromkeys(names))
            talk_to_board(volume, "remove", send, kernel_flags(options))
        return
    for name in names:
        if not {name.lower(), f"{name.lower()}/"} & held:
            raise UserError(f"{volume}: there is no /{name}")
    for name in names:
        run_mtool("mdel" if name.lower() in held else "mdeltree", volume, f"::/{name}")
