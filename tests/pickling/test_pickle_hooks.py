"""No hook of a base or a subclass makes a copy lose a struct, or a pickle fail to load."""

import collections
import copyreg
import dataclasses
import io
import pickle
import threading

import pytest

pytest_plugins = ["copy_fixtures"]


def frozen_dataclass(copied, subclass, base):
    """With slots, it gets a `__getstate__` and a `__setstate__` that know only its own fields."""
    cls = subclass(base, __annotations__={"label": str}, label="")
    copied.Sub = dataclasses.dataclass(frozen=True, slots=True)(cls)
    return copied.Sub


def own_dict(self):
    return {name: value for name, value in vars(self).items() if name != "cache"}


def update_dict(self, state):
    vars(self).update(state)


def test_a_struct_with_no_way_to_pickle_is_refused(copied, subclass, way):
    classes = [copied.Plain, copied.PlainBytes, copied.PlainQueue, copied.PlainMapping]
    classes += [copied.BelowReduced, copied.BelowPaired, frozen_dataclass(copied, subclass, copied.Plain)]
    classes += [
        subclass(copied.Plain, __getstate__=own_dict),
        subclass(copied.Plain, __getstate__=own_dict, __setstate__=update_dict),
        subclass(copied.Plain, __getnewargs__=lambda self: ()),
        subclass(copied.Plain, __reduce__=lambda self: copied.Plain.__reduce__(self)),
        subclass(copied.Plain, collections.UserDict),
        subclass(copied.Reduced, copied.PlainMixin),
        subclass(copied.Paired, copied.PlainMixin),
        subclass(copied.PlainMixin, copied.Reduced),
    ]
    for cls in classes:
        with pytest.raises(TypeError, match=r"cannot pickle .* needs a __reduce__"):
            way(cls())


def test_written_hooks_serve_a_class_without_the_derive(copied, subclass, way):
    reducing = subclass(copied.Plain, name="Reducing", __reduce__=lambda it: (type(it), (), (None, {"n": it.n})))
    error, queue = copied.PairedError("why"), copied.PairedQueue([1], 3)
    for it in (copied.Reduced(), subclass(copied.Reduced)(), copied.Paired(), error, queue, reducing()):
        it.n = 7
        assert (type(way(it)), way(it).n) == (type(it), 7)
    assert (way(error).args, way(queue), way(queue).maxlen) == (("why",), queue, 3)


@pytest.mark.parametrize("order", [1, -1])
def test_the_derive_carries_what_another_class_s_hooks_do_not_know(copied, subclass, way, order):
    mixed = [
        subclass(*[it, copied.Mixin][::order], name=f"With{it.__name__}") for it in (copied.Reduced, copied.Paired)
    ]
    for cls in (copied.DerivedBelowReduced, *mixed):
        it = cls()
        it.n, it.extra = 1, 2
        assert (way(it).n, way(it).extra) == (1, 2)


def test_a_frozen_dataclass_keeps_the_members(copied, subclass, way):
    it = frozen_dataclass(copied, subclass, copied.Record)("a")
    object.__setattr__(it, "n", 7)
    assert (way(it).label, way(it).n) == ("a", 7)


@pytest.mark.parametrize("hooks", [{}, {"__setstate__": update_dict}])
def test_a_getstate_that_knows_only_the_dict(copied, subclass, deep_way, hooks):
    it = subclass(copied.Record, __getstate__=own_dict, **hooks)(7)
    it.link, it.note, it.cache = it, 1, threading.Lock()
    made = deep_way(it)
    assert (made.n, vars(made), made.link is made) == (7, {"note": 1}, True)


def test_a_setstate_that_expects_the_dict(copied, subclass, way):
    def set_state(self, state):
        vars(self).update(state)
        self.seen = self.n, state["note"], "note" in state, state.get("other"), list(state.items())

    it = subclass(copied.Record, __setstate__=set_state)(7)
    it.note = 1
    assert vars(way(it)) == {"note": 1, "seen": (7, 1, True, None, [("note", 1)])}


def test_a_setstate_can_still_change_the_derived_state(copied, subclass, way):
    def set_state(self, state):
        version, names, extra, n, *rest = state
        copied.Node.__setstate__(self, (version, names, extra, n + 1, *rest))

    made = way(subclass(copied.Node, __setstate__=set_state)(7))
    made.__init__(0)
    assert made.n == 8


def test_a_setstate_can_bring_an_old_state_up_to_date(copied, subclass):
    def set_state(self, state):
        copied.Record.__setstate__(self, (state[0], state[1].replace("lank", "link"), *state[2:]))

    data = pickle.dumps(subclass(copied.Record, __setstate__=set_state)(7, link=8))
    assert pickle.loads(data.replace(b"link", b"lank")).link == 8
    subclass(copied.Record, __setstate__=update_dict)
    with pytest.raises(TypeError):
        pickle.loads(data.replace(b"link", b"lank"))


