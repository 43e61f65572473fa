"""examples-c/lite.c, against the standard library's sqlite3."""

import gc
import itertools
import random
import signal
import sqlite3
import threading
import weakref
from array import array
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

COUNT = "with recursive n(i) as (select 1 union all select i + 1 from n limit ?) "
ENDLESS = -1


@pytest.fixture(scope="module")
def lite(example):
    return example("lite")


@pytest.fixture
def db(lite):
    with lite.Connection(":memory:") as db:
        yield db


def test_a_database_outlasts_its_connection(lite, tmp_path):
    with lite.Connection(tmp_path / "birds.db") as db:
        db.execute("create table birds (name, wingspan)")
        db.execute("insert into birds values (?, ?)", ("wren", 0.15))
        with pytest.raises(lite.Error, match="no such table: fish") as caught:
            db.execute("select * from fish")
    assert caught.value.code == 1
    assert list(lite.Connection(tmp_path / "birds.db").execute("select * from birds")) == [("wren", 0.15)]


def any_value(rng):
    size = rng.choice([0, 1, 5, 300])
    text = "".join(rng.choices("a\0'é漢🐍", k=size))
    edge = rng.choice([True, -(2**63), 2**63 - 1, float("inf"), float("nan"), -0.0])
    data = rng.choice([bytes, bytearray, memoryview])(rng.randbytes(size))
    return rng.choice([None, rng.randrange(-9, 9), rng.uniform(-1e9, 1e9), text, data, edge])


def any_statement(rng):
    key, value, width = rng.randrange(30), any_value(rng), rng.randrange(1, 40)
    return rng.choice(
        [
            ("insert into t values (?, ?)", (key, value)),
            ("insert into t values (?, ?) returning *", [key, value]),
            ("update t set v = ? where k = ?; -- a comment", (value, key)),
            ("delete from t where k = ?", (key,)),
            ("select k, v, typeof(v) from t where k >= ? order by k", (key,)),
            (f"select {rng.randrange(200)}, same(v), shown(k, v, ?), shown() from t", (value,)),
            ("select " + ", ".join("?" * width), [any_value(rng) for _ in range(width)]),
            (rng.choice(["begin", "commit", "rollback", "selec", "select same()"]), ()),
        ]
    )


@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_the_standard_library(lite, db, seed):
    def outcome(connection, statement):
        try:
            return repr(list(connection.execute(*statement)))
        except (lite.Error, sqlite3.Error) as error:
            return str(error)

    rng = random.Random(seed)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as theirs:
        for each in (db, theirs):
            each.execute("create table t (k integer primary key, v)")
            each.create_function("same", 1, lambda value: value)
            each.create_function("shown", -1, lambda *values: repr(values))
        for _ in range(400):
            statement = any_statement(rng)
            assert outcome(db, statement) == outcome(theirs, statement), statement


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (["insert into t values (1); select 2"], ValueError, "one SQL statement"),
        (["insert into t values (1); nonsense"], ValueError, "one SQL statement"),
        (["insert into t values (?)"], ValueError, "has 1 parameters, but got 0"),
        (["insert into t values (?)", (1, 2)], ValueError, "has 1 parameters, but got 2"),
        (["", (1,)], ValueError, "has 0 parameters, but got 1"),
        (["insert into t values (?)", [1j]], TypeError, "must be None, int, float, str or a bytes-like"),
        (["insert into t values (?)", "a"], TypeError, "parameters"),
        (["insert into t values (?)", [2**63]], OverflowError, None),
        (["insert into t values (?)", ["\ud800"]], UnicodeEncodeError, None),
        (["insert into t values (1)\0"], ValueError, "null|NUL"),
    ],
)
def test_a_mistake_raises_each_time_and_runs_nothing(db, arguments, error, message):
    db.execute("create table t (v)")
    for _ in range(2):
        with pytest.raises(error, match=message):
            db.execute(*arguments)
    assert list(db.execute("select * from t")) == []


def test_errors_have_the_librarys_code_and_message(lite, db, tmp_path):
    db.execute("create table t (v unique)")
    for fail, code, message in [
        (lambda: lite.Connection(tmp_path / "no" / "folder"), 14, "unable to open"),
        (lambda: db.execute("insert into t values (1), (1)"), 19, "UNIQUE constraint failed: t.v"),
        (lambda: db.create_function("f", -2, int), 21, "misuse"),
    ]:
        with pytest.raises(lite.Error, match=message) as caught:
            fail()
        assert caught.value.code == code


