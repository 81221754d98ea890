"""Setting the clock exactly, and keeping it in step. bench/ntp.py measures how well."""

import time

import pytest

from bench.time_servers import Chrony, ScriptedServer, answer_to, chronyd
from lionpy.messages import UserError
from tests.support.harness import PATIENCE_S, Run, write_files
from tests.support.local_servers import HOST, ask_ntp, failure_of
from tests.support.seeds import seed_for
from tests.support.skips import missing
from tests.support.tiers import rounds

S = 10**9
ERA_END_NS = (2**32 - 2_208_988_800) * S  # in 2036


@pytest.fixture
def board(board):
    """Its clock has been set by hand, and so will be stepped."""
    board.execute("import machine; machine.RTC().datetime((2001, 1, 1, 0, 0, 0, 0, 0))")
    board.execute("import asyncio, time, _lions_time; from lions import ntp, timer")
    return board


@pytest.fixture
def has_chrony():
    try:
        chronyd()
    except UserError as error:
        missing(str(error))


def keeper(*ports, options=""):
    servers = [f"{HOST}:{port}" for port in ports]
    return f"ntp.Keeper(*{servers}, timeout_s={PATIENCE_S}, {options})"


def until(condition):
    return f"""
        async def main():
            task = asyncio.create_task(clock.run())
            await clock.wait()
            while not ({condition}):
                await asyncio.sleep_ms(5)
            task.cancel()
        asyncio.run(main())
    """


@pytest.mark.parametrize("sent_ns", [1_700_000_000_250_000_000, ERA_END_NS + 400])
def test_settime_keeps_the_fraction_of_a_second(board, sent_ns):
    """The server answers only once. In 2036, it gets the request in one era, and ends the next."""
    code = """
        before_ns = timer.time_ns()
        ntptime.settime()
        counter_ns, time_ns = _lions_time.reading()[:2]
        print(time_ns - (counter_ns - before_ns), time_ns)
    """
    printed = ask_ntp(board, code, lambda request: [answer_to(request, sent_ns - 1000, sent_ns)])
    at_start_ns, at_end_ns = map(int, printed.split())
    assert at_start_ns <= sent_ns <= at_end_ns


def test_the_four_timestamps(board):
    board.execute(f"""
        import _ntp
        class Server:
            def send(self, request):
                self.nonce = request[40:]
            def recv(self, size):
                reply = {answer_to(bytes(48), 5 * S, 5 * S + S // 4)}
                return reply[:24] + self.nonce + reply[32:]
        _ntp.counter_ns = iter([100 * {S}, 101 * {S}]).__next__
        exchange = _ntp.Exchange(Server())
        assert exchange.receive()
    """)
    expected = {"counter_ns": 100.5 * S, "time_ns": 5.125 * S, "delay_ns": 0.75 * S}
    assert board.value("exchange.sample().__dict__") == expected


def test_a_server_that_held_the_request_for_longer_than_it_was_away(board):
    code = failure_of("ntptime.settime()")
    printed = ask_ntp(board, code, lambda request: [answer_to(request, S, 9999 * S)])
    assert "contradict" in printed and board.value("time.gmtime()[0]") == 2001


@pytest.mark.long
def test_chrony_gives_its_time(has_chrony, board, tmp_path):
    with Chrony(tmp_path) as chrony:
        board.execute(f"clock = {keeper(chrony.port)}")
        board.execute(until("True"))
        before_ns = time.time_ns()
        now_ns, delay_ns = board.value("time.time_ns(), clock.delay_ns")
        assert before_ns - delay_ns <= now_ns <= time.time_ns() + delay_ns


@pytest.mark.long
def test_chrony_with_no_source_is_not_believed(has_chrony, board, tmp_path):
    with Chrony(tmp_path, "") as chrony:
        settings = HOST, chrony.port, PATIENCE_S
        board.execute(f"import ntptime; ntptime.host, ntptime.port, ntptime.timeout = {settings}")
        assert "not synchronised" in board.execute(failure_of("ntptime.settime()"))


@pytest.mark.long
@pytest.mark.parametrize(("kiss", "most"), [(b"DENY", 1), (b"RATE", 25)])
def test_a_server_that_refuses_is_left_alone_and_the_next_is_asked(board, kiss, most):
    with ScriptedServer(kiss=kiss) as first, ScriptedServer() as second:
        board.execute(f"clock = {keeper(first.port, second.port, options='interval_s=0.001')}")
        printed = board.execute(until("clock.updates >= 30"))
        assert printed.count(kiss.decode()) == 1 and 1 <= first.requests <= most
        assert board.value("clock.server") == f"{HOST}:{second.port}"


