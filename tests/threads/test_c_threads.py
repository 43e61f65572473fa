"""A thread that C started keeps its Python thread state between callbacks, and gives it up when it ends."""

import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

SOURCE = r"""
#include <typereg.h>
#include <pthread.h>
#include <semaphore.h>

/* One worker, which outlives modules and interpreters. */
static pthread_t worker;
static sem_t asked, answered;
static TrObject *job;
static void (*native_job)(void);

static void call_and_release(void *function) {
    TrObject_Release(TrObject_Call(function, NULL, 0, NULL));
    TrObject_Release(function);
}
static void *serve(void *farewell) {
    for (; sem_wait(&asked) != 0 || job || native_job; sem_post(&answered))
        native_job ? native_job() : call_and_release(job);
    pthread_key_t key;
    if (farewell && pthread_key_create(&key, call_and_release) == 0)
        pthread_setspecific(key, farewell);
    return NULL;
}
static void ask(TrObject *function, void (*native)(void)) {
    job = function, native_job = native;
    sem_post(&asked);
    while ((job || native_job) && sem_wait(&answered) != 0) {}
}
static void end_worker(void) { ask(NULL, NULL), pthread_join(worker, NULL); }

TR_FUNCTION(void, start, TrObject *farewell) {
    sem_init(&asked, 0, 0), sem_init(&answered, 0, 0);
    pthread_create(&worker, NULL, serve, TrObject_Retain(farewell));
}
TR_FUNCTION(void, run, TrObject *function) { ask(TrObject_Retain(function), NULL); }
TR_FUNCTION(void, run_native, size_t address) { ask(NULL, (void (*)(void))address); }
TR_FUNCTION(void, join, void) { end_worker(); }
TR_FUNCTION(void, join_after_python, void) { atexit(end_worker); }

static TrCallback *stored;
static void call_stored(void) { TrObject_Release(TrCallback_Call(stored, NULL, 0)); }
TR_FUNCTION(void, store, TrCallback *callback) { stored = callback; }
TR_FUNCTION(void, run_stored, void) { ask(NULL, call_stored); }
TR_FUNCTION(void, run_callback, TrCallback *callback) { stored = callback, ask(NULL, call_stored); }

typedef struct { int unused; } Locked;
TR_FUNCTION(void, run_locked, Locked *self, TrObject *function) {
    (void)self, call_and_release(TrObject_Retain(function));
}

static int setup(TrModule *module) {
    TrModule_RegisterFunction(module, "store where callback is kept by module until released", TR_DEF(store), 0, NULL);
    TrModule_RegisterFunction(module, "run_stored", TR_DEF(run_stored), TR_RELEASE_GIL, NULL);
    TrModule_RegisterFunction(module, "run_callback where callback is temporary", TR_DEF(run_callback), TR_RELEASE_GIL,
                              NULL);
    TrType *type = TrType_Setup(module, "Locked", TR_STRUCT(Locked));
    TrType_RegisterMethod(type, "run", TR_DEF(run_locked), TR_RELEASE_GIL, NULL);
    TrType_Ready(&type);
    TrModule_RegisterFunction(module, "start(farewell=...)", TR_DEF(start), 0, NULL);
    TrModule_RegisterFunction(module, "run", TR_DEF(run), TR_RELEASE_GIL, NULL);
    TrModule_RegisterFunction(module, "run_native", TR_DEF(run_native), TR_RELEASE_GIL, NULL);
    TrModule_RegisterFunction(module, "join", TR_DEF(join), TR_RELEASE_GIL, NULL);
    TrModule_RegisterFunction(module, "join_with_gil", TR_DEF(join), 0, NULL);
    return TrModule_RegisterFunction(module, "join_after_python", TR_DEF(join_after_python), 0, NULL);
}
TR_MODULE(worker, setup, TR_MODULE_THREAD_SAFE)
"""

PRELUDE = """
import os, sys, threading, worker

local, freed = threading.local(), threading.Semaphore(0)

class Token:
    __del__ = staticmethod(freed.release)

def count():
    local.count = getattr(local, "count", 0) + 1
    os.write(1, b"%d " % local.count)

def hold():
    local.token = Token()
"""


@pytest.fixture
def output(build, python):
    build.compile("worker", SOURCE, flags=["-pthread"])

    def output(code, prelude=PRELUDE, options=()):
        result = python("-u", "-Wignore", *options, "-c", prelude + textwrap.dedent(code), timeout=60)
        assert result.stderr == ""
        return result.stdout.split()

    return output


def test_thread_locals_last_as_long_as_the_thread(output):
    code = """
        for _ in range(2):
            worker.start()
            for _ in range(3):
                worker.run(count)
            worker.join()
    """
    assert output(code) == ["1", "2", "3"] * 2


@pytest.mark.parametrize("join", ["join", "join_with_gil"])
def test_the_state_is_freed_when_the_thread_ends(output, join):
    """The collector tries to stop every thread meanwhile, which one that is joining with the GIL does not allow."""
    code = f"""
        import gc, time
        def collect():
            while not is_over:
                gc.collect(0), time.sleep(0.001)
        is_over, collector = False, threading.Thread(target=collect)
        collector.start()
        for _ in range(10):
            worker.start()
            worker.run(hold)
            assert not freed.acquire(blocking=False)
            worker.{join}()
            assert freed.acquire(timeout=20)
        is_over = True
    """
    output(code)


def test_threads_that_come_and_go_leave_no_memory_behind(output):
    code = """
        import gc
        def blocks_after(threads):
            for _ in range(threads):
                worker.start(), worker.run(lambda: [hold(), [(n / 2, [n]) for n in range(20)]]), worker.join()
                assert freed.acquire(timeout=20)
            gc.collect()
            return sys.getallocatedblocks()
        before = blocks_after(10)
        assert blocks_after(200) - before < 200
    """
    output(code)


