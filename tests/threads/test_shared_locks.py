"""Calls that share an object's lock, and calls that take no turn."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

SOURCE = r"""
#include "common.h"

typedef struct { int unused; } Base;
typedef struct { int n; } Store;

static _Atomic int destroyed;
TR_FUNCTION(void, store_del, Store *self) { self->n = -1, destroyed++; }
TR_FUNCTION(int, count_destroyed, void) { return destroyed; }
TR_FUNCTION(int, during, TrCall *call, Store *self, TrObject *callback) {
    if (TR_SELF_AS(call, Base))
        TrObject_Release(TrObject_Call(callback, NULL, 0, NULL));
    return self->n;
}

static int setup(TrModule *module) {
    TrType *CLASS(Base, TR_TYPE_LOCK, 0);
    TrType *base = READY();
    CLASS(Store, 0, TR_DERIVE_INIT | TR_DERIVE_CLOSE);
    BASE(base), MEMBER(Store, n, " = 0", 0), METHOD("__del__", store_del, 0);
    METHOD("write(self, callback) -> int", during, TR_RELEASE_GIL);
    METHOD("read(self, callback) -> int where self is shared", during, TR_RELEASE_GIL);
    METHOD("poke(self, callback) -> int where self is unlocked", during, 0);
    READY();
    return TrModule_RegisterFunction(module, "destroyed", TR_DEF(count_destroyed), 0, NULL);
}
TR_MODULE(sharing, setup, TR_MODULE_THREAD_SAFE)
"""


@pytest.fixture(scope="module")
def m(build, request):
    return build("sharing", SOURCE, flags=[f"-I{request.config.rootpath / 'tests' / 'support'}"])


@pytest.fixture
def pool():
    with ThreadPoolExecutor(6) as pool:
        yield pool


@pytest.fixture
def hold(pool):
    """Start a call on another thread. The function that this returns lets it end, and gives its result."""
    endings = []

    def hold(method, then=int):
        inside, done = threading.Event(), threading.Event()
        call = pool.submit(method, lambda: (inside.set(), done.wait(30), then()))
        endings.append(done)
        assert inside.wait(30)
        return lambda: done.set() or call.result(30)

    yield hold
    for done in endings:
        done.set()


def is_waiting(future):
    return not wait([future], 0.1).done


def test_sharers_run_together(m, pool):
    it, barrier = m.Store(7), threading.Barrier(6, timeout=30)
    assert list(pool.map(it.read, [barrier.wait] * 6)) == [7] * 6


@pytest.mark.parametrize(("first", "second"), [("read", "write"), ("write", "read")])
def test_a_sharer_and_an_exclusive_user_take_turns(m, pool, hold, first, second):
    it = m.Store()
    end = hold(getattr(it, first))
    call = pool.submit(getattr(it, second), int)
    assert is_waiting(call)
    assert (end(), call.result(30)) == (0, 0)


def test_a_later_sharer_lets_a_waiting_writer_go_first(m, pool, hold):
    it = m.Store()
    end = hold(it.read, then=lambda: it.read(int))
    assert is_waiting(pool.submit(setattr, it, "n", 1))
    later = pool.submit(it.read, int)
    assert is_waiting(later)
    assert (end(), later.result(30)) == (0, 1)


def test_a_sharer_does_not_wait_for_a_writer_that_waits_for_it(m, pool, hold):
    a, b = m.Store(), m.Store()
    reader, holder = hold(a.read, then=lambda: b.write(int)), hold(b.write, then=lambda: a.read(int))
    writer = pool.submit(setattr, a, "n", 1)
    assert is_waiting(writer) and is_waiting(first := pool.submit(reader))
    assert (holder(), first.result(30), writer.result(30)) == (0, 0, None)


def test_no_writer_overlaps_anyone_and_none_is_starved(m, pool):
    it, inside, overlaps, is_over = m.Store(), [], [], threading.Event()

    def visit(kind):
        inside.append(kind)
        time.sleep(0.001)
        now = inside.copy()
        overlaps.extend(now if "write" in now and len(now) > 1 else [])
        inside.remove(kind)

    def read():
        while not is_over.is_set():
            it.read(lambda: visit("read"))

    readers = [pool.submit(read) for _ in range(4)]
    writers = [pool.submit(it.write, lambda: visit("write")) for _ in range(40)]
    is_starved = wait(writers, 30).not_done
    is_over.set()
    assert not is_starved and [each.exception() for each in readers + writers] == [None] * 44 and overlaps == []


def test_one_thread_may_go_from_either_use_to_the_other(m, pool):
    it = m.Store()
    assert it.read(lambda: it.write(lambda: it.read(lambda: setattr(it, "n", 3)))) == 3
    assert pool.submit(it.write, int).result(30) == 3


def test_of_two_sharers_that_both_want_it_all_one_raises(m, pool):
    it, barrier = m.Store(), threading.Barrier(2, timeout=30)
    calls = [pool.submit(it.read, lambda: (barrier.wait(), it.write(int))) for _ in range(2)]
    [error] = filter(None, (call.exception(30) for call in calls))
    assert isinstance(error, RuntimeError) and "deadlock" in str(error)


@pytest.mark.parametrize("method", ["read", "write"])
def test_an_unlocked_call_runs_during_another(m, pool, hold, method):
    it = m.Store(2)
    hold(getattr(it, method))
    assert pool.submit(it.poke, int).result(10) == 2


@pytest.mark.parametrize("method", ["read", "poke"])
def test_closing_inside_a_call_defers_the_destructor(m, method):
    call, before = getattr(m.Store(2), method), m.destroyed()
    assert call(call.__self__.close) == 2 and m.destroyed() == before + 1
    with pytest.raises(ValueError, match="closed"):
        call(int)


def test_closing_does_not_wait_for_an_unlocked_call(m, hold):
    it, before = m.Store(2), m.destroyed()
    end = hold(it.poke)
    it.close()
    assert (m.destroyed(), end(), m.destroyed()) == (before, 2, before + 1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_may_share_what_another_thread_was_sharing_but_not_have_it_all(m, hold):
    it = m.Store(2)
    hold(it.read)
    if (child := os.fork()) == 0:
        status = 1
        try:
            with pytest.raises(RuntimeError, match="forked"):
                it.write(int)
            status = it.read(int)
        finally:
            os._exit(status)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
