"""Constructors, destructors and closing: each resource is released once, and never while it is in use."""

import gc
import operator
import sys
import weakref

import pytest

from class_helpers import Witness, listening, outcome
from conftest import SUPPORT

pytest_plugins = ["objects_fixtures"]


@pytest.mark.parametrize(
    "use",
    ["it.use()", "it.size", "setattr(it, 'label', 1)", "m.use(it)", "memoryview(it)", "it.__enter__()"],
)
def test_an_object_that_is_not_constructed_or_is_closed_cannot_be_used(m, events, use):
    class Skips(m.Handle):
        def __init__(self):
            pass

    for it in (m.Handle.__new__(m.Handle), Skips()):
        with pytest.raises(RuntimeError, match=r"Handle\.__init__\(\) has not completed"):
            eval(use, {"m": m, "it": it})
    it = m.Handle()
    it.close()
    with pytest.raises(ValueError, match="closed Handle"):
        eval(use, {"m": m, "it": it})
    it.close()
    del it
    assert events == ["+Handle", "-Handle"]


def test_init_twice_or_failing_runs_each_destructor_once(m, events):
    it = m.Handle(1, Witness())
    it.label = "first"
    it.__init__(2)
    assert (it.size, it.label, Witness.alive()) == (2, "none", 0)
    with pytest.raises(TypeError):
        it.__init__("refused before the constructor")
    assert it.size == 2
    with pytest.raises(ValueError, match="negative"):
        it.__init__(-1, Witness())
    with pytest.raises(RuntimeError, match="not initialised"):
        it.use()
    del it
    assert (events, Witness.alive()) == (["+Handle", "-Handle"] * 3, 0)


def test_a_second_derived_init_ends_the_first(m, events):
    it = m.Lease(1)
    it.__init__(2)
    assert it.number == 2
    del it
    assert events == ["+Lease", "-Lease"] * 2


def test_a_failing_base_constructor(m, events):
    with pytest.raises(ValueError, match="negative"):
        m.Wrapper(-1)
    assert events == ["+Handle", "-Handle", "-Wrapper, alone"]


@pytest.mark.parametrize("end", ["del it", "it.close()", "it.label = it; del it; gc.collect()"])
def test_a_destructor_runs_before_its_bases_and_can_use_them(m, events, end):
    exec(end, {"it": m.Wrapper(), "gc": gc})
    assert events == ["+Handle", "+Wrapper", "-Wrapper", "-Handle"]


@pytest.mark.parametrize("method", ["use", "work"])
def test_closing_during_a_call_waits_for_it(m, events, method):
    it = m.Wrapper()
    m.listen(lambda event: (it.close(), events.append(event)))
    assert getattr(it, method)() == 1
    assert (events[2:], it.closed) == ([method, "-Wrapper", "-Handle"], True)


def test_closing_covers_a_subclass_without_a_destructor(m):
    with m.Reader() as it:
        assert it.use() == it.peek() == 1
    with pytest.raises(ValueError, match="closed Reader"):
        it.peek()
    it.__init__()
    assert (it.peek(), it.closed) == (0, False)


def test_a_python_finalizer_runs_while_the_object_is_whole(m, events):
    class Sub(m.Handle):
        def __del__(self):
            events.append(self.use())

    Sub()
    assert events == ["+Handle", "use", 1, "-Handle"]


def test_an_object_in_use_is_not_constructed_again(m, events):
    it = m.Handle()
    m.listen(lambda event: it.__init__())
    with pytest.raises(RuntimeError, match="in use"):
        it.use()


def test_an_argument_that_closes_self(m):
    class Closer:
        def __index__(self):
            it.close()
            return 0

    it = m.Handle()
    with pytest.raises(ValueError, match="closed"):
        it.use(Closer())


@pytest.mark.parametrize("in_cycle", [False, True])
def test_weak_references_are_dead_when_the_destructor_runs(m, events, in_cycle):
    it = m.Handle()
    it.label = it if in_cycle else None
    reference = weakref.ref(it)
    m.listen(lambda event: events.append(reference()))
    del it
    gc.collect()
    assert events == ["+Handle", None]


