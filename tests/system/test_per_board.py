"""[apps.NAME.boards.BOARD]"""

import pytest

from lionpy.messages import UserError
from lionpy.system.system_file import read_system_file
from tests.support.harness import write_files

APP = '[apps.a]\nsource = "."\nheap = "2MiB"\nconsole = true\n'
ON_EVK = APP + "[apps.a.boards.imx8mp_evk]\n"


def read(folder, text, board=None):
    return read_system_file(write_files(folder, {"system.toml": text}) / "system.toml", board)


@pytest.mark.parametrize(
    ("top", "option", "expected"),
    [
        ("", None, (2, False)),
        ("", "imx8mp_evk", (1, True)),
        ('board = "imx8mp_evk"\n', None, (1, True)),
        ('board = "imx8mp_evk"\n', "maaxboard", (2, False)),
    ],
)
def test_only_the_chosen_boards_keys_apply(tmp_path, top, option, expected):
    settings = (
        read(tmp_path, top + ON_EVK + 'heap = "1MiB"\nwatchdog = true', option).apps[0].settings
    )
    assert (settings.heap >> 20, settings.watchdog, settings.console) == (*expected, True)


@pytest.mark.parametrize(
    ("text", "board", "line", "what"),
    [
        (ON_EVK + '\nhaep = "1MiB"', None, 7, 'did you mean "heap"'),
        (ON_EVK + 'heap = "1MB"', None, 6, "is not a size"),
        (ON_EVK + "display = true", "imx8mp_evk", 6, "imx8mp_evk has no"),
        (ON_EVK + "boards = {}", None, 6, "unknown key"),
        (APP + "\n[apps.a.boards.imx8mp-evk]", None, 6, 'did you mean "imx8mp_evk"'),
        (APP + 'boards = ["maaxboard"]', None, 5, "a table for each board"),
        (APP + "boards = { maaxboard = true }", None, 5, "a table for each board"),
    ],
)
def test_a_mistake_is_shown_on_its_own_line(tmp_path, text, board, line, what):
    with pytest.raises(UserError, match=f"(?s)system.toml:{line}: .*{what}"):
        read(tmp_path, text, board)
