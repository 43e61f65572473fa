"""Members, properties, class attributes and the type flags."""

import copy
import pickle
import weakref

import pytest

from class_helpers import Witness, copies

pytest_plugins = ["objects_fixtures"]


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


@pytest.mark.parametrize("use", ["it.name", "repr(it)", "hash(it)", "m.rank_of(it)", "it == m.Key('a')"])
def test_a_required_member_is_missing_until_it_is_given(m, use):
    with pytest.raises(AttributeError, match="name"):
        eval(use, {"m": m, "it": m.Key.__new__(m.Key)})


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
