"""Writes and reads the files of lionpy's private keys, each with its label from secret.py."""

import base64
import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from lionpy.messages import UserError
from lionpy.system.secret import key_text_in


def settings_folder() -> Path:
    """Outside every project, and outside the cache, which anyone may delete."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "lionpy"


def private_pem(key: PrivateKeyTypes) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())


def public_der(key: PrivateKeyTypes) -> bytes:
    return key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)


def public_text(key: PrivateKeyTypes) -> str:
    """As it stands in a system file."""
    return base64.b64encode(public_der(key)).decode()


def write_key(path: Path, key: PrivateKeyTypes, label: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise UserError(f"{path} exists, and a key is never overwritten; name a new file") from None
    with open(descriptor, "wb") as file:
        file.write(private_pem(key).replace(b"PRIVATE KEY", label.encode()))
        file.flush()
        os.fsync(descriptor)


def read_key(path: Path) -> PrivateKeyTypes | None:
    """None if the file holds no key that lionpy wrote."""
    try:
        return serialization.load_der_private_key(base64.b64decode(key_text_in(path) or b""), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
