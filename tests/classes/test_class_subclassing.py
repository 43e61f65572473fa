"""Subclasses of registered classes, of builtins and of abstract classes."""

import collections.abc
import copy
import pickle
import weakref

import pytest

from class_helpers import PROTOCOLS, Witness, copies

pytest_plugins = ["objects_fixtures"]


def test_overriding_only_the_hash_keeps_equality(m):
    class Sub(m.Link):
        def __hash__(self):
            return 7

    assert Sub(1) == Sub(1) != Sub(2)
    assert hash(Sub(1)) == 7


@pytest.mark.parametrize("order", ["PQ", "QP"])
def test_one_base_struct_whichever_class_comes_first(m, order):
    p = type("P", (m.Base,), {})
    classes = {"P": p, "Q": type("Q", (p, m.Derived), {})}
    made = {name: classes[name]() for name in order}
    q = made["Q"]
    q.weight = 2.5
    assert (q.bump(), m.Base.bump(q), q.count, q.base_count(), q.weight, made["P"].bump()) == (1, 2, 2, 2, 2.5, 1)


def test_a_change_of_class_or_bases_between_layouts_is_refused(m):
    # The three structs have one size.
    link, base, token = (type("Sub", (cls,), {"__slots__": ()}) for cls in (m.Link, m.Base, m.Token))
    for it, other in [(m.Base(), m.Link), (base(), link), (base(), token), (link(), m.Link)]:
        with pytest.raises(TypeError, match="__class__ assignment"):
            it.__class__ = other
    with pytest.raises(TypeError, match="__bases__ assignment"):
        base.__bases__ = (m.Link,)
    it = base(3)
    it.__class__ = type("Same", (m.Base,), {"__slots__": ()})
    assert it.bump() == 4


def test_registered_subclasses(m):
    it = m.Derived(1, 2.5)
    assert (repr(it), it.bump(), it.base_count()) == ("Derived(count=1, weight=2.5)", 2, 2)
    assert it != m.Derived(2, 3.5)
    assert copies(it) == [it] * (len(PROTOCOLS) + 1)
    assert "marked" in vars(m.Derived)
    assert "marked" in vars(type("Sub", (m.Derived,), {}))


def test_next_reaches_a_property(m):
    it = m.Derived()
    it.total = 2
    assert it.total == (3,)


@pytest.mark.parametrize(
    ("name", "base", "argument"),
    [("List", list, [1, [2]]), ("Dict", dict, {1: 2}), ("Real", float, 2.5), ("Text", str, "é")],
)
def test_subclasses_of_builtins(m, name, base, argument):
    it = getattr(m, name)(argument)
    it.tag = [it, Witness()]
    assert isinstance(it, base)
    assert it == argument == copy.copy(it)
    assert copy.copy(it).tag is it.tag
    assert all(each == argument and each.tag[0] is each is not it for each in copies(it))
    del it
    assert Witness.alive() == 0


def test_a_cycle_through_the_builtin_half(m):
    items, entries = m.List([Witness()]), m.Dict(key=Witness())
    items.append(items)
    entries["self"] = entries.attribute = entries
    assert weakref.ref(items)() is items
    del items, entries
    assert Witness.alive() == 0


def test_operators_on_a_builtin_base_match_a_python_subclass(m):
    for cls in (type("Twin", (list,), {"__add__": lambda self, other: "added"}), m.List):
        it = cls([1])
        it += [2]
        assert (it, it + it, it * 2) == ([1, 2], "added", [1, 2, 1, 2])


def test_an_exception_with_data(m):
    with pytest.raises(ValueError, match="why") as caught:
        raise m.Error("why")
    caught.value.extra = 1
    for each in copies(caught.value):
        assert (type(each), each.tag, each.args, each.extra) == (m.Error, "why", ("why",), 1)
    assert copy.copy(m.Error(tag=3)).tag == 3


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_struct_is_never_silently_left_out_of_a_pickle(m, protocol):
    for it in (m.Unpicklable([1]), type("Sub", (m.Grid,), {})(), m.Kinds(), m.Handle(), m.Grid(), m.new_token(1)):
        with pytest.raises(TypeError, match=r"cannot pickle|takes no arguments"):
            pickle.dumps(it, protocol)
    it = m.Picklable([1])
    it.number = 2
    loaded = pickle.loads(pickle.dumps(it, protocol))
    assert (loaded, loaded.number) == ([1], 2)


def test_a_class_without_data_goes_with_any_base(m):
    assert m.Pair([1, 2]).itself() == (1, 2)
    for base, argument in [(int, 5), (list, [1]), (m.Link, 3)]:
        it = type("Both", (m.Interface, base), {})(argument)
        assert it.itself() is it == copy.copy(it)


def test_a_sequence_on_an_abstract_base(m):
    it = m.Range(5)
    assert isinstance(it, collections.abc.Sequence)
    assert (list(reversed(it)), 3 in it, it.index(2)) == ([4, 3, 2, 1, 0], True, 2)
    for part in (slice(None), slice(1, -1), slice(None, None, -2), slice(9, 99)):
        assert it[part] == list(range(5))[part]
    match it:
        case [first, *_, last]:
            assert (first, last) == (0, 4)
        case _:
            pytest.fail("not matched as a sequence")
    with pytest.raises(ValueError, match=">= 0"):
        len(m.Range(-1))
    assert all(each == it for each in copies(it))
