import json
import signal
import socket
from collections import Counter

import pytest

from tests.support.harness import Run, lionpy, write_files


def by_domain(path):
    totals = Counter()
    for cost in json.loads(path.read_text()):
        totals[cost["domain"]] += cost["instructions"]
    return totals


def calls(path, domain, function):
    costs = json.loads(path.read_text())
    return sum(c["calls"] for c in costs if (c["domain"], c["function"]) == (domain, function))


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_apps_that_share_a_program_and_its_addresses_are_counted_apart(kernel, tmp_path):
    files = {"system.toml": '[apps.few]\nsource = "few"\n[apps.many]\nsource = "many"\n'}
    for name, count in (("few", 1234), ("many", 56789)):
        files[f"{name}/main.py"] = f"for n in range({count}):\n    ord('a')\n"
    profile = tmp_path / "a, b.json"
    done = lionpy("run", write_files(tmp_path / "system", files), *kernel, "--profile", profile)
    assert done.returncode == 0
    assert calls(profile, "few", "mp_builtin_ord") == 1234
    assert calls(profile, "many", "mp_builtin_ord") == 56789
    assert {"(loader)", "(initialiser)", "(kernel)", "supervisor"} <= set(by_domain(profile))


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_a_window_holds_only_its_own_work_and_agrees_with_qemus_count(kernel, tmp_path):
    profile, monitor = tmp_path / "profile.json", str(tmp_path / "qmp")
    counting = f"-icount shift=0,sleep=on -qmp unix:{monitor},server=on,wait=off"
    with (
        Run("repl", *kernel, "--profile", profile, "--qemu", counting) as run,
        socket.socket(socket.AF_UNIX) as link,
    ):
        run.enter_raw_repl().execute("for n in range(500): ord('a')")
        link.connect(monitor)
        replies = (line["return"] for line in map(json.loads, link.makefile()) if "return" in line)

        def ask(command):
            link.sendall(json.dumps({"execute": command}).encode())
            return next(replies)

        ask("qmp_capabilities")
        ask("stop")
        before = ask("query-replay")["icount"]
        run.process.send_signal(signal.SIGUSR1)
        run.messages.expect("the profile starts afresh")
        ask("cont")
        run.execute("for n in range(20000): ord('a')")
        ask("stop")
        counted = ask("query-replay")["icount"] - before
    assert calls(profile, "main", "mp_builtin_ord") == 20000
    assert not {"(loader)", "(initialiser)"} & set(by_domain(profile))
    assert by_domain(profile).total() == pytest.approx(counted, rel=0.001)


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_the_text_form_is_written_even_if_the_script_fails(kernel, tmp_path):
    script = write_files(tmp_path, {"script.py": "1 / 0"}) / "script.py"
    assert lionpy("run", script, *kernel, "--profile", tmp_path / "profile").returncode == 1
    rows = [line.split() for line in (tmp_path / "profile").read_text().splitlines()]
    assert ["main", "mp_execute_bytecode"] in [row[3:] for row in rows]
    assert int(next(row[2] for row in rows if row[3:] == ["main"]).replace(",", "")) > 0


def test_a_profile_that_cannot_be_taken_is_refused_before_the_run(kernel, tmp_path):
    script = write_files(tmp_path, {"script.py": "print('ran')"}) / "script.py"
    done = lionpy("run", script, *kernel, "--profile", tmp_path / "missing/profile")
    assert (done.returncode, done.stdout) == (2, b"")
    assert ("No such file" if "sel4" in kernel else "does not work under hosted") in done.stderr
