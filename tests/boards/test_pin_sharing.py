"""Who gets a pin or a pad, and which models may be on one."""

import pytest

from lionpy.messages import UserError
from lionpy.system.board_file import BOARDS
from tests.support.harness import lionpy, write_files
from tests.support.wired import graph_of

A, B = (f'\n[apps.{name}]\nsource = "."\nconsole = true\n' for name in "ab")
EVK, VIRT = 'board = "imx8mp_evk"\n', 'board = "qemu_virt_aarch64"\n'
UART = "uart = { port = 1 }"
UART_PAD = 150  # GPIO5_IO22


def pins(numbers, *chips):
    return f"gpio = {{ pins = {numbers}, emulate = {list(chips)} }}"


def test_a_pad_is_free_in_a_system_that_does_not_use_its_device(tmp_path):
    graph = graph_of(tmp_path, EVK + A + pins([UART_PAD, 11], "ds18b20@11"))
    assert sum(map(bool, graph.named("gpio_driver").config["owners"])) == 2


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (EVK + A + pins([UART_PAD]) + B + UART, 6, '"a" and the device "uart1" both need pin 150'),
        (EVK + A + "pwm = { pins = [11] }" + B + pins([11]), 10, '"a" and "b" both'),
        (VIRT + A + pins(["LED"]) + B + pins([25]), 10, '"a" and "b" both need pin 25'),
        (VIRT + A + pins([160]), 6, "has no pin 160"),
        ('board = "maaxboard"\n' + A + pins(["LED"]), 6, "has no LED"),
        (VIRT + A + pins([4], "ds18b20@5"), 6, "add 5 to gpio.pins"),
        (VIRT + A + pins([4], "ds18b21@4"), 6, 'did you mean "ds18b20"'),
        (VIRT + A + pins([4], "ds3231@4"), 6, "ds3231@SCL:SDA:ADDRESS"),
        (VIRT + A + pins([4], "ds3231@4:4:0x68"), 6, "write different pins"),
        (VIRT + A + pins([4], "ds18b20@4", "dht22@4"), 6, "would clash with ds18b20@4"),
        (VIRT + A + pins([4], *["ds18b20@4"] * 17), 6, "keep to 16"),
    ],
)
def test_refusals(tmp_path, text, line, words):
    with pytest.raises(UserError, match=f"system.toml:{line}: ") as refusal:
        graph_of(tmp_path, text)
    assert words in str(refusal.value)


def test_two_devices_in_use_cannot_share_a_pad(tmp_path):
    board = (BOARDS / "imx8mp_evk.toml").read_text()
    board = board.replace("GPIO1_IO11 = [2,", "GPIO5_IO22 = [2,")
    write_files(tmp_path, {"boards/imx8mp_evk.toml": board})
    pwm = f"pwm = {{ pins = [{UART_PAD}] }}"
    graph_of(tmp_path, EVK + A + pwm)
    with pytest.raises(UserError, match=r"(?s)toml:(6|10): (?=.*pwm2)(?=.*uart1).*pad GPIO5_IO22"):
        graph_of(tmp_path, EVK + A + pwm + B + UART)


@pytest.mark.long
@pytest.mark.only_kernel("hosted")
@pytest.mark.parametrize(
    ("options", "lost"), [([], []), (["--uart", "1=pty"], [150, 151, 154, 155])]
)
def test_a_script_loses_only_the_pads_of_the_devices_that_it_uses(kernel, tmp_path, options, lost):
    script = """
from machine import Pin
for number in (1, 11, 83, *range(136, 142), *range(148, 152), *range(154, 158)):
    try: Pin(number)
    except OSError: print(number)
"""
    write_files(tmp_path, {"x.py": script})
    done = lionpy("run", tmp_path / "x.py", *kernel, "--board", "imx8mp_evk", *options)
    assert (done.returncode, list(map(int, done.stdout.split()))) == (0, lost)


def test_real_pins_take_no_models_from_the_command_line():
    refusal = lionpy("repl", "--board", "imx8mp_evk", "--pin", "ds18b20@4").stderr
    assert "use --board qemu_virt_aarch64" in refusal
