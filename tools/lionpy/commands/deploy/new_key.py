"""`lionpy keygen --replace`: a new key for a system, and the update that gives it to boards."""

from argparse import Namespace
from pathlib import Path

from lionpy.card.boot_key import beside, copy_boot_key
from lionpy.commands.deploy.keys import load_key, make_key, point_of
from lionpy.commands.deploy.making import choose_version
from lionpy.commands.deploy.update_file import pack_key
from lionpy.messages import UserError, say
from lionpy.system.card_layout import card_settings
from lionpy.system.key_files import public_text
from lionpy.system.system_file import read_system_file


def replace_key(path: Path, options: Namespace) -> None:
    """system.toml changes last, so that a failure leaves the old key in use."""
    system = read_system_file(path, None)
    if not (updates := system.updates):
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
    # It stays the same, and `deploy --image` looks for it by the place of the key for updates.
    if boot_key := card_settings(system).boot_key:
        copy_boot_key(boot_key, beside(options.old_key), beside(options.key))
    path.write_bytes(text.replace(public_text(old).encode(), public_text(new).encode()))
    say(f"wrote the new private key to {place}, and its public half to {path}")
    say(f"boards refuse the old key once they have had: lionpy deploy {out} HOST...")
    if updates.pull:
        say(f"for boards that poll, before any other update: lionpy publish {out} --out FOLDER")
