"""What [operator] must agree with, and the app that it adds to a system."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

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
from lionpy.system.model import App, System
from lionpy.system.operators import AGENT, AGENT_HEADER
from lionpy.system.problems import Problem, nearest
from lionpy.system.supervision import Cpu
from lionpy.system.values import KIB, MIB

OPERATORS_MAX = AGENT_HEADER.number("OPERATORS_MAX")
APPS_MAX = AGENT_HEADER.number("CLIENTS_MAX")
KEY_FOLDER = AGENT_HEADER.text("KEY_FOLDER")
# Anyone can start a handshake, which must not take the whole core from apps of a lower priority.
SHARE_OF_CORE = "50%"


def apps_with_shell(table: schema.Operator, apps: Mapping[str, schema.App]) -> list[str]:
    in_python = [name for name, app in apps.items() if app.language == "python"]
    return [name for name in in_python if table.shell is True or name in (table.shell or [])]


def _check_keys(file: schema.SystemFile, keys: dict[str, bytes]) -> Iterator[Problem]:
    if not 1 <= len(keys) <= OPERATORS_MAX:
        fix = f"keep from 1 to {OPERATORS_MAX}; `lionpy keygen FOLDER --operator` adds yours"
        yield Problem(("operator", "keys"), f"there are {len(keys)} operators", fix)
    owners: dict[bytes, str] = {}
    for name, key in keys.items():
        place = ("operator", "keys", name)
        if file.updates and key == file.updates.key:
            what = "this is the key for updates, which must not also open a shell or the journal"
            yield Problem(place, what, "remove it, and run `lionpy keygen FOLDER --operator`")
        if (owner := owners.setdefault(key, name)) != name:
            yield Problem(place, f'"{owner}" has the same key', "keep one of the two")


def _check_shell(file: schema.SystemFile, table: schema.Operator) -> Iterator[Problem]:
    place = ("operator", "shell")
    for name in table.shell if isinstance(table.shell, list) else []:
        if name not in file.apps:
            yield Problem(place, f'there is no app "{name}"', nearest(name, file.apps))
        elif file.apps[name].language != "python":
            yield Problem(place, f'app "{name}" is not in Python, and has no REPL', "leave it out")
    if not (table.status or table.logs or apps_with_shell(table, file.apps)):
        fix = 'add status = true, logs = true or shell = ["APP"], or remove the table'
        yield Problem(("operator",), "operators are allowed nothing", fix)


def check_operator(file: schema.SystemFile, board: Board, _: Path) -> Iterator[Problem]:
    if not (table := file.operator):
        return
    yield from check_names_are_free(file, [AGENT])
    if "network" not in board.devices:
        yield lack_of("network device", board, ("operator",))
    if table.disk:
        yield from check_device("operator", table.disk, board)
    yield from _check_keys(file, table.keys)
    yield from _check_shell(file, table)


def agent_settings(file: schema.SystemFile) -> schema.App:
    assert file.operator
    disk = file.operator.disk
    mount = {"mount": KEY_FOLDER, "format": "littlefs", "cache": 256 * KIB}
    return built_in_settings(
        file,
        heap=4 * MIB,
        restart="always",
        system="observe",
        cpu=Cpu.model_validate({"budget": SHARE_OF_CORE}),
        network=with_own_names(file.operator.network, file, "operator"),
        disk=[schema.Disk.model_validate(dict(disk) | mount)] if disk else [],
    )


def _check_disk_is_its_own(system: System, own: schema.Disk) -> Iterator[Problem]:
    """Whoever could read the board's key could pose as the board."""
    held: list[tuple[str, Blocks]] = [
        (f'app "{app.name}"', disk) for app in system.apps for disk in app.settings.disk
    ]
    held += [("[updates]", system.updates.disk)] if system.updates else []
    for holder, disk in held:
        if may_overlap(own, disk):
            what = f"{holder} could reach the blocks in which the board's key is kept"
            yield Problem(("operator", "disk"), what, "give each a partition of its own, by number")


def with_operator(system: System) -> System:
    """It comes after all else that adds an app."""
    if not system.file or not system.file.operator:
        return system
    agent = App(AGENT, agent_settings(system.file), c_folder=ROOT / "apps/operator-agent")
    for disk in agent.settings.disk:
        for problem in _check_disk_is_its_own(system, disk):
            raise system.refusal(problem)
    if len(system.apps) >= APPS_MAX:
        what = "there are too many apps to add the operator's agent"
        raise system.refusal(Problem(("operator",), what, "have one app fewer"))
    return replace(system, apps=[*system.apps, agent])
