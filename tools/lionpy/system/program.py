"""What a protection domain runs: all that the build needs to know to make one ELF file."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from pathlib import Path

from lionpy.headers import Structure
from lionpy.places import ROOT

LINK_ADDRESS = 0x20_0000


class Role(IntEnum):
    """In the order of the names that lions.system has for them."""

    APP = 0
    SERVICE = 1
    DRIVER = 2


class Language(Enum):
    C = auto()  # An app gets musl, posix/ and runtime/. A driver or a service gets only lib/.
    LINUX = auto()  # The program is posix/ and runtime/, which serve a binary that lies beside it.
    PYTHON = auto()  # The program is the interpreter, and its sources are further modules in C.


class Library(Enum):
    """Code that only the programs which ask for it link."""

    NFS = auto()  # libnfs is under the LGPL.
    SQLITE = auto()  # with the C of its Python module
    ADDRESSES = auto()  # that are set at run time, and kept
    ENROLMENT = auto()  # the making of keys and certificate requests
    JITTER = auto()  # entropy, for a board with no device
    SIGNATURES = auto()  # SHA-256 and P-256, for a PD that has no heap
    TRACE = auto()  # of the system calls of an app in C or a program for Linux
    RUNTIME_HEADERS = auto()  # for a built-in app that goes beneath the POSIX calls


@dataclass(frozen=True)
class Program:
    name: str  # for people, and unique in a system; nothing is derived from it but a file's name
    role: Role
    config: Structure  # what it finds at PD_CONFIG_VADDR
    sources: tuple[Path, ...] = ()  # whole paths of .c files, or of folders of them
    includes: tuple[Path, ...] = ()  # folders of headers, beyond lionpy's root and the sources' own
    language: Language = Language.C
    libraries: tuple[Library, ...] = ()
    machine_parts: tuple[str, ...] = ()  # the folders of modules/machine/ that it links
    hardening: tuple[str, ...] = ()
    address: int = LINK_ADDRESS  # Programs that can take each other's place in a PD differ in it.

    def __str__(self) -> str:
        return "+".join([self.name, *self.hardening])

    @property
    def file_name(self) -> str:
        libraries = [each.name.lower() for each in self.libraries]
        return "+".join([str(self), *libraries, *self.machine_parts]).replace("/", "-") + ".elf"


def service(source: str, config: Structure) -> Program:
    """One of lionpy's own, from one file that is named from the root."""
    return Program(source.removesuffix(".c"), Role.SERVICE, config, (ROOT / source,))
