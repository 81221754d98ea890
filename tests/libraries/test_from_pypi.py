"""Other people's libraries, unchanged, against emulated chips and real peers.

The system files in from_pypi/ pin them, as a user's would.
"""

import functools
import json
import operator
import socket
import struct

import pytest

from lionpy.system.system_file import read_system_file
from tests.support.devices import EVK, VIRT, Bench
from tests.support.harness import PATIENCE_S, ROOT, curl
from tests.support.kernels import prepare_kernel
from tests.support.local_servers import HOST, Mosquitto, reply, web_server

PROJECTS = ROOT / "tests/libraries/from_pypi"
IMPORTS = "import board, digitalio, socket"


def boot(project, kernel, board):
    prepare_kernel(kernel[1], board[1])
    read_system_file(PROJECTS / project / "system.toml", None)  # No test waits for a download.
    with Bench("run", PROJECTS / project, *kernel, *board) as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture(scope="module")
def shared_virt(kernel):
    yield from boot("virt", kernel, VIRT)


@pytest.fixture(scope="module")
def shared_evk(kernel):
    yield from boot("evk", kernel, EVK)


@pytest.fixture
def virt(shared_virt):
    return shared_virt.fresh(IMPORTS)


@pytest.fixture
def evk(shared_evk):
    return shared_evk.fresh(IMPORTS)


def assert_keeps_time(bench):
    bench.execute("clock.datetime = time.struct_time((2031, 7, 14, 9, 0, 0, 0, -1, -1))")
    assert bench.value("tuple(clock.datetime)[:4]") == (2031, 7, 14, 9)


def test_adafruit_ds3231(virt):
    virt.set("ds3231", -7.25)
    virt.execute("import adafruit_ds3231; clock = adafruit_ds3231.DS3231(board.I2C())")
    assert virt.value("clock.temperature") == -7.25
    assert_keeps_time(virt)


def test_adafruit_pn532(virt):
    virt.set("pn532", "04A1B2C3D4E5F6")
    virt.execute("from adafruit_pn532.i2c import PN532_I2C; reader = PN532_I2C(board.I2C())")
    assert virt.value(f"reader.read_passive_target(timeout={PATIENCE_S}).hex()") == "04a1b2c3d4e5f6"


def test_adafruit_ads1x15(virt):
    virt.set("ads1115@0x48.0", 0.5)
    virt.set("ads1115@0x48.1", 1.75)
    virt.execute("from adafruit_ads1x15 import ADS1115, AnalogIn; chip = ADS1115(board.I2C())")
    volts = virt.value("AnalogIn(chip, 1).voltage, AnalogIn(chip, 0, 1).voltage")
    assert volts == pytest.approx((1.75, -1.25), abs=2 * 4.096 / 2**15)


def test_adafruit_mcp3xxx(virt):
    virt.set("mcp3008@0.3", 1.1)
    virt.execute("""
        from adafruit_mcp3xxx import analog_in, mcp3008
        chip = mcp3008.MCP3008(board.SPI(), digitalio.DigitalInOut(board.D17))
    """)
    volts = virt.value("analog_in.AnalogIn(chip, mcp3008.P3).voltage")
    assert volts == pytest.approx(1.1, abs=2 * 3.3 / 2**10)


def test_adafruit_rgb_display(virt):
    virt.execute("""
        from adafruit_rgb_display import color565, st7789
        dc, select = digitalio.DigitalInOut(board.D20), digitalio.DigitalInOut(board.D13)
        display = st7789.ST7789(board.SPI(), dc, select)
        display.fill_rectangle(10, 20, 30, 5, color565(255, 0, 255))
        display.pixel(11, 21, color565(0, 255, 0))
    """)
    shown = [virt.get(f"st7789.{place}") for place in ("10,20", "39,24", "11,21", "40,24")]
    assert shown == ["#ff00ff", "#ff00ff", "#00ff00", "#000000"]


def test_micropython_winbond(virt):
    virt.execute("""
        from winbond import W25QFlash
        flash = W25QFlash(machine.SPI(), machine.Pin(9))
        blocks = [bytes(range(start, start + 128)) * 4 for start in (0, 100)]
        flash.writeblocks(9, blocks[1])
        flash.writeblocks(9, blocks[0])
        flash.writeblocks(10, blocks[1])
        both = bytearray(1024)
        flash.readblocks(9, both)
    """)
    assert virt.value("flash.manufacturer, flash.capacity") == (0xEF, 4 * 2**20)
    assert virt.value("both == b''.join(blocks)")


def test_adafruit_ds18x20_over_adafruit_onewire(virt):
    virt.set("ds18b20", -10.5)
    virt.execute("""
        from adafruit_ds18x20 import DS18X20
        from adafruit_onewire.bus import OneWireBus
        bus = OneWireBus(board.D4)
        probe = DS18X20(bus, *bus.scan())
        probe.resolution = 9
        time.sleep(probe.start_temperature_read())
    """)
    assert virt.value("probe.read_temperature()") == -10.5


