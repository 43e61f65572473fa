"""NumPy's arrays and scalars, whose slots claim more than they are, as arguments and as operands."""

import itertools
from decimal import Decimal

import numpy as np
import pytest

from probe import Probe

PARAMETERS = {"flag": "bool x", "whole": "int64_t x", "single": "float x", "real": "double x"}
PARAMETERS |= {"text": "const char *x", "raw": "TrBytes x", "anything": "TrObject *x"}
SOURCE = "".join(
    f'TR_FUNCTION(const char *, {name}, {c}) {{ return (void)x, "{name}"; }}\n' for name, c in PARAMETERS.items()
)
SOURCE += """
TR_FUNCTION(const char *, reals, const double *x, size_t n) { return (void)x, (void)n, "reals"; }
TR_FUNCTION(int64_t, same_whole, int64_t x) { return x; }
TR_FUNCTION(double, same_real, double x) { return x; }
TR_FUNCTION(double, twice, TrObject *self, double x) { return (void)self, 2 * x; }
TR_FUNCTION(int64_t, next, TrObject *self, int64_t x) { return (void)self, x + 1; }
TR_FUNCTION(size_t, count, TrObject *self, const double *x, size_t n) { return (void)self, (void)x, n; }
static void unit(TrModule *module) {
    TrType *type = TrType_Setup(module, "Unit", TR_NO_STRUCT);
    TrType_RegisterMethod(type, "__mul__", TR_DEF(twice), 0, NULL);
    TrType_RegisterMethod(type, "__imul__", TR_DEF(twice), 0, NULL);
    TrType_RegisterMethod(type, "__add__", TR_DEF(next), 0, NULL);
    TrType_RegisterMethod(type, "__add__", TR_DEF(twice), 0, NULL);
    TrType_RegisterMethod(type, "__matmul__", TR_DEF(count), 0, NULL);
    TrType_RegisterMethod(type, "__matmul__", TR_DEF(next), 0, NULL);
    TrType_Ready(&type);
}
"""
NOT_REAL = [np.complex64(1j), np.complex128(1j), np.str_("1"), np.bytes_(b"1"), np.void(b"1")]
NOT_REAL += [np.timedelta64(1, "ns"), np.datetime64(1, "ns")]


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "numpy_arguments", SOURCE)


@pytest.mark.parametrize(
    ("value", "best", "others"),
    [
        (np.array(1.5), "real", ["whole", "single", "flag"]),
        (np.array(1.5, "f2"), "single", ["whole", "flag"]),
        (np.array(1), "whole", ["real", "single", "flag"]),
        (np.array(True), "flag", ["whole", "real"]),
        (np.array(1.5), "reals", ["real"]),
        (np.array(1), "whole", ["reals", "real"]),
        (np.True_, "whole", ["real", "raw"]),
        (np.float32(1), "single", ["raw", "whole"]),
        (np.float64(1), "anything", ["raw", "reals"]),
        (np.complex128(1j), "anything", ["real", "raw"]),
        (np.str_("1"), "text", ["real", "raw"]),
        (np.bytes_(b"1"), "raw", ["real", "anything"]),
        (np.zeros(2, "M8[s]"), "raw", ["reals", "real"]),
    ],
    ids=repr,
)
def test_the_overload_for_what_it_holds_wins_in_any_order(probe, value, best, others):
    orders = itertools.permutations([best, *others])
    assert {probe.module(*[("f", name) for name in order]).f(value) for order in orders} == {best}


def test_an_array_with_no_dimensions_is_its_item(probe):
    m = probe.module("same_whole", "same_real")
    for dtype in "?bBhHiIlLqQ":
        assert m.same_whole(np.array(1, dtype)) == m.same_whole(np.dtype(dtype).type(1)) == 1
    for dtype in "efdgO":
        assert m.same_real(np.array(1.5, dtype)) == 1.5
        with pytest.raises(TypeError, match=r"must be int, not numpy\.ndarray"):
            m.same_whole(np.array(1.5, dtype))


@pytest.mark.parametrize("value", [*NOT_REAL, *map(np.array, NOT_REAL), np.ones(1), np.ones((2, 2), int)], ids=repr)
def test_what_is_not_one_real_number_is_refused(probe, value):
    m = probe.module("same_whole", "same_real")
    for function in m.same_whole, m.same_real:
        with pytest.raises(TypeError, match=r"argument 'x' must be (int|float), not numpy\."):
            function(value)


@pytest.mark.parametrize("item", ["1.5", b"1", None, 1j, *NOT_REAL, np.ones(1)], ids=repr)
def test_an_array_of_one_object_is_refused_as_that_is(probe, item):
    m, array = probe.module("same_whole", "same_real"), np.array(7, object)
    assert m.same_whole(array) == m.same_real(array) == 7
    array[()] = item
    for function in m.same_whole, m.same_real:
        with pytest.raises(TypeError, match="argument 'x' must be"):
            function(array)


@pytest.mark.parametrize("wide", [Decimal, *[np.longdouble] * (np.finfo(np.longdouble).maxexp > 1024)])
@pytest.mark.parametrize("wrap", [lambda it: it, np.array])
def test_a_wider_real_does_not_round_to_infinity(probe, wide, wrap):
    same = probe.module("same_real").same_real
    for text in "inf", "-inf", "1e308":
        assert same(wrap(wide(text))) == float(text)
    for text in "1e4000", "-1e4000":
        with pytest.raises(OverflowError, match="too large for a C double"):
            same(wrap(wide(text)))


def test_an_operator_leaves_an_array_to_numpy(probe):
    unit = probe.module("unit").Unit()
    assert (unit * np.array([1.0, 2.0])).tolist() == [2, 4]
    assert (unit + np.array([[1], [5]])).tolist() == [[2], [6]]
    assert (unit + np.array(5), unit + np.array(0.25), unit @ np.ones(3)) == (6, 0.5, 3)
    assert unit.__matmul__(np.ones(3, "f4")) is unit.__matmul__(np.zeros(3, "M8[s]")) is NotImplemented
    unit *= np.array([3.0])
    assert unit.tolist() == [6]


def test_the_error_names_the_items_that_no_overload_takes(probe):
    with pytest.raises(TypeError, match="must be a buffer of double, not of format 'f'"):
        probe.module(("f", "real"), ("f", "reals")).f(np.ones(2, "f4"))
