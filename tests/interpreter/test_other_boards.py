"""What programs for a Pico or an ESP32 expect of a board, beyond its buses."""

import pytest

from tests.support.harness import Run, lionpy, write_files

DECORATED = """
@micropython.native
def total(numbers):
    yield sum(numbers)

class Screen:
    @micropython.viper
    def copy(self, to: ptr8, count: int) -> int:
        to[0] = ptr16(count)[0]

@micropython.asm_thumb
def add(r0, r1):
    add(r0, r0, r1)
"""


def test_native_runs_and_viper_fails_only_when_called(script):
    """The import is of the host's bytecode, and exec uses the board's compiler."""
    code = """
        import decorated
        compiled_here = {}
        exec(open("decorated.py").read(), compiled_here)
        for names in (decorated.__dict__, compiled_here):
            print(*names["total"]([1, 2]))
            for function in (names["Screen"]().copy, names["add"]):
                try:
                    function(bytearray(1), 1)
                except NotImplementedError as error:
                    print(" ".join(str(error).split()[:2]))
    """
    done = script(code, files={"decorated.py": DECORATED})
    assert done.stdout.decode() == "3\n@micropython.viper needs\ninline assembler\n" * 2
    assert "SyntaxError" not in done.stderr


def test_wlan_stands_for_the_wired_link(board):
    code = """
        import network, time
        wlan, lan = network.WLAN(network.STA_IF), network.LAN()
        states = [(wlan.active(), wlan.isconnected())]
        for step in (wlan.disconnect, wlan.connect, wlan.deinit, lambda: wlan.active(True)):
            step()
            states.append((network.WLAN().active(), network.WLAN().isconnected()))
            assert lan.isconnected()
        wlan.config(pm=0xA11140, dhcp_hostname="pico")
        wlan.connect("home", "secret", bssid=None)
        network.country("NZ")
    """
    board.execute(code)
    on, joined, off = (True, False), (True, True), (False, False)
    assert board.value("states") == [joined, on, joined, off, on]
    assert board.value(
        "wlan.ifconfig(), wlan.config('mac'), wlan.ipconfig('addr4')"
    ) == board.value("lan.ifconfig(), lan.config('mac'), lan.ipconfig('addr4')")
    settings = "[wlan.config(name) for name in ('essid', 'pm', 'hostname')], network.country()"
    assert board.value(settings) == (["home", 0xA11140, "pico"], "NZ")
    for link, status in (("down", "STAT_CONNECTING"), ("up", "STAT_GOT_IP")):
        assert lionpy("set", "--pid", board.process.pid, f"link={link}").returncode == 0
        board.execute(f"while wlan.status() != network.{status}: time.sleep_ms(5)")
        assert board.value("wlan.isconnected()") == (link == "up")


def test_an_access_point_is_refused_where_it_is_activated(board):
    code = """
        import network
        point = network.WLAN(network.WLAN.IF_AP)
        point.config(essid="mine", password="secret", authmode=network.AUTH_WPA2_PSK)
        print(point.active(), point.active(False), point.isconnected(), point.ifconfig()[0])
        try:
            point.active(True)
        except OSError as error:
            print(error)
    """
    printed = board.execute(code)
    assert printed.startswith("False False False 0.0.0.0\n")
    assert "there is no radio, so no access point" in printed


def test_what_is_lacking_says_what_the_board_has(board):
    code = """
        import lions, machine
        assert not hasattr(machine, "I2S") and getattr(machine, "DAC", None) is None
        found = []
        for line in ("import rp2", "from bluetooth import BLE", "from machine import I2S",
                     "machine.SDCard", "import rp", "from machine import I2"):
            try:
                exec(line)
            except (ImportError, AttributeError) as error:
                found.append((type(error).__name__, str(error).partition(lions.board + " has ")[2]))
    """
    board.execute(code)
    kinds, devices = zip(*board.value("found"), strict=True)
    no_module, no_name = "ModuleNotFoundError", "ImportError"
    assert kinds == (no_module, no_module, no_name, "AttributeError", no_module, no_name)
    assert ["network" in each.split(", ") for each in devices] == [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    ("call", "option"),
    [
        ("UART(1, flow=UART.RTS | UART.CTS, invert=UART.INV_TX | UART.INV_RX)", "--uart"),
        ("SPI(1, firstbit=SPI.MSB)", "--spi"),
        ("CAN(1, 500_000, mode=CAN.MODE_SILENT_LOOPBACK)", "--can"),
        ("ADC(26, atten=ADC.ATTN_11DB)", "--adc"),
    ],
)
def test_a_constant_among_the_arguments_does_not_hide_a_missing_grant(board, call, option):
    code = f"from machine import *\ntry: {call}\nexcept OSError as error: print(error)"
    assert f"granted no {call.partition('(')[0]}: use {option}" in board.execute(code)


def test_the_first_lines_of_other_boards_examples_run(board):
    code = """
        import machine, micropython, os, time
        import uasyncio, ubinascii, uerrno, uio, ujson, uos, uselect, usocket, ussl, ustruct, utime
        micropython.alloc_emergency_exception_buf(100)
        machine.freq(240_000_000)
        machine.Timer(0).deinit(), machine.Timer().deinit(), ussl.wrap_socket, os.uname().machine
        start_us, start = time.ticks_us(), time.ticks_cpu()
        machine.lightsleep(20)
        seconds = (time.ticks_cpu() - start) / machine.freq()
        assert 0.0199 <= seconds <= (time.ticks_us() - start_us + 2) / 1e6
        machine.Timer(3).init(period=10, callback=id)
        machine.lightsleep()
        machine.RTC().init((2031, 5, 6, 7))
        print(time.gmtime()[:4])
    """
    assert board.execute(code) == "(2031, 5, 6, 7)\n"


def test_the_clock_takes_a_list_that_one_of_its_items_empties(board):
    code = """
        import machine
        class Year:
            def __int__(self):
                date.clear()
                return 2032
        date = [Year(), 1, 2, 0, 3, 4, 5, 6]
        machine.RTC().datetime(date)
        print(machine.RTC().datetime()[:3])
    """
    assert board.execute(code) == "(2032, 1, 2)\n"


def test_a_deep_sleep_keeps_files_and_the_clocks_memory_and_ctrl_c_ends_it(kernel, tmp_path):
    code = """
        import machine, time
        memory = machine.RTC().memory
        if machine.reset_cause() != machine.DEEPSLEEP_RESET:
            open("/kept", "w").close()
            memory(str(time.ticks_ms()))
            machine.Timer(period=90, callback=lambda _: memory("1" * 20))
            machine.disable_irq()
            machine.deepsleep(100)
        print("woke", open("/kept").read() == "", time.ticks_ms() - int(memory()) >= 100)
        machine.deepsleep()
    """
    system = '[apps.a]\nsource = "."\nconsole = true'
    with Run(
        "run", write_files(tmp_path, {"main.py": code, "system.toml": system}), *kernel
    ) as run:
        run.console.expect("woke True True")
        run.type("\x03")
        run.console.expect("KeyboardInterrupt.*>>> ")
