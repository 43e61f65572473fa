"""A pytest plugin with the fixtures for objects.c. A second conftest.py would hide the first from `import`."""

import pytest
from class_helpers import HERE, listening


@pytest.fixture
def m(build):
    return build("objects", HERE / "objects.c")


@pytest.fixture
def events(m):
    with listening(m) as events:
        yield events
