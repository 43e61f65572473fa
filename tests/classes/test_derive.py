"""Derived behaviour against `dataclasses`, on classes and values that are generated from a seed."""

import copy
import dataclasses
import inspect
import math
import operator
import random
from dataclasses import dataclass

import pytest

from class_helpers import copies
from conftest import SUPPORT

pytest_plugins = ["objects_fixtures"]

TEXTS = ["", "a", "it's", 'q"', "é\n", "\\"]
# For each C type, its annotation and values.
KINDS = {
    "int8_t {}": ("int", [0, 1, -1, -128, 127]),
    "uint16_t {}": ("int", [0, 1, 65535]),
    "int32_t {}": ("int", [0, -1, -2, 2**31 - 1]),
    "int64_t {}": ("int", [0, -1, 2**60 - 1, 2**61 - 1, 2**61, -(2**63)]),
    "uint64_t {}": ("int", [0, 1, 2**63, 2**64 - 1]),
    "float {}": ("float", [0.0, -0.0, 0.5, 3.0]),
    "double {}": ("float", [0.0, -0.0, 0.1, -1.0, 1e300, 1e-7]),
    "bool {}": ("bool", [False, True]),
    "char {}[8]": ("str", TEXTS),
    "TrObject *{}": ("object", [None, 1, 1.0, True, (1, "a"), (), b"b", *TEXTS]),
    "TrObject * {}": ("str", [*TEXTS, "\ud800"]),
}


@dataclass
class Member:
    name: str
    kind: str
    default: object
    keyword_only: bool
    readonly: bool

    def registration(self, owner):
        text = f"{self.name}: {KINDS[self.kind][0]}"
        text += "" if self.default is dataclasses.MISSING else f" = {self.default!a}"
        text = text.replace("\\", "\\\\").replace('"', '\\"')
        flags = "0" + " | TR_KEYWORD_ONLY" * self.keyword_only + " | TR_READONLY" * self.readonly
        return f'TrType_RegisterMember(type, "{text}", TR_FIELD({owner}, {self.name}), {flags}, NULL);'


@dataclass
class Case:
    """A class, in a family whose first member decides the derives."""

    name: str
    bases: list
    members: list
    flags: str
    order: bool
    hash: bool

    def struct(self):
        fields = " ".join(member.kind.format(member.name) + ";" for member in self.members)
        return f"typedef struct {{ {fields} }} {self.name};" if self.members else ""

    def registration(self):
        derives = "0" if self.bases else "DATA" + " | TR_DERIVE_ORDER" * self.order + " | TR_DERIVE_HASH" * self.hash
        lines = [f"{'CLASS' if self.members else 'EMPTY'}({self.name}, {self.flags}, {derives});"]
        lines += [f'PYTHON_BASE("{base.name}");' for base in self.bases]
        return "\n".join([*lines, *(member.registration(self.name) for member in self.members), "READY();"])

    def twin(self, known):
        if self.name not in known:
            fields = [
                (each.name, object, dataclasses.field(default=each.default, kw_only=each.keyword_only))
                for each in self.members
            ]
            bases = tuple(base.twin(known) for base in self.bases)
            options = {"bases": bases, "order": self.order, "unsafe_hash": self.hash}
            known[self.name] = dataclasses.make_dataclass(self.name, fields, **options)
        return known[self.name]

    def kinds(self):
        return {name: kind for base in self.bases for name, kind in base.kinds().items()} | {
            member.name: member.kind for member in self.members
        }


def family(seed):
    rng, cases = random.Random(seed), []
    is_mixin, order, hashed = (rng.random() < 0.5 for _ in range(3))
    shape = [[], [0], [0], [1, 2]] if is_mixin else [[], [0], [1]]
    for index, bases in enumerate(shape):
        members = []
        for number in range(rng.choice([0, 1, 2, 3, 5])):
            kind, keyword_only = rng.choice(list(KINDS)), rng.random() < 0.25
            is_required = rng.random() < 0.5 if keyword_only else index == 0 and number < seed % 3
            default = dataclasses.MISSING if is_required else rng.choice(KINDS[kind][1])
            members.append(Member(f"m{index}{number}", kind, default, keyword_only, rng.random() < 0.25))
        flags = rng.choice(["0", "0", "TR_TYPE_DICT", "TR_TYPE_WEAKREF"]) + " | TR_TYPE_MIXIN" * is_mixin
        cases.append(Case(f"C{seed}_{index}", [cases[base] for base in bases], members, flags, order, hashed))
    return cases


FAMILIES = [family(seed) for seed in range(30)]


@pytest.fixture(scope="module")
def generated(build):
    cases = [case for cases in FAMILIES for case in cases]
    lines = [(SUPPORT / "common.h").read_text(), *(case.struct() for case in cases)]
    lines += ["static int setup(TrModule *module) {", "register_listener(module);", "TrType *type;"]
    lines += [
        *(case.registration() for case in cases),
        "return 0; }",
        "TR_MODULE(generated, setup, TR_MODULE_THREAD_SAFE)",
    ]
    return build("generated", "\n".join(lines))


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except TypeError as error:
        return str(error)


