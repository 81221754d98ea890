"""The pytest plugin. It is loaded into every project's tests, so each name has our prefix."""

import shlex
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from lionpy.testing.board import Board

Boot = Callable[..., "Board"]

# Those that are running, and those that the current test has stopped.
_BOARDS = pytest.StashKey[list["Board"]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("lionpy").addoption
    kernel = "run boards on this kernel; give both to run each test twice"
    add("--lionpy-kernel", choices=["sel4", "hosted"], action="append", default=[], help=kernel)
    options = 'for every lionpy run, such as --lionpy-options="--board imx8mp_evk"'
    add("--lionpy-options", type=shlex.split, action="extend", default=[], help=options)
    timeout = "how long to wait for a board to do a thing; default: 60"
    add("--lionpy-timeout", type=float, default=60, metavar="SECONDS", help=timeout)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lionpy(*options, target=None): what lionpy_board runs")
    config.stash[_BOARDS] = []


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    kernels = list(dict.fromkeys(metafunc.config.getoption("--lionpy-kernel")))
    if kernels and "lionpy_kernel" in metafunc.fixturenames:
        metafunc.parametrize("lionpy_kernel", kernels, indirect=True, scope="session")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    boards = item.config.stash[_BOARDS]
    if report.failed:
        for board in boards:
            report.sections.append((f"Console of {board.target}", board.output))
            report.sections.append((f"Messages of lionpy run {board.target}", board.messages))
    if report.when == "teardown":
        boards[:] = [board for board in boards if not board.is_closed]
    return report


@pytest.fixture(scope="session")
def lionpy_kernel(request: pytest.FixtureRequest) -> str | None:
    """The kernel that --lionpy-kernel asks for; None leaves the choice to lionpy."""
    return getattr(request, "param", None)


@pytest.fixture(scope="session")
def lionpy_boot(pytestconfig: pytest.Config, lionpy_kernel: str | None) -> Boot:
    """`with lionpy_boot(TARGET, *OPTIONS) as board` runs what `lionpy run` would."""
    from lionpy.testing.board import Board  # slow to import

    def boot(target: str | Path, *options: object) -> Board:
        __tracebackhide__ = True
        common = ["--kernel", lionpy_kernel] if lionpy_kernel else []
        common += pytestconfig.getoption("--lionpy-options")
        timeout = pytestconfig.getoption("--lionpy-timeout")
        board = Board(target, *common, *options, timeout=timeout)
        pytestconfig.stash[_BOARDS].append(board)
        return board

    return boot


@pytest.fixture
def lionpy_board(request: pytest.FixtureRequest, lionpy_boot: Boot) -> Iterator["Board"]:
    """A fresh board that runs the system.toml beside the test's file, or the nearest above it."""
    from lionpy.testing.board import BoardError

    marker = request.node.get_closest_marker("lionpy") or pytest.mark.lionpy.mark
    projects = [folder for folder in request.path.parents if (folder / "system.toml").is_file()]
    if named := marker.kwargs.get("target"):
        projects = [request.path.parent / named]
    if not projects:
        fix = 'name what to run with @pytest.mark.lionpy(target="main.py")'
        pytest.fail(f"there is no system.toml in or above {request.path.parent}; {fix}", False)
    try:
        board = lionpy_boot(projects[0], *marker.args)
    except BoardError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with board:
        yield board
