"""The Cortex-A53 can get two sequences of instructions wrong. Our programs must hold neither."""

import re
import subprocess

import pytest

from lionpy.places import program
from tests.support.harness import lionpy, write_files

# The app has both sequences, unless the tools take them out. A page of its own fixes the addresses.
APP = r"""
    long word;
    __attribute__((noinline)) long accumulate(volatile long *at, long a, long b, long c)
    {
        *at = c;
        return a * b + c;
    }
    __asm__(".section .text.edge, \"ax\"; .balign 4096; .fill 1022, 4, 0xd503201f\n"
            ".global edge; edge: adrp x0, word; ldr x1, [sp]; ldr x0, [x0, :lo12:word]; ret");
    long edge(void);
    int main(void) { return (int)accumulate(&word, edge(), edge(), edge()); }
"""
SYSTEM = """
    board = "imx8mp_evk"
    apps.c = { source = "c", language = "c" }
    apps.python = { source = ".", console = true, network = true, disk = {}, watchdog = true }
"""
PREBUILT = (
    "mktime_utc"  # Debian's picolibc has 835769's sequence here, as docs/internals/silicon.md says.
)
MEMORY = r"(ld|st|prf)\w*"


def instructions(path):
    tool = program("llvm-objdump-19", "llvm-objdump", package="llvm-19")
    command = [tool, "-d", "--no-show-raw-insn", "-M", "no-aliases", path]
    text = subprocess.check_output(command, text=True)
    text = re.sub(rf"<{PREBUILT}>:\n(.+\n)+", "", text)
    lines = re.findall(r"^ *([0-9a-f]+):\s+(\S+)[ \t]*(.*)$", text, re.MULTILINE)
    return [(int(address, 16), name, operands) for address, name, operands in lines]


def has_835769(first, second):
    """A 64-bit multiply-accumulate straight after an access to memory that it does not wait for."""
    if not re.fullmatch("m(add|sub)|[su]m(add|sub)l", second[1]) or second[2][0] != "x":
        return False
    loaded = re.findall(r"[wx](\d+)", first[2].partition("[")[0]) if first[1][:2] == "ld" else []
    waits = set(loaded) & set(re.findall(r"[wx](\d+)", second[2])[1:])
    return bool(re.fullmatch(MEMORY, first[1])) and not second[2].endswith("xzr") and not waits


def has_843419(first, second, third, fourth):
    """An ADRP at a page's end, an access that keeps its register, and soon an access through it."""
    if first[1] != "adrp" or first[0] % 4096 < 0xFF8 or not re.fullmatch(MEMORY, second[1]):
        return False
    number = first[2].partition(",")[0][1:]
    if second[1][:2] == "ld" and (second[1] == "ldp" or re.match(rf"[wx]{number},", second[2])):
        return False
    later = [third] if re.match(r"b\b|bl|br|cb|tb|ret", third[1]) else [third, fourth]
    through = rf".*\[x{number}(, #\w+)?\]$"
    return any(re.match("(ld|st)r", each[1]) and re.match(through, each[2]) for each in later)


@pytest.mark.long
@pytest.mark.only_kernel("sel4")  # The hosted one's programs are for the host.
def test_no_program_has_a_sequence_that_the_cortex_a53_gets_wrong(kernel, tmp_path):
    write_files(tmp_path, {"app/system.toml": SYSTEM, "app/c/main.c": APP})
    options = [*kernel, "--board", "imx8mp_evk", "--out", tmp_path / "out"]
    assert lionpy("build", tmp_path / "app", *options).returncode == 0
    programs, found = [*(tmp_path / "out").glob("*.elf")], []
    for path in programs:
        code = instructions(path)
        for four in zip(code, code[1:], code[2:], code[3:], strict=False):
            found += [(835769, path.name, hex(four[0][0]))] * has_835769(*four[:2])
            found += [(843419, path.name, hex(four[0][0]))] * has_843419(*four)
    assert len(programs) > 10
    assert {erratum for erratum, *_ in found} == set(), found
