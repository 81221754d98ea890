"""Reads system.toml, and checks what no single key can."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from lionpy.headers import Header
from lionpy.system.board import Board
from lionpy.system.board_file import board_names, load_board
from lionpy.system.class_code import with_class_code
from lionpy.system.contents import ContentsError, files_of_app
from lionpy.system.files import files_for_image, is_for_app
from lionpy.system.grants import check_grants, file_table
from lionpy.system.gzipped import with_gzipped
from lionpy.system.journal_apps import check_journal, with_journal
from lionpy.system.linux_apps import (
    check_linux_apps,
    lock_beside,
    may_have_lock,
    with_linux_defaults,
)
from lionpy.system.model import App, Files, System
from lionpy.system.operator_checks import check_operator, with_operator
from lionpy.system.own_code import check_own_code, own_sources, with_own_code
from lionpy.system.own_files import check_own_files
from lionpy.system.per_board import boards_named, for_board
from lionpy.system.problems import Place, Problem, TomlFile, dotted, nearest
from lionpy.system.roots import read_roots
from lionpy.system.schema import DEFAULT_BOARD, Network, SystemFile
from lionpy.system.storage_checks import check_mounts, disks_for_board
from lionpy.system.supervision_checks import (
    check_budgets,
    check_channels,
    check_hardening,
)
from lionpy.system.update_checks import check_updates, with_updates
from lionpy.system.values import format_size

APPS_MAX = Header("lib/config.h").number("CLIENTS_MAX")
KINDS_OF_APP = {"python": "an app in Python", "c": "an app in C", "linux": "a program for Linux"}
# The keys that are for some languages only.
LANGUAGES_OF = {
    "command": {"linux"},
    "packages": {"linux"},
    "gzip": {"python"},
    "native": {"python", "c"},
    "repl_timeout": {"python"},
    "sqlite": {"python"},
    "timezones": {"python", "linux"},
    "trace": {"c", "linux"},
}

ENVIRONMENT = Header("runtime/environment.h").text("ENVIRONMENT_ENTRY")


def _check_languages(file: SystemFile, _board: Board, _: Path) -> Iterator[Problem]:
    for name, app in file.apps.items():
        for key, languages in LANGUAGES_OF.items():
            if key in app.model_fields_set and app.language not in languages:
                fix = 'set language = "linux", or remove it' if languages == {"linux"} else None
                what = f"{KINDS_OF_APP[app.language]} cannot use {key}"
                yield Problem(("apps", name, key), what, fix or "remove it")


def _check_apps(file: SystemFile, _: Board, folder: Path) -> Iterator[Problem]:
    if not 1 <= len(file.apps) <= APPS_MAX:
        what = f"there are {len(file.apps)} apps"
        yield Problem(("apps",), what, f"name from 1 to {APPS_MAX}, each as [apps.NAME]")
    for name, app in file.apps.items():
        place, source = ("apps", name, "source"), folder / (app.source or "")
        if app.source is None:
            if app.language != "linux":
                yield Problem(place, f'"{dotted(place)}" is missing', _advice(folder, place) or "")
        elif not source.is_dir():
            beside = sorted(path.name for path in folder.iterdir() if path.is_dir())
            fix = nearest(app.source, [".", *beside])
            yield Problem(place, f'app "{name}" has no folder "{app.source}"', fix)
        elif app.language == "c":
            if not any(source.rglob("*.c")):
                yield Problem(place, f'app "{name}" has no C files', f"write {source / 'main.c'}")
        elif app.language == "linux" or app.console:
            continue
        elif not any((source / f).is_file() for f in ("main.py", "boot.py")):
            what = f'app "{name}" has nothing to run'
            fix = f"write {source / 'main.py'}, or set console = true"
            yield Problem(place, what, 'set language = "c"' if any(source.glob("*.c")) else fix)


def _check_gzip(file: SystemFile, files: dict[str, Files], folder: Path) -> Iterator[Problem]:
    for name, app in file.apps.items():
        source = folder / (app.source or "")
        for entry in app.gzip:
            if (
                not files[name].get(Path(entry).as_posix(), source / entry).is_dir()
                or Path(entry).is_absolute()
                or ".." in entry.split("/")
            ):
                inside = sorted(path.name for path in source.iterdir() if path.is_dir())
                what = f'app "{name}" has no folder "{entry}" in its source'
                yield Problem(("apps", name, "gzip"), what, nearest(entry, [".", *inside]))


def _check_memory(file: SystemFile, board: Board, _: Path) -> Iterator[Problem]:
    most = board.memory.bytes // 2
    total = 0
    for name, app in file.apps.items():
        total += app.heap
        if total > most:
            what = f"the heaps need more memory than {board.name} can spare"
            yield Problem(("apps", name, "heap"), what, f"keep their sum to {format_size(most)}")


def _check_roots(file: SystemFile, _: Board, folder: Path) -> Iterator[Problem]:
    for name, app in file.apps.items():
        try:
            read_roots(app.roots, folder)
        except ValueError as error:
            yield Problem(("apps", name, "roots"), *error.args)


CHECKS: list[Callable[[SystemFile, Board, Path], Iterator[Problem]]] = [
    _check_languages,
    _check_apps,
    check_linux_apps,
    check_own_code,
    _check_memory,
    check_budgets,
    check_hardening,
    check_channels,
    check_updates,
    check_journal,
    check_operator,
    check_grants,
    check_mounts,
    check_own_files,
    _check_roots,
]


def _advice(folder: Path, place: Place) -> str | None:
    match place:
        case ["updates", "key"]:
            return f"run `lionpy keygen {folder}`"
        case ["updates", "system"]:
            return f'run `lionpy keygen {folder}`; or if you have a key, add system = "NAME"'
        case ["apps"]:
            return 'add an app: a line [apps.NAME], and below it source = "FOLDER"'
        case ["apps" | "shared", _, "source"]:
            return 'add source = "FOLDER", the folder that holds its main.py'
        case [_, _, "budget" | "period" as key]:
            return f"it belongs to the processor: cpu = {{ {key} = ... }}"
        case [_, *_, key] if key in SystemFile.model_fields:
            return "move it to the top of the file, above every [table]"
        case ["apps", _, key] if key in Network.model_fields:
            return f"it belongs to the network: network = {{ {key} = ... }}"
    return None


def _environment(variables: dict[str, str]) -> dict[str, bytes]:
    """It goes among the app's files, so that an update carries it."""
    text = "".join(f"{name}={value}\0" for name, value in variables.items())
    return {ENVIRONMENT: text.encode()} if text else {}


