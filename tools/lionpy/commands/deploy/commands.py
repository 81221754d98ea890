"""What `lionpy keygen` and `lionpy deploy` do."""

import threading
from argparse import Namespace
from pathlib import Path

from lionpy.commands.cards import give_boot_key, lacks_only_boot_key
from lionpy.commands.deploy.fleet import update_boards
from lionpy.commands.deploy.keygen import lacks_key, turn_updates_on
from lionpy.commands.deploy.making import (
    is_signed_file,
    load_system,
    make_updates,
    read_update,
    system_file,
)
from lionpy.commands.deploy.new_key import replace_key
from lionpy.commands.deploy.sending import Address, parse_boards
from lionpy.commands.deploy.update_file import title_of
from lionpy.messages import UserError, say
from lionpy.system.secret import key_text_in
from lionpy.watch.changes import saved_systems

FAILED_STATUS = 1


def keygen(options: Namespace) -> int:
    path = system_file(options.target)
    if options.replace and options.boot_only:
        raise UserError("a card's boot key cannot be replaced, except by flashing a new card")
    if options.replace:
        replace_key(path, options)
        return 0
    if options.old_key or options.out:
        raise UserError("--old-key and --out go with --replace")
    if not options.boot_only and (lacks_key(path) or not lacks_only_boot_key(path)):
        turn_updates_on(path, options.key)
    give_boot_key(path, options)
    return 0


def _deploy_each_save(boards: list[Address], options: Namespace) -> None:
    """Until it is interrupted."""
    if options.out or options.version is not None:
        raise UserError("--watch makes many updates, so it takes neither --out nor --version")
    if options.image:
        raise UserError("--watch sends only apps' files, so it does not take --image")
    first = load_system(options)
    make_updates(first, options)  # A missing key, say, ends it at once.
    saves = saved_systems(first, options.target, lambda: load_system(options), threading.Event())
    for system in saves:
        try:
            update_boards(boards, make_updates(system, options))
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
    is_signed = is_signed_file(target)
    if options.watch and not is_signed:
        _deploy_each_save(boards, options)
    updates = [read_update(options)] if is_signed else make_updates(load_system(options), options)
    if options.out:
        options.out.write_bytes(updates[0])
        say(f"wrote {options.out}: {title_of(updates[0])}")
    return 0 if update_boards(boards, updates) else FAILED_STATUS
