"""Pickles hold values by name. Those in pickles-1.json were written in format 1, and must load for good."""

import base64
import copy
import copyreg
import json
import pickle
from pathlib import Path

import pytest

from class_helpers import PROTOCOLS, copies

STORED = Path(__file__).with_name("pickles-1.json")


@pytest.fixture
def version(build, monkeypatch):
    def version(name):
        monkeypatch.setenv("VERSION", name)
        module = build.load("saved", build.compile("saved", Path(__file__).with_name("saved.c")))
        module.Guest = type("Guest", (module.Person,), {"__slots__": ("room", "__dict__"), "__module__": "saved"})
        return module

    return version


@pytest.fixture
def saved(version):
    return version("released")


def sample(saved):
    ann = saved.Person("Änn", age=41, height=1.7, active=True, code="é1")
    ann.friend = bob = saved.Staff("Bob", ann, badge=-7)
    guest = saved.Guest("Cy")
    bob.desk, guest.room, guest.host = [ann], 12, bob
    ann.tell(2**63)
    return ann, guest, saved.Fault(404)


def stored(protocol):
    return base64.b64decode(json.loads(STORED.read_text())[protocol])


def check(ann, guest, fault):
    assert (ann.name, ann.age, ann.height, ann.active, ann.code, ann.tell(0)) == ("Änn", 41, 1.7, True, "é1", 2**63)
    bob = ann.friend
    assert (type(bob).__name__, bob.name, bob.badge, guest.name, guest.room) == ("Staff", "Bob", -7, "Cy", 12)
    assert bob.friend is bob.desk[0] is ann
    assert guest.host is bob
    assert (fault.code, fault.args) == (404, (404,))


def test_cycles_and_subclass_state_survive_every_copy(saved):
    for each in copies(sample(saved)):
        check(*each)


@pytest.mark.parametrize("protocol", range(6))
def test_stored_pickles_load(version, protocol):
    version("released")
    check(*pickle.loads(stored(protocol)))
    version("reordered and added to")
    loaded = pickle.loads(stored(protocol))
    check(*loaded)
    assert (loaded[0].added, loaded[0].tags) == (9, ())


@pytest.mark.parametrize(
    ("name", "message"), [("required", "no value for 'added'"), ("renamed", "'age', which is not a member")]
)
def test_a_change_that_would_lose_or_invent_a_value_is_refused(version, name, message):
    version(name)
    with pytest.raises(ValueError, match=message):
        pickle.loads(stored(2))


def test_the_state_is_as_documented(saved):
    names = "name friend age height active code secret"
    assert saved.Person("a").__getstate__() == (1, names, None, "a", None, 0, 0.0, False, "", 0)
    guest = saved.Guest("a")
    guest.room, guest.host = 1, 2
    assert guest.__getstate__()[2] == ({"host": 2}, {"room": 1})
    assert all(guest.__reduce_ex__(protocol)[:2] == (copyreg.__newobj__, (saved.Guest,)) for protocol in PROTOCOLS)


@pytest.mark.parametrize(
    ("state", "error"),
    [
        (None, ValueError),
        ((2, "name secret", None, "b", 0), ValueError),
        ((1, "name secret", None, "b"), ValueError),
        ((1, "name name secret", None, "b", "b", 0), ValueError),
        ((1, None, None), ValueError),
        ((1, "age name secret", None, 5, "b", -1), OverflowError),
        ((1, "age name secret", None, 5, 3, 0), TypeError),
        ((1, "age name secret", 7, 5, "b", 0), ValueError),
    ],
)
def test_damaged_state_changes_nothing(saved, state, error):
    it = saved.Person("a", age=1)
    with pytest.raises(error, match="Person"):
        it.__setstate__(state)
    assert it == saved.Person("a", age=1)


def test_a_subclass_has_its_say(saved):
    class Counted(saved.Person):
        def __getstate__(self):
            return super().__getstate__(), "mine"

        def __setstate__(self, state):
            super().__setstate__(state[0])
            self.mark = state[1]

    class Reduced(saved.Person):
        def __reduce__(self):
            return str, (self.name,)

    for function in (copy.copy, copy.deepcopy):
        assert (function(Counted("a")).name, function(Counted("a")).mark, function(Reduced("a"))) == ("a", "mine", "a")


def test_a_shallow_copy_shares_and_a_deep_one_does_not(saved):
    ann, *_ = sample(saved)
    assert copy.copy(ann).friend is ann.friend is not copy.deepcopy(ann).friend
    assert copy.copy(ann.friend).desk is ann.friend.desk
