"""What the journal holds after each way for an app to end, who reads it, and reset_cause()."""

import time

import pytest

from lionpy.commands.deploy.answers import Outcome
from lionpy.system.board_file import load_board
from tests.support.harness import Run, lionpy, write_files
from tests.support.kernels import options_for
from tests.support.updates import Board, Project, server
from tests.support.workers import boot_team, write_team

POWER_ON, HARD, WATCHDOG, DEEP_SLEEP, SOFT = range(1, 6)
WORKERS = {"fragile": 'restart = "always"', "quiet": ""}
TALLY = r"""
    #include <lions.h>
    #include <stdio.h>
    #include <unistd.h>

    int main(void)
    {
        char order;
        printf("ready in C\n");
        read(lions_channel_open("orders"), &order, 1);
        return order;
    }
"""
MORE = """
channels.orders = { from = "admin", to = "tally" }
[apps.tally]
source = "tally"
language = "c"
[journal]
size = "16KiB"
"""
IMPORTS = "import machine\nfrom lions import journal\n"


def test_an_app_that_restarts_learns_why_with_no_further_key(kernel, tmp_path):
    code = """
        import machine
        from lions import journal
        if not (failure := journal.last_failure()):
            print("cause", machine.reset_cause())
            print("naïve", 1, end="")
            {}["key"]
        print([machine.reset_cause(), failure[1:4], [each[2:4] for each in journal.entries()]])
    """
    system = '[apps.web]\nsource = "."\nrestart = "on-failure"'
    done = lionpy("run", write_files(tmp_path, {"main.py": code, "system.toml": system}), *kernel)
    traceback, learnt = done.stdout.decode().partition("naïve 1")[2].rstrip().rsplit("\n", 1)
    assert traceback.startswith("Traceback") and 'main.py", line 7' in traceback
    assert eval(learnt) == [
        HARD,
        ("web", "exception", traceback),
        [
            ("output", f"cause {POWER_ON}"),
            ("output", "naïve 1"),
            ("exception", traceback),
            ("notice", "ended with status 1"),
        ],
    ]


def test_the_prompt_has_no_failure_and_keeps_no_tool_s_traffic(board):
    board.execute("from lions import journal; print('traffic')")
    board.begin("1 / 0")
    board.console.expect("ZeroDivisionError.*?\x04>")
    assert board.value("journal.last_failure(), 'traffic' in str(journal.entries())") == (
        None,
        False,
    )


@pytest.fixture(scope="module")
def team(kernel, tmp_path_factory):
    folder = write_team(tmp_path_factory.mktemp("team"), WORKERS, more=MORE)
    with boot_team(write_files(folder, {"tally/main.c": TALLY}), WORKERS, *kernel) as booted:
        booted.run.execute(IMPORTS)
        yield booted


def ask(team, worker, expression):
    team.tell(worker, IMPORTS)
    return team.ask(worker, expression)


def start_again(team, code):
    team.tell("fragile", IMPORTS + code)
    assert team.hear("fragile") == "up"


STUCK = "tree = ()\nfor _ in range(60): tree = tree, tree\nmachine.WDT(timeout=50); hash(tree)"


@pytest.mark.long
@pytest.mark.parametrize(
    ("code", "cause", "kind", "words"),
    [
        ("machine.mem32[16]", HARD, "fault", "bad memory access at 0x10, by the instruction at 0x"),
        ("raise ValueError('é')", HARD, "exception", "\nValueError: é"),
        ("sys.exit(3)", HARD, "exit", "ended with status 3"),
        ("machine.WDT(timeout=20); time.sleep(99)", WATCHDOG, "watchdog", "missed its watchdog"),
        (STUCK, WATCHDOG, "watchdog", "missed its watchdog"),
        ("sys.exit(0)", HARD, None, None),
        ("machine.reset()", HARD, None, None),
        ("machine.soft_reset()", SOFT, None, None),
        ("machine.deepsleep(1)", DEEP_SLEEP, None, None),
    ],
)
def test_each_way_to_start_again_has_its_cause(team, code, cause, kind, words):
    question = "machine.reset_cause(), tuple(journal.last_failure() or ())"
    _, before = ask(team, "fragile", f"({question})")
    start_again(team, f"print('last words', end='')\n{code}")
    found_cause, failure = ask(team, "fragile", f"({question})")
    assert found_cause == cause
    if kind:
        assert failure[1:3] == ("fragile", kind) and words in failure[3]
        assert failure[1:] != before[1:] and abs(failure[0] - time.time()) < 3600
    else:
        assert failure[1:] == before[1:]
    output = ask(team, "fragile", "[e.text for e in journal.entries() if e.kind == 'output']")
    assert [line for line in output if "soft reboot" not in line][-1] == "last words"


