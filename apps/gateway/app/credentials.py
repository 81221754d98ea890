"""The board's own key, and the certificates with which it and its servers know each other."""

import os
import ssl

from lions import identity

KEY = "/data/key.pem"
CERTIFICATE = "/data/board.pem"
AUTHORITY = "/data/ca.pem"


def request() -> str:
    identity.make_key(KEY)
    return identity.certificate_request(KEY)


def install(chain: bytes) -> None:
    identity.make_key(KEY)
    identity.install_certificate(CERTIFICATE, chain, KEY)


def private_key() -> str:
    identity.make_key(KEY)
    with open(KEY) as file:
        return file.read()


def context() -> ssl.SSLContext | None:
    """None if the card names no authority."""
    if not os.path.exists(AUTHORITY):
        return None
    made = ssl.create_default_context(cafile=AUTHORITY)
    if os.path.exists(CERTIFICATE):
        made.load_cert_chain(CERTIFICATE, KEY)
    return made
