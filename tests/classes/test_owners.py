"""An instance that holds another is destroyed first, and what it points into never starts over."""

import gc
import random
import struct
from pathlib import Path

import pytest


@pytest.fixture
def m(build):
    return build("owners", Path(__file__).with_name("owners.c"))


def forest(m, chance, destroyed, count=12):
    """Nodes made in any order, with each one's parent, all of which lead back to the list that holds them."""
    nodes, parents = [], {}

    def hook(number, ring=nodes):
        destroyed.append(number)

    classes = [m.Node, type("Sub", (m.Node,), {"__del__": lambda self: None})]
    nodes += [chance.choice(classes)(number, hook) for number in range(count)]
    order = chance.sample(range(count), count)
    for place, number in enumerate(order[1:], 1):
        parents[number] = chance.choice(order[:place])
        parent = nodes[parents[number]]
        nodes[number].parent = m.Link(parent) if chance.random() < 0.3 else parent
        if chance.random() < 0.5:
            parent.keep([nodes[number]])
    chance.shuffle(nodes)
    return parents


@pytest.mark.parametrize("seed", range(20))
def test_in_garbage_a_holder_goes_first(m, seed):
    destroyed = []
    parents = forest(m, random.Random(seed), destroyed)
    gc.collect()
    assert sorted(destroyed) == list(range(12))
    assert all(destroyed.index(child) < destroyed.index(parent) for child, parent in parents.items())


def test_so_does_one_that_holds_the_other_in_a_c_container(m):
    destroyed = []
    ring = [m.Node(number, destroyed.append) for number in (0, 1, 2)]
    ring[1].keep(ring[0]), ring[0].keep({"deep": ring[2]})
    ring.append(ring)
    del ring
    gc.collect()
    assert destroyed == [1, 0, 2]


def test_two_that_hold_each_other_both_go(m):
    destroyed = []
    first = m.Node(0, destroyed.append)
    first.parent = m.Node(1, destroyed.append, first)
    del first
    gc.collect()
    assert sorted(destroyed) == [0, 1]


def test_a_parent_waits_for_a_child_that_a_view_keeps_open(m):
    destroyed = []
    child = m.Node(1, destroyed.append, m.Node(0, destroyed.append))
    child.keep(struct.iter_unpack("q", child))
    del child
    gc.collect(), gc.collect()
    assert destroyed == [1, 0]


def test_a_long_line_in_garbage(m):
    destroyed, ring = [], [None]
    for number in range(20_000):
        ring[0] = m.Node(number, destroyed.append, ring[0])
    ring.append(ring)
    del ring
    gc.collect()
    assert destroyed == list(reversed(range(20_000)))


def test_at_exit_too(m, run_python):
    code = """
        import os, owners
        def hook(number, write=os.write):
            write(1, b"%d" % number)
        first = owners.Node(0, hook)
        last = owners.Node(2, hook, owners.Node(1, hook, first))
    """
    assert run_python(code).stdout == "210"


def test_looking_at_an_instance_changes_nothing(m):
    risen = []
    node = type("Rising", (m.Node,), {"__del__": lambda self: risen.append(self)})(0)
    del node
    gc.get_referents(risen[0]), gc.collect()
    assert gc.is_finalized(risen[0])


def test_a_del_that_is_assigned_late_does_not_skip_the_destructor(m):
    seen, cls = [], type("Late", (m.Node,), {})
    node = cls(0)
    node.hook = lambda number, node=node: seen.append(number)
    cls.__del__ = lambda self: seen.append("del")
    del node
    gc.collect()
    assert seen == ["del", 0]


def test_a_new_instance_has_no_mark_of_an_old_one(m):
    node = m.Node(0)
    node.parent = node
    del node
    gc.collect()
    assert not gc.is_finalized(m.Node(1))


HOLDERS = {
    "a result": lambda m, parent: parent.link(),
    "a constructor": lambda m, parent: m.Node(1, None, parent),
    "a derived __init__": lambda m, parent: (link := m.Link(parent), link.id())[0],
}


@pytest.mark.parametrize("made_by", HOLDERS)
@pytest.mark.parametrize("is_closed", [False, True])
def test_an_owner_starts_over_only_once_nothing_holds_it(m, build, made_by, is_closed):
    # The leak check calls `gc.freeze`, and a class that is older than that always refuses.
    m = build.load("owners", m.__file__)
    destroyed = []
    parent = m.Node(0, destroyed.append)
    holder = HOLDERS[made_by](m, parent)
    if is_closed:
        parent.close()
    with pytest.raises(RuntimeError, match="cannot be initialised again"):
        parent.__init__(5)
    assert (parent.closed, destroyed) == (is_closed, [0] * is_closed)
    del holder
    parent.__init__(5)
    assert (parent.link().id(), destroyed) == (5, [0])


def test_a_frozen_holder_counts(m, run_python):
    code = """
        import gc, owners
        parent = owners.Node(0)
        link = parent.link()
        gc.freeze()
        parent.__init__(1)
    """
    assert "cannot be initialised again" in run_python(code, check=False).stderr
