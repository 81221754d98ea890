"""Turns a system into the FIT that a card's slot holds."""

import os
import struct
from pathlib import Path

from lionpy.build.variant import choose_variant
from lionpy.card.boot_key import BootKey, load_boot_key
from lionpy.card.secrets import refuse_secrets
from lionpy.card.tools import run_mkimage
from lionpy.image.assemble import IMAGE_FILE, assemble
from lionpy.messages import UserError
from lionpy.places import scratch
from lionpy.system.card import BOOT_KEY_BITS, SLOT_BYTES_MAX
from lionpy.system.card_layout import card_settings
from lionpy.system.key_files import private_pem
from lionpy.system.model import System
from lionpy.system.problems import Problem
from lionpy.system.values import MIB, format_size
from lionpy.wiring import wire_system

CONFIGURATION = "lionpy"
KEY_NAME = "boot"
ALGORITHM = f"sha256,rsa{BOOT_KEY_BITS}"
_HEADER_BYTES = 4096

# As "linux", so that U-Boot stops its devices and turns the caches and the MMU off for it.
_SOURCE = """/dts-v1/;
/ {{
    description = "lionpy";
    #address-cells = <2>;
    images {{
        kernel {{
            description = "lionpy";
            data = /incbin/("kernel");
            type = "kernel";
            arch = "arm64";
            os = "linux";
            compression = "none";
            load = /bits/ 64 <{address}>;
            entry = /bits/ 64 <{address}>;
            hash {{ algo = "sha256"; }};
        }};
    }};
    configurations {{
        default = "{configuration}";
        {configuration} {{
            description = "lionpy";
            kernel = "kernel";
            {signature}
        }};
    }};
}};
"""
_SIGNATURE = (
    f'signature {{ algo = "{ALGORITHM}"; key-name-hint = "{KEY_NAME}"; sign-images = "kernel"; }};'
)


def _linux_header(address: int, image_bytes: int) -> bytes:
    """Newer U-Boots start only what looks like Linux's Image. This says to leave it in place."""
    branch_past_header, may_lie_anywhere = 0x1400_0000 | _HEADER_BYTES // 4, 1 << 3
    fields = branch_past_header, address % (2 * MIB), image_bytes, may_lie_anywhere, b"ARM\x64"
    return struct.pack("<I4xQQQ24x4s", *fields).ljust(_HEADER_BYTES, b"\0")


def make_fit(kernel: bytes, loader_address: int, key: BootKey | None) -> bytes:
    """With no key, it has only a hash."""
    address = loader_address - _HEADER_BYTES
    kernel = _linux_header(address, _HEADER_BYTES + len(kernel)) + kernel
    signature = _SIGNATURE if key else ""
    source = _SOURCE.format(address=address, configuration=CONFIGURATION, signature=signature)
    # The key goes to mkimage through memory, so that no copy of it is left on a disk.
    with scratch() as folder, open(os.memfd_create("boot key"), "wb", buffering=0) as secret:
        (folder / "kernel").write_bytes(kernel)
        (folder / "image.its").write_text(source)
        secret.write(private_pem(key) if key else b"")
        signing = ["-G", f"/proc/self/fd/{secret.fileno()}"] if key else []
        run_mkimage(folder, "-f", "image.its", *signing, "image.fit", files=[secret.fileno()])
        return (folder / "image.fit").read_bytes()


def signing_key(system: System, path: Path | None) -> BootKey | None:
    """None for a system that has no key and takes no updates."""
    if public := card_settings(system).boot_key:
        return load_boot_key(path, public)
    if system.updates:
        raise UserError("this system has no boot key yet; `lionpy keygen FOLDER` adds one")
    return None


def signed_fit(system: System, key_path: Path | None, folder: Path | None = None) -> bytes:
    """Of a system from for_card. What it is assembled from is left in `folder`, if there is one."""
    assert system.card
    key = signing_key(system, key_path)
    for app in system.apps:
        for files in (app.files, *app.shared_files.values()):
            refuse_secrets(system, files)
    variant = choose_variant(system.board, "sel4", sanitize=False)
    with scratch() as work:
        assemble(wire_system(system, variant.kernel, crlf=True), variant, folder or work)
        kernel = ((folder or work) / IMAGE_FILE).read_bytes()
    fit = make_fit(kernel, system.board.memory.loader_address, key)
    if len(fit) > (room := system.card.slot_bytes):
        what = f"the image has {len(fit):,} bytes, and a card's slot only {format_size(room)}"
        fix = "keep large files on a disk"
        fix += "; or, for new cards, raise slot under [card]" * (len(fit) <= SLOT_BYTES_MAX)
        raise system.refusal(Problem(("card", "slot"), what, fix))
    return fit
