"""Several bases that carry data, Python bases, and calls along the resolution order."""

import abc
import copy
import gc
import itertools
import pickle
import sys
import types
import weakref
from collections.abc import Sized
from pathlib import Path

import pytest

from class_helpers import Plugin, Slotted, Witness, copies, listening


@pytest.fixture
def notes(example):
    return example("notes")


@pytest.fixture
def m(build, notes):
    return build("mixins", Path(__file__).with_name("mixins.c"))


@pytest.fixture
def new_class(monkeypatch):
    """Make a class as its statement would, where pickle finds it."""

    def new_class(name, *bases, **attributes):
        made = types.new_class(name, bases, exec_body=lambda body: body.update(attributes, __module__=__name__))
        monkeypatch.setitem(globals(), name, made)
        return made

    return new_class


def test_the_example(notes):
    note, store = notes.Note("k", "ann", revision=4), {}
    note.save(store)
    assert store == {"k": {"owner": "ann", "revision": 5}}
    assert repr(note) == "Note(key='k', owner='ann', revision=5)"
    assert [cls.__name__ for cls in type(note).__mro__] == ["Note", "Versioned", "Owned", "Stored", "object"]
    assert note < notes.Note("k", "ann", revision=6)
    with pytest.raises(notes.Stale) as caught:
        note.expect(4)
    assert pickle.loads(pickle.dumps(caught.value)).revision == 5


def test_a_cooperative_method_runs_each_class_once(notes, new_class):
    log = []

    class Store(dict):
        def __setitem__(self, key, value):
            log.append("Stored")
            super().__setitem__(key, value)

    class Audited(notes.Stored):
        def save(self, store):
            log.append("Audited")
            super().save(store)

    for bases in itertools.permutations([notes.Versioned, Audited, notes.Owned]):
        it, store = new_class("Mixed", *bases)("k", owner="ann"), Store()
        log.clear()
        it.save(store)
        fields = [{notes.Versioned: "revision", notes.Owned: "owner"}.get(base) for base in reversed(bases)]
        assert list(store["k"]) == [field for field in fields if field]
        assert (log, it.revision) == (["Audited", "Stored"], 1)


def test_an_error_further_along_stops_the_call(notes):
    note = notes.Note("k")
    with pytest.raises(TypeError, match="item assignment"):
        note.save(())
    assert note.revision == 0


class WithDict:
    pass


class NoSlots:
    __slots__ = ()


class Abstract(abc.ABC):
    @abc.abstractmethod
    def save(self, store): ...


@pytest.mark.parametrize("slots", [None, (), ("slot",)])
@pytest.mark.parametrize("python_mixin", [WithDict, NoSlots, Abstract, Sized])
def test_two_extensions_and_python_mixins_in_any_order(m, notes, new_class, python_mixin, slots):
    body = {"__len__": lambda self: 0, "save": notes.Owned.save} | ({} if slots is None else {"__slots__": slots})
    for bases in itertools.permutations([notes.Owned, m.Tagged, python_mixin]):
        mixed = new_class("Mixed", *bases, m.Watched, **body)
        for cls in (mixed, new_class("Sub", mixed, notes.Versioned)):
            it = cls(key="k", owner="ann", tag=[], id=3)
            it.slot, it.attribute = 1, 2
            it.tag.append(it)
            assert weakref.ref(it)() is it
            for each in [it, copy.copy(it), *copies(it)[::3]]:
                assert (type(each), each.key, each.owner, each.id, each.slot) == (cls, "k", "ann", 3, 1)
                assert each.attribute == 2
                assert each.tag[0] is each or each.tag is it.tag
            assert cls(key="k", id=1) == cls(key="k", id=1) != cls(key="k", id=2)
            it.tag.append(Witness())
    del it, each
    assert Witness.alive() == 0


def test_the_class_statement_in_the_docs(example, notes):
    class Shipment(example("diamond").Weighed, notes.Versioned, abc.ABC):
        __slots__ = ("route",)

    it = type("Below", (Shipment,), {})(weight=2.5, key="s1")
    assert (it.kind(), it.key, it.revision) == ("light", "s1", 0)


def test_slots_on_a_subclass_of_a_mixin(m, notes, new_class):
    slotted = new_class("WithSlot", notes.Owned, __slots__=("slot",))
    for bases in itertools.permutations([slotted, m.Tagged, WithDict]):
        it = new_class("Mixed", *bases)(key="k", tag=1)
        it.slot = 2
        assert [(each.key, each.tag, each.slot) for each in (it, copy.deepcopy(it))] == [("k", 1, 2)] * 2


def test_slots_add_no_constraint_to_the_order(m, notes, new_class):
    left = new_class("Left", new_class("WithSlot", notes.Owned, __slots__=("slot",)), NoSlots)
    right = new_class("Right", NoSlots, m.Tagged)
    order = [cls.__name__ for cls in new_class("Mixed", left, right).__mro__]
    assert order == ["Mixed", "Left", "WithSlot", "Owned", "Stored", "Right", "NoSlots", "Tagged", "object"]


