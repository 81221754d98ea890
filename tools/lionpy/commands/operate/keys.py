"""An operator's private key: where it is kept, and how TLS presents it."""

import datetime
import os
import ssl
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from lionpy.messages import UserError
from lionpy.system.key_files import private_pem, read_key, settings_folder, write_key
from lionpy.system.secret import OPERATOR_LABEL

PrivateKey = ec.EllipticCurvePrivateKey


def key_place(path: Path | None) -> Path:
    """A person has one key for all projects, so a command that names only a host can find it."""
    return path or settings_folder() / "operator.key"


def make_operator_key(path: Path) -> PrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    write_key(path, key, OPERATOR_LABEL)
    return key


def load_operator_key(path: Path) -> PrivateKey:
    if not path.exists():
        fix = "`lionpy keygen FOLDER --operator` makes one, and --key FILE names another"
        raise UserError(f"there is no operator's key at {path}; {fix}")
    key = read_key(path)
    if not isinstance(key, PrivateKey) or not isinstance(key.curve, ec.SECP256R1):
        raise UserError(f"{path} is not a key that `lionpy keygen --operator` made")
    if OPERATOR_LABEL.encode() not in path.read_bytes().replace(b"\0", b""):
        raise UserError(f"{path} signs updates, and an operator needs a key of their own")
    return key


def _certificate(key: PrivateKey) -> bytes:
    """A board looks only at the public key in it."""
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "lionpy operator")])
    dates = datetime.datetime(1970, 1, 1), datetime.datetime(9999, 12, 31)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    return draft.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)


def tls_context(key: PrivateKey) -> ssl.SSLContext:
    """It takes any certificate, and so the caller must compare the board's key with its pin."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    with open(os.memfd_create("operator's key"), "wb", buffering=0) as file:  # on no disk
        file.write(private_pem(key) + _certificate(key))
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context
