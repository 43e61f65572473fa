"""Finding, reading and writing members, against a Python class with slots."""

import pytest

from class_helpers import EDGES, INTEGERS, outcome

pytest_plugins = ["objects_fixtures"]


class Record:
    __slots__ = ("number", "text")

    def __init__(self, number=1, text=None):
        Record.number.__set__(self, number)
        Record.text.__set__(self, text)


class Name(str):
    pass


def refuse(self, name, value):
    raise KeyError(name)


OVERRIDES = {
    "Heir": {"__slots__": ()},
    "WithDict": {},
    "FallingBack": {"__slots__": (), "__getattr__": lambda self, name: name},
    "Intercepting": {"__slots__": (), "__getattribute__": lambda self, name: name},
    "Refusing": {"__slots__": (), "__setattr__": refuse},
    "Hiding": {"__slots__": (), "number": 7},
}


def behaviour(it):
    """What each way of writing an attribute does, and what each way of reading then finds."""
    seen, names = [], ["number", "".join(["num", "ber"]), Name("number"), "missing"]
    for value, (name, write) in enumerate((name, write) for name in names for write in (setattr, object.__setattr__)):
        seen += [outcome(write, it, name, value), *(outcome(read, it, name) for read in (getattr, hasattr))]
        seen += [outcome(object.__getattribute__, it, name), it.number, it.text]
    return seen


def test_a_record(sort):
    assert behaviour(sort("Record")()) == behaviour(Record())


@pytest.mark.parametrize("name", OVERRIDES)
def test_a_python_subclass_overrides(sort, name):
    ours, theirs = (type(name, (base,), OVERRIDES[name]) for base in (sort("Record"), Record))
    assert behaviour(ours()) == behaviour(theirs())


@pytest.mark.parametrize("name", OVERRIDES)
def test_a_registered_subclass_overrides(sorts, name):
    ours, theirs = getattr(sorts, name), type(name, (Record,), OVERRIDES[name])
    assert behaviour(ours()) == behaviour(theirs())
    assert behaviour(type("Sub", (ours,), {})()) == behaviour(type("Sub", (theirs,), {})())


@pytest.mark.parametrize("name", list(OVERRIDES)[2:])
def test_an_override_that_comes_late_and_goes_again(sort, name):
    def story(base):
        cls, (key, value) = type("Sub", (base,), {"__slots__": ()}), list(OVERRIDES[name].items())[-1]
        it = cls()
        yield behaviour(it)
        setattr(cls, key, value)
        yield behaviour(it)
        delattr(cls, key)
        yield behaviour(it)
        object.__setattr__(it, "__class__", type(name, (base,), OVERRIDES[name]))
        yield behaviour(it)
        object.__setattr__(it, "__class__", cls)
        yield behaviour(it)

    assert list(story(sort("Record"))) == list(story(Record))


def test_every_way_of_writing_is_checked(sort):
    it = sort("Record")(2, "two")
    for write in (setattr, object.__setattr__):
        wrong = [("number", "1"), ("number", None), ("text", 1), (1, 1)]
        assert [outcome(write, it, *each) for each in wrong] == [TypeError] * len(wrong)
    assert [outcome(delete, it, "text") for delete in (delattr, object.__delattr__)] == [AttributeError] * 2
    assert (it.number, it.text) == (2, "two")
    for value in (None, Name("sub"), type("Deeper", (Name,), {})("deeper")):
        it.text = value
        assert it.text is type(it)(text=value).text is type(it)(1, value).text is value


@pytest.mark.parametrize("c_type", INTEGERS)
def test_integers_at_their_edges(sort, c_type):
    def assigned(value):
        it = cls()
        setattr(it, c_type, value)
        return it

    def by_position(value):
        return cls(*[value if each == c_type else 1 for each in cls.__match_args__])

    for cls in (sort("Widths"), type("Sub", (sort("Widths"),), {})):
        for make in (assigned, by_position, lambda value: cls(**{c_type: value})):  # noqa: B023
            for value in EDGES:
                it = outcome(make, value)
                if value not in INTEGERS[c_type]:
                    assert it is OverflowError, value
                else:
                    assert {name: getattr(it, name) for name in INTEGERS} == dict.fromkeys(INTEGERS, 1) | {
                        c_type: value
                    }
