"""Keeps what belongs to one board off a card, of which every board gets a copy."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_der_private_key

from lionpy.build.bytecode import HIDDEN
from lionpy.messages import UserError
from lionpy.system.card_layout import card_settings
from lionpy.system.files import matches
from lionpy.system.linux_apps import HEADER
from lionpy.system.model import System
from lionpy.system.secret import FILE_BYTES_MAX
from lionpy.system.system_file import ENVIRONMENT

LINUX_ROOT = HEADER.text("LINUX_ROOT_ENTRY")
SEED_PATTERNS = ("seed", "seed.bin", "*.seed")
SEED_BYTES = 32
_SEED_USE = re.compile(rb"""use_seed_file\(\s*(?:path\s*=\s*)?["']([^"'\n]+)["']""")
_PEM_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY-----.{0,200}?[A-Za-z0-9+/]{40}", re.DOTALL)
_FIX = "take it out, and give each board its own with `lionpy disk put`"


def _data(source: Path | bytes) -> bytes:
    """Nothing, of a file that is too large to be a key's."""
    if isinstance(source, bytes):
        return source
    is_small = source.is_file() and source.stat().st_size <= FILE_BYTES_MAX
    return source.read_bytes() if is_small else b""


def _seed_names(system: System) -> set[str]:
    """Of the files that the apps' code gives to use_seed_file."""
    code = [file for app in system.apps for name, file in app.files.items() if name.endswith(".py")]
    paths = [path for source in code for path in _SEED_USE.findall(_data(source))]
    return {PurePosixPath(path.decode(errors="replace")).name.lower() for path in paths}


def _is_private_key(data: bytes) -> bool:
    if data.startswith(b"\x30"):  # as all DER does
        with contextlib.suppress(ValueError, TypeError, UnsupportedAlgorithm):
            return bool(load_der_private_key(data, None))
    # With the zeros of UTF-16 out, a copy that Windows has saved is found too.
    return bool(_PEM_KEY.search(data.replace(b"\0", b"")))


def refuse_secrets(system: System, files: Mapping[str, Path | bytes]) -> None:
    seeds, allowed = _seed_names(system), card_settings(system).shared_keys
    for name, source in files.items():
        path, data = name.removeprefix(f"{LINUX_ROOT}/").removeprefix(HIDDEN), _data(source)
        shown = (
            source if isinstance(source, Path) else "an app's env" if name == ENVIRONMENT else path
        )
        base = PurePosixPath(path).name.lower()
        is_like_seed = matches(base, SEED_PATTERNS) and len(data) == SEED_BYTES
        if data and (base in seeds or is_like_seed):
            raise UserError(f"{shown} is a seed, and no two boards may share one\n  fix: {_FIX}")
        if not matches(path, allowed) and _is_private_key(data):
            raise UserError(
                f"{shown} holds a private key, and every board would get a copy\n  fix: {_FIX};"
                f' or, if all are meant to share it, add shared_keys = ["{path}"] under [card]'
            )
