"""`lionpy build --format card`."""

import os
from pathlib import Path

from lionpy.card.boot_record import SLOTS_OFFSET_BYTES, SPACING_BYTES, pack_record
from lionpy.card.boot_script import SCRIPT_FILE, boot_script
from lionpy.card.device_tree import key_source, qemu_tree
from lionpy.card.secrets import refuse_secrets
from lionpy.card.signed_image import signed_fit
from lionpy.disk.for_system import partitions_for
from lionpy.disk.making import ALIGNMENT_BYTES, NewPartition, files_for_disk, make_partitions
from lionpy.disk.partition_table import Purpose
from lionpy.messages import UserError, say
from lionpy.places import scratch
from lionpy.system.bundle import release_time_s
from lionpy.system.card import BOOT_PARTITION, IMAGES_PARTITION
from lionpy.system.card_layout import CARD_DEVICE, card_settings, grants_on
from lionpy.system.model import System
from lionpy.system.problems import Problem
from lionpy.system.secret import key_text_in
from lionpy.system.values import MIB, format_size

CARD_FILE = "card.img"
FIT_FILE = "image.fit"
TREE_FILE = "u-boot.dtb"
KEY_FILE = "boot-key.dtsi"
BOOT_PARTITION_BYTES = 1 * MIB
U_BOOT_END = 8 * MIB  # The i.MX boards' U-Boots keep their environments below this too.


def _u_boot(system: System) -> bytes:
    """The file that `u_boot` names, if it names one."""
    board, name = system.board, card_settings(system).u_boot
    assert board.card
    if not name:
        return b""
    path, offset = (board.project or Path()) / name, board.card.u_boot_offset
    if offset is None:
        say(f"{board.name} does not load U-Boot from its card, so {name} is left out")
        return b""
    if not path.is_file() or key_text_in(path):
        what, fix = f'there is no U-Boot "{name}"', "give its path from this file"
    elif path.stat().st_size > U_BOOT_END - offset:
        what = f'"{name}" does not end in the card\'s first {format_size(U_BOOT_END)}'
        fix = "name the file that U-Boot's build calls flash.bin"
    else:
        return path.read_bytes()
    raise system.refusal(Problem(("card", "u_boot"), what, fix))


def _write_card(
    system: System, path: Path, fit: bytes, u_boot: bytes, data: list[NewPartition]
) -> None:
    layout, booting = system.card, system.board.card
    assert layout and booting
    with scratch() as boot, path.open("wb") as card:
        (boot / SCRIPT_FILE).write_bytes(boot_script(system.board, layout))
        os.utime(boot / SCRIPT_FILE, (release_time_s(),) * 2)
        script = Purpose.BOOTING, "fat", files_for_disk(boot)
        images_bytes = SLOTS_OFFSET_BYTES + 2 * layout.slot_bytes
        own = [
            NewPartition(BOOT_PARTITION, "lionpy-boot", BOOT_PARTITION_BYTES, *script),
            NewPartition(IMAGES_PARTITION, "lionpy-images", images_bytes, Purpose.OTHER),
        ]
        if not any(each.number <= 3 for each in data):  # U-Boot 2025.01 would look no further.
            own.append(NewPartition(1, "lionpy-unused", 1 * MIB, Purpose.NOTHING))
        start = U_BOOT_END if booting.u_boot_offset else ALIGNMENT_BYTES
        images = make_partitions(card, own + data, tag=layout.digest.hex(), start=start)[1]
        for offset, part in (
            (booting.u_boot_offset or 0, u_boot),
            (images.start, pack_record(sequence=1)),
            (images.start + SPACING_BYTES, pack_record(sequence=0)),
            (images.start + SLOTS_OFFSET_BYTES, fit),
        ):
            card.seek(offset)
            card.write(part)


def _say_what_it_lacks(system: System, u_boot: bytes) -> None:
    board = system.board
    assert board.card
    if not card_settings(system).boot_key:
        say("the image is not signed, as the system has no boot key; `lionpy keygen` makes one")
    for device in range(CARD_DEVICE + 1, len(board.instances("block")) + 1):
        if owners := sorted({owner for owner, _ in grants_on(system, device)}):
            say(f"the card is only disk {CARD_DEVICE}; {owners[0]} also needs disk {device}")
    if board.card.u_boot_offset and not u_boot:
        place = format_size(board.card.u_boot_offset)
        say(f"the card has room for U-Boot at {place}; to include it, set u_boot under [card]")
    if not board.card.qemu_u_boot:
        say(f"no card for {board.name} has ever been booted")


def write_card(system: System, key_path: Path | None, folder: Path) -> None:
    """Of a system from for_card. `folder` gets the card, and all else that a build writes."""
    assert system.board.card
    u_boot, data = _u_boot(system), partitions_for(system, CARD_DEVICE)
    for each in data:
        refuse_secrets(system, each.files)
    fit = signed_fit(system, key_path, folder)
    (folder / FIT_FILE).write_bytes(fit)
    _write_card(system, folder / CARD_FILE, fit, u_boot, data)
    if public := card_settings(system).boot_key:
        (folder / KEY_FILE).write_text(key_source(public))
    if system.board.card.qemu_u_boot:
        (folder / TREE_FILE).write_bytes(qemu_tree(system))
    _say_what_it_lacks(system, u_boot)


def refuse_hosted(kernel: str | None, *, sanitize: bool) -> None:
    if kernel == "hosted" or sanitize:
        raise UserError("the hosted kernel cannot boot from a card; use --kernel sel4")
