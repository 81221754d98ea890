"""Each example's tasks carry on, with no restart, after something else has filled the heap."""

import json
import re
import shutil

import pytest

from tests.support.devices import EVK, VIRT, Bench
from tests.support.full_heap import FILL_HEAP
from tests.support.harness import ROOT, curl
from tests.support.images import MIB, blank
from tests.support.local_servers import unused_port

pytestmark = pytest.mark.long

HOG = """
async def hog():
    await asyncio.sleep_ms(300)
    for spare in (0, 10):
        await fill_heap(10, spare)
    print("the heap has room")

asyncio.create_task(hog())
"""


def with_hog(name, folder, settings="", heap="1MiB"):
    """A copy of the example with small heaps, which are quicker to fill."""
    app = shutil.copytree(ROOT / "apps" / name, folder / name)
    for main in app.rglob("main.py"):
        main.write_text(FILL_HEAP + HOG + main.read_text())
    for path in app.rglob("settings.py"):
        path.write_text(path.read_text() + settings)
    text = re.sub("heap = .*\n", "", (app / "system.toml").read_text())
    (app / "system.toml").write_text(re.sub("(source = .*\n)", rf'\1heap = "{heap}"\n', text))
    return app


def wait_for_change(run, path, part=lambda reply: reply):
    first = part(curl(f"http://127.0.0.1:{run.port()}{path}"))
    while part(curl(f"http://127.0.0.1:{run.port()}{path}")) == first:
        assert_unharmed(run)
    assert_unharmed(run)


def assert_unharmed(run):
    assert b"Traceback" not in run.console.data, run.console.data.decode()
    assert b"restarting" not in run.messages.data


def test_the_pair(kernel, tmp_path):
    with Bench("run", with_hog("pair", tmp_path), *kernel, "--forward", "0:80") as run:
        run.console.expect("(has room.*){2}|Traceback")
        wait_for_change(run, "/")


def test_the_datalogger(kernel, tmp_path):
    app = with_hog("datalogger", tmp_path, "PERIOD_NS = 50_000_000")
    options = ["--disk", blank(tmp_path / "log.img", 4 * MIB), "--forward", "0:80"]
    with Bench("run", app, *kernel, *options) as run:
        run.console.expect("has room|Traceback")
        wait_for_change(run, "/log-000001.csv")


def test_the_thermostat(kernel, tmp_path):
    app = with_hog("thermostat", tmp_path, "PERIOD_MS = 50\nREADINGS_PER_RECORD = 2")
    with Bench("run", app, *kernel, *EVK, "--forward", "0:80") as run:
        run.console.expect("has room|Traceback")
        assert_unharmed(run)
        while not (days := json.loads(curl(f"http://127.0.0.1:{run.port()}/history"))):
            assert_unharmed(run)
        wait_for_change(run, f"/history/{days[-1]}")


def test_the_terminal_even_with_no_entropy(kernel, tmp_path):
    no_server = 'SERVER = ("127.0.0.1", 3737)\nRETRY_S = 0.1'  # That is the board itself.
    app = with_hog("pos", tmp_path, no_server, heap="2MiB")
    with (app / "system.toml").open("a") as file:
        file.write("entropy = false\n")
    with Bench("run", app, *kernel, *VIRT, "--disk", blank(tmp_path / "s.img", 4 * MIB)) as run:
        run.console.expect("has room|Traceback")
        assert_unharmed(run)
        run.console.expect("ready\n")
        run.set("pn532", "04a1b2c3")
        run.console.expect("tap of 04a1b2c3")
        assert_unharmed(run)


def test_the_gateway(kernel, tmp_path):
    """No Modbus device or broker is there, so their threads and its task also handle errors."""
    settings = f"PERIOD_MS = 50\nPUMP_PORT = BROKER_PORT = {unused_port()}"
    app = with_hog("gateway", tmp_path, settings, heap="2MiB")  # Five threads' stacks are in it.
    with Bench("run", app, *kernel, *VIRT, "--forward", "0:80") as run:
        run.console.expect("has room|Traceback")
        assert_unharmed(run)
        run.set("mcp3008.0", 1.65)
        while b'"level": 50.0' not in curl(f"http://127.0.0.1:{run.port()}/state"):
            assert_unharmed(run)
        assert_unharmed(run)
