"""Members, resources, buffers and subclassing, with the faults that libraries like this one have shipped."""

import collections.abc
import copy
import gc
import hashlib
import io
import pickle
import signal
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from class_helpers import HERE, PROTOCOLS, Witness, copies, listening


@pytest.fixture
def m(build):
    return build("objects", HERE / "objects.c")


@pytest.fixture
def events(m):
    with listening(m) as events:
        yield events


def test_members_have_their_defaults_and_check_what_they_get(m):
    it = m.Kinds()
    assert repr(it) == f"Kinds(small=-1, large={2**64 - 1}, single=0.5, flag=True, code='ab', names=None, note=None)"
    good = {"small": 127, "large": 2**63, "single": 0.25, "flag": False, "code": "é!", "names": [1]}
    for name, value in good.items():
        setattr(it, name, value)
    for name, value, error in [
        ("small", 128, OverflowError),
        ("small", 1.0, TypeError),
        ("large", -1, OverflowError),
        ("single", "1", TypeError),
        ("flag", 1, TypeError),
        ("code", "éé", ValueError),
        ("code", "a\0", ValueError),
        ("names", (), TypeError),
        ("note", "", AttributeError),
        ("unknown", 1, AttributeError),
    ]:
        with pytest.raises(error, match=name):
            setattr(it, name, value)
    with pytest.raises(AttributeError, match="cannot be deleted"):
        del it.names
    assert {name: getattr(it, name) for name in good} == good
    assert m.Kinds.small.__doc__ == "A byte."


def test_a_private_member_is_hidden_never_null_and_collected(m):
    it = m.Kinds()
    assert not hasattr(it, "secret")
    assert (it.swap([it, Witness()]), it.note) == (None, "swapped")
    del it
    assert Witness.alive() == 0


def test_properties_methods_and_class_attributes(m):
    class Sub(m.Kinds):
        pass

    it = Sub()
    it.twice = 3
    assert (it.single, it.twice, it.fixed, m.Kinds.twice.__doc__) == (1.5, 3, 3, "Double.")
    with pytest.raises(TypeError, match=r"Kinds\.twice must be float"):
        it.twice = "3"
    with pytest.raises(AttributeError, match="'fixed'"):
        it.fixed = 1
    assert (it.which(), m.Kinds.which(), it.echo(1), Sub.echo(2)) == (Sub, m.Kinds, 1, 2)
    assert (it.LIMIT, it.DEFAULT.small, it.named.place) == (7, -1, ("Kinds", "named"))
    with pytest.raises(TypeError, match="immutable"):
        m.Kinds.LIMIT = 8


def test_a_dict_and_weak_references_are_had_by_asking(m):
    it = m.Open()
    it.extra = Witness()
    assert list(vars(it)) == ["extra"]
    gone = weakref.ref(it)
    del it
    assert (gone(), Witness.alive()) == (None, 0)
    it = m.Open()
    it.cycle = [it, Witness()]
    del it
    assert Witness.alive() == 0
    with pytest.raises(TypeError):
        weakref.ref(m.Link())
    assert not hasattr(m.Link(), "__dict__")


def test_final_types_and_those_that_only_c_creates(m):
    with pytest.raises(TypeError, match="not an acceptable base"):
        type("Sub", (m.Final,), {})
    assert m.new_token(3).number == 3
    for cls in (m.Token, type("Sub", (m.Token,), {}), type("Sub", (m.Interface, m.Token), {})):
        for make in (cls, lambda cls=cls: object.__new__(cls), lambda cls=cls: cls.__new__(cls)):
            with pytest.raises(TypeError):
                make()
    with pytest.raises(TypeError, match="takes no arguments"):
        m.Grid(1)


def test_over_aligned_structs(m):
    made = [cls(n) for n in range(40) for cls in (m.Aligned, type("Sub", (m.Aligned,), {}))]
    made += [-each for each in made] + copies(m.Aligned(2))
    assert {each.offset() for each in made} == {0}
    assert (made[6].wide, made[86].wide, made[-1].wide) == (3, -3, 2)