def test_a_setstate_can_call_the_constructor(copied, subclass, way):
    cls = subclass(copied.Built, __getstate__=lambda it: it.n, __setstate__=lambda it, n: it.__init__(n))
    assert way(cls(7)).n == 7


@pytest.mark.parametrize("hooks", [{}, {"__setstate__": lambda it, state: super(type(it), it).__setstate__(state)}])
def test_a_getstate_can_leave_a_member_out(copied, subclass, way, hooks):
    cls = subclass(copied.Record, __getstate__=lambda it: (*copied.Record.__getstate__(it)[:-1], None), **hooks)
    assert way(cls(7, link=threading.Lock())) == cls(7)


@pytest.mark.parametrize("state", [5, [1], (1, 2), (1, "n", None, "text"), {"a": 1}, (None, {"a": 1})])
def test_a_state_that_would_not_load_is_refused_at_once(copied, subclass, way, state):
    with pytest.raises(TypeError):
        way(subclass(copied.Record, __slots__=(), __getstate__=lambda it: state)())


def new(cls, size, *, unit="m"):
    cls.calls.append((size, unit))
    return super(cls, cls).__new__(cls)


def test_arguments_for_new(copied, subclass, way):
    def make(**hooks):
        cls = subclass(copied.Node, __new__=new, calls=[], **hooks)
        return cls(7)

    it = make(__getnewargs__=lambda it: (1,))
    assert (way(it) == it, it.calls[1:]) == (True, [(1, "m")])
    it = make(__getnewargs_ex__=lambda it: ((2,), {"unit": "s"}))
    assert (way(it) == it, it.calls[1:]) == (True, [(2, "s")])
    with pytest.raises(TypeError, match="__getnewargs__"):
        way(make())


def test_an_exception_keeps_its_arguments(copied, subclass, way):
    def init(self, code, text):
        Exception.__init__(self, f"{code}: {text}")
        self.n = code

    for hooks in ({}, {"__new__": lambda cls, *args: copied.Error.__new__(cls)}):
        made = way(subclass(copied.Error, __init__=init, **hooks)(404, "gone"))
        assert (made.n, made.args) == (404, ("404: gone",))


def test_a_slot_behind_a_property(copied, subclass, way):
    base = subclass(copied.Record, name="Base", __slots__=("size",))
    it = subclass(base, size=property(lambda it: base.size.__get__(it) * 2))()
    base.size.__set__(it, 4)
    assert way(it).size == 8


def test_contents_are_not_added_through_an_override(copied, subclass, way):
    def counting(method):
        def counted(self, *arguments):
            self.n += self.step
            method(self, *arguments)

        return counted

    items = subclass(copied.List, name="Items", append=counting(list.append), extend=counting(list.extend))()
    entries = subclass(copied.Dict, name="Entries", __setitem__=counting(dict.__setitem__))()
    items.step = entries.step = 2
    items.append(1)
    entries[1] = 2
    assert (way(items), way(items).n, way(entries), way(entries).n) == ([1], 2, {1: 2}, 2)


def test_a_python_base_s_copy_does_not_stand_in(copied, way):
    it = copied.Mapping(a=1)
    it.n = 7
    assert (way(it), way(it).n) == ({"a": 1}, 7)


def test_a_class_without_data_on_any_builtin(copied, subclass, way):
    contents = {set: {1}, frozenset: {1}, tuple: (1,), int: 5, bytearray: b"a", collections.deque: [1]}
    for base, argument in (*contents.items(), (collections.OrderedDict, {1: 2}), (OSError, "why")):
        it = subclass(copied.Empty, base)(argument)
        it.note = 1
        assert (type(way(it)), repr(way(it)), way(it).note) == (type(it), repr(it), 1)
    with pytest.raises(TypeError, match="BytesIO"):
        way(subclass(copied.Empty, io.BytesIO)(b"a"))


def test_reduce_can_be_called_from_an_override(copied, subclass, way):
    cls = subclass(copied.Record, __reduce__=lambda it: copied.Record.__reduce__(it))
    assert way(cls(7, [1])) == cls(7, [1])


def test_copyreg_serves_copies_too(copied, way, monkeypatch):
    for cls in (copied.Record, copied.Plain, copied.Reduced):
        monkeypatch.setitem(copyreg.dispatch_table, cls, lambda it: (str, ("registered",)))
        assert way(cls()) == "registered"
