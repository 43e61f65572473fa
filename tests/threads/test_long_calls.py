"""Signals, releasing the GIL for part of a function, and failing a call from another thread."""

import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

SOURCE = r"""
#define _POSIX_C_SOURCE 200809L
#include "common.h"
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

typedef struct { int n; } Locked;
typedef struct { int n; } Open;

/* Waits for another thread to call `meet`, which it cannot while this one has the GIL. */
static atomic_int meetings, spins;
static bool wait_for(atomic_int *counter, int value) {
    for (int i = 0; i < 10000 && *counter < value; i++)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    return *counter >= value;
}
TR_FUNCTION(void, meet, void) { meetings++; }

TR_FUNCTION(int, spin, double seconds) {
    for (time_t end = time(NULL) + (time_t)seconds; time(NULL) < end;)
        if (TrErr_CheckSignals() < 0)
            return TrErr_CheckSignals() < 0 ? -1 : (TrErr_Set(TR_EXC_VALUE, "forgotten"), -1);
    return 0;
}
TR_FUNCTION(void, check_after_raising, void) {
    TrErr_CheckSignals();
    TrErr_Set(TR_EXC_KEY, NULL);
    if (TrErr_CheckSignals() != -1 || !TrErr_Catch(TR_EXC_KEY) || TrErr_CheckSignals() != 0)
        TrErr_Set(TR_EXC_VALUE, "wrong");
}
/* The two meet, and then the second keeps the GIL until the first has checked. */
static void *check_when_met(void *unused) {
    spins = 1;
    wait_for(&spins, 2);
    spins = 3 + TrErr_CheckSignals();
    return unused;
}
TR_FUNCTION(void, check_here, void) { check_when_met(NULL); }
TR_FUNCTION(void, check_on_c_thread, void) {
    pthread_t thread;
    pthread_create(&thread, NULL, check_when_met, NULL), pthread_join(thread, NULL);
}
TR_FUNCTION(bool, await_checker, void) { return wait_for(&spins, 1); }
TR_FUNCTION(bool, hog, void) {
    spins = 2;
    bool has_checked = wait_for(&spins, 3);
    spins = 0;
    return has_checked;
}

TR_FUNCTION(TrObject *, partly, TrCall *call, TrObject *callback, bool acquires) {
    TrCall_AcquireGil(call);
    if (TrCall_ReleaseGil(call) < 0 || TrCall_ReleaseGil(call) < 0)
        return NULL;
    TrObject *result = TrObject_Call(callback, NULL, 0, NULL);
    if (result && !wait_for(&meetings, meetings + 1))
        TrErr_Set(TR_EXC_VALUE, "no other thread ran");
    if (acquires)
        TrCall_AcquireGil(call), TrCall_AcquireGil(call);
    return result;
}
TR_FUNCTION(bool, holds_it_again, TrCall *call) {
    TrCall_ReleaseGil(call), TrCall_AcquireGil(call);
    int before = meetings;
    nanosleep(&(struct timespec){0, 30000000}, NULL);
    return meetings == before;
}
TR_FUNCTION(int, locked_release, TrCall *call, Locked *self, TrObject *before, TrObject *after) {
    if (before != TR_NONE && !TR_AS(call, before, Open))
        return -1;
    if (TrCall_ReleaseGil(call) < 0 || (after != TR_NONE && !TR_AS(call, after, Open)))
        return -1;
    int seen = self->n;
    nanosleep(&(struct timespec){0, 100000}, NULL);
    TrCall_AcquireGil(call);
    return self->n = seen + 1;
}
TR_FUNCTION(int, open_release, TrCall *call, Open *self) { return self->n + TrCall_ReleaseGil(call); }

typedef struct { TrCall *call; TrObject *class_; int index; } Task;
static void *work(void *argument) {
    Task *task = argument;
    char message[] = "first \xff";
    while (task->index > 0 && !TrCall_Failed(task->call)) {}
    TrCall_Fail(task->call, task->index ? TR_EXC_TYPE : task->class_, task->index ? "later" : message);
    memset(message, 0, sizeof message);
    return NULL;
}
TR_FUNCTION(char *, in_parallel, TrCall *call, TrObject *class_, bool raises_too) {
    pthread_t threads[4];
    Task tasks[4];
    for (int i = 4; i--;)
        tasks[i] = (Task){call, class_, i}, pthread_create(&threads[i], NULL, work, &tasks[i]);
    for (int i = 4; i--;)
        pthread_join(threads[i], NULL);
    if (raises_too)
        TrErr_Set(TR_EXC_OS, "own");
    return strdup("result");
}
TR_FUNCTION(bool, fail_if_raises, TrCall *call, TrObject *callback) {
    TrObject_Release(TrObject_Call(callback, NULL, 0, NULL));
    if (TrErr_Occurred())
        TrCall_Fail(call, NULL, NULL);
    return TrCall_Failed(call);
}
TR_FUNCTION(void, open_del, TrCall *call, Open *self) {
    if (self->n)
        TrCall_Fail(call, TR_EXC_KEY, NULL);
}

#define BOTH(name, function, flags) TrModule_RegisterFunction(module, name, TR_DEF(function), flags, NULL), \
    TrModule_RegisterFunction(module, "released_" name, TR_DEF(function), flags | TR_RELEASE_GIL, NULL)
static int setup(TrModule *module) {
    BOTH("meet", meet, 0), BOTH("spin", spin, 0), BOTH("check_after_raising", check_after_raising, 0);
    BOTH("check_here", check_here, 0), BOTH("check_on_c_thread", check_on_c_thread, 0), BOTH("hog", hog, 0);
    BOTH("await_checker", await_checker, 0), BOTH("partly", partly, 0), BOTH("holds_it_again", holds_it_again, 0);
    BOTH("in_parallel", in_parallel, TR_RESULT_OWNED), BOTH("fail_if_raises", fail_if_raises, 0);
    TrType *CLASS(Open, 0, TR_DERIVE_INIT);
    MEMBER(Open, n, " = 0", 0), METHOD("release", open_release, 0), METHOD("__del__", open_del, 0), READY();
    CLASS(Locked, TR_TYPE_LOCK, 0);
    METHOD("release(self, before=None, after=None)", locked_release, 0);
    return READY() ? 0 : -1;
}
TR_MODULE(long_calls, setup, TR_MODULE_THREAD_SAFE)
"""

