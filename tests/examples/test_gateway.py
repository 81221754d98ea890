"""apps/gateway, among libmodbus, mosquitto and Chromium."""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import sys
import time
from functools import partial
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from lionpy.testing.serial_port import SerialPort
from tests.support.devices import EVK, VIRT, Bench
from tests.support.harness import PATIENCE_S, ROOT, Stream
from tests.support.local_servers import Mosquitto, unused_port
from tests.support.manual import examples
from tests.support.modbus_slave import ModbusSlave
from tests.support.seeds import seeded
from tests.support.tiers import rounds
from tests.support.web import PHONE, ask, assert_fits_a_phone, chromium_page

METER, PUMP = (2304, 512, 40000), (1450, 325)
PROBE = "ds18b20@4"
GUIDE = "docs/guides/gateway.md"
MARKUP = '<img src=x onerror="throw 1"><b>&amp;'


@contextlib.contextmanager
def boot(kernel, folder, settings, *options, additions=(), sources=""):
    """`additions` go at the ends of the app's files, and `sources` in its list of devices."""
    app = shutil.copytree(ROOT / "apps/gateway", folder / "gateway")
    quick = "PERIOD_MS = 200\nSTALE_MS = 3000\nPUMP_TIMEOUT_S = 2\n"
    for name, text in [("app/settings.py", quick + settings), *additions]:
        with (app / name).open("a") as file:
            file.write(f"\n{text}\n")
    main = app / "app/main.py"
    main.write_text(main.read_text().replace("sources = [", f"sources = [{sources}"))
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
        meter = ModbusSlave(cable_of(run))
        stack.callback(meter.stop)
        meter.start(*METER)
        page.goto(f"http://127.0.0.1:{run.port()}")
        yield SimpleNamespace(run=run, broker=broker, pump=pump, meter=meter)


def cable_of(run):
    return run.messages.find(r"uart1: (\S+)\n")[1].decode()


def state_of(run, device):
    return json.loads(ask(run.port(), "/state").body)[device]


def wait_for_state(run, device, pattern, meanwhile=lambda: None):
    deadline = time.monotonic() + PATIENCE_S
    while not re.search(
        pattern, seen := "{state} {values} {cause}".format(**state_of(run, device))
    ):
        assert time.monotonic() < deadline, seen
        meanwhile()


def battery_sends(run, frame, pattern):
    """A battery repeats its frame, so it does not matter that the gateway may miss one."""
    wait_for_state(run, "battery", pattern, lambda: run.set("can1", frame))


def shows(page, device, pattern):
    expect(page.locator(f"#device-{device}")).to_contain_text(re.compile(pattern, re.DOTALL))


def wait_for_message(broker, topic, text):
    """The last one is retained, and a new one comes in each period."""
    deadline = time.monotonic() + PATIENCE_S
    while text not in (message := broker.tool("sub", "-t", f"gateway/{topic}", "-C", "1").decode()):
        assert time.monotonic() < deadline, message
    return message


def assert_the_rest_is_live(plant, page):
    for volts, level in ((0, "0"), (3.3, "(99.9|100)")):
        plant.run.set("mcp3008.0", volts)
        shows(page, "tank", f"ok.*level{level} %")


@pytest.mark.long
class TestAmongRealPeers:
    def test_each_reading_reaches_the_page_and_the_broker(self, plant, page):
        plant.run.set(PROBE, -10.125)
        battery_sends(plant.run, "356#5014CEFF", "52.0")
        shows(page, "battery", "52 V.*-5 A")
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
        battery_sends(plant.run, "356#50", "failed")
        shows(page, "meter", "failed.*exception code: 2")
        shows(page, "pump", "failed.*ECONN")
        shows(page, "battery", "failed.*has 1 bytes")
        plant.run.set(PROBE, "corrupt")
        shows(page, "probe", "failed.*CRC")
        plant.run.set(PROBE, 20)
        plant.meter.start(2200, 0, 0)
        plant.pump.start(900, 100)
        battery_sends(plant.run, "356#10270000", "100.0")
        shows(page, "battery", "100 V")
        shows(page, "meter", "ok.*220 V")
        shows(page, "pump", "ok.*900 rpm")

    def test_the_broker_goes_and_comes_back(self, plant, page):
        plant.broker.stop()
        shows(page, "broker", "failed")
        assert_the_rest_is_live(plant, page)
        plant.broker.start()  # It has forgotten what it retained.
        wait_for_message(plant.broker, "status", "online")
        shows(page, "broker", "ok")

    def test_a_frozen_broker_holds_nothing_up(self, plant, page):
        with plant.broker.frozen():
            shows(page, "broker", "stale|failed")
            assert_the_rest_is_live(plant, page)
        shows(page, "broker", "ok")

    def test_the_page_says_when_the_cable_is_out(self, plant, page):
        plant.run.set("link", "down")
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        shows(page, "tank", "unknown")
        wait_for_message(plant.broker, "status", "offline")
        plant.run.set("link", "up")
        expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
        for device in ("pump", "broker"):
            shows(page, device, "ok")
        wait_for_message(plant.broker, "status", "online")


