"""Descriptors that are filled by hand: their kinds against their declarations, and words that nothing has expanded."""

import inspect
import json

import pytest

from probe import Probe

KINDS = {
    "bool": "BOOL",
    "char": "CHAR",
    "signed char": "INT8",
    "short int": "INT16",
    "int": "INT32",
    "long long": "INT64",
    "uint8_t": "UINT8",
    "unsigned short": "UINT16",
    "unsigned": "UINT32",
    "long unsigned long int": "UINT64",
    "float": "FLOAT",
    "double": "DOUBLE",
    "TrObject *": "OBJECT",
    "TrText": "TEXT",
    "TrBytes": "BYTES",
    "const char *": "CHAR | TR_KIND_CONST_POINTER",
    "Vec *": "OTHER",
}
WORDY = [
    "int64_t f(IN Millis timeout)",
    "int64_t f(IN OPTIONAL Millis timeout UNUSED)",
    "int64_t f(IN MILLIS timeout)",
    "int64_t f(MILLIS FAR timeout)",
    "int64_t f(_In_ Millis __unused timeout)",
    "int64_t f(in Millis timeout)",
    "int64_t f(Millis Py_UNUSED(timeout))",
    'int64_t f([[deprecated("a], b")]] Millis timeout __attribute__ ((aligned(sizeof(int)), unused)))',
    "ZEXTERN int64_t ZEXPORT f(Millis timeout);",
    "__declspec(dllexport) __attribute__((nonnull(1))) extern int64_t __cdecl f(const Millis timeout)",
]
WRONG = [
    ("void f(char *x)", "CHAR | TR_KIND_CONST_POINTER", "is TR_KIND_CHAR . TR_KIND_POINTER, but"),
    ("void f(const char **x)", "CHAR | TR_KIND_CONST_POINTER", "is TR_KIND_OTHER, but"),
    ("void f(TrCall *call)", "OBJECT", "is TR_KIND_OTHER, but"),
    ("void f(IN double x)", "INT64", "is TR_KIND_DOUBLE, but its descriptor says TR_KIND_INT64"),
    ("double f(int x)", "INT32", "`double f` is TR_KIND_DOUBLE, but its descriptor says TR_KIND_VOID"),
    ("void f(int x, int x)", "INT32, TR_KIND_INT32", "two parameters named `x`"),
]
DESCRIPTORS = [
    *[(f"void f({c} x)", kind) for c in KINDS for kind in KINDS.values()],
    *[(text, "INT64") for text in WORDY],
    *[(text, kind) for text, kind, _ in WRONG],
]

SOURCE = """
typedef struct { double x; } Vec;
static bool millis_in(TrObject *object, void *value, void *data) {
    double seconds;
    return TrObject_AsFloat(object, &seconds) && (*(int64_t *)value = seconds * 1000, true);
}
static void types(TrModule *module) {
    TrConverterDef millis = {sizeof millis, millis_in};
    TrModule_RegisterConverter(module, "float", "Millis", 8, 8, &millis);
    TrModule_RegisterConverter(module, "float", "MILLIS", 8, 8, &millis);
    TrType *type = TrType_Setup(module, "Vec", TR_STRUCT(Vec));
    TrType_Ready(&type);
}
static void echo(TrCall *call, const TrValue *args, void *result) { *(int64_t *)result = args[0].integer; }
"""
for index, (text, kinds) in enumerate(DESCRIPTORS):
    result = "TR_KIND_INT64, .result_size = 8" if text in WORDY else "TR_KIND_VOID"
    SOURCE += f"""static void f{index}(TrModule *module) {{
    TrFunctionDef f = {{sizeof f, .count = {kinds.count(",") + 1}, .result = {result}, .kinds = {{TR_KIND_{kinds}}},
                       .declaration = {json.dumps(text)}, .thunk = echo}};
    TrModule_RegisterFunction(module, "f", &f, 0, NULL);
}}
"""


@pytest.fixture(scope="module", params=["types first", "types last"])
def register(build, request):
    probe = Probe(build, "by_hand", SOURCE, flags=["-w", "-O0"])

    def register(*descriptor):
        steps = ["types", f"f{DESCRIPTORS.index(descriptor)}"]
        return probe.module(*(steps if request.param == "types first" else reversed(steps))).f

    return register


@pytest.mark.parametrize("c", KINDS)
def test_only_the_declared_kind_imports(register, c):
    for kind in KINDS.values():
        if kind == KINDS[c]:
            assert list(inspect.signature(register(f"void f({c} x)", kind)).parameters) == ["x"]
        elif (c, kind) != ("Vec *", KINDS["const char *"]):
            with pytest.raises(TypeError, match=f"`{c.rstrip(' *')}"):
                register(f"void f({c} x)", kind)


@pytest.mark.parametrize(("text", "kinds", "message"), WRONG)
def test_a_disagreement_shows_both_sides(register, text, kinds, message):
    with pytest.raises(TypeError, match=message):
        register(text, kinds)


@pytest.mark.parametrize("text", WORDY)
def test_spare_words_change_no_conversion_and_no_name(register, text):
    assert register(text, "INT64")(timeout=2) == 2000
