"""No program faults its PD, unless it uses raw addresses, native code or damaged bytecode."""

import contextlib
import re
from pathlib import Path

import pytest

from tests.support.harness import Run, write_files
from tests.support.seeds import seed_for
from tests.support.tiers import rounds

PROGRAMS = Path(__file__).parent / "programs"
# Their large sizes pass the stack of 1 MiB and little more, so that a fragmented heap holds them.
MISUSES = (PROGRAMS / "misuses.txt").read_text().split("\n----\n")
MODULES = """
    builtins array binascii cmath collections cryptolib deflate errno framebuf gc hashlib heapq io
    itertools json machine math micropython platform random re select struct sys time types vfs
    websocket _asyncio _csv _digest _json _lions_codecs _zlib
""".split()
WITHOUT_NETWORK = '[apps.calls]\nsource = "app"\nconsole = true\nheap = "2MiB"\n'
REFUSED = """
def refused(function, *args):
    try:
        function(*args)
    except Exception as error:
        return error
    raise AssertionError("it was not refused")
"""


def test_a_known_misuse_raises_or_works(script):
    runner = f"""{REFUSED}
import sys
for program in open("/rom/misuses.txt").read().split("\\n----\\n"):
    print(program.split("\\n")[0])
    try:
        exec(program, {{"refused": refused}})
    except Exception as error:
        sys.print_exception(error)
"""
    done = script(runner, files={"misuses.txt": "\n----\n".join(MISUSES)})
    assert done.stdout.decode().splitlines() == [program.split("\n")[0] for program in MISUSES]
    assert done.returncode == 0


@pytest.mark.parametrize(
    "endless",
    ["sum(range(10**18))", "max(iter(int, 1))", "pow(3, 10**7)", "screen.line(0, 0, 2**60, 1, 1)"],
)
def test_ctrl_c_ends_a_long_loop_in_c(board, endless):
    board.execute("import framebuf; screen = framebuf.FrameBuffer(bytearray(8), 8, 8, 0)")
    board.begin(f"print('busy'); {endless}")
    board.console.expect("busy")
    board.type("\x03")
    board.console.expect("KeyboardInterrupt.*\x04>")


def calls(folder, kernel, seed, first, count, is_named):
    """What the board prints. It names each call only if asked, since the console is slow."""
    program = (PROGRAMS / "awkward_calls.txt").read_text()
    program += f"\nrun({MODULES}, {seed}, {first}, {count}, {is_named})\n"
    write_files(folder, {"system.toml": WITHOUT_NETWORK, "app/main.py": program})
    with Run("run", folder, *kernel) as run, contextlib.suppress(AssertionError):
        while run.console.expect("at |survived")[0] != b"survived":
            pass
    return run.console.data.decode(errors="replace")


def test_no_awkward_call_faults(kernel, tmp_path):
    seed, count = seed_for("awkward calls"), rounds(800, 3000)
    printed = calls(tmp_path, kernel, seed, 0, count, False)
    if "survived" not in printed:
        reached = re.findall(r"^at (\d+)", printed, re.MULTILINE)
        assert reached, printed
        named = calls(tmp_path, kernel, seed, int(reached[-1]), count, True)
        pytest.fail(f"the last of these calls faulted or hung:\n{named[-1000:]}")
