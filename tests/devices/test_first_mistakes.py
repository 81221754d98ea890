"""The slips of a first project with devices: each is understood, or refused with its fix."""

import os

import pytest

from lionpy.messages import UserError
from lionpy.run.panel import ask_board, serve_panel
from lionpy.testing.board import Board
from tests.support.harness import PATIENCE_S, lionpy, write_files
from tests.support.wired import graph_of

A, B = (f'\n[apps.{name}]\nsource = "."\nconsole = true\n' for name in "ab")
EVK = 'board = "imx8mp_evk"' + A
ON_SPI, ON_I2C = 'adc = { chip = "mcp3008" }\n', 'adc = { chip = "ads1115" }\n'


def spi(select, chip):
    return f'spi = {{ selects = [{select}], emulate = ["{chip}"] }}\n'


def i2c(address, chip):
    return f'i2c = {{ addresses = [{address}], emulate = ["{chip}"] }}\n'


REFUSALS = [
    (A + ON_SPI + spi(0, "w25q64@0"), "the w25q64 and the converter mcp3008"),
    (A + spi(1, "mcp3208@0") + B + ON_SPI, "the mcp3208 and the converter mcp3008"),
    (A + ON_I2C + i2c(0x48, "ds3231@0x48"), "the ds3231 and the converter ads1115"),
    (A + i2c(0x68, "ds3231@0x48") + B + ON_I2C, "two chips are at 0x48"),
    (A + spi(0, "w25q64@1"), "add 1 to spi.selects"),
    (A + spi(0, "st7789@0"), "add 20 to gpio.pins"),
    (A + 'gpio = { pins = [1, 2, 3, 4], emulate = ["st7789@1:2:3:4,dc=9"] }', "add 9 to gpio.pins"),
    (A + "spi = { selects = [0] }\ngpio = { pins = [17] }", "remove 17 from gpio.pins"),
    (A + ON_SPI + 'gpio = { pins = ["GP17"] }', "select 0 includes it"),
    (A + "uart = 1", "a table, such as { port = ... }"),
    (A + "can = true", "its keys are bus, receive, send"),
    (A + "adc = true", "a table, such as { chip = ... }"),
    (A + "gpio = [4, 5]", "a table, such as { pins = ... }"),
    (A + "i2c = [0x48]", "a table, such as { addresses = ... }"),
    (A + 'nfs = "host"', "url = ..."),
    (A + "gpio = { pins = 4 }", "a list in [brackets]"),
    (A + 'gpio = { pins = ["GP200"] }', "from 0 to 159"),
    (EVK + 'gpio = { pins = ["GP5"] }', "no pins with a Pico's names"),
    (EVK + 'pwm = { pins = ["GP11"] }', "no pins with a Pico's names"),
    (EVK + 'uart = { direction_pin = "GPIO5" }', "no pins with a Pico's names"),
]


@pytest.mark.parametrize(("text", "words"), REFUSALS, ids=[words for _, words in REFUSALS])
def test_a_file_is_refused_with_its_fix(tmp_path, text, words):
    with pytest.raises(UserError) as refusal:
        graph_of(tmp_path, text)
    assert words in str(refusal.value)


def test_a_converter_may_be_given_its_own_model(tmp_path):
    graph = graph_of(tmp_path, A + ON_SPI + spi(0, "mcp3008@0,reference=5"))
    assert graph.named("spi1_driver").config["chips"][0]["reference_uv"] == 5_000_000


@pytest.mark.long
@pytest.mark.parametrize(
    ("grant", "options"),
    [
        (ON_SPI, ["--spi=w25q64@0"]),
        (ON_I2C, ["--i2c=ds3231@0x48"]),
        ("", ["--adc=mcp3008", "--spi=w25q64@0"]),
        ("", ["--adc=ads1115", "--i2c=ds3231@0x48"]),
    ],
)
def test_an_option_cannot_put_a_chip_in_a_converters_place(tmp_path, grant, options):
    write_files(tmp_path, {"system.toml": A + grant, "main.py": "raise SystemExit"})
    done = lionpy("run", tmp_path if grant else tmp_path / "main.py", *options)
    assert done.returncode != 0 and "two chips are at" in done.stderr


def test_a_failed_action_reaches_its_caller_and_the_next_is_served():
    actions = {"upper": lambda text: text.upper(), "object": object}
    with serve_panel(actions, has_peripherals=True):
        for request, words in (
            (("upper", 1), "AttributeError"),
            (("upper",), "TypeError"),
            (("object",), "not JSON serializable"),
            (("lower", "A"), 'nothing that answers "lower"'),
        ):
            with pytest.raises(UserError, match=words):
                ask_board(os.getpid(), *request)
            assert ask_board(os.getpid(), "upper", "a") == "A"


GRANTS = """
gpio = { pins = ["GP14", "GPIO4", "GP21"], emulate = ["ds18b20@GP4"] }
pwm = { pins = ["GP15"] }
spi = { selects = [0], emulate = ["st7789@0,dc=GP21"] }
i2c = { addresses = [0x68] }
uart = { port = 1, direction_pin = "GP3" }
can = { send = [0x181] }
"""
FIXES = {
    "Pin(16, Pin.OUT)": "add 16 to gpio.pins",
    "Pin(200)": "from 0 to 159",
    "SPI(2)": "add spi = { bus = 2, selects = [0] }",
    "SPI(1, select=3)": "add 3 to spi.selects",
    "I2C(1).readfrom(0x50, 1)": "add it to i2c.addresses in system.toml",
    "I2C(2)": "add i2c = { bus = 2,",
    "UART(0)": "ports count from 1",
    "UART(2)": "add { port = 2 } to uart",
    "can.send(0x82, b'a')": 'add "082" to can.send',
    "can.send(0x181, b'a', CAN.FLAG_EXT_ID)": 'add "00000181" to can.send in system.toml',
    "can.send(0x18FF0001, b'a')": "give the flag CAN.FLAG_EXT_ID",
}
PROGRAM = f"""
from machine import CAN, I2C, PWM, SPI, UART, Pin
button, output, can = Pin("GP14", Pin.IN), PWM(Pin("GP15"), freq=50), CAN(1, 500_000)
for call in {list(FIXES)}:
    try: eval(call)
    except (OSError, ValueError) as error: print(call, error)
print("ready")
"""


@pytest.fixture(scope="module")
def board(kernel, tmp_path_factory):
    files = {"system.toml": A + GRANTS, "main.py": PROGRAM}
    folder = write_files(tmp_path_factory.mktemp("first"), files)
    with Board(folder, *kernel, timeout=PATIENCE_S) as running:
        running.expect("ready")
        yield running


@pytest.mark.long
def test_a_refusal_on_the_board_says_what_to_add(board):
    for call, fix in FIXES.items():
        assert fix in board.output.partition(f"{call} ")[2].partition("\n")[0], board.output


@pytest.mark.long
def test_the_host_takes_a_pin_by_number_or_by_any_name(board):
    for name in (14, "GP14", "GPIO14", "GPIO1_IO14"):
        for level in (1, 0):
            board.set(name, level)
            assert board.pin(14) == board.pin(name) == int(board.shown(name)) == level
    assert board.pwm("GP15").freq == board.pwm(15).freq == 50
    board.set("ds18b20@GP4", 30)
    assert board.shown("ds18b20@4") == "30"
