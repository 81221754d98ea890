"""The private key for updates: where it is kept, and what it signs."""

import base64
import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from lionpy.messages import UserError
from lionpy.system.secret import LABEL, key_text_in
from lionpy.wiring.fixed import key_id

PrivateKey = ec.EllipticCurvePrivateKey


def point_of(key: PrivateKey) -> bytes:
    """The public key as a board holds it: x and y."""
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)[1:]


def public_text(key: PrivateKey) -> str:
    encoded = key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return base64.b64encode(encoded).decode()


def usual_place(point: bytes) -> Path:
    """Outside every project, and outside the cache, which anyone may delete."""
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return home / "lionpy/keys" / f"{key_id(point).hex()}.key"


def make_key(path: Path | None) -> tuple[PrivateKey, Path]:
    key = ec.generate_private_key(ec.SECP256R1())
    if not path:
        path = usual_place(point_of(key))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise UserError(f"{path} exists, and a key is never overwritten; name a new file") from None
    with open(descriptor, "wb") as file:
        file.write(pem.replace(b"PRIVATE KEY", LABEL.encode()))
        file.flush()
        os.fsync(descriptor)
    return key, path


def load_key(path: Path | None, point: bytes, option: str = "--key") -> PrivateKey:
    """The private half of the system file's key."""
    path = path or usual_place(point)
    if not path.exists():
        raise UserError(f"there is no private key at {path}; name this system's with {option} FILE")
    try:
        key = serialization.load_der_private_key(base64.b64decode(key_text_in(path) or b""), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, PrivateKey):
        raise UserError(f"{path} is not a key that `lionpy keygen` made")
    if point_of(key) != point:
        raise UserError(f"{path} is not the private half of the key in system.toml")
    return key


def sign(key: PrivateKey, data: bytes) -> bytes:
    r, s = decode_dss_signature(key.sign(data, ec.ECDSA(hashes.SHA256())))
    return r.to_bytes(32) + s.to_bytes(32)
