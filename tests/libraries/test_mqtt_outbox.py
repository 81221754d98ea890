"""MQTT's queue on disk, against mosquitto."""

import textwrap

import pytest

from tests.support.harness import Run, lionpy, write_files
from tests.support.images import make_image
from tests.support.local_servers import HOST, Mosquitto, unused_port
from tests.support.seeds import seed_for, seeded
from tests.support.tiers import rounds

READER = ["-t", "q", "-q", "1", "-c", "-i", "reader"]


def program(port, body, outbox="'/box'"):
    return (
        "import asyncio, logging, mqtt\n"
        "logging.basicConfig(level=logging.ERROR)\n"
        f"outbox = mqtt.Outbox({outbox})\n"
        "async def main():\n"
        f"  async with mqtt.Client({HOST!r}, {port}, retry_min_s=0.02, outbox=outbox) as client:\n"
        + textwrap.indent(textwrap.dedent(body), "    ")
        + "\nasyncio.run(main())"
    )


@pytest.fixture
def board(board):
    board.execute("import shutil; shutil.rmtree('/box', ignore_errors=True)")
    return board


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path, "allow_anonymous true\nmax_queued_messages 0") as running:
        running.tool("sub", *READER, "-E")
        yield running


def received(broker):
    """All that the broker has kept for the reader."""
    broker.tool("pub", "-t", "end", "-n", "-q", "1")
    broker.log.expect("'end'")  # So the log has caught up.
    count = broker.log.data.count(b"Received PUBLISH from lionpy")
    return broker.tool("sub", *READER, "-C", str(count)).decode().split()


def test_messages_wait_through_a_restart_and_go_once_in_order(board, broker):
    body = "for n in range(40): await client.publish('q', str(n), 1, retain=n == 39)"
    board.execute(program(unused_port(), body, "'/box', 1024"))
    board.soft_reset()
    body = "await client.publish('q', '40', 1); await client.flush(); print(outbox.waiting)"
    assert board.execute(program(broker.port, body, "'/box', 1024")) == "0\n"
    board.soft_reset()
    board.execute(program(broker.port, body.replace("40", "41"), "'/box', 1024"))
    assert received(broker) == [str(n) for n in range(42)]
    assert broker.tool("sub", "-t", "q", "-C", "1") == b"39\n"


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize("policy", ["drop_oldest", "refuse"])
def test_a_full_outbox(board, broker, policy):
    outbox = f"'/box', 1024, {policy!r}"
    body = """
        import os
        refused = 0
        for n in range(100):
            try:
                await client.publish('q', f'{n:08}', 1)
            except mqtt.OutboxFull:
                refused += 1
            assert sum(os.stat('/box/' + name)[6] for name in os.listdir('/box')) <= 1024
        print(outbox.waiting, outbox.dropped, refused)
    """
    kept, *lost = map(int, board.execute(program(unused_port(), body, outbox)).split())
    assert kept >= 1024 * 7 // 8 // 20
    assert lost == ([100 - kept, 0] if policy == "drop_oldest" else [0, 100 - kept])
    body = "await client.flush(); await client.publish('q', '100', 1); await client.flush()"
    board.execute(program(broker.port, body, outbox))
    expected = range(100 - kept, 100) if policy == "drop_oldest" else range(kept)
    assert list(map(int, received(broker))) == [*expected, 100]


@pytest.mark.long
def test_the_broker_goes_away_with_messages_in_flight(board, broker):
    body = """
        await client.connect()
        print("connected")
        input()
        for n in range(20):
            await client.publish('q', str(n), 1, retain=True)
        print("stored", outbox.waiting)
        await client.flush()
    """
    board.begin(program(broker.port, body))
    board.console.expect("connected")
    with broker.frozen():
        board.type("\r")
        board.console.expect("stored 20")
        broker.stop()
    broker.start()
    board.finish()
    assert broker.tool("sub", "-t", "q", "-C", "1") == b"19\n"
    assert broker.log.data.count(b"Received PUBLISH from lionpy") == 20


