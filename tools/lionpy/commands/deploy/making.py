"""From a system's folder to signed updates: one for each app, or one of the whole image."""

import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from lionpy.build.bytecode import HIDDEN, syntax_errors
from lionpy.build.targets import system_for_target
from lionpy.card.boot_key import beside
from lionpy.card.signed_image import signed_fit
from lionpy.commands.deploy.keys import load_key
from lionpy.commands.deploy.update_file import (
    ImageLabel,
    Kind,
    Label,
    kind_of,
    pack_image,
    pack_update,
    title_of,
)
from lionpy.messages import UserError, say
from lionpy.system import schema, targets
from lionpy.system.bundle import pack_bundle
from lionpy.system.card_layout import for_card
from lionpy.system.model import App, System
from lionpy.system.problems import nearest
from lionpy.system.secret import key_text_in
from lionpy.system.update_checks import updated_apps
from lionpy.system.updates import VERSION_MAX
from lionpy.system.values import MIB, format_size
from lionpy.wiring.fixed import Fixed, fixed_digests

FILE_BYTES_MAX = 65 * MIB
STARTING_FILES = ("boot.py", "main.py")


def system_file(target: Path) -> Path:
    path = target / "system.toml" if target.is_dir() else target
    if path.suffix != ".toml" or not path.is_file():
        raise UserError(f"updates are turned on in a system.toml, and {target} has none")
    return path


def is_signed_file(target: Path) -> bool:
    return target.is_file() and target.suffix not in (".toml", ".py")


def read_update(options: Namespace) -> bytes:
    path: Path = options.target
    for name in ("app", "key", "out", "version", "anyway", "board", "watch"):
        if getattr(options, name):
            raise UserError(f"{path} is signed already, so --{name} cannot change it")
    if path.stat().st_size > FILE_BYTES_MAX:
        raise UserError(f"{path} is larger than any update can be")
    if key_text_in(path):
        raise UserError(f"{path} is a private key; name the system's folder first, and then --key")
    update = path.read_bytes()
    if options.image and kind_of(update) in (Kind.APP, Kind.KEY):
        raise UserError(f"{path} holds {title_of(update)}, and not an image")
    return update


def load_system(options: Namespace) -> System:
    request = targets.Request(options.board, release=True)
    return system_for_target(system_file(options.target), request)


def choose_version(given: int | None) -> int:
    """Never from what a board says: anyone could answer, and so get the last number signed."""
    version = time.time_ns() // 1_000_000 if given is None else given
    if not 1 <= version <= VERSION_MAX:
        raise UserError(f"--version is from 1 to {VERSION_MAX}")
    return version


def _check_starts(app: App) -> None:
    starting = {n: f for n, f in app.files.items() if n.removeprefix(HIDDEN) in STARTING_FILES}
    for error in syntax_errors(starting):
        raise UserError(f'app "{app.name}" could not start, so nothing was sent: {error}')


def _make_image(system: System, settings: schema.Updates, options: Namespace) -> bytes:
    for name in ("app", "anyway"):
        if getattr(options, name):
            raise UserError(f"--image sends the whole system, so it does not take --{name}")
    version = choose_version(options.version)
    key = load_key(options.key, settings.key)
    for app in (each for each in system.apps if each.is_python):
        _check_starts(app)
    system = for_card(replace(system, image_version=version))
    assert system.card
    fit = signed_fit(system, getattr(options, "boot_key", None) or beside(options.key))
    label = ImageLabel(settings.system, system.board.name, version, system.card.digest)
    return pack_image(label, fit, key)


def _make_for_apps(system: System, settings: schema.Updates, options: Namespace) -> list[bytes]:
    names = updated_apps(settings, {app.name: app.settings for app in system.apps})
    for name in sorted(set(options.app) - set(names)):
        raise UserError(f'this system updates no app "{name}"; {nearest(name, names)}')
    apps = [app for app in system.apps if app.name in (options.app or names)]
    if left := [app.name for app in system.apps if app.is_python and app.name not in names]:
        say(f"updates.apps leaves out {', '.join(left)}: only a new image changes that")
    if options.out and len(apps) > 1:
        raise UserError(f"a file holds one app's update; with --app, choose: {', '.join(names)}")
    version = choose_version(options.version)
    key = load_key(options.key, settings.key)
    fixed = fixed_digests(system)
    tolerated = ~Fixed(0) if options.anyway else Fixed.ADDRESSES | Fixed.RUNTIME
    updates = []
    for app in apps:
        _check_starts(app)
        if len(bundle := pack_bundle(app.files)) > settings.size:
            limit = f"updates.size of {format_size(settings.size)}"
            raise UserError(f'app "{app.name}" has {len(bundle):,} bytes, more than the {limit}')
        label = Label(settings.system, app.name, version, fixed, tolerated)
        updates.append(pack_update(label, bundle, key))
    return updates


def make_updates(system: System, options: Namespace) -> list[bytes]:
    if not (settings := system.updates):
        raise UserError(f"this system has no [updates]; `lionpy keygen {options.target}` adds them")
    if options.image:
        return [_make_image(system, settings, options)]
    return _make_for_apps(system, settings, options)
