"""The RSA key that signs images for U-Boot: where it is kept, and how a project gets one."""

import hashlib
import re
import tomllib
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import rsa

from lionpy.messages import UserError, say
from lionpy.system.card import BOOT_KEY_BITS
from lionpy.system.key_files import public_der, public_text, read_key, settings_folder, write_key
from lionpy.system.secret import BOOT_LABEL

BootKey = rsa.RSAPrivateKey

_COMMENT = "# For `lionpy build --format card`: the public key that U-Boot checks images against."
_CARD_HEADER = re.compile(r"^[ \t]*\[[ \t]*card[ \t]*\].*\n", re.MULTILINE)
_UPDATES_HEADER = re.compile(r"^(#.*\n)*\[updates\]", re.MULTILINE)


def beside(update_key: Path | None) -> Path | None:
    """Where the boot key is, if the key for updates is there. None is the usual place of each."""
    return update_key and update_key.with_name(f"{update_key.name}.boot")


def _usual_place(public: bytes) -> Path:
    return settings_folder() / "boot-keys" / f"{hashlib.sha256(public).hexdigest()[:16]}.key"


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
    public = public_text(key)
    line = f'boot_key = "{public}"'
    text = _with_line(system_file.read_bytes().decode(), line)
    try:
        written = tomllib.loads(text.removeprefix("\ufeff")).get("card", {}).get("boot_key")
    except tomllib.TOMLDecodeError:
        written = None
    with system_file.open("r+b") as file:  # So that no key is made for a file that is read-only.
        saved = place or _usual_place(public_der(key))
        write_key(saved, key, BOOT_LABEL)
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
    key = read_key(path)
    if not isinstance(key, BootKey):
        raise UserError(f"{path} is not a boot key that `lionpy keygen` made")
    if public_der(key) != public:
        raise UserError(f"{path} is not the private half of the boot_key in system.toml")
    return key


def copy_boot_key(public: bytes, source: Path | None, target: Path | None) -> None:
    """If it is at the one place, and nothing is at the other. None is the usual place."""
    key, target = read_key(source or _usual_place(public)), target or _usual_place(public)
    if key and public_der(key) == public and not target.exists():
        write_key(target, key, BOOT_LABEL)
