"""Debian's lua5.4, and how a program for Linux lives as an app."""

import math

import pytest

from tests.support.harness import lionpy
from tests.support.linux_boards import boot, project
from tests.support.linux_images import linux_table

pytestmark = pytest.mark.only_kernel("sel4")

SCRIPT = """
local squares = coroutine.wrap(function() for n = 1, 5000 do coroutine.yield(n * n) end end)
local file = assert(io.open("/tmp/squares", "w"))
for square in squares do file:write(square, "\\n") end
file:close()
assert(os.rename("/tmp/squares", "/tmp/kept"))
local sum = 0
for square in io.lines("/tmp/kept", "n") do sum = sum + square end
print(sum, ("%.12f"):format(math.sin(1)), arg[1], os.getenv("PLACE"), require("helper"))
print(select(2, io.open("/tmp/squares")))
os.exit(7)
"""


def lua_table(*arguments, **keys):
    return linux_table("lua", packages=["lua5.4"], command=["lua5.4", *arguments], **keys)


def test_a_script_has_its_files_arguments_environment_and_status(kernel, tmp_path):
    table = lua_table("main.lua", "two words", source="lua", env={"PLACE": "Zürich"})
    files = {"lua/main.lua": SCRIPT, "lua/helper.lua": "return 'helped'"}
    done = lionpy("run", project(tmp_path, table, files=files), *kernel)
    total = sum(n * n for n in range(1, 5001))
    assert done.stdout.decode().splitlines() == [
        f"{total}\t{math.sin(1):.12f}\ttwo words\tZürich\thelped\t./helper.lua",
        "/tmp/squares: No such file or directory\t2",
    ]
    assert done.returncode == 7


@pytest.mark.long
def test_its_prompt_outlives_an_error_and_ctrl_c(kernel, tmp_path):
    with boot(project(tmp_path, lua_table(console=True)), kernel, "--console", "pty") as run:
        run.attach().type("\r")
        run.console.expect("> ")
        run.type("1 << 40\r")
        run.console.expect(f"{1 << 40}\r\n")
        run.type("error('mis' .. 'take')\r")
        run.console.expect("mistake.*> ")
        run.type("print('be' .. 'gun') while true do os.clock() end\r")
        run.console.expect("begun")
        run.type("\x03")
        run.console.expect("interrupted!.*> ")
        run.type("\x04")
        assert run.wait() == 0


WATCHER = """
import time
from lions import journal

while len(entries := journal.entries("lua")) < 6:
    time.sleep(0.05)
print([(entry.kind, entry.text) for entry in entries])
"""
FAILS_TWICE = """
local file = assert(io.open("/data/starts", "a"))
local starts = file:write("x"):seek("end")
print("start " .. starts)
os.exit(starts < 3 and 5 or 0)
"""


@pytest.mark.long
def test_it_is_restarted_by_its_policy_and_its_output_is_in_the_journal(kernel, tmp_path):
    disk = {"mount": "/data", "format": "littlefs"}
    tables = [lua_table("-e", FAILS_TWICE, restart="on-failure", disk=disk), "[journal]\n"]
    tables += ['[apps.watcher]\nsource = "watcher"\nsystem = "observe"\n']
    done = lionpy("run", project(tmp_path, *tables, files={"watcher/main.py": WATCHER}), *kernel)
    failed, ended = ("exit", "ended with status 5"), ("notice", "ended with status 0")
    first, second, third = (("output", f"start {number}") for number in (1, 2, 3))
    assert f"[watcher] {[first, failed, second, failed, third, ended]}\n" in done.stdout.decode()
