"""Macros and attributes in a declaration change no conversion and no name, under any compiler."""

import inspect

import pytest

from probe import Probe

pytestmark = pytest.mark.once

# Each takes one `timeout`, in seconds, and gives it back in milliseconds.
TIMEOUTS = [
    "IN Millis timeout",
    "in Millis timeout unused",
    "Millis UNUSED timeout",
    "Millis timeout __attribute__((__unused__))",
    "Millis timeout [[maybe_unused]]",
    "RANGE(1, 2) Millis timeout",
    "MILLIS timeout",
    "CONST MILLIS timeout UNUSED",
    "IN Ticks timeout",
    "TIMEOUT",
]
SOURCE = """
#define IN
#define in
#define FAR
#define EXPORT
#define RANGE(least, most)
#define PUBLIC(type) type
#define CONST const
#define VOID void
#define WIDE long
#define UNUSED __attribute__((__unused__))
#define unused UNUSED
#define IGNORED(name) ignored_##name UNUSED
#define MILLIS Millis
#define TIMEOUT Millis timeout
#define VEC_POINTER Vec *
/* These two are registered under the macro's name. */
#define Ticks int64_t
#define Point struct point
typedef int64_t Millis;
typedef struct { double x; } Vec;
Point { double x; };

TR_FUNCTION(PUBLIC(Millis) EXPORT, later, VOID) { return 1500; }
TR_FUNCTION(WIDE long, wide, WIDE long X UNUSED, Millis UNUSED) { return X; }
TR_FUNCTION(__attribute__((__unused__)) size_t, size_of, CONST TrView FAR *__restrict view) { return view->shape[0]; }
TR_FUNCTION(size_t, counted, CONST char FAR *data, size_t size UNUSED, int IGNORED(flags)) { return size; }
TR_FUNCTION(double, structs, VEC_POINTER a, IN CONST Point FAR *b, [[maybe_unused]] bool FLAG) {
    return a->x + b->x + 1;
}
TR_FUNCTION(void, overrun, CONST char FAR *data, int buflen UNUSED) {}

static bool millis_in(TrObject *object, void *value, void *data) {
    double seconds;
    return TrObject_AsFloat(object, &seconds) && (*(Millis *)value = (Millis)(seconds * 1000), true);
}
static TrObject *millis_out(const void *value, void *data) { return TrObject_FromFloat(*(Millis *)value / 1e3); }
static void types(TrModule *module) {
    TrConverterDef millis = {sizeof millis, millis_in, millis_out};
    TrModule_RegisterConverter(module, "float", TR_STRUCT(Millis), &millis);
    TrModule_RegisterConverter(module, "float", TR_STRUCT(Ticks), &millis);
    TrType *vec = TrType_Setup(module, "Vec", TR_STRUCT(Vec)), *point = TrType_Setup(module, "Point", TR_STRUCT(Point));
    TrType_Ready(&vec);
    TrType_Ready(&point);
}
"""
SOURCE += "".join(f"TR_FUNCTION(int64_t, wait{n}, {c}) {{ return timeout; }}\n" for n, c in enumerate(TIMEOUTS))


@pytest.fixture(scope="module", params=["gcc c2x -O0", "gcc c2x -O2", "clang c2x -O2", "g++ c++17 -O0"])
def probe(build, tool, request):
    compiler, std, level = request.param.split()
    return Probe(build, "macro_words", SOURCE, compiler=tool(compiler), std=std, flags=["-w", "-fpermissive", level])


@pytest.mark.parametrize("order", [list, reversed], ids=["types first", "types last"])
def test_conversions_and_names(probe, order):
    waits = [f"wait{n}" for n in range(len(TIMEOUTS))]
    m = probe.module(*order(["types", "later", "wide", "size_of", "counted", "structs", *waits]))
    assert {c: getattr(m, name)(timeout=2) for c, name in zip(TIMEOUTS, waits, strict=True)} == dict.fromkeys(
        TIMEOUTS, 2000
    )
    assert (m.later(), m.wide(2**40, 0.5), m.size_of(view=b"abc")) == (1.5, 2**40, 3)
    assert m.structs(a=m.Vec(), b=m.Point(), FLAG=True) == 1
    assert (m.counted(data="abcd", flags=0), list(inspect.signature(m.wide).parameters)) == (4, ["X", "arg1"])


def test_a_message_quotes_what_the_author_wrote(probe):
    with pytest.raises(TypeError, match=r"`int buflen UNUSED` may or may not be the length of `CONST char FAR \*data`"):
        probe.module("overrun")
