"""`double _Complex` and `float _Complex` in every role, against Python's own `complex`."""

import copy
import inspect
import math
import pickle
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from probe import Probe

SOURCE = """
#include <complex.h>
typedef double complex cplx;
typedef struct { char before; float complex small; double complex big; char after; } Pair;
TR_BIND(double complex, csqrt, double complex z);
TR_FUNCTION(double _Complex, same, _Complex double z) { return z; }
TR_FUNCTION(float _Complex, single, float _Complex z) { return z; }
TR_FUNCTION(cplx, mixed, int8_t a, cplx z, float complex w, double b) { return a * z + b * w; }
TR_FUNCTION(void, both, cplx z, cplx *big, float complex *small) { *big = z, *small = (float complex)-z; }
TR_FUNCTION(cplx, maybe, const cplx *z) { return z ? *z : -1; }
TR_FUNCTION(cplx, total, const double complex *values, size_t count) { return count ? *values : 0; }
TR_FUNCTION(void, fill, double complex *out, size_t capacity) { (void)out, (void)capacity; }
TR_FUNCTION(const char *, real, double x) { return (void)x, "real"; }
TR_FUNCTION(const char *, narrow, float complex x) { return (void)x, "narrow"; }
TR_FUNCTION(const char *, wide, double complex x) { return (void)x, "wide"; }
static void pair(TrModule *module) {
    TrType *type = TrType_Setup(module, "Pair", TR_STRUCT(Pair));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_EQ | TR_DERIVE_PICKLE);
    TrType_RegisterMember(type, "small", TR_FIELD(Pair, small), 0, NULL);
    TrType_RegisterMember(type, "big: complex = 1j", TR_FIELD(Pair, big), 0, NULL);
    TrType_RegisterMember(type, "before = 1", TR_FIELD(Pair, before), 0, NULL);
    TrType_RegisterMember(type, "after = 2", TR_FIELD(Pair, after), 0, NULL);
    TrType_Ready(&type);
}
static bool from_length(TrObject *object, void *value, void *data) {
    return (void)data, *(cplx *)value = TrObject_Length(object), true;
}
static TrObject *to_real(const void *value, void *data) {
    return (void)data, TrObject_FromFloat(creal(*(const cplx *)value));
}
static void converter(TrModule *module) {
    TrConverterDef own = {sizeof own, from_length, to_real, NULL, NULL};
    TrModule_RegisterConverter(module, "object", TR_STRUCT(cplx), &own);
}
"""


class Both:
    def __complex__(self):
        return 1 + 2j

    def __float__(self):
        return 1.0


class Child(complex):
    pass


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "complex_numbers", SOURCE)


@pytest.fixture(scope="module")
def m(probe):
    both = ("both(z) -> tuple[complex, complex]", "both")
    return probe.module("pair", "csqrt", "same", "single", "mixed", both, ("maybe(z: complex | None = 2j)", "maybe"))


ACCEPTED = [1.5 - 2j, -0.0, complex(-0.0, -0.0), complex(math.inf, math.nan), 3, True, 2**70, Child(1, 2), Both()]
ACCEPTED += [Fraction(1, 4), Decimal("0.5"), np.complex64(1 + 2j), np.complex128(2j), np.clongdouble(3j), np.int8(3)]
ACCEPTED += [np.float32(2), np.array(1 + 2j), np.array(2), np.array(1 + 2j, object), np.bool_(True)]


@pytest.mark.parametrize("value", ACCEPTED, ids=lambda it: type(it).__name__)
def test_an_argument_converts_as_complex_does(m, value):
    assert repr(m.same(value)) == repr(m.single(z=value)) == repr(m.Pair(value).small) == repr(complex(value))


@pytest.mark.parametrize(
    "value", ["1j", b"1", None, [1j], np.array([1j]), np.str_("1"), np.array("1"), np.timedelta64(1, "ns")], ids=repr
)
def test_what_is_no_number_is_refused(m, value):
    with pytest.raises(TypeError, match="argument 'z' must be complex, not"):
        m.same(value)


def test_a_part_that_is_too_large_overflows(m):
    for value in 1e300, 1e300j, np.complex128(1e300j), Child(0, 1e300):
        assert m.same(value) == value
        with pytest.raises(OverflowError, match="too large for a C float"):
            m.single(value)
    for value in 10**400, Decimal("1e400"), np.clongdouble(1e300j) * 1e300:
        with pytest.raises(OverflowError, match="too large for a C double"):
            m.same(value)


def test_results_outputs_and_pointers(m):
    assert m.csqrt(-4) == 2j and m.csqrt(complex(-4, -0.0)) == -2j
    assert m.mixed(2, 1 + 1j, 1j, 3) == m.mixed(b=3, w=1j, z=1 + 1j, a=2) == 2 + 5j
    assert m.both(1 + 2j) == (1 + 2j, -1 - 2j)
    assert (m.maybe(), m.maybe(None), m.maybe(3)) == (2j, -1, 3)
    assert str(inspect.signature(m.csqrt)) == "(z: complex) -> complex"


def test_members_and_what_is_derived_from_them(m, monkeypatch):
    monkeypatch.setitem(sys.modules, m.__name__, m)
    pair = m.Pair(0.5 + 2j)
    assert repr(pair) == "Pair(small=(0.5+2j), big=1j, before=1, after=2)"
    pair.big = 0.1 + 0.2j
    with pytest.raises(OverflowError):
        pair.small = 1 + 1e300j
    assert pair == m.Pair(0.5 + 2j, 0.1 + 0.2j) == copy.copy(pair) == pickle.loads(pickle.dumps(pair)) != m.Pair(0.5)


def test_overloads_choose_the_nearest(probe):
    for order in ["real", "narrow", "wide"], ["wide", "narrow", "real"], ["narrow", "wide", "real"]:
        f = probe.module(*(("f", name) for name in order)).f
        assert [f(it) for it in (1.0, 1, Fraction(1), np.array(1.0))] == ["real"] * 4
        assert [f(it) for it in (1j, Child(1), np.complex64(1), np.array(1j))] == ["wide"] * 4
    assert probe.module(("f", "narrow"), ("f", "wide")).f(0.1) == "wide"


def test_a_converter_for_a_typedef_comes_first(probe):
    assert probe.module("converter", "maybe").maybe("abc") == 3.0


@pytest.mark.parametrize(
    ("signature", "name", "message"),
    [
        ("same(z: float)", "same", "annotate it `complex`"),
        ("same(z) -> float", "same", "annotate it `complex`"),
        ("same(z: complex | None)", "same", "drop `None`"),
        ("total", "total", "takes a `TrView \\*`"),
        ("total(values: complex, count)", "total", "count"),
        ("fill(capacity) -> complex", "fill", "goes with a count"),
    ],
)
def test_what_does_not_fit_fails_the_import(probe, signature, name, message):
    with pytest.raises(TypeError, match=message):
        probe.function(signature, name)
