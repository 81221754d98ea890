"""Two apps in C, each with a serial port. One abuses its own, while the other's goes on working."""

import pytest

from lionpy.system.board_file import load_board
from tests.support.devices import Bench
from tests.support.harness import ROOT, write_files
from tests.support.kernels import options_for, prepare_c_app
from tests.support.seeds import seed_for, seeded
from tests.support.tiers import rounds

SYSTEM = f"""
[apps.echo]
source = "{ROOT}/tests/isolation/apps/uart_echo"
language = "c"
uart = {{ port = 1 }}

[apps.hostile]
source = "{ROOT}/tests/isolation/apps/uart_hostile"
language = "c"
console = true
restart = "on-failure"
uart = {{ port = 2 }}
"""


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize("board_name", ["qemu_virt_aarch64", "qemu_virt_riscv64"])
def test_an_app_can_spoil_only_its_own_port(kernel, board_name, tmp_path):
    write_files(tmp_path, {"system.toml": SYSTEM})
    generator, options = seeded("frames"), options_for(kernel, load_board(board_name))
    prepare_c_app(kernel[1], board_name, ROOT / "tests/isolation/apps/uart_echo")
    with Bench("run", tmp_path, *options) as run:
        run.console.expect("flushed 0, port 1 is not mine")
        with run.uart(1) as neighbour, run.uart(2) as own:
            assert own.readline() == b"sound\n"
            run.type(f"{seed_for('attack') % 2**31} {rounds(200, 1000)}\n")
            for _ in range(20):
                neighbour.write(frame := generator.randbytes(40))
                own.write(frame)
                assert neighbour.read(40) == frame
            run.messages.find('"hostile" faulted: bad memory access')
            run.console.expect("flushed 0")
            own.read_until(b"sound\n")
        assert b'_driver" faulted' not in run.messages.data
