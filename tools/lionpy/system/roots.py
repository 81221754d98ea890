"""Reads the root certificates that `roots` grants, as DER certificates end to end.

A ValueError holds what is wrong, and then the fix.
"""

import binascii
import os
import re
from collections.abc import Iterator
from pathlib import Path

from lionpy.messages import say
from lionpy.system.values import MIB, format_size

FILE_BYTES_MAX = 4 * MIB
HOST_BUNDLES = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
]
_FIX = "name a file of PEM certificates, or of one in DER"


def parse_roots(value: object) -> bool | str:
    if isinstance(value, bool) or (isinstance(value, str) and value):
        return value
    raise ValueError("is not a grant of roots", 'write true for the host\'s, or "FILE.pem"')


def _first_length(der: bytes) -> int:
    header_bytes = 2 + der[1] - 0x80
    return header_bytes + int.from_bytes(der[2:header_bytes])


def _is_whole_certificate(der: bytes) -> bool:
    """The board finds each certificate by the length of the one before."""
    if len(der) < 4 or der[0] != 0x30 or der[1] not in (0x81, 0x82):
        return False
    return _first_length(der) == len(der)


def each_certificate(roots: bytes) -> Iterator[bytes]:
    while roots:
        length = _first_length(roots)
        yield roots[:length]
        roots = roots[length:]


def _read_file(path: Path) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        raise ValueError(f"there is no readable file {path}", _FIX)
    if path.stat().st_size > FILE_BYTES_MAX:
        raise ValueError(f"{path} is larger than {format_size(FILE_BYTES_MAX)}", _FIX)
    data = path.read_bytes()
    if _is_whole_certificate(data):
        return data
    certificates = []
    for number, block in enumerate(data.split(b"-----BEGIN CERTIFICATE-----")[1:], 1):
        text, end, _ = block.partition(b"-----END CERTIFICATE-----")
        try:
            der = binascii.a2b_base64(re.sub(rb"\s", b"", text), strict_mode=True)
        except binascii.Error:
            der = b""
        if not end or not _is_whole_certificate(der):
            raise ValueError(f"certificate {number} of {path} is damaged", "replace or remove it")
        certificates.append(der)
    if not certificates:
        raise ValueError(f"{path} holds no certificate", _FIX)
    return b"".join(certificates)


def _host_bundle() -> Path | None:
    named = os.environ.get("SSL_CERT_FILE") or next(filter(os.path.isfile, HOST_BUNDLES), None)
    return Path(named) if named else None


def read_roots(grant: bool | str, folder: Path) -> bytes:
    if isinstance(grant, str):
        return _read_file(folder / grant)
    if not grant:
        return b""
    if bundle := _host_bundle():
        return _read_file(bundle)
    raise ValueError(
        "this host has no root certificates", "install ca-certificates, or name a file"
    )


def host_roots() -> bytes:
    """For a command with no system file. Most never use TLS, so a bad bundle stops none."""
    try:
        return read_roots(_host_bundle() is not None, Path())
    except ValueError as error:
        say(f"TLS on the board has no root certificates: {error.args[0]}")
        return b""
