"""An architecture: a folder under lib/arch/, and what its arch.toml tells the tool."""

from pathlib import Path

from lionpy.places import ROOT
from lionpy.system.problems import TomlFile
from lionpy.system.table import Table

ARCHITECTURES = ROOT / "lib/arch"


class Cpu(Table):
    flags: list[str] = []
    link_flags: list[str] = []


class KernelEdit(Table):
    """An instruction of seL4 that an old QEMU gets wrong, and what to run in its place there."""

    before_qemu: int
    unless_option: str  # of the kernel
    instruction: int
    mask: int
    replacement: int


class Architecture(Table):
    folder: Path
    target: str  # clang's name for it
    libc: str  # an entry of sources.lock
    libgcc: str | None = None  # another, for arithmetic that has no instruction
    app_libgcc: str | None = None  # the same, if only apps in C need it
    needs_counter_hz: bool = False  # No register tells the counter's rate.
    ubsan_flags: list[str] = []
    firmware_below_kernel: bool = False
    cpus: dict[str, Cpu] = {}  # those that need more than -mcpu
    kernel_edits: list[KernelEdit] = []


def architecture_names() -> list[str]:
    return sorted(path.parent.name for path in ARCHITECTURES.glob("*/arch.toml"))


def load_architecture(name: str) -> Architecture:
    file = TomlFile(ARCHITECTURES / name / "arch.toml")
    return file.validate(Architecture, file.data | {"folder": file.path.parent})
