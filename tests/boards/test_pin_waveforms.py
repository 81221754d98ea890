"""The i.MX's GPIO driver against a counter that the test moves: QEMU's cannot be held to a time."""

import itertools
import struct

import pytest

from bench.pins import measure
from lionpy.headers import Header
from tests.support.modelled import ACCESS_NS, MS, US, Modelled
from tests.support.seeds import seeded
from tests.support.wired import Memory, graph_of

CALLS, WAVEFORM = Header("lib/gpio.h").enum("gpio_call_t", "GPIO_"), Header("lib/waveform.h")
LOW, HIGH, SAMPLE, UNTIL_LOW, UNTIL_HIGH = WAVEFORM.enum("waveform_action_t").values()
TOO_SOON, PAUSED, TIMED_OUT, LATE, HOLD_NS = (
    WAVEFORM.number(f"WAVEFORM_{name}")
    for name in ("TOO_SOON", "PAUSED", "TIMED_OUT", "LATE", "HOLD_MAX_NS")
)
NOT_GRANTED = Header("lib/gpio.h").number("GPIO_NOT_GRANTED")
BAD_REQUEST = Header("lib/pd.h").number("PD_BAD_REQUEST")
STEP = struct.Struct("<IHBB")
SYSTEM = """board = "imx8mp_evk"
apps.a = { source = ".", console = true, gpio = { pins = [5, 6] } }
apps.b = { source = ".", console = true, gpio = { pins = [7] } }
apps.c = { source = ".", console = true, gpio = { pins = [8], waveforms = false } }
"""
OUTPUT, INPUT, OUT = 5, 6, 1
OUTPUTS, INPUTS = 0x3020_0000, 0x3020_0008
SLACK_NS = 8 * ACCESS_NS


class Bank(Modelled):
    high, stall_at_edge = range(0), None  # when the input is high; where the driver is preempted

    def read(self, address, bits):
        return (self.now_ns in self.high) << INPUT if address == INPUTS else 0

    def write(self, address, bits, value):
        if address == OUTPUTS:
            self.edges.append((self.now_ns, value >> OUTPUT & 1))
            self.now_ns += 20 * US * (len(self.edges) == self.stall_at_edge)

    def play(self, app, *steps):
        """Each step is (ns, slack, action, pin). Returns the label, and how many were done."""
        self.edges = []
        self.steps = self.memory[f"{app}.gpio_waveform"]
        self.steps[: STEP.size * len(steps)] = b"".join(STEP.pack(*step) for step in steps)
        return self.call(self.channel_to(app), CALLS["play"], len(steps) << 32)


@pytest.fixture
def bank(tmp_path, compile_c):
    with Bank(Memory(graph_of(tmp_path, SYSTEM)), "gpio_driver", compile_c) as bank:
        bank.edges = []
        bank.start()
        bank.call(bank.channel_to("a"), CALLS["configure"], OUTPUT | OUT << 8)
        yield bank


def test_each_pulse_is_within_its_slack_or_is_reported(bank):
    random = seeded("pulses")
    for stall in (None, 1, 2, 5):
        waits = [random.randrange(30 * US) for _ in range(8)]
        steps = [(ns, SLACK_NS, (HIGH, LOW)[n % 2], OUTPUT) for n, ns in enumerate(waits)]
        bank.stall_at_edge, bank.now_ns = stall, bank.now_ns + 10 * MS
        assert bank.play("a", *steps) == ((LATE, stall - 1) if stall else (0, 8))
        assert [level for _, level in bank.edges] == ([1, 0] * 4)[: stall or 8]
        for ns, ((start, _), (end, _)) in zip(waits, itertools.pairwise(bank.edges), strict=False):
            assert ns <= end - start <= ns + SLACK_NS


def test_a_preemption_between_two_steps_is_reported_unless_the_second_may_be_late(bank):
    bank.stall_at_edge = 1
    for slack, outcome in ((SLACK_NS, (LATE, 1)), (0, (0, 2))):
        bank.now_ns += 10 * MS
        assert bank.play("a", (US, 0, LOW, OUTPUT), (0, slack, HIGH, OUTPUT)) == outcome


def test_a_pulse_is_measured(bank):
    bank.high = range(bank.now_ns + 50 * US, bank.now_ns + 120 * US)
    steps = [(100 * US, SLACK_NS, action, INPUT) for action in (UNTIL_HIGH, UNTIL_LOW, UNTIL_HIGH)]
    assert bank.play("a", *steps) == (TIMED_OUT, 2)
    assert abs(STEP.unpack_from(bank.steps, STEP.size)[0] - 70 * US) < SLACK_NS


def test_a_waveform_stops_at_a_neighbours_pin_and_an_app_can_be_denied_them_all(bank):
    assert bank.play("b", (0, 0, SAMPLE, 7), (0, 0, HIGH, OUTPUT)) == (NOT_GRANTED, 1)
    assert bank.edges == []
    assert bank.call(bank.channel_to("c"), CALLS["play"], 1 << 32) == (BAD_REQUEST, 0)
    assert bank.call(bank.channel_to("c"), CALLS["read"], 8) == (0, 0)


@pytest.mark.parametrize("action", [LOW, UNTIL_HIGH])
def test_a_client_holds_the_driver_briefly_and_then_rests_while_others_play(bank, action):
    began_ns = bank.now_ns
    first = (HOLD_NS * 9 // 10, 0, LOW, INPUT)
    assert bank.play("a", first, *[(HOLD_NS, 0, action, INPUT)] * 9)[0] == PAUSED
    ended_ns = bank.now_ns
    held_ns = ended_ns - began_ns
    assert held_ns < HOLD_NS + 20 * ACCESS_NS
    assert bank.play("b", (0, 0, SAMPLE, 7)) == (0, 1)
    for rest_ns, outcome in ((3 * held_ns - 40 * US, (TOO_SOON, 0)), (3 * held_ns, (0, 1))):
        bank.now_ns = ended_ns + rest_ns
        assert bank.play("a", (0, 0, LOW, OUTPUT)) == outcome


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_signals_are_on_time_beside_an_app_that_keeps_waking(kernel):
    """QEMU's clock counts instructions there, so the host's speed does not matter."""
    steps = """
show_late("strip", neopixel.NeoPixel(pin, 20).write, 40)
show_late("1-Wire", onewire.OneWire(pin).readbyte, 20)
"""
    figures = measure(steps, has_neighbour=True)
    assert (figures["strip"], figures["1-Wire"]) == ("0 of 40 late", "0 of 20 late")
