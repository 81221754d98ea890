"""Small ELF files for Linux on arm64, and what the tool makes of an app that has them."""

import functools
import json
import re
import subprocess
import tempfile
from pathlib import Path

from lionpy.build.targets import system_for_target
from lionpy.places import program
from lionpy.system.targets import Request
from tests.support.cross_compiling import clang_for_linux
from tests.support.harness import write_files

LOADER = "/lib/ld-linux-aarch64.so.1"
EXIT = "mov x8, #93; svc #0"


@functools.cache
def assembled(*flags, code=EXIT, needs=()):
    """With no C library. It needs a library of each name in `needs`."""
    with tempfile.TemporaryDirectory() as folder:
        files = {f"needs/{n}": library(name) for n, name in enumerate(needs)}
        text = f".text; .globl _start; .type _start, %function; _start: {code}\n"
        top = write_files(Path(folder), files | {"code.s": text})
        inputs = [top / "code.s", *(top / name for name in files)]
        clang_for_linux("-nostdlib", *inputs, "-o", top / "elf", *flags)
        return (top / "elf").read_bytes()


def library(soname, *flags, needs=()):
    return assembled("-shared", f"-Wl,-soname,{soname}", *flags, needs=needs)


def dynamic_program(*flags, needs=()):
    return assembled("-pie", f"-Wl,--dynamic-linker={LOADER}", *flags, needs=needs)


def linux_table(name="tool", **keys):
    def value(each):
        if isinstance(each, dict):
            return f"{{ {', '.join(f'{key} = {value(inner)}' for key, inner in each.items())} }}"
        return json.dumps(each, ensure_ascii=False)

    lines = "".join(f"{key} = {value(each)}\n" for key, each in keys.items())
    return f'[apps.{name}]\nlanguage = "linux"\n{lines}'


def linux_system(folder, files=None, more="", **keys):
    """`files` are its source, if there are any. Nothing is compiled."""
    keys |= {"source": "source"} if files else {}
    inside = {f"source/{name}": content for name, content in (files or {}).items()}
    write_files(folder, inside | {"system.toml": linux_table(**keys) + more})
    return system_for_target(folder, Request(None, release=True))


def linux_app(folder, files=None, **keys):
    return linux_system(folder, files, **keys).apps[0]


def content_of(app, name):
    file = app.files[name]
    return file if isinstance(file, bytes) else file.read_bytes()


def llvm(tool, *arguments):
    command = [program(f"llvm-{tool}-19", f"llvm-{tool}", package="llvm-19"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def disassembly(code, address, folder):
    """By llvm-objdump: the text of each instruction, by its address."""
    (folder / "code").write_bytes(code)
    flags = "--rename-section=.data=.text,alloc,code"
    llvm("objcopy", "-Ibinary", "-Oelf64-littleaarch64", flags, folder / "code", folder / "code.o")
    options = ["-dz", "--no-show-raw-insn", f"--adjust-vma={address}"]
    lines = re.findall(
        r"^ *(\w+): +\t([^</\n]*)", llvm("objdump", *options, folder / "code.o"), re.M
    )
    return {int(at, 16): " ".join(text.split()) for at, text in lines}
