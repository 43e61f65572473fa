"""Exit and fork, while other threads are inside calls."""

import copy
import gc
import os
import signal
import sys
import threading
import time
import traceback
import weakref

import subject
from scenario import attempt

arrived = threading.Semaphore(0)


def stay(*_, arrive=arrived.release, sleep=time.sleep, **__):
    """Ask for the GIL again and again, until CPython ends the thread."""
    arrive()
    while True:
        sleep(0.002)


def having(name, base=object):
    return type("Staying", (base,), {name: stay})


class Lingering:
    """Keeps the interpreter finalizing until every daemon thread has asked for the GIL."""

    def __del__(self, sleep=time.sleep, write=os.write):
        sleep(0.1)
        write(1, b"finalized\n")


def exit_inside(calls):
    for call in calls:
        threading.Thread(target=call, daemon=True).start()
        assert arrived.acquire(timeout=10), call
    sys.modules["lingering"] = Lingering()


def raising(error):
    def fail():
        raise error()

    return fail


def with_weak_reference(make):
    it = make()
    reference = weakref.ref(it, stay)
    del it
    return reference


def check_exit_inside_calls():
    dying, locked = having("__del__"), subject.Locked()
    name = type("Name", (str,), {"__eq__": stay, "__hash__": lambda _: hash("value")})
    checked = having("__getattribute__")
    sys.unraisablehook = stay
    exit_inside(
        [
            # Conversion.
            lambda: subject.integer(having("__index__")()),
            lambda: subject.real(having("__float__")()),
            lambda: subject.either(having("__index__")()),
            lambda: subject.unbox(having("__index__")()),
            lambda: subject.path(having("__fspath__")()),
            lambda: subject.integer(**{name("value"): 1}),
            lambda: subject.Plain(having("__index__")()),
            lambda: setattr(subject.Plain(), "left", having("__index__")()),
            lambda: subject.Plain()[having("__index__")()],
            lambda: subject.sized(checked()),
            # Callbacks.
            lambda: subject.call(stay),
            lambda: subject.call_released(stay),
            lambda: subject.call_in_thread(stay),
            lambda: subject.sleep_for_ever(arrived.release),
            lambda: [arrived.release(), *iter(subject.sleep_briefly, 0)],
            lambda: subject.Owner().run(stay),
            lambda: subject.use_int(having("__index__")()),
            lambda: subject.use_slice(type("Sliced", (), {"slice": slice(having("__index__")())})),
            lambda: subject.use_attribute(having("__getattr__")()),
            lambda: subject.use_item(having("__setitem__")()),
            lambda: subject.use_length(having("__len__")()),
            lambda: subject.use_hash(having("__hash__")()),
            lambda: subject.use_equal(having("__eq__")()),
            lambda: subject.use_truth(having("__bool__")()),
            lambda: subject.use_repr(having("__repr__")()),
            lambda: subject.use_next(having("__next__")()),
            lambda: subject.use_raise(having("__init__", Exception)),
            lambda: subject.use_catch(raising(having("__del__", ValueError))),
            # A lock that is held, and one that is waited for.
            lambda: locked.run(stay),
            lambda: [arrived.release(), locked.bump()],
            lambda: [arrived.release(), locked.left],
            # Derived behaviour.
            lambda: repr(subject.Hooked(having("__repr__")())),
            lambda: hash(subject.Hooked(having("__hash__")())),
            lambda: subject.Hooked(having("__eq__")()) == subject.Hooked(),
            lambda: subject.Hooked(having("__lt__")()) < subject.Hooked(),
            lambda: copy.deepcopy(subject.Hooked(having("__deepcopy__")())),
            lambda: having("__post_init__", subject.Hooked)(),
            lambda: type("Both", (subject.Left, having("__init_subclass__")), {}),
            lambda: getattr(subject.count, having("__hash__", str)("missing")),
            lambda: setattr(subject.count, having("__hash__", str)("missing"), 1),
            # Destruction.
            lambda: subject.Owner(stay).close(),
            lambda: subject.Owner(stay) and None,
            lambda: subject.Owner(lambda _: 1 / 0) and None,
            lambda: subject.Owner(None, dying()) and None,
            lambda: subject.Owner(None, dying()).__init__(),
            lambda: subject.Hooked(dying()) and None,
            lambda: subject.Right(item=dying()) and None,
            lambda: subject.Fault(dying()) and None,
            lambda: subject.Stack().append(dying()),
            lambda: setattr(subject.Hooked(dying()), "item", None),
            lambda: subject.Hooked(dying()).__init__(),
            lambda: setattr(subject.Record(), "extra", dying()),
            lambda: [setattr(subject.real, "__doc__", it) for it in map(lambda make: make(), [dying, str])],
            lambda: subject.call(dying),
            lambda: with_weak_reference(subject.Record),
        ]
    )


