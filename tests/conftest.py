import os
import subprocess

import pytest

from lionpy.build.variant import WARNINGS, compiler
from lionpy.system.board_file import load_board
from lionpy.system.schema import DEFAULT_BOARD
from tests.support.devices import VIRT
from tests.support.harness import KERNEL_OPTIONS, ROOT, Run, Stream, lionpy, write_files
from tests.support.kernels import prepare_kernel
from tests.support.skips import missing

pytest_plugins = ["tests.support.tiers", "tests.support.seeds", "tests.support.skips"]


def pytest_addoption(parser):
    parser.addoption("--board", help="run the tests that name no board on this one")


def chosen_board(config):
    return load_board(config.getoption("--board") or DEFAULT_BOARD)


def pytest_configure(config):
    os.environ["LIONPY_REPL_SQLITE"] = "0"  # Only the tests of SQLite compile it.
    mark = "needs_virtio(reason): it asks of QEMU what only virtio devices do"
    config.addinivalue_line("markers", mark)
    board = chosen_board(config)
    if "display" in board.devices:
        VIRT[:] = ["--board", board.name]


def pytest_collection_modifyitems(config, items):
    board = chosen_board(config)
    if board.devices["network"].driver != "virtio":
        for item in items:
            if mark := item.get_closest_marker("needs_virtio"):
                item.add_marker(pytest.mark.skip(f"not on {board.name}: {mark.args[0]}"))


@pytest.fixture(scope="session", params=list(KERNEL_OPTIONS))
def kernel(request):
    """The options that choose each kernel in turn. A later --board overrides theirs."""
    board = request.config.getoption("--board")
    for name in (DEFAULT_BOARD, board or DEFAULT_BOARD):  # Some tests name the default one.
        prepare_kernel(request.param, name)
    return KERNEL_OPTIONS[request.param] + (["--board", board] if board else [])


@pytest.fixture
def script(kernel, tmp_path):
    """Run a script to its end, with any other files beside it."""

    def run(code, *options, files=None, typed=b""):
        write_files(tmp_path, {"script.py": code} | (files or {}))
        return lionpy("run", tmp_path / "script.py", *kernel, *options, typed=typed)

    return run


@pytest.fixture(scope="module")
def shared_board(kernel):
    forwards = ["--forward", "0:7000", "--forward", "0:7001/udp"]
    with Run("repl", *kernel, *forwards) as run:
        yield run.enter_raw_repl()


@pytest.fixture
def board(shared_board):
    """A board in the raw REPL, fresh from a soft reset. Its ports 7000 and 7001/udp lead in."""
    shared_board.enter_raw_repl().soft_reset()
    return shared_board


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    """Compile a program for the host. Its source is named from tests/."""

    def build(name, *flags):
        source = ROOT / "tests" / name
        output = tmp_path_factory.mktemp("c") / source.stem
        includes = [f"-I{ROOT}", f"-I{ROOT}/hosted/include"]
        subprocess.run(
            [compiler(), "-O2", *WARNINGS, *includes, *flags, source, "-o", output], check=True
        )
        return output

    return build


@pytest.fixture
def namespace():
    """A command prefix that enters a private network, where tap0 is 10.9.0.1/24."""
    set_up = (
        "ip tuntap add tap0 mode tap && ip address add 10.9.0.1/24 dev tap0"
        " && ip link set tap0 up && ip link set lo up && echo ready && cat"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["unshare", "-rn", "sh", "-c", set_up], **pipes) as holder:
        if not holder.stdout.readline():
            missing(f"no tap device: {Stream(holder.stderr.fileno()).text_at_end()}")
        yield ["nsenter", "-t", str(holder.pid), "-U", "-n", "--preserve-credentials"]
