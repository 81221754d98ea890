"""What is wrong with a board's file is refused with its line and a fix."""

import shutil

import pytest

from lionpy.build.sdk import board_folder
from lionpy.build.variant import board_variant
from lionpy.messages import UserError
from lionpy.system.board_file import BOARDS, board_names, load_board
from lionpy.system.schema import DEFAULT_BOARD
from lionpy.system.system_file import read_system_file
from tests.support.harness import ROOT, lionpy, write_files
from tests.support.kernels import sdk_for
from tests.support.manual import examples
from tests.support.wired import graph_of

VIRT, EVK, RISCV = "qemu_virt_aarch64", "imx8mp_evk", "qemu_virt_riscv64"


def text_of(board):
    return (BOARDS / f"{board}.toml").read_text()


def load(project, text):
    return load_board("mine", write_files(project, {"boards/mine.toml": text}))


@pytest.mark.parametrize("name", board_names())
def test_our_boards_pass_every_check_that_a_users_must(tmp_path, name):
    assert load(tmp_path, text_of(name)).devices == load_board(name).devices


@pytest.mark.parametrize(
    ("board", "old", "new", "what", "fix"),
    [
        (VIRT, '"aarch64"', '"arm64"', 'no architecture "arm64"', "aarch64"),
        (VIRT, "cpu = ", "cpus = ", 'unknown key "cpus"', 'did you mean "cpu"?'),
        (VIRT, "bytes = 0x8000_0000", 'bytes = "2G"', "wrong type", "a whole number"),
        (VIRT, "dma_end = 0x6", "dma_end = 0xf", "outside the memory", "to 0xc0000000"),
        (VIRT, "dma_end = 0x6", "dma_end = 0x4", "not above dma_address", "above 0x50000000"),
        (VIRT, "{image}", "{kernel}", "names no file", "{image} or {tree}"),
        (VIRT, "irq = 33", "irq 33", "not valid TOML", "key = value"),
        (VIRT, "irq = 33", "iqr = 33", 'unknown key "devices.serial.iqr"', '"irq"'),
        (VIRT, "irq = 48", "irq = 33", "already that of serial", "its own"),
        (VIRT, "irq = 48", "further_irqs = [48]", "no first one", "move the first"),
        (VIRT, "0x0901_0000", "0x0900_0000", "rtc overlap those of serial", "read_only"),
        (VIRT, "0x0901_0000", "0x4001_0000", "is in RAM", "its registers"),
        (VIRT, "[devices.rtc]", "[devices.rct]", 'no class of device "rct"', '"rtc"?'),
        (VIRT, 'driver = "pl031"', 'class = "clock"', 'no class of device "clock"', "block"),
        (VIRT, '"pl031"', '"pl032"', 'no rtc driver "pl032"', 'did you mean "pl031"?'),
        (VIRT, "address = 0x0a00_3108", 'driver = "x"', "only registers", "remove it"),
        (VIRT, "baud =", "bawd =", 'no setting "bawd"', 'did you mean "baud"?'),
        (VIRT, "115_200", '"fast"', 'baud cannot be "fast"', "serial/config.h"),
        (VIRT, "115_200", "-1", "baud cannot be -1", "serial/config.h"),
        (VIRT, "irq = 33", "timer = true", "cannot call the timer", "remove it"),
        (VIRT, "irq = 33", "clock_gates = [1]", "no device soc", "[devices.soc]"),
        (VIRT, "irq = 33", 'power_pin = "GPIO1_IO00"', "unknown key", "choose from"),
        (RISCV, "counter_hz =", "programs_of = 'maaxboard'\ncounter_hz =", "suit", RISCV),
        (EVK, "GPIO1_IO02 =", "GPIO1_IO31 =", "no pin GPIO1_IO31", "[pins]"),
        (EVK, "GPIO1_IO02 =", "PA2 =", "is not a pin", "GPIO2_IO05"),
        (EVK, "GPIO1_IO02 =", "GPIO1_IO04 =", "also a pad of block1", "only one"),
        (EVK, "[1, 0x166]", "[1]", "has 1 numbers", "[FUNCTION, SETTINGS]"),
        (EVK, "[[0x3034_0004", "[[0x3035_0004", "cannot reach 0x30350004", "pads, control, soc"),
        (EVK, '"GPIO2_IO19"', '"GPIO2_IO20"', "not among the slot's pads", "add it"),
    ],
)
def test_a_mistake_is_shown_on_its_line(tmp_path, board, old, new, what, fix):
    text = text_of(board)
    line = text[: text.index(old)].count("\n") + 1
    with pytest.raises(UserError) as refusal:
        load(tmp_path, text.replace(old, new, 1))
    first, _, advice = str(refusal.value).split("\n", 2)
    assert first.startswith(f"{tmp_path}/boards/mine.toml:{line}: error: ") and what in first
    assert advice.startswith("  fix: ") and fix in advice


