"""Rewriting and placing ELF files. LLVM's tools judge the results."""

import io
import itertools
import re
import struct
import xml.etree.ElementTree as ET

import pytest
from elftools.elf.elffile import ELFFile

from lionpy.build.linux.binary import ProgramError, check_placeable, read_binary
from lionpy.build.linux.placing import place_files
from lionpy.build.targets import system_for_target
from lionpy.image.description import write_description
from lionpy.messages import UserError
from lionpy.system.linux_apps import HEADER
from lionpy.system.targets import Request
from lionpy.wiring import wire_system
from tests.support.harness import write_files
from tests.support.linux_images import (
    EXIT,
    assembled,
    disassembly,
    dynamic_program,
    library,
    linux_app,
    linux_system,
    linux_table,
    llvm,
)
from tests.support.seeds import seeded
from tests.support.tiers import rounds

SVC = 0xD400_0001
GATE = HEADER.number("LINUX_GATE_ADDRESS")
# Beside two calls, it has that instruction's bytes as data in three places.
CODE = f"""
    svc #0; nop; table: .word {SVC}; second: svc #0; svc #1; .size _start, . - _start
    .section .rodata; .balign 4; constant: .word {SVC}
    .data; variable: .word {SVC}; .ascii "first contents"; .bss; .zero 0x300000
"""


def own(folder, elf, **keys):
    return linux_app(folder, {"tool": elf}, command=["./tool"], **keys)


def symbols_of(file):
    listed = re.findall(r"^(\w+) \w (\w+)$", llvm("nm", file.origin), re.MULTILINE)
    return {name: int(address, 16) + file.bias for address, name in listed}


def code_of(file, folder):
    pages = (each for each in file.pages if each.executable)
    parts = (disassembly(each.contents, each.addresses.start, folder) for each in pages)
    return {address: text for part in parts for address, text in part.items()}


@pytest.mark.parametrize("kind", ["-static", "-static-pie"])
def test_each_call_and_nothing_else_goes_through_a_stub(tmp_path, kind):
    [file] = own(tmp_path, assembled(kind, "-Wl,--no-rosegment", code=CODE)).placed
    assert file.bias == (0 if kind == "-static" else HEADER.number("LINUX_PLACES_START"))
    code, symbols = code_of(file, tmp_path), symbols_of(file)
    stubs = file.pages[-1].addresses
    assert stubs.start == file.pages[-2].addresses.stop
    for call in (symbols["_start"], symbols["second"]):
        stub = int(code[call].removeprefix("b "), 16)
        assert stub in stubs
        assert [code[stub + 4 * n] for n in range(6)] == [
            "stp x16, x30, [sp, #-0x20]!",
            f"mov x16, #{GATE & ~0xFFFF:#x}",
            f"movk x16, #{GATE & 0xFFFF:#x}",
            "blr x16",
            "ldp x16, x30, [sp], #0x20",
            f"b {call + 4:#x}",
        ]
    left = {address for address, text in code.items() if text == "svc #0"}
    assert left == {symbols["table"], symbols["constant"]}


def test_with_no_section_headers_whole_segments_are_code(tmp_path):
    (tmp_path / "elf").write_bytes(assembled("-static", code=CODE))
    llvm("objcopy", "--strip-sections", tmp_path / "elf")
    [file] = own(tmp_path, (tmp_path / "elf").read_bytes()).placed
    texts = list(code_of(file, tmp_path).values())
    assert "svc #0" not in texts and texts.count("blr x16") == 3


def test_the_stand_in(tmp_path):
    flags = ("-pie", "-Wl,--dynamic-linker=/rom/loader", "-Wl,-z,execstack")
    elf = assembled(*flags, code=CODE + '.section .tdata,"awT"; .ascii "each thread"')
    files = {"tool": elf, "loader": library("loader")}
    file, loader = linux_app(tmp_path, files, command=["./tool"]).placed
    assert loader.span.start > file.span.stop
    bias, mark, *counts = struct.unpack_from("<40xQ10x3H", file.stand_in)
    assert (bias, mark, counts) == (file.bias, HEADER.number("LINUX_PLACED_MARK"), [0, 0])

    # With the mark gone, it is a valid file.
    plain = file.stand_in[:40] + bytes(8) + file.stand_in[48:58] + bytes(6) + file.stand_in[64:]
    (tmp_path / "plain").write_bytes(plain)
    assert "interpreter: /rom/loader" in llvm("readelf", "-l", tmp_path / "plain")
    old, new = (ELFFile(io.BytesIO(each)) for each in (elf, plain))
    headers_end = 64 + 56 * new["e_phnum"]
    assert file.pages[0].contents[:headers_end] == file.stand_in[:headers_end]
    for before, after in zip(old.iter_segments(), new.iter_segments(), strict=True):
        assert [before[n] for n in ("p_vaddr", "p_memsz")] == [after["p_vaddr"], after["p_memsz"]]
        assert after["p_flags"] & 3 != 3
        if after["p_type"] == "PT_LOAD":
            assert after["p_align"] == 4096 and (after["p_vaddr"] - after["p_offset"]) % 4096 == 0
        if after["p_flags"] & 2 or after["p_type"] in ("PT_TLS", "PT_GNU_RELRO"):
            assert after.data() == before.data()
    assert b"first contents" in plain and len(plain) <= 3 * 4096


