"""The API, against the host's CPython. `make conformance` can run CPython's own tests too."""

import textwrap

import pytest

from tests.support.harness import lionpy, write_files
from tests.support.oracle import assert_as_cpython
from tests.support.seeds import seeded

# Each case is a program that leaves its answer in `out`. An error of SQLite's is an answer too.
RUNNER = """
import sqlite3, datetime

def compute(program):
    db = sqlite3.connect(":memory:")
    db.executescript("create table t(a unique, b); insert into t values (1,'x'),(2,'y'),(3,null)")
    names = {"sqlite3": sqlite3, "datetime": datetime, "db": db}
    names["q"] = lambda *arguments: db.execute(*arguments).fetchall()
    try:
        exec(program, names)
    except sqlite3.Error as error:
        found = [getattr(error, "sqlite_error" + each, None) for each in ("code", "name")]
        return type(error).__name__, str(error), found
    return names["out"]
"""
SUM = """
class Sum:
    def __init__(self): self.total = 0
    def step(self, value): self.total += value
    def inverse(self, value): self.total -= value
    def value(self): return self.total
    def finalize(self): return self.total
"""
PROGRAMS = [
    "out = q('select ?, ?2, ?', (1, 'é', b'\\0')), q('select :a, @b, $c', dict(a=1, b=2, c=3))",
    "q('select ?', ())",
    "q('select :a', {})",
    "q('select ?', {'a': 1})",
    "q('select ?', (object(),))",
    "q('select ?', (2**63,))",
    "q('select 1; select 2')",
    "out = q('select 1; -- and no more'), q(''), q('/* nothing */')",
    "q('insert into t values (1, 1)')",
    "q('select * from absent')",
    "db.close(); q('select 1')",
    "c = db.cursor(); c.close(); c.fetchone()",
    "db.executemany('select ?', [(1,)])",
    """
    c = db.executemany('insert into t values (?, ?)', ([n, n] for n in range(5, 9)))
    out = [c.rowcount, c.lastrowid, c.description, db.in_transaction]
    c.execute('replace into t values (9, 9)')
    out += [c.rowcount, c.lastrowid, db.total_changes]
    c.execute('select a, b as "the b" from t')
    out += [c.description, c.rowcount, c.fetchone(), c.fetchmany(), c.fetchmany(2), list(c)]
    out += [c.fetchone(), q('delete from t where a > 7 returning a')]
    """,
    """
    out = []
    db.set_trace_callback(out.append)
    for db.isolation_level in ('', 'immediate', None):
        with db:
            q('update t set b = ?', ('z',))
    db.isolation_level = 'EXCLUSIVE'
    try:
        with db:
            q('delete from t')
            raise KeyError
    except KeyError:
        out.append(q('select count(*) from t'))
    """,
    """
    db.row_factory, db.text_factory = sqlite3.Row, bytes
    row, other, _ = q('select a, b as Bee from t')
    out = row.keys(), row['bEE'], row[-1], row[:1], dict(row), len(row), row == other, list(row)
    """,
    """
    class Point:
        def __conform__(self, protocol): return '1;2'
    sqlite3.register_adapter(complex, str)
    sqlite3.register_converter('pair', lambda data: data.split(b';'))
    db = sqlite3.connect(':memory:', detect_types=3)
    db.execute('create table p(a pair(2), b, c timestamp)')
    db.execute('insert into p values (?, ?, ?)', (Point(), 2j, '2024-02-29 01:02:03.5'))
    c = db.execute('select a, b as "b [pair]", c from p')
    a, b, when = c.fetchone()
    out = a, b, when.isoformat(), [each[0] for each in c.description]
    """,
    """
    db.create_function('f', -1, lambda *a: repr(a))
    db.create_function('g', 1, lambda a: q('select ?', (a * 2,))[0][0])
    out = q("select f(1, 2.5, 'é', x'00', null)"), q('select g(a) from t')
    """,
    "db.create_function('f', 0, lambda: 1 / 0); q('select f()')",
    "db.create_function('f', 0, list); q('select f()')",
    SUM
    + "db.create_aggregate('s', 1, Sum); out = q('select s(a) from t'), q('select s(1) where 0')",
    SUM + "db.create_aggregate('s', 1, Sum); q('select s(b) from t')",
    SUM + "db.create_window_function('s', 1, Sum)\n"
    "out = q('select s(a) over (order by a rows 1 preceding) from t')",
    """
    db.create_collation('back', lambda a, b: (a < b) - (a > b))
    out = q('select b from t order by b collate back')
    """,
    """
    db.set_authorizer(lambda action, table, column, *_: sqlite3.SQLITE_IGNORE * (column == 'b'))
    out = q('select * from t')
    """,
    "db.set_authorizer(lambda *_: 1 / 0); q('select 1')",
    "db.set_progress_handler(lambda: True, 1); q('select * from t')",
    "db.create_function('f', 0, db.interrupt); q('select f() from t')",
    """
    out, other = [], sqlite3.connect(':memory:')
    db.backup(other, pages=1, progress=lambda *figures: out.append(figures))
    out += list(other.iterdump())
    """,
    """
    other = sqlite3.connect(':memory:')
    other.deserialize(db.serialize())
    out = other.execute('select * from t').fetchall()
    """,
    """
    q('update t set b = zeroblob(8)')
    with db.blobopen('t', 'b', 2) as blob:
        blob.write(b'abcdef')
        blob.seek(-3, 1)
        blob[0], blob[6:] = 65, b'yz'
        out = blob.read(2), blob.tell(), len(blob), blob[-1], blob[1:7:2], blob[:]
    """,
    "q('update t set b = zeroblob(8)'); db.blobopen('t', 'b', 2, readonly=True).write(b'a')",
    "db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 40); q('select ?', ('a' * 50,))",
    "out = db.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, 5), db.getlimit(3)",
    """
    class Counting(sqlite3.Cursor):
        def execute(self, sql):
            self.last = sql
            return super().execute(sql)
    class Own(sqlite3.Connection):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
        def cursor(self): return super().cursor(Counting)
    c = sqlite3.connect(':memory:', factory=Own).cursor().execute('select 1')
    out = c.last, c.fetchall(), type(c.connection).__name__
    """,
    """
    a, b = (sqlite3.connect('file:m?mode=memory&cache=shared', uri=True) for _ in 'ab')
    a.execute('create table s as select 7')
    out = b.execute('select * from s').fetchall()
    """,
    "c = db.execute('select * from t'); c.fetchone(); q('drop table t')",
    "out = [sqlite3.complete_statement(each) for each in ('select 1;', \"select ';\")]",
    """
    q('create virtual table f using fts5(words)')
    q("insert into f values ('warm pump'), ('cold valve')")
    out = q("select words, json_extract('[4]', '$[0]') from f where f match 'valve'")
    """,
]