def check_exit_inside_a_collection():
    """Only one thread can be collecting."""

    def collect():
        ring = []
        ring.append(subject.Owner(stay, ring))
        del ring
        gc.collect()

    exit_inside([collect])


def check_exit_inside_an_allocation(maker=0):
    """Before 3.12, making any container can start a collection, and so run a finalizer."""
    both = type("Both", (subject.Left, subject.Right), {})
    makers = [subject.Hooked, both, subject.Stack, subject.Owner, subject.hidden, lambda: subject.keywords(a=1)]
    plain = subject.Plain()
    makers += [subject.Record().__getstate__, lambda: plain.bump]

    def allocate():
        kept, make = [], makers[maker]
        gc.callbacks.append(stay)
        while True:
            kept.append(make())

    exit_inside([allocate])


def check_exit_while_a_c_thread_calls_back():
    subject.start_thread(arrived.release)
    subject.start_thread_at_exit()
    exit_inside([lambda: None])


def check_calls_during_finalization():
    class Late:
        def __del__(self, module=subject, locked=subject.Locked(), write=os.write):  # noqa: B008
            locked.run(locked.bump)
            module.call_released(module.count)
            write(1, b"%d %d\n" % (locked.left, module.count()))

    sys.modules["late"] = Late()


def in_child(work):
    """Return the exit code of a forked child that does the work, and has five seconds for it."""
    child = os.fork()
    if not child:
        signal.alarm(5)
        try:
            os._exit(work() or 0)
        finally:
            traceback.print_exc()
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def check_fork_while_threads_take_turns(forks=10):
    """The child has none of the threads, but it has whatever they had locked at that instant."""
    busy, stop = subject.Locked(), []

    def contend(locked, is_over):
        while not is_over():
            locked.bump()

    def work():
        own = subject.Locked()
        waiter = threading.Thread(target=own.bump)
        own.run(lambda: [waiter.start(), time.sleep(0.002)])
        waiter.join()
        assert own.left == 1

    threads = [threading.Thread(target=contend, args=(busy, lambda: stop)) for _ in range(6)]
    for thread in threads:
        thread.start()
    codes = {in_child(work) for _ in range(forks)}
    stop.append(True)
    assert codes == {0}


def check_fork_inside_a_call():
    locked = subject.Locked()
    codes = []
    locked.run(lambda: codes.append(in_child(lambda: locked.bump() or locked.left + 40)))
    assert codes == [41]


def check_fork_inside_a_call_that_a_new_thread_waits_for():
    locked, codes = subject.Locked(), []

    def work():
        waiter = threading.Thread(target=locked.bump)
        waiter.start()
        waiter.join(0.05)
        return waiter.is_alive() + 40

    locked.run(lambda: codes.append(in_child(work)))
    assert codes == [41]


def check_fork_while_another_thread_has_a_lock():
    """That thread may have left the struct half changed."""
    locked = subject.Locked()
    threading.Thread(target=locked.run, args=(stay,), daemon=True).start()
    arrived.acquire()

    def work():
        for use in (locked.bump, lambda: locked.left, locked.__init__, lambda: subject.Locked().bump_with(locked)):
            error = attempt(use)
            assert isinstance(error, RuntimeError)
            assert str(error) == "a thread was using this Locked when it ended or the process forked"

    assert in_child(lambda: work() or in_child(work)) == 0
