"""Gets a kernel ready for a board's tests."""

import functools

from lionpy.build.programs import build_programs
from lionpy.build.sdk import find_sdk
from lionpy.build.variant import choose_variant
from lionpy.places import scratch
from lionpy.system.board_file import load_board
from lionpy.system.schema import DEFAULT_BOARD
from tests.support.programs import INTERPRETERS, WITH_SQLITE, c_app, trusted_programs
from tests.support.skips import missing


def sdk_for(board_name, project=None):
    if not (sdk := find_sdk()):
        missing("seL4 NOT TESTED: there is no Microkit SDK (run `make sdk`)")
    if not (sdk / "board" / load_board(board_name, project).microkit_board).is_dir():
        missing(f"seL4 NOT TESTED: this Microkit SDK has no kernel for {board_name}")
    return sdk


def options_for(kernel, board):
    """The options of the `kernel` fixture, for another board."""
    if kernel[1] == "sel4":
        sdk_for(board.name, board.project)
    return [*kernel, "--board", board.name]


def _compile(kernel, board_name, apps):
    """Compile once, up front, so that no test's patience has to cover a cold build."""
    if kernel == "sel4":
        sdk_for(board_name)
    board = load_board(board_name)
    variant = choose_variant(board, kernel, sanitize=kernel == "hosted")
    with scratch() as folder:
        build_programs(variant, [*trusted_programs(board), *apps], folder)


@functools.cache
def prepare_kernel(kernel, board_name):
    _compile(kernel, board_name, INTERPRETERS)


@functools.cache
def prepare_sqlite(kernel, board_name):
    _compile(kernel, board_name, [WITH_SQLITE])


@functools.cache
def prepare_c_app(kernel, board_name, source):
    """This compiles no interpreter."""
    _compile(kernel, board_name, [c_app(source)])


if __name__ == "__main__" and find_sdk():  # The Makefile does this while packages install.
    prepare_kernel("sel4", DEFAULT_BOARD)
