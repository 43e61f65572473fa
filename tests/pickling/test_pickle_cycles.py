"""An instance is found again in the sets and dicts that it is part of a cycle with."""

import copy
import pickle
import random

import pytest

pytest_plugins = ["copy_fixtures"]


class Owner:
    """It hashes by identity."""


def hashed_by_n(copied, subclass):
    return subclass(copied.Record, __hash__=lambda it: hash(it.n), __eq__=lambda it, other: it.n == other.n)


@pytest.mark.parametrize("container", [set, frozenset, dict.fromkeys])
def test_nodes_that_hold_each_other(copied, subclass, deep_way, container):
    kinds = [(copied.Node, "edges"), (lambda n: copied.Node(0, ("k", frozenset({(n,)}))), "edges")]
    kinds += [(copied.Built, "edges"), (copied.Built, "link"), (hashed_by_n(copied, subclass), "link")]
    for make, name in kinds:
        nodes = [make(n) for n in range(1, 5)]
        for node in nodes:
            setattr(node, name, container(other for other in nodes if other is not node))
        made = deep_way(nodes)
        assert [[a in getattr(b, name) for a in made] for b in made] == [[a is not b for a in made] for b in made]
        assert {id(a) for b in made for a in getattr(b, name)} == set(map(id, made))


def test_a_hash_in_c_and_a_required_member(copied, deep_way):
    a, b = copied.Peer(1, set()), copied.Peer(2, set())
    a.peers, b.peers = {b}, {a}
    made = deep_way(a)
    [other] = made.peers
    assert (other.n, made in other.peers, other in made.peers) == (2, True, True)


def test_a_cycle_through_a_hashed_member(copied, deep_way):
    owner = Owner()
    owner.nodes = {copied.Node(n, owner) for n in range(3)}
    made = deep_way(next(iter(owner.nodes)))
    assert made.key.nodes == {copied.Node(n, made.key) for n in range(3)}
    assert any(each is made for each in made.key.nodes)


def test_a_written_hash_of_the_parent(copied, subclass, deep_way):
    cls = subclass(copied.Record, __hash__=lambda it: hash((it.n, it.key)), __eq__=lambda it, other: it is other)
    parent = cls(1)
    parent.link = frozenset(cls(n, parent) for n in range(3))
    for made in (deep_way(parent), deep_way(next(iter(parent.link))).key):
        assert [child in made.link for child in made.link] == [True] * 3


def test_a_hashable_list_gets_its_items_once(copied, subclass, deep_way):
    it = subclass(copied.List, __hash__=lambda it: it.n)()
    it.n = 5
    it.append({it})
    made = deep_way(it)
    assert (len(made), made in made[0]) == (1, True)


def test_a_cycle_of_members_alone(copied, deep_way):
    ring = [copied.Node(n) for n in range(20)]
    for index, node in enumerate(ring):
        node.key, node.link = ring[index - 1], (node,)
    made = deep_way(ring)
    assert all(node.key is made[index - 1] and node.link[0] is node for index, node in enumerate(made))
    it = copied.Built(1)
    it.link = it.__hash__
    made = deep_way(it)
    assert made.link.__self__ is made


@pytest.mark.parametrize("way", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it, 2))])
def test_a_wide_family(copied, way):
    for cls, container in ((copied.Node, tuple), (copied.Built, tuple), (copied.Built, set)):
        parent = cls(0)
        parent.link = container(map(cls, range(1, 400)))
        for child in parent.link:
            child.link = container([parent]) if container is set else parent
        made = way(parent)
        assert sum(child.link is made or made in child.link for child in made.link) == 399


def test_a_key_of_plain_values_needs_only_its_class_to_load(copied):
    assert b"getattr" not in pickle.dumps(copied.Node(1, "a"))


class Twin:
    """`Record` in Python. It is created with `n`, so that a hash of that works in a cycle."""

    __slots__ = ("key", "link", "n")

    def __new__(cls, n=0):
        made = super().__new__(cls)
        made.n, made.key, made.link = n, None, None
        return made

    def __getnewargs__(self):
        return (self.n,)