@pytest.mark.long
def test_it_is_a_queue_whatever_is_cancelled_torn_or_reopened(board):
    board.execute(f"""
        import asyncio, logging, mqtt, os, random
        logging.disable(logging.WARNING)
        random.seed({seed_for("outbox")})
        async def main():
            box, model, taken = mqtt.Outbox("/box", 1024), [], 0
            for step in range({rounds(150, 1000)}):
                action, dropped = random.randrange(10), box.dropped
                message = mqtt.Message("t", str(step) + "." * random.choice([0, 9, 200]))
                if action < 6:
                    task = asyncio.create_task(box.put(message))
                    for _ in range(random.randrange(9) if action == 0 else 0):
                        await asyncio.sleep_ms(0)
                    if action == 0:
                        task.cancel()
                    await asyncio.gather(task, return_exceptions=True)
                    await box.load()
                    del model[: box.dropped - dropped]
                    if action or box.waiting > len(model):
                        model.append(message.payload)
                elif action < 9:
                    number, found = await box.peek(random.randint(1, 4))
                    assert [each.payload for each in found] == model[: max(1, len(found))]
                    count = random.randint(0, len(found))
                    await box.advance(number + count)
                    del model[:count]
                    taken += count
                else:
                    await box.load()
                    await box.advance(box._head)
                    for name in sorted(n for n in os.listdir("/box") if n != "next")[-1:]:
                        with open("/box/" + name, "ab") as file:
                            file.write(random.randbytes(random.choice([0, 3, 20])))
                    box = mqtt.Outbox("/box", 1024)
                    await box.load()
                assert box.waiting == len(model), step
            assert taken > 5
        asyncio.run(main())
    """)


def test_a_file_that_a_power_cut_left_empty(board, broker):
    board.execute("import os; os.mkdir('/box'); open('/box/00000005.msg', 'w').close()")
    body = "await client.publish('q', 'x' * 300, 1); await client.flush()"
    board.execute(program(broker.port, body, "'/box', 1024"))
    assert received(broker) == ["x" * 300]


@pytest.mark.long
def test_a_corrupt_file_costs_only_its_own_rest(board, broker):
    body = "for n in range(18): await client.publish('q', f'{n:08}', 1)"  # six to a file
    board.execute(program(unused_port(), body, "'/box', 1024"))
    board.execute("with open('/box/00000006.msg', 'r+b') as f: f.seek(55); f.write(b'!')")
    body = "await client.flush(); print(outbox.dropped)"
    assert board.execute(program(broker.port, body, "'/box', 1024")) == "4\n"
    assert list(map(int, received(broker))) == [*range(8), *range(12, 18)]


@pytest.mark.long
def test_a_full_disk_raises_and_loses_nothing(board, broker):
    body = """
        import errno, os
        await client.publish('q', 'before', 1)
        try:
            with open('/filler', 'wb') as file:
                while True:
                    file.write(bytes(512))
                    file.flush()
        except OSError:
            pass
        try:
            await client.publish('q', bytes(20_000), 1)
        except OSError as error:
            print(errno.errorcode[error.errno])
        os.remove('/filler')
        await client.publish('q', 'after', 1)
    """
    assert board.execute(program(unused_port(), body)) == "ENOSPC\n"
    board.execute(program(broker.port, "await client.flush()"))
    assert received(broker) == ["before", "after"]


@pytest.mark.long
@pytest.mark.parametrize("kind", ["fat32", "littlefs"])
def test_power_cuts_lose_and_reorder_nothing(kernel, broker, tmp_path, kind):
    """To end `lionpy run` is a power cut. The broker is away for every other run."""
    disk, chance, stored = make_image(tmp_path / "disk.img", kind), seeded("cuts"), []
    options = [tmp_path / "main.py", *kernel, "--disk", disk]
    for run_number in range(rounds(2, 4)):
        body = f"""
            for n in range({run_number * 10**5}, 10**9):
                await client.publish('q', f'{{n:0200}}', 1)
                print('stored', n, end=';\\n')
        """
        port = broker.port if run_number % 2 else unused_port()
        write_files(tmp_path, {"main.py": program(port, body, "'/disk/box', 200_000, 'refuse'")})
        with Run("run", *options) as run:
            run.console.expect(f"stored {run_number * 10**5 + chance.randrange(20, 90)};")
        stored += [
            int(line[7:-1])
            for line in run.console.text_at_end().splitlines()
            if line.endswith(";") and line.startswith("stored")
        ]
    write_files(tmp_path, {"main.py": program(broker.port, "await client.flush()", "'/disk/box'")})
    assert lionpy("run", *options).returncode == 0
    numbers = list(map(int, received(broker)))
    firsts = list(dict.fromkeys(numbers))
    assert firsts == sorted(firsts) and set(stored) <= set(firsts)
    assert len(numbers) - len(firsts) <= 16 * rounds(1, 2)
