"""Fills boot.cmd in for one card, and wraps it as U-Boot wants."""

import re
from pathlib import Path

from lionpy.card import boot_record
from lionpy.card.boot_record import RECORD
from lionpy.card.signed_image import CONFIGURATION, KEY_NAME
from lionpy.card.tools import run_mkimage
from lionpy.disk.partition_table import SECTOR_BYTES
from lionpy.places import scratch
from lionpy.system.board import Board
from lionpy.system.card import IMAGES_PARTITION, SLOT_BYTES_MAX, CardLayout

SCRIPT_FILE = "boot.scr"
_PAGE_BYTES = 4096


def _numbers(board: Board, layout: CardLayout) -> dict[str, int]:
    # Above the largest image that U-Boot could unpack from the FIT.
    work = board.memory.loader_address + 2 * SLOT_BYTES_MAX
    current, following, crc, fit = (work + index * _PAGE_BYTES for index in range(4))
    numbers = {"CURRENT": current, "NEXT": following, "CRC": crc, "FIT": fit}
    for field in RECORD.fields:
        numbers[f"CURRENT_{field.upper()}"] = current + RECORD.offset(field)
        numbers[f"NEXT_{field.upper()}"] = following + RECORD.offset(field)
    numbers |= {f"FIT_SIZE_{index}": fit + 4 + index for index in range(3)}
    numbers |= {name.upper(): state for name, state in boot_record.STATES.items()}
    return numbers | {
        "MAGIC": boot_record.MAGIC,
        "FORMAT": boot_record.FORMAT,
        "RECORD_WORDS": RECORD.size // 4,
        "CHECKED_BYTES": RECORD.offset("crc"),
        "SPACING_SECTORS": boot_record.SPACING_BYTES // SECTOR_BYTES,
        "SLOTS_SECTOR": boot_record.SLOTS_OFFSET_BYTES // SECTOR_BYTES,
        "SLOT_SECTORS": layout.slot_bytes // SECTOR_BYTES,
        "IMAGES_PARTITION": IMAGES_PARTITION,
    }


def boot_script(board: Board, layout: CardLayout) -> bytes:
    values = {name: hex(number) for name, number in _numbers(board, layout).items()}
    values |= {"CONFIGURATION": CONFIGURATION, "KEY_NAME": KEY_NAME}
    lines = map(str.strip, Path(__file__).with_name("boot.cmd").read_text().splitlines())
    text = "".join(f"{line}\n" for line in lines if line and not line.startswith("#"))
    with scratch() as folder:
        (folder / "boot.cmd").write_text(re.sub(r"@(\w+)@", lambda name: values[name[1]], text))
        kind = ["-A", "arm64", "-T", "script", "-C", "none", "-n", "lionpy"]
        run_mkimage(folder, *kind, "-d", "boot.cmd", SCRIPT_FILE)
        return (folder / SCRIPT_FILE).read_bytes()
