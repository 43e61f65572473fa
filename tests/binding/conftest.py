import gc
from pathlib import Path

import pytest


@pytest.fixture
def forest(build):
    """The module, with a check that the test leaves nothing of the library's alive."""
    module = build("forest", Path(__file__).with_name("forest.c"), flags=["-D_GNU_SOURCE", "-lpthread"])
    gc.collect()
    before = module.count_alive()
    module.take_freed()
    yield module
    gc.collect()
    assert module.count_alive() == before


@pytest.fixture
def freed(forest):
    """A function that gives the ids of the nodes that were freed since it was last called."""
    return lambda: [int(word) for word in forest.take_freed().split()]
