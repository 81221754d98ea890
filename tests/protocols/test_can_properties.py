"""The CAN virtualiser among two honest clients, a hostile one and a driver."""

import pytest

from tests.isolation.test_steps import Bench
from tests.support.can import (
    EXTENDED,
    HEADER,
    REMOTE,
    SENT,
    WITHDRAWN,
    fields_of,
    frame_in,
    region_as,
)
from tests.support.modelled import Modelled
from tests.support.seeds import seeded
from tests.support.tiers import rounds
from tests.support.wired import Memory, graph_of

SYSTEM = """
    [apps.a]
    source = "."
    console = true
    can = { send = ["100-102"], receive = ["all"] }
    [apps.b]
    source = "."
    console = true
    can = { send = ["200/7FE", "00000100", "1FFFFFFF"], receive = ["101-300"] }
    [apps.hostile]
    source = "."
    console = true
    can = { send = [0x300], receive = [0x102, "extended"] }
"""
SENDS = {
    "a": [0x100, 0x101, 0x102],
    "b": [0x200, 0x201, EXTENDED | 0x100, EXTENDED | 0x1FFF_FFFF],
    "hostile": [0x300],
}
ALL = [0, 0x103, 0x202, 0x301, *(each for own in SENDS.values() for each in own)]
HEARS = {
    "a": ALL,
    "b": [each for each in ALL if 0x101 <= each <= 0x300],
    "hostile": [0x102, EXTENDED | 0x100, EXTENDED | 0x1FFF_FFFF],
}
HONEST = "ab"
OPEN, SET_FILTERS = HEADER.number("CAN_OPEN"), HEADER.number("CAN_SET_FILTERS")
USUAL = {"bitrate": 500_000, "mode": 0, "sample_point": 75, "sjw": 1, "tseg1": 0, "tseg2": 0}


def on_the_wire(identifier):
    """The bits that decide an arbitration, in ISO 11898's order. A 0 wins."""
    bits = f"{identifier & ~EXTENDED:029b}"
    return f"{bits[:11]}11{bits[11:]}" if identifier & EXTENDED else f"{bits[18:]}00"


class Bus(Modelled):
    def set_up(self, generator):
        self.random, self.sent, self.given = generator, 0, None
        self.orders = region_as(self.memory, "can1_driver", "orders")
        self.report = region_as(self.memory, "can1_driver", "report")
        self.requests = {name: region_as(self.memory, f"{name}.can1", "requests") for name in SENDS}
        self.news = {name: region_as(self.memory, f"{name}.can1", "news") for name in SENDS}
        self.waiting = {name: {} for name in HONEST}  # by slot, the oldest first
        self.unread = {name: [] for name in HONEST}
        self.passed_over = dict.fromkeys(HONEST, 0)
        self.orders.number = self.report.finished = 2**32 - 10
        self.orders.head = self.report.tail = 2**32 - 10
        for name in SENDS:
            self.requests[name].last_order = self.news[name].tail = 2**32 - 10
            self.requests[name].head = 2**32 - 10
        self.start()
        for name in SENDS:
            self.join(name)
        self.drive()
        self.first_start = self.orders.starts

    def join(self, name):
        self.requests[name].settings, self.requests[name].filters[0] = USUAL, [0, 0, 0]
        assert self.call(self.channel_to(name), OPEN, 0)[0] == 0
        assert self.call(self.channel_to(name), SET_FILTERS, 1)[0] == 0

    def fill(self, name, slot, identifier, data):
        requests = self.requests[name]
        requests.last_order = requests.slots[slot].order = (requests.last_order + 1) % 2**32
        requests.slots[slot].frame = fields_of(identifier, data)
        requests.slots[slot].count = (requests.slots[slot].count + 1) % 2**32

    def send(self, name):
        if free := [slot for slot in range(16) if slot not in self.waiting[name]]:
            slot = self.random.choice(free)
            frame = self.random.choice(SENDS[name]), self.random.randbytes(8)
            self.waiting[name][slot] = frame
            self.fill(name, slot, *frame)
            self.signal(self.channel_to(name))

    def _serve(self, *numbers):
        """Looks at each frame at the moment when the driver is given it."""
        answer = super()._serve(*numbers)
        if self.given is None and self.orders.number != self.report.finished:
            self.given = identifier, _ = frame_in(self.orders.frame)
            [self.sender] = [name for name in SENDS if identifier & ~REMOTE in SENDS[name]]
            assert self.orders.frame.length <= 8
            if self.sender in HONEST:
                frames = self.waiting[self.sender].values()
                assert self.given == min(frames, key=lambda frame: on_the_wire(frame[0]))
            for name in HONEST:
                is_waiting = self.waiting[name] and name != self.sender
                self.passed_over[name] = self.passed_over[name] + 1 if is_waiting else 0
                assert self.passed_over[name] < len(SENDS), f"{name} missed its turn"
        return answer

    def expect(self, frame, sender=None):
        for name in HONEST:
            if name != sender and frame[0] & ~REMOTE in HEARS[name]:
                self.unread[name].append(frame)

    def drive(self):
        orders, report = self.orders, self.report
        report.starts, report.answered = orders.starts, orders.asked
        if frame := self.given:
            is_taken_back = orders.number in (orders.withdraw, orders.give_way)
            report.outcome = WITHDRAWN if is_taken_back and self.random.random() < 0.5 else SENT
            report.finished, self.given = orders.number, None
            if report.outcome == SENT:
                self.expect(frame, self.sender)
            if report.outcome == SENT and self.sender in HONEST:
                waiting = self.waiting[self.sender]
                del waiting[next(slot for slot in waiting if waiting[slot] == frame)]
                self.sent += 1
        self.signal(self.channel_to("can1_driver"))

    def put_in_ring(self, frame):
        self.report.ring[self.report.tail % 256] = fields_of(*frame)
        self.report.tail = (self.report.tail + 1) % 2**32

    def arrive(self):
        self.put_in_ring(frame := (self.random.choice(ALL), self.random.randbytes(3)))
        self.expect(frame)
        self.signal(self.channel_to("can1_driver"))

    def read_all(self):
        for name in HONEST:
            requests, news = self.requests[name], self.news[name]
            places = range(requests.head, requests.head + (news.tail - requests.head) % 2**32)
            assert [frame_in(news.ring[place % 256]) for place in places] == self.unread[name]
            requests.head, self.unread[name] = news.tail, []
            busy = {slot for slot in range(16) if requests.slots[slot].count != news.finished[slot]}
            assert busy == set(self.waiting[name]) and set(news.outcomes) == {SENT}

    def abuse(self):
        random, channel = self.random, self.channel_to("hostile")
        seen = {each.id for each in self.news["hostile"].ring}
        assert seen <= {0, *HEARS["hostile"]}, "it heard another identifier"
        for _ in range(4):
            identifier = random.choice((0x300, random.choice(ALL)))
            identifier |= random.choice((0, 0, 0, REMOTE, 1 << random.randrange(32)))
            self.fill("hostile", slot := random.randrange(16), identifier, bytes(8))
            self.requests["hostile"].slots[slot].frame.length = random.randrange(11)
        self.requests["hostile"].settings = USUAL | {"mode": random.randrange(6)}
        memory = self.memory["hostile.can1.requests"]
        memory[random.randrange(HEADER.structure("struct can_requests").size)] ^= 0xFF
        if random.random() < 0.3:
            self.call(channel, random.randrange(8), random.getrandbits(random.randrange(7)))
        elif random.random() < 0.3:
            self.join("hostile")
        self.signal(channel)
        assert self.orders.starts == self.first_start, "it changed the bus's settings"

    def restart(self):
        self.passed_over = dict.fromkeys(HONEST, 0)  # The turns begin afresh.
        self.start()


