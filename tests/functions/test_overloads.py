"""Several C functions under one name."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from probe import Probe

PARAMETERS = {"flag": "bool x", "small": "int8_t x", "large": "int64_t x", "single": "float x", "real": "double x"}
PARAMETERS |= {"text": "const char *x", "buffer": "TrBytes x", "anything": "TrObject *x", "pair": "int x, int y"}
PARAMETERS |= {"scaled": "int x, double y", "collecting": "int x, TrObject *y"}
SOURCE = "".join(
    f'TR_FUNCTION(const char *, {name}, {c}) {{ return {"(void)y, " * ("," in c)}(void)x, "{name}"; }}\n'
    for name, c in PARAMETERS.items()
)
SOURCE += 'TR_FUNCTION(void, raises, int x) { TrErr_Format(TR_EXC_TYPE, "raised by %d", x); }\n'


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "overloads", SOURCE)


def overloaded(probe, *steps):
    return probe.module(*[("f", step) if isinstance(step, str) else step for step in steps]).f


@pytest.mark.parametrize(
    ("value", "best", "others"),
    [
        (False, "flag", ["large", "real", "anything"]),
        (True, "large", ["real", "anything"]),
        (1, "large", ["flag", "real", "anything"]),
        (1, "real", ["single", "anything"]),
        (1000, "large", ["small", "real"]),
        (2**70, "real", ["large", "single"]),
        (0.1, "real", ["single", "large", "anything"]),
        (0.1, "single", ["large", "anything"]),
        ("a", "text", ["buffer", "anything", ("f(x: os.PathLike, /)", "text")]),
        (b"a", "buffer", ["text", "anything"]),
        (None, "anything", ["text", "flag"]),
        (np.True_, "flag", ["large", "real", "buffer"]),
        (np.int32(1), "large", ["real", "buffer", "anything"]),
        (np.float32(1), "real", ["large", "single", "buffer"]),
        (np.zeros(2), "buffer", ["large", "real", "anything"]),
        (np.zeros(2), "anything", ["large", "real"]),
    ],
)
def test_the_nearest_wins_in_any_order(probe, value, best, others):
    assert {overloaded(probe, *order)(value) for order in itertools.permutations([best, *others])} == {best}


def test_among_equals_the_first_wins(probe):
    assert (overloaded(probe, "small", "large")(1), overloaded(probe, "large", "small")(1)) == ("small", "large")


def test_counts_keywords_and_annotations_choose(probe):
    f = overloaded(probe, "pair", ("f(*, n)", "large"), ("f(x: list)", "anything"), ("f(x: Path)", "text"))
    assert [f(1, y=2), f(n=1), f([]), f(Path())] == ["pair", "large", "anything", "text"]


def test_a_failure_lists_the_candidates(probe):
    with pytest.raises(TypeError) as caught:
        overloaded(probe, "real", ("f(x, /, *, y=2)", "pair"))("a", y=None)
    assert str(caught.value).splitlines() == [
        "no overload of f() takes (str, y=NoneType); the candidates are:",
        "    f(x: float) -> str",
        "    f(x: int, /, *, y: int = 2) -> str",
    ]


def test_a_value_of_the_right_type_gets_its_own_error(probe):
    with pytest.raises(OverflowError, match="between -128 and 127"):
        overloaded(probe, "text", "small")(1000)


def test_what_the_function_raises_is_not_a_mismatch(probe):
    with pytest.raises(TypeError, match=r"^raised by 1$"):
        overloaded(probe, "raises", "anything")(1)


def test_the_same_parameters_twice_are_refused(probe):
    with pytest.raises(TypeError, match=r"function 'overloads\.f': it is registered twice"):
        overloaded(probe, "real", "large", "real")


def test_the_example(example):
    negate = example("conversions").negate
    assert [repr(negate(each)) for each in (False, 1, 1.0, 1 + 2j)] == ["True", "-1", "-1.0", "(-1-2j)"]
    with pytest.raises(TypeError, match=r"negate\(x: complex\) -> complex"):
        negate("a")


def test_only_what_is_given_counts(probe):
    for exact in [("f(x, y=0)", "scaled"), ("f(x, *rest)", "collecting")]:
        assert {overloaded(probe, "real", exact)(value) for value in (0, 1)} == {exact[1]}
