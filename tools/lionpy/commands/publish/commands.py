"""What `lionpy publish` does."""

import hashlib
from argparse import Namespace
from decimal import Decimal
from pathlib import Path

from lionpy.commands.deploy.making import is_signed_file, load_system, make_updates, read_update
from lionpy.commands.deploy.update_file import HEADER, Kind, kind_of, title_of
from lionpy.commands.publish.folder import open_folder
from lionpy.commands.publish.index import ALL, INDEX_NAME, Entry, without_replaced
from lionpy.commands.publish.warnings import warn_of_refusals, warn_of_undone_apps
from lionpy.messages import UserError, say


def _signed_already(options: Namespace) -> bytes:
    """Only a board can check the signature, but it should not have to download a broken file."""
    update = read_update(options)
    if not kind_of(update):
        raise UserError(f"{options.target} is not an update")
    if hashlib.sha256(update[HEADER.size :]).digest() != HEADER.unpack(update)["digest"]:
        raise UserError(f"{options.target} is cut short, or was altered after it was signed")
    return update


def _updates(options: Namespace, out: Path) -> list[bytes]:
    if not options.target.exists():
        raise UserError(f"there is no folder or update {options.target}")
    if is_signed_file(options.target):
        return [_signed_already(options)]
    system = load_system(options)
    index = (out / INDEX_NAME).resolve()
    for app in system.apps:
        if any(isinstance(each, Path) and each.resolve() == index for each in app.files.values()):
            fix = "move it, or name it in the app's `exclude`"
            raise UserError(f'{out} is among the files of app "{app.name}"; {fix}')
    updates = make_updates(system, options)
    if system.updates and not system.updates.pull:
        say("this system has no [updates.pull], so boards that run it poll no server")
    return updates


def _with_update(entries: list[Entry], new: Entry) -> list[Entry]:
    if new.kind == Kind.KEY and new.share != ALL:
        raise UserError("a key cannot be staged: the other boards would refuse all that it signs")
    if any(each.file == new.file for each in entries):
        return [new if each.file == new.file else each for each in entries]
    for each in entries:
        if new.is_for_same(each) and new.version <= each.version:
            fix = "boards take only newer versions, so give it a higher --version"
            raise UserError(f"{title_of(each.header)} is published there already; {fix}")
    return [*entries, new]


def _chosen(entries: list[Entry], options: Namespace) -> list[Entry]:
    """The newest of each app or image that is named; or else all the newest that are staged."""
    newest = [
        entry
        for number, entry in enumerate(entries, 1)
        if entry.kind != Kind.KEY and not any(map(entry.is_for_same, entries[number:]))
    ]
    apps = [each for each in newest if each.kind == Kind.APP and each.name in options.app]
    images = [each for each in newest if each.kind == Kind.IMAGE and options.image]
    for name in sorted(set(options.app) - {each.name for each in apps}):
        raise UserError(f'no update of an app "{name}" is published in {options.out}')
    if options.image and not images:
        raise UserError(f"no image is published in {options.out}")
    if not (chosen := apps + images or [each for each in newest if each.share != ALL]):
        raise UserError(f"nothing in {options.out} is staged; choose with --app or --image")
    return chosen


def _change_share(options: Namespace, share: Decimal) -> list[Entry]:
    for name in ("key", "boot_key", "version", "anyway", "board"):
        if getattr(options, name):
            raise UserError(f"--{name.replace('_', '-')} is for a new update; name its folder")
    if not (options.out / INDEX_NAME).is_file():
        raise UserError(f"nothing is published in {options.out}")
    with open_folder(options.out) as folder:
        chosen = _chosen(folder.entries, options)
        entries = [
            each._replace(share=share) if each in chosen else each for each in folder.entries
        ]
        warn_of_undone_apps(folder.entries, entries)
        folder.change_to(without_replaced(entries), {})
        return folder.entries


def _add(options: Namespace, share: Decimal) -> list[Entry]:
    # To `deploy`, whose code signs them, `out` is a file for one update.
    updates = _updates(Namespace(**vars(options) | {"out": None, "watch": False}), options.out)
    new = {Entry.of(update, share): update for update in updates}
    with open_folder(options.out) as folder:
        entries = folder.entries
        for entry in new:
            entries = _with_update(entries, entry)
        entries = without_replaced(entries)
        warn_of_undone_apps(folder.entries, entries)
        warn_of_refusals(folder.entries, list(new))
        folder.change_to(entries, {each.file: new[each] for each in entries if each in new})
        return entries


def publish(options: Namespace) -> int:
    if options.target:
        entries = _add(options, ALL if options.share is None else options.share)
    elif options.share is not None:
        entries = _change_share(options, options.share)
    else:
        raise UserError("name a system's folder to publish, or a new --share for what is there")
    print(*entries, sep="\n")
    return 0
