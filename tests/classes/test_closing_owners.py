"""`close()` on an owner runs its destructor only after those of the instances that point into it."""

import gc
import random
import threading
import weakref
from contextlib import suppress
from pathlib import Path

import pytest


@pytest.fixture(params=["0", "TR_TYPE_LOCK", "TR_TYPE_MIXIN"])
def m(build, request):
    return build("holders", Path(__file__).with_name("holders.c"), flags=[f"-DFLAGS={request.param}"])


@pytest.fixture
def log():
    return []


@pytest.fixture
def owner(m, log):
    return m.Handle(0, log.append)


def test_holders_are_closed_first(m, owner, log):
    with owner:
        first, second = owner.child(1), type("Sub", (m.Handle,), {})(2, log.append, owner)
        third = first.child(3)
    assert log == [2, 3, 1, 0]
    assert all(it.closed for it in (first, second, third))


@pytest.mark.parametrize("seed", range(5))
def test_closing_any_handle_closes_just_its_descendants(owner, log, seed):
    chance, handles, lines = random.Random(seed), [owner], [{0}]
    for number in range(1, 30):
        parent = chance.randrange(number)
        handles.append(handles[parent].child(number))
        lines.append(lines[parent] | {number})
    closed = set()
    for number in chance.sample(range(30), 30):
        handles[number].close()
        closed.add(number)
        assert sorted(log) == [each for each, line in enumerate(lines) if line & closed]


def test_a_writable_member_makes_no_holder(m, owner, log):
    box = m.Handle(1, log.append)
    box.stored = owner.child(2).owner
    owner.close()
    assert (log, box.closed) == ([2, 0], False)


def test_nor_does_an_owner_that_keeps_its_holder(owner, log):
    first, second = owner.child(1), owner.child(2)
    owner.cache(first), first.close()
    assert (log, owner.closed) == ([1], False)
    owner.cache(second), owner.close()
    assert log == [1, 2, 0]


@pytest.mark.parametrize("is_dropped", [False, True])
def test_the_destructor_waits_for_a_holder_in_a_call(owner, log, is_dropped):
    child = owner.child(1)
    child.run(owner.close)
    assert (log, owner.closed, child.closed) == ([], True, False)
    child = None if is_dropped else child.close()
    assert log == [1, 0]


def test_and_for_one_with_a_view(owner, log):
    with memoryview(owner.child(1)):
        owner.close()
        assert log == []
    assert log == [1, 0]


def test_and_for_one_that_is_being_freed(owner, log):
    weakref.finalize(owner.child(1), owner.close)
    assert log == [1, 0]


def test_and_for_one_that_a_running_call_makes(owner, log):
    child = owner.child(1, owner.close)
    assert (log, owner.closed) == ([], True)
    del child
    assert log == [1, 0]


def test_a_close_that_fails_closes_no_holder(owner):
    child = owner.child(1)
    with memoryview(owner), pytest.raises(BufferError):
        owner.close()
    assert not child.closed


def test_a_finalizer_may_close_an_owner_in_garbage(m, log):
    wrapper = type("Wrapper", (), {"__del__": lambda self: (self.owner.close(), log.append("closed"))})()
    wrapper.owner = m.Handle(0, log.append)
    wrapper.ring = [wrapper, wrapper.owner.child(1)]
    del wrapper
    gc.collect()
    assert log == [1, 0, "closed"]


def test_in_garbage_an_owner_waits_for_all_its_holders(m, log):
    owner = m.Handle(0, log.append)
    owner.stored = [memoryview(owner.child(1)), memoryview(owner.child(2))]
    owner.close()
    del owner
    gc.collect(), gc.collect()
    assert (sorted(log[:2]), log[2:]) == ([1, 2], [0])


def test_a_line_of_owners_that_wait(owner, log):
    line = [owner]
    for number in range(1, 300):
        line.append(line[-1].child(number))
    line[-1].run(owner.close)
    line.pop()
    assert log == list(reversed(range(300)))


def test_a_frozen_holder_counts(m, run_python):
    code = """
        import gc, holders
        with holders.Handle(0, print) as owner:
            child = owner.child(1)
            gc.freeze()
    """
    assert run_python(code).stdout.split() == ["1", "0"]


def test_other_threads_make_and_drop_holders_meanwhile(m, log):
    def work(owner):
        with suppress(ValueError):
            while True:
                owner.child(1).run(started.set)

    for _ in range(10):
        owner, started = m.Handle(0, log.append), threading.Event()
        threads = [threading.Thread(target=work, args=[owner]) for _ in range(2)]
        [thread.start() for thread in threads]
        started.wait(), owner.close()
        [thread.join() for thread in threads]
    assert (log.count(0), set(log)) == (10, {0, 1})
