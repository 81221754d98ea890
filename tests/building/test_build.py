"""What `lionpy build` makes, and who is given what."""

import subprocess
import xml.etree.ElementTree as ET

import pytest

from bench.size import component_lines, trusted_lines
from lionpy.build.sdk import find_sdk
from lionpy.build.variant import board_variant
from lionpy.image.trusted import count_lines
from lionpy.system.board_file import board_names, load_board
from tests.support.harness import ROOT, lionpy, write_files
from tests.support.programs import INTERPRETERS, built, c_app, trusted_programs


@pytest.fixture(scope="module")
def webserver(kernel, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    assert lionpy("build", ROOT / "systems/webserver", "--out", out, *kernel).returncode == 0
    assert (out / "loader.img").exists() == (kernel[1] == "sel4")
    return ET.parse(out / "lionpy.system")


def mappers(system, region):
    return {
        domain.get("name"): mapping.get("perms")
        for domain in system.iter("protection_domain")
        for mapping in domain.findall(f"map[@mr='{region}']")
    }


def test_each_domain_maps_only_what_its_job_needs(webserver):
    assert mappers(webserver, "network_rx.buffers") == {"network_rx": "r", "web_copier": "r"}
    assert mappers(webserver, "web.tx_buffers") == {"web": "rw", "network_tx": "r"}
    assert mappers(webserver, "web.rx_buffers") == {"web": "r", "web_copier": "rw"}
    assert mappers(webserver, "web.bundle") == {"web": "r"}
    names = [region.get("name") for region in webserver.iter("memory_region")]
    for name in names:
        if name == "timer.registers" and "rtc_driver" in mappers(webserver, name):  # goldfish
            assert mappers(webserver, name) == {"timer_driver": "rw", "rtc_driver": "r"}
        elif ".state" in name or name.endswith((".registers", ".config")):
            assert len(mappers(webserver, name)) == 1
        if name.endswith(".registers"):
            assert "web" not in mappers(webserver, name)
    assert [each.get("name") for each in webserver.findall("protection_domain")] == ["supervisor"]


def test_what_nobody_uses_is_left_out(kernel, tmp_path):
    write_files(tmp_path, {"system.toml": '[apps.a]\nsource = "."', "main.py": ""})
    assert lionpy("build", tmp_path, "--out", tmp_path / "out", *kernel).returncode == 0
    description = (tmp_path / "out/lionpy.system").read_text()
    assert "serial_tx" in description
    assert "network" not in description
    assert "serial_rx" not in description


def test_python_and_settings_change_without_compiling(kernel, tmp_path):
    for heap, network in (("1MiB", "false"), ("3MiB", "{ ip = '10.0.2.9', memory = '2MiB' }")):
        system = f'[apps.app{heap}]\nsource = "."\nheap = "{heap}"\nnetwork = {network}'
        write_files(tmp_path, {"system.toml": system, "main.py": f"print('{heap}')"})
        done = lionpy("run", tmp_path, *kernel)
        assert done.stdout == f"{heap}\n".encode()
        assert "compiling" not in done.stderr


@pytest.mark.only_kernel("sel4")  # The hosted one has no image.
def test_a_built_image_boots_in_plain_qemu(kernel, tmp_path):
    write_files(tmp_path, {"app/main.py": "print('on its own')"})
    assert lionpy("build", tmp_path / "app", "--out", tmp_path, *kernel).returncode == 0
    page = (
        "docs/reference/boards.md" if "qemu_virt_riscv64" in kernel else "docs/reference/command.md"
    )
    command = (ROOT / page).read_text().split("```sh qemu\n")[1].split("```")[0]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(f"exec {command}", shell=True, cwd=tmp_path, **pipes) as qemu:
        try:
            lines = iter(qemu.stdout)
            if "qemu_virt_riscv64" in kernel:  # The firmware speaks first.
                assert b"on its own\r\n" in lines
            else:
                assert next(lines) == b"on its own\r\n"
        finally:
            qemu.kill()


@pytest.mark.parametrize(
    "board", [name for name in board_names() if load_board(name).arch.folder.name == "aarch64"]
)
def test_every_program_cross_compiles_with_no_sdk(board):
    variant = board_variant(load_board(board), None)
    programs = trusted_programs()
    if not find_sdk():  # The interpreter, which takes minutes, is compiled for seL4 itself.
        programs += [*INTERPRETERS, c_app(ROOT / "apps/iperf3")]
    assert len(programs) > 10
    for elf in built(variant, programs).values():
        assert elf[18:20] == b"\xb7\0"  # AArch64


def test_the_trusted_base_stays_small():
    assert 1000 < trusted_lines() < 2500


def test_each_component_is_counted_with_the_headers_that_hold_its_code():
    counts = component_lines()
    files = {ROOT / "drivers/serial" / name for name in ("pl011.c", "uart.h", "config.h")} | {
        ROOT / "drivers/registers.h"
    }
    assert counts["drivers/serial/pl011"][0] == count_lines(files)
    assert {"services/supervisor/supervisor", "drivers/network/imx_enet"} <= counts.keys()


def test_only_code_counts_as_a_line(tmp_path):
    text = '/* a\n b */\n\nint a; // b\nchar *c = "/*", d = \'"\';\n// "\nint e; /* */\n'
    (tmp_path / "a.c").write_text(text)
    assert count_lines({tmp_path / "a.c"}) == 3
