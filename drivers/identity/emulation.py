"""Puts the serial number where the board's driver finds it, outside the image."""

import hashlib
import re
import uuid
from argparse import Namespace

from lionpy.headers import Header
from lionpy.messages import UserError, say
from lionpy.run.emulation import Emulation
from lionpy.run.launch import Launch
from lionpy.system.board import Board
from lionpy.system.model import System
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES

from .device_class import IDENTITY, Fuses, derives_identity

FW_CFG_FILE = Header("drivers/identity/fw_cfg.c").text("FILE_NAME")
OCOTP = Header("drivers/identity/imx_ocotp.c")


def _fuse_bits(text: str, digits_max: int) -> int:
    """Text that is not a number which the fuses could hold is stood for by a digest of it."""
    if re.fullmatch(r"([0-9A-Fa-f]{16})+", text) and len(text) <= digits_max:
        return int(text, 16)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def qemu_arguments(board: Board, text: str) -> list[str]:
    device = board.devices.get(IDENTITY)
    if device and device.settings.get("is_uuid"):
        return ["-uuid", str(uuid.UUID(int=_fuse_bits(text, 32)))]
    if device and device.driver == "fw_cfg":
        return ["-fw_cfg", f"name={FW_CFG_FILE},string={text.replace(',', ',,')}"]
    if not device or (page := Fuses.of(device).qemu_ram) is None:
        raise UserError(f"--serial-number: QEMU has no place for one on {board.name}")
    halves = [0, upper] if (upper := device.settings.get("upper_half")) else [0]
    offsets = [half + OCOTP.number(name) for half in halves for name in ("ID_LOW", "ID_HIGH")]
    bits, arguments = _fuse_bits(text, 8 * len(offsets)), []
    for offset in offsets:
        bits, word = divmod(bits, 2**32)
        address = page + device.span.start % PAGE_BYTES + offset
        arguments += ["-device", f"loader,addr={address:#x},data={word:#x},data-len=4"]
    return arguments


class SerialNumber(Emulation):
    def __init__(self, system: System, options: Namespace, launch: Launch) -> None:
        super().__init__(system, options, launch)
        if options.serial_number:
            launch.arguments += qemu_arguments(system.board, options.serial_number)
            if not derives_identity(system):
                say('the serial number is unused: system.toml lacks identity = "serial-number"')

    def attach(self, graph: Graph) -> None:
        if not (driver := graph.hardware.owners.get(IDENTITY)):
            return
        if not self.options.serial_number:
            driver.config["may_be_blank"] = True
        elif (page := Fuses.of(graph.board.devices[IDENTITY]).qemu_ram) is not None:
            registers = next(each for each in graph.regions if each.name == f"{IDENTITY}.registers")
            registers.physical_address = page
