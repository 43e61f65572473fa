"""Each C type against each annotation: a pair converts rightly, or fails the import and shows both sides."""

import array
import enum
import re
from pathlib import Path

import pytest

from probe import RESULT_BORROWED, Probe

# Each annotation, with a value of that type made from the module.
ANNOTATIONS = {
    "int": lambda m: 1,
    "float": lambda m: 1.5,
    "int | float": lambda m: 1.5,
    "bool": lambda m: True,
    "str": lambda m: "é",
    "bytes": lambda m: b"ab",
    "bytearray": lambda m: bytearray(b"ab"),
    "array.array": lambda m: array.array("d", [1.5, 2]),
    "Buffer": lambda m: array.array("d", [1.5, 2]),
    "os.PathLike": lambda m: Path("é"),
    "Colour": lambda m: m.Colour.GREEN,
    "Shape": lambda m: m.Shape.SQUARE,
    "Box": lambda m: m.Box(1),
    "Crate": lambda m: m.Crate(1),
    "range": lambda m: range(1),
    "list[int]": lambda m: [1],
    "int | str": lambda m: 1,
    "object": lambda m: 1,
    "None": lambda m: None,
}
INTEGERS = ["char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long"]
INTEGERS += ["unsigned long", "long long", "unsigned long long", "int8_t", "uint16_t", "int32_t", "uint64_t", "size_t"]
AS_INTEGER = ["int", "bool", "Colour", "Shape"]
AS_REAL = ["float", "int | float"]
WRITABLE = ["bytearray", "array.array", "Buffer"]
READABLE = ["bytes", *WRITABLE]


def encoded(value):
    return str(value).encode() if isinstance(value, str | Path) else bytes(value)


# The parameters, how C shows what it got, what that should be, and the annotations that fit.
INT, REAL, RAW = (
    ("TrObject_FromInt(x)", int),
    ("TrObject_FromFloat(x)", float),
    ("TrObject_FromBytes(x, size)", encoded),
)
SIZED, NOTHING = ("TrObject_FromBytes(x.data, x.size)", encoded), ("TrObject_FromBool(x)", None)
ARGUMENTS = [
    *[(f"{name} x", *INT, AS_INTEGER) for name in INTEGERS],
    ("Count x", *INT, ["int", "bool", "Shape"]),
    ("Colour x", *INT, ["int", "bool", "Colour"]),
    ("enum Other x", *INT, ["int", "bool", "Shape"]),
    ("bool x", *INT, ["bool"]),
    ("float x", *REAL, AS_REAL),
    ("double x", *REAL, AS_REAL),
    ("const int *x", "TrObject_FromInt(*x)", int, AS_INTEGER),
    ("const double *x", "TrObject_FromFloat(*x)", float, AS_REAL),
    ("const char *x", "TrObject_FromBytes(x, strlen(x))", encoded, ["str", "bytes", "os.PathLike"]),
    ("const char *x, size_t size", *RAW, ["str", *READABLE]),
    ("char *x, size_t size", *RAW, WRITABLE),
    ("const uint8_t *x, int size", *RAW, READABLE),
    ("const void *x, size_t size", *RAW, READABLE),
    ("void *x, size_t size", *RAW, WRITABLE),
    ("const double *x, size_t n", "TrObject_FromBytes(x, 8 * n)", encoded, ["array.array", "Buffer"]),
    ("double *x, size_t n", "TrObject_FromBytes(x, 8 * n)", encoded, ["array.array", "Buffer"]),
    ("TrText x", *SIZED, ["str"]),
    ("TrBytes x", *SIZED, READABLE),
    ("const TrView *x", "TrObject_FromInt(x->shape[0])", len, READABLE),
    ("TrView *x", "TrObject_FromInt(x->shape[0])", len, WRITABLE),
    ("TrObject *x", "TrObject_Retain(x)", lambda value: value, list(ANNOTATIONS)),
    ("Box *x", "TrObject_FromInt(x->n)", lambda box: box.n, ["Box"]),
    ("const struct Crate *x", "TrObject_FromInt(x->n)", lambda crate: crate.n, ["Crate"]),
    ("const Span *x", "TrObject_FromInt(x->n)", len, ["range"]),
    *[(f"{name}x", *NOTHING, []) for name in ["char *", "void *", "double *", "const uint8_t *", "const char **"]],
    *[(f"{name}x", *NOTHING, []) for name in ["Box **", "FILE *", "const TrObject *", "TrObject **", "BoxPointer "]],
    ("long double *x", *NOTHING, []),
    ("Box x[4]", *NOTHING, []),
]

