import pytest

from tests.support.harness import Run, write_files
from tests.support.web import ask

pytestmark = pytest.mark.long

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
SERVER = f"""
import asyncio, aiosqlite, lions.http
from microdot import Microdot

app = Microdot()
db = aiosqlite.connect(":memory:")
steps = []

async def count():
    await db.set_progress_handler(lambda: steps.append(1), 100_000)
    try:
        await db.execute({ENDLESS!r})
    except asyncio.CancelledError:
        print("cancelled")

@app.get("/start")
async def start(request):
    global task
    await db
    task = asyncio.create_task(count())
    return "started"

@app.get("/steps")
async def progress(request):
    return str(len(steps))

@app.get("/cancel")
async def cancel(request):
    task.cancel()
    return str(await db.execute_fetchall("select 42"))

lions.http.serve(app)
"""


def test_the_web_server_answers_during_a_query_until_that_is_cancelled(kernel, tmp_path):
    folder = write_files(tmp_path, {"main.py": SERVER})
    with Run("run", folder, *kernel, "--forward", "0:80") as run:
        port = run.port()
        assert ask(port, "/start").body == b"started"
        seen = set()
        while len(seen) < 4:  # Both the query and the server go on.
            seen.add(int(ask(port, "/steps").body))
        assert ask(port, "/cancel").body == b"[(42,)]"
        run.console.expect("cancelled")


def test_the_shape_of_aiosqlite(board):
    code = f"""
        import asyncio, aiosqlite, sqlite3, _thread

        async def gives_up(awaitable):
            try:
                await asyncio.wait_for(awaitable, 0.05)
            except asyncio.TimeoutError:
                return True

        async def main():
            async with aiosqlite.connect("/a.db", timeout=600, iter_chunk_size=2) as db:
                await db.executescript("create table t(a unique)")
                cursor = await db.executemany("insert into t values (?)", [(n,) for n in range(4)])
                print(cursor.rowcount, await db.execute_insert("insert into t values (9)"))
                await db.commit()
                try:
                    await db.execute("insert into t values (9)")
                except aiosqlite.IntegrityError:
                    await db.rollback()
                db.row_factory = aiosqlite.Row
                async with db.execute("select a from t") as cursor:
                    first = await cursor.fetchone()
                    # Another task's cancellation leaves this cursor alone.
                    print(await gives_up(db.execute({ENDLESS!r})))
                    print([first["a"]], end=" ")
                    async for row in cursor:
                        print(row["a"], end=" ")
                other = sqlite3.connect("/a.db")
                other.execute("begin exclusive")
                print(await gives_up(db.execute("select * from t")))
                await db.execute("select 1")  # The wait for the lock has ended too.
                other.close()
                async for line in db.iterdump():
                    pass
                print(line, db.in_transaction)
            try:
                await aiosqlite.connect("/no/such/folder.db")
            except aiosqlite.OperationalError as error:
                print(error)
            while _thread._count():
                await asyncio.sleep_ms(1)

        asyncio.run(main())
    """
    assert board.execute(code).splitlines() == [
        "4 (5,)",
        "True",
        "[0] 1 2 3 9 True",
        "COMMIT; False",
        "unable to open database file",
    ]
