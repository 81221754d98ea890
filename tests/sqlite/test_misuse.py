"""Nothing that Python does to a connection may fault the app, or lose what was committed."""

import pytest

from tests.support.harness import Run, write_files

pytestmark = pytest.mark.long

SET_UP = """
import gc, os, sqlite3, _thread, time
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select %s from n"

def outcome(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        return type(error).__name__

def fresh(name=":memory:", **keywords):
    db = sqlite3.connect(name, **keywords)
    db.executescript("drop table if exists t; create table t(a)")
    db.executescript("insert into t values ('1'), ('2'), ('3')")
    return db

def checked(db):
    return db.execute("select count(*), (select * from pragma_integrity_check) from t").fetchone()

def in_thread(call):
    done = []
    _thread.start_new_thread(lambda: done.append(outcome(call)), ())
    while not done:
        time.sleep_ms(1)
    return done[0]

def drop(make):
    # A stale word on a stack would keep the object, so it is made on one that then goes.
    assert in_thread(lambda: bool(make())) is True
    while _thread._count():
        time.sleep_ms(1)
"""


@pytest.fixture
def board(board):
    board.execute(SET_UP)
    return board


def test_every_call_from_every_callback(board):
    code = """
        other = fresh()
        image = other.serialize()
        calls = [
            lambda: db.close(), lambda: db.__init__(":memory:"), lambda: cursor.close(),
            lambda: cursor.fetchall(), lambda: cursor.execute("select 1"),
            lambda: cursor.__init__(db), lambda: db.execute("drop table t"),
            lambda: db.execute("delete from t"), lambda: db.executescript("rollback"),
            lambda: db.deserialize(image), lambda: other.backup(db), lambda: db.backup(other),
            lambda: db.create_function("f", 1, None), lambda: db.create_collation("c", None),
            lambda: db.set_authorizer(None), lambda: db.blobopen("t", "a", 1), gc.collect,
            lambda: db._database.__del__(), lambda: db.execute(QUERY).fetchall(),
        ]
        QUERY = "select f(a) from t order by a collate c"
        setters = [
            lambda f: db.create_function("f", 1, f), lambda f: db.create_collation("c", f),
            lambda f: db.set_authorizer(f), lambda f: db.set_progress_handler(f, 1),
            lambda f: db.set_trace_callback(f), lambda f: setattr(db, "text_factory", f),
            lambda f: setattr(cursor, "row_factory", f),
        ]
        reached = 0
        for setter in setters:
            for call in calls:
                db = fresh()
                db.create_function("f", 1, str)
                db.create_collation("c", lambda a, b: 0)
                cursor, made = db.cursor(), []
                def callback(*_):
                    if len(made) < 3:
                        made.append(1)
                        call()
                    return 0
                setter(callback)
                outcome(lambda: cursor.execute(QUERY).fetchall())
                reached += bool(made)
                outcome(db.close)
        print(reached == len(setters) * len(calls), list(other.execute("pragma integrity_check")))
    """
    assert board.execute(code) == "True [('ok',)]\n"


def test_objects_that_outlast_their_connection(board):
    code = """
        db = fresh()
        cursor, blob = db.execute("select * from t"), db.blobopen("t", "a", 1)
        native = cursor._statement.native
        db.close()
        gc.collect()
        print({outcome(each) for each in (cursor.fetchone, blob.read, native.step, db.commit)})
        cursor = fresh().execute("select * from t")
        gc.collect()
        print(cursor.fetchall())
    """
    assert board.execute(code) == "{'ProgrammingError'}\n[('1',), ('2',), ('3',)]\n"


def test_what_was_dropped_gives_up_its_locks(board):
    code = """
        db = fresh("/a.db", timeout=0, check_same_thread=False)
        drop(lambda: sqlite3.connect("/a.db").execute("insert into t values (4)"))
        with db:
            db.execute("insert into t values (5)")
        print(db.execute("select count(*) from t").fetchone())
        drop(lambda: db.execute("select * from t"))
        db.execute("drop table t")
    """
    assert board.execute(code) == "(4,)\n"


def test_a_dropped_cursor_neither_holds_commits_back_nor_hides_them(board):
    code = """
        db = fresh("/b.db", isolation_level=None)
        other = sqlite3.connect("/b.db", check_same_thread=False)
        kept = [db.execute("pragma journal_mode = wal"), db.execute("pragma wal_checkpoint")]
        drop(lambda: other.execute("select * from t"))
        kept.append(db.execute("insert into t values (4) returning a"))
        print(checked(other), kept[0].fetchall(), kept[2].fetchall())
    """
    assert board.execute(code) == "(4, 'ok') [('wal',)] [(4,)]\n"


def test_dropped_connections_and_cursors_do_not_fill_the_heap(board):
    code = """
        def use():
            db = fresh()
            db.create_function("f", 0, lambda: db.total_changes)
            db.execute("insert into t values (zeroblob(200000))")
        for _ in range(100):
            use()
        db = fresh()
        for _ in range(100):
            db.execute("select a, zeroblob(200000) || a from t").fetchone()
    """
    board.execute(code)