@pytest.mark.parametrize(
    ("board", "start", "what"),
    [
        (VIRT, "[devices.serial]", "has no console"),
        (VIRT, "[devices.timer]", "has no timer"),
        (VIRT, "[devices.rtc]", "chips need a clock"),
        (EVK, "[devices.gpio]", "no driver can move"),
        (EVK, "[devices.pads]", "no device pads"),
        (RISCV, "counter_hz", "add counter_hz"),
    ],
)
def test_what_a_board_must_have(tmp_path, board, start, what):
    before, _, rest = text_of(board).partition(start)
    with pytest.raises(UserError, match=what):
        load(tmp_path, before + rest[rest.index("\n\n") :])


def test_a_device_can_have_any_name_if_it_states_its_class(tmp_path):
    second = '[devices.modem]\nclass = "serial"\ndriver = "ns16550"\naddress = 0x0904_0000'
    board = load(tmp_path, text_of(VIRT) + second)
    assert [each.name for each in board.instances("serial")] == ["serial", "modem"]
    assert board.devices["modem"].source == ROOT / "drivers/serial/ns16550.c"


@pytest.mark.parametrize(("board", "kind"), [(VIRT, "display"), (EVK, "watchdog")])
def test_a_grant_is_refused_if_its_class_would_pass_the_device_over(tmp_path, board, kind):
    files = {
        "boards/mine.toml": text_of(board).replace(f"[devices.{kind}]", f"[devices.{kind}1]"),
        "system.toml": f'board = "mine"\n[apps.a]\nsource = "."\nconsole = true\n{kind} = true',
    }
    with pytest.raises(UserError, match=rf"rename \[devices.{kind}1\]"):
        read_system_file(write_files(tmp_path, files) / "system.toml", None)


def test_a_projects_driver_serves_only_the_projects_boards(tmp_path):
    own = write_files(tmp_path, {"drivers/serial/pl011.c": ""}) / "drivers/serial/pl011.c"
    assert load(tmp_path, text_of(VIRT)).devices["serial"].source == own
    assert not load_board(VIRT, tmp_path).devices["serial"].is_own


def test_a_projects_board_takes_the_place_of_ours_of_that_name(tmp_path):
    write_files(tmp_path, {f"boards/{VIRT}.toml": text_of(VIRT).replace("115_200", "9600")})
    assert load_board(VIRT, tmp_path).devices["serial"].settings["baud"] == 9600


def test_clocks_and_pads_are_set_up_with_no_control_device(tmp_path):
    before, _, rest = text_of(EVK).partition("[devices.control]")
    write_files(tmp_path, {"boards/mine.toml": before + rest[rest.index("\n\n") :]})
    graph = graph_of(tmp_path, 'board = "mine"\n[apps.a]\nsource = "."\nconsole = true')
    assert graph.named("soc_driver").config["step_count"] > 0 and graph.hardware.report_ring


def test_only_the_same_processor_shares_programs(tmp_path):
    ours = board_variant(load_board(DEFAULT_BOARD), None)
    assert board_variant(load(tmp_path, text_of(VIRT)), None) == ours
    other = board_variant(load(tmp_path, text_of(VIRT).replace("a53", "a72")), None)
    assert other.folder != ours.folder and "-mcpu=cortex-a72" in other.flags
    assert not any("cortex-a53" in flag for flag in (*other.flags, *other.link_flags))


def test_a_kernel_that_is_called_by_other_code_gets_its_own_programs(tmp_path):
    kernels = sdk_for(RISCV) / "board"
    for name, library in ((VIRT, VIRT), ("alike", VIRT), ("unlike", RISCV)):
        shutil.copytree(kernels / library / "release/lib", tmp_path / f"board/{name}/release/lib")
    for name, compiled_as in (("alike", VIRT), ("unlike", "mine")):
        board = load(tmp_path, f'microkit_board = "{name}"\n{text_of(VIRT)}')
        assert board_variant(board, tmp_path).name == f"sel4-{compiled_as}"


def test_the_references_smallest_board_builds(kernel, tmp_path):
    smallest, *_ = examples("docs/reference/board-file.md")
    write_files(tmp_path, {"boards/small.toml": smallest.text, "main.py": ""})
    done = lionpy("build", tmp_path, *kernel, "--board", "small", "--out", tmp_path / "out")
    assert done.returncode == 0 and (tmp_path / "out/lionpy.system").exists()


def test_a_driver_named_with_its_suffix_is_not_given_a_second(tmp_path):
    with pytest.raises(UserError, match=r"as drivers/rtc/pl031\.c$"):
        load(tmp_path, text_of(VIRT).replace('"pl031"', '"pl031.c"'))


def test_a_board_that_the_sdk_does_not_know_is_offered_its_names(tmp_path):
    (tmp_path / "board" / VIRT / "release").mkdir(parents=True)
    with pytest.raises(UserError, match=f"for mine\n  fix: .* microkit_board .*: {VIRT}$"):
        board_folder(tmp_path, "mine")
