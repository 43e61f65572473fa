"""Counting what is allocated, and making things fail."""

import ctypes
import gc
import sys
from collections import deque
from contextlib import contextmanager, suppress
from itertools import count, repeat

from typereg import paths


class Faults(ctypes.Structure):
    """See src/host/faults.rs."""

    _fields_ = [(name, ctypes.c_ssize_t) for name in ("blocks", "allocations_left", "calls_left")]


class HeapUse(ctypes.Structure):
    """The result of glibc's mallinfo2."""

    _fields_ = [(name, ctypes.c_size_t) for name in ("a", "b", "c", "d", "mapped", "e", "f", "used", "g", "h")]


FAULTS = None
with suppress(ValueError):
    FAULTS = Faults.in_dll(ctypes.CDLL(str(paths.SHARED)), "typereg_faults")


def settle():
    """Free all garbage, and what CPython keeps for later."""
    getattr(sys, "_clear_internal_caches", getattr(sys, "_clear_type_cache", None))()
    # The caches of `typing` hold the last few hundred classes that were subscripted or joined.
    for clear in getattr(sys.modules.get("typing"), "_cleanups", ()):
        clear()
    while gc.collect():
        pass


COUNTERS = {
    "references": getattr(sys, "gettotalrefcount", int),
    "Python blocks": sys.getallocatedblocks,
    "library blocks": lambda: FAULTS.blocks if FAULTS else 0,
}


def c_heap_bytes():
    mallinfo = ctypes.CFUNCTYPE(HeapUse)(("mallinfo2", ctypes.CDLL(None)))()
    return mallinfo.used + mallinfo.mapped


def growth(action, counters=COUNTERS):
    """Run `action`, and return the counters that rose, with how far."""
    readers = list(counters.values())
    # An array holds no references, so a reading does not change the next one.
    before, after = [(ctypes.c_int64 * len(readers))() for _ in range(2)]

    def read(into):
        settle()
        for index, reader in enumerate(readers):
            into[index] = reader()

    # A traceback would make this frame into an object, between the readings.
    sys._getframe()
    read(before)
    action()
    read(after)
    return {name: new - old for name, old, new in zip(counters, before, after, strict=True) if new > old}


@contextmanager
def old_objects_frozen():
    """Make collections quick."""
    gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def classes_left(module):
    """Those not frozen. A weak reference would not do: it dies even if the cycle is never broken."""
    settle()
    classes = [each for each in gc.get_objects() if isinstance(each, type)]
    return [each.__name__ for each in classes if getattr(each, "__module__", None) == module]


@contextmanager
def unraisable():
    """Collect the exceptions that have nowhere to go."""
    caught, earlier = [], sys.unraisablehook
    sys.unraisablehook = lambda report: caught.append(report.exc_value)
    try:
        yield caught
    finally:
        sys.unraisablehook = earlier


def outcome(operation):
    """The exception that it raises, or None."""
    try:
        operation()
    except Exception as error:
        return error


def forget_lists_being_shown():
    """CPython leaves a list in this record if it cannot shrink that, and could then fail to take an instance out."""
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_GetDict", ctypes.pythonapi))()
    shown = ctypes.cast(address, ctypes.py_object).value.get("Py_Repr", [])
    shown[:] = [each for each in shown if type(each) is not list]


# Each of the next three runs an operation with its fault due after `steps`. It returns whether the fault came, and the
# outcome.


def python_allocation_fails(operation, steps):
    from _testcapi import remove_mem_hooks, set_nomemory

    allocations, error = map(bytearray, repeat(1, steps + 1)), None
    # CPython can lose an exception when it fails to make the frame object for the traceback.
    sys._getframe()
    try:
        set_nomemory(steps, steps + 1)
        try:
            operation()
        except Exception as raised:
            error = raised
        deque(allocations, 0)
    except MemoryError:
        return False, error
    finally:
        remove_mem_hooks()
        forget_lists_being_shown()
    return True, error


def counting_down(field, operation, steps):
    setattr(FAULTS, field, steps)
    try:
        error = outcome(operation)
        return getattr(FAULTS, field) <= (0 if field == "allocations_left" else -1), error
    finally:
        setattr(FAULTS, field, -1)


def library_allocations_fail(operation, steps):
    return counting_down("allocations_left", operation, steps)


def library_panics(operation, steps):
    return counting_down("calls_left", operation, steps)


def sweep(fault, operation, spacing):
    """Yield the outcome with the fault at each step in turn. Past the first steps, `spacing` leaves some out."""
    for index in count():
        steps = index + (spacing and max(0, index - 20) ** 2 // 20 * spacing)
        # This also empties CPython's free lists, which would hide allocations.
        gc.collect()
        came, error = fault(operation, steps)
        if not came:
            return
        yield steps, error