either_way = pytest.mark.parametrize("prefix", ["", "released_"])


@pytest.fixture(scope="module")
def m(build, request):
    return build("long_calls", SOURCE, flags=["-pthread", f"-I{request.config.rootpath / 'tests' / 'support'}"])


@pytest.fixture
def alarm():
    def alarm(handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.03)

    earlier = signal.getsignal(signal.SIGALRM)
    yield alarm
    signal.signal(signal.SIGALRM, earlier)


@pytest.fixture
def visitor(m):
    def repeat():
        while not is_over.wait(0.001):
            m.meet()

    is_over, thread = threading.Event(), threading.Thread(target=repeat)
    thread.start()
    yield
    is_over.set()
    thread.join()


@either_way
def test_ctrl_c_ends_a_loop(m, alarm, prefix):
    alarm(signal.default_int_handler)
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        getattr(m, prefix + "spin")(20)
    assert time.monotonic() - start < 10


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_ctrl_c_ends_a_loop_in_the_child_of_a_thread(m, alarm):
    def fork():
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        alarm(lambda *_: os._exit(7 if time.monotonic() - start < 10 else 1))
        m.released_spin(20)
        os._exit(2)

    start = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(fork).result() == 7


@either_way
def test_a_check_fails_while_an_exception_is_raised(m, prefix):
    check = getattr(m, prefix + "check_after_raising")
    check()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(check).result()


@pytest.mark.parametrize("name", ["released_check_here", "released_check_on_c_thread"])
def test_a_check_on_another_thread_does_not_wait_for_the_gil(m, name):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(getattr(m, name))
        assert m.released_await_checker() and m.hog()


@either_way
@pytest.mark.parametrize("acquires", [True, False])
def test_the_gil_is_released_for_part_of_a_function(m, visitor, prefix, acquires):
    partly = getattr(m, prefix + "partly")
    assert partly(lambda: m.partly(lambda: "inner", not acquires), acquires) == "inner"
    with pytest.raises(ZeroDivisionError):
        partly(lambda: 1 / 0, acquires)


@pytest.mark.skipif(not getattr(sys, "_is_gil_enabled", lambda: True)(), reason="there is no GIL")
def test_the_gil_is_taken_back(m, visitor):
    assert m.holds_it_again()


def test_a_lock_lasts_while_the_gil_is_released(m):
    it = m.Locked()
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: it.release(), range(100))) == list(range(1, 101))


def test_a_struct_without_a_lock_is_never_used_without_the_gil(m):
    with pytest.raises(RuntimeError, match=r"Open.release\(\) cannot release the GIL: 'Open' needs TR_TYPE_LOCK"):
        m.Open().release()
    with pytest.raises(RuntimeError, match="cannot release the GIL: a struct from TR_AS"):
        m.Locked().release(before=m.Open())
    with pytest.raises(RuntimeError, match="'Open' needs TR_TYPE_LOCK to be used without the GIL"):
        m.Locked().release(after=m.Open())


@either_way
@pytest.mark.parametrize("raises_too", [False, True])
def test_the_first_failure_of_any_thread_is_raised(m, prefix, raises_too):
    with pytest.raises(LookupError, match=r"^first \ufffd$") as caught:
        getattr(m, prefix + "in_parallel")(LookupError, raises_too)
    assert repr(caught.value.__context__) == ("OSError('own')" if raises_too else "None")


@either_way
def test_a_raised_exception_can_be_the_failure(m, prefix):
    fail_if_raises = getattr(m, prefix + "fail_if_raises")
    assert fail_if_raises(int) is False
    with pytest.raises(ZeroDivisionError) as caught:
        fail_if_raises(lambda: 1 / 0)
    assert caught.value.__context__ is None


def test_a_destructors_failure_is_reported(m, monkeypatch):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(repr(report.exc_value)))
    m.Open(1)
    gc.collect()
    assert reports == ["KeyError()"]
