"""A Python subclass that changes after its first instances, against one of a Python class."""

import abc

import pytest

from class_helpers import outcome

pytest_plugins = ["objects_fixtures"]


class Record:
    def __init__(self, number=1, text=None):
        self.number, self.text = number, text


def doubling(self, number=1, text=None):
    self.number, self.text = 2 * number, text


def changing(target, name, value):
    setattr(target, name, value)
    yield
    delattr(target, name)


def init(cls):
    return changing(cls, "__init__", doubling)


def init_of_a_base(cls):
    return changing(cls.__base__, "__init__", doubling)


def init_that_is_none(cls):
    return changing(cls, "__init__", None)


def new(cls):
    return changing(cls, "__new__", lambda *_, **__: "new")


def new_of_a_base(cls):
    return changing(cls.__base__, "__new__", lambda *_, **__: "new")


def call_of_the_metaclass(cls):
    return changing(type(cls), "__call__", lambda *_, **__: "called")


def abstractness(cls):
    return changing(cls, "__abstractmethods__", frozenset(["missing"]))


def bases(cls):
    before = cls.__bases__
    cls.__bases__ = (type(cls)("Other", cls.__base__.__bases__, {"__init__": doubling}),)
    yield
    cls.__bases__ = before


def metaclass(cls):
    before = type(cls)
    cls.__class__ = type("Other", before.__bases__, {"__call__": lambda *_, **__: "called"})
    yield
    cls.__class__ = before


def instances(cls, warm):
    """The interpreter adapts each place that calls a class to the first few classes that it meets."""
    scope = {}
    exec("calls = [lambda cls: cls(), lambda cls: cls(3, 'a'), lambda cls: cls(text='b', number=4)]", scope)
    made = [[outcome(call, each) for each in [warm] * 20 + [cls] * 3][-3:] for call in scope["calls"]]
    return [(it.number, it.text) if type(it) is cls else it for some in made for it in some]


CHANGES = [init, init_of_a_base, init_that_is_none, new, new_of_a_base, abstractness, bases]


@pytest.mark.parametrize("change", [*CHANGES, call_of_the_metaclass, metaclass])
@pytest.mark.parametrize("root", [type, abc.ABCMeta])
def test_the_next_instance_follows_a_change(sort, change, root):
    def story(base):
        meta = type("Meta", (root,), {})
        cls = meta("Sub", (meta("Middle", (base,), {}),), {})
        yield instances(cls, base)
        for _ in change(cls):
            yield instances(cls, base)
        # CPython cannot give a class its `__new__` back once that has been assigned.
        if change not in (new, new_of_a_base):
            yield instances(cls, base)

    assert list(story(sort("Record"))) == list(story(Record))


def test_a_metaclass_is_asked_for_every_instance(sort):
    class Counting(type):
        def __call__(cls, *args, **kwargs):
            cls.count += 1
            return super().__call__(*args, **kwargs)

    cls = Counting("Sub", (sort("Record"),), {"count": 0})
    assert len(instances(cls, sort("Record"))) == cls.count
