"""Threads and subinterpreters that use the same module at once."""

import copy
import gc
import inspect
import pickle
import random
import sys
import time
import typing
from collections import Counter

import subject
from scenario import USE, attempt, fresh, together

THREADS = 8


def check_mixed_operations(total=8000):
    """Each bump is counted in Python too, so an update that C lost shows, as does a read of half of one."""
    sys.setswitchinterval(1e-4)

    class Both(subject.Left, subject.Right):
        pass

    class Link:
        def __init__(self):
            self.canary = [7]

    plains, mixins = [subject.Plain() for _ in range(4)], [Both(), Both()]
    lockeds, record, owner = [subject.Locked(), subject.Locked()], subject.Record(Link()), subject.Owner()
    mixins[0].item = Link()
    subject.remember(Link())

    def work(seed):
        choose, bumps, counts = random.Random(seed), Counter(), []
        for _ in range(total // THREADS // 24):
            (a, b, c), (locked, other), mixin = (
                choose.sample(plains, 3),
                choose.sample(lockeds, 2),
                choose.choice(mixins),
            )
            # Twenty-four operations.
            a.bump()
            subject.bump_two(b, c)
            subject.bump_found(c, a)
            subject.bump_five(a, b, c, mixin, locked)
            mixin.bump()
            mixin.bump_both()
            locked.bump()
            other.bump_with(locked)
            bumps.update(map(id, [a, a, a, b, b, c, c, c, mixin, mixin, mixin, locked, locked, locked, other]))
            assert a.sum == 0
            assert (b + c).sum == 0
            counts.append(subject.count())
            assert subject.remember(Link()).canary == [7]
            record.item = Link()
            assert record.item.canary == [7]
            assert record.swap(Link()).canary == [7]
            assert copy.copy(record).item.canary == [7]
            record.label = choose.choice(["", "aaaaaaa", "bb"])
            assert record.label in ("", "aaaaaaa", "bb")
            record.__init__(Link())
            mixins[0].item = Link()
            assert mixins[0].item.canary == [7]
            # Each is refused while another thread is in the way.
            attempt(owner.close if choose.random() < 0.3 else owner.__init__)
            attempt(owner.run)
            attempt(lambda: memoryview(owner).tolist())
            if choose.random() < 0.002:
                gc.collect()
        return bumps, counts

    results = together(THREADS, work)
    bumps = sum((bumps for bumps, _ in results), Counter())
    assert [(it.left, -it.right) for it in plains + mixins + lockeds] == [
        (bumps[id(it)],) * 2 for it in plains + mixins + lockeds
    ]
    counts = sorted(count for _, counts in results for count in counts)
    assert counts == list(range(1, len(counts) + 1))
    owner.close()
    assert subject.owners() == 0


def check_first_use_is_raced(rounds=10):
    """Whatever is made on first use is made once, or at least alike, for threads that ask together."""
    sys.setswitchinterval(1e-5)
    for _ in range(rounds):
        module = fresh()
        both = type("Both", (module.Left, module.Right), {})

        def look(index, module=module, both=both):
            questions = [
                lambda: str(inspect.signature(module.level)),
                lambda: str(inspect.signature(module.Record)),
                lambda: typing.get_type_hints(module.summed),
                lambda: [id(getattr(module.either, name)) for name in ("__code__", "__overloads__", "__dict__")],
                lambda: id(module.real.__annotations__),
                lambda: module.either.__doc__,
                lambda: str(attempt(module.integer)),
                lambda: str(attempt(module.fail)),
                lambda: module.bump_two(module.Plain(), module.Plain()) or module.text("four"),
                lambda: repr(both(1, 2)),
                lambda: pickle.dumps(module.Record(1).__getstate__()),
                lambda: repr(copy.copy(module.Right(1))),
            ]
            order = random.Random(index // 4).sample(range(len(questions)), len(questions))
            return {number: questions[number]() for number in order}

        answers = together(THREADS, look)
        assert answers == [look(0)] * THREADS


def check_a_callback_takes_the_same_locks():
    """CPython locks two objects at a time, so a call with more has more to do."""
    plains = [subject.Plain() for _ in range(3)]

    def nest(depth):
        return depth and subject.hold_all(*plains, lambda: [subject.count(), nest(depth - 1)])

    assert nest(3)
    assert subject.count() == 4


def check_a_callback_lets_the_locks_go():
    """After a wait, CPython takes only the innermost two again."""
    plains, alone = [subject.Plain() for _ in range(3)], []

    def work(index):
        while len(alone) < 20:
            if index < len(plains):
                plains[index].bump()
                time.sleep(0)
            else:
                alone.append(subject.hold_all(*plains, lambda: time.sleep(0)))

    together(len(plains) + 1, work)
    assert all(alone)


def check_importing_side_by_side(rounds=3):
    def work(_):
        return [fresh().count() for _ in range(rounds)]

    assert together(THREADS, work) == [[1] * rounds] * THREADS


def in_subinterpreter(code, is_isolated=True):
    """From 3.12, an isolated one has a GIL of its own."""
    if sys.version_info >= (3, 13):
        import _interpreters as interpreters

        made = interpreters.create("isolated" if is_isolated else "legacy")
    else:
        import _xxsubinterpreters as interpreters

        made = interpreters.create(isolated=is_isolated)
    failure = interpreters.run_string(made, code)
    interpreters.destroy(made)
    assert failure is None, failure.errdisplay


def check_subinterpreters(rounds=2, threads=2):
    together(threads, lambda _: [in_subinterpreter(USE) for _ in range(rounds // threads)])
    assert subject.count() == 1


RAISE = """
import subject, threading, time

def ends_in(error, call, *arguments):
    try:
        call(*arguments)
    except error:
        return True

def hand_over():
    time.sleep(0)

def work():
    for _ in range(100):
        assert subject.call(hand_over) is None and ends_in(IndexError, subject.Plain().__getitem__, 2)
        assert ends_in(subject.Error, subject.call, lambda: hand_over() or subject.fail())
        assert ends_in(subject.Error, subject.call_released, subject.fail) and subject.integer(1) == 1
    finished.append(True)

finished, threads = [], [threading.Thread(target=work) for _ in range(2 * has_threads)]
[thread.start() for thread in threads]
work()
[thread.join() for thread in threads]
assert len(finished) == len(threads) + 1
"""


def check_each_interpreter_sees_its_own_exceptions():
    """The library reads them in place, through whichever thread holds the interpreter's GIL."""

    def work(index):
        is_isolated = index % 3 == 2
        code = f"has_threads = {not is_isolated or sys.version_info >= (3, 12)}{RAISE}"
        return in_subinterpreter(code, is_isolated) if index % 3 else exec(code, {})

    together(6, work)


def check_a_c_thread_calls_back_after_a_subinterpreter():
    """Before 3.12, making one switches off CPython's own record of who holds the GIL."""
    in_subinterpreter("pass")
    calls = []
    subject.call_in_thread(lambda: calls.append(1))
    assert calls == [1]
