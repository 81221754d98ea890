"""What `lionpy keygen` and `lionpy deploy` do."""

import threading
import time
from argparse import Namespace
from pathlib import Path

from lionpy.build.bytecode import HIDDEN, syntax_errors
from lionpy.build.targets import system_for_target
from lionpy.commands.cards import give_boot_key, lacks_only_boot_key
from lionpy.commands.deploy.fleet import update_boards
from lionpy.commands.deploy.keygen import turn_updates_on
from lionpy.commands.deploy.keys import load_key
from lionpy.commands.deploy.sending import Address, parse_boards
from lionpy.commands.deploy.update_file import Label, pack_update, title_of
from lionpy.messages import UserError, say
from lionpy.system import targets
from lionpy.system.bundle import pack_bundle
from lionpy.system.model import System
from lionpy.system.problems import nearest
from lionpy.system.secret import key_text_in
from lionpy.system.update_checks import updated_apps
from lionpy.system.updates import VERSION_MAX
from lionpy.system.values import MIB, format_size
from lionpy.watch.changes import saved_systems
from lionpy.wiring.fixed import Fixed, fixed_digests

FILE_BYTES_MAX = 65 * MIB
FAILED_STATUS = 1
STARTING_FILES = ("boot.py", "main.py")


def _system_file(target: Path) -> Path:
    path = target / "system.toml" if target.is_dir() else target
    if path.suffix != ".toml" or not path.is_file():
        raise UserError(f"updates are turned on in a system.toml, and {target} has none")
    return path


def keygen(options: Namespace) -> int:
    path = _system_file(options.target)
    if not (options.boot_only or lacks_only_boot_key(path)):
        turn_updates_on(path, options.key)
    give_boot_key(path, options)
    return 0


def _load(options: Namespace) -> System:
    request = targets.Request(options.board, release=True)
    return system_for_target(_system_file(options.target), request)


def _make_updates(system: System, options: Namespace) -> list[bytes]:
    if not (settings := system.updates):
        raise UserError(f"this system has no [updates]; `lionpy keygen {options.target}` adds them")
    names = updated_apps(settings, {app.name: app.settings for app in system.apps})
    for name in sorted(set(options.app) - set(names)):
        raise UserError(f'this system updates no app "{name}"; {nearest(name, names)}')
    apps = [app for app in system.apps if app.name in (options.app or names)]
    if left := [app.name for app in system.apps if not app.c_folder and app.name not in names]:
        say(f"updates.apps leaves out {', '.join(left)}: only a new image changes that")
    if options.out and len(apps) > 1:
        raise UserError(f"a file holds one app's update; with --app, choose: {', '.join(names)}")
    # Never from what a board says: anyone could answer, and so get the last number signed.
    version = time.time_ns() // 1_000_000 if options.version is None else options.version
    if not 1 <= version <= VERSION_MAX:
        raise UserError(f"--version is from 1 to {VERSION_MAX}")
    key = load_key(options.key, settings.key)
    fixed = fixed_digests(system)
    tolerated = ~Fixed(0) if options.anyway else Fixed.ADDRESSES | Fixed.RUNTIME
    updates = []
    for app in apps:
        for error in syntax_errors(
            {n: f for n, f in app.files.items() if n.removeprefix(HIDDEN) in STARTING_FILES}
        ):
            raise UserError(f'app "{app.name}" could not start, so nothing was sent: {error}')
        if len(bundle := pack_bundle(app.files)) > settings.size:
            limit = f"updates.size of {format_size(settings.size)}"
            raise UserError(f'app "{app.name}" has {len(bundle):,} bytes, more than the {limit}')
        label = Label(settings.system, app.name, version, fixed, tolerated)
        updates.append(pack_update(label, bundle, key))
    return updates


def _read_update(options: Namespace) -> bytes:
    path: Path = options.target
    for name in ("app", "key", "out", "version", "anyway", "board", "watch"):
        if getattr(options, name):
            raise UserError(f"{path} is signed already, so --{name} cannot change it")
    if path.stat().st_size > FILE_BYTES_MAX:
        raise UserError(f"{path} is larger than any update can be")
    if key_text_in(path):
        raise UserError(f"{path} is a private key; name the system's folder first, and then --key")
    return path.read_bytes()


def _deploy_each_save(boards: list[Address], options: Namespace) -> None:
    """Until it is interrupted."""
    if options.out or options.version is not None:
        raise UserError("--watch makes many updates, so it takes neither --out nor --version")
    first = _load(options)
    _make_updates(first, options)  # A missing key, say, ends it at once.
    for system in saved_systems(first, options.target, lambda: _load(options), threading.Event()):
        try:
            update_boards(boards, _make_updates(system, options))
        except (UserError, OSError) as error:
            say(f"error: {error}")


def deploy(options: Namespace) -> int:
    target: Path = options.target
    if not target.exists():
        raise UserError(f"there is no folder or update {target}")
    boards = parse_boards(options.boards)
    if not boards and not options.out:
        raise UserError("name a board as HOST[:PORT], or a file to write with --out")
    if options.out and key_text_in(options.out):
        raise UserError(f"{options.out} is a private key, and a key is never overwritten")
    is_signed = target.is_file() and target.suffix not in (".toml", ".py")
    if options.watch and not is_signed:
        _deploy_each_save(boards, options)
    updates = [_read_update(options)] if is_signed else _make_updates(_load(options), options)
    if options.out:
        options.out.write_bytes(updates[0])
        say(f"wrote {options.out}: {title_of(updates[0])}")
    return 0 if update_boards(boards, updates) else FAILED_STATUS