def test_adafruit_neopixel(virt):
    virt.execute("""
        import neopixel
        pixels = neopixel.NeoPixel(board.D6, 2, auto_write=False)
        pixels[0], pixels[1] = (1, 2, 3), 0xFF8000
        pixels.show()
    """)
    assert virt.get("ws2812") == "#010203 #ff8000"


def test_adafruit_gps(virt):
    virt.execute(f"""
        import adafruit_gps, busio
        gps = adafruit_gps.GPS(busio.UART(board.TX, board.RX, timeout={PATIENCE_S}))
    """)
    fields = "GPGGA,101530,3351.0000,S,15112.7500,E,1,07,1.1,58.5,M,22.0,M,,"
    checksum = functools.reduce(operator.xor, fields.encode())
    virt.set("uart1", rf"${fields}*{checksum:02X}\r\n")
    virt.execute("while not gps.update(): machine.idle()")
    fix = virt.value("gps.latitude, gps.longitude, gps.satellites, gps.altitude_m")
    assert fix == pytest.approx((-33.85, 151.2125, 7, 58.5))


def test_micropython_modbus(virt):
    virt.begin("""
        from umodbus.tcp import ModbusTCP
        slave = ModbusTCP()
        slave.bind("0.0.0.0", 502)
        slave.add_hreg(3, 1234)
        while slave.get_hreg(3) == 1234:
            slave.process()
        print(slave.get_hreg(3))
    """)
    with socket.create_connection(("127.0.0.1", virt.port(502)), PATIENCE_S) as master:
        master.sendall(struct.pack(">3H2B2H", 1, 0, 6, 1, 3, 3, 1))  # Read one register.
        assert master.recv(11, socket.MSG_WAITALL) == struct.pack(">3H3BH", 1, 0, 5, 1, 3, 2, 1234)
        master.sendall(struct.pack(">3H2B2H", 2, 0, 6, 1, 6, 3, 4321))  # Write it.
        assert virt.finish() == "4321\n"


def test_adafruit_minimqtt(virt, tmp_path):
    with Mosquitto(tmp_path) as broker:
        broker.tool("pub", "-t", "in", "-r", "-q", "1", "-m", "hello")
        virt.execute(f"""
            from adafruit_minimqtt.adafruit_minimqtt import MQTT
            client = MQTT(
                broker={HOST!r}, port={broker.port}, socket_pool=socket, is_ssl=False,
                socket_timeout={PATIENCE_S}, recv_timeout={2 * PATIENCE_S},
            )
            seen = []
            client.on_message = lambda client, topic, text: seen.append(text)
            client.connect()
            client.subscribe("in")
            while not seen:
                client.ping()
            client.publish("out", seen[0].upper(), retain=True, qos=1)
        """)
        assert broker.tool("sub", "-t", "out", "-C", "1") == b"HELLO\n"


def test_adafruit_requests(virt):
    virt.execute("import adafruit_requests; session = adafruit_requests.Session(socket)")
    with web_server() as server:
        server.replies["/readings"] = reply({"kept": 1})
        answer = virt.value(f"session.post('{server.url}/readings', json=[21.5]).json()")
    assert (answer, json.loads(server.seen[0].body)) == ({"kept": 1}, [21.5])


def test_adafruit_httpserver(virt):
    virt.begin(f"""
        from adafruit_httpserver import JSONResponse, Server
        server = Server(socket)
        server.socket_timeout = {PATIENCE_S}
        server.route("/echo/<key>", "POST")(lambda got, key: JSONResponse(got, {{key: got.json()}}))
        server.serve_forever("0.0.0.0", 80)
    """)
    assert json.loads(curl("-d", "[1]", f"http://127.0.0.1:{virt.port()}/echo/a")) == {"a": [1]}
    virt.type("\x03")
    virt.finish()


def test_adafruit_pct2075(evk):
    """Its registers are the LM75's, as are those of QEMU's TMP105."""
    evk.set("tmp105", -12.5)
    evk.execute("import adafruit_pct2075; sensor = adafruit_pct2075.PCT2075(board.I2C(), 0x48)")
    assert evk.value("sensor.temperature") == -12.5


def test_adafruit_24lc32(evk):
    evk.execute("""
        import adafruit_24lc32
        eeprom = adafruit_24lc32.EEPROM_I2C(board.I2C())
        eeprom[300:304] = b"lion"
    """)
    assert evk.value("bytes(eeprom[301:304])") == b"ion"
    assert evk.value("machine.I2C(1).readfrom_mem(0x50, 300, 4, addrsize=16)") == b"lion"


def test_adafruit_ds1307(evk):
    evk.execute("import adafruit_ds1307; clock = adafruit_ds1307.DS1307(board.I2C())")
    assert_keeps_time(evk)
