"""Destructors and cleanups in garbage. A function that the collector has cleared would crash, and a list be empty."""

import ctypes
import gc
import pickle
import struct

import subject
from scenario import fresh

seen, risen = [], []
Rising = type("Rising", (subject.Owner,), {"__del__": lambda self: risen.append(self)})


def new_ring():
    """A function and a list in a cycle. Being older than any instance, they are the first to be cleared."""

    def hook(kept=None):
        seen.append(len(hook.ring if kept is None else kept))

    hook.ring = [hook, "two"]
    return hook.ring


def add_owner(ring, cls=subject.Owner):
    ring.append(cls(ring[0], ring))
    return ring[-1]


def collected(times=1):
    """Return what the destructors saw, once every one has run."""
    for _ in range(times):
        gc.collect()
    assert subject.owners() == 0
    said, seen[:] = seen[:], []
    return said


def check_a_cycle():
    late = type("Late", (subject.Owner,), {})
    with_del = type("WithDel", (subject.Owner,), {"__del__": lambda self: seen.append(self.run())})
    for cls, expected in [(subject.Owner, [3]), (late, [3]), (with_del, [1, 3])]:
        add_owner(new_ring(), cls)
        assert collected() == expected
    late.__del__ = lambda _: seen.append("late")
    add_owner(new_ring(), late)
    assert collected() == ["late", 3]


def check_one_destructor_drops_the_last_reference_to_another():
    for _ in range(20):
        ring, first = new_ring(), subject.Owner.__new__(subject.Owner)
        first.__init__(None, subject.Owner(ring[0], ring))
        ring.append(first)
        del ring, first
    assert collected() == [3] * 20


def check_a_view_in_the_cycle():
    ring = new_ring()
    view = memoryview(add_owner(ring))
    ring += [{"deep": [view]}, view[1:], memoryview(ring[-1]), memoryview(b"of another object")]
    del ring, view
    assert collected() == [7]


def check_a_pickle_buffer_in_the_cycle():
    ring = new_ring()
    owner = add_owner(ring)
    ring += map(pickle.PickleBuffer, [owner, owner, b"of another object", memoryview(owner)])
    ring[3].release()
    del ring, owner
    assert collected(2) == [7]


def check_a_view_in_other_garbage():
    other = [memoryview(add_owner(new_ring()))]
    other.append(other)
    del other
    assert collected(2) == [3]


def check_a_view_that_lends_its_memory_on():
    """The array keeps an address, so the memory must outlast every finalizer that could read it."""

    class Reader:
        def __del__(self):
            seen.append(self.array[0])

    ring = new_ring()
    owner, reader = add_owner(ring), Reader()
    reader.array = (ctypes.c_int64 * 4).from_buffer(owner)
    reader.array[0] = 42
    ring.append(reader)
    del ring, owner, reader
    assert collected(2) == [42, 4]


def check_a_view_that_cannot_be_released_goes_with_the_members():
    for name in ("item", "in_the_dict"):
        lender = subject.Lender()
        setattr(lender, name, struct.iter_unpack("q", lender))
        del lender
        collected(2)


def check_one_in_a_c_container_goes_with_the_destructor():
    ring = new_ring()
    ring.append(struct.iter_unpack("q", add_owner(ring)))
    del ring
    assert collected(2) == [4]


def check_a_cycle_after_resurrection():
    """CPython runs a finalizer only once, and so must `__del__` run."""
    for has_been_traversed in (False, True):
        ring = new_ring()
        owner = Rising(ring[0], ring)
        if has_been_traversed:
            gc.collect()
        del owner
        ring.append(risen.pop())
        del ring
        assert (collected(), risen) == ([3], [])


def check_construction_after_resurrection():
    ring = new_ring()
    add_owner(ring, Rising)
    del ring
    gc.collect()
    assert seen == []
    ring = new_ring()
    ring.append(risen.pop())
    ring[-1].__init__(ring[0], ring)
    del ring
    assert (collected(), risen) == ([3, 3], [])


def check_construction_by_another_finalizer():
    class Opener:
        def __del__(self):
            self.ring[2].__init__(self.ring[0], self.ring)

    for make in (subject.Owner, lambda: subject.Owner.__new__(subject.Owner)):
        ring = new_ring()
        ring += [make(), Opener()]
        ring[-1].ring = ring
        del ring
        assert collected(2) == [4]


def check_an_object_in_the_state():
    for holds_module in (False, True):
        ring, module = new_ring(), fresh()
        module.remember(ring[0])
        module.notifier = module.Notifier()
        ring.append(module if holds_module else None)
        del ring, module
        assert collected(2) == [3]


def check_a_cycle_that_leaves_the_module_alive_closes_nothing_early():
    class User:
        def __del__(self):
            seen.append("used")

    subject.remember(lambda: seen.append("destroyed"))
    ring = [subject.Notifier(), User()]
    ring.append(ring)
    del ring
    assert collected() == ["used", "destroyed"]
