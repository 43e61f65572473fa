"""A pytest plugin with the fixtures for objects.c and sorts.c. A second conftest.py would hide the first."""

from pathlib import Path

import pytest

from class_helpers import listening


@pytest.fixture
def m(build):
    return build("objects", Path(__file__).with_name("objects.c"))


@pytest.fixture
def events(m):
    with listening(m) as events:
        yield events


@pytest.fixture
def sorts(build):
    return build("sorts", Path(__file__).with_name("sorts.c"))


@pytest.fixture(params=["Plain", "Pinned", "Locked", "Mixin"])
def sort(sorts, request):
    """Find a class of each sort in turn, by the rest of its name."""
    return lambda name: getattr(sorts, request.param + name)
