"""The picture on a model of a display, as the program that draws it counts its pixels."""

import re
import struct
import tempfile
import zlib
from pathlib import Path

from lionpy.messages import UserError
from lionpy.run.qemu import Qemu

from .stand_ins import HEADER, SCREEN

COLUMNS, ROWS = HEADER.number("ST7789_COLUMNS"), HEADER.number("ST7789_ROWS")
MIRROR_ROWS, MIRROR_COLUMNS, TRANSPOSE = (
    HEADER.number(f"ST7789_{name}") for name in ("MIRROR_ROWS", "MIRROR_COLUMNS", "TRANSPOSE")
)
PIXEL_BYTES = 3


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


class Screen:
    def __init__(self, qemu: Qemu, address: int) -> None:
        """Copy the st7789_t at that address of the board's."""
        with tempfile.NamedTemporaryFile() as file:
            qemu.ask("pmemsave", val=address, size=SCREEN.size, filename=file.name)
            state = Path(file.name).read_bytes()
        is_awake, is_on, self._orientation = state[:3]
        picture = state[-COLUMNS * ROWS * PIXEL_BYTES :]
        self._picture = picture if is_awake and is_on else bytes(len(picture))
        self._width, self._height = (
            (ROWS, COLUMNS) if self._orientation & TRANSPOSE else (COLUMNS, ROWS)
        )

    def pixel(self, x: int, y: int) -> bytes:
        if x >= self._width or y >= self._height:
            raise UserError(f"{x},{y} is outside the {self._width} by {self._height} display")
        column, row = (y, x) if self._orientation & TRANSPOSE else (x, y)
        column = COLUMNS - 1 - column if self._orientation & MIRROR_COLUMNS else column
        row = ROWS - 1 - row if self._orientation & MIRROR_ROWS else row
        start = (row * COLUMNS + column) * PIXEL_BYTES
        return self._picture[start : start + PIXEL_BYTES]

    def colour_named(self, chip: str, name: str) -> str:
        """For `lionpy get`, whose name ends in a dot and a pixel."""
        if not (place := re.fullmatch(r"([0-9]{1,9}),([0-9]{1,9})", name.partition(".")[2])):
            raise UserError(f"name a pixel of the display, as in {chip}.10,20")
        return "#" + self.pixel(int(place[1]), int(place[2])).hex()

    def save(self, path: str) -> None:
        unfiltered_rows = b"".join(
            b"\0" + b"".join(self.pixel(x, y) for x in range(self._width))
            for y in range(self._height)
        )
        chunks = (
            _png_chunk(b"IHDR", struct.pack(">IIBB3x", self._width, self._height, 8, 2)),
            _png_chunk(b"IDAT", zlib.compress(unfiltered_rows)),
            _png_chunk(b"IEND", b""),
        )
        try:
            Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None
