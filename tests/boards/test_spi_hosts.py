"""The SPI drivers against models of what QEMU lacks: time, modes and selects."""

import pytest

from tests.support.modelled import MS, Modelled
from tests.support.spi_mailbox import (
    CONTINUES,
    CUT_SHORT,
    FRAME_LOST,
    KEEP,
    NO_SELECT,
    OK,
    READS,
    Mailbox,
)
from tests.support.wired import Memory, graph_of

SYSTEM = 'board = "{}"\n[apps.a]\nsource = "."\nconsole = true\nspi = {{ selects = [0] }}'
ROOT_HZ, FIFO_WORDS = 40_000_000, 64
RECEIVED, TO_SEND, CONTROL, CONFIG, INTERRUPTS, STATUS = 0, 4, 8, 0xC, 0x10, 0x18
ENABLED, EXCHANGING, STARTS_BY_ITSELF = 1, 4, 8
GPIO_WRITE = 2


class Ecspi(Modelled):
    """Its registers are those that Linux uses. Each chip answers a byte with its inverse."""

    def set_up(self):
        self.mailbox = Mailbox.from_buffer(self.memory["spi1_driver.mailbox"])
        self.pins = self.domain.config["select_pins"]
        self.low, self.frames, self.is_hung, self.interrupts = set(), [], False, 0
        self.reset()
        self.start()
        return self

    def reset(self):
        self.control = self.config = self.enabled_interrupts = self.settled_ns = 0
        self.to_send, self.received, self.in_ns, self.rest_ns = [], [], None, 0

    @property
    def hz(self):
        return ROOT_HZ / ((self.control >> 12 & 15) + 1) / 2 ** (self.control >> 8 & 15)

    @property
    def mode(self):
        assert self.config >> 4 & 1 == self.config >> 20 & 1, "the clock rests at the wrong level"
        return self.config & 1 | (self.config >> 4 & 1) << 1

    def shift_next(self, start_ns):
        """The word leaves the FIFO as it starts. Its answer is in half a clock before the end."""
        self.shifting = self.to_send.pop(0)
        self.in_ns, self.rest_ns = start_ns + 7.5e9 / self.hz, start_ns + 8e9 / self.hz

    def catch_up(self):
        while self.in_ns and self.in_ns <= self.now_ns and not self.is_hung:
            assert len(self.received) < FIFO_WORDS
            self.received.append(self.shifting ^ 0xFF)
            if self.low:
                self.frames[-1][2].append(self.shifting)
            self.in_ns = None
            if self.to_send and self.config & 1 << 8:
                self.shift_next(self.rest_ns)

    @property
    def is_exchanging(self):
        return self.in_ns is not None or self.now_ns < self.rest_ns

    @property
    def status(self):
        return (not self.to_send) | bool(self.received) << 3

    def read(self, address, bits):
        self.catch_up()
        if address & 0xFFF == RECEIVED:
            return self.received.pop(0)
        control = self.control | EXCHANGING * self.is_exchanging
        return {CONTROL: control, CONFIG: self.config, STATUS: self.status}[address & 0xFFF]

    def write(self, address, bits, value):
        self.catch_up()
        offset = address & 0xFFF
        if offset == CONTROL and not value & ENABLED:
            self.reset()
        elif offset == CONTROL:
            assert value >> 20 == 7 and value & 0x10 and not value & STARTS_BY_ITSELF
            self.control = value & ~EXCHANGING
            if value & EXCHANGING:
                self.shift_next(self.now_ns)
        elif offset == INTERRUPTS:
            self.enabled_interrupts = value
        elif offset == CONFIG and self.control & ENABLED:
            assert not self.low or value == self.config, "the mode changed under a chip"
            self.config, self.settled_ns = value, self.now_ns + 1e9 / self.hz
        elif offset == TO_SEND:
            assert not self.is_exchanging, "ERR009165 may send this word twice"
            assert len(self.to_send) < FIFO_WORDS
            self.to_send.append(value)

    def called(self, peer, label, word):
        if peer == "gpio_driver" and label == GPIO_WRITE:
            select = self.pins.index(word & 0xFF)
            if word >> 8:
                assert not self.is_exchanging or self.is_hung, "a select rose during a byte"
                self.low.discard(select)
            else:
                assert not self.low and self.now_ns >= self.settled_ns
                self.low.add(select)
                self.frames.append((select, self.mode, bytearray()))
        return super().called(peer, label, word)

    def ask(self, data, **request):
        self.mailbox.post(data, **request)
        self.signal(self.channel_to("spi1_virt"))
        while self.mailbox.is_pending:
            self.catch_up()
            if self.status & self.enabled_interrupts:
                self.interrupts += 1
                self.signal(self.domain.config["device"]["irq"])
            elif self.in_ns and not self.is_hung and self.in_ns < self.alarm_ns:
                self.now_ns = int(self.in_ns) + 1
            else:
                self.sleep_to_alarm()
        return self.mailbox.error


