"""A month of readings, one a minute, summed by the hour. Linux runs CPython's sqlite3."""

import functools
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import programs
from bench.guest import Guest, Machine
from bench.linux.image import Job, add_libraries
from bench.linux.packages import CPYTHON, debian_tree
from bench.loads import Work
from bench.loads.console import Evaluated
from bench.workloads import DISK_FILE, evaluator_system
from lionpy.disk.tools import run_tool
from lionpy.system.values import KIB, MIB

NAME = "sqlite-hourly"
HEAP_BYTES = 16 * MIB  # the default
PROGRAM = """
import binascii, gc, sqlite3, time

def fill(path):
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE readings (time INTEGER, value REAL)")
        rows = ((1_700_006_400 + 60 * n, n * 7919 % 400 / 8) for n in range(43_200))
        database.executemany("INSERT INTO readings VALUES (?, ?)", rows)
    database.close()

def run_ns(path):
    global result
    gc.collect()
    started = time.time_ns()
    database = sqlite3.connect(path)
    query = "SELECT time / 3600, sum(value) FROM readings GROUP BY 1 ORDER BY 1"
    result = database.execute(query).fetchall()
    database.close()
    return time.time_ns() - started

def digest():
    return len(result), binascii.crc32(repr(result).encode())
"""


@functools.cache
def _on_the_host() -> dict[str, Any]:
    scope: dict[str, Any] = {}
    exec(PROGRAM, scope)
    return scope


@dataclass(frozen=True)
class Readings:
    """The host makes the database, and both sides read it from FAT."""

    def _write_all(self, folder: Path, host: Path) -> None:
        (folder / "app").mkdir()
        (folder / "app/main.py").write_text(PROGRAM + programs.EVALUATOR)
        _on_the_host()["fill"](host / "readings.db")
        _on_the_host()["run_ns"](host / "readings.db")
        run_tool("mkfs.vfat", "-C", "-s", "8", host / DISK_FILE, str(64 * KIB))
        run_tool("mcopy", "-i", host / DISK_FILE, host / "readings.db", "::")

    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        self._write_all(folder, folder)
        disk = 'disk = { mount = "/disk", required = true }'
        arguments = evaluator_system(folder, machine, disk, HEAP_BYTES)
        return [*arguments, "--disk", str(folder / DISK_FILE)]

    def for_linux(self, root: Path) -> Job:
        self._write_all(root, root.parent)
        library = f"usr/lib/{CPYTHON}"
        shutil.copytree(debian_tree() / library, root / library, symlinks=True)
        (root / "lib").mkdir()
        add_libraries(next((root / library).glob("lib-dynload/_sqlite3.*")), root)
        modules = ("virtio_blk", "fat", "vfat", "nls_cp437", "nls_ascii")
        foreground = f"PYTHONHOME=/usr exec /bin/{CPYTHON} -Su app/main.py"
        return Job([CPYTHON], "mount -t vfat -o noatime /dev/vda /disk", modules, foreground)


class HourlySums(Evaluated):
    """The guest times itself: while it is busy, its clock gains 1 ns an instruction."""

    rounds = 3

    def __init__(self, guest: Guest) -> None:
        super().__init__(guest)
        self._digest = _on_the_host()["digest"]()

    def run(self) -> Work:
        return Work(1, instructions=int(self.evaluate("run_ns('/disk/readings.db')")))

    def check(self) -> None:
        self.expect_value("digest()", self._digest)
