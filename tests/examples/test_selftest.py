"""apps/selftest, on sound boards and on boards with a fault in each device."""

import re
import shutil
import socket

import pytest

from lionpy.system.board_file import board_names, load_board
from lionpy.system.system_file import read_system_file
from lionpy.wiring import wire_system
from tests.support.devices import EVK, Bench
from tests.support.harness import PATIENCE_S, ROOT, lionpy, write_files
from tests.support.images import MIB, blank
from tests.support.kernels import options_for, prepare_kernel

APP = ROOT / "apps/selftest"
ARM_VIRT = ["--board", "qemu_virt_aarch64"]
ROW = re.compile(r"\] \S+ +(\S+) +(passed|failed|needs a jumper|absent) +(.*?)\r?\n")
POWER_CHIPS = {0x25, 0x4B, 0x50}  # the EVK's and the MaaXBoard's; the EVK's for USB
DRIVER = """
#include "lib/pd.h"
void init(void) {{ {init}; }}
void notified(microkit_channel channel) {{ (void)channel; }}
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{{
    (void)channel;
    return request;
}}
"""


def rows_of(output):
    rows = ROW.findall(bytes(output).decode())
    return {device: f"{verdict}: {cause}" for device, verdict, cause in rows if device != "-"}


def altered(folder, settings="", drivers="", changes=()):
    """`settings` are those of the app "report"."""
    app = shutil.copytree(APP, folder / "selftest")
    text = (app / "system.toml").read_text()
    for old, new in [("[apps.report]\n", f"[apps.report]\nenv = {{ {settings} }}\n"), *changes]:
        assert old in text
        text = text.replace(old, new)
    return write_files(app, {"system.toml": drivers + "\n" + text})


def deaf(device, driver, irq):
    """The real driver, which listens to the wrong interrupt."""
    return f'drivers.{device} = {{ source = "{ROOT}/drivers/{driver}.c", irq = {irq} }}\n'


@pytest.mark.parametrize("board", board_names())
def test_it_has_every_device_and_cannot_write_to_a_disk_or_a_power_chip(board):
    system = read_system_file(APP / "system.toml", board)
    used = wire_system(system, "hosted", crlf=False).hardware.owners
    assert set(load_board(board).device_names) - {"idle", "identity"} <= set(used)
    for app in system.apps:
        assert all(disk.readonly for disk in app.settings.disk)
        assert not any(POWER_CHIPS & set(bus.addresses) for bus in app.settings.i2c)


@pytest.mark.long
@pytest.mark.parametrize("board", sorted(set(board_names()) - {ARM_VIRT[1], EVK[1]}))
def test_it_builds_for_each_other_board(kernel, tmp_path, board):
    options = options_for(kernel, load_board(board))
    prepare_kernel(kernel[1], board)
    assert lionpy("build", APP, *options, "--out", tmp_path).returncode == 0
    assert (tmp_path / "loader.img").exists() == (kernel[1] == "sel4")


@pytest.mark.long
@pytest.mark.parametrize(
    ("board", "unwired", "absent"),
    [
        (ARM_VIRT, {"uart2"}, ["watchdog"]),
        (EVK, {"spi1", "uart4", "gpio", "pwm1", "pwm2", "pwm4"}, ["entropy", "display", "CAN"]),
    ],
    ids=["virt", "evk"],
)
def test_a_sound_board_passes(kernel, tmp_path, board, unwired, absent):
    disk = blank(tmp_path / "disk.img", MIB)
    done = lionpy("run", APP, *kernel, *board, "--uart", "1=loopback", "--disk", disk)
    verdicts = {device: row.partition(":")[0] for device, row in rows_of(done.stdout).items()}
    devices = set(load_board(board[1]).device_names) - {"idle", "identity", "soc", "pci"}
    expected = {each: "needs a jumper" if each in unwired else "passed" for each in devices}
    assert (verdicts, done.returncode) == (expected, 0), done.stdout.decode()
    assert re.findall(r"\] (\S+) +- +absent", done.stdout.decode()) == absent
    assert disk.read_bytes() == bytes(MIB)