def test_programs_agree_with_cpython(script):
    assert_as_cpython(script, RUNNER, [(textwrap.dedent(each),) for each in PROGRAMS])


@pytest.mark.long
def test_values_agree_with_cpython(script):
    generator = seeded("values")
    values = [None, True, "", b"", "a\0b", "温度", "\ud800", bytearray(b"ab"), 1e999, 1e-300]
    values += [
        sign * 2**bits + step for sign in (1, -1) for bits in (31, 62, 63) for step in (-1, 0)
    ]
    values += [round(generator.uniform(-1e4, 1e4), 3) for _ in range(40)]
    code = """
import sqlite3
db = sqlite3.connect(":memory:")
db.create_function("same", 1, lambda value: value)
def compute(value):
    return db.execute("select ?1, same(?1), typeof(?1), ?1 || ''", (value,)).fetchone()
"""
    assert_as_cpython(script, code, [(value,) for value in values])


@pytest.mark.long
def test_local_time_is_the_apps(kernel, tmp_path):
    files = {
        "system.toml": '[apps.a]\nsource = "."\nrestart = "never"\nenv = { TZ = "ABC-5:30" }',
        "main.py": """
            import sqlite3
            query = "select time(1700000000, 'unixepoch', 'localtime')"
            print(*sqlite3.connect(":memory:").execute(query).fetchone())
        """,
    }
    done = lionpy("run", write_files(tmp_path, files), *kernel, env={"TZ": "XYZ+3"})
    assert done.stdout.split() == [b"03:43:20"]