def test_an_exception_in_a_destructor_is_reported_and_harms_no_other(m, events, monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", lambda unraisable: events.append(unraisable.exc_type))
    handles = [m.Handle()]
    m.listen(lambda event: 1 / 0)
    with pytest.raises(KeyError):
        {}[handles.pop().size]
    assert events == ["+Handle", ZeroDivisionError]


def test_a_cycle_through_a_c_container_is_collected(m, events):
    box = [Witness()]
    box.append(m.Handle(1, box))
    del box
    assert (Witness.alive(), events) == (0, ["+Handle", "-Handle"])


def test_hooks_are_not_attributes(m):
    assert not hasattr(m.Handle, "__del__")
    assert not hasattr(m.Handle, "__traverse__")


CHAINS = """
import threading, weakref
import objects as m

class Tail: pass
class Sub(m.Link): pass

def with_attribute(cls, name):
    def link(rest):
        it = cls()
        setattr(it, name, rest)
        return it
    return link

def drop(link, length):
    head = Tail()
    tail = weakref.ref(head)
    for _ in range(length):
        head = link(head)
    del head
    print(tail() is None)

threading.stack_size(1 << 20)
others = [Sub, lambda rest: m.Handle(1, rest), lambda rest: m.List([rest]), lambda rest: m.Dict(rest=rest), m.Error]
others += [with_attribute(m.Open, "rest"), with_attribute(m.Real, "tag")]
for arguments in [(m.Link, 1_000_000), *((link, 20_000) for link in others)]:
    thread = threading.Thread(target=drop, args=arguments)
    thread.start()
    thread.join()
"""


def test_long_chains_are_freed_in_bounded_stack(m, run_python):
    assert run_python(CHAINS, cwd=SUPPORT).stdout.split() == ["True"] * 8


@pytest.fixture(params=["Pinned", "Locked", "Mixin"])
def cell(sorts, request):
    return getattr(sorts, f"{request.param}Cell")


@pytest.mark.parametrize("depth", range(3))
def test_each_struct_of_a_call_is_checked(cell, depth):
    for _ in range(depth):
        cell = type("Sub", (cell,), {})
    one, two, closed = cell(1), cell(2), cell(0)
    closed.close()
    assert [one.two(), one.two(None), one.two(two), one.two(one), one.two(other=two)] == [1, 1, 3, 2, 3]
    assert [one.three(two, None), one.three(two, two), operator.iadd(two, one).two()] == [3, 5, 3]
    for bad, error in [(closed, ValueError), (cell.__new__(cell), RuntimeError), (1, TypeError)]:
        calls = [(cell.two, bad, one), (one.two, bad), (one.three, bad, two), (one.three, two, bad)]
        calls += [(operator.iadd, one, bad), (cell.__iadd__, bad, one)]
        assert [outcome(*call) for call in calls] == [error] * len(calls)
    # This is refused while any call has a claim.
    one.__init__(1)
    two.__init__(2)


@pytest.mark.parametrize("raises", [False, True])
@pytest.mark.parametrize("places", ["ab", "ba", "aa", "abb", "bab", "bba", "aaa"])
def test_closing_any_struct_of_a_call_waits_for_it(sorts, cell, places, raises):
    cells = {"a": cell(1), "b": cell(10)}

    def callback():
        assert outcome(cells["a"].__init__, 1) is RuntimeError
        cells["a"].close()
        events.append(outcome(cells["a"].two))
        if raises:
            raise KeyError

    with listening(sorts) as events:
        result = outcome(cell.two if len(places) == 2 else cell.three, *map(cells.get, places), callback)
        assert events == [ValueError, "destroyed"]
    assert result == (KeyError if raises else places.count("a") + 10 * places.count("b"))
    assert (cells["a"].closed, cells["b"].two()) == (True, 10)