def apply_dict(self, state):
    vars(self).update(state, woken=True)


def without_cache(self):
    return {name: value for name, value in vars(self).items() if name != "cache"}


def twin_hooks(hooks):
    """The same hooks for the twin, whose members are slots that they must be told of."""

    def get_state(self):
        return hooks.get("__getstate__", vars)(self), {"key": self.key, "link": self.link}

    def set_state(self, state):
        self.key, self.link = state[1].values()
        hooks.get("__setstate__", lambda it, state: vars(it).update(state))(self, state[0])

    return hooks | {"__getstate__": get_state, "__setstate__": set_state}


def graph(rng, classes):
    nodes = [rng.choice(classes)(n) for n in range(rng.randint(1, 6))]

    def value(depth):
        some = rng.sample(nodes, rng.randint(0, min(3, len(nodes))))
        match rng.randrange(8 if depth else 5):
            case 0:
                return rng.choice([None, "text", 2.5])
            case 1:
                return rng.choice(nodes)
            case 2 | 3 | 4:
                return rng.choice([set, frozenset, dict.fromkeys])(some)
            case 5 | 6:
                return rng.choice([list, tuple])(value(depth - 1) for _ in some)
        owner = Owner()
        owner.held = value(depth - 1)
        return owner

    for node in nodes:
        for name in rng.sample(["key", "link", "note", "cache"], 3):
            setattr(node, name, value(2))
    return nodes[0]


def describe(it, known):
    """The shape of a graph, with which node is which and whether each key is found."""
    if isinstance(it, set | frozenset | dict):
        return type(it), [(describe(key, known), key in it) for key in sorted(it, key=lambda key: key.n)]
    if isinstance(it, list | tuple):
        return type(it), [describe(each, known) for each in it]
    if not hasattr(it, "__dict__"):
        return it
    if id(it) in known:
        return known[id(it)]
    known[id(it)] = len(known)
    names = sorted({*vars(it), "n", "key", "link"})
    return type(it).__name__[-1], [(name, describe(getattr(it, name, None), known)) for name in names]


def test_generated_graphs_are_copied_as_their_twins_are(copied, subclass, way):
    identities = [{"__hash__": lambda it: it.n, "__eq__": lambda it, other: it.n == other.n}]
    identities += [{"__hash__": object.__hash__, "__eq__": object.__eq__}]
    gets, sets = {"__getstate__": without_cache}, {"__setstate__": apply_dict}
    bodies = [identity | hooks for identity in identities for hooks in ({}, gets, sets, gets | sets)]
    ours = [subclass(copied.Record, name=f"Ours{index}", **body) for index, body in enumerate(bodies)]
    twins = [subclass(Twin, name=f"Twin{index}", **twin_hooks(body)) for index, body in enumerate(bodies)]
    for seed in range(150):
        # The twin is always pickled in one way, since Python's own ways differ in what they can do.
        twin = graph(random.Random(seed), twins)
        expected = copy.copy(twin) if way is copy.copy else pickle.loads(pickle.dumps(twin, 4))
        assert describe(way(graph(random.Random(seed), ours)), {}) == describe(expected, {}), seed


def test_generated_graphs_with_a_derived_hash(copied, deep_way):
    for seed in range(150):
        rng, nodes, owners = random.Random(seed), [], [Owner(), Owner()]
        for n in range(rng.randint(1, 6)):
            earlier = rng.sample(nodes, min(2, n))
            nodes.append(
                copied.Node(n, *rng.choices([None, *owners, *earlier, tuple(earlier), frozenset(earlier)], k=2))
            )
        for each in nodes + owners:
            each.held = rng.choice([list, set, frozenset, dict.fromkeys])(rng.sample(nodes, rng.randint(0, len(nodes))))
        start = rng.choice(nodes + owners)
        assert describe(deep_way(start), {}) == describe(start, {}), seed