def test_the_description(tmp_path):
    elf = assembled("-static-pie", code=CODE)
    other = linux_table("other", source="source", command=["./tool"])
    system = linux_system(tmp_path, {"tool": elf}, other, command=["./tool"])
    root = ET.parse(write_description(wire_system(system, "sel4", crlf=False), tmp_path)).getroot()
    regions = {each.get("name"): each.attrib for each in root.iter("memory_region")}
    assert not [each for each in root.iter("map") if {"w", "x"} <= set(each.get("perms"))]
    layer = HEADER.number("LINUX_LAYER_ADDRESS")
    first, second = (
        [each.attrib for each in domain.findall("map") if int(each.get("vaddr"), 16) < layer]
        for domain in root.iter("protection_domain")
        if domain.get("name") in ("tool", "other")
    )
    assert [
        kind for kind, _ in itertools.groupby(m["perms"] for m in first)
    ] == "r rx rw rx".split()
    assert max(int(regions[each["mr"]]["size"], 16) for each in first) > 0x300000
    for one, other in zip(first, second, strict=True):
        is_writable, region = "w" in one["perms"], regions[one["mr"]]
        assert (one["mr"] != other["mr"]) == ("prefill_path" not in region) == is_writable
        assert region["page_size"] == "0x1000"


def _changed(elf, at, data):
    return elf[:at] + data + elf[at + len(data) :]


@pytest.mark.quick_cases(5)
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: assembled("-static", "--target=x86_64-linux-gnu", "-mcpu=", code="nop"), "x86-64"),
        (lambda: assembled("-static", "--target=armv7-linux-gnueabihf", code="nop"), "32-bit Arm"),
        (lambda: assembled("-c"), "neither a program nor a shared library"),
        (lambda: assembled("-static", "-Wl,-N"), "both writable and executable"),
        (lambda: assembled("-pie", "-Wl,-z,notext", code=".quad _start"), "text relocations"),
        (lambda: assembled("-static", "-Wl,--image-base=0x10000000"), "0x10000000 .* not free"),
        (lambda: assembled("-static-pie", code="nop; .bss; .zero 1 << 28"), "219 MiB of addresses"),
        (lambda: assembled("-static", code=f"{EXIT}; .bss; .zero 1 << 27"), "a branch can reach"),
        (lambda: assembled("-pie", "-Wl,--dynamic-linker=/nix/ld.so"), "the loader /nix/ld.so"),
        (lambda: dynamic_program()[:400], "is a damaged ELF file"),
        (lambda: b"\x7fELF", "is a damaged ELF file"),
        (lambda: b"#!/bin/sh\r\n", r'is a script.*\["sh", "/rom/tool"\]'),
        (lambda: b"", "is not an ELF file"),
    ],
)
def test_a_file_that_cannot_run_is_refused(tmp_path, make, words):
    with pytest.raises(UserError, match=f"(?s)system.toml:3: error: .*{words}"):
        own(tmp_path, make())


def test_a_wrong_program_is_refused_before_any_download(tmp_path, monkeypatch):
    monkeypatch.setenv("LIONPY_DEBIAN_MIRROR", (tmp_path / "absent").as_uri())
    table = linux_table(packages=["libssl3t64"], source=".", command=["./tool"])
    for name, words in (("tol", 'did you mean "tol"'), ("tool", "is for x86-64")):
        write_files(
            tmp_path, {"system.toml": table, name: _changed(dynamic_program(), 18, b"\x3e")}
        )
        with pytest.raises(UserError, match=words):
            system_for_target(tmp_path, Request(None))


def test_a_damaged_file_is_placed_safely_or_refused(tmp_path):
    elf = assembled("-pie", code=CODE, needs=("liba.so",))
    sections = ELFFile(io.BytesIO(elf))["e_shoff"]
    generator, outcomes = seeded("elf"), set()
    for number in range(rounds(100, 3000)):
        data = elf
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(
                *generator.choice([(4, 700), (4, len(elf)), (sections, len(elf))])
            )
            data = _changed(data, at, generator.choice([b"\0", b"\xff", generator.randbytes(1)]))
        (path := tmp_path / str(number)).write_bytes(data)
        try:
            check_placeable("/rom/tool", binary := read_binary("/rom/tool", path))
            [file] = place_files({"/rom/tool": binary})
        except ProgramError:
            outcomes.add("refused")
            continue
        outcomes.add("placed")
        edges = [
            edge for each in file.pages for edge in (each.addresses.start, each.addresses.stop)
        ]
        assert edges == sorted(edges) and edges[0] > 0
        assert edges[-1] < HEADER.number("LINUX_LAYER_ADDRESS")
        assert all(each.contents or not each.executable for each in file.pages)
    assert outcomes == {"placed", "refused"}
