"""What `lionpy keygen` and `lionpy deploy` do."""

import queue
import re
import threading
import time
import tomllib
from argparse import Namespace
from pathlib import Path

from lionpy.bundle import pack_bundle
from lionpy.deploy.fixed import Fixed, fixed_digests
from lionpy.deploy.keys import load_key, make_key, public_text
from lionpy.deploy.secret import key_text_in
from lionpy.deploy.sending import Address, NoAnswerError, parse_boards, send_update
from lionpy.deploy.update_file import Label, pack_update, title_of
from lionpy.messages import UserError, say
from lionpy.system import targets
from lionpy.system.model import System
from lionpy.system.problems import nearest
from lionpy.system.update_checks import updated_apps
from lionpy.system.updates import PORT, VERSION_MAX
from lionpy.system.values import MIB, format_size

BOARDS_AT_ONCE = 16
FILE_BYTES_MAX = 65 * MIB
FAILED_STATUS = 1
_TABLE = """
# For `lionpy deploy`. This is the public key; the private one is in no file of the project.
[updates]
system = "{name}"
key = "{key}"
{disk}network = {{ forward = ["{port}:{port}"] }}
"""


def _system_file(target: Path) -> Path:
    path = target / "system.toml" if target.is_dir() else target
    if path.suffix != ".toml" or not path.is_file():
        raise UserError(f"updates are turned on in a system.toml, and {target} has none")
    return path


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


def keygen(options: Namespace) -> int:
    path = _system_file(options.target)
    system = targets.system_for_target(path, targets.Request(None))
    if "updates" in tomllib.loads(path.read_text(encoding="utf-8-sig")):
        raise UserError(f"{path} has a key already; for a new one, first remove its [updates]")
    disk = _free_disk(system)
    name = re.sub(r"[^A-Za-z0-9]+", "-", path.resolve().parent.name).strip("-")[:32] or "system"
    ending = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    with path.open("a", encoding="utf-8", newline=ending) as file:
        key, place = make_key(options.key)
        file.write(_TABLE.format(name=name, key=public_text(key), disk=disk, port=PORT))
    say(f"wrote the private key to {place}; back it up, and share it only with those who deploy")
    say(f"added [updates] to {path}; boards that are flashed from now on take them")
    return 0


def _make_updates(options: Namespace) -> list[bytes]:
    path = _system_file(options.target)
    system = targets.system_for_target(path, targets.Request(options.board))
    if not (settings := system.updates):
        raise UserError(f"{path} has no [updates]; `lionpy keygen {options.target}` adds them")
    names = updated_apps(settings, {app.name: app.settings for app in system.apps})
    for name in sorted(set(options.app) - set(names)):
        raise UserError(f'this system updates no app "{name}"; {nearest(name, names)}')
    apps = [app for app in system.apps if app.name in (options.app or names)]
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
        if len(bundle := pack_bundle(app.files)) > settings.size:
            limit = f"updates.size of {format_size(settings.size)}"
            raise UserError(f'app "{app.name}" has {len(bundle):,} bytes, more than the {limit}')
        label = Label(settings.system, app.name, version, fixed, tolerated)
        updates.append(pack_update(label, bundle, key))
    return updates


def _read_update(options: Namespace) -> bytes:
    path: Path = options.target
    for name in ("app", "key", "out", "version", "anyway", "board"):
        if getattr(options, name):
            raise UserError(f"{path} is signed already, so --{name} cannot change it")
    if path.stat().st_size > FILE_BYTES_MAX:
        raise UserError(f"{path} is larger than any update can be")
    if key_text_in(path):
        raise UserError(f"{path} is a private key; name the system's folder first, and then --key")
    return path.read_bytes()


def _update_board(board: Address, updates: list[bytes]) -> bool:
    """An app that fails ends its board's turn, since those after it may depend on it."""
    for update in updates:
        title = f"{board}: {title_of(update) or 'the file'}"
        try:
            answer = send_update(board, update, lambda: say(f"{title}: on trial"))  # noqa: B023
        except NoAnswerError as error:
            print(f"{title}: failed: {error}\n", end="", flush=True)
            return False
        print(f"{title}: {answer}\n", end="", flush=True)
        if not answer.is_success:
            return False
    return True


def _update_boards(boards: list[Address], updates: list[bytes]) -> list[Address]:
    """Return those that failed. The threads are daemons, so that Ctrl-C waits for no board."""
    waiting = queue.SimpleQueue[Address | None]()
    for board in (*boards, *[None] * BOARDS_AT_ONCE):
        waiting.put(board)
    updated = set()

    def work() -> None:
        while board := waiting.get():
            if _update_board(board, updates):
                updated.add(board)

    workers = [threading.Thread(target=work, daemon=True) for _ in boards[:BOARDS_AT_ONCE]]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return [board for board in boards if board not in updated]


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
    updates = [_read_update(options)] if is_signed else _make_updates(options)
    if options.out:
        options.out.write_bytes(updates[0])
        say(f"wrote {options.out}: {title_of(updates[0])}")
    if failed := _update_boards(boards, updates):
        if len(boards) > 1:
            say(f"{len(failed)} of {len(boards)} boards failed: {' '.join(map(str, failed))}")
        return FAILED_STATUS
    return 0
