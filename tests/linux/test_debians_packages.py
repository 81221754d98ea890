"""What is built from Debian's own packages, with the machine's own mirror."""

import re
import xml.etree.ElementTree as ET

import pytest

from lionpy.build.targets import system_for_target
from lionpy.places import SYSTEM_FILE
from lionpy.system.targets import Request
from tests.support.harness import lionpy, write_files
from tests.support.linux_images import disassembly, linux_table, llvm

pytestmark = pytest.mark.long

HEADERS_BYTES_MAX = 1024
APPS = linux_table("shell", packages=["busybox-static"], command=["busybox", "true"])
APPS += linux_table("store", packages=["redis-server"], command=["redis-server"])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("project"), {"system.toml": APPS})


def test_every_call_that_llvm_finds_is_rewritten_and_no_other_word(project, tmp_path):
    shell, store = system_for_target(project, Request(None)).apps
    files = {each.path.rpartition("/")[2].partition(".")[0]: each for each in store.placed}
    counts = {}
    for name, file in {"busybox": shell.placed[0], **files}.items():
        original = file.origin.read_bytes()
        # Debian's linker puts the headers, code and constants in one segment, at the file's start.
        text = b"".join(pages.contents for pages in file.pages[:2]).rstrip(b"\0")
        changed = {
            file.span.start + at
            for at in range(HEADERS_BYTES_MAX, len(text) - 3, 4)
            if text[at : at + 4] != original[at : at + 4]
        }
        if name in ("busybox", "libc", "ld-linux-aarch64", "libstdc++"):
            listed = llvm("objdump", "-d", "--no-show-raw-insn", file.origin)
            calls = re.findall(r"^ *(\w+):\s+svc\t#0$", listed, re.MULTILINE)
            assert changed == {int(address, 16) + file.bias for address in calls}
        counts[name] = len(changed)
    assert {name for name in counts if counts[name]} == {"busybox", "libc", "ld-linux-aarch64"}
    for pages in (each for each in files["ld-linux-aarch64"].pages if each.executable):
        assert "svc #0" not in disassembly(pages.contents, 0, tmp_path).values()


@pytest.mark.only_kernel("sel4")
def test_an_image_is_reproducible_and_has_no_writable_code(kernel, project, tmp_path):
    assert lionpy("build", project, *kernel, "--out", tmp_path / "first").returncode == 0
    copy = {name: (project / name).read_bytes() for name in ("system.toml", "system.lock")}
    elsewhere = write_files(tmp_path / "another café", copy)
    assert lionpy("build", elsewhere, *kernel, "--out", tmp_path / "second").returncode == 0
    first, second = (tmp_path / name / "loader.img" for name in ("first", "second"))
    assert first.read_bytes() == second.read_bytes()
    maps = ET.parse(tmp_path / "first" / SYSTEM_FILE).iter("map")
    assert {each.get("perms") for each in maps} == {"r", "rw", "rx"}