def test_no_statement_gives_no_rows(db):
    assert [list(db.execute(sql)) for sql in ("", " -- nothing", ";")] == [[], [], []]


def test_any_buffer_is_a_blob(db):
    assert next(db.execute("select ?, ?", (array("B", b"ab"), array("d")))) == (b"ab", b"")


def test_a_row_that_is_not_utf8_raises_and_the_next_follows(db):
    rows = db.execute("values (1, cast(x'ff' as text), 2), (3, 4, 5)")
    with pytest.raises(UnicodeDecodeError):
        next(rows)
    assert list(rows) == [(3, 4, 5)]


def test_iterators_over_one_text_are_independent(db):
    spent, first, second = (db.execute(COUNT + "select i from n", (3,)) for _ in range(3))
    assert list(spent) == [(1,), (2,), (3,)]
    third = db.execute(COUNT + "select i from n", (2,))
    assert [next(spent, None), next(first), next(third), next(first), next(spent, None)] == [
        None,
        (1,),
        (1,),
        (2,),
        None,
    ]
    assert (list(first), len(list(second)), list(third)) == ([(3,)], 3, [(2,)])


def test_a_cached_statement_forgets_its_parameters_and_follows_the_schema(db):
    db.execute("create table t as select 1")
    assert list(db.execute("select *, ? from t", [2])) == [(1, 2)]
    db.execute("alter table t add column b default 3")
    assert list(db.execute("select *, ? from t", [None])) == [(1, 3, None)]


def test_a_parameter_may_run_the_statement_that_it_is_for(db):
    class Meddling(list):
        def __getitem__(self, index):
            return next(db.execute("select ?, ?", (7, 8)))[index] + 1

    assert list(db.execute("select ?, ?", Meddling([0, 0]))) == [(8, 9)]