def test_a_full_heap(kernel, tmp_path):
    code = """
        db = fresh("/a.db")
        db.create_function("f", 1, lambda a: a * 2)
        def work():
            with db:
                db.execute("insert into t select f(a) from t order by 1 limit 3")
            sqlite3.connect("/a.db").execute("select * from t").connection.close()
        pieces, count, failures, successes = [None] * 4000, 0, 0, 0
        for size in (2048, 128, 1):
            try:
                while True:
                    pieces[count] = bytearray(size)
                    count += 1
            except MemoryError:
                pass
        while successes < 3:
            try:
                work()
                successes += 1
            except MemoryError:
                failures += 1
            count -= 1
            pieces[count] = None
        pieces = None
        db.rollback()
        rows = db.execute("select count(*) from t").fetchone()[0]
        print(failures > 10, rows % 3, db.execute("pragma integrity_check").fetchall())
    """
    system = '[apps.a]\nsource = "."\nconsole = true\nheap = "768KiB"\nsqlite = true'
    with Run("run", write_files(tmp_path, {"system.toml": system}), *kernel) as run:
        run.enter_raw_repl().execute(SET_UP)
        assert run.execute(code) == "True 0 [('ok',)]\n"


def test_deep_sql_does_not_overflow_a_stack(board):
    code = """
        def deep():
            db, found = fresh(), []
            def attempt(sql, *values):
                found.append(outcome(lambda: len(db.execute(sql, values).fetchall())))
            for depth in (10, 85, 490, 900, 3000):
                attempt("select " + "+".join(["a"] * depth) + " from t")
                attempt("select * from t where " + " or ".join(["a like 1"] * depth))
                attempt(" union ".join(["select 1"] * depth))
                attempt("select json(?)", "[" * depth + "]" * depth)
                attempt("select ? like ?", "a" * 10 * depth, "%a" * 5 * depth)
                attempt("with v0 as (select 1)" + "".join(
                    f", v{n + 1} as (select * from v{n})" for n in range(min(depth, 990))
                ) + f" select * from v{min(depth, 990)}")
            db.create_function("f", 0, lambda: db.execute("select f()").fetchone()[0])
            attempt("select f()")
            return found[:6], found[-1]
        print(deep(), in_thread(deep) == deep())
    """
    assert board.execute(code) == "([3, 1, 1, 1, 1, 1], 'OperationalError') True\n"


def test_threads(board):
    code = """
        own, shared = fresh(), fresh("/a.db", check_same_thread=False, isolation_level=None)
        print(in_thread(own.cursor))
        done = []
        def write(db):
            for n in range(15):
                db.execute("insert into t " + ENDLESS.replace("from n)", "from n limit 200)") % "i")
            done.append(1)
        for _ in range(2):
            _thread.start_new_thread(write, (shared,))
            _thread.start_new_thread(
                lambda: write(sqlite3.connect("/a.db", 600, isolation_level=None)), ())
        while len(done) < 4:
            time.sleep_ms(5)
        print(checked(shared))
    """
    assert board.execute(code) == "ProgrammingError\n(12003, 'ok')\n"


@pytest.mark.parametrize(
    "blocking",
    [
        "db.execute(ENDLESS % 'count(*)')",
        "db.create_function('f', 1, lambda i: time.sleep(1)); db.execute(ENDLESS % 'sum(f(i))')",
        "other.execute('begin exclusive'); db.execute('select * from t')",
    ],
)
def test_ctrl_c_interrupts(board, blocking):
    board.begin(f"""
        db, other = fresh("/a.db", timeout=600), sqlite3.connect("/a.db")
        db.set_trace_callback(lambda _: print("running"))
        try:
            {blocking}
        except KeyboardInterrupt:
            db.set_trace_callback(None)
            other.rollback()
            print("then", db.execute("select count(*) from t").fetchone())
    """)
    board.console.expect("running")
    board.type("\x03")
    assert board.finish().split() == ["then", "(3,)"]


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_soft_reset_in_the_middle_of_a_write(board, mode):
    board.execute(f"""
        db = fresh("/a.db", check_same_thread=False)
        db.executescript("pragma journal_mode = {mode}; pragma cache_size = 2")
        memory = fresh("file:m?mode=memory&cache=shared", uri=True, check_same_thread=False)
        reached = []
        def stall(i):
            if i == 40:
                reached.append(i)
                time.sleep(9999)
            return bytes(3000)
        for each in (db, memory):
            each.create_function("f", 1, stall)
            _thread.start_new_thread(each.execute, ("insert into t " + ENDLESS % "f(i)",))
        while len(reached) < 2:
            time.sleep_ms(5)
    """)
    board.soft_reset()
    board.execute(SET_UP)
    code = """
        db = sqlite3.connect("/a.db")
        print(checked(db))
        db.execute("pragma journal_mode = delete")
        memory = sqlite3.connect("file:m?mode=memory&cache=shared", uri=True)
        print(memory.execute("select * from sqlite_schema").fetchall())
    """
    assert board.execute(code) == "(3, 'ok')\n[]\n"
