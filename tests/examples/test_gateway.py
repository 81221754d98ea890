"""apps/gateway, among libmodbus, mosquitto and Chromium."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.devices import VIRT, Bench
from tests.support.harness import ROOT, Stream
from tests.support.local_servers import Mosquitto, unused_port
from tests.support.modbus_slave import ModbusSlave
from tests.support.web import PHONE, assert_fits_a_phone, chromium_page

pytestmark = pytest.mark.long

METER, PUMP = (2304, 512, 40000), (1450, 325)
PROBE = "ds18b20@4"


@contextlib.contextmanager
def boot(kernel, folder, settings, *options):
    app = shutil.copytree(ROOT / "apps/gateway", folder / "gateway")
    with (app / "app/settings.py").open("a") as file:
        file.write(f"PERIOD_MS = 200\nSTALE_MS = 3000\nPUMP_TIMEOUT_S = 2\n{settings}\n")
    with Bench("run", app, *kernel, *VIRT, "--forward", "0:80", *options) as run:
        yield run
        assert b"Traceback" not in run.console.data and b"restarting" not in run.messages.data


@pytest.fixture(scope="module")
def page():
    with chromium_page(**PHONE) as page:
        errors = []
        page.on("pageerror", errors.append)
        yield page
    assert errors == []


@pytest.fixture(scope="class")
def plant(kernel, page, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    with contextlib.ExitStack() as stack:
        broker, pump = stack.enter_context(Mosquitto(folder)), ModbusSlave(unused_port())
        stack.callback(pump.stop)
        pump.start(*PUMP)
        settings = f"PUMP_PORT, BROKER_PORT = {pump.place}, {broker.port}"
        run = stack.enter_context(boot(kernel, folder, settings, "--uart", "1=pty"))
        meter = ModbusSlave(run.messages.find(r"uart1: (\S+)\n")[1].decode())
        stack.callback(meter.stop)
        meter.start(*METER)
        page.goto(f"http://127.0.0.1:{run.port()}")
        yield SimpleNamespace(run=run, broker=broker, pump=pump, meter=meter)


def shows(page, device, pattern):
    expect(page.locator(f"#device-{device}")).to_contain_text(re.compile(pattern, re.DOTALL))


def wait_for_message(broker, topic, text):
    """The last one is retained, and a new one comes in each period."""
    while text not in (message := broker.tool("sub", "-t", f"gateway/{topic}", "-C", "1").decode()):
        pass
    return message


def assert_the_rest_is_live(plant, page):
    for volts, level in ((0, "0.0"), (3.3, "(99.9|100.0)")):
        plant.run.set("mcp3008.0", volts)
        shows(page, "tank", f"ok.*level{level} %")


class TestAmongRealPeers:
    def test_each_reading_reaches_the_page_and_the_broker(self, plant, page):
        plant.run.set(PROBE, -10.125)
        plant.run.set("can1", "356#5014CEFF")
        shows(page, "battery", "52.0 V.*-5.0 A")
        shows(page, "meter", "ok.*230.4 V.*5.12 A.*40000 W")
        shows(page, "pump", "ok.*1450 rpm.*3.25 bar")
        shows(page, "probe", "ok.*-10.125 °C")
        assert_the_rest_is_live(plant, page)
        assert_fits_a_phone(page)
        message = json.loads(wait_for_message(plant.broker, "pump", '"ok"'))
        assert message["values"] == {"speed": 1450, "pressure": 3.25}
        wait_for_message(plant.broker, "status", "online")

    def test_frozen_devices_hold_nothing_else_up_and_recover(self, plant, page):
        plant.meter.freeze()
        plant.pump.freeze()
        plant.run.set(PROBE, "absent")
        shows(page, "meter", "failed.*230.4 V.*no data received")
        shows(page, "pump", "failed.*(ETIMEDOUT|timed out)")
        shows(page, "probe", "failed.*no probe answers")
        shows(page, "battery", "stale.*nothing has come over CAN")
        assert_the_rest_is_live(plant, page)
        assert_fits_a_phone(page)
        wait_for_message(plant.broker, "meter", "no data received")
        plant.meter.thaw()
        plant.pump.thaw()
        plant.run.set(PROBE, 60)
        for device in ("meter", "pump", "probe"):
            shows(page, device, "ok")

    def test_wrong_and_missing_answers_show_their_cause(self, plant, page):
        plant.meter.start(1)  # It has too few registers.
        plant.pump.stop()
        plant.run.set("can1", "356#50")
        shows(page, "meter", "failed.*exception code: 2")
        shows(page, "pump", "failed.*ECONN")
        shows(page, "battery", "failed.*has 1 bytes")
        plant.meter.start(2200, 0, 0)
        plant.pump.start(900, 100)
        plant.run.set("can1", "356#10270000")
        shows(page, "battery", "100.0 V")
        shows(page, "meter", "ok.*220.0 V")
        shows(page, "pump", "ok.*900 rpm")

    def test_the_broker_goes_and_comes_back(self, plant, page):
        plant.broker.stop()
        shows(page, "broker", "failed")
        assert_the_rest_is_live(plant, page)
        plant.broker.start()  # It has forgotten what it retained.
        wait_for_message(plant.broker, "status", "online")
        shows(page, "broker", "ok")

    def test_the_page_says_when_the_cable_is_out(self, plant, page):
        plant.run.set("link", "down")
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        shows(page, "tank", "unknown")
        plant.run.set("link", "up")
        expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
        for device in ("pump", "broker"):
            shows(page, device, "ok")


def test_the_simulator_serves_the_gateway_and_mbpoll(kernel, page, tmp_path):
    command = [sys.executable, ROOT / "apps/gateway/simulator.py"]
    command += ["--pump-port", "0", "--meter-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as simulator:
        try:
            found = Stream(simulator.stdout.fileno()).expect(r"port (\d+)\n.*port (\d+)\n")
            pump, meter = map(int, found.groups())
            poll = ["mbpoll", "-1", "-0", "-r", "0", "-c", "2", "-o", "10", "-p", str(pump)]
            assert re.search(
                rb"\[0\]:\s+1[345]\d\d\n", subprocess.check_output([*poll, "127.0.0.1"])
            )
            settings = f"PUMP_PORT, BROKER_PORT = {pump}, {unused_port()}"
            with boot(kernel, tmp_path, settings, "--uart", f"1=tcp:127.0.0.1:{meter}") as run:
                page.goto(f"http://127.0.0.1:{run.port()}")
                shows(page, "meter", r"ok.*2[23]\d\.\d V")
                shows(page, "pump", r"ok.*1[345]\d\d rpm")
        finally:
            simulator.kill()
