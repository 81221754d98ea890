"""An update: a signed header, and then an app's bundle, a whole image, or nothing for a new key.

docs/reference/formats.md gives the layout.
"""

import hashlib
from enum import IntEnum
from typing import NamedTuple

from lionpy.commands.deploy.keys import PrivateKey, point_of, sign
from lionpy.headers import Header
from lionpy.wiring.fixed import Fixed, key_id, split_digests

FORMAT = Header("services/update/format.h")
MAGIC = FORMAT.text("UPDATE_MAGIC").encode()
HEADER = FORMAT.structure("update_header_t")
NAME_BYTES = FORMAT.number("UPDATE_NAME_BYTES")


class Kind(IntEnum):
    APP = FORMAT.number("UPDATE_APP")
    IMAGE = FORMAT.number("UPDATE_IMAGE")
    KEY = FORMAT.number("UPDATE_KEY")


class Label(NamedTuple):
    """What an app's update is for."""

    system: str
    app: str
    version: int
    fixed: bytes  # the digests of what only an image can carry
    tolerated: Fixed  # those of them in which a board may differ


class ImageLabel(NamedTuple):
    system: str
    board: str
    version: int
    layout: bytes  # a digest of the card's


def _signed(fields: dict[str, object], payload: bytes, key: PrivateKey) -> bytes:
    header = fields | {
        "magic": MAGIC,
        "bundle_bytes": len(payload),
        "key_id": key_id(point_of(key)),
        "digest": hashlib.sha256(payload).digest(),
    }
    signed = HEADER.pack(header)[: HEADER.offset("signature")]
    return signed + sign(key, signed) + payload


def pack_update(label: Label, bundle: bytes, key: PrivateKey) -> bytes:
    fields = {
        "format": Kind.APP,
        "version": label.version,
        "tolerated": label.tolerated,
        "system": label.system.encode(),
        "app": label.app.encode(),
        "fixed": split_digests(label.fixed),
    }
    return _signed(fields, bundle, key)


def pack_image(label: ImageLabel, fit: bytes, key: PrivateKey) -> bytes:
    fields = {
        "format": Kind.IMAGE,
        "version": label.version,
        "system": label.system.encode(),
        "app": label.board.encode()[:NAME_BYTES],
        "fixed": split_digests(label.layout)[:1],
    }
    return _signed(fields, fit, key)


def pack_key(system: str, version: int, new_point: bytes, old_key: PrivateKey) -> bytes:
    fields = {
        "format": Kind.KEY,
        "version": version,
        "system": system.encode(),
        "app": new_point[:NAME_BYTES],
        "fixed": split_digests(new_point[NAME_BYTES:]),
    }
    return _signed(fields, b"", old_key)


def new_key_of(update: bytes) -> bytes:
    """The point that pack_key was given."""
    return b"".join(update[HEADER.offset(name) :][:NAME_BYTES] for name in ("app", "fixed"))


def kind_of(update: bytes) -> Kind | None:
    """This and title_of are for the host's own use: it is the board that checks."""
    if len(update) < HEADER.size or not update.startswith(MAGIC):
        return None
    return next((kind for kind in Kind if kind == HEADER.unpack(update)["format"]), None)


def title_of(update: bytes) -> str | None:
    if not (kind := kind_of(update)):
        return None
    header = HEADER.unpack(update)
    app = "".join(filter(str.isprintable, header["app"].decode(errors="replace")))
    return f"{app if kind == Kind.APP else kind.name.lower()} version {header['version']}"
