"""machine.PWM. tests/boards/test_imx_pwm.py has what the i.MX's block makes of the settings."""

import pytest

from lionpy.testing.board import Board
from tests.support.devices import Bench
from tests.support.harness import PATIENCE_S, ROOT, lionpy, write_files

PIN, OTHER_PIN = 1, 11  # which every board that QEMU boots has an output on
INTRUDER = f"""
[apps.b]
source = "{ROOT}/tests/drivers/apps/pwm_intruder"
language = "c"
console = true
restart = "on-failure"
pwm = {{ pins = [{OTHER_PIN}] }}
"""


@pytest.fixture(scope="module")
def shared(boot):
    with boot('pwm = { pins = ["GPIO1_IO01"] }\ngpio = { pins = [5] }') as run:
        yield run


@pytest.fixture
def run(shared):
    shared.execute(f"from machine import PWM, Pin; pwm = PWM(Pin({PIN}))")
    shared.execute("pwm.init(freq=1000, duty_u16=0, invert=False)")
    return shared


def test_each_way_to_set_an_output(run):
    for code, shown, readings in (
        ("pwm.freq(500); pwm.duty_u16(65535 // 5)", "500 Hz 20%", (500, 13107, 400_000, 205)),
        ("pwm.freq(50)", "50 Hz 20%", (50, 13107, 4_000_000, 205)),
        ("pwm.duty_ns(1_500_000)", "50 Hz 7.5%", (50, 4915, 1_500_000, 77)),
        ("pwm.freq(100)", "100 Hz 15%", (100, 9830, 1_500_000, 153)),
        ("pwm.init(freq=5000, duty_ns=5000)", "5000 Hz 2.5%", (5000, 1638, 5000, 26)),
        ("pwm.duty(341)", "5000 Hz 33.333%", (5000, 21845, 66667, 341)),
        ("pwm.duty_u16(65536)", "5000 Hz 100%", (5000, 65535, 200_000, 1023)),
        ("PWM('GPIO1_IO01', 1, 0, invert=True)", "1 Hz 0% inverted", (1, 0, 0, 0)),
        ("pwm.deinit()", "off", (1, 0, 0, 0)),
        ("pwm.init()", "1 Hz 0% inverted", (1, 0, 0, 0)),
        (f"PWM({PIN}, freq=12_000_000, invert=0)", "12000000 Hz 0%", (12_000_000, 0, 0, 0)),
    ):
        found = run.execute(f"{code}; print(pwm.freq(), pwm.duty_u16(), pwm.duty_ns(), pwm.duty())")
        assert (run.get(f"pwm@{PIN}"), tuple(map(int, found.split()))) == (shown, readings), code
    assert run.value("repr(pwm)") == "PWM(1, freq=12000000, duty=0)"


def test_a_stopped_output_is_made_anew_without_its_old_duty(run):
    run.execute(f"pwm.init(freq=50, duty_u16=65535, invert=True); PWM({PIN})")
    assert run.get(f"pwm@{PIN}") == "50 Hz 100% inverted"
    run.execute(f"pwm.deinit(); PWM({PIN})")
    assert run.get(f"pwm@{PIN}") == "1000 Hz 0%"


def test_a_refusal_changes_nothing(run):
    run.execute("pwm.duty_ns(900_000)")
    for call, failure in {
        "pwm.freq, 0": "ValueError",
        "pwm.freq, 12_000_001": "ValueError",
        "pwm.freq, 2**32 + 1000": "ValueError",
        "pwm.freq, 2000": "ValueError",  # The pulse would not fit.
        "pwm.freq, 1.5": "TypeError",
        "pwm.duty_u16, -1": "ValueError",
        "pwm.duty_u16, 65537": "ValueError",
        "pwm.duty, 1025": "ValueError",
        "pwm.duty_ns, 1_000_001": "ValueError",
        "pwm.duty_ns, 2**62 - 1": "ValueError",
        "pwm.init, freq=10, duty_u16=1, duty_ns=1": "ValueError",
        "PWM, 'LED0'": "ValueError",
        "PWM, None": "TypeError",
        "PWM, Pin(5)": "EPERM",
        f"PWM, {OTHER_PIN}": "EPERM",
    }.items():
        assert run.value(f"failure_of({call})") == failure, call
    assert lionpy("get", "--pid", run.process.pid, "pwm@GPIO1_IO01").stdout == b"1000 Hz 90%\n"
    assert "no PWM output on" in lionpy("get", "--pid", run.process.pid, "pwm@200").stderr


def test_an_output_outlasts_its_driver_but_not_its_program(run):
    run.execute("pwm.init(freq=50, duty_ns=2_000_000); system.restart(DRIVER)")
    assert (run.value("restarts()"), run.get(f"pwm@{PIN}")) == (1, "50 Hz 10%")
    run.execute("pwm.duty_ns(1_000_000)")
    assert run.get(f"pwm@{PIN}") == "50 Hz 5%"
    assert run.fresh().get(f"pwm@{PIN}") == "off"
    assert run.value(f"repr(machine.PWM({PIN}))") == "PWM(1, freq=1000, duty_u16=0)"


@pytest.mark.long
def test_an_app_in_c_reaches_only_its_own_pin_and_its_restart_stops_that(for_python, tmp_path):
    neighbour = f'[apps.a]\nsource = "."\nconsole = true\npwm = {{ pins = [{PIN}] }}\n'
    main = f"import machine; machine.PWM({PIN}, freq=50, duty_ns=2_000_000); print('running')"
    files = {"system.toml": INTRUDER + neighbour, "main.py": main}
    with Bench("run", write_files(tmp_path, files), *for_python) as run:
        run.console.find("running")
        run.type("x")
        run.console.expect("others 0, malformed 0, own 250")
        assert (run.get(f"pwm@{PIN}"), run.get(f"pwm@{OTHER_PIN}")) == ("50 Hz 10%", "250 Hz 25%")
        run.type("x")
        run.console.expect("started")
        assert (run.get(f"pwm@{PIN}"), run.get(f"pwm@{OTHER_PIN}")) == ("50 Hz 10%", "off")


@pytest.mark.long
def test_a_picos_script_runs_and_a_users_test_reads_it(for_python, driver, tmp_path):
    code = "from machine import *\nled = PWM(Pin(11))\nled.freq(440)\nled.duty_u16(16384)\n"
    script = write_files(tmp_path, {"fade.py": code + "print('on')\ninput()"}) / "fade.py"
    options = [] if driver.device.driver == "stand_in" else ["--pwm", "GPIO1_IO11"]
    with Board(script, *for_python, *options, timeout=PATIENCE_S) as board:
        board.expect("on")
        assert board.pwm(11) == (440, pytest.approx(0.25, abs=1e-4), False)
