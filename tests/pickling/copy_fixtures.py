"""A pytest plugin with the fixtures for copied.c, and every way to make a copy."""

import copy
import pickle
from pathlib import Path

import pytest

from class_helpers import PROTOCOLS


def through_pickle(protocol, dumps=pickle.dumps):
    def way(original):
        data = dumps(original, protocol)
        try:
            return pickle.loads(data)
        except Exception as error:
            raise AssertionError("it was dumped, and does not load") from error

    return way


DEEP = {"deepcopy": copy.deepcopy, **{f"protocol {each}": through_pickle(each) for each in PROTOCOLS}}
DEEP["Python pickler"] = through_pickle(2, pickle._dumps)


@pytest.fixture(params=DEEP)
def deep_way(request):
    return DEEP[request.param]


@pytest.fixture(params=["copy", *DEEP])
def way(request):
    return DEEP.get(request.param, copy.copy)


@pytest.fixture
def copied(build):
    return build("copied", Path(__file__).with_name("copied.c"))


@pytest.fixture
def subclass(copied):
    """Make a class as its statement would, where pickle finds it."""

    def subclass(*bases, name="Sub", **body):
        setattr(copied, name, type(bases[0])(name, bases, {"__module__": "copied", **body}))
        return getattr(copied, name)

    return subclass