@pytest.mark.long
def test_each_check_can_fail_and_a_hung_one_stops_no_other(kernel, tmp_path):
    drivers = deaf("block1", "block/virtio", 70) + 'drivers.network.source = "mute.c"\n'
    drivers += 'drivers.can1.source = "mute.c"\ndrivers.display.source = "mute.c"\n'
    drivers += f'drivers.rtc.source = "{ROOT}/apps/native/drivers/future_rtc.c"\n'
    changes = [('FREE_PIN = "2"', 'JUMPER = "2 3"'), ("ds3231@0x68", "holds-clock@0x68")]
    app = altered(tmp_path, 'PATIENCE_S = "6"', drivers, [*changes, ("loopback@0", "w25q32@0")])
    restart = "from lions import system\nsystem.restart('serial_driver')"
    write_files(app, {"mute.c": DRIVER.format(init=""), "report/boot.py": restart})
    with (
        socket.create_server(("127.0.0.1", 0)) as line,
        Bench(
            "run", app, *kernel, *ARM_VIRT, "--uart", f"1=tcp:127.0.0.1:{line.getsockname()[1]}"
        ) as run,
    ):
        line.settimeout(PATIENCE_S)
        with line.accept()[0] as noisy:
            noisy.sendall(noisy.recv(100).upper() + bytes(20))
            assert run.wait() == 1
        rows = rows_of(run.console.text_at_end().encode())
    causes = {
        "serial": "was restarted",
        "network": "there is no link|no DHCP server",
        "block1": "",
        "display": "it hung",
        "i2c1": "is a line held low",
        "spi1": "sent 9f55aa0f and heard",
        "uart1": "and heard 4c",
        "can1": "it hung",
        "gpio": "reads 0, although pin 2 is at 1",
        "pwm1": "saw 0 pulses",
        "rtc": "stands still at 2040",
    }
    for device, cause in causes.items():
        assert re.match(f"failed: .*({cause})", rows[device]), rows
    assert rows["block2"].startswith("passed") and rows["can2"].startswith("passed"), rows


@pytest.mark.long
def test_neither_a_dead_timer_nor_a_driver_that_cannot_start_stops_the_table(kernel, tmp_path):
    drivers = 'drivers.timer.source = "mute.c"\ndrivers.uart1.source = "faulty.c"'
    app = altered(tmp_path, 'PATIENCE_S = "3", ONLY = "UART I2C"', drivers)
    sources = {"mute.c": DRIVER.format(init=""), "faulty.c": DRIVER.format(init="__builtin_trap()")}
    with Bench("run", write_files(app, sources), *kernel, *ARM_VIRT) as run:
        run.console.expect("passed: 1, failed: 3")
        rows = rows_of(run.console.data)
    assert "it hung" in rows["timer"] and "was restarted" in rows["uart1"]
    assert "not tried" in rows["uart2"] and rows["i2c1"].startswith("passed")


@pytest.mark.long
def test_an_entropy_device_that_gives_nothing_fails(kernel, tmp_path):
    app = altered(
        tmp_path, 'PATIENCE_S = "6", ONLY = "entropy"', 'drivers.entropy.source = "mute.c"'
    )
    with Bench(
        "run", write_files(app, {"mute.c": DRIVER.format(init="")}), *kernel, *ARM_VIRT
    ) as run:
        run.console.expect("passed: 1, failed: 1")
        assert 'keeps the app "ports" from starting' in rows_of(run.console.data)["entropy"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("drivers", "row"),
    [
        ("", "passed: it has reset the board"),
        ('drivers.watchdog.source = "mute.c"', "failed: it was"),
    ],
    ids=["sound", "toothless"],
)
def test_the_watchdog_must_bite_if_it_is_asked_to(kernel, tmp_path, drivers, row):
    app = altered(tmp_path, 'ONLY = "watchdog", PATIENCE_S = "10"', drivers, [('"feed"', '"bite"')])
    write_files(app, {"mute.c": DRIVER.format(init="")})
    assert rows_of(lionpy("run", app, *kernel, *EVK).stdout)["watchdog"].startswith(row)


@pytest.mark.long
def test_a_jumper_passes_the_pins(kernel, tmp_path):
    """This test is the jumper: it copies the level of whichever pin is driven to the other."""
    app = altered(tmp_path, 'ONLY = "pins"', changes=[('FREE_PIN = "2"', 'JUMPER = "2 3"')])
    pins = app / "checks/pins.py"
    tell = "            print('drove', sender, receiver, level)\n            _expect(listener"
    text = pins.read_text().replace("            _expect(listener", tell)
    pins.write_text(text.replace("SETTLING_S = 3", "SETTLING_S = 15"))
    with Bench("run", app, *kernel, *ARM_VIRT) as run:
        for _ in range(4):
            sender, receiver = map(bytes.decode, run.console.expect(r"drove (\d) (\d)").groups())
            run.set(receiver, run.get(sender))
        run.console.expect("passed +both levels pass between pins 2 and 3")