# The C type, a C value, and what each annotation that fits makes of it.
ONE = {"int": "1", "bool": "True", "Colour": "<Colour.GREEN: 1>", "Shape": "<Shape.SQUARE: 1>"}
TEXT = {"str": "'ab'", "bytes": "b'ab'", "os.PathLike": repr(Path("ab"))}
RESULTS = [
    *[(name, "1", ONE) for name in INTEGERS],
    ("Colour", "GREEN", {name: ONE[name] for name in ["int", "bool", "Colour"]}),
    ("bool", "true", {"bool": "True"}),
    ("float", "1.5", dict.fromkeys(AS_REAL, "1.5")),
    ("double", "1.5", dict.fromkeys(AS_REAL, "1.5")),
    ("void", "", {"None": "None"}),
    ("const char *", '"ab"', TEXT),
    ("char *", '"ab"', TEXT),
    ("const uint8_t *", '(const uint8_t *)"ab"', {"str": "'ab'"}),
    ("TrText", '(TrText){"abc", 2}', {"str": "'ab'"}),
    ("TrBytes", '(TrBytes){(const uint8_t *)"abc", 2}', {"bytes": "b'ab'"}),
    ("Box", "(Box){1}", {"Box": "Box(n=1)"}),
    ("Span", "(Span){1}", {"range": "'span of 1'"}),
    *[(name, "0", {}) for name in ["long double", "void *", "double *", "FILE *", "Box **", "Span *"]],
    ("div_t", "div(1, 1)", {}),
]

SOURCE = """
typedef long Count;
typedef enum { RED, GREEN } Colour;
enum Other { FIRST, SECOND };
typedef struct { int64_t n; } Box, *BoxPointer;
struct Crate { int64_t n; };
typedef struct { int64_t n; } Span;

static bool span_in(TrObject *object, void *value, void *data) {
    (void)data;
    return (((Span *)value)->n = TrObject_Length(object)) >= 0;
}
static TrObject *span_out(const void *value, void *data) {
    (void)data;
    return TrObject_FromString(((const Span *)value)->n == 1 ? "span of 1" : "another span");
}
static void types(TrModule *module) {
    TrModule_RegisterEnum(module, "Colour", "Colour", (TrEnumItem[]){{"RED", RED}, {"GREEN", GREEN}}, 2, 0, NULL);
    TrModule_RegisterEnum(module, "Shape", NULL, (TrEnumItem[]){{"ROUND", 0}, {"SQUARE", 1}}, 2, 0, NULL);
    TrConverterDef span = {sizeof span, span_in, span_out, NULL, NULL};
    TrModule_RegisterConverter(module, "range", TR_STRUCT(Span), &span);
    TrType *box = TrType_Setup(module, "Box", TR_STRUCT(Box));
    TrType_Register(box, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR);
    TrType_RegisterMember(box, "n", TR_FIELD(Box, n), 0, NULL);
    TrType_Ready(&box);
    TrType *crate = TrType_Setup(module, "Crate", TR_STRUCT(struct Crate));
    TrType_Register(crate, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(crate, "n", TR_FIELD(struct Crate, n), 0, NULL);
    TrType_Ready(&crate);
}
"""
SOURCE += "".join(
    f"TR_FUNCTION(TrObject *, take{n}, {c}) {{ return {shown}; }}\n" for n, (c, shown, *_) in enumerate(ARGUMENTS)
)
SOURCE += "".join(f"TR_FUNCTION({c}, give{n}, void) {{ return {value}; }}\n" for n, (c, value, _) in enumerate(RESULTS))


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "pairing", SOURCE)


def assert_refused(probe, step, c, annotation):
    with pytest.raises(TypeError, match=r"^function 'pairing\.f': .*; \w") as caught:
        probe.module("types", step)
    quoted = re.findall("`(.*?)`", str(caught.value))
    assert any(text.startswith(c) for text in quoted), caught.value
    # An array fits no annotation, so it is refused before one is read.
    assert annotation in quoted or "[4]" in c, caught.value


@pytest.mark.parametrize("index", range(len(ARGUMENTS)), ids=[row[0] for row in ARGUMENTS])
def test_arguments(probe, index):
    c, _, expected, fitting = ARGUMENTS[index]
    steps = {name: (f"f{n}(x: {name})", f"take{index}") for n, name in enumerate(ANNOTATIONS)}
    module = probe.module(*[steps[name] for name in fitting], "types")
    for n, (annotation, make) in enumerate(ANNOTATIONS.items()):
        if annotation not in fitting:
            assert_refused(probe, (f"f(x: {annotation})", f"take{index}"), c.partition(",")[0], annotation)
            continue
        function, value = getattr(module, f"f{n}"), make(module)
        assert function(value) == expected(value), annotation
        if annotation != "object":
            with pytest.raises(TypeError):
                function(enum)


@pytest.mark.parametrize("index", range(len(RESULTS)), ids=[row[0] for row in RESULTS])
def test_results(probe, index):
    c, _, fitting = RESULTS[index]
    for annotation in ANNOTATIONS:
        step = (f"f() -> {annotation}", f"give{index}", RESULT_BORROWED * (c == "char *"))
        if annotation in fitting:
            assert repr(probe.module(step, "types").f()) == fitting[annotation]
        else:
            assert_refused(probe, step, c, annotation)
