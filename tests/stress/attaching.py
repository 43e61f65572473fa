"""Taking the GIL only if the thread lacks it, which before 3.12 CPython cannot tell once it has subinterpreters."""

import os
import sys
import threading
import time
from contextlib import contextmanager

import by_hand
from scenario import together

if sys.version_info >= (3, 13):
    import _interpreters as interpreters
else:
    import _xxsubinterpreters as interpreters

# A callback that ran under another thread's state, or another interpreter's, would not find the caller's frame.
CALL_BACK = """
import by_hand, sys

def call_back(call, times=50):
    here = sys._getframe()
    for _ in range(times):
        assert call(lambda: sys._getframe(1)) is here
"""
exec(CALL_BACK, shared := {})
call_back = shared["call_back"]


def create():
    return interpreters.create("legacy") if sys.version_info >= (3, 13) else interpreters.create(isolated=False)


def run(interpreter, code):
    failure = interpreters.run_string(interpreter, code)
    assert failure is None, failure.errdisplay


@contextmanager
def subinterpreter():
    made = create()
    yield made
    interpreters.destroy(made)


@contextmanager
def meanwhile(work):
    def repeat():
        while not is_over:
            work()

    sys.setswitchinterval(1e-4)
    is_over, thread = False, threading.Thread(target=repeat, daemon=True)
    thread.start()
    yield
    is_over = True
    thread.join()


def compute():
    return [str(number) for number in range(50)]


def check_after_a_subinterpreter():
    interpreters.destroy(create())
    with meanwhile(compute):
        call_back(by_hand.typed)
        call_back(by_hand.builtin(True))


def check_beside_an_idle_subinterpreter():
    with subinterpreter(), meanwhile(compute):
        call_back(by_hand.typed)
        call_back(by_hand.builtin(True))


def check_while_another_thread_borrows_this_ones_subinterpreter():
    """Compiling takes most of the time, and runs no Python code."""
    with subinterpreter() as made, meanwhile(lambda: [run(made, "x = [1, 2]\n" * 100), time.sleep(0)]):
        call_back(by_hand.typed)


def check_while_another_thread_runs_code_in_a_subinterpreter():
    """The pipes mark the time in which that code runs. It must sleep, since only its own interpreter can ask it to."""
    (started, start), (stopped, stop) = os.pipe(), os.pipe()
    loop = f"while not select.select([{stopped}], [], [], 0.001)[0]: 9**49999"
    code = f"import os, select\nos.write({start}, b'.')\n{loop}"
    with subinterpreter() as made:
        thread = threading.Thread(target=run, args=(made, code), daemon=True)
        thread.start()
        os.read(started, 1)
        call_back(by_hand.typed)
        call_back(by_hand.builtin(True))
        os.write(stop, b".")
        thread.join()


def check_while_another_thread_makes_subinterpreters():
    with meanwhile(lambda: interpreters.destroy(create())):
        call_back(by_hand.typed)
        call_back(by_hand.builtin(True))


def check_while_another_thread_makes_subinterpreters_that_use_typereg():
    def use():
        with subinterpreter() as made:
            run(made, "import by_hand")

    use()
    with meanwhile(use):
        call_back(by_hand.typed)


def check_inside_a_subinterpreter():
    code = CALL_BACK + "call_back(by_hand.typed, 3); call_back(by_hand.builtin(False), 3)"
    with subinterpreter() as made:
        run(made, code)
        assert together(1, lambda _: run(made, code)) == [None]


def check_entering_a_subinterpreter_from_a_callback():
    code = CALL_BACK + "call_back(by_hand.builtin(False), 3)"
    for call in (by_hand.typed, by_hand.holding, by_hand.ensuring):
        with subinterpreter() as made:
            call(lambda: run(made, code))


def check_a_finalizer_in_a_subinterpreter_that_another_thread_destroys():
    """No Python code is running when the finalizer calls typereg."""
    code = """if True:
        import by_hand, functools, os
        say = functools.partial(os.write, 1, b"finalized")
        it = type("It", (), {"__del__": staticmethod(functools.partial(by_hand.builtin(False), say))})()
    """
    made = create()
    run(made, code)
    together(1, lambda _: by_hand.holding(lambda: interpreters.destroy(made)))


def check_a_released_function_that_takes_the_gil_itself():
    with subinterpreter() as made:
        run(made, "import by_hand; seen = []; by_hand.ensuring(seen.clear)")
