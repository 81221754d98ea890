"""What is particular to the i.MX boards. tests/drivers has their drivers' contracts."""

import os
import random

import pytest

from lionpy.build.sdk import find_sdk
from lionpy.build.variant import board_variant
from lionpy.system.board_file import load_board
from lionpy.system.problems import SystemFileError
from lionpy.system.schema import DEFAULT_BOARD
from lionpy.system.system_file import read_system_file
from tests.support.devices import EVK, FAILURE_OF, Bench
from tests.support.harness import ROOT, curl, lionpy, write_files
from tests.support.images import ERRNO_OF, MIB, blank, make_image
from tests.support.wire import Monitor

SEED = random.Random(6).randbytes(32)
SYSTEM = """
    [apps.a]
    source = "."
    console = true
    disk = { mount = "/card", cache = "256KiB" }
"""


@pytest.fixture(scope="module")
def evk(kernel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evk")
    write_files(folder, {"app/system.toml": SYSTEM})
    card, monitor = make_image(folder / "card.img", "fat32"), Monitor()
    with Bench("run", folder / "app", *kernel, *EVK, "--disk", card, *monitor.options) as run:
        run.card, run.monitor = card, monitor
        run.console.expect(">>> ")
        yield run.fresh(ERRNO_OF)


def test_a_card_that_is_pulled_out_is_an_error_until_it_is_back(evk):
    slot = next(b["qdev"] for b in evk.monitor.ask("query-block") if b["device"] == "slot1")
    other = blank(evk.card.with_name("other.img"), 64 * MIB)
    file = {"driver": "file", "filename": str(other)}
    evk.monitor.ask("blockdev-add", driver="raw", file=file, **{"node-name": "other"})
    for node, failure in ((None, "EIO"), ("other", "EIO"), ("disk1", None)):
        evk.monitor.ask("blockdev-remove-medium", id=slot)
        if node:
            evk.monitor.ask("blockdev-insert-medium", id=slot, **{"node-name": node})
        assert evk.value("errno_of(block.Device().verify, 0, 8)") == failure


def test_a_seed_file_is_replaced_as_it_is_used(evk):
    evk.execute("from lions import entropy; put('/card/seed', b'short')")
    assert evk.value("failure_of(entropy.use_seed_file, '/card/seed')") == "ValueError"
    assert evk.value("failure_of(entropy.use_seed_file, '/card/none')") == "ENOENT"
    evk.execute(f"put('/card/seed', {SEED}); entropy.use_seed_file('/card/seed')")
    drawn, kept = evk.value("os.urandom(32), get('/card/seed')")
    assert len({drawn, kept, SEED}) == 3
    assert kept in evk.card.read_bytes()
    assert evk.value("failure_of(lambda: __import__('ssl').SSLContext(0))") is None


def test_with_no_card_no_cable_and_no_entropy_device_the_app_runs(kernel, tmp_path):
    code = "print(failure_of(lambda: fs.mount(block.Device(), '/x')), failure_of(os.urandom, 1))"
    write_files(tmp_path, {"script.py": FAILURE_OF + ERRNO_OF + code})
    monitor = Monitor()
    options = ["--disk", "none", *monitor.options, "--qemu", "-S"]
    with Bench("run", tmp_path / "script.py", *kernel, *EVK, *options) as run:
        monitor.ask("set_link", name="net", up=False)
        monitor.ask("cont")
        assert run.console.text_at_end() == "ENODEV None\n"
        run.messages.find("could not mount /disk: there is no SD card")


def test_the_demonstration_serves_the_card(kernel, tmp_path):
    card = make_image(tmp_path / "card.img", "fat12", {"index.html": "from the card"})
    options = ["--disk", card, "--forward", "0:80"]
    with Bench("run", ROOT / "systems/webserver", *kernel, *EVK, *options) as run:
        assert curl(f"http://127.0.0.1:{run.port()}/") == b"from the card"


@pytest.mark.parametrize("name", ["imx8mp_evk", "maaxboard"])
def test_the_boards_share_the_programs_of_the_default_one(name):
    sdk = find_sdk()
    assert board_variant(load_board(name), sdk) == board_variant(load_board(DEFAULT_BOARD), sdk)


def test_with_no_way_to_get_qemu_10_the_error_says_what_is_needed(tmp_path):
    old = '#!/bin/sh\necho "QEMU emulator version 7.2.0"'
    (write_files(tmp_path, {"bin/qemu-system-aarch64": old}) / "bin/qemu-system-aarch64").chmod(
        0o755
    )
    nowhere = f"file://{tmp_path}/empty"
    environment = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "LIONPY_CACHE": str(tmp_path)}
    environment |= {"LIONPY_DEBIAN_MIRROR": nowhere, "LIONPY_DEBIAN_SNAPSHOT": nowhere}
    done = lionpy("repl", *EVK, env=environment)
    assert (done.returncode, "needs QEMU 10 or later" in done.stderr) == (2, True)


A, B = '[apps.a]\nsource = "."\n', '\n[apps.b]\nsource = "."\n'


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (
            A + "i2c = { addresses = [0x48] }" + B + "i2c = { addresses = [9, 72] }",
            7,
            'apps "a" and "b" both claim address 0x48 on I2C bus 1',
        ),
        (
            A + "gpio = { pins = [37] }" + B + 'gpio = { pins = ["GPIO2_IO05"] }',
            7,
            "both claim pin 37 (GPIO2_IO05)",
        ),
        (A + "watchdog = true" + B + "watchdog = true", 7, "both claim the watchdog"),
        (A + 'gpio = { pins = ["GPIO5_IO24"] }', 4, 'belongs to the board\'s device "serial"'),
        (A + "gpio = { pins = [31] }", 4, "has no pin 31"),
        (A + 'gpio = { pins = ["D5"] }', 4, "is not a pin"),
        (A + "i2c = { addresses = [0x90] }", 4, "reading or writing: 0x48"),
        (A + "i2c = { bus = 0, addresses = [] }", 4, "has no I2C bus 0"),
        (A + "i2c = { adresses = [] }", 4, 'did you mean "addresses"?'),
        (A + 'i2c = { addresses = [], emulate = ["pn532@0x24"] }', 4, 'QEMU has no model "pn532"'),
        (A + "display = true", 4, "imx8mp_evk has no display"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_impossible_grants_are_refused(tmp_path, text, line, words):
    write_files(tmp_path, {"system.toml": 'board = "imx8mp_evk"\n' + text, "main.py": ""})
    with pytest.raises(SystemFileError) as refusal:
        read_system_file(tmp_path / "system.toml", None)
    assert f"system.toml:{line}:" in str(refusal.value)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--i2c", "tmp105"], "write MODEL@ADDRESS"),
        (["--i2c", "tmp105@0x48"], "use --board imx8mp_evk"),
        ([*EVK, "--i2c", "tmp105@0x48", "--i2c", "ds1338@0x48"], "two chips are at 0x48"),
        ([*EVK, "--disk", "odd.img"], "truncate -s 262144"),
        ([*EVK, "--disk", "none", "--disk", "none"], "which imx8mp_evk lacks"),
        (["--display", "9x9"], "each from 64 to 2048"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impossible_options_are_refused(tmp_path, options, words):
    blank(tmp_path / "odd.img", 1000)
    done = lionpy("repl", *options, cwd=tmp_path)
    assert (done.returncode, words in done.stderr) == (2, True)