def test_class_keywords_pass_through_a_mixin(m):
    class Configured:
        def __init_subclass__(cls, *, colour):
            cls.colour = colour

    assert types.new_class("Mixed", (m.Tagged, Configured), {"colour": "red"}).colour == "red"


def test_cpython_refuses_an_unrelated_class_with_slots(m):
    with pytest.raises(TypeError, match=r"lay-?out conflict"):
        type("Mixed", (Slotted, m.Tagged), {})


def test_two_mixins_with_a_member_of_one_name_keep_both(m, new_class):
    it = new_class("Mixed", m.Tagged, m.Namesake)("text")
    m.Namesake.tag.__set__(it, 5)
    assert it.__getstate__()[1] == "Namesake.tag tag"
    assert {repr(each) for each in [it, *copies(it)]} == {"Mixed(Namesake.tag=5, tag='text')"}


def test_a_long_chain_of_mixins_is_freed(m):
    head = Witness()
    for _ in range(50_000):
        head = m.Tagged(head)
    del head
    assert Witness.alive() == 0


def test_the_classes_go_with_their_module(build, notes):
    module = build.load("mixins", build.compile("mixins", Path(__file__).with_name("mixins.c")))
    del sys.modules["mixins"]
    mixed = type("Mixed", (module.Scored, module.Plugged), {"__slots__": ("slot",)})
    mixed.instance = mixed("k", tag=Witness())
    del module, mixed
    assert Witness.alive() == 0


def test_a_registered_class_on_two_extensions(m):
    it = m.Scored("k", "ann", [1], 3, 2.5, revision=4)
    it.attribute = it
    assert repr(it) == "Scored(key='k', owner='ann', revision=4, tag=[1], id=3, score=2.5)"
    assert all(each == it and each.attribute is each for each in copies(it))
    assert weakref.ref(it)() is it


@pytest.mark.parametrize("end", ["del it", "it.close()", "it.cycle = it; del it; gc.collect()"])
def test_the_order_of_construction_and_destruction(m, end):
    for bases, first, second in [((m.Both,), "First", "Second"), ((m.Second, m.First), "Second", "First")]:
        with listening(m) as events:
            exec(end, {"it": type("Mixed", bases, {})(), "gc": gc})
        assert events == [f"+{second}", f"+{first}", f"-{first}", f"-{second}"]


def test_a_derived_init_does_not_stand_in_for_a_constructor(m):
    cls = type("Mixed", (m.Tagged, m.First), {})
    with pytest.raises(TypeError, match="number"):
        cls(number=5)
    with listening(m) as events:
        it = cls(tag=1)
        with pytest.raises(RuntimeError, match=r"First\.__init__"):
            _ = it.number
        m.First.__init__(it)
        assert (it.tag, it.number) == (1, 1)
        with pytest.raises(TypeError, match="cannot pickle"):
            copy.copy(it)
        del it
    assert events == ["+First", "-First"]


def test_a_change_of_class_or_bases_is_harmless(m, notes):
    tagged, owned = type("A", (m.Tagged,), {"__slots__": ()}), type("B", (notes.Owned,), {"__slots__": ()})
    versioned = type("C", (notes.Versioned,), {"__slots__": ()})
    it = versioned("k", revision=3)
    it.__class__ = owned
    for use in (lambda: it.owner, lambda: it.save({}), lambda: it.__init__("k")):
        with pytest.raises(TypeError):
            use()
    assert it.key == "k"
    old = tagged(1)
    tagged.__bases__ = (m.Tagged, notes.Owned)
    with pytest.raises(TypeError, match="not made as"):
        _ = old.owner
    assert (old.tag, tagged(2, key="k", owner="ann").owner) == (1, "ann")


def test_a_python_base_sees_an_ordinary_subclass(m):
    it, log = m.Plugged(3), []
    it.save(log)
    assert (type(m.Plugged), m.Plugged.plugin_name, it.trail, log) == (abc.ABCMeta, "plugged", ["new"], [3, "Plugin"])
    assert (m.Plugged.__module__, repr(it), isinstance(it, Plugin)) == ("mixins", "Plugged(level=3)", True)
    it.trail.append("changed")
    assert all(each == it and each.trail == it.trail for each in copies(it))
    it.trail += [it, Witness()]
    del it
    assert Witness.alive() == 0
    with pytest.raises(TypeError, match="abstract"):
        m.Unfinished()


def test_a_registered_subclass_of_a_class_with_a_python_base(m):
    it = m.PluggedAndTagged("tag", 2)
    assert (repr(it), it.plugin_name) == ("PluggedAndTagged(tag='tag', level=2)", "pluggedandtagged")
    assert all(each == it for each in copies(it))
    with pytest.raises(TypeError, match="not an acceptable base"):
        type("Sub", (m.PluggedAndTagged,), {})


def test_a_python_base_does_not_pickle_in_the_place_of_a_derive(m):
    it = m.Remembered(3)
    it.attribute = 1
    assert weakref.ref(it)() is it
    assert {(each.level, each.attribute) for each in [copy.copy(it), *copies(it)]} == {(3, 1)}
