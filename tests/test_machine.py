"""`machine`, soft resets, and the tools that people use."""

import random
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pytest
from harness import Run, write_files
from images import make_image


@pytest.mark.parametrize(
    ("reset", "cause", "files"),
    [
        ("machine.reset()", "HARD_RESET", []),
        ("machine.soft_reset()", "SOFT_RESET", ["mark"]),
        ("machine.WDT(timeout=20)\n    while True: pass", "WDT_RESET", []),
        ("machine.WDT(timeout=20); time.sleep(1000)", "WDT_RESET", []),
    ],
)
def test_a_reset_runs_the_program_again(script, reset, cause, files):
    code = f"""import machine, os, time
if machine.reset_cause() == machine.PWRON_RESET:
    open("/mark", "w").close()
    {reset}
print(machine.reset_cause() == machine.{cause}, [n for n in os.listdir("/") if n != "rom"])
"""
    done = script(code)
    assert done.returncode == 0
    assert done.stdout.decode().splitlines()[-1] == f"True {files}"


def test_timers_fire_while_python_computes_and_while_it_sleeps(board):
    code = """
        import machine, time
        ticks, shots = [], []
        watchdog, start = machine.WDT(timeout=60000), time.ticks_us()
        timer = machine.Timer(period=2, callback=lambda _: ticks.append(time.ticks_us()))
        machine.Timer(-1, mode=machine.Timer.ONE_SHOT, freq=500, callback=shots.append)
        while len(ticks) < 5: watchdog.feed()
        while len(ticks) < 10: machine.idle()
        timer.deinit()
        count = len(ticks)
        time.sleep_ms(20)
        print(len(shots), len(ticks) == count, ticks[9] - start >= 20000)
    """
    assert board.execute(code) == "1 True True\n"


def test_the_clock_can_be_set(script):
    code = "import machine, time; rtc = machine.RTC(); rtc.datetime((2031, 5, 6, 0, 7, 8, 9, 0))\n"
    code += "print(rtc.datetime()[:5], time.gmtime()[:4], len(machine.unique_id()))"
    assert script(code).stdout == b"(2031, 5, 6, 1, 7) (2031, 5, 6, 7) 6\n"


def test_two_hundred_soft_resets_leave_memory_where_it_began(kernel, tmp_path):
    use = """
        import gc, machine, socket
        from lions import block, fs, net
        fs.mount(block.Device(), "/data")
        files = [open("/data/%d" % n, "w") for n in range(8)]
        s = socket.socket(); s.bind(("", 80)); s.listen()
        machine.Timer(period=100000, callback=print)
        gc.collect()
        print(gc.mem_alloc() // 4096, net.counters()["sockets"])
    """
    system = '[apps.a]\nsource = "."\nconsole = true\nnetwork = true\ndisk = {}'
    write_files(tmp_path / "app", {"system.toml": system})
    image = make_image(tmp_path / "disk.img", "fat12")
    with Run("run", tmp_path / "app", *kernel, "--disk", image) as run:
        run.enter_raw_repl()
        figures = set()
        for _ in range(200):  # Leaked volumes would exhaust the C heap by then.
            run.soft_reset()
            figures.add(run.execute(use))
    assert len(figures) == 1


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"M\x05\x00\x1f", "incompatible .mpy file"),
        (b"junk", "incompatible .mpy"),
        (b"", "incompat"),
    ],
)
def test_a_wrong_mpy_file_is_refused(script, data, error):
    done = script("import bad", files={"bad.mpy": data})
    assert done.returncode == 1
    assert f"ValueError: {error}" in done.stdout.decode()


def test_mpremote_unchanged(kernel, tmp_path):
    data = random.Random(9).randbytes(3000)
    write_files(tmp_path, {"up.bin": data, "local.py": "print('ran', 6 * 7)"})
    with Run("repl", *kernel, "--console", "pty", "--qemu", "-rtc base=2001-01-01") as run:

        def mpremote(*arguments):
            command = [Path(sys.executable).with_name("mpremote"), "connect", run.pty_path]
            return subprocess.check_output([*command, *arguments], text=True, cwd=tmp_path)

        assert "ran 42" in mpremote("run", "local.py")
        mpremote(
            "fs", "cp", "up.bin", ":", "+", "soft-reset", "+", "fs", "cp", ":up.bin", "down.bin"
        )
        assert (tmp_path / "down.bin").read_bytes() == data
        year = mpremote("rtc", "--set", "+", "exec", "import time; print(time.gmtime()[0])")
        assert int(year) == time.localtime().tm_year


def test_a_paste_of_100_kb_loses_no_byte(board):
    text = random.Random(10).randbytes(50_000).hex()
    digest = board.execute(f"import binascii; print(binascii.crc32(b'{text}'))")
    assert int(digest) == zlib.crc32(text.encode())


def test_a_console_that_nobody_reads_does_not_block_the_app(kernel, tmp_path):
    write_files(tmp_path, {"script.py": "for _ in range(1500): print('x' * 99)"})
    with Run("run", tmp_path / "script.py", *kernel, "--console", "pty") as run:
        assert run.wait() == 0
