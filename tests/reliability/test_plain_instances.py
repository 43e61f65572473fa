"""A plain instance hides its reference to its class. That neither leaks a module nor breaks a class."""

import gc
import sys
import weakref

import pytest
from faults import classes_left, old_objects_frozen, settle
from workloads import importer

from conftest import FREE_THREADED


@pytest.fixture(params=["stateless", "with a state"])
def load(build, monkeypatch, request):
    """Import the module afresh, and keep no reference to it."""
    if request.param == "with a state":
        monkeypatch.setenv("WITH_STATE", "1")
    load = importer(build, "stateless")
    with old_objects_frozen():
        yield lambda: (load(), sys.modules.pop("stateless"))[0]
        assert classes_left("stateless") == []


def ring(*items):
    items = list(items)
    items.append(items)
    return items


def paused(item):
    def generator(held):
        print(held, (yield))

    next(started := generator(item))
    return started


USES = {
    "nothing": lambda m: None,
    "a cycle in the module": lambda m: setattr(m, "ring", ring(m.Point(), m)),
    "a function's globals": lambda m: setattr(m, "callback", eval("lambda: 0", {"point": m.same()})),
    "a generator": lambda m: setattr(m, "paused", paused(m.Point())),
    "an attribute of a function": lambda m: setattr(m.same, "extra", [m.Point()]),
    "a member of a constant": lambda m: setattr(m.Box.EMPTY, "item", m.Point()),
    "a class's list": lambda m: m.Point.NESTED[0].append({"key": m.Point()}),
    "a subclass": lambda m: setattr(m, "Sub", type("Sub", (m.Point,), {"origin": m.Point()})),
    "the state": lambda m: hasattr(m, "keep") and m.keep(eval("lambda: 0", {"all": ring(m.ORIGIN, m.same(), m)})),
}


@pytest.mark.parametrize("use", USES)
def test_a_dropped_module_is_freed(load, use):
    USES[use](load())
    assert classes_left("stateless") == []


KEPT = {
    "a new one": (lambda m: m.Point(), lambda kept: kept),
    "one beside another in a generator": (lambda m: USES["a generator"](m) or m.Point(), lambda kept: kept),
    "a constant": (lambda m: m.Point.ORIGIN, lambda kept: kept),
    "a list of them": (lambda m: m.Point.NESTED[0], lambda kept: kept[0]),
    "a class's dict": (lambda m: vars(m.Point), lambda kept: kept["ORIGIN"]),
    "the module's dict": (vars, lambda kept: kept["ORIGIN"]),
}


@pytest.mark.parametrize("what", KEPT)
def test_an_instance_that_is_in_use_keeps_its_class_whole(load, what):
    keep, find = KEPT[what]
    kept = keep(load())
    alive = weakref.ref(type(find(kept)), lambda _: None)
    settle()
    assert repr(find(kept)) == repr(alive().ORIGIN) == "Point(x=0.0, y=0.0)"


def test_so_does_one_that_a_late_finalizer_saves(load):
    saved = []
    saver = type("Saver", (), {"__del__": lambda self: saved.append(self.point)})()
    gc.collect()
    m = load()
    saver.point = m.Point()
    m.keep(saver) if hasattr(m, "keep") else setattr(m, "saver", saver)
    del m, saver
    gc.collect(0), gc.collect(1), settle()
    assert repr(saved.pop()) == "Point(x=0.0, y=0.0)"


def test_and_one_that_a_weak_reference_gives(load):
    reference = weakref.ref(load().Weak.ONE)
    settle()
    assert reference() is None or type(reference()).ONE is reference()


def test_a_function_that_outlives_its_module_still_has_its_annotations(load):
    take = load().take
    settle()
    assert take.__annotations__["items"].__args__[0].__name__ == "Point"
    assert take.__globals__["__name__"] == "stateless"


def test_only_objects_in_the_state_cost_a_header(load):
    m = load()
    has_header = hasattr(m, "keep") or FREE_THREADED
    assert [gc.is_tracked(it) for it in (m.ORIGIN, m.Point(), m.same())] == [has_header] * 3
    assert m.same.__globals__ is vars(m)