@pytest.mark.parametrize(
    "use",
    ["it.use()", "it.size", "setattr(it, 'label', 1)", "repr(it)", "m.use(it)", "memoryview(it)", "it.__enter__()"],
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


@pytest.mark.parametrize("use", ["it.name", "repr(it)", "hash(it)", "m.rank_of(it)", "it == m.Key('a')"])
def test_a_required_member_is_missing_until_it_is_given(m, use):
    with pytest.raises(AttributeError, match="name"):
        eval(use, {"m": m, "it": m.Key.__new__(m.Key)})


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
    assert run_python(CHAINS, cwd=HERE).stdout.split() == ["True"] * 8


@pytest.mark.parametrize("use", [repr, hash, copy.deepcopy, pickle.dumps, lambda it: it == it.next])
def test_deep_nesting_is_a_recursion_error(m, use):
    head = None
    for _ in range(100_000):
        head = m.Link(head)
    with pytest.raises(RecursionError):
        use(head)


def test_read_only_members_keep_the_hash(m):
    class Frozen(m.Key):
        def __setattr__(self, name, value):
            raise AttributeError(name)

    it = Frozen("a", 1)
    object.__setattr__(it, "extra", 2)
    for change in (lambda: it.__init__("b", 2), lambda: it.__setstate__(m.Key("b", 2).__getstate__())):
        change()
        assert (it.name, it.rank, it.extra, hash(it)) == ("a", 1, 2, hash(("a", 1)))
    with pytest.raises(AttributeError):
        object.__setattr__(it, "rank", 3)
    link = type("Sub", (m.Link,), {"__setattr__": Frozen.__setattr__})()
    object.__setattr__(link, "next", 5)
    assert link.next == 5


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


def test_a_view_keeps_its_owner_and_its_memory(m, events):
    it = m.Handle(3)
    view = memoryview(it)
    for change in (it.close, it.__init__, lambda it=it: it.resize(1)):
        with pytest.raises(BufferError, match="views"):
            change()
    assert io.BytesIO(b"abc").readinto(it) == 3
    del it, change
    gc.collect()
    assert (bytes(view), events) == (b"abc", ["+Handle"])
    view.release()
    assert events == ["+Handle", "-Handle"]


def test_a_cycle_through_a_view_is_collected(m, events):
    it = m.Handle()
    it.label = [memoryview(it), Witness()]
    del it
    assert (Witness.alive(), events) == (0, ["+Handle", "-Handle"])


def test_strided_read_only_memory(m):
    view = memoryview(type("Sub", (m.Grid,), {})())
    assert (view.tolist(), view.readonly, view.f_contiguous) == ([[0, 3], [1, 4], [2, 5]], True, True)
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha256(m.Grid())


def test_threads_take_turns_without_the_gil(m, events):
    a, b = m.Turnstile(), m.Turnstile()
    m.listen(lambda event: time.sleep(0.0002))
    jobs = [a.go, lambda: a.go(b), lambda: b.go(a), lambda: events.append(a.inside)] * 40
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda job: job(), jobs))
    assert (a.most, b.most, events) == (1, 1, [0] * 40)


def test_close_waits_for_another_threads_call(m, events):
    it, inside = m.Turnstile(), threading.Event()

    def listener(event):
        inside.set()
        time.sleep(0.05 * (event == "inside"))
        events.append(event)

    m.listen(listener)
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(it.go)
        assert inside.wait(30)
        it.close()
        assert events == ["inside", "-Turnstile"]
        call.result()


def test_waiting_for_a_turn_can_be_interrupted(m, events):
    it, inside, done = m.Turnstile(), threading.Event(), threading.Event()
    m.listen(lambda event: (inside.set(), done.wait(30)))
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(it.go)
        assert inside.wait(30)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            it.go()
        done.set()
    signal.signal(signal.SIGALRM, earlier)
    it.go()
    assert it.most == 1


def test_a_callback_may_come_back_to_a_locked_object(m, events):
    it = m.Turnstile()
    m.listen(lambda event: events.append(event == "inside" and it.inside))
    it.go()
    assert events == [1]
