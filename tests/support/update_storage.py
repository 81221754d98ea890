"""The updater's storage, compiled for the host, on disks whose power can be cut."""

import ctypes
import hashlib

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from lionpy.build.signatures import signature_flags
from lionpy.build.third_party import dependencies
from lionpy.commands.deploy.answers import Outcome
from lionpy.commands.deploy.keys import point_of
from lionpy.commands.deploy.update_file import Label, pack_update
from lionpy.places import ROOT
from lionpy.wiring.fixed import Fixed
from lionpy.wiring.updates import PROGRAM

READ, WRITE, FLUSH = range(3)
BLOCK, SECTOR = 4096, 512
BUNDLE_BYTES = 12000  # With its header, it takes three blocks.
KEYS = [ec.derive_private_key(secret, ec.SECP256R1()) for secret in range(1001, 1012)]
Transfer = ctypes.CFUNCTYPE(
    ctypes.c_bool, ctypes.c_int, ctypes.c_uint32, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_size_t
)


@pytest.fixture(scope="session")
def storage(compile_c):
    crypto = [
        ROOT / "services/update/crypto/crypto.c",
        *dependencies()["mbedtls"].sources("updater"),
    ]
    flags = [*signature_flags(), "-Wno-unused-function", "-shared", "-fPIC", *crypto]
    return Storage(ctypes.CDLL(compile_c("updates/storage.c", *flags)))


class Disk:
    """Of what was written since the last flush, a cut leaves each sector old, new or spoilt."""

    def __init__(self, data, on_write=lambda: None):
        self.durable, self.seen = bytearray(data), bytearray(data)
        self.unflushed = []
        self.on_write = on_write

    def write(self, start, data):
        assert start + len(data) <= len(self.seen)
        self.seen[start : start + len(data)] = data
        self.unflushed += range(start, start + len(data), SECTOR)
        self.on_write()

    def flush(self):
        for at in self.unflushed:
            self.durable[at : at + SECTOR] = self.seen[at : at + SECTOR]
        self.unflushed = []

    def transfer(self, code, block, data, count):
        start = block * BLOCK
        if code == READ:
            assert start + count <= len(self.seen)
            ctypes.memmove(data, bytes(self.seen[start : start + count]), count)
        elif code == WRITE:
            self.write(start, ctypes.string_at(data, count) + bytes(-count % BLOCK))
        else:
            self.flush()
        return True

    def cuts(self, generator):
        for chances in ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 9, 0), (2, 2, 1)):
            remains = bytearray(self.durable)
            for at in self.unflushed:
                fates = remains[at : at + SECTOR], self.seen[at : at + SECTOR], b"\xa5" * SECTOR
                remains[at : at + SECTOR] = generator.choices(fates, chances)[0]
            yield remains


def image_config(mark=1, key=KEYS[0], apps=("one", "two"), system="shop", **changes):
    """What the updater knows of its image. `mark` stands for the image's files."""
    owner = hashlib.sha256(point_of(key) + system.encode()).digest()
    return PROGRAM.config.pack(
        {
            "key": point_of(key),
            "system": system.encode(),
            "owner": owner,
            "image": hashlib.sha256(owner + mark.to_bytes(8)).digest(),
            "bundle_bytes_max": BUNDLE_BYTES,
            "app_count": len(apps),
            "apps": [{"name": name.encode()} for name in apps],
        }
        | changes
    )


def app_update(app, version, bundle=b"files", key=KEYS[0]):
    return pack_update(Label("shop", app, version, bytes(32), Fixed(0)), bundle, key)


class Storage:
    """Has each function of tests/updates/storage.c."""

    def __init__(self, library):
        self._library = library

    def __getattr__(self, name):
        return getattr(self._library, name)

    def start(self, config, disk, images=None):
        self._call = Transfer(lambda which, *request: (disk, images)[which].transfer(*request))
        blocks = ctypes.c_uint64(len(disk.seen) // BLOCK)
        return Outcome(self.power_on(self._call, blocks, config))

    def boot(self, config, disk, images=None):
        assert self.start(config, disk, images) == Outcome.SEND

    def install(self, app, update):
        assert self.store(app, update) and self.keep(app, update)

    def kept(self, app):
        """The update that the app would run; empty for the image's own; None if it is damaged."""
        buffer = ctypes.create_string_buffer(8 * BLOCK)
        count = self.fetch(app, buffer)
        return buffer.raw[:count] if count >= 0 else None

    def key(self):
        """The index in KEYS of the one in force."""
        buffer = ctypes.create_string_buffer(64)
        self.copy_key_in_force(buffer)
        return _POINTS.index(buffer.raw)


_POINTS = [point_of(key) for key in KEYS]