def rubbish_from(good, purpose):
    """Replies that no master may take for `good`."""
    generator = seeded(purpose)
    noise = [generator.randbytes(generator.randrange(1, 400)) for _ in range(rounds(3, 30))]
    return [good[:1], good[:-1], good[:-2], good + bytes(2), MARKUP.encode(), *noise]


@pytest.mark.long
def test_rubbish_is_never_taken_for_a_reading(kernel, tmp_path):
    """The gateway asks again only when it has judged the last reply."""
    meter_reply = bytes.fromhex("01 04 06 0900 0200 9c40 0942")
    pump_reply = bytes.fromhex("0000 0000 0007 01 03 04 05aa 0145")
    with contextlib.ExitStack() as stack:
        pump, broker = stack.enter_context(socket.socket()), stack.enter_context(socket.socket())
        for server in (pump, broker):
            server.bind(("127.0.0.1", 0))
            server.settimeout(PATIENCE_S)
        settings = f"PUMP_PORT, BROKER_PORT = {pump.getsockname()[1]}, {broker.getsockname()[1]}"
        run = stack.enter_context(boot(kernel, tmp_path, settings, "--uart", "1=pty"))
        line = stack.enter_context(
            contextlib.closing(SerialPort(cable_of(run), PATIENCE_S, AssertionError))
        )

        def answer(server, reply):
            server.listen()  # No sooner, or connections that were given up would come first.
            with server.accept()[0] as connection, contextlib.suppress(ConnectionError):
                connection.settimeout(PATIENCE_S)
                connection.recv(100)
                connection.sendall(reply)

        def answer_as_the_meter(reply):
            line.read(8)
            line.write(reply)

        for device, good, reading, send in (
            ("meter", meter_reply, "230.4", answer_as_the_meter),
            ("pump", pump_reply, "3.25", lambda reply: answer(pump, reply)),
        ):
            for reply in rubbish_from(good, device):
                send(reply)
            send(b"")
            state = state_of(run, device)
            assert (state["state"], state["values"]) == ("failed", {})
            wait_for_state(run, device, reading, partial(send, good))
        wait_for_state(run, "broker", "not an MQTT broker", lambda: answer(broker, b"HTTP/1.1 400"))


@pytest.mark.long
def test_the_guides_new_device_appears_and_a_devices_text_stays_text(kernel, page, tmp_path):
    flow, source = (each.text for each in examples(GUIDE) if each.language == "python")
    label = "def label():\n    from machine import UART\n    port = UART(2, timeout=10**6)\n"
    label += "    raise OSError(port.readline().decode())\n    yield"
    sources = f'{source}, Source("label", "Label", "UART", {{}}).follow(devices.label),'
    grant = f"[apps.gateway.boards.{VIRT[1]}]\nuart = [{{ port = 1 }}, {{ port = 2 }}]"
    additions = [("app/devices.py", flow + label), ("system.toml", grant)]
    settings = f"PUMP_PORT = BROKER_PORT = {unused_port()}"
    with boot(kernel, tmp_path, settings, additions=additions, sources=sources) as run:
        page.goto(f"http://127.0.0.1:{run.port()}")
        run.set("mcp3008.1", 3.3)
        shows(page, "flow", r"ok.*rate(99\.\d+|100) l/min")
        run.set("uart2", MARKUP + r"\n")
        shows(page, "label", "failed.*" + re.escape(MARKUP))
        assert page.locator("#devices img, #devices b").count() == 0


@pytest.mark.long
def test_the_guides_grants_put_it_on_the_evk(kernel, tmp_path):
    [grants] = (each.text for each in examples(GUIDE) if each.language == "toml")
    table = f"[apps.gateway.boards.imx8mp_evk]\n{grants}"  # Its keys replace the app's own.
    settings = f'PUMP_PORT = BROKER_PORT = {unused_port()}\nPROBE_PIN = "GPIO3_IO20"'
    options = [*EVK, "--uart", "1=pty"]
    with boot(kernel, tmp_path, settings, *options, additions=[("system.toml", table)]) as run:
        meter = ModbusSlave(cable_of(run))
        try:
            meter.start(*METER)
            wait_for_state(run, "meter", "ok.*230.4")
        finally:
            meter.stop()
        wait_for_state(run, "battery", "failed.*imx8mp_evk has no can")
        wait_for_state(run, "probe", "failed")  # It is absent, or a slow host misses its timing.


def test_the_simulator_serves_the_gateway_and_mbpoll(kernel, tmp_path):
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
                wait_for_state(run, "meter", r"ok.*'voltage': 2[23]\d\.")
                wait_for_state(run, "pump", r"ok.*'speed': 1[345]\d\d")
                run.set("mcp3008.0", 1.65)
                wait_for_state(run, "tank", r"ok.*'level': 50\.0")
                run.set(PROBE, 55)
                wait_for_state(run, "probe", r"ok.*'temperature': 55\.0")
                battery_sends(run, "356#5014CEFF", r"ok.*'current': -5\.0")
        finally:
            simulator.kill()
