"""The i.MX's PWM driver against a model of the block, of which QEMU has only a stub.

The model follows Linux's pwm-imx27.c, and NXP's description of the erratum ERR051198.
"""

import pytest

from lionpy.messages import UserError
from tests.support.harness import lionpy
from tests.support.modelled import MS, US, Modelled
from tests.support.seeds import seeded
from tests.support.tiers import rounds
from tests.support.wired import Memory, graph_of

CONTROL, STATUS, SAMPLE, PERIOD = 0x00, 0x04, 0x0C, 0x10
ENABLED, RESETTING, INVERTED, FIFO_DEPTH = 1, 8, 1 << 18, 4
SET, ATTACH, DEVICE_FAILED = 0, 0xA77, 3  # as in lib/pwm.h and lib/pd.h
BOARDS = {"imx8mp_evk": (11, 24_000_000), "maaxboard": (13, 25_000_000)}  # pwm2's pin and clock
APP = '[apps.a]\nsource = "."\nconsole = true\n'


class StoppedError(Exception):
    """The supervisor has stopped the driver."""


class Block(Modelled):
    """`pulses` has the width and the length of each finished period, in cycles of the clock."""

    def power_on(self, pin, clock_hz):
        self.pin, self.clock_hz, self.pulses, self.writes = pin, clock_hz, [], 0
        self.is_stuck, self.accesses_left, self.pad_changes = False, None, 0
        self._reset()
        self.start()

    def _reset(self):
        self.control, self.period, self.sample, self.fifo, self.reset_ns = 0, 0xFFFE, 0, [], 0

    @property
    def _divider(self):
        return (self.control >> 4 & 0xFFF) + 1

    @property
    def _ticks(self):
        return min(self.period, 0xFFFE) + 2

    def _count(self):
        return (self.now_ns * self.clock_hz // 10**9 - self._began) // self._divider

    def _begin_period(self, cycle):
        self._began = cycle
        self.sample = self._width = self.fifo.pop(0) if self.fifo else self.sample

    def _catch_up(self):
        while self.control & ENABLED and self._count() >= self._ticks:
            length = self._ticks * self._divider
            self.pulses.append((min(self._width * self._divider, length), length))
            self._begin_period(self._began + length)

    def _access(self):
        self._catch_up()
        if self.accesses_left == 0:
            self.accesses_left = None
            raise StoppedError
        self.accesses_left = self.accesses_left and self.accesses_left - 1

    def read(self, address, bits):
        self._access()
        is_resetting = self.is_stuck or self.now_ns < self.reset_ns
        return {CONTROL: self.control | RESETTING * is_resetting, STATUS: len(self.fifo)}[
            address & 0xFF
        ]

    def _take_sample(self, value):
        assert len(self.fifo) < FIFO_DEPTH, "a sample went to a full FIFO"
        if self.control & ENABLED and not self.fifo and self._count() < self._width:
            self._width = value if value > self._count() else self._ticks  # ERR051198
        self.fifo.append(value)

    def write(self, address, bits, value):
        self._access()
        self.writes += 1
        assert address >> 16 == 0x3067
        if address & 0xFF == CONTROL and value & RESETTING:
            self._reset()
            self.reset_ns = self.now_ns + 3 * US
            return
        assert self.now_ns >= self.reset_ns, "a write came during the reset"
        if address & 0xFF == CONTROL:
            assert not value & ENABLED or value >> 16 & 3 == 2, "it runs from another clock"
            self.control = value
            self._begin_period(self.now_ns * self.clock_hz // 10**9)
        elif address & 0xFF == PERIOD:
            self.period = value & 0xFFFF
        else:
            assert address & 0xFF == SAMPLE
            self._take_sample(value & 0xFFFF)

    def called(self, peer, label, word):
        self.pad_changes += peer == "soc_driver"
        return super().called(peer, label, word)

    def set(self, hz, duty, invert=False):
        word = self.pin | hz << 8 | round(duty * 10**9) << 33 | invert << 63
        return self.call(self.channel_to("a"), SET, word)

    def wait(self, delay_ns):
        end_ns = self.now_ns + delay_ns
        while self.alarm_ns and self.alarm_ns <= end_ns:
            self.sleep_to_alarm()
        self.now_ns = max(self.now_ns, end_ns)
        self._catch_up()

    def duties(self):
        return [round(width / length, 3) for width, length in self.pulses]


@pytest.fixture
def block(request, tmp_path, compile_c):
    board = getattr(request, "param", "imx8mp_evk")
    pin, clock_hz = BOARDS[board]
    text = f'board = "{board}"\n{APP}pwm = {{ pins = [{pin}] }}'
    with Block(Memory(graph_of(tmp_path, text)), "pwm2_driver", compile_c) as model:
        model.power_on(pin, clock_hz)
        yield model


@pytest.mark.parametrize("block", BOARDS, indirect=True)
def test_the_pulses_are_the_nearest_that_the_clock_allows(block):
    for hz in (1, 50, 366, 367, 381, 382, 1000, 25_000, 7_000_000, 12_000_000):
        for duty in (0, 0.075, 0.5, 1):
            label, reported_hz = block.set(hz, duty)
            block.wait(8 * 10**9 // hz)
            width, length = block.pulses[-1]
            step = block.clock_hz // hz // 65535 + 1
            assert abs(length - block.clock_hz / hz) <= step / 2
            assert abs(width - duty * length) <= step / 2
            assert (label, reported_hz) == (0, int(block.clock_hz / length + 0.5))
    block.set(50, 0.5, invert=True)
    assert block.control & INVERTED
    block.call(block.channel_to("a"), ATTACH, 0)
    assert not block.control & ENABLED


def test_no_change_of_duty_gives_a_pulse_that_was_not_asked_for(block):
    generator, asked = seeded("duties"), [0.2, 0.4, 0.6, 0.8]
    for _ in range(rounds(300, 3000)):
        block.set(1000, duty := generator.choice(asked))
        block.wait(generator.choice([0, 50 * US, generator.randrange(5 * MS)]))
    block.wait(5 * MS)
    assert (set(block.duties()), block.duties()[-1]) == (set(asked), duty)
    assert block.alarm_ns is None


def test_a_restart_leaves_a_running_block_alone(block):
    block.start()
    block.call(block.channel_to("a"), ATTACH, 0)
    assert (block.writes, block.pad_changes) == (0, 0)
    block.set(1000, 0.25)
    before = block.writes, block.pad_changes
    block.start()
    block.wait(10 * MS)
    assert ((block.writes, block.pad_changes), set(block.duties())) == (before, {0.25})


def test_a_duty_that_waits_for_the_fifo_outlasts_a_restart(block):
    for duty in (0.9, 0.8, 0.7, 0.6, 0.1):
        block.set(50, duty)
    block.alarm_ns = None
    block.start()
    block.wait(200 * MS)
    assert block.duties()[-1] == 0.1


@pytest.mark.parametrize("hz", [1000, 2000], ids=["duty", "frequency"])
def test_a_call_that_a_restart_interrupts_takes_effect_when_it_is_repeated(block, hz):
    for accesses in range(7):
        block.set(1000, 0.6)
        block.wait(5 * MS + 400 * US)
        block.accesses_left = accesses
        try:
            block.set(hz, 0.2)
        except StoppedError:
            block.start()
            block.set(hz, 0.2)
        block.accesses_left = None
        block.wait(5 * MS)
        assert block.pulses[-1] == (4_800_000 // hz, 24_000_000 // hz)
    assert set(block.duties()) == {0.6, 0.2}


def test_a_block_that_stays_in_reset_is_an_error_and_no_hang(block):
    block.is_stuck = True
    assert block.set(1000, 0.5)[0] == DEVICE_FAILED
    block.is_stuck = False
    assert block.set(1000, 0.5) == (0, 1000)


@pytest.mark.parametrize(
    ("grants", "message"),
    [
        ("pwm = { pins = [5] }", "no PWM on pin 5 .*\n.*\n.*GPIO1_IO01, GPIO1_IO11, GPIO3_IO19"),
        (f"pwm.pins = [1]\n{APP.replace('.a]', '.b]')}pwm.pins = [1]", "both claim pin 1"),
        (f"pwm.pins = [1]\n{APP.replace('.a]', '.b]')}gpio.pins = [1]", "both claim pin 1"),
    ],
)
def test_a_grant_is_refused_with_its_cause(tmp_path, grants, message):
    with pytest.raises(UserError, match=message):
        graph_of(tmp_path, f'board = "imx8mp_evk"\n{APP}{grants}')


def test_the_option_names_the_pins_that_have_an_output():
    refused = lionpy("repl", "--kernel", "hosted", "--board", "imx8mp_evk", "--pwm", "15")
    assert refused.returncode == 2 and "choose from: GPIO1_IO01, " in refused.stderr