@pytest.mark.parametrize(
    ("function", "error"), [(lambda i: 1 // (3 - i), ZeroDivisionError), ({1: 0, 2: 1, 3: []}.get, TypeError)]
)
def test_what_a_function_raises_ends_the_statement(db, function, error):
    db.create_function("f", 1, function)
    rows = db.execute(COUNT + "select f(i) from n", (5,))
    assert [next(rows), next(rows)] == [(0,), (1,)]
    with pytest.raises(error) as caught:
        next(rows)
    assert (caught.value.__context__, list(rows), list(db.execute("select f(2)"))) == (None, [], [(1,)])


def test_a_function_may_query_but_not_step_its_own_statement(db):
    db.create_function("factorial", 1, lambda n: n * next(db.execute("select factorial(?)", [n - 1]))[0] if n else 1)
    assert list(db.execute("select factorial(10), factorial(3)")) == [(3628800, 6)]
    db.create_function("f", 1, lambda i: i == 2 and next(rows))
    rows = db.execute(COUNT + "select f(i) from n", (5,))
    with pytest.raises(ValueError, match="already running"):
        list(rows)


class Function:
    """The identity, which can hold anything and be weakly referenced."""

    def __call__(self, value):
        return value


def test_a_function_lasts_until_it_is_replaced_or_refused(lite, db):
    functions = [Function() for _ in range(3)]
    watched = list(map(weakref.ref, functions))
    db.create_function("f", 1, functions.pop(0))
    db.create_function("f", 1, functions.pop(0))
    with suppress(lite.Error):
        db.create_function("f", -2, functions.pop(0))
    assert [each() is not None for each in watched] == [False, True, False]
    db.close()
    assert watched[1]() is None


def is_locked(path):
    """Whether a connection in the exclusive locking mode is still open."""
    with closing(sqlite3.connect(path, timeout=0)) as other:
        try:
            other.execute("select * from sqlite_master")
        except sqlite3.OperationalError:
            return True
    return False


def open_exclusively(lite, path):
    db = lite.Connection(path)
    for sql in ("pragma locking_mode = exclusive", "pragma synchronous = off", "begin exclusive", "commit"):
        list(db.execute(sql))
    return db


def in_place(action, _):
    action()


def on_a_thread(action, _):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(action).result()


def in_a_callback(action, held):
    """In a function of the connection itself, while there is one to use."""
    if "db" not in held or held["db"].closed:
        return action()
    held["actions"].append(action)
    held["db"].execute("select act()")


@pytest.fixture
def quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.usefixtures("quick_collections")
@pytest.mark.parametrize("where", [in_place, on_a_thread, in_a_callback])
@pytest.mark.parametrize("is_cycle", [False, True])
def test_objects_go_in_every_order(lite, tmp_path, where, is_cycle):
    def read():
        if "rows" in held and "close" in done:
            with pytest.raises(ValueError, match="closed"):
                next(held["rows"])
        elif "rows" in held:
            assert list(held["rows"]) == [(1,), (2,)]

    steps = {
        "close": lambda: "db" in held and (held["db"].close(), done.add("close")),
        "drop the connection": lambda: held.pop("db"),
        "drop the rows": lambda: held.pop("rows"),
        "read": read,
        "collect": gc.collect,
    }
    path = tmp_path / "db"
    for order in itertools.permutations(steps):
        db, function, actions, done = open_exclusively(lite, path), Function(), [], set()
        db.create_function("f", 1, function)
        db.create_function("act", 0, lambda actions=actions: in_place(actions.pop(), None))
        held = {"db": db, "rows": db.execute(COUNT + "select f(i) from n", (2,)), "actions": actions}
        function.cycle = is_cycle and (db, held["rows"])
        watched = weakref.ref(function)
        del db, function
        assert is_locked(path)
        for name in order:
            where(steps[name], held)
        if watched():
            assert is_cycle, order
            gc.collect()
        assert watched() is None and not is_locked(path), order


def test_closing_leaves_a_virtual_tables_own_statements_alone(lite, tmp_path):
    with open_exclusively(lite, tmp_path / "db") as db:
        db.execute("create virtual table t using fts5(body)")
        for i in range(200):
            db.execute(f"insert into t values ('word{i}')")
        assert list(db.execute("select rowid from t('word7')")) == [(8,)]
    assert not is_locked(tmp_path / "db")


def test_threads_share_a_connection_and_its_rows(db):
    db.create_function("f", 1, Function())
    shared = db.execute(COUNT + "select f(i) from n", (2000,))

    def work(_):
        # Each of these iterators is dropped half read, while other threads are stepping.
        return [next(db.execute("values (f(?)), (0)", row))[0] for row in shared]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(itertools.chain(*pool.map(work, range(4)))) == list(range(1, 2001))


def test_a_connection_is_closed_under_threads_that_use_it(lite):
    def work():
        rows = db.execute(COUNT + "select f(i) from n", (100_000,))
        started.wait(30)
        with pytest.raises(ValueError, match="closed"):
            list(rows)

    with ThreadPoolExecutor(3) as pool:
        for _ in range(20):
            db, started = lite.Connection(":memory:"), threading.Barrier(4)
            db.create_function("f", 1, Function())
            workers = [pool.submit(work) for _ in range(3)]
            started.wait(30)
            db.close()
            for worker in workers:
                worker.result()
    with pytest.raises(ValueError, match="closed"):
        db.interrupt()


@pytest.mark.parametrize("is_threaded", [False, True])
def test_rows_that_are_made_during_close_are_closed(db, is_threaded):
    closer = threading.Thread(target=db.close)
    db.create_function("f", 0, (lambda: closer.start() or closer.join(0.1)) if is_threaded else db.close)
    with pytest.raises(ValueError, match="closed"):
        rows = db.execute("values (f()), (2)")
        if is_threaded:
            closer.join()
        next(rows)


def test_another_thread_interrupts(lite, db):
    started = threading.Event()
    db.create_function("start", 0, started.set)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (started.wait(30), db.interrupt()))
        with pytest.raises(lite.Error, match="interrupted") as caught:
            db.execute(COUNT + "select count(case i when 1 then start() end) from n", (ENDLESS,))
    assert (caught.value.code, list(db.execute("select 1"))) == (9, [(1,)])


def test_ctrl_c_ends_a_query(db):
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            db.execute(COUNT + "select count(*) from n", (ENDLESS,))
    finally:
        signal.signal(signal.SIGALRM, earlier)
    assert (caught.value.__context__, list(db.execute("select 1"))) == (None, [(1,)])
