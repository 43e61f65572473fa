"""Scenarios are functions that each run in a process of their own, since a fault would end or hang that process."""

import faulthandler
import importlib.util
import os
import re
import sys
import threading
import warnings
from pathlib import Path

FOLDER = Path(__file__).parent

# What each new interpreter runs.
USE = """
import copy, pickle, subject
class Both(subject.Left, subject.Right): pass
it = Both(1, 2)
it.bump_both()
it.item = it
assert pickle.loads(pickle.dumps(subject.Record([1], weight=2))).item == [1]
assert copy.copy(it).left == 2 and subject.count() == 1 and subject.level().name == "HIGH"
assert [subject.Plain(n, n).sum for n in range(2000, 2100)] == list(range(4000, 4200, 2))
assert subject.integer.__code__.co_varnames == ("value",)
subject.Locked().run(lambda: subject.call_released(subject.count))
assert subject.count() == 3
subject.remember([subject.Owner(), subject])
try:
    subject.call_released(subject.fail)
except subject.Error:
    pass
else:
    raise AssertionError
"""


def names(module):
    """Return the scenarios in a module: its functions that start with `check_`."""
    return re.findall(r"(?m)^def check_(\w+)", (FOLDER / f"{module}.py").read_text("utf-8"))


def fresh():
    """Import the subject anew, and keep no reference to it."""
    spec = importlib.util.find_spec("subject")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def attempt(function, *arguments, **keywords):
    """Return what a call returns or raises. It may raise anything but a sign of a fault in the library."""
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        if is_fault(error):
            raise
        return error


def is_fault(error):
    """A panic is a `SystemError`, as is CPython's complaint of a broken protocol. So is raising what is no class."""
    return isinstance(error, SystemError) and "is not a BaseException subclass" not in str(error)


def report_only_faults():
    """For a scenario whose destructors and finalizers may raise."""
    sys.unraisablehook = lambda report: is_fault(report.exc_value) and sys.__unraisablehook__(report)


def together(count, work):
    """Start `work(index)` in that many threads at once, and return the results."""
    barrier, results = threading.Barrier(count), {}

    def run(index):
        barrier.wait()
        results[index] = work(index)

    threads = [threading.Thread(target=run, args=(index,)) for index in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return [results[index] for index in range(count)]


if __name__ == "__main__":
    faulthandler.enable()
    faulthandler.dump_traceback_later(int(os.environ.get("SCENARIO_SECONDS", 100)), exit=True)
    warnings.simplefilter("ignore", DeprecationWarning)
    getattr(importlib.import_module(sys.argv[1]), f"check_{sys.argv[2]}")(*map(int, sys.argv[3:]))
