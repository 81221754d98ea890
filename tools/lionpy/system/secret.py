"""Tells lionpy's private keys by their contents, so that no name or place gets one onto a board."""

import re
from pathlib import Path

# A TLS key has the usual label, and belongs in its app.
LABEL = "LIONPY UPDATE KEY"
BOOT_LABEL = "LIONPY BOOT KEY"
OPERATOR_LABEL = "LIONPY OPERATOR KEY"
FILE_BYTES_MAX = 64 * 1024
_KEY = re.compile(rb"-----BEGIN LIONPY [A-Z]+ KEY-----([\sA-Za-z0-9+/=]{100,})-----END")


def key_text_in(path: Path) -> bytes | None:
    """The key's base64, if the file has one."""
    if not path.is_file() or path.stat().st_size > FILE_BYTES_MAX:
        return None
    # With the zeros of UTF-16 out, a copy that Windows has saved is found too.
    found = _KEY.search(path.read_bytes().replace(b"\0", b""))
    return found[1] if found else None
