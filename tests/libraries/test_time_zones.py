"""zoneinfo and TZ, against the host's CPython and its C library, over the same pinned zones."""

import os
import re
import subprocess
import sys
import zoneinfo
from datetime import UTC, datetime

import pytest

from lionpy.build.targets import system_for_target
from lionpy.build.zones import ZONES, zone_file, zone_names
from lionpy.messages import UserError
from lionpy.system.targets import Request
from tests.support.harness import lionpy, write_files
from tests.support.images import make_image
from tests.support.local_servers import failure_of
from tests.support.seeds import seeded
from tests.support.tiers import rounds

AWKWARD = ["Europe/Dublin", "Australia/Lord_Howe", "America/New_York", "Asia/Kathmandu"]
RULES = [
    "CET-1CEST,M3.5.0,M10.5.0/3",
    "AAA3BBB,J59/1:30,300",
    "<-03>3<-02>,M9.1.6/24,M4.1.6/-1",
    "<+0545>-5:45",
]

ZONED = """
from datetime import datetime
from zoneinfo import ZoneInfo
def compute(name, seconds):
    moment = datetime.fromtimestamp(seconds, ZoneInfo(name))
    other = moment.replace(minute=30, hour=2, fold=1)
    return [(str(m), m.fold, m.tzname(), str(m.dst()), m.timestamp()) for m in (moment, other)]
"""
LOCAL = """
import logging, os, sys, time
from datetime import date, datetime, timezone
def compute(name, seconds):
    if os.environ.get("TZ") != name:
        os.environ["TZ"] = name
        time.tzset()
    local, moment = time.localtime(seconds), datetime.fromtimestamp(seconds)
    record = type("Record", (), {"created": seconds})
    wall = [moment.replace(hour=2, minute=15, fold=fold) for fold in (0, 1)]
    if sys.implementation.name != "cpython":  # glibc guesses, if both times of a fold are standard.
        assert time.mktime(local) == int(time.strftime("%s", local)) == seconds
    return (
        local[:8], local.tm_isdst, time.ctime(seconds),
        time.strftime("%F %T %Z %z", local), time.gmtime(seconds)[:8],
        time.tzname, time.timezone, time.altzone, time.daylight,
        int(time.mktime(local[:3] + (12, 0, 0, 0, 0, -1))),
        str(moment), moment.fold, moment.timestamp(), str(date.fromtimestamp(seconds)),
        [each.timestamp() for each in wall], str(moment.astimezone()), moment.astimezone().tzname(),
        str(moment.astimezone(timezone.utc)), logging.Formatter().formatTime(record, "%F %T %Z %z"),
    )
"""


def assert_as_host(script, code, cases):
    """In a process of its own, whose zones are the pinned ones and whose TZ may change."""
    program = f"{code}\nfor case in {cases}:\n    print(case, compute(*case))"
    zones = dict.fromkeys(("TZDIR", "PYTHONTZPATH"), str(zone_file("")))
    expected = subprocess.check_output([sys.executable, "-c", program], env=os.environ | zones)
    assert script(program).stdout.splitlines() == expected.splitlines()


def around_changes(name, year):
    """Moments on both sides of each change of offset in that year, and in any fold."""
    with zone_file(name).open("rb") as file:
        zone = zoneinfo.ZoneInfo.from_file(file)
    start = int(datetime(year, 1, 1, tzinfo=UTC).timestamp())

    def offset(seconds):
        return datetime.fromtimestamp(seconds, zone).utcoffset()

    days = [
        day
        for day in range(start, start + 365 * 86400, 86400)
        if offset(day) != offset(day + 86400)
    ]
    steps = [
        at for day in days for at in range(day, day + 86401, 900) if offset(at) != offset(at - 1)
    ]
    return [(name, at + apart) for at in steps for apart in (-1, 0, 1700)] or [(name, start)]


def zone_cases(count):
    chance = seeded("zones")
    names = AWKWARD + chance.sample(zone_names(), count)
    years = [(name, chance.choice([1975, 1996, 2011, 2027, 2050])) for name in names]
    return [case for name, year in years for case in around_changes(name, year)]


@pytest.mark.long
def test_zoneinfo_agrees_with_cpython(script):
    assert_as_host(script, ZONED, [*zone_cases(rounds(4, 40)), ("Europe/Paris", -3 * 10**9)])


def test_local_time_agrees_with_cpython(script):
    # The second rule changes at these moments of a leap year.
    moments = [1835325000, 1856232000, 1837645200, 1856394000]
    cases = [(rule, at + apart) for rule in RULES for at in moments for apart in (-1, 0)]
    assert_as_host(script, LOCAL, zone_cases(rounds(0, 12)) + cases[: rounds(16, 32)])


@pytest.mark.long
def test_every_zone_loads(script):
    assert_as_host(script, ZONED, [(name, 1_800_000_000) for name in zone_names()])


