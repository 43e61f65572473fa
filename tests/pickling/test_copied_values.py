"""Whatever C puts in a member is copied whole, or the copy or `dumps` raises."""

import base64
import copy
import json
import math
import pickle
import random
import struct
from pathlib import Path

import pytest

from class_helpers import PROTOCOLS

pytest_plugins = ["copy_fixtures"]

RAW = struct.Struct("dQiii4s8s")
NUMBERS = [0, 1, 2, 3, 5, -1, -5, 2**31 - 1, -(2**31)]
TEXTS = [b"", b"ab", "é".encode(), b"\xff", b"abc\xc3", b"a\0b", b"\0\0\0z", b"12345678"]


def test_every_bit_is_carried(copied, subclass, way):
    rng, classes = random.Random(1), [copied.Raw, subclass(copied.Raw)]
    for _ in range(150):
        real, big = rng.choice([-0.0, math.nan, -math.inf, 5e-324]), rng.choice([0, 2**63, 2**64 - 1])
        data = RAW.pack(real, big, *rng.choices(NUMBERS, k=3), *rng.choices([*TEXTS, rng.randbytes(8)], k=2))
        # A label that is no atom keeps a deep copy from going byte for byte.
        it = rng.choice(classes)(rng.choice([str, subclass(str, name="Label")])("a"))
        it.poke(data)
        assert (way(it).peek(), way(it).label, way(it).cached()) == (data, "a", None)


def test_ordinary_values_are_written_as_they_are_shown(copied):
    state = copied.Raw("a", colour=copied.Colour.BLUE, on=True, code="é").__getstate__()
    assert repr(state[3:]) == repr(("a", 0.0, 0, copied.Colour.BLUE, copied.Access.READ, True, "é", "", None))


def test_a_member_that_the_constructor_left_empty(copied, way):
    assert (way(copied.Built(1)).n, way(copied.Built(1)).key) == (1, None)


@pytest.mark.parametrize("label", [None, [5]])
def test_an_object_that_would_not_load_is_refused_at_once(copied, deep_way, label):
    it = copied.Raw("a")
    it.relabel(label)
    if label is None and deep_way is copy.deepcopy:
        assert deep_way(it).label is None
        return
    with pytest.raises(TypeError, match=r"Raw\.label must be str"):
        deep_way(it)


def test_an_instance_that_was_never_constructed_is_refused(copied, way):
    with pytest.raises(RuntimeError, match="not initialised"):
        way(copied.Built.__new__(copied.Built))


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("label", None, TypeError),
        ("code", "abcd", ValueError),
        ("code", b"abcd\0\0", TypeError),
        ("digest", b"123456789", TypeError),
        ("colour", 2**31, TypeError),
    ],
)
def test_a_value_that_does_not_fit_is_not_loaded(copied, name, value, error):
    state = list(copied.Raw("a").__getstate__())
    state[3 + state[1].split().index(name)] = value
    with pytest.raises(error, match=name):
        copied.Raw("a").__setstate__(tuple(state))


def test_replace_does_not_read_what_it_replaces(copied):
    it = copied.Raw("a")
    it.poke(RAW.pack(0, 0, 1, 1, 0, b"\xff", b""))
    assert it.__replace__(code="ok") == copied.Raw("a", code="ok")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_pickles_of_the_first_release_open_whole(copied, subclass, protocol):
    def get_state(self):
        return copied.Record.__getstate__(self), "mine"

    def set_state(self, state):
        copied.Record.__setstate__(self, state[0])
        self.mark = state[1]

    subclass(copied.Record, name="Slotted", __slots__=("slot", "__dict__"))
    subclass(copied.Record, name="Hooked", __getstate__=get_state, __setstate__=set_state)
    subclass(copied.Mixin, copied.Paired, name="Mixed")
    stored = json.loads((Path(__file__).with_name("pickles-0.1.0.json")).read_text())[protocol]
    raw, nodes, built, slotted, hooked, mixed, *rest = pickle.loads(base64.b64decode(stored))
    assert (raw.peek(), raw.label, raw.cached()) == (RAW.pack(1.5, 2**63, 2, 3, 1, b"\xc3\xa9", b"12345678"), "a", None)
    assert nodes == {copied.Node(1, ("k", 2)), copied.Node(2)}
    assert all(node.itself is node for node in nodes)
    assert (built.n, built.key, built.link) == (3, None, [built])
    assert (slotted.n, slotted.link, slotted.slot, vars(slotted)) == (4, slotted, "s", {"attribute": "a"})
    assert (hooked.n, hooked.mark, mixed.n, mixed.extra) == (5, "mine", 6, 7)
    # That release refused the last of these in the two oldest protocols.
    names = ["List", "Dict", "Text", "Real", "Mapping", "Error", "Reduced", *["Paired"] * (protocol > 1)]
    assert [(type(each).__name__, each.n) for each in rest] == [(name, 8) for name in names]
    assert (rest[:5], rest[5].args) == ([[1], {1: 2}, "é", 2.5, {3: 4}], ("why",))
