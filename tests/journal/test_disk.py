"""The journal on a disk: power cuts after each write, wear, and partitions that will not do."""

import re

import pytest

from tests.support.harness import Run, lionpy, wait_for, write_files
from tests.support.images import (
    FLUSH,
    MIB,
    blank,
    chain,
    check_and_read,
    plain,
    read_log,
    states_after_cuts,
)
from tests.support.seeds import seeded

pytestmark = pytest.mark.long

SYSTEM = """
[apps.web]
source = "app"
heap = "2MiB"
console = true
[journal]
size = "8KiB"
disk = {{ partition = "whole" }}
interval = {}
"""
# What is typed runs as a part of the program, so that its exception is the app's failure.
MAIN = """
    import time
    from lions import journal

    def count(start, stop):
        for number in range(start, stop):
            print("line", number, "." * 40)

    print("ready")
    while True:
        exec(input())
"""
SURVEY = "print('survey', [(e.boot, e.kind, e.text) for e in journal.entries()], 'done')\n"


def project(tmp_path, interval):
    return write_files(
        tmp_path / "project", {"system.toml": SYSTEM.format(interval), "app/main.py": MAIN}
    )


def logged(image, log):
    options = {"log-super-update-interval": 1}
    return chain(driver="blklogwrites", file=plain(image), log=plain(log), **options)


def survey(run):
    run.console.expect("ready\r?\n")
    run.type(SURVEY)
    return eval(run.console.expect(r"survey (\[.*?\]) done")[1])


def wait_until_written(log, text):
    def is_flushed():
        written = b""
        for entry in read_log(log):
            if entry == FLUSH and text in written:
                return True
            written += b"" if entry == FLUSH else b"".join(sector for _, sector in entry)
        return False

    wait_for(is_flushed)


def saved(path, data):
    """The numbers of the lines and of the failures that another littlefs finds."""
    path.write_bytes(data)
    files = check_and_read(path, "littlefs")
    assert all(each.endswith(b"\n") for each in files.values() if each)

    def numbers(name, pattern):
        text = files.get(f"{name}.1", b"") + files.get(name, b"")
        return [int(each) for each in re.findall(pattern, text)]

    return numbers("web.output", rb"output line (\d+) "), numbers("web.failures", rb"Error: (\d+)")


def test_a_power_cut_after_any_write_costs_only_the_newest_entries(kernel, tmp_path):
    image, log = blank(tmp_path / "disk.img", MIB), blank(tmp_path / "writes.log", 0)
    folder = project(tmp_path, 3600)
    with Run("run", folder, *kernel, "--disk", logged(image, log)) as run:
        for batch in range(1, 7):  # enough to rotate the files twice
            run.console.expect("ready\r?\n")
            run.type(f"count({60 * batch - 60}, {60 * batch}); raise ValueError({60 * batch})\n")
            run.console.expect(">>> ")
            wait_until_written(log, b"ValueError: %d" % (60 * batch))
            run.type("\x04")
        run.console.expect("ready\r?\n")
        entries = read_log(log)
        run.type("count(1000, 1050); print('all', 'said')\n")
        run.console.expect("all said")
    assert b"line 1000" not in log.read_bytes(), "mere output must wait for the interval"

    states = list(states_after_cuts(bytearray(MIB), entries, seeded("cuts")))
    first = next(at for at, data in enumerate(states) if b"state" in data[:8192])
    newest, failure_count = -1, 0
    for data in states[first:]:
        lines, failures = saved(tmp_path / "cut.img", data)
        last = lines[-1] if lines else -1
        assert lines == list(range(last + 1 - len(lines), last + 1)) and last >= newest
        assert len(lines) >= min(last + 1, 100)
        assert failures == [60 * (n + 1) for n in range(len(failures))]
        assert len(failures) >= failure_count and last + 1 >= max(failures, default=0)
        newest, failure_count = last, len(failures)
    assert newest == 359 and failure_count >= 5

    cut = states[seeded("boot").randrange(len(states) // 2, len(states))]
    lines, failures = saved(image, cut)
    with Run("run", folder, *kernel, "--disk", image) as run:
        found = survey(run)
    assert found[-1] == (2, "output", "ready") or found[-2] == (2, "output", "ready")
    assert [int(t.split()[-1]) for _, kind, t in found if kind == "exception"] == failures
    numbers = [int(text.split()[1]) for boot, _, text in found if boot == 1 and text[:5] == "line "]
    assert numbers == lines[-len(numbers) :] and len(numbers) > 100


def test_output_is_saved_after_the_interval_and_when_the_last_app_ends(kernel, tmp_path):
    image, log = blank(tmp_path / "disk.img", MIB), blank(tmp_path / "writes.log", 0)
    with Run("run", project(tmp_path, 1), *kernel, "--disk", logged(image, log)) as run:
        run.type("count(0, 100)\n")
        wait_until_written(log, b"line 99 ")
    system = SYSTEM.format(3600).replace("console = true", "")
    code = "from lions import journal\nprint('boots', [e.boot for e in journal.entries(last=2)])"
    folder = write_files(tmp_path / "ending", {"system.toml": system, "app/main.py": code})
    blank(image, MIB)
    printed = [lionpy("run", folder, *kernel, "--disk", image).stdout for _ in range(3)]
    assert printed == [b"boots []\n", b"boots [1, 1]\n", b"boots [2, 2]\n"]


def test_a_partition_with_other_data_is_left_alone(kernel, tmp_path):
    image, data = tmp_path / "disk.img", seeded("foreign").randbytes(MIB)
    image.write_bytes(data)
    with Run("run", project(tmp_path, 1), *kernel, "--disk", image) as run:
        run.messages.find("journal_keeper: cannot use its partition")
        assert survey(run)[0] == (0, "output", "ready")
    assert image.read_bytes() == data
