"""logging.handlers, against CPython's."""

import logging.handlers
import socket

import pytest

from tests.support.harness import PATIENCE_S
from tests.support.local_servers import HOST
from tests.support.oracle import assert_as_cpython
from tests.support.seeds import seeded
from tests.support.tiers import rounds

# The clock is the test's. A file's own time counts only at the start, when there is no file yet.
ROTATING = """
import datetime, logging, logging.handlers, os, sys, tempfile, time

class Clock:
    now = 0
    def time(self):
        return self.now
    def __getattr__(self, name):
        return getattr(time, name)

def by_size(path, clock, most, backups, delay):
    return logging.handlers.RotatingFileHandler(path, "w", most, backups, "utf-8", delay)

def by_time(path, clock, when, interval, backups, at):
    at = at and datetime.time(*at)
    return logging.handlers.TimedRotatingFileHandler(
        path, when, interval, backups, delay=True, utc=True, atTime=at
    )

def compute(maker, options, renames, start, steps):
    logging.handlers.time = clock = Clock()
    clock.now = start
    try:
        with tempfile.TemporaryDirectory() as folder:
            open(folder + "/app.log.notes", "w").close()
            handler = globals()[maker](folder + "/app.log", clock, *options)
            if renames:
                handler.namer = lambda name: name + ".old"
            log = logging.Logger("app")
            log.addHandler(handler)
            for seconds, text in steps:
                clock.now += seconds
                log.error(text)
            handler.close()
            found = []
            for name in sorted(os.listdir(folder)):
                with open(folder + "/" + name, encoding="utf-8") as file:
                    found.append((name, file.read()))
            return found
    finally:
        logging.handlers.time = time
"""
UNITS = {"s": 1, "M": 60, "H": 3600, "D": 86400, "midnight": 86400, "W0": 604800, "w5": 604800}


@pytest.mark.long
def test_files_rotate_as_in_cpython(script):
    """The cases keep clear of what CPython changed between 3.11 and 3.13."""
    generator = seeded("rotation")
    choice, number = generator.choice, generator.randrange
    cases = [
        ("by_time", ("W7", 1, 0, None), False, 0, []),
        ("by_time", ("y", 1, 0, None), 0, 0, []),
    ]
    for _ in range(rounds(25, 100)):
        steps = [(0, f"{n}é" + "x" * number(20)) for n in range(number(12))]
        options = choice((0, 30, 31, 64)), number(4), choice((True, False))
        cases.append(("by_size", options, choice((True, False)), 0, steps))

        when = choice(list(UNITS))
        is_dated = when[0] in "mWw"
        at = choice((None, (3, 30, 1))) if is_dated else None
        steps = [(2 * number(UNITS[when] + 1), str(n)) for n in range(number(12))]
        options = when, 1 if is_dated else choice((1, 3)), number(4), at
        start = 2 * number(8 * 10**8, 10**9) + (at is None)  # never the very second of a rollover
        cases.append(("by_time", options, choice((True, False)), start, steps))
    assert_as_cpython(script, ROTATING, cases)


def test_a_restarted_app_goes_on_where_the_files_stand(board):
    board.execute("""
        import logging, logging.handlers, os
        os.mkdir("/logs")
        for life in "abcde":
            handler = logging.handlers.RotatingFileHandler("/logs/l", maxBytes=10, backupCount=1)
            logging.basicConfig(handlers=[handler], format="%(message)s", force=True)
            logging.error(life * 3)
        logging.shutdown()
    """)
    found = board.value("{name: open('/logs/' + name).read() for name in os.listdir('/logs')}")
    assert found == {"l": "eee\n", "l.1": "ccc\nddd\n"}


def test_a_relative_name_is_written_though_the_app_s_folder_is_read_only(script):
    done = script("""
        import logging, logging.handlers, os
        plain = logging.FileHandler("plain.log")
        late = logging.handlers.RotatingFileHandler("l", maxBytes=5, backupCount=1, delay=True)
        logging.basicConfig(handlers=[plain, late], format="%(message)s")
        logging.error("one")
        os.chdir("/")
        logging.error("two")
        logging.shutdown()
        os.chdir("/rom")
        print([open(name).read().split() for name in ("plain.log", "l.1", "l")])
    """)
    assert done.stdout.decode().endswith("[['one', 'two'], ['one'], ['two']]\n")


SENDING = """
handler = logging.handlers.SysLogHandler(address, "local3")
handler.ident = "pump: "
log = logging.Logger("pump")
log.addHandler(handler)
log.error("%d °C", 90), log.log(15, "odd")
handler.close()
"""


def test_syslog_datagrams_are_cpython_s(board):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(PATIENCE_S)
        exec(SENDING, {"logging": logging, "address": server.getsockname()})
        expected = [server.recv(100) for _ in range(2)]
        address = HOST, server.getsockname()[1]
        board.execute(f"import logging, logging.handlers\naddress = {address}{SENDING}")
        assert [server.recv(100) for _ in range(2)] == expected
