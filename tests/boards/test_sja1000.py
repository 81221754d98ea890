"""What a real SJA1000 does and QEMU's does not: take time, lose arbitrations and count errors.

The model follows our reading of the chip's PeliCAN mode, and has not been compared with a chip.
"""

import itertools

import pytest

from tests.support.can import EXTENDED, FAILED, SENT, WITHDRAWN, fields_of, frame_in, region_as
from tests.support.modelled import Modelled
from tests.support.wired import Memory, graph_of

SYSTEM = '[apps.a]\nsource = "."\nconsole = true\ncan = { send = ["all"] }'
MODE, COMMAND, STATUS, CAUSES, ENABLED, CAPTURE, REC, TEC, BUFFER = 0, 1, 2, 3, 4, 11, 14, 15, 16
SET_IN_RESET = (6, 7, 8, 13, REC, TEC)
RECEIVED, TRANSMITTED, WARNING, OVERRUN, PASSIVE, LOST = 1, 2, 4, 8, 0x20, 0x40
ACTIVE_STATE, WARNING_STATE, PASSIVE_STATE, OFF_STATE = range(1, 5)
NORMAL, LOOPBACK, SILENT, OFF = 0, 2, 3, 4
FRAME, BYTES = (0x123, b"ab"), [2, 0x24, 0x60, *b"ab"]
LONG_FRAME, LONG_BYTES = (EXTENDED | 0x1234_5678, b"c"), [0x81, 0x91, 0xA2, 0xB3, 0xC0, *b"c"]


class KilledError(Exception):
    pass


class Chip(Modelled):
    def power_up(self):
        self.orders = region_as(self.memory, "can1_driver", "orders")
        self.report = region_as(self.memory, "can1_driver", "report")
        self.base = self._physical(self.domain.config["pci"]["bars"][1])
        self.registers, self.buffer = [1] + [0] * 31, [0] * 13
        self.fifo, self.wire, self.causes, self.accesses_left = [], [], 0, None
        self.is_pending = self.is_on_wire = self.is_aborted = self.was_sent = False
        self.is_off = self.has_overrun = self.has_captured = False
        self.start()
        self.configure(NORMAL)

    def _count_access(self):
        if self.accesses_left is not None:
            self.accesses_left -= 1
            if self.accesses_left < 0:
                self.accesses_left = None
                raise KilledError

    def read(self, address, bits):
        self._count_access()
        offset = address - self.base
        if offset == STATUS:
            flags = (self.fifo, self.has_overrun, not self.is_pending, self.was_sent)
            return sum(bool(flag) << bit for bit, flag in enumerate(flags)) | self.is_off << 7
        if offset == CAUSES:
            causes, self.causes = self.causes, 0
            return causes
        self.has_captured &= offset != CAPTURE
        if BUFFER <= offset < BUFFER + 13:
            return self.fifo[0][offset - BUFFER]
        return self.registers[offset] if 0 <= offset < 32 else 0

    def write(self, address, bits, value):
        self._count_access()
        offset, is_reset = address - self.base, self.registers[MODE] & 1
        assert is_reset or offset not in SET_IN_RESET, "the chip would ignore this"
        if offset == COMMAND:
            self._obey(value)
        elif BUFFER <= offset < BUFFER + 13 and not is_reset:
            assert not self.is_pending, "the buffer is locked"
            self.buffer[offset - BUFFER] = value
        elif 0 <= offset < 32:
            self.registers[offset] = value
            self.is_off &= offset != TEC
            if offset == MODE and value & 1:
                self.fifo, self.is_pending = [], False
        self._count_access()

    def _obey(self, command):
        if command & 1:
            self.is_pending, self.was_sent, self.is_aborted = True, False, False
        if command & 2 and self.is_pending:
            self.is_aborted, self.is_pending = True, self.is_on_wire
        if command & 4:
            del self.fifo[:1]
        self.has_overrun &= not command & 8

    def interrupt(self, causes):
        if causes & self.registers[ENABLED]:
            self.causes |= causes & self.registers[ENABLED]
            self.signal(self.domain.config["device"]["irq"])

    def order(self, **orders):
        for name, value in orders.items():
            setattr(self.orders, name, value)
        self.signal(self.channel_to("can1_virt"))

    def configure(self, mode, timing=(1, 1, 11, 4)):
        word = int.from_bytes(bytes(timing), "little")
        self.order(mode=mode, timing=word, starts=self.orders.starts + 1)

    def give(self, frame):
        self.order(frame=fields_of(*frame), number=self.orders.number + 1)

    def end_frame(self):
        self.wire.append(self.buffer[: (5 if self.buffer[0] & 0x80 else 3) + self.buffer[0] % 16])
        self.is_pending, self.is_on_wire, self.was_sent = False, False, True
        self.interrupt(TRANSMITTED)

    def lose_arbitration(self):
        causes, self.has_captured = 0 if self.has_captured else LOST, True
        self.is_on_wire, self.is_pending = False, not self.is_aborted
        self.interrupt(causes | (TRANSMITTED if self.is_aborted else 0))

    @property
    def outcome(self):
        return self.report.outcome if self.report.finished == self.orders.number else None

    def take_frames(self):
        places, self.orders.head = range(self.orders.head, self.report.tail), self.report.tail
        return [frame_in(self.report.ring[place % 256]) for place in places]


