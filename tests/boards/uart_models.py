"""A serial port's driver between a model of its chip and of the line, and a stand-in for its app.

Unlike QEMU's, these chips take time over each character, have FIFOs that overflow, and have RTS
and CTS. Their registers are as Linux's drivers/tty/serial/imx.c and the 16550's data sheet say.
"""

import math
from collections import defaultdict, deque

from lionpy.headers import Header
from tests.support.modelled import Modelled

PROTOCOL = Header("lib/uart.h")
STATUS, REQUESTS = (PROTOCOL.structure(f"struct uart_{name}") for name in ("status", "requests"))
RING_BYTES = PROTOCOL.number("UART_RING_BYTES")
OPEN, CLOSE, SEND_BREAK = PROTOCOL.enum("uart_call_t").values()
CTS, RTS, INVERT_DIRECTION = 1, 2, 4
GPIO_WRITE = Header("lib/gpio.h").number("GPIO_WRITE")
BAD_PARITY, NO_STOP_BIT, BREAK = "parity", "framing", "breaks"


class Port(Modelled):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.registers = defaultdict(int)
        self.input, self.output = deque(), deque()  # the FIFOs
        self.has_overrun, self.cts_is_low, self.peer_obeys_rts = False, True, False
        self.to_come, self.arrives_ns = deque(), None  # of (byte, fault), or of pauses in ns
        self.shifted_ns, self.line_ns = 0, 0
        self.sent = []  # (start, end, byte)
        self.changes = defaultdict(list)  # of "rts", "pin" and "break": (time, level)
        self.requests = {"output_tail": 0, "input_head": 0}

    # The line

    def note(self, name, level):
        if not self.changes[name] or self.changes[name][-1][1] != level:
            self.changes[name].append((self.now_ns, level))

    @property
    def character_ns(self):
        baud, bits, parity, stop_bits = self.format()
        return round((1 + bits + (parity != "N") + stop_bits) * 1e9 / baud)

    def _start_characters(self):
        if self.output and self.shifted_ns <= self.line_ns and self.may_send():
            self.shifted_ns = self.line_ns + self.character_ns
            self.sent.append((self.line_ns, self.shifted_ns, self.output.popleft()))
        if self.to_come and self.arrives_ns is None and not (self.peer_obeys_rts and self.rts()):
            is_pause = isinstance(self.to_come[0], int)
            self.arrives_ns = self.line_ns + (self.to_come[0] if is_pause else self.character_ns)

    def _next_event_ns(self):
        times = (self.shifted_ns, self.arrives_ns or 0, self.timeout_ns())
        return min((each for each in times if each > self.line_ns), default=math.inf)

    def _advance(self):
        self._start_characters()
        while (event_ns := self._next_event_ns()) <= self.now_ns:
            self.line_ns = event_ns
            if self.arrives_ns == event_ns:
                self.arrives_ns, arrival = None, self.to_come.popleft()
                if not isinstance(arrival, int):
                    self.has_overrun |= len(self.input) == self.FIFO_BYTES
                    self.input += [arrival][: self.FIFO_BYTES - len(self.input)]
                    self.touched_ns = event_ns
            self._start_characters()
        self.line_ns = self.now_ns

    @property
    def has_sent_all(self):
        return not self.output and self.shifted_ns <= self.now_ns

    def read(self, address, bits):
        self._advance()
        return self.read_register(address & 0xFF)

    def write(self, address, bits, value):
        self._advance()
        self.write_register(address & 0xFF, value)
        assert len(self.output) <= self.FIFO_BYTES, "a byte went to a full FIFO"
        self.note("rts", self.rts())

    def called(self, peer, label, word):
        if peer == "gpio_driver" and label == GPIO_WRITE:
            self.note("pin", bool(word >> 8))
        return super().called(peer, label, word)

    def run(self, duration_ns, *, is_stopped=False):
        """Let time pass. Return how often the driver woke."""
        end_ns, wakings = self.now_ns + duration_ns, 0
        while self.now_ns < end_ns and not is_stopped:
            self._advance()
            if self.interrupts():
                self.signal(self.domain.config["device"]["irq"])
            elif self.alarm_ns and self.alarm_ns <= self.now_ns:
                self.sleep_to_alarm()
            else:
                self.now_ns = min(self._next_event_ns(), self.alarm_ns or math.inf, end_ns)
                continue
            wakings += 1
        self.now_ns = max(self.now_ns, end_ns)
        self._advance()
        return wakings

    def peer_sends(self, data, fault=None):
        self._advance()
        self.to_come += [(byte, fault) for byte in data]

    # The app

    @property
    def status(self):
        return STATUS.unpack(bytes(self.memory["uart1.status"]))

    def publish(self):
        self.memory["uart1.requests"][: REQUESTS.size] = REQUESTS.pack(self.requests)

    def ask(self, call):
        self.publish()
        return self.call(self.channel_to("a"), call, 0)[0]

    def open(self, baud=9600, **settings):
        usual = {"baud": baud, "bits": 8, "stop_bits": 1, "input_bytes": 4096}
        self.requests["line"] = usual | settings
        return self.ask(OPEN)

    def app_writes(self, data):
        for byte in data:
            self.memory["uart1.output"][self.requests["output_tail"] % RING_BYTES] = byte
            self.requests["output_tail"] = (self.requests["output_tail"] + 1) % 2**32
        self.publish()
        self.signal(self.channel_to("a"))

    def app_reads(self, most=RING_BYTES):
        """With a bar after each byte that ends a frame."""
        ring, head, data = self.memory["uart1.input"], self.requests["input_head"], b""
        count = min((self.status["input_tail"] - head) % 2**32, most)
        for place in (index % RING_BYTES for index in range(head, head + count)):
            data += bytes([ring[place]]) + b"|" * (ring[RING_BYTES + place // 8] >> place % 8 & 1)
        self.requests["input_head"] = (head + count) % 2**32
        self.publish()
        if self.status["is_throttled"]:
            self.signal(self.channel_to("a"))
        return data

    @property
    def sent_bytes(self):
        return bytes(byte for _, _, byte in self.sent)


class Imx(Port):
    BOARD, FIFO_BYTES = "imx8mp_evk", 32
    UCR1, UCR2, UCR3, UCR4, UFCR, USR2, UBIR, UBMR = 0x80, 0x84, 0x88, 0x8C, 0x90, 0x98, 0xA4, 0xA8
    FAULTS = {None: 0, BAD_PARITY: 0x4400, NO_STOP_BIT: 0x5000, BREAK: 0x5800}  # noqa: RUF012

    def bit(self, register, number):
        return bool(self.registers[register] >> number & 1)

    def format(self):
        baud = 24e6 / 16 * (self.registers[self.UBIR] + 1) / (self.registers[self.UBMR] + 1)
        parity = "N" if not self.bit(self.UCR2, 8) else "EO"[self.bit(self.UCR2, 7)]
        return baud, 7 + self.bit(self.UCR2, 5), parity, 1 + self.bit(self.UCR2, 6)

    def rts(self):
        if self.bit(self.UCR2, 13):
            return len(self.input) >= self.registers[self.UCR4] >> 10
        return not self.bit(self.UCR2, 12)

    def may_send(self):
        return self.bit(self.UCR2, 2) and (self.cts_is_low or self.bit(self.UCR2, 14))

    def timeout_ns(self):
        return 0

    def interrupts(self):
        levels = self.registers[self.UFCR]
        return (
            (self.bit(self.UCR1, 9) and len(self.input) >= levels & 0x3F)
            or (self.bit(self.UCR1, 13) and len(self.output) < levels >> 10)
            or (self.bit(self.UCR4, 3) and self.has_sent_all)
        )

    def read_register(self, offset):
        if offset == 0 and self.input:
            byte, fault = self.input.popleft()
            return 0x8000 | self.FAULTS[fault] | byte
        return {
            self.UCR2: self.registers[self.UCR2] | 1,
            self.USR2: (not self.output) << 14 | self.has_sent_all << 3 | self.has_overrun << 1,
            0xB4: (not self.output) << 6 | (len(self.output) == self.FIFO_BYTES) << 4,
        }.get(offset, 0)

    def write_register(self, offset, value):
        assert value <= 0xFFFF
        self.registers[offset] = value
        if offset == 0x40:
            self.output.append(value)
        elif offset == self.USR2 and value & 2:
            self.has_overrun = False
        elif offset == self.UCR2 and not value & 1:
            self.input, self.output = deque(), deque()
        self.note("break", self.bit(self.UCR1, 4))


class Ns16550(Port):
    BOARD, FIFO_BYTES = "qemu_virt_aarch64", 16
    IER, FCR, LCR, MCR, LSR, MSR = range(1, 7)
    FAULTS = {None: 0, BAD_PARITY: 0x04, NO_STOP_BIT: 0x08, BREAK: 0x18}  # noqa: RUF012
    touched_ns, cts_when_read = 0, True

    def format(self):
        line, divisor = self.registers[self.LCR], self.registers["DL1"] << 8 | self.registers["DL0"]
        parity = "N" if not line & 8 else "OE"[line >> 4 & 1]
        return 12e6 / divisor, 5 + (line & 3), parity, 1 + (line >> 2 & 1)

    def rts(self):
        return not self.registers[self.MCR] & 2

    def may_send(self):
        return True

    def timeout_ns(self):
        return self.touched_ns + 4 * self.character_ns if self.input else 0

    def _errors(self):
        return self.has_overrun << 1 | (self.FAULTS[self.input[0][1]] if self.input else 0)

    def interrupts(self):
        level = (1, 4, 8, 14)[self.registers[self.FCR] >> 6]
        has_input = len(self.input) >= level or 0 < self.timeout_ns() <= self.now_ns
        causes = (has_input, not self.output, self._errors(), self.cts_when_read != self.cts_is_low)
        return any(on and self.registers[self.IER] >> bit & 1 for bit, on in enumerate(causes))

    def read_register(self, offset):
        if offset == self.MSR:
            self.cts_when_read = self.cts_is_low
            return self.cts_is_low << 4
        if offset == self.LSR:
            errors, self.has_overrun = self._errors(), False
            if self.input:
                self.input[0] = self.input[0][0], None
            return bool(self.input) | errors | (not self.output) << 5 | self.has_sent_all << 6
        self.touched_ns = self.now_ns
        return self.input.popleft()[0]

    def write_register(self, offset, value):
        if offset < 2 and self.registers[self.LCR] & 0x80:
            self.registers[f"DL{offset}"] = value
            return
        self.registers[offset] = value
        if offset == 0:
            self.output.append(value)
        elif offset == self.FCR and value & 6:
            self.input, self.output = deque(), deque()
        self.note("break", bool(self.registers[self.LCR] & 0x40))
