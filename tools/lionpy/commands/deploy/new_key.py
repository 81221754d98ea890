"""`lionpy keygen --replace`: a new key for a system, and the update that gives it to boards."""

import shutil
from argparse import Namespace
from pathlib import Path

from lionpy.card.boot_key import beside
from lionpy.commands.deploy.keys import load_key, make_key, point_of, public_text
from lionpy.commands.deploy.making import choose_version
from lionpy.commands.deploy.update_file import pack_key
from lionpy.messages import UserError, say
from lionpy.system.system_file import read_system_file


def _bring_boot_key(old_place: Path | None, new_place: Path | None) -> None:
    """It stays the same, and `deploy --image` looks for it beside the key for updates."""
    old, new = beside(old_place), beside(new_place)
    if old and new and old.exists() and not new.exists():
        shutil.copy(old, new)


def replace_key(path: Path, options: Namespace) -> None:
    """system.toml changes last, so that a failure leaves the old key in use."""
    if not (updates := read_system_file(path, None).updates):
        raise UserError(f"{path} has no key to replace; leave out --replace")
    if options.out and options.out.exists():  # A board that was off may still need it.
        raise UserError(f"{options.out} exists; name a new file with --out")
    if options.key and options.key.exists() and not options.old_key:
        raise UserError("--key names the new key's file; give the present key with --old-key")
    old = load_key(options.old_key, updates.key, "--old-key")
    text = path.read_bytes()
    if public_text(old).encode() not in text:
        raise UserError(f"write updates.key in {path} as one plain string")
    new, place = make_key(options.key)
    out = options.out or place.with_name(f"{place.name}.update")
    with out.open("xb") as file:
        file.write(pack_key(updates.system, choose_version(None), point_of(new), old))
    _bring_boot_key(options.old_key, options.key)
    path.write_bytes(text.replace(public_text(old).encode(), public_text(new).encode()))
    say(f"wrote the new private key to {place}, and its public half to {path}")
    say(f"boards refuse the old key once they have had: lionpy deploy {out} HOST...")
