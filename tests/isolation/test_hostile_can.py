"""Two apps in C share a CAN bus. One writes its own queues, while the other goes on working."""

import pytest

from lionpy.system.board_file import load_board
from lionpy.testing.board import Board
from tests.support.can import REFUSED, SENT
from tests.support.harness import PATIENCE_S, ROOT, write_files
from tests.support.kernels import options_for, prepare_c_app
from tests.support.seeds import seed_for, seeded
from tests.support.tiers import rounds

SYSTEM = f"""
[apps.echo]
source = "{ROOT}/tests/isolation/apps/can_echo"
language = "c"
can = {{ receive = [0x700], send = [0x701] }}

[apps.hostile]
source = "{ROOT}/tests/isolation/apps/can_hostile"
language = "c"
console = true
restart = "on-failure"
can = {{ receive = [0x020], send = [0x010] }}
"""
GREETING = f"bus 2 is not mine; outcomes {SENT}( {REFUSED}){{8}}\\s"


def next_of_others(board):
    while (frame := board.can_frame()).startswith("010#"):
        pass
    return frame


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize("board_name", ["qemu_virt_aarch64", "qemu_virt_riscv64"])
def test_an_app_sends_and_hears_only_its_own_identifiers(kernel, board_name, tmp_path):
    write_files(tmp_path, {"system.toml": SYSTEM})
    generator, options = seeded("frames"), options_for(kernel, load_board(board_name))
    prepare_c_app(kernel[1], board_name, ROOT / "tests/isolation/apps/can_echo")
    with Board(tmp_path, *options, timeout=PATIENCE_S) as board:

        def assert_neighbour_answers():
            data = generator.randbytes(8).hex().upper()
            board.set("can1", f"021#,00000020#,700#{data},020#")
            assert next_of_others(board) == f"701#{data}"

        board.expect(GREETING)
        assert next_of_others(board) == "701#"
        board.type(f"{seed_for('attack') % 2**31} {rounds(300, 3000)}\n")
        for _ in range(20):
            assert_neighbour_answers()
        board.expect("listening")
        assert_neighbour_answers()
        board.type("\n")
        assert set(board.expect(r"([0-9a-f ]*)is all")[1].split()) == {"20"}
        board.type("\n")
        board.expect(GREETING)
        assert_neighbour_answers()
    assert '"hostile" faulted: bad memory access' in board.messages
    assert board.messages.count("faulted") == 1 and "runtime error" not in board.messages
