"""A pytest plugin that repeats each test, and fails it if every repetition leaves more references or blocks.

PYTHONPATH=tests/reliability python3.11-dbg -m pytest -p leaks
"""

import gc
import inspect
import re
import warnings
from collections import Counter

import pytest
from _pytest.tmpdir import tmppath_result_key
from faults import COUNTERS, growth
from workloads import THOROUGH

# A cache stops growing, and a leak never does.
MOST_RUNS = 8
HEAP_TYPE = 1 << 9
# These fixtures run other processes, whose memory is not counted here.
ELSEWHERE = {"python", "run", "tool"}
# These wheels are not built for a debug Python, so they put the total of references out, even without typereg.
RELEASE_BUILDS = re.compile(r"\b(np|numpy|greenlet)\.")


def pytest_collection_modifyitems(config, items):
    """Unless thorough, take the first of each test's cases and then every fourth."""
    cases, chosen, others = Counter(), [], []
    for item in items:
        is_sampled = THOROUGH or cases[item.function] % 4 == 0
        cases[item.function] += 1
        (chosen if is_sampled and not ELSEWHERE & set(item.fixturenames) else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = chosen


def permanent_types(base=object):
    """The addresses of the types that are never freed, as those of the slot level are by default."""
    static = [each for each in type.__subclasses__(base) if not each.__flags__ & HEAP_TYPE]
    return {id(base)}.union(*map(permanent_types, static))


def run_again(item):
    """With new function-scoped fixtures, and without the records that pytest keeps of each run."""
    state = item.session._setupstate
    lists = [each[0] for node, each in state.stack.items() if node is not item]
    lists += [each._finalizers for all_ in item._fixtureinfo.name2fixturedefs.values() for each in all_]
    item.stash[tmppath_result_key] = {}
    state.teardown_exact(item.parent)
    lengths = [len(each) for each in lists]
    item._initrequest()
    state.setup(item)
    for each, length in zip(lists, lengths, strict=True):
        if length:
            del each[length:]
    with warnings.catch_warnings(record=True):
        item.runtest()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if item.get_closest_marker("keeps_memory"):
        return
    # What is frozen costs the collections nothing.
    gc.collect()
    gc.freeze()
    miscounts = RELEASE_BUILDS.search(f"{item.name} {inspect.getsource(item.function)}")
    counters = {name: read for name, read in COUNTERS.items() if not (miscounts and name == "references")}
    # The first repetition frees what pytest's own run left, which would hide a small leak.
    run_again(item)
    permanent = None
    for _ in range(MOST_RUNS):
        if not (grown := growth(lambda: run_again(item), counters)):
            return
        earlier, permanent = permanent, len(permanent_types())
        if earlier not in (None, permanent):
            return
    pytest.fail(f"each run leaks; the last leaked {grown}", pytrace=False)