@pytest.mark.long
def test_mktime_in_a_gap_and_a_fold(board):
    board.execute("import os, time; os.environ['TZ'] = 'Europe/Berlin'; time.tzset()")

    def utc(*fields):
        return datetime(2027, *fields, tzinfo=UTC).timestamp()

    cases = {
        (3, 28, 2, 30, 0, 0, 0): utc(3, 28, 1, 30),
        (3, 28, 2, 30, 0, 0, 0, 1): utc(3, 28, 0, 30),
        (10, 31, 2, 30, 0, 0, 0): utc(10, 31, 0, 30),
        (10, 31, 2, 30, 0, 0, 0, 0): utc(10, 31, 1, 30),
        (7, 1, 12, 0, 0, 0, 0, 0): utc(7, 1, 11, 0),
    }
    assert board.value(f"[time.mktime((2027, *each)) for each in {list(cases)}]") == [
        *cases.values()
    ]


@pytest.mark.long
def test_only_local_time_follows_tz_and_a_bad_one_changes_nothing(board):
    board.execute("import machine, os, sys, time")
    assert board.value("type(time.localtime()) is tuple, time.tzname") == (True, ("UTC", "UTC"))
    assert board.value("'_local_time' in sys.modules, os.getcwd()") == (False, "/")
    board.execute("os.environ['TZ'] = ':Asia/Tokyo'; time.tzset()")
    board.execute("machine.RTC().datetime((2030, 1, 2, 0, 3, 0, 0, 0))")
    assert board.value("time.gmtime()[3], machine.RTC().datetime()[4]") == (3, 3)
    board.execute(f"with open('/short', 'wb') as f: f.write({zone_file('UTC').read_bytes()[:-2]})")
    for wrong in ("Mars/Olympus", "CET-1CEST,M13.1.0,M3.1.0", "/absent", "/short", "../x"):
        printed = board.execute(failure_of(f"os.environ['TZ'] = {wrong!r}; time.tzset()"))
        assert printed.startswith(f"ValueError TZ is {wrong!r}")
    assert board.value("time.localtime()[3], len(time.localtime())") == (12, 8)
    board.execute("del os.environ['TZ']; time.tzset()")
    assert board.value("time.localtime()[3], time.timezone") == (3, 0)


@pytest.mark.long
def test_an_app_has_the_zones_that_its_file_names(kernel, tmp_path):
    system = '[apps.a]\nsource = "a"\nenv = { TZ = "Asia/Tokyo" }\ntimezones = ["Europe/L*n"]'
    main = "import time\nprint(time.ctime(0))\nimport zoneinfo\n"
    main += "print(sorted(zoneinfo.available_timezones()))\nzoneinfo.ZoneInfo('Europe/Rome')"
    done = lionpy("run", write_files(tmp_path, {"system.toml": system, "a/main.py": main}), *kernel)
    printed = done.stdout.decode()
    assert "Thu Jan  1 09:00:00 1970" in printed
    assert "['Asia/Tokyo', 'Europe/Lisbon', 'Europe/London', 'UTC']" in printed
    assert "No time zone found with key Europe/Rome" in printed and '"timezones"' in printed


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "expected"),
    [("Asia/Tokyo", "09:00:00 1970"), ("Europe/Rome", "Local time is UTC.*00:00:00 1970")],
)
def test_a_boards_card_chooses_its_zone(kernel, tmp_path, name, expected):
    system = '[apps.a]\nsource = "a"\ndisk = { mount = "/data" }\ntimezones = ["Asia/T*"]\n'
    system += 'env_file = "/data/settings.toml"'
    write_files(tmp_path, {"system.toml": system, "a/main.py": "import time; print(time.ctime(0))"})
    disk = make_image(
        tmp_path / "disk.img", "littlefs", {"settings.toml": b'TZ = "%b"' % name.encode()}
    )
    printed = lionpy("run", tmp_path, *kernel, "--disk", disk).stdout.decode()
    assert re.search(expected, printed, re.DOTALL)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('timezones = ["Europe/Pariss"]', 'did you mean "Europe/Paris"'),
        ('timezones = ["sydney"]', 'did you mean "Australia/Sydney"'),
        ('timezones = "Europe/Paris"', "is not a list of time zones"),
    ],
)
def test_an_unknown_zone_is_refused_with_its_line(tmp_path, line, complaint):
    write_files(tmp_path, {"system.toml": f'[apps.a]\nsource = "a"\n{line}', "a/main.py": ""})
    with pytest.raises(UserError, match=f"(?s)system.toml:3.*{complaint}"):
        system_for_target(tmp_path, Request(None))


def test_what_uses_no_zone_carries_none(tmp_path):
    files = {"script/x.py": "import time", "a/main.py": "import zoneinfo"}
    write_files(tmp_path, files | {"system.toml": '[apps.a]\nsource = "a"\nconsole = true'})
    for target in (tmp_path, tmp_path / "script/x.py"):
        assert ZONES not in system_for_target(target, Request(None)).apps[0].files


@pytest.mark.long
def test_a_program_with_its_own_meaning_for_tz_runs_as_released(kernel, tmp_path):
    system = '[apps.a]\nsource = "a"\nenv = { TZ = "+01:00" }'
    main = "import os, time\nprint(os.getenv('TZ'), time.localtime(0)[:4])"
    done = lionpy("run", write_files(tmp_path, {"system.toml": system, "a/main.py": main}), *kernel)
    assert done.returncode == 0 and done.stdout.endswith(b"+01:00 (1970, 1, 1, 0)\n"), done