def parameters(cls):
    return [(each.name, each.kind, repr(each.default)) for each in inspect.signature(cls).parameters.values()]


@pytest.mark.parametrize("seed", range(len(FAMILIES)))
def test_generated_classes_behave_as_dataclasses(generated, seed):
    rng, known = random.Random(seed), {}
    for case in FAMILIES[seed]:
        classes = getattr(generated, case.name), case.twin(known)
        assert parameters(classes[0]) == parameters(classes[1])
        assert classes[0].__match_args__ == classes[1].__match_args__
        names, kinds = [name for name, *_ in parameters(classes[1])], case.kinds()
        values, pairs = {name: rng.choice(KINDS[kinds[name]][1]) for name in names}, []
        for _ in range(12):
            # Instances differ in few members, so that comparisons go deep.
            change = {name: rng.choice(KINDS[kinds[name]][1]) for name in names if rng.random() < 0.25}
            given, count = values | change, rng.randint(0, len(classes[1].__match_args__))
            positional = [given[name] for name in names[:count]]
            keywords = {name: given[name] for name in names[count - (rng.random() < 0.1) :] if rng.random() < 0.9}
            ours, theirs = (outcome(cls, *positional, **keywords) for cls in classes)
            if isinstance(theirs, str):
                # Before 3.11, a dataclass's `__init__` did not always know the name of its class.
                assert ours.partition("()")[2] == theirs.partition("()")[2]
                continue
            assert repr(ours) == repr(theirs)
            assert outcome(hash, ours) == outcome(hash, theirs)
            assert repr(ours.__replace__(**change)) == repr(dataclasses.replace(theirs, **change))
            pairs.append((ours, theirs))
        for ours, _ in pairs[:2]:
            assert all(repr(each) == repr(ours) and each == ours for each in [copy.copy(ours), *copies(ours)])
        for (a, twin_a), (b, twin_b) in zip(pairs, [*pairs[1:], (1, 1)], strict=False):
            for compare in (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge):
                assert outcome(compare, a, b) == outcome(compare, twin_a, twin_b)
                assert outcome(compare, a, a) == outcome(compare, twin_a, twin_a)


def test_text_of_any_length_is_compared_hashed_and_shown_whole(m):
    for length in [*range(20), 127, 128, 129, *range(240, 260), 600]:
        text = "".join(["a"] * length)
        it, others = m.Key(text, 1), [f"{text[:place]}b{text[place + 1 :]}" for place in range(length + 1)]
        assert it == m.Key("".join(["a"] * length), 1)
        assert not any(it == m.Key(other, 1) for other in others)
        # The second time, the string has its own hash at hand.
        assert hash(it) == hash(it) == hash((text, 1))
        assert repr(it) == f"Key(name={text!r}, rank=1)"


def test_a_subclass_is_not_equal_to_its_base(m):
    assert m.Base(1) != m.Derived(1)
    assert m.Base(1).__eq__(type("Sub", (m.Base,), {})(1)) is NotImplemented


def test_the_signature_of_a_subclass_is_its_own(m):
    class Sub(m.Base):
        def __init__(self, other): ...

        def __call__(self, argument): ...

    callables = [m.Wrapper, type("Plain", (m.Base,), {}), type("Below", (Sub,), {}), Sub(1), m.Grid, m.Interface]
    assert [list(inspect.signature(it).parameters) for it in callables] == [
        ["size"],
        ["count"],
        ["other"],
        ["argument"],
        [],
        [],
    ]


def test_a_cycle_in_repr(m):
    it = m.Link()
    it.next = [it]
    assert repr(it) == "Link(next=[...])"


def test_a_nan_member(m):
    it = m.Aligned(math.nan)
    assert it == it != m.Aligned(math.nan)
    assert all(math.isnan(each.wide) for each in copies(it))


def test_class_patterns(m):
    match m.Derived(1, 2.5):
        case m.Derived(count, weight):
            assert (count, weight) == (1, 2.5)
        case _:
            pytest.fail("no match")


def test_replace_refuses_what_init_refuses(m):
    with pytest.raises(TypeError, match="'other'"):
        m.Key("a").__replace__(other=1)
    with pytest.raises(TypeError, match="'name' must be str"):
        m.Key("a").__replace__(name=1)


def test_derives_of_a_class_without_data_survive_any_base(generated):
    case = next(cases[0] for cases in FAMILIES if not cases[0].members and cases[0].flags == "0")
    cls = type("Sub", (type("First", (), {}), getattr(generated, case.name)), {})
    assert (repr(cls()), cls()) == ("Sub()", copy.copy(cls()))
