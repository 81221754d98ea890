"""What [updates] must agree with, and the app that it adds to a system."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from lionpy.headers import Header
from lionpy.places import ROOT
from lionpy.system import schema
from lionpy.system.board import Board
from lionpy.system.built_in_apps import (
    built_in_settings,
    check_device,
    check_names_are_free,
    may_overlap,
    with_own_names,
)
from lionpy.system.model import App, System
from lionpy.system.problems import Problem, nearest
from lionpy.system.pull import Pull
from lionpy.system.roots import read_roots
from lionpy.system.updates import RECEIVER, UPDATER
from lionpy.system.values import KIB

APPS_MAX = Header("lib/config.h").number("CLIENTS_MAX") - 1  # The receiver is one more.
MESSAGE_BYTES_MAX = Header("services/update/messages.h").number("MESSAGE_BYTES_MAX")


def updated_apps(updates: schema.Updates, apps: Mapping[str, schema.App]) -> list[str]:
    in_python = [name for name, app in apps.items() if app.language == "python"]
    return [name for name in in_python if updates.apps is None or name in updates.apps]


def _check_disk(file: schema.SystemFile, board: Board) -> Iterator[Problem]:
    assert file.updates
    own = file.updates.disk
    yield from check_device("updates", own, board)
    for name, app in file.apps.items():
        for index, disk in enumerate(app.disk):
            if may_overlap(own, disk) and disk.is_for(board.name):
                what = f'app "{name}" could reach the blocks in which updates are kept'
                fix = "give the app and [updates] each a partition of its own, by number"
                yield Problem(("apps", name, "disk", index), what, fix)


def _check_going_back(file: schema.SystemFile) -> Iterator[Problem]:
    for name, app in file.apps.items():
        place = ("apps", name, "rollback")
        if app.rollback and not file.updates:
            yield Problem(place, "the system has no [updates]", "run `lionpy keygen FOLDER`")
        elif app.rollback and app.language != "python":
            yield Problem(place, "only an app in Python can call rollback()", "remove it")


def _check_pull(pull: Pull, folder: Path) -> Iterator[Problem]:
    place = ("updates", "pull", "roots")
    try:
        if not read_roots(pull.roots, folder):
            yield Problem(place, "no server could be trusted", 'write true, or "FILE.pem"')
    except ValueError as error:
        yield Problem(place, *error.args)


def check_updates(file: schema.SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
    yield from _check_going_back(file)
    if not (updates := file.updates):
        return
    yield from check_names_are_free(file, (UPDATER, RECEIVER))
    if len(file.apps) > APPS_MAX:
        yield Problem(("updates",), "there are too many apps", f"with updates, keep to {APPS_MAX}")
    for name in updates.apps or []:
        if name not in file.apps:
            what = f'there is no app "{name}"'
            yield Problem(("updates", "apps"), what, nearest(name, file.apps))
        elif file.apps[name].language != "python":
            what = f'app "{name}" is native code, which only a new image can change'
            yield Problem(("updates", "apps"), what, "leave it out")
    if not updated_apps(updates, file.apps):
        yield Problem(("updates",), "there is no app in Python to update", "remove [updates]")
    yield from _check_disk(file, board)
    if updates.pull:
        yield from _check_pull(updates.pull, folder)


def receiver_settings(file: schema.SystemFile) -> schema.App:
    assert file.updates
    network = with_own_names(file.updates.network, file, "updates")
    return built_in_settings(file, heap=256 * KIB, restart="always", network=network)


def with_updates(system: System, folder: Path) -> System:
    if not system.file or not (updates := system.file.updates):
        return system
    settings = receiver_settings(system.file)
    roots = read_roots(updates.pull.roots, folder) if updates.pull else b""
    receiver = App(RECEIVER, settings, roots=roots, c_folder=ROOT / "apps/update-receiver")
    # A user's channel cannot have a dot in its name.
    channels = {
        f"updates.{name}": schema.Channel.model_validate(
            {"from": sender, "to": taker, "depth": 8, "size": size}
        )
        for name, sender, taker, size in (
            ("in", RECEIVER, UPDATER, MESSAGE_BYTES_MAX),
            ("out", UPDATER, RECEIVER, 256),
        )
    }
    apps = [*system.apps, receiver]
    return replace(system, apps=apps, channels=system.channels | channels, updates=updates)


def without_updates(system: System) -> System:
    """For `--watch`, under which it is the host that replaces the bundles."""
    if not system.updates:
        return system
    apps = [app for app in system.apps if app.name != RECEIVER]
    channels = {name: each for name, each in system.channels.items() if "." not in name}
    services = {
        name: each
        for name, each in system.services.items()
        if name not in (UPDATER, f"{RECEIVER}_copier")
    }
    return replace(system, apps=apps, channels=channels, services=services, updates=None)
