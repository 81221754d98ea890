"""A short run of bench/modbus.py: mbpoll, an unchanged slave from PyPI, and a loaded web server."""

import pytest

from bench.modbus import exchange, judge, registers_for
from lionpy.system.board_file import load_board
from tests.support.harness import PATIENCE_S
from tests.support.kernels import options_for, prepare_kernel


@pytest.mark.long
@pytest.mark.parametrize("board", ["qemu_virt_aarch64", "imx8mp_evk"])
def test_only_a_kill_of_the_driver_loses_a_request_and_then_only_one(kernel, board):
    prepare_kernel(kernel[1], board)
    result = exchange(120, 2, *options_for(kernel, load_board(board)), timeout=PATIENCE_S)
    assert result.passes(kills=2), result


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([1, 2, 3], (3, 0, {})),
        ([1, 2, None, 3], (3, 0, {1: 1})),  # The request was lost.
        ([1, 2, None, 4], (3, 0, {1: 1})),  # Its reply was.
        ([1, 2, None, None, 4], (3, 0, {1: 2})),
        ([1, None, 2], (2, 0, {0: 1})),  # before any kill
        ([1, 1, 2], (2, 1, {})),
        ([1, 3], (1, 1, {})),
    ],
)
def test_the_judge_counts_what_is_repeated_skipped_or_lost(counts, expected):
    assert judge([registers_for(count) if count else [] for count in counts], 3) == expected


def test_the_judge_looks_at_every_register():
    assert judge([[*registers_for(1)[:-1], 0]], 3) == (0, 1, {})
