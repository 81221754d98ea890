"""A user's own programs for Linux, linked in each way, on seL4."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from lionpy.profile.report import read_profile
from tests.support.cross_compiling import compile_for_linux
from tests.support.harness import PATIENCE_S, Run, lionpy, write_files
from tests.support.linux_images import linux_table, llvm

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

TOOL, LIBRARY = (Path(__file__).with_name("own") / name for name in ("tool.c", "multiply.c"))


def add_app(project, libc, linking, argument="an argument"):
    """Return its table."""
    name, flags = libc + linking, [linking]
    folder = write_files(project / name, {"etc/tool.conf": "set"})
    if "static" not in linking:
        (folder / "lib").mkdir()
        for file, function, factor in (("lib/liba.so", "doubled", 2), ("plugin.so", "tripled", 3)):
            own = [f"-DNAME={function}", f"-DFACTOR={factor}"]
            own += ["-Wl,--image-base=0x3000000"] * (file == "plugin.so")  # as if prelinked
            compile_for_linux(LIBRARY, folder / file, "-shared", *own, libc=libc)
        flags += ["-DWITH_LIBRARIES", f"-L{folder}/lib", "-la", "-Wl,-rpath,$ORIGIN/lib"]
    compile_for_linux(TOOL, folder / "tool", *flags, libc=libc)
    keys = {"source": name, "command": ["./tool", argument], "env": {"WORD": name}, "heap": "8MiB"}
    return linux_table(name, **keys)


def test_every_way_of_linking(kernel, tmp_path):
    ways = ("-pie", "-no-pie", "-static", "-static-pie")
    kinds = [(libc, linking) for libc in ("glibc", "musl") for linking in ways]
    write_files(tmp_path, {"system.toml": "".join(add_app(tmp_path, *kind) for kind in kinds)})
    done = lionpy("run", tmp_path, *kernel)
    expected = [f"./tool|an argument|{''.join(kind)}|set|relocated|42|0|8|30" for kind in kinds]
    assert sorted(re.findall(r"\./tool.*", done.stdout.decode())) == sorted(expected)
    assert done.returncode == 0


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    project = tmp_path_factory.mktemp("faulty")
    return write_files(project, {"system.toml": add_app(project, "glibc", "-pie", "fault")})


def test_a_fault_and_a_profile_name_the_file_and_function(kernel, faulty, tmp_path):
    done = lionpy("run", faulty, *kernel, "--profile", tmp_path / "profile.json")
    found = re.search(r"in write_to_a_constant \(\S*tool.c:\d+, /rom/tool\+(\w+)\)", done.stderr)
    assert found and done.returncode == 70
    assert "write_to_a_constant" in llvm("symbolizer", "-e", faulty / "glibc-pie/tool", found[1])
    costs = {each.function: each for each in read_profile(tmp_path / "profile.json")}
    for function in ("before_main (tool)", "__libc_start_main (libc.so.6)"):
        assert (costs[function].domain, costs[function].calls) == ("glibc-pie", 1)
    assert costs["(ld-linux-aarch64.so.1)"].instructions > 1000


def test_gdb_knows_its_symbols(kernel, faulty):
    with Run("run", faulty, *kernel, "--gdb") as run:
        command = shlex.split(run.messages.find(r"run: (.*)\n")[1].decode())
        for step in ("break write_to_a_constant", "continue", "print variable", "kill"):
            command += ["-ex", step]
        said = subprocess.run([*command, "-batch"], capture_output=True, timeout=PATIENCE_S)
    assert b"$1 = 42" in said.stdout, said