def test_what_the_state_held_may_call_back_as_it_is_freed(output):
    code = """
        import ctypes
        class Token:
            def __del__(self):
                ctypes.CFUNCTYPE(None)(count)()
                worker.start(), worker.run(count), worker.join(), freed.release()
        worker.start(), worker.run(hold), worker.join_with_gil()
        assert freed.acquire(timeout=20)
    """
    assert output(code) == ["1", "1"]


def test_the_threads_own_destructors_may_call_back(output):
    code = """
        worker.start(lambda: (hold(), print("farewell")))
        worker.run(hold), worker.join()
        assert freed.acquire(timeout=20) and freed.acquire(timeout=20)
    """
    assert output(code) == ["farewell"]


def test_an_exception_is_reported_and_does_not_stay(output):
    code = """
        sys.unraisablehook = lambda report: print(report.exc_type.__name__)
        worker.start(), worker.run(count), worker.run(lambda: 1 / 0), worker.run(count), worker.join()
    """
    assert output(code) == ["1", "ZeroDivisionError", "2"]


def test_other_ways_into_python_share_the_state(output):
    code = """
        import ctypes
        native = ctypes.CFUNCTYPE(None)(count)
        worker.start(), worker.run(count)
        worker.run_native(ctypes.cast(native, ctypes.c_void_p).value)
        worker.run(count), worker.join()
    """
    assert output(code) == ["1", "2", "3"]


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "worker.join_with_gil()",
        "atexit.register(worker.join_with_gil)",
        "last = type('Last', (), {'__del__': staticmethod(worker.join)})()",
        "worker.join_after_python()",
    ],
)
def test_the_thread_may_end_at_any_stage_of_exit(output, ending):
    assert output(f"import atexit; worker.start(); worker.run(count); {ending}") == ["1"]


def test_exit_does_not_wait_for_the_thread_that_imported_threading(output):
    code = """
        import sys, worker
        sys.modules.pop("threading", None)
        worker.start(), worker.run(lambda: print(__import__("threading").__name__)), worker.run(lambda: print("again"))
    """
    assert output(code, prelude="") == ["threading", "again"]


def test_a_child_process_starts_threads_of_its_own(output):
    """At the fork, one state is in use and another may be waiting to be deleted."""
    code = """
        worker.start(), worker.run(count), worker.join_with_gil()
        worker.start(), worker.run(count)
        if os.fork() == 0:
            worker.start(), worker.run(count), worker.run(hold), worker.join()
            sys.exit(not freed.acquire(timeout=20))
        assert os.wait()[1] == 0
        worker.run(count), worker.join()
    """
    assert output(code) == ["1", "1", "1", "2"]


def test_a_callback_cannot_wait_for_the_call_that_waits_for_it(output):
    """Only a callback that is the call's own argument knows which call that is."""
    code = """
        import time
        def use():
            start = time.monotonic()
            try:
                it.run(int)
            except RuntimeError as error:
                print(str(error).partition(":")[0], time.monotonic() - start >= 5)
        it = worker.Locked()
        worker.start()
        it.run(lambda: worker.run_callback(use))
        worker.store(use), it.run(worker.run_stored)
        worker.run_stored(), worker.join()
    """
    assert output(code) == ["deadlock", "False", "deadlock", "True"]


def test_a_callback_runs_in_its_own_interpreter_while_that_lasts(output):
    """From 3.13, CPython lets an interpreter be destroyed during a callback, which then has to finish first."""
    code = """
        if sys.version_info >= (3, 13):
            import _interpreters as interpreters
            other = interpreters.create("legacy")
        else:
            import _xxsubinterpreters as interpreters
            other = interpreters.create(isolated=False)
        entered, enter = os.pipe()
        code = f'''if True:
            import os, sys, time, worker
            def callback():
                os.write({enter}, b".")
                time.sleep(0.1)
                print(__import__("sys") is sys, flush=True)
            worker.store(callback)
        '''
        assert interpreters.run_string(other, code) is None
        worker.start(), worker.run(count), worker.run_stored(), worker.run(count), os.read(entered, 1)
        thread = threading.Thread(target=worker.run_stored)
        thread.start(), os.read(entered, 1)
        if sys.version_info < (3, 13):
            thread.join()
        interpreters.destroy(other), print("destroyed"), thread.join()
        worker.run_stored(), worker.run(count), worker.join()
    """
    assert output(code) == ["1", "True", "2", "True", "destroyed", "3"]


def test_a_thread_outlives_one_python_and_serves_the_next(build, output, tmp_path):
    variable = sysconfig.get_config_var
    library = Path(sys.base_prefix, "lib", f"libpython{variable('LDVERSION')}.so")
    if not library.exists():
        pytest.skip("this Python has no shared library to embed")
    source, program = Path(__file__).parent.parent / "stress" / "restart.c", tmp_path / "restart"
    flags = [f"-I{sysconfig.get_path('include')}", f"-Wl,-rpath,{library.parent}"]
    subprocess.run(["cc", source, library, *flags, "-o", program], check=True)
    code = """
        is_first = "STARTED" not in os.environ
        os.environ["STARTED"] = "1"
        if is_first:
            worker.start()
        worker.run(count), worker.run(count)
        if not is_first:
            worker.join_with_gil(), worker.start(), worker.run(count)
    """
    command = [program, sys.executable, PRELUDE + textwrap.dedent(code)]
    result = subprocess.run(command, env=build.environment(), capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout.split(), result.stderr) == (0, list("12121121"), "")
