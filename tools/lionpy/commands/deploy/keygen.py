"""`lionpy keygen`: makes a key, and turns updates on in a system file."""

import copy
import re
import tomllib
import unicodedata
from pathlib import Path

from lionpy.commands.deploy.keys import make_key
from lionpy.commands.free_partition import free_partition, partitions_of_apps
from lionpy.messages import UserError, say
from lionpy.system.key_files import public_text
from lionpy.system.model import System
from lionpy.system.problems import TomlFile
from lionpy.system.system_file import system_in
from lionpy.system.updates import PORT

_NEW_TABLE = """
# For `lionpy deploy`. This is the public key; the private one is in no file of the project.
[updates]
"""
_HEADING = re.compile(r"^\ufeff?[ \t]*\[[ \t]*updates[ \t]*\].*\n", re.MULTILINE)


def lacks_key(path: Path) -> bool:
    """It may have the rest of [updates], such as [updates.pull]."""
    table = TomlFile(path).data.get("updates", {})
    return isinstance(table, dict) and "key" not in table


def _system_before(toml: TomlFile) -> System:
    """Without what cannot be checked until there is a key."""
    data = copy.deepcopy(toml.data)
    data.pop("updates", None)
    for app in apps.values() if isinstance(apps := data.get("apps"), dict) else ():
        if isinstance(app, dict):
            app.pop("rollback", None)
    return system_in(toml.rearranged(data, {}), None)


def _free_disk(system: System) -> str:
    """A line that keeps the updater off the apps' blocks."""
    taken = partitions_of_apps(system)
    if not (free := free_partition(system, taken)):
        raise UserError("updates need a partition; give each app's disk a partition by number")
    device, partition = free
    if any(each == device for each, _ in taken):
        return f"disk = {{ device = {device}, partition = {partition} }}\n"
    return f"disk = {{ device = {device} }}\n" if device > 1 else ""


def _with_lines(text: str, lines: str) -> str:
    """At the top of [updates]. TOML lets that table come after [updates.pull]."""
    ending = "\r\n" if "\r\n" in text else "\n"
    text += "" if text.endswith("\n") else ending
    if heading := _HEADING.search(text):
        return text[: heading.end()] + lines.replace("\n", ending) + text[heading.end() :]
    return text + (_NEW_TABLE + lines).replace("\n", ending)


def turn_updates_on(path: Path, key_path: Path | None) -> None:
    """What the user has written under [updates] stays."""
    if not lacks_key(path):
        raise UserError(f"{path} has a key already; --replace makes a new one")
    toml = TomlFile(path)
    system, given = _system_before(toml), toml.data.get("updates", {})
    plain = unicodedata.normalize("NFKD", path.resolve().parent.name).encode("ascii", "ignore")
    name = re.sub(r"[^A-Za-z0-9]+", "-", plain.decode()).strip("-")[:32] or "system"
    before = "" if "system" in given else f'system = "{name}"\n'
    after = "" if "disk" in given else _free_disk(system)
    after += "" if "network" in given else f'network = {{ forward = ["{PORT}:{PORT}"] }}\n'
    text = path.read_bytes().decode()
    try:
        tomllib.loads(_with_lines(text, f'{before}key = ""\n{after}').removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError:
        raise UserError(f"write `updates` in {path} as a table, under a line [updates]") from None
    with path.open("r+b") as file:  # So that no key is made for a file that is read-only.
        key, place = make_key(key_path)
        file.write(_with_lines(text, f'{before}key = "{public_text(key)}"\n{after}').encode())
    say(f"wrote the private key to {place}; back it up, and share it only with those who deploy")
    say(f"added [updates] to {path}; boards that are flashed from now on take them")
