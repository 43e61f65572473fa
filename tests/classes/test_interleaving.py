"""Calls that overlap, on several threads or in greenlets on one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import greenlet
import pytest

from class_helpers import outcome


@pytest.fixture
def m(build):
    return build("owners", Path(__file__).with_name("owners.c"))


def side_by_side(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result(60) for future in [pool.submit(outcome, job) for job in jobs]]


def test_the_structs_of_one_object_share_a_lock(m):
    it, inside, entered = m.Derived(), threading.Event(), threading.Event()

    def first():
        it.then(lambda: (inside.set(), entered.wait(0.1), it.value), it)
        return True

    def second():
        inside.wait(30)
        it.then_base(entered.set)
        return True

    assert side_by_side(first, second) == [True, True]


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("through", ["TR_AS", "a callback"])
def test_the_call_that_would_close_a_cycle_raises(m, count, through):
    ring, barrier = [m.Base() for _ in range(count)], threading.Barrier(count)

    def job(own, other):
        if through == "TR_AS":
            return lambda: own.then(barrier.wait, other)
        return lambda: own.then(lambda: (barrier.wait(), other.then(int, other)), own)

    outcomes = side_by_side(*(job(own, ring[place - 1]) for place, own in enumerate(ring)))
    assert (outcomes.count(RuntimeError), outcomes.count(None)) == (1, count - 1)


def test_exit_does_not_wait_for_a_daemon_threads_lock(m, run_python):
    code = """
        import os, threading, owners
        class Late:
            def __del__(self, write=os.write):
                try:
                    self.it.then(int, self.it)
                except RuntimeError as error:
                    write(1, str(error).encode())
        late, inside, lock = Late(), threading.Event(), threading.Lock()
        late.it = owners.Base()
        lock.acquire()
        callback = eval("lambda: (inside.set(), lock.acquire())", {"inside": inside, "lock": lock})
        threading.Thread(target=late.it.then, args=(callback, late.it), daemon=True).start()
        inside.wait()
    """
    assert "began to exit" in run_python(code).stdout


@pytest.mark.parametrize("count", [3, 29, 30, 5000])
def test_a_call_takes_any_number_of_structs(m, count):
    cells = [m.Cell(number) for number in range(count)]
    assert m.bump_all(cells * 2) == cells * 2
    assert [cell.value for cell in cells] == list(range(2, count + 2))


def test_threads_take_many_structs_in_opposite_orders(m):
    cells = [m.Cell(0) for _ in range(40)]
    side_by_side(*(lambda order=order: [m.bump_all(order) for _ in range(200)] for order in (cells, cells[::-1])))
    assert {cell.value for cell in cells} == {400}


def test_greenlets_switch_inside_calls(m):
    main, locked = greenlet.getcurrent(), m.Base()

    def task(number):
        return m.sum_after(*[m.Cell(number) for _ in range(3)], lambda: locked.then(main.switch, locked))

    def overwrite_the_stack(levels):
        return levels and m.sum_after(*[m.Cell(0) for _ in range(3)], lambda: overwrite_the_stack(levels - 1))

    tasks = [greenlet.greenlet(task) for _ in range(4)]
    for number, each in enumerate(tasks):
        each.switch(number)
        overwrite_the_stack(10)
    assert [each.switch() for each in tasks] == [0, 3, 6, 9]
    assert side_by_side(lambda: locked.then(int, locked)) == [None]


@pytest.mark.parametrize("delay", [0, 0.2])
def test_a_lock_whose_thread_ended_is_not_waited_for(m, run_python, delay):
    code = f"""
        import greenlet, threading, time, owners
        it, inside = owners.Base(), threading.Event()
        def abandon():
            global task
            task = greenlet.greenlet(it.then)
            task.switch(greenlet.getcurrent().switch, it)
            inside.set()
            time.sleep({delay})
        threading.Thread(target=abandon).start()
        inside.wait()
        try:
            it.then(int, it)
        except RuntimeError as error:
            print(error)
    """
    assert "when it ended" in run_python(code).stdout


def test_greenlets_switch_inside_destructors(m):
    main, destroyed = greenlet.getcurrent(), []

    def drop_a_line(hook, length):
        node = None
        for number in range(length):
            node = m.Node(number, hook, node)

    def pause(number):
        destroyed.append(number)
        if number == 10:
            main.switch()

    tasks = [greenlet.greenlet(lambda: drop_a_line(pause, 50)) for _ in range(50)]
    for resumed in (False, True):
        for each in tasks:
            each.switch()
        assert len(destroyed) == 50 * (50 if resumed else 40)
        own = []
        drop_a_line(own.append, 50_000)
        assert len(own) == 50_000