@pytest.fixture
def bus(tmp_path, compile_c):
    with Bus(Bench(graph_of(tmp_path, SYSTEM), compile_c), "can1_virt", compile_c) as bus:
        bus.set_up(seeded("can"))
        yield bus


def test_frames_are_private_and_in_order_and_nobody_starves(bus):
    actions = {
        bus.drive: 60,
        (lambda: bus.send("a")): 15,
        (lambda: bus.send("b")): 15,
        bus.arrive: 15,
        bus.abuse: 20,
        bus.read_all: 10,
        bus.restart: 1,
    }
    for action in bus.random.choices(list(actions), list(actions.values()), k=rounds(1500, 15000)):
        action()
    assert bus.sent > 100


def test_a_frame_gives_way_only_to_a_more_urgent_one_that_is_granted(bus):
    bus.waiting["b"][0] = 0x200, b""
    for name, identifier, gives_way in (
        ("b", 0x200, False),
        ("hostile", 0x300, False),
        ("hostile", 0, False),
        ("a", 0x100, True),
    ):
        bus.fill(name, 0, identifier, b"")
        bus.signal(bus.channel_to(name))
        assert (bus.orders.give_way == bus.orders.number) == gives_way


def test_only_some_apps_end_a_bus_off_or_silence_the_bus(tmp_path, compile_c):
    system = SYSTEM.replace("send = [0x300], ", "").replace('["all"]', '["all"], configure = true')
    with Bus(Memory(graph_of(tmp_path, system)), "can1_virt", compile_c) as bus:
        bus.set_up(seeded("can"))
        bus.report.errors.state = HEADER.number("CAN_BUS_OFF")
        for name, ends_it in (("hostile", False), ("b", True)):
            bus.call(bus.channel_to(name), HEADER.number("CAN_RESTART"), 0)
            bus.join(name)
            assert (bus.orders.starts != bus.first_start) == ends_it
        bus.report.errors.state = HEADER.number("CAN_ACTIVE")
        bus.requests["a"].settings = USUAL | {"mode": HEADER.number("CAN_MODE_SILENT")}
        bus.call(bus.channel_to("a"), OPEN, 0)
        bus.send("b")
        bus.drive()
        assert bus.given is None
        bus.call(bus.channel_to("a"), HEADER.number("CAN_CLOSE"), 0)
        bus.drive()
        assert [bus.given] == list(bus.waiting["b"].values())


def test_a_restart_after_any_instruction_changes_nothing(bus):
    bus.send("a")
    bus.fill("b", 0, 0x200, b"next")
    bus.report.finished, bus.report.outcome, bus.report.overruns = bus.orders.number, SENT, 2
    for identifier in (0x102, 0x301):
        bus.put_in_ring((identifier, b"data"))
    bus.memory.sweep("can1_virt")
    assert frame_in(bus.orders.frame) == (0x200, b"next")
    assert (bus.news["a"].tail - bus.requests["a"].head, bus.news["a"].lost) == (2, 2)
