"""The SPI virtualiser among two honest clients, a hostile one and a driver, in a random order."""

from tests.support.harness import write_files
from tests.support.modelled import MS, Modelled
from tests.support.seeds import seeded
from tests.support.spi_mailbox import BUS_TAKEN, CONTINUES, KEEP, NO_SELECT, OK, READS, Mailbox
from tests.support.tiers import rounds
from tests.support.wired import Memory, graph_of

NAMES, HOSTILE, HOLD_MS = "abc", 2, 50
ATTACH = 0xA77  # as in lib/pd.h
SYSTEM = "".join(
    f'[apps.{name}]\nsource = "."\nspi = {{ selects = [{select}], hold_ms = {HOLD_MS} }}\n'
    for select, name in enumerate(NAMES)
)


class Bus(Modelled):
    """Every byte that a client sends is its select's number, and the chip adds 100 to it."""

    def set_up(self, generator):
        self.random, self.low, self.open, self.finished = generator, None, set(), 0
        self.driver = Mailbox.from_buffer(self.memory["spi1_driver.mailbox"])
        self.clients = [
            Mailbox.from_buffer(self.memory[f"{name}.spi1.{select}.mailbox"])
            for select, name in enumerate(NAMES)
        ]
        for mailbox in (self.driver, *self.clients):
            mailbox.posted = mailbox.answered = 2**32 - 10
        self.asked, self.opened_ns = set(), {}
        self.start()

    def drive(self):
        driver = self.driver
        if driver.is_pending:
            assert driver.hz >= 1000 and driver.bytes * 8 <= driver.hz / 10
            sender = HOSTILE if driver.select == NO_SELECT else driver.select
            assert set(driver.contents) <= {sender, sender + 100}, (
                "a chip got another client's data"
            )
            assert not driver.flags & CONTINUES or sender == self.low, "a frame was not whole"
            self.low = sender
            driver.answer(bytes([sender + 100]) * driver.bytes)
        self.low = self.low if driver.posted & KEEP else None
        self.signal(self.channel_to("spi1_driver"))

    def take_answer(self, select):
        mailbox = self.clients[select]
        self.asked.remove(select)
        if mailbox.error == BUS_TAKEN:
            assert self.now_ns - self.opened_ns[select] >= HOLD_MS * MS, "a frame was cut early"
            mailbox.posted &= ~KEEP
        else:
            assert (mailbox.error, set(mailbox.contents)) == (OK, {select + 100})
            self.finished += 1

    def use(self, select):
        mailbox = self.clients[select]
        if mailbox.is_pending:
            return
        if select in self.asked:
            self.take_answer(select)
        elif mailbox.posted & KEEP and self.random.random() < 0.3:
            mailbox.posted &= ~KEEP
        else:
            flags = READS | (CONTINUES if mailbox.posted & KEEP else 0)
            self.opened_ns[select] = self.opened_ns[select] if flags & CONTINUES else self.now_ns
            data = bytes([select]) * self.random.randint(1, 40)
            mailbox.post(data, flags=flags, keep=self.random.random() < 0.7)
            self.asked.add(select)
        self.signal(self.channel_to(NAMES[select]))

    def abuse(self):
        mailbox, bits = self.clients[HOSTILE], self.random.getrandbits
        assert set(mailbox.data[:64]) <= {0, HOSTILE, HOSTILE + 100}, "it saw another's data"
        mailbox.post(bytes([HOSTILE]) * len(mailbox.data), hz=bits(bits(5)), select=bits(2))
        mailbox.bytes, mailbox.flags = bits(bits(self.random.choice((3, 5)))), bits(bits(3))
        mailbox.posted = bits(32) | bits(1)
        self.signal(self.channel_to(NAMES[HOSTILE]))

    def restart_client(self):
        """It forgets its request, whose answer may still come."""
        select = self.random.randrange(HOSTILE)
        assert self.call(self.channel_to(NAMES[select]), ATTACH, 0)[0] == 0
        assert not self.clients[select].posted & KEEP
        self.asked.discard(select)

    def pass_time(self):
        if self.alarm_ns:
            self.sleep_to_alarm()

    def assert_all_are_served(self):
        """Each waits for one frame of each other client at most, however long those would last."""
        for _ in range(2 * len(NAMES)):
            self.drive()
            self.pass_time()
            self.abuse()
            self.drive()
        assert not any(self.clients[select].is_pending for select in self.asked)


def test_frames_are_whole_and_private_and_nobody_starves(tmp_path, compile_c):
    generator = seeded("spi")
    graph = graph_of(write_files(tmp_path, {"main.py": ""}), SYSTEM)
    with Bus(Memory(graph), "spi1_virt", compile_c) as bus:
        bus.set_up(generator)
        actions = {
            bus.drive: 60,
            (lambda: bus.use(0)): 30,
            (lambda: bus.use(1)): 30,
            bus.abuse: 15,
            bus.pass_time: 4,
            bus.assert_all_are_served: 2,
            bus.start: 1,
            bus.restart_client: 2,
        }
        for action in generator.choices(list(actions), list(actions.values()), k=rounds(800, 8000)):
            action()
        assert bus.finished > 5
