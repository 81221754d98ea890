"""`lionpy status` of an app whose program has failed into its REPL."""

import pytest

from tests.support.operating import Board, make_project

APP = '[apps.web]\nsource = "web"\nconsole = true\nrepl_timeout = 86400\n'
MAIN = 'print("web is up")\nexec(input())'


@pytest.mark.long
def test_it_is_failed_until_its_program_starts_again(kernel, alice, tmp_path):
    project = make_project(tmp_path, alice, APP, "status = true", {"web/main.py": MAIN})
    with Board(project, *kernel) as board:
        assert alice.lionpy("trust", board.host, board.fingerprint).returncode == 0
        board.console.expect("web is up")
        for ending in ("1 / 0", "raise SystemExit(5)"):
            board.type(f"{ending}\r")
            board.console.expect("The app has failed.*>>> ")
            done = alice.lionpy("status", board.host)
            assert done.returncode == 3 and b" failed " in done.stdout
            board.type("\x04")
            board.console.expect("web is up")
            report = alice.status(board)
            assert report["healthy"] and report["apps"][0]["state"] == "running"
