"""A certificate chain and its key, as one PEM text."""

import ssl
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lionpy.messages import UserError
from lionpy.places import program

PEM_BYTES_MAX = 65536  # as in webserver/renewal.py


def self_signed() -> bytes:
    """It is made anew for each run, and is kept nowhere but on the board."""
    command = [program("openssl", package="openssl"), "req", "-x509", "-nodes", "-days", "365"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=localhost"]
    command += ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1", "-keyout", "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def read_identity(paths: Sequence[Path]) -> bytes:
    """From a chain and a key, or from one file with both."""
    names = " and ".join(map(str, paths))
    if sum(path.stat().st_size for path in paths) >= PEM_BYTES_MAX:
        raise UserError(f"{names}: larger than the limit of 64 KiB")
    text = "\n".join(path.read_text(encoding="utf-8-sig", errors="replace") for path in paths)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(paths[0], paths[-1], password="")
    except ssl.SSLError as error:
        if error.reason == "KEY_VALUES_MISMATCH":
            raise UserError(f"{names}: the key is not that of the certificate") from None
        wanted = "a PEM certificate, and then its key with no password"
        raise UserError(f"{names}: --tls needs {wanted}") from None
    return text.encode()
