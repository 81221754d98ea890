"""Which key each board is known by, in the manner of ssh's known_hosts, and `lionpy trust`."""

import base64
import contextlib
import fcntl
import hashlib
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from lionpy.commands.deploy.sending import Address, parse_boards
from lionpy.commands.operate.frames import BoardError
from lionpy.messages import UserError, say
from lionpy.system.key_files import settings_folder
from lionpy.system.operators import PORT

_FINGERPRINT = "SHA256:[A-Za-z0-9+/]{43}"


class Pin(NamedTuple):
    address: str
    fingerprint: str
    serial_number: str = ""

    def __str__(self) -> str:
        return " ".join(self).rstrip()


class ChangedKeyError(BoardError):
    pass


def fingerprint_of(certificate: bytes) -> str:
    try:
        key = x509.load_der_x509_certificate(certificate).public_key()
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        raise BoardError("its certificate cannot be read") from None
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))
    return "SHA256:" + base64.b64encode(digest.digest()).decode().rstrip("=")


def _path() -> Path:
    return settings_folder() / "known_boards"


def _read() -> list[Pin]:
    """A line that cannot be read is an error: to pass over it would let any key in."""
    if not _path().exists():
        return []
    pins = []
    text = _path().read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if match := re.fullmatch(rf"([\w.-]+)(:[0-9]+)?\s+({_FINGERPRINT})(?:\s+(.*))?", line):
            pins.append(Pin(match[1].lower() + (match[2] or f":{PORT}"), match[3], match[4] or ""))
        elif line and not line.startswith("#"):
            raise UserError(f"{_path()}:{number}: a line is HOST:PORT and then SHA256:...")
    return pins


@contextlib.contextmanager
def _editing() -> Iterator[list[Pin]]:
    """Other threads and commands wait, and a reader never finds half a file."""
    settings_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = os.open(settings_folder(), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        before = _read()
        pins = list(before)
        yield pins
        if pins != before:
            new = _path().resolve().with_suffix(".new")
            new.write_text("".join(f"{pin}\n" for pin in pins), encoding="utf-8")
            new.replace(_path().resolve())
    finally:
        os.close(folder)


def _refusal(shown: Pin, known: Pin, pins: list[Pin], *, keeps_key: bool) -> ChangedKeyError:
    lines = [
        "THE BOARD'S KEY HAS CHANGED, so nothing was sent. Someone may be posing as the board.",
        f"known: {known}",
        f"shown: {shown}",
    ]
    if other := next((pin for pin in pins if pin.fingerprint == shown.fingerprint), None):
        lines.append(f"That is the key of {other.address}. Have the boards changed addresses?")
    elif not keeps_key:
        lines.append("It says that it has no disk for its key, and so makes one at each boot.")
    lines.append("A board with a new card has a new key. If its console shows this one, run:")
    lines.append(f"lionpy trust {shown.address} {shown.fingerprint}")
    return ChangedKeyError("\n  ".join(lines))


def check_board(
    board: Address, fingerprint: str, serial_number: str, *, keeps_key: bool, is_strict: bool
) -> None:
    """A pin holds for the address, and for the serial number at any address that is new."""
    shown = Pin(str(board).lower(), fingerprint, serial_number.strip())
    with _editing() as pins:
        if at_address := [pin for pin in pins if pin.address == shown.address]:
            if at_address[0].fingerprint != fingerprint:
                raise _refusal(shown, at_address[0], pins, keeps_key=keeps_key)
            if not at_address[0].serial_number:
                pins[pins.index(at_address[0])] = shown
            return
        if not any(pin.fingerprint == fingerprint for pin in pins):
            for pin in pins:
                if pin.serial_number and pin.serial_number == shown.serial_number:
                    raise _refusal(shown, pin, pins, keeps_key=keeps_key)
            if is_strict:
                fix = f"if its console shows the same, run: lionpy trust {board} {fingerprint}"
                raise BoardError(f"its key is not known; {fix}")
            say(f"{board} is new, and is known from now on by the key {fingerprint}")
        pins.append(shown)


def trust(options: Namespace) -> int:
    if options.forget and (not options.board or options.fingerprint):
        raise UserError("--forget takes a board, and no fingerprint")
    if options.fingerprint and not re.fullmatch(_FINGERPRINT, options.fingerprint):
        raise UserError(f'"{options.fingerprint}" is not SHA256: and 43 characters of base64')
    boards = parse_boards([options.board] if options.board else [], PORT)
    addresses = [str(board).lower() for board in boards]
    if options.fingerprint and len(addresses) != 1:
        raise UserError("a fingerprint belongs to one board")
    with _editing() as pins:
        chosen = [pin for pin in pins if pin.address in addresses or not options.board]
        if options.board and not chosen and not options.fingerprint:
            raise UserError(f"{options.board} is not among the boards in {_path()}")
        if options.forget or options.fingerprint:
            # The old key is no longer that board's, under whichever address it was seen.
            stale = {pin.fingerprint for pin in chosen if options.forget}
            pins[:] = [pin for pin in pins if pin not in chosen and pin.fingerprint not in stale]
            pins += [Pin(addresses[0], options.fingerprint)] if options.fingerprint else []
            return 0
    for pin in chosen:
        print(pin)
    return 0
