"""A typed module that is dropped takes all its memory with it, and not before its last user is gone."""

import gc
import sys
import weakref

import pytest
from faults import COUNTERS, c_heap_bytes, classes_left, growth, old_objects_frozen, outcome, settle
from workloads import THOROUGH, TYPED, importer, operations

ROUNDS = 1000 if THOROUGH else 40


def assert_flat(cycle, rounds=ROUNDS):
    """A leak costs at least a block for each round. A cache that fills, as malloc's do, costs less or stops."""

    def run():
        for _ in range(rounds):
            cycle()
            gc.collect()

    def leaks():
        grown = growth(run, COUNTERS | {"C heap bytes": c_heap_bytes})
        return {name: by for name, by in grown.items() if by >= (4096 + 16 * rounds if "bytes" in name else rounds)}

    with old_objects_frozen():
        cycle()
        for _ in range(8):
            if not (leaked := leaks()):
                return
    raise AssertionError(f"{rounds} rounds leaked {leaked}")


@pytest.fixture
def dropping(build, monkeypatch, tmp_path):
    """Make a cycle that imports a module, does `use` with it, and drops it."""
    monkeypatch.chdir(tmp_path)

    def dropping(name, use=lambda module: None):
        load = importer(build, name)
        return lambda: (use(load()), sys.modules.pop(name))

    return dropping


@pytest.mark.once
@pytest.mark.parametrize("name", TYPED)
def test_importing_and_dropping(dropping, name):
    assert_flat(dropping(name))


@pytest.mark.once
@pytest.mark.parametrize("name", TYPED)
def test_using_and_dropping(dropping, name):
    assert_flat(dropping(name, lambda module: [outcome(each) for each in operations(module).values()]), ROUNDS // 5)


@pytest.mark.once
@pytest.mark.parametrize("failure", ["raised", "mistake", "unresolved", "abandoned", "ready"])
def test_an_import_that_fails(build, monkeypatch, failure):
    load = importer(build, "everything")
    monkeypatch.setenv("FAILURE", failure)
    assert isinstance(outcome(load), TypeError)
    assert_flat(lambda: outcome(load))


USES = {
    "nothing": lambda m: None,
    "a new attribute": lambda m: setattr(m, "extra", [m.Point(), {"key": m.Point()}]),
    "an attribute of a function": lambda m: setattr(m.norm, "extra", m.Point()),
    "a member of a constant": lambda m: setattr(m.Link.END, "origin", m.Point()),
    "an annotation of a class": lambda m: m.Counted.__annotations__.update(extra=m.Point()),
    "the state": lambda m: m.listen(m.Point().__eq__),
    "a wrong call": lambda m: outcome(lambda: m.norm(1, 2)),
    "a subclass": lambda m: setattr(m, "Sub", type("Sub", (m.Counted, m.Tagged), {"origin": m.ORIGIN})),
}


@pytest.mark.parametrize("use", USES)
def test_instances_that_the_collector_cannot_see_do_not_keep_their_module(dropping, use):
    with old_objects_frozen():
        dropping("everything", USES[use])()
        assert classes_left("everything") == []


KEPT = {
    "a constant": (lambda m: m.ALONE, lambda kept: kept),
    "a shared constant": (lambda m: m.ORIGIN, lambda kept: kept),
    "a tuple of them": (lambda m: m.CORNERS, lambda kept: kept[0]),
    "a list in a dict": (lambda m: m.Point.BY_NAME["points"], lambda kept: kept[0]),
    "a default": (lambda m: m.same(), lambda kept: kept[0]),
    "an emptied namespace": (
        lambda m: ([delattr(m, name) for name in dir(m) if name != "ALONE" and name[0] != "_"], vars(m))[1],
        lambda kept: kept["ALONE"],
    ),
}


@pytest.mark.parametrize("what", KEPT)
def test_but_one_that_is_still_in_use_keeps_its_class_whole(build, what):
    keep, find = KEPT[what]
    with old_objects_frozen():
        kept = keep(importer(build, "everything")())
        del sys.modules["everything"]
        alive = weakref.ref(type(find(kept)))
        settle()
        assert alive() is not None
        assert repr(find(kept)) == repr(alive()()) == "Point(x=0.0, y=0.0)"
        # Without the GIL, nothing can tell who holds a module's dict, once it no longer leads back to the module.
        if isinstance(kept, dict):
            kept.clear()
        del kept
        assert classes_left("everything") == []


def test_so_does_one_that_a_finalizer_saves(build):
    saved = []

    class Saver:
        def __del__(self):
            saved.append(self.points)

    with old_objects_frozen():
        module = importer(build, "everything")()
        module.saver = Saver()
        module.saver.points = module.Point.BY_NAME["points"]
        del module, sys.modules["everything"]
        settle()
        assert repr(type(saved[0][0])(1, 2)) == "Point(x=1.0, y=2.0)"
        saved.clear()
        assert classes_left("everything") == []