def _checked_for_board(toml: TomlFile, board_name: str | None) -> TomlFile:
    """A misspelt key is refused even if it is for another board."""
    folder = toml.path.parent
    for each in boards_named(toml):
        other = for_board(toml, each)
        other.validate(file_table(folder), other.data, advice=partial(_advice, folder))
    return for_board(toml, board_name or str(toml.data.get("board", DEFAULT_BOARD)))


def read_for_board(path: Path, board_name: str | None) -> TomlFile:
    return _checked_for_board(TomlFile(path), board_name)


def read_system_file(path: Path, board_name: str | None) -> System:
    return system_in(TomlFile(path), board_name)


def system_in(written: TomlFile, board_name: str | None) -> System:
    path, toml = written.path, _checked_for_board(written, board_name)
    refusal = toml.refusal
    file = toml.validate(file_table(path.parent), toml.data, advice=partial(_advice, path.parent))
    if file.board not in board_names(path.parent):
        what = f'there is no board "{file.board}"'
        raise refusal(Problem(("board",), what, nearest(file.board, board_names(path.parent))))
    board = load_board(board_name or file.board, path.parent)
    file = with_linux_defaults(file)
    for check in CHECKS:
        for problem in check(file, board, path.parent):
            raise refusal(problem)
    file = disks_for_board(file, board, path.parent)
    file, board = with_own_code(file, board, path.parent)
    lock = {Path(os.path.abspath(lock_beside(path)))} if may_have_lock(written.data) else set()
    shared = {
        name: files_for_image(
            path.parent / each.source,
            lambda inner: is_for_app(inner) and Path(os.path.abspath(inner)) not in lock,
        )
        for name, each in file.shared.items()
    }
    left_out = own_sources(file, path.parent) | lock
    try:
        files = {
            name: files_of_app(name, app, path.parent, left_out) for name, app in file.apps.items()
        }
    except ContentsError as error:
        raise refusal(error.problem) from None
    for problem in _check_gzip(file, files, path.parent):
        raise refusal(problem)
    apps = [
        App(
            name,
            app,
            with_gzipped(files[name], app.gzip) | _environment(app.env),
            reads_console=app.console,
            shared_files=shared,
            roots=read_roots(app.roots, path.parent),
            c_folder=path.parent / (app.source or "") if app.language == "c" else None,
        )
        for name, app in file.apps.items()
    ]
    system = System(board, apps, file.channels, file.services, file.transmit.policy, refusal)
    system = replace(system, file=file, lock_file=lock_beside(path))
    system = with_journal(with_class_code(system), path.parent)
    return with_operator(with_updates(system, path.parent))
