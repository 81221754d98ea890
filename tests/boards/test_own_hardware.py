"""apps/own-hardware, from a copy outside the checkout: a board and a class that lionpy lacks."""

import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from lionpy.build.variant import board_variant
from lionpy.run.qemu import find_qemu
from lionpy.system.board_file import load_board
from lionpy.system.schema import DEFAULT_BOARD
from tests.support.harness import ROOT, Run, lionpy, write_files
from tests.support.kernels import options_for, sdk_for
from tests.support.manual import examples

EXAMPLE = ROOT / "apps/own-hardware"
USER_WORDS = slice(32, 64)  # rows 8 to 15 of the chip's fuses


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "my project")


@pytest.fixture
def zcu102(kernel, project):
    return options_for(kernel, load_board("zcu102", project))


def fuse_file(path, *words):
    data = bytearray(1024)
    data[USER_WORDS] = struct.pack("<8I", *words, *[0] * (8 - len(words)))
    path.write_bytes(data)
    return path


def words_in(path):
    return list(struct.unpack("<8I", path.read_bytes()[USER_WORDS]))


@pytest.mark.quick_on_both
def test_the_app_reads_and_burns_the_fuses_that_qemu_keeps(zcu102, project, tmp_path):
    fuses = fuse_file(tmp_path / "fuses", 0xC0FFEE42, 0b1)
    done = lionpy("run", project, *zcu102, "--fuses", fuses)
    shown = b"board c0ffee42 has run version 1\nits fuses now read 0b111\n"
    assert (done.returncode, done.stdout) == (0, shown)
    assert words_in(fuses) == [0xC0FFEE42, 0b111, 0, 0, 0, 0, 0, 0]


@pytest.mark.long
def test_it_also_runs_in_a_later_qemu(zcu102, project):
    later = Path(find_qemu(load_board("imx8mp_evk"))).parent
    done = lionpy("run", project, *zcu102, env={"PATH": f"{later}:{os.environ['PATH']}"})
    assert done.returncode == 0 and b"fuses now read 0b111" in done.stdout


def test_an_app_reaches_only_its_own_words_even_after_a_restart(zcu102, project, tmp_path):
    code = """
        import sys, fuses, _fuses
        from lions import system
        for call, *arguments in (
            (fuses.read, 2), (fuses.burn, 0, 1), (_fuses.burn_bit, 1, 32), (fuses.read, 8),
        ):
            try:
                call(*arguments)
            except (OSError, ValueError) as error:
                print(repr(error))
        system.restart("efuse_driver")
        fuses.burn(1, 1 << 31)
        sys.exit(7)
    """
    settings = (project / "system.toml").read_text() + 'system = "control"\n'
    write_files(project, {"app/main.py": code, "system.toml": settings})
    fuses = fuse_file(tmp_path / "fuses")
    done = lionpy("run", project, *zcu102, "--fuses", fuses)
    refusals = [b"PermissionError(1,)"] * 3 + [b"ValueError('there is no such word of fuses',)"]
    assert (done.returncode, done.stdout.splitlines()) == (7, refusals)
    assert "restarting efuse_driver" in done.stderr
    assert words_in(fuses) == [0, 1 << 31, 0, 0, 0, 0, 0, 0]


@pytest.mark.quick_on_both
def test_a_console_and_a_timer_are_enough_for_the_prompt(zcu102, project):
    shutil.rmtree(project / "drivers/fuses")
    board = project / "boards/zcu102.toml"
    board.write_text(board.read_text().partition("[devices.efuse]")[0])
    with Run("repl", *zcu102, cwd=project) as run:
        text = "".join(map(str, range(2000)))  # many times the UART's FIFO, in each direction
        assert run.enter_raw_repl().value(repr(text)) == text
        run.execute("import time; now = time.ticks_ms")
        for delay_ms in (1, 30, 700):
            slept_ms = run.value(f"-now() + (time.sleep_ms({delay_ms}) or now())")
            assert delay_ms <= slept_ms < delay_ms + 5000
        run.execute("import ssl; ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)")  # by jitterentropy


@pytest.mark.long
def test_the_pytest_fixture_boots_it(zcu102, project):
    options = f"--lionpy-options={' '.join(zcu102)}"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", options]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


@pytest.mark.parametrize(
    ("grant", "lack"),
    [
        ("network = true", "zcu102 has no network device"),
        ("display = true", "zcu102 has no display"),
        ("watchdog = true", "zcu102 has no watchdog"),
        ("gpio = { pins = [1] }", "zcu102 has no pins"),
        ("i2c = { addresses = [0x48] }", "zcu102 has no I2C bus"),
        ('disk = { mount = "/data" }', "zcu102 has no disk"),
        ('[apps.other]\nsource = "app"\nfuses = { burn = [1] }', "both claim word 1 of the fuses"),
    ],
)
def test_a_grant_that_cannot_be_met_is_refused_by_name(project, grant, lack):
    with (project / "system.toml").open("a") as file:
        file.write(grant)
    done = lionpy("graph", project)
    assert done.returncode == 2 and "system.toml:" in done.stderr and lack in done.stderr


@pytest.mark.parametrize(
    ("options", "lack"),
    [
        (["--display", "64x64"], "zcu102 has no display"),
        (["--disk", "disk.img"], "which zcu102 lacks"),
        (["--i2c", "tmp105@0x48"], "zcu102 has no I2C bus"),
        (["--forward", "0:80"], "network"),
        (["--pcap", "out.pcap"], "network"),
    ],
)
def test_so_is_an_option(project, options, lack):
    done = lionpy("repl", "--board", "zcu102", *options, cwd=project)
    assert done.returncode == 2 and lack in done.stderr


def test_other_boards_have_no_fuses_and_other_projects_no_such_board(project, tmp_path):
    assert "has no fuses" in lionpy("graph", project, "--board", DEFAULT_BOARD).stderr
    assert 'no board "zcu102"' in lionpy("repl", "--board", "zcu102", cwd=tmp_path).stderr


def test_the_graph_has_only_what_the_board_has(project):
    shown = lionpy("graph", project).stdout.decode()
    assert "efuse_driver" in shown and "timer_driver" in shown and "rtc_driver" not in shown


@pytest.mark.only_kernel("hosted")
@pytest.mark.parametrize(
    ("new", "what"),
    [("", "cannot simulate zcu102"), ('interrupt_controller = "pic"', "QEMU has made none")],
)
def test_the_hosted_kernel_says_what_it_needs(zcu102, project, new, what):
    board = project / "boards/zcu102.toml"
    board.write_text(board.read_text().replace('interrupt_controller = "arm_gic"', new))
    done = lionpy("run", project, *zcu102)
    assert done.returncode == 2 and what in done.stderr


def test_it_needs_no_second_compile_of_the_interpreter(project):
    board = load_board("zcu102", project)
    sdk = sdk_for(board.name, project)
    assert board_variant(board, sdk) == board_variant(load_board(DEFAULT_BOARD), sdk)


@pytest.mark.parametrize("page", ["adding-a-board", "adding-a-class"])
def test_the_guides_quote_the_real_files(page):
    quoted = [each for each in examples(f"docs/guides/{page}.md") if "." in each.name]
    assert quoted
    for _, name, text in quoted:
        assert text in (EXAMPLE / name).read_text(), name