@pytest.mark.long
def test_a_kill_names_who_asked_and_a_driver_s_is_kept_too(team):
    team.run.execute("system.restart('fragile'); system.restart('timer_driver')")
    assert team.hear("fragile") == "up"
    kill = "kill", "restarted at the request of admin"
    assert ask(team, "fragile", "(machine.reset_cause(), journal.last_failure()[2:4])") == (
        HARD,
        kill,
    )
    assert team.run.value("journal.last_failure(journal.ALL)[1:4]") == ("timer_driver", *kill)


@pytest.mark.long
def test_an_app_in_c_has_its_output_and_its_status_kept(team):
    team.run.execute("channel.open('orders').send(b'\\x07')")
    team.run.messages.find("tally ended with status 7")
    assert team.run.value("[each[2:4] for each in journal.entries('tally')]") == [
        ("output", "ready in C"),
        ("exit", "ended with status 7"),
    ]


@pytest.mark.long
def test_a_flood_pushes_out_only_the_app_s_own_older_output(team):
    ask(team, "quiet", "print('my one line')")
    start_again(team, "raise ValueError('start' + 'x' * 50000 + 'end')")
    team.run.execute("reader = journal.Reader('fragile'); reader.read()")
    ask(team, "fragile", "[print('%05d' % n, 'é' * 300) for n in range(100)] and 0")
    kept = team.run.value("[each.text for each in reader.read()]")
    whole = "".join(f"{number:05} {'é' * 300}" for number in range(100))
    assert whole.endswith("".join(kept)) and 14_000 < len("".join(kept).encode()) < 16 * 1024
    assert team.run.value("reader.read()") == []
    failure = ask(team, "fragile", "journal.last_failure().text")
    assert failure.startswith("Traceback") and failure.endswith("xend") and len(failure) <= 2048
    assert "ValueError: startx" in failure and "x\n...\nx" in failure
    assert team.run.value("journal.entries('quiet', last=1)[0].text") == "my one line"


@pytest.mark.long
def test_only_an_observer_reads_another_s_entries(team):
    assert ask(team, "quiet", "journal.names()") == ["quiet"]
    for call in ("entries('fragile')", "entries(journal.ALL)", "last_failure('admin')"):
        team.tell("quiet", f"try: journal.{call}\nexcept OSError as error: say(error.errno)")
        assert team.hear("quiet") == 13
    assert team.run.value("journal.names() == [each.name for each in system.domains()]")
    ask(team, "quiet", "[print('one'), print('two')]")
    moments = team.run.value("[each.uptime for each in journal.entries(journal.ALL)]")
    assert moments == sorted(moments) and len(moments) > 1


@pytest.mark.long
def test_a_clean_boot_counts_no_restart_and_an_update_counts_one(kernel, tmp_path):
    tell = """import machine
from lions import journal, system
print("start", machine.reset_cause(), system.domains()[0].restarts, journal.last_failure())
print([each.text for each in journal.entries("updater")], "noted")"""
    apps = '[apps.web]\nsource = "web"\nheap = "1MiB"\nnetwork = true\nsystem = "observe"\n'
    apps += "[journal]\n"
    files = {"web/main.py": server("image", tell)}
    project = Project.make(tmp_path, apps, 'size = "64KiB"\nsettle = 0\ntimeout = 600', files)
    with Board(project, *kernel) as board:
        assert board.console.expect("start (.*?)\n")[1] == b"%d 0 None" % POWER_ON
        assert board.deploy(server("new", tell), version=77).outcome == Outcome.KEPT
        assert board.console.expect("\nstart (.*?)\n")[1] == b"%d 1 None" % HARD
        assert b"web: version 77 is on trial" in board.console.expect("(.*?) noted")[1]


@pytest.mark.long
def test_every_app_learns_that_the_board_s_watchdog_reset_it(kernel, tmp_path):
    code = """
        import lions, machine, time
        from lions import journal
        failure = journal.last_failure()
        print("cause", machine.reset_cause(), failure and failure.kind)
        if machine.reset_cause() == machine.PWRON_RESET and lions.app == "holder":
            machine.WDT(timeout=1000)
        time.sleep(1000)
    """
    system = '[apps.holder]\nsource = "."\nwatchdog = true\n[apps.other]\nsource = "."'
    write_files(tmp_path, {"main.py": code, "system.toml": system})
    with Run("run", tmp_path, *options_for(kernel, load_board("imx8mp_evk"))) as run:
        run.console.find(rf"\[holder\] cause {WATCHDOG} watchdog")
        run.console.find(rf"\[other\] cause {WATCHDOG} None")