def test_slewing_reaches_its_target_and_never_goes_back(board):
    board.execute(f"""
        import random
        from _lions_time import reading, steer
        random.seed({seed_for("slew")})
        last = reading()
        for _ in range({rounds(300, 3000)}):
            error_ns = random.randrange(-1000, 1000) * 10 ** random.randrange(15)
            steer(last[0], last[1] + error_ns, random.randrange(-900_000, 900_000), False)
            now = reading()
            assert abs(now[2]) <= 500_000
            assert abs((now[1] - last[1]) - (now[0] - last[0])) <= (now[0] - last[0]) * 0.051 + 2
            last = now
        steer(last[0], last[1] - 3_000_000, 250_000, False)
        time.sleep_ms(1010)
        now = reading()
    """)
    (start_ns, time_ns, *_), now = board.value("last, now")
    assert abs(now[1] - (time_ns - 3_000_000 + (now[0] - start_ns) * 4001 // 4000)) < 5


def test_the_estimate_learns_a_drift_through_noise_spikes_and_a_jump(board):
    board.execute(f"""
        import random
        from _ntp import Sample
        from _ntp_estimate import Estimate
        random.seed({seed_for("drift")})
        for ppm in (-430, -20, 0, 75, 300):
            line, at_ns, base_ns = Estimate(0), 0, 1_800_000_000 * {S}
            def truth(ns):
                return base_ns + ns + ns * ppm // 1_000_000
            for poll in range(40):
                at_ns += min(2 << poll, 64) * {S}
                base_ns -= {S} * (poll == 25)  # a leap second
                there, back = (random.randrange(5_000_000, 5_200_000) for _ in "ab")
                there += 80_000_000 * (poll % 7 == 6)  # a queue, in one direction
                error_ns = (there - back) // 2 + 3600 * {S} * (poll == 15)
                taken = line.add(Sample(at_ns, truth(at_ns) + error_ns, there + back))
                assert taken == (poll not in (15, 25)), (ppm, poll)
                if poll > 4 and poll != 25:
                    next_ns = at_ns + 64 * {S}
                    assert abs(line.time_at_ns(next_ns) - truth(next_ns)) < 1_000_000, (ppm, poll)
            assert abs(line.rate_ppb - 1000 * ppm) < 1000
    """)


def test_no_reply_does_worse_than_raise_oserror(board):
    counts = board.execute(f"""
        import random, _ntp
        from _ntp_estimate import Estimate
        random.seed({seed_for("replies")})
        class Server:
            def send(self, request):
                self.nonce = request[40:]
            def recv(self, size):
                reply = bytearray({answer_to(bytes(48), 5 * S, 5 * S)})
                reply[24:32] = self.nonce
                for _ in range(random.randrange(4)):
                    reply[random.randrange(48)] = random.choice([0, 255, random.getrandbits(8)])
                if random.random() < 0.5:
                    reply[32:40] = reply[40:] = random.randbytes(8)
                return bytes(reply[: random.choice([48, 48, 48, random.randrange(48)])])
        line, taken, refused = Estimate(0), 0, 0
        for _ in range({rounds(500, 10_000)}):
            exchange = _ntp.Exchange(Server())
            try:
                if exchange.receive() and line.add(exchange.sample()):
                    _lions_time.steer(line.counter_ns, line.time_ns, line.rate_ppb, taken % 2)
                    assert 1970 <= time.gmtime()[0] <= 2106
                    taken += 1
            except OSError:
                refused += 1
        print(taken, refused)
    """)
    assert min(map(int, counts.split())) > 10


FOLLOWER = """
import time, _lions_time
while time.gmtime()[0] < 2040:
    time.sleep_ms(5)
print("stepped")
last = first = _lions_time.reading()
while (last[0] - first[0]) - (last[1] - first[1]) < 100_000_000:
    now = _lions_time.reading()
    assert now[1] - last[1] >= 0.9 * (now[0] - last[0]) - 1_000_000 and now[1] >= last[1]
    last = now
    time.sleep_ms(1)
print("slowed by 100 ms")
"""


@pytest.mark.long
def test_every_app_follows_a_server_that_goes_back_without_a_jump(kernel, tmp_path):
    """The keeper is a new one each time, as it is when its app has been restarted."""
    with ScriptedServer(offset_ns=2_300_000_000 * S - time.time_ns()) as server:
        setter = f"""
            import asyncio
            from lions import ntp
            async def main():
                while True:
                    clock = {keeper(server.port)}
                    task = asyncio.create_task(clock.run())
                    await clock.wait()
                    task.cancel()
                    await asyncio.sleep(0.5)
            asyncio.run(main())
        """
        system = '[apps.a]\nsource = "a"\nset_time = true\nnetwork = true\n[apps.b]\nsource = "b"'
        write_files(tmp_path, {"system.toml": system, "a/main.py": setter, "b/main.py": FOLLOWER})
        with Run("run", tmp_path, *kernel) as run:
            run.console.expect("stepped")
            server.offset_ns -= 60 * S
            assert run.console.expect("slowed by 100 ms|Error")[0] != b"Error"