@pytest.fixture
def chip(tmp_path, compile_c):
    with Chip(Memory(graph_of(tmp_path, SYSTEM)), "can1_driver", compile_c) as chip:
        chip.power_up()
        yield chip


def test_the_chip_gets_the_timing_and_the_mode(chip):
    for mode, bits in ((SILENT, 2), (LOOPBACK, 4), (OFF, 1), (NORMAL, 0)):
        chip.configure(mode, timing=(4, 2, 13, 2))
        assert (chip.registers[MODE], chip.registers[6:8]) == (bits, [0x43, 0x1C])


def test_a_frame_finishes_only_when_it_has_left(chip):
    for frame in (FRAME, LONG_FRAME):
        chip.give(frame)
        chip.lose_arbitration()
        chip.start()
        assert chip.outcome is None
        chip.end_frame()
        assert chip.outcome == SENT
    assert chip.wire == [BYTES, LONG_BYTES]


@pytest.mark.parametrize(("end", "outcome"), [("end_frame", SENT), ("lose_arbitration", WITHDRAWN)])
def test_a_frame_is_withdrawn_unless_it_is_on_the_wire(chip, end, outcome):
    chip.give(FRAME)
    chip.order(withdraw=chip.orders.number)
    assert chip.outcome == WITHDRAWN
    chip.give(FRAME)
    chip.is_on_wire = True
    chip.order(withdraw=chip.orders.number)
    assert chip.outcome is None
    getattr(chip, end)()
    assert chip.outcome == outcome


def test_a_frame_gives_way_each_time_that_it_loses(chip):
    for _ in range(3):
        chip.give(FRAME)
        chip.order(give_way=chip.orders.number)
        assert chip.outcome is None
        chip.lose_arbitration()
        assert chip.outcome == WITHDRAWN


def test_errors_lead_to_bus_off_which_lasts_until_a_fresh_start(chip):
    errors = chip.report.errors
    chip.give(FRAME)
    for count, cause, state in ((96, WARNING, WARNING_STATE), (128, PASSIVE, PASSIVE_STATE)):
        chip.registers[TEC] = count
        chip.interrupt(cause)
        assert (errors.state, errors.transmit, chip.outcome) == (state, count, None)
    chip.registers[MODE], chip.registers[TEC], chip.is_off, chip.is_pending = 1, 127, True, False
    chip.interrupt(WARNING)
    chip.start()
    assert (errors.state, list(errors.entered), chip.outcome) == (OFF_STATE, [1, 1, 1], FAILED)
    chip.give(FRAME)
    assert (chip.outcome, chip.registers[MODE]) == (WITHDRAWN, 1)
    chip.configure(NORMAL)
    chip.give(FRAME)
    chip.end_frame()
    assert (errors.state, errors.transmit, chip.outcome) == (ACTIVE_STATE, 0, SENT)


def test_an_overrun_is_counted_and_a_length_above_8_means_8(chip):
    chip.fifo, chip.has_overrun = [LONG_BYTES, [15, 0, 0x20, *b"12345678"]], True
    chip.interrupt(RECEIVED | OVERRUN)
    assert (chip.take_frames(), chip.report.overruns) == ([LONG_FRAME, (1, b"12345678")], 1)


def test_a_kill_at_any_register_repeats_no_frame_and_hides_no_loss(chip):
    for accesses in itertools.count():
        chip.fifo, chip.wire, chip.accesses_left = [BYTES, LONG_BYTES], [], accesses
        try:
            chip.give(FRAME)
            break
        except KilledError:
            chip.start()
        if chip.is_pending:
            chip.end_frame()
        assert (chip.outcome, chip.wire) in ((SENT, [BYTES]), (FAILED, []))
        assert chip.take_frames() == [FRAME, LONG_FRAME]
    assert accesses > 25
