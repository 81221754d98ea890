"""The RSA key that signs images for U-Boot: where it is kept, and how a project gets one."""

import base64
import hashlib
import os
import re
import tomllib
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from lionpy.messages import UserError, say
from lionpy.system.card import BOOT_KEY_BITS
from lionpy.system.secret import BOOT_LABEL, key_text_in

BootKey = rsa.RSAPrivateKey

_COMMENT = "# For `lionpy build --format card`: the public key that U-Boot checks images against."
_CARD_HEADER = re.compile(r"^[ \t]*\[[ \t]*card[ \t]*\].*\n", re.MULTILINE)
_UPDATES_HEADER = re.compile(r"^(#.*\n)*\[updates\]", re.MULTILINE)


def beside(update_key: Path | None) -> Path | None:
    """Where the boot key is, if the key for updates is there. None is the usual place of each."""
    return update_key and update_key.with_name(f"{update_key.name}.boot")


def _usual_place(public: bytes) -> Path:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return home / "lionpy/boot-keys" / f"{hashlib.sha256(public).hexdigest()[:16]}.key"


def _public(key: BootKey) -> bytes:
    return key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)


def private_pem(key: BootKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())


def _save(key: BootKey, path: Path | None) -> Path:
    if not path:
        path = _usual_place(_public(key))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise UserError(f"{path} exists, and a key is never overwritten; name a new file") from None
    with open(descriptor, "wb") as file:
        file.write(private_pem(key).replace(b"PRIVATE KEY", BOOT_LABEL.encode()))
        file.flush()
        os.fsync(descriptor)
    return path


def _with_line(text: str, line: str) -> str:
    """In the file's own [card]; or in a new one, so that [updates] stays the last table."""
    ending = "\r\n" if "\r\n" in text else "\n"
    text += "" if text.endswith("\n") else ending
    if header := _CARD_HEADER.search(text):
        return text[: header.end()] + line + ending + text[header.end() :]
    table = "".join(each + ending for each in (_COMMENT, "[card]", line))
    if updates := _UPDATES_HEADER.search(text):
        return text[: updates.start()] + table + ending + text[updates.start() :]
    return text + ending + table


def add_boot_key(system_file: Path, place: Path | None) -> None:
    """To a sound system file that has none."""
    key = rsa.generate_private_key(65537, BOOT_KEY_BITS)
    public = base64.b64encode(_public(key)).decode()
    line = f'boot_key = "{public}"'
    text = _with_line(system_file.read_bytes().decode(), line)
    try:
        written = tomllib.loads(text.removeprefix("\ufeff")).get("card", {}).get("boot_key")
    except tomllib.TOMLDecodeError:
        written = None
    with system_file.open("r+b") as file:  # So that no key is made for a file that is read-only.
        saved = _save(key, place)
        say(f"wrote the private key for booting to {saved}; back it up, as no board takes another")
        if written == public:
            file.write(text.encode())
        else:
            say(f"add this line to the table `card` of {system_file}:\n{line}")


def load_boot_key(path: Path | None, public: bytes) -> BootKey:
    """The private half of the system file's key."""
    path = path or _usual_place(public)
    if not path.exists():
        raise UserError(f"there is no boot key at {path}; name this system's with --boot-key FILE")
    try:
        key = serialization.load_der_private_key(base64.b64decode(key_text_in(path) or b""), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, BootKey):
        raise UserError(f"{path} is not a boot key that `lionpy keygen` made")
    if _public(key) != public:
        raise UserError(f"{path} is not the private half of the boot_key in system.toml")
    return key
