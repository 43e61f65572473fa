"""Instances whose calls take turns."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest_plugins = ["objects_fixtures"]


def test_threads_take_turns_without_the_gil(m, events):
    a, b = m.Turnstile(), m.Turnstile()
    m.listen(lambda event: time.sleep(0.0002))
    jobs = [a.go, lambda: a.go(b), lambda: b.go(a), lambda: events.append(a.inside)] * 40
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda job: job(), jobs))
    assert (a.most, b.most, events) == (1, 1, [0] * 40)


def test_close_waits_for_another_threads_call(m, events):
    it, inside = m.Turnstile(), threading.Event()

    def listener(event):
        inside.set()
        time.sleep(0.05 * (event == "inside"))
        events.append(event)

    m.listen(listener)
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(it.go)
        assert inside.wait(30)
        it.close()
        assert events == ["inside", "-Turnstile"]
        call.result()


def test_waiting_for_a_turn_can_be_interrupted(m, events):
    it, inside, done = m.Turnstile(), threading.Event(), threading.Event()
    m.listen(lambda event: (inside.set(), done.wait(30)))
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(it.go)
        assert inside.wait(30)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            it.go()
        done.set()
    signal.signal(signal.SIGALRM, earlier)
    it.go()
    assert it.most == 1


def test_a_callback_may_come_back_to_a_locked_object(m, events):
    it = m.Turnstile()
    m.listen(lambda event: events.append(event == "inside" and it.inside))
    it.go()
    assert events == [1]
