"""`lionpy keygen --operator`: puts an operator's public key in a system file."""

import getpass
import itertools
import json
import re
import tomllib
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path

from lionpy.commands.deploy.keys import point_of
from lionpy.commands.free_partition import free_partition, partitions_of_apps
from lionpy.commands.operate.keys import key_place, load_operator_key, make_operator_key
from lionpy.messages import UserError, say
from lionpy.system.key_files import public_text
from lionpy.system.model import System
from lionpy.system.operators import PORT
from lionpy.system.system_file import read_system_file

_TABLE = """
# For `lionpy status`, `logs` and `shell`. Each operator's private key is in no file of the project.
[operator]
{key}
status = true
logs = true
shell = {shell}
{disk}network = {{ forward = ["{port}:{port}"] }}
"""
_HEADING = re.compile(r"^[ \t]*\[[ \t]*operator(\.keys)?[ \t]*\].*\n", re.MULTILINE)


def _free_name(taken: Collection[str]) -> str:
    try:
        login = re.sub(r"[^A-Za-z0-9]+", "-", getpass.getuser()).strip("-")[:24]
    except (KeyError, OSError):  # as for a container's user, who is in no list
        login = ""
    login = login or "operator"
    names = itertools.chain([login], (f"{login}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _with_updates_in_a_partition(text: str, system: System) -> str:
    """By default updates take all of disk 1, and most boards have no other for their key."""
    if not system.updates or "disk" in system.updates.model_fields_set:
        return text
    line = "disk = { device = 1, partition = 1 }\n"
    changed, count = re.subn(r"(?m)^\[updates\].*\n", lambda heading: heading[0] + line, text)
    if count:
        say("[updates] now has partition 1 of its disk, not all of it; a card has that anyway,")
        say("but an image from `lionpy run --disk` must be deleted, so that it is made again")
    return changed


def _free_disk(system: System, *, updates_have_moved: bool) -> str:
    """A line that keeps the board's key off the blocks of all others, or none if none can."""
    taken = partitions_of_apps(system)
    if updates := system.updates:
        taken.append((updates.disk.device, 1 if updates_have_moved else updates.disk.partition))
    if free := free_partition(system, taken):
        return f"disk = {{ device = {free[0]}, partition = {free[1]} }}\n"
    say("no partition is free for the board's own key, so it will have a new one at each boot;")
    say("to mend that, number the partitions of all disks, and give [operator] a `disk` too")
    return ""


def _with_key(text: str, name: str, key: str) -> str:
    """In whichever way the table lists its keys, as long as each has a line."""
    headings = sorted(_HEADING.finditer(text), key=lambda heading: not heading[1])
    if headings:
        line = f'{"" if headings[0][1] else "keys."}{name} = "{key}"\n'
        changed = text[: headings[0].end()] + line + text[headings[0].end() :]
        try:
            tomllib.loads(changed.removeprefix("\ufeff"))
            return changed
        except tomllib.TOMLDecodeError:
            pass
    raise UserError(f'add this to the keys of [operator] yourself: {name} = "{key}"')


def add_operator(path: Path, key_path: Path | None) -> None:
    system = read_system_file(path, None)
    assert system.file
    table, place = system.file.operator, key_place(key_path)
    is_new = not place.exists()
    key = make_operator_key(place) if is_new else load_operator_key(place)
    if is_new:
        say(f"wrote your operator's key to {place}; back it up, and share it with nobody")
    if system.updates and system.updates.key == point_of(key):
        raise UserError(f"{place} signs updates, and an operator needs a key of their own")
    if table and point_of(key) in table.keys.values():
        say(f"{path} has the key in {place} already")
        return
    before = path.read_bytes()
    text = before.decode().replace("\r\n", "\n")
    name = _free_name(table.keys if table else ())
    if table:
        text = _with_key(text, name, public_text(key))
    else:
        shell = [each for each, app in system.file.apps.items() if app.language == "python"]
        line = f'keys.{name} = "{public_text(key)}"'
        rest = _with_updates_in_a_partition(text, system)
        disk = _free_disk(system, updates_have_moved=rest != text)
        text = rest + _TABLE.format(key=line, shell=json.dumps(shell), disk=disk, port=PORT)
    path.write_bytes(text.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode())
    try:
        read_system_file(path, None)
    except UserError:  # There may be too many operators now, or a forward may clash.
        path.write_bytes(before)
        raise
    say(f'added the operator "{name}" to {path}; boards know them from their next image on')


def keygen(options: Namespace) -> int:
    path = options.target / "system.toml" if options.target.is_dir() else options.target
    if path.suffix != ".toml" or not path.is_file():
        raise UserError(f"operators are named in a system.toml, and {options.target} has none")
    add_operator(path, options.key)
    return 0