@pytest.fixture
def host(tmp_path, compile_c, request):
    graph = graph_of(tmp_path, SYSTEM.format(getattr(request, "param", "imx8mp_evk")))
    with Ecspi(Memory(graph), "spi1_driver", compile_c) as host:
        yield host.set_up()


@pytest.mark.parametrize("host", ["imx8mp_evk", "maaxboard"], indirect=True)
def test_a_frame_spans_fifos_and_requests(host):
    data = bytes(range(130))
    assert host.ask(data, hz=50_000, keep=True) == OK
    assert host.mailbox.contents == bytes(byte ^ 0xFF for byte in data)
    assert host.interrupts <= 2 * 3  # for each of three FIFOs
    assert host.ask(b"end", flags=CONTINUES) == OK
    assert (host.frames, host.low) == ([(0, 0, data + b"end")], set())


def test_each_frame_has_its_own_select_and_mode(host):
    for mode in range(4):
        assert host.ask(b"ab", hz=10_000, flags=mode, select=mode % 2, keep=True) == OK
    assert host.ask(b"cd", select=NO_SELECT) == OK
    assert host.frames == [(mode % 2, mode, b"ab") for mode in range(4)]


def test_the_clock_is_the_fastest_that_is_not_too_fast(host):
    rates = {ROOT_HZ / divisor / 2**halvings for divisor in range(1, 17) for halvings in range(16)}
    for hz in (1000, 9600, 400_000, 10**6, 2_499_999, 2_500_000, 20_000_000, 39_999_999, 2**32 - 1):
        assert host.ask(b"a", hz=hz) == OK
        assert host.hz == max(rate for rate in rates if rate <= hz), hz


def test_a_frame_ends_when_it_is_no_longer_kept_or_the_driver_restarts(host):
    host.ask(b"", keep=True)
    assert host.low == {0}
    host.mailbox.posted &= ~KEEP
    host.signal(host.channel_to("spi1_virt"))
    assert not host.low
    host.ask(b"a", keep=True)
    host.start()
    assert (host.ask(b"b", flags=CONTINUES), host.low) == (FRAME_LOST, set())


def test_a_hung_controller_is_given_up_on_and_reset(host):
    host.is_hung = True
    assert host.ask(b"abc", keep=True) == CUT_SHORT
    assert not host.low and host.now_ns < 200 * MS
    host.in_ns = None  # What is left in its FIFO must not reach the next chip.
    host.is_hung = False
    assert (host.ask(b"\x0f", flags=READS), host.mailbox.contents) == (OK, b"\xf0")


def test_the_stand_in_flash_is_deaf_while_it_is_busy(tmp_path, compile_c):
    """This needs the model's clock too: the data sheet gives a sector 45 ms."""
    system = '[apps.a]\nsource = "."\nconsole = true\n'
    system += 'spi = { selects = [0], emulate = ["w25q16@0"] }'
    with Modelled(Memory(graph_of(tmp_path, system)), "spi1_driver", compile_c) as driver:
        mailbox = Mailbox.from_buffer(driver.memory["spi1_driver.mailbox"])
        driver.start()

        def ask(data):
            mailbox.post(data)
            driver.signal(driver.channel_to("spi1_virt"))
            return mailbox.contents[-1]

        ask(b"\6"), ask(b"\x20\0\0\0")
        driver.now_ns += 44 * MS
        assert [ask(b"\5?"), ask(b"\x9f?")] == [3, 0xFF]
        ask(b"\6")
        driver.now_ns += MS
        assert [ask(b"\5?"), ask(b"\x9f?")] == [0, 0xEF]
