"""The private key for updates: where it is kept, and what it signs."""

from pathlib import Path

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from lionpy.messages import UserError
from lionpy.system.key_files import read_key, settings_folder, write_key
from lionpy.system.secret import LABEL
from lionpy.wiring.fixed import key_id

PrivateKey = ec.EllipticCurvePrivateKey


def point_of(key: PrivateKey) -> bytes:
    """The public key as a board holds it: x and y."""
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)[1:]


def usual_place(point: bytes) -> Path:
    return settings_folder() / "keys" / f"{key_id(point).hex()}.key"


def make_key(path: Path | None) -> tuple[PrivateKey, Path]:
    key = ec.generate_private_key(ec.SECP256R1())
    path = path or usual_place(point_of(key))
    write_key(path, key, LABEL)
    return key, path


def load_key(path: Path | None, point: bytes, option: str = "--key") -> PrivateKey:
    """The private half of the system file's key."""
    path = path or usual_place(point)
    if not path.exists():
        raise UserError(f"there is no private key at {path}; name this system's with {option} FILE")
    key = read_key(path)
    if not isinstance(key, PrivateKey):
        raise UserError(f"{path} is not a key that `lionpy keygen` made")
    if point_of(key) != point:
        raise UserError(f"{path} is not the private half of the key in system.toml")
    return key


def sign(key: PrivateKey, data: bytes) -> bytes:
    r, s = decode_dss_signature(key.sign(data, ec.ECDSA(hashes.SHA256())))
    return r.to_bytes(32) + s.to_bytes(32)
