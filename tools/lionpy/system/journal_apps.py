"""What [journal] must agree with, and the apps that it adds to a system."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lionpy.headers import Header
from lionpy.places import ROOT
from lionpy.system import schema
from lionpy.system.board import Board
from lionpy.system.built_in_apps import (
    Blocks,
    built_in_settings,
    check_device,
    check_names_are_free,
    may_overlap,
    with_own_names,
)
from lionpy.system.grant import lack_of
from lionpy.system.journal import KEEPER, SYSLOG, JournalDisk
from lionpy.system.model import App, System
from lionpy.system.problems import Problem
from lionpy.system.roots import read_roots
from lionpy.system.values import KIB, MIB

APPS_MAX = Header("lib/config.h").number("CLIENTS_MAX")
MOUNT = Header("apps/journal-keeper/config.h").text("KEEPER_FOLDER")
FOLDERS = {KEEPER: ROOT / "apps/journal-keeper", SYSLOG: ROOT / "apps/journal-syslog"}


def _settings(file: schema.SystemFile, **own: Any) -> schema.App:
    return built_in_settings(file, heap=512 * KIB, restart="on-failure", system="observe", **own)


def journal_apps(file: schema.SystemFile) -> dict[str, schema.App]:
    found = {}
    if file.journal and (disk := file.journal.disk):
        grant = schema.Disk(**dict(disk), mount=MOUNT, format="littlefs", cache=256 * KIB)
        found[KEEPER] = _settings(file, disk=[grant])
    if file.journal and (syslog := file.journal.syslog):
        network = with_own_names(syslog.network, file, "syslog")
        if "memory" not in network.model_fields_set:
            network = network.model_copy(update={"memory": 1 * MIB})
        found[SYSLOG] = _settings(file, network=network)
    return found


def _roots(syslog: schema.Syslog, folder: Path) -> bytes:
    return read_roots(syslog.server.transport == "tls" and syslog.roots, folder)


def _check_disk(file: schema.SystemFile, own: JournalDisk, board: Board) -> Iterator[Problem]:
    yield from check_device("journal", own, board)
    others: list[tuple[str, Blocks]] = [
        (f'app "{name}"', disk)
        for name, app in file.apps.items()
        for disk in app.disk
        if disk.is_for(board.name)
    ]
    others += [("[updates]", file.updates.disk)] if file.updates else []
    for owner, disk in others:
        if may_overlap(own, disk):
            what = f"{owner} could reach the blocks in which the journal is kept"
            fix = f"give {owner} and [journal] each a partition of its own, by number"
            yield Problem(("journal", "disk"), what, fix)


def _check_syslog(syslog: schema.Syslog, board: Board, folder: Path) -> Iterator[Problem]:
    place = ("journal", "syslog")
    if "network" not in board.devices:
        yield lack_of("network device", board, place)
    if syslog.server.transport != "tls" and "roots" in syslog.model_fields_set:
        yield Problem((*place, "roots"), "roots is for a server at tls://", "remove it")
    elif not syslog.roots:
        yield Problem((*place, "roots"), "TLS would trust no server", 'write true, or "FILE.pem"')
    try:
        _roots(syslog, folder)
    except ValueError as error:
        yield Problem((*place, "roots"), *error.args)


def check_journal(file: schema.SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
    for name, app in file.apps.items():
        if app.repl_timeout and app.restart == "never" and "restart" in app.model_fields_set:
            what = f'app "{name}" would end after that time, and never restart'
            yield Problem(("apps", name, "repl_timeout"), what, "remove it, or the key restart")
    if not (journal := file.journal):
        return
    added = journal_apps(file)
    yield from check_names_are_free(file, added)
    if len(file.apps) > (most := APPS_MAX - len(added) - bool(file.updates)):
        yield Problem(("journal",), "there are too many apps", f"with this journal, keep to {most}")
    if journal.disk:
        yield from _check_disk(file, journal.disk, board)
    if journal.syslog:
        yield from _check_syslog(journal.syslog, board, folder)


def with_journal(system: System, folder: Path) -> System:
    if not system.file or not system.file.journal:
        return system
    syslog = system.file.journal.syslog
    roots = {SYSLOG: _roots(syslog, folder)} if syslog else {}
    added = [
        App(name, settings, roots=roots.get(name, b""), c_folder=FOLDERS[name])
        for name, settings in journal_apps(system.file).items()
    ]
    return replace(system, apps=[*system.apps, *added])
