"""Python's finalizers in the same garbage find an instance open, and one that they resurrect stays so."""

import gc
import random
from pathlib import Path

import pytest


@pytest.fixture
def m(build):
    return build("owners", Path(__file__).with_name("owners.c"))


class Wrapper:
    """In a cycle of its own, to which nothing that it holds leads back."""

    def __init__(self, last_words):
        self.last_words, self.ring = last_words, self

    def __del__(self):
        self.last_words(self)


@pytest.mark.parametrize("generation", range(3))
@pytest.mark.parametrize("is_older", [False, True])
def test_a_wrapper_finds_it_open(m, is_older, generation):
    log = []
    node = m.Node(7, log.append) if is_older else None
    wrapper = Wrapper(lambda self: log.append(self.node.closed))
    wrapper.node = node or m.Node(7, log.append)
    if generation:
        gc.collect(generation - 1)
    del node, wrapper
    gc.collect()
    assert log == [False, 7]


def test_so_does_a_generator(m):
    def reader(node, ring):
        try:
            yield
        finally:
            log.append(node.closed)

    log, ring = [], []
    ring.append(reader(m.Node(7, log.append), ring))
    next(ring[0])
    del ring
    gc.collect()
    assert log == [False, 7]


def test_one_that_goes_back_to_a_pool_stays_open_each_time(m):
    log = []
    pool = [m.Node(1, log.append, m.Node(0, log.append))]
    for _ in range(3):
        Wrapper(lambda self: pool.append(vars(self).pop("node")) or vars(self).clear()).node = pool.pop()
        gc.collect()
        assert (pool[0].closed, pool[0].parent.closed, log) == (False, False, [])
    pool.clear()
    gc.collect()
    assert log == [1, 0]


def test_what_a_finalizer_makes_and_leaves_in_the_garbage_saves_nothing(m):
    log = []
    Wrapper(lambda self: setattr(self, "notes", [{"of": (self, self.node)}])).node = m.Node(7, log.append)
    gc.collect()
    assert log == [7]


def test_an_owner_waits_for_a_holder_that_a_finalizer_makes(m):
    log = []
    Wrapper(lambda self: setattr(self, "child", m.Node(1, log.append, self.node))).node = m.Node(0, log.append)
    gc.collect(), gc.collect()
    assert log == [1, 0]


def test_a_destructor_may_drop_what_was_resurrected(m):
    log, pool = [], []
    wrapper = Wrapper(lambda self: pool.append(self.saved))
    wrapper.dropper = m.Node(0, lambda _: pool.clear())
    wrapper.saved = m.Node(1, lambda number, whole=[1, 2]: log.append(len(whole)))
    del wrapper
    gc.collect(), gc.collect()
    assert log == [2]


@pytest.mark.parametrize("seed", range(20))
def test_exactly_what_is_unreachable_afterwards_is_closed(m, seed):
    chance, log, pool = random.Random(seed), [], []
    edges = [chance.sample(range(20), chance.randrange(3)) for _ in range(20)]
    saved = chance.sample(range(20), 2)
    nodes = {number: m.Node(number, log.append) for number in chance.sample(range(20), 20)}
    for number, targets in enumerate(edges):
        nodes[number].keep([nodes[number], *map(nodes.get, targets)])
    for number in saved:
        Wrapper(lambda self: pool.append(self.node)).node = nodes[number]
    del nodes
    gc.collect()
    for number in saved:
        saved += set(edges[number]) - set(saved)
    assert sorted(log) == sorted(set(range(20)) - set(saved))
    pool.clear()
    gc.collect()
    assert sorted(log) == list(range(20))


def test_at_exit(m, run_python):
    code = """
        import owners
        node = owners.Node(7, lambda number: print(number))
        class Wrapper:
            def __del__(self):
                self.last = Note()
                print(node.closed)
        class Note:
            def leads_to_the_globals(self): ...
        wrapper = Wrapper()
    """
    result = run_python(code)
    assert (result.stdout.split(), result.stderr) == (["False", "7"], "")
