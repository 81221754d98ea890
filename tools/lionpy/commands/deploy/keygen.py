"""`lionpy keygen`: makes a key, and turns updates on in a system file."""

import re
import unicodedata
from pathlib import Path

from lionpy.commands.deploy.keys import make_key
from lionpy.messages import UserError, say
from lionpy.system.key_files import public_text
from lionpy.system.model import System
from lionpy.system.system_file import read_system_file
from lionpy.system.updates import PORT

_TABLE = """
# For `lionpy deploy`. This is the public key; the private one is in no file of the project.
[updates]
system = "{name}"
key = "{key}"
{disk}network = {{ forward = ["{port}:{port}"] }}
"""


def _free_disk(system: System) -> str:
    """A line that keeps the updater off the apps' blocks."""
    taken = [disk for app in system.apps for disk in app.settings.disk]
    for device in (n for n in range(1, 5) if f"block{n}" in system.board.devices):
        partitions = [disk.partition for disk in taken if disk.device == device]
        if not partitions:
            return f"disk = {{ device = {device} }}\n" if device > 1 else ""
        if all(isinstance(each, int) for each in partitions):
            free = min(set(range(1, len(partitions) + 2)) - set(partitions))
            return f"disk = {{ device = {device}, partition = {free} }}\n"
    raise UserError("updates need a partition; give each app's disk a partition by number")


def turn_updates_on(path: Path, key_path: Path | None) -> None:
    system = read_system_file(path, None)
    if system.updates:
        raise UserError(f"{path} has a key already; --replace makes a new one")
    disk = _free_disk(system)
    plain = unicodedata.normalize("NFKD", path.resolve().parent.name).encode("ascii", "ignore")
    name = re.sub(r"[^A-Za-z0-9]+", "-", plain.decode()).strip("-")[:32] or "system"
    ending = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    with path.open("a", encoding="utf-8", newline=ending) as file:
        key, place = make_key(key_path)
        file.write(_TABLE.format(name=name, key=public_text(key), disk=disk, port=PORT))
    say(f"wrote the private key to {place}; back it up, and share it only with those who deploy")
    say(f"added [updates] to {path}; boards that are flashed from now on take them")
