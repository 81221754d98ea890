"""Threads: their turns, their stacks, what they wait for, and how they end."""

import threading

import pytest

from tests.support.certificates import make_certificates
from tests.support.harness import PATIENCE_S, Run, write_files
from tests.support.images import MIB, make_image
from tests.support.nfs_mock import MockServer
from tests.support.snippets import assert_programs_as_cpython, programs_in
from tests.support.tiers import rounds
from tests.support.tls_peers import PRELUDE, echo, peer, server_context

SYSTEM = """
    [apps.main]
    source = "."
    console = true
    network = true
    nfs = true
    roots = "root.pem"
    disk = [{ mount = "/fat" }]
"""
HELPERS = '''
    import _thread, asyncio, gc, io, machine, micropython, select, socket, sys, time

    def begin(function, *args):
        """Start a thread. Calling the result waits for what it returns, or raises."""
        ended, outcome = _thread.allocate_lock(), [None]
        def run():
            try:
                outcome[0] = function(*args)
            except Exception as error:
                outcome[0] = error
            ended.release()
        def result():
            with ended:
                return outcome[0]
        ended.acquire()
        _thread.start_new_thread(run, ())
        return result

    def together(*functions):
        return [result() for result in [begin(each) for each in functions]]

    def let_others_run():
        for _ in range(3):
            time.sleep(0)

    def spin():
        while True:
            pass

    def held():
        lock = _thread.allocate_lock()
        lock.acquire()
        return lock
'''
MODULES = {
    "slow.py": "import time\nfor _ in range(5): time.sleep(0)\nVALUE = 1",
    "ping.py": "import time\ntime.sleep(0)\nimport pong\nVALUE = 2",
    "pong.py": "import time\ntime.sleep(0)\nimport ping\nVALUE = 3",
}
OWN_FILES = {f"own/{letter}.txt": letter * 3000 for letter in "abc"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = make_certificates(tmp_path_factory.mktemp("threads"))
    return write_files(folder, {"system.toml": SYSTEM, "helpers.py": HELPERS} | MODULES | OWN_FILES)


@pytest.fixture(scope="module")
def shared_board(kernel, files, tmp_path_factory):
    disk = make_image(tmp_path_factory.mktemp("disk") / "fat.img", "fat12", size=2 * MIB)
    with Run("run", files, *kernel, "--disk", disk) as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture
def board(board):
    board.execute("import _thread; from helpers import *")
    return board


def test_programs_give_what_cpython_gives(script):
    assert_programs_as_cpython(script, programs_in("threads"))


def test_no_loop_keeps_the_others_from_their_turns(board):
    board.execute("""
        def calls():
            while True:
                nothing()
        def nothing():
            pass
        def sums():
            while True:
                sum(range(1000))
        def masks():
            while True:
                state = machine.disable_irq()
                for _ in range(11):
                    pass
                machine.enable_irq(state)
        for loop in (spin, calls, sums, masks):
            begin(loop)
        time.sleep_ms(5)
    """)
    assert board.value("begin(lambda: 42)()") == 42


def test_a_lock_goes_to_its_waiters_in_order(board):
    board.execute("""
        lock, order = held(), []
        def queue_up(number):
            for _ in range(2):
                with lock:
                    order.append(number)
        results = []
        for number in range(3):
            results.append(begin(queue_up, number))
            let_others_run()
        lock.release()
        [each() for each in results]
    """)
    assert board.value("order[:3]") == [0, 1, 2]


def test_waiting_threads_do_not_wake_each_other(board):
    board.execute("""
        class Never(io.IOBase):
            polls = 0
            def ioctl(self, request, wanted):
                Never.polls += 1
                return 0
        def poll():
            poller = select.poll()
            poller.register(Never())
            poller.poll()
        def receive(port):
            waiting = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
            waiting.bind(("127.0.0.1", port))
            waiting.recv(1)
        begin(poll), begin(poll), begin(receive, 1), begin(receive, 2), begin(held().acquire)
        time.sleep_ms(200)
    """)
    assert 2 <= board.value("Never.polls") < 40


def test_the_collector_sees_every_stack(board):
    board.execute(f"""
        def nest(seed, depth):
            mine = [seed * 1.5, str(seed) * 20, bytearray([depth] * 100)]
            if depth:
                assert nest(seed + 1, depth - 1)
            else:
                gc.collect()
            time.sleep(0)
            [bytearray(100) for _ in range(20)]
            return mine == [seed * 1.5, str(seed) * 20, bytearray([depth] * 100)]
        def work():
            return all(nest(seed, 8) for seed in range({rounds(3, 30)}))
    """)
    assert board.value("together(work, work, work, work)") == [True] * 4


def test_a_stack_cannot_be_overflowed(board):
    board.execute("""
        import json, re
        def depth(n=0):
            try:
                return depth(n + 1)
            except RecursionError:
                return n
        def at_every_depth(action):
            try:
                at_every_depth(action)
            except RecursionError:
                action()
        nested = []
        for _ in range(3000):
            nested = [nested]
        def connect():
            socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", 9))
        endless = [
            lambda: repr(nested),
            lambda: json.loads("[" * 3000),
            lambda: eval("-" * 3000 + "x"),
            lambda: re.compile("(" * 3000),
            lambda: at_every_depth(connect),
            lambda: at_every_depth(lambda: re.match("(" * 20 + "a" + ")*" * 20, "a")),
        ]
        usual = begin(depth)()
        outcomes = [type(each).__name__ for each in together(*endless)]
        _thread.stack_size(400_000)
    """)
    assert board.value("outcomes[:3]") == ["RecursionError"] * 3
    assert board.value("10 < usual < begin(depth)() / 4")


def test_too_many_threads_are_refused_and_their_memory_comes_back(board):
    board.execute("""
        gc.collect()
        free, gate = gc.mem_free(), held()
        def wait():
            with gate:
                pass
        try:
            while True:
                _thread.start_new_thread(wait, ())
        except OSError as error:
            refusal = _thread._count(), str(error)
        gate.release()
        while _thread._count():
            time.sleep(0)
        gc.collect()
    """)
    count, message = board.value("refusal")
    assert count >= 100 and "no room for another thread's stack" in message
    assert board.value("free - gc.mem_free()") < 100_000


def test_threads_wake_an_event_loop(board):
    board.execute("""
        flag, event = asyncio.ThreadSafeFlag(), asyncio.Event()
        def later(action):
            time.sleep_ms(20)
            action()
            held().acquire()
        async def main():
            begin(later, flag.set)
            await flag.wait()
            begin(later, event.set)
            await event.wait()
            return "woken"
        async def in_a_thread():
            machine.Timer(mode=machine.Timer.ONE_SHOT, period=20, callback=lambda _: flag.set())
            await flag.wait()
            waiting.release()
            await event.wait()
            return "woken"
    """)
    assert board.value("asyncio.run(main())") == "woken"
    board.execute("""
        waiting, event = held(), asyncio.Event()
        result = begin(asyncio.run, in_a_thread())
        waiting.acquire()
        let_others_run()
        event.set()
    """)
    assert board.value("result()") == "woken"


def test_each_thread_sees_its_own_socket_and_a_close_ends_a_wait(board):
    board.execute("""
        listener = socket.socket()
        listener.bind(("127.0.0.1", 80))
        listener.listen(4)
        def serve(connection):
            while data := connection.recv(100):
                connection.sendall(data)
        def accept():
            while True:
                begin(serve, listener.accept()[0])
        def visit():
            with socket.socket() as client:
                client.connect(("127.0.0.1", 80))
                sent = b"%04d" % _thread.get_ident()
                return all(client.write(sent) and client.read(4) == sent for _ in range(10))
        accepting = begin(accept)
    """)
    assert board.value("together(visit, visit, visit)") == [True] * 3
    assert board.value("listener.close(), accepting().errno") == (None, 9)


def test_one_thread_writes_tls_while_another_reads(board, files):
    with peer(echo(server_context(files))) as port:
        board.execute(PRELUDE)
        board.execute(f"""
            connection = begin(secure, {port})()
            reading = begin(connection.read, 60_000)
            let_others_run()
            together(*[lambda byte=byte: connection.write(byte * 30_000) for byte in (b"a", b"b")])
            echoed = reading()
            connection.settimeout(0.01)
            late = begin(connection.read, 1)()
            connection.settimeout(None)
            reading = begin(connection.read, 1)
            let_others_run()
            connection.close()
        """)
    assert board.value("echoed.count(b'a'), echoed.count(b'b')") == (30_000, 30_000)
    assert board.value("late.errno, reading().errno") == (110, 9)


@pytest.mark.parametrize("place", ["", "/fat"])
def test_threads_share_a_file(board, place):
    board.execute(f"""
        def write():
            for number in range(20):
                file.write(f"{{_thread.get_ident()}} {{number}} {{'x' * 200}}\\n")
                file.flush()
        with open("{place}/shared", "w") as file:
            together(write, write, write)
        with open("{place}/shared") as file:
            lines = sum(together(*[lambda: list(iter(file.readline, ""))] * 3), [])
    """)
    assert board.value("len(lines), len(set(lines))") == (60, 60)
    assert board.value("{line.split()[2] for line in lines}") == {"x" * 200}


def test_threads_write_one_byte_order_mark(board):
    board.execute("""
        with open("/fat/wide", "w", encoding="utf-16") as file:
            together(*[lambda: file.write("a" * 70_000)] * 3)
        with open("/fat/wide", encoding="utf-16") as file:
            text = file.read()
    """)
    assert board.value("len(text), set(text)") == (210_000, {"a"})


def test_threads_change_the_apps_own_files_at_once(board):
    """Each is first copied to the disk, into folders that none of the threads finds there."""
    board.execute("""
        def append(letter):
            with open(f"own/{letter}.txt", "a") as file:
                file.write("!")
            return open(f"own/{letter}.txt").read() == letter * 3000 + "!"
        results = [begin(append, letter) for letter in "abc"]
    """)
    assert board.value("[repr(each()) for each in results]") == ["True"] * 3


def test_ctrl_c_does_not_cancel_the_file_call_of_another_thread(board):
    answering = threading.Event()
    with MockServer({"text": b"one\ntwo\n"}) as server:
        board.execute(f"import lions.fs; lions.fs.mount_nfs('{server.url(3)}', '/nfs')")
        board.execute("file = open('/nfs/text')")
        server.alter = lambda results: answering.wait(PATIENCE_S) and results
        board.begin("""
            def interrupt():
                _thread.interrupt_main()
                let_others_run()
                print("sent")
            reading = begin(file.readline)
            let_others_run()
            try:
                begin(interrupt), open("/nfs/text")
            except KeyboardInterrupt:
                print(repr(reading()))
        """)
        board.console.expect("sent\n")
        answering.set()
        assert board.finish() == "'one\\n'\n"


def test_others_run_while_a_server_is_slow_and_a_reset_does_not_wait(board):
    answering = threading.Event()
    with MockServer({"text": b"one\ntwo\n"}) as server:
        board.execute(f"import lions.fs; lions.fs.mount_nfs('{server.url(3)}', '/nfs')")
        board.execute("file = open('/nfs/text')")
        server.alter = lambda results: answering.wait(PATIENCE_S) and results
        board.execute("first, second = begin(file.readline), begin(file.readline)")
        assert board.value("begin(lambda: 42)()") == 42
        answering.set()
        assert board.value("first(), second()") == ("one\n", "two\n")
        answering.clear()
        board.execute("begin(open, '/nfs/text'); let_others_run()")
        board.soft_reset()
        answering.set()


def test_threads_share_a_block_device_in_python(board):
    board.execute("""
        import os, vfs
        class Disk:
            data, users, most_users = bytearray(512 * 100), 0, 0
            def use(self):
                self.users += 1
                self.most_users = max(self.most_users, self.users)
                time.sleep(0)
                self.users -= 1
            def readblocks(self, block, into):
                self.use()
                into[:] = self.data[block * 512 : block * 512 + len(into)]
            def writeblocks(self, block, data):
                self.use()
                self.data[block * 512 : block * 512 + len(data)] = data
            def ioctl(self, request, _):
                return {4: 100, 5: 512}.get(request, 0)
        vfs.VfsFat.mkfs(disk := Disk())
        vfs.mount(vfs.VfsFat(disk), "/card")
        def work():
            name = f"/card/{_thread.get_ident()}"
            with open(name, "w") as file:
                file.write(name * 300)
            return open(name).read() == name * 300
    """)
    assert board.value("together(work, work, work), disk.most_users") == ([True] * 3, 1)


def test_no_thread_sees_a_module_half_made(board):
    assert board.value("together(*[lambda: __import__('slow').VALUE] * 3)") == [1, 1, 1]
    crossing = "lambda: __import__('ping').VALUE, lambda: __import__('pong').VALUE"
    assert board.value(f"together({crossing})") == [2, 3]


def test_callbacks_run_in_the_main_thread_and_may_take_its_lock(board):
    board.execute("""
        lock, seen = _thread.allocate_lock(), []
        def callback(_):
            with lock:
                seen.append(_thread.get_ident())
        def hold():
            with lock:
                holding.release()
                time.sleep_ms(20)
                micropython.schedule(callback, None)
                let_others_run()
        holding = held()
        begin(hold)
        holding.acquire()
        with lock:
            pass
        while not seen:
            time.sleep(0)
    """)
    assert board.value("seen == [_thread.get_ident()]")


def test_ctrl_c_goes_to_the_main_thread_and_the_others_go_on(board):
    board.begin("""
        counted, lock = [0], held()
        def count():
            while True:
                counted[0] += 1
        begin(count)
        try:
            print("waiting")
            lock.acquire()
        except KeyboardInterrupt:
            before = counted[0]
            while counted[0] == before:
                pass
            print("interrupted")
    """)
    board.console.expect("waiting\n")
    board.type("\x03")
    assert board.finish() == "interrupted\n"
    assert board.value("lock.release(), lock.acquire(False)") == (None, True)


def test_a_thread_reads_the_console(board):
    board.begin("print(begin(sys.stdin.readline)(), end='')")
    board.type("typed\n")
    assert board.finish() == "typed\n"


@pytest.mark.parametrize(
    "reset", ["machine.soft_reset()", "machine.reset()", "machine.WDT(timeout=1); spin()"]
)
def test_a_thread_resets_the_app_and_every_thread_ends(board, reset):
    board.begin(f"""
        begin(spin), begin(time.sleep, 1000), begin(held().acquire)
        def reset():
            {reset}
        begin(reset)()
    """)
    board.console.expect(">>> ")
    board.enter_raw_repl().execute("import _thread; from helpers import *")
    assert board.value("_thread._count(), begin(_thread.get_ident)()") == (0, 2)


@pytest.mark.long
def test_a_script_waits_only_for_threads_that_are_not_daemons(script):
    done = script("""
        import _thread, threading, time
        def last():
            threading.main_thread().join()
            print("last")
        _thread.start_new_thread(time.sleep, (1000,))
        threading.Thread(target=time.sleep, args=(1000,), daemon=True).start()
        threading.Thread(target=last).start()
        print("first")
        raise SystemExit(3)
    """)
    assert (done.stdout, done.returncode) == (b"first\nlast\n", 3)


@pytest.mark.long
def test_the_count_of_threads_has_a_limit(kernel, tmp_path):
    main = """
        import threading
        try:
            while True:
                threading.Thread(target=threading.Event().wait, daemon=True).start()
        except RuntimeError as error:
            print(threading.active_count(), error)
    """
    system = '[apps.main]\nsource = "."\nheap = "48MiB"\n'
    with Run(
        "run", write_files(tmp_path, {"system.toml": system, "main.py": main}), *kernel
    ) as run:
        run.console.expect("257 can't start new thread: an app can have only 256 threads")


@pytest.mark.long
def test_a_stuck_task_in_a_thread_is_stopped(board):
    board.execute("""
        import _lions_http
        watch = _lions_http.StallWatch(0.3, ValueError("stuck"))
        async def stuck(how):
            how()
        begin(spin)
        outcomes = [
            str(begin(asyncio.run, stuck(how))()) for how in (spin, lambda: time.sleep(1000))
        ]
    """)
    assert board.value("outcomes") == ["stuck"] * 2


@pytest.mark.long
def test_a_thread_serves_http_and_a_reset_frees_its_port_and_the_disk(board):
    code = """
        import lions.http, requests
        from microdot import Microdot
        app = Microdot()
        app.get("/<int:number>")(lambda request, number: str(number * number))
        async def serve():
            server = lions.http.Server(app, port=80)
            listening.release()
            await asyncio.Event().wait()
        def write():
            with open("/fat/busy", "wb") as file:
                while True:
                    file.seek(0), file.write(bytes(70_000)), file.flush()
        def visit():
            return [requests.get(f"http://127.0.0.1/{number}").text for number in range(4)]
        listening = held()
        begin(asyncio.run, serve()), begin(spin), begin(write)
        listening.acquire()
    """
    for _ in range(2):
        board.execute("from helpers import *")
        board.execute(code)
        assert board.value("together(visit, visit)") == [["0", "1", "4", "9"]] * 2
        board.soft_reset()


@pytest.mark.long
def test_a_save_replaces_a_program_whose_threads_spin(kernel, tmp_path):
    main = """
        import threading
        def spin():
            print("spinning {}")
            while True:
                pass
        threading.Thread(target=spin).start()
    """
    write_files(tmp_path, {"script.py": main.format(1)})
    with Run("run", tmp_path / "script.py", "--watch", *kernel) as run:
        run.console.expect("spinning 1")
        write_files(tmp_path, {"script.py": main.format(2)})
        run.console.expect("spinning 2")
