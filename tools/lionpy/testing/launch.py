"""Turns a test's target and options into a `lionpy run` that starts promptly, on free ports."""

import contextlib
import io
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from lionpy.cli import build_arguments, parse_arguments
from lionpy.messages import UserError
from lionpy.system.grants import file_table
from lionpy.system.system_file import read_for_board
from lionpy.system.values import Forward

# With -P, a test folder's own random.py or logging.py is not taken for Python's.
LIONPY = [sys.executable, "-P", "-m", "lionpy"]

_compiled: set[tuple[str, ...]] = set()


def _compile(arguments: list[str]) -> None:
    """Apart from the run, so that no time-out has to cover a first compile."""
    command = [*LIONPY, *build_arguments(arguments)]
    if tuple(command) not in _compiled:
        with tempfile.TemporaryDirectory() as out:
            done = subprocess.run(
                [*command, "--out", out], capture_output=True, text=True, errors="replace"
            )
        if done.returncode != 0:
            raise UserError(done.stderr.strip())
        _compiled.add(tuple(command))


def _own_forwards(target: Path, board: str | None) -> list[Forward]:
    path = target / "system.toml" if target.is_dir() else target
    if path.suffix != ".toml" or not path.exists():
        return [Forward("tcp", "127.0.0.1", 0, 80)]
    file = file_table(path.parent).model_validate(read_for_board(path, board).data)
    networks = [each.network for each in (*file.apps.values(), file.updates, file.operator) if each]
    return [forward for network in networks if network for forward in network.forward]


def prepare(target: Path, options: list[str]) -> tuple[list[str], list[Forward]]:
    """Return the command, and the ports that will lead to the board."""
    arguments = ["run", str(target), *options]
    try:
        with contextlib.redirect_stderr(io.StringIO()) as usage:
            flags = parse_arguments(arguments)
    except SystemExit:
        raise UserError(usage.getvalue().strip()) from None
    _compile(arguments)
    own = [] if flags.netdev else _own_forwards(target, flags.board)
    # A flag cannot say which app it is for, so a port that several apps have keeps its forwards.
    uses = Counter((each.protocol, each.guest_port) for each in (*own, *flags.forward))
    movable = [each for each in own if uses[each.protocol, each.guest_port] == 1]
    arguments += [f"--forward=0:{each.guest_port}/{each.protocol}" for each in movable]
    return [*LIONPY, *arguments], [*own, *flags.forward]
