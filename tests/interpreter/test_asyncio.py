"""Our patches to asyncio and select. A locked heap stands for one with no free byte."""

import pytest

PAIR = """
    import asyncio

    async def connected():
        accepted, arrived = [], asyncio.Event()
        async def keep(stream, _):
            accepted.append(stream)
            arrived.set()
        await asyncio.start_server(keep, "0.0.0.0", 7000)
        near, _ = await asyncio.open_connection("127.0.0.1", 7000)
        await arrived.wait()
        return near, accepted[0]
"""


def test_a_refused_object_leaves_a_poll_usable(board):
    board.execute("""
        import select, socket
        poll, stream = select.poll(), socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            poll.register("not a stream")
        except OSError:
            poll.register(stream, select.POLLOUT)
    """)
    assert board.value("poll.poll(0) == [(stream, select.POLLOUT)]")


def test_a_wait_that_finds_no_memory_can_be_tried_again(board):
    """No lock can fall between two allocations of one call, so the poll itself runs short."""
    board.execute(PAIR)
    shown = board.execute("""
        class ShortOfMemory:
            def register(self, *_):
                raise MemoryError

        async def main():
            near, far = await connected()
            queue = asyncio.core._io_queue
            poller, queue.poller = queue.poller, ShortOfMemory()
            try:
                await near.read(1)
            except MemoryError:
                queue.poller = poller
            await far.awrite(b"x")
            print(await near.read(1))
        asyncio.run(main())
    """)
    assert shown == "b'x'\n"


@pytest.mark.parametrize("cancelled", ["reading", "draining"])
def test_cancelling_one_waiter_of_a_stream_keeps_the_other(board, cancelled):
    board.execute(PAIR)
    shown = board.execute(f"""
        async def main():
            near, far = await connected()
            near.write(bytes(1_000_000))
            reading, draining = map(asyncio.create_task, (near.read(1), near.drain()))
            await asyncio.sleep_ms(0)
            {cancelled}.cancel()
            await far.awrite(b"x")
            if {cancelled} is reading:
                print(len(await asyncio.wait_for(far.readexactly(1_000_000), 30)) // 1_000_000)
            else:
                print(len(await asyncio.wait_for(reading, 30)))
        asyncio.run(main())
    """)
    assert shown == "1\n"


def test_a_server_outlives_a_full_heap(board):
    shown = board.execute("""
        import asyncio, micropython, socket

        async def greet(stream, _):
            await stream.awrite(b"hello")

        async def main():
            await asyncio.start_server(greet, "0.0.0.0", 7000)
            early = socket.socket()
            early.connect(("127.0.0.1", 7000))
            micropython.heap_lock()
            for turn in range(20):
                await asyncio.sleep_ms(0)
            micropython.heap_unlock()
            later, _ = await asyncio.open_connection("127.0.0.1", 7000)
            print(await asyncio.wait_for(later.read(5), 30))
        asyncio.run(main())
    """)
    assert shown == "b'hello'\n"


@pytest.mark.parametrize("beside", ["pass", "asyncio.create_task(nap())"])
def test_a_timer_wakes_a_task_that_awaits_an_event(board, beside):
    board.execute(f"""
        import asyncio, machine

        async def nap():
            await asyncio.sleep(9999)

        async def main():
            {beside}
            event = asyncio.Event()
            machine.Timer(mode=machine.Timer.ONE_SHOT, period=20, callback=lambda _: event.set())
            await event.wait()
            return "woken"
    """)
    assert board.value("asyncio.run(main())") == "woken"


def test_a_sleep_is_a_coroutine_like_any_other(board):
    shown = board.execute("""
        import asyncio, time

        async def lasts(ms, awaitable):
            start = time.ticks_ms()
            await awaitable
            return time.ticks_diff(time.ticks_ms(), start) >= ms

        class Borrows:
            def __iter__(self):
                return asyncio.sleep_ms(20)

        async def main():
            endless = asyncio.create_task(asyncio.sleep(3600))
            print(await asyncio.gather(asyncio.sleep(0.01), asyncio.sleep_ms(0)))
            try:
                await asyncio.wait_for(asyncio.sleep(3600), 0.01)
            except asyncio.TimeoutError:
                print(endless.cancel())
            other = asyncio.create_task(lasts(1, asyncio.sleep_ms(1)))
            await asyncio.sleep(0)
            kept, unused = asyncio.sleep_ms(30), asyncio.sleep(3600)
            print(await other, await lasts(30, kept), await lasts(20, Borrows()))

        asyncio.run(main())
        print(asyncio.run(asyncio.sleep(0)))
    """)
    assert shown == "[None, None]\nTrue\nTrue True True\nNone\n"


def test_awaiting_a_sleep_takes_no_memory(board):
    board.execute("""
        import asyncio, micropython

        async def main():
            asyncio.sleep(1)
            await asyncio.sleep_ms(0)
            micropython.heap_lock()
            await asyncio.sleep_ms(1)
            await asyncio.sleep_ms(0)
            micropython.heap_unlock()

        asyncio.run(main())
    """)
