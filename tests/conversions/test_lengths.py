"""With a bare name, Python never says how far C goes in a pointer, and no ordinary argument becomes a length."""

import inspect

import pytest

from probe import Probe

COUNTS = ["buflen", "nLen", "cb", "cbData", "sz", "nchars", "num_items", "max_bytes", "howmany", "capacity", "N"]
POSITIONS = ["i", "index", "offset", "start", "stride"]
# Each is an integer that nothing marks as harmless.
STRANGERS = ["amount", "width", "q"]

REFUSED = [
    *[f"const char *data, int {name}" for name in COUNTS + POSITIONS + STRANGERS],
    *[f"int {name}, const char *data" for name in COUNTS + POSITIONS + STRANGERS],
    *[f"uint8_t *data, size_t size, int {name}" for name in COUNTS + POSITIONS + STRANGERS],
    *[f"const Vec *points, int {name}" for name in COUNTS + POSITIONS + STRANGERS],
    *[f"const Vec *v, double by, int {name}" for name in COUNTS + POSITIONS],
    *[f"const char *name, int flags, int {name}" for name in COUNTS + POSITIONS],
    "const char *, int",
    "const Vec *, int",
    "const char *name, size_t whatever",
    "size_t n, const Vec *v",
    "const Vec *polygon, int corners",
    "const Span *span, size_t len",
    "const Mode *modes, size_t count",
    "Text data, int buflen",
    "void *base, size_t num, size_t width",
    "int rows, double *cells, size_t count",
    "const double *x, int n, int incx",
    # One length for two pointers.
    "const char *a, const char *b, size_t len",
    "const char *a, size_t len, const char *b",
    "const char *from, char *to, size_t size",
    "const char *key, uint8_t *data, size_t size",
    "const Vec *points, const void *marks, size_t count",
    "const Vec *v, const double *weights, size_t count",
    # A number in its own right.
    "const char *path, off_t length",
    "const char *data, off_t len",
    "const char *path, size_t size",
    "const char *file, size_t file_size",
    "const char *font, int font_size",
    "const char *family, int size",
    "void *handle, size_t size",
    "double *result, int n",
]
ACCEPTED = {
    "const char *text, int font_size": "text font_size",
    "const char *text, size_t size": "text",
    "const char *key, int keyLen, const char *value, int value_len": "key value",
    "const char *name, size_t name_len": "name",
    "const char *sql, int nbytes": "sql",
    "const char *path, int flags, unsigned mode": "path flags mode",
    "const char *path, const void *data, size_t size": "path data",
    "const char *name, int legs": "name legs",
    "const char *text, Mode how, bool loud, char pad, double size": "text how loud pad size",
    "size_t index, const char *value": "index value",
    "size_t index, const Vec *item": "index item",
    "uint32_t crc, const uint8_t *data, size_t size, int level": "crc data level",
    "Vec *from_, Vec *to, int64_t amount": "from_ to amount",
    "Vec *self, size_t count": "self count",
    "Vec *v, const void *data, size_t size": "v data",
    "TrText text, size_t n": "text n",
    "TrBytes data, size_t offset": "data offset",
    "size_t size, size_t count": "size count",
}
NOT_ONE_VALUE = [
    ("double *out, size_t capacity", "f(capacity) -> float"),
    ("double *out, size_t whatever", "f(whatever) -> float"),
    ("double *out, double step, int nsteps", "f(step, nsteps) -> float"),
    ("size_t n, double *out", "f(n) -> float"),
    ("const double *x, int x_cnt", "f(x: float, x_cnt)"),
    ("const Mode *modes, int count", "f(modes, count)"),
]
ONE_VALUE = [
    ("int n, int *first", "f(n) -> int"),
    ("double *mean, const double *values, size_t count", "f(values) -> float"),
    ("const double *values, size_t count, double *mean", "f(values) -> float"),
]
ALL = list(dict.fromkeys([*REFUSED, *ACCEPTED, *(c for c, _ in NOT_ONE_VALUE + ONE_VALUE)]))

SOURCE = """
#include <sys/types.h>
typedef struct { double x; } Vec, Span;
typedef enum { SLOW } Mode;
typedef const char *Text;
static bool span_in(TrObject *object, void *value, void *data) { return true; }
static void types(TrModule *module) {
    TrModule_RegisterEnum(module, "Mode", "Mode", (TrEnumItem[]){{"SLOW", SLOW}}, 1, 0, NULL);
    TrModule_RegisterConverter(module, "range", TR_STRUCT(Span), &(TrConverterDef){sizeof(TrConverterDef), span_in});
    TrType *type = TrType_Setup(module, "Vec", TR_STRUCT(Vec));
    TrType_Ready(&type);
}
"""
SOURCE += "".join(f"TR_FUNCTION(void, f{index}, {c}) {{}}\n" for index, c in enumerate(ALL))


@pytest.fixture(scope="module", params=["types first", "types last"])
def arguments(build, request):
    probe = Probe(build, "lengths", SOURCE, flags=["-w"])

    def arguments(c, signature="f"):
        steps = ["types", (signature, f"f{ALL.index(c)}")]
        module = probe.module(*(steps if request.param == "types first" else reversed(steps)))
        return " ".join(inspect.signature(module.f).parameters)

    return arguments


@pytest.mark.parametrize("c", REFUSED)
def test_a_bare_name_is_refused(arguments, c):
    with pytest.raises(TypeError, match=r"may (or may not|be that)|like an array|with a count|multiplies") as caught:
        arguments(c)
    remedy = str(caught.value).partition("; ")[2]
    assert "signature" not in remedy or " if " in remedy, "a signature is safe for only some functions"


@pytest.mark.parametrize("c", ACCEPTED)
def test_a_bare_name_is_enough(arguments, c):
    assert arguments(c) == ACCEPTED[c]


@pytest.mark.parametrize(
    ("c", "names"),
    [
        ("const char *path, off_t length", "path length"),
        ("const char *path, size_t size", "path"),
        ("const char *data, int width", "data width"),
        ("const Vec *polygon, int corners", "polygon corners"),
        ("uint8_t *data, size_t size, int amount", "data amount"),
    ],
)
def test_a_signature_decides(arguments, c, names):
    assert arguments(c, f"f({', '.join(names.split())})") == names


@pytest.mark.parametrize(("c", "signature"), NOT_ONE_VALUE)
def test_a_pointer_with_a_count_is_not_one_value(arguments, c, signature):
    with pytest.raises(TypeError, match="goes with a count"):
        arguments(c, signature)


@pytest.mark.parametrize(("c", "signature"), ONE_VALUE)
def test_other_counts_leave_an_output_alone(arguments, c, signature):
    assert f"f({arguments(c, signature)})" in signature


def test_leaving_out_an_unknown_length_does_not_advise_adding_it(arguments):
    with pytest.raises(TypeError, match="no parameter for `int buflen`; wrap the function if"):
        arguments("const char *data, int buflen", "f(data)")
