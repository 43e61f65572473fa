"""A field that hides where padding would be is refused or carried, and true padding stops nothing."""

import copy
import pickle
import random
import string
import struct

import pytest

from conftest import ROOT

SOURCE = string.Template("""
#include <typereg.h>
typedef struct { $fields } Record;
TR_FUNCTION(TrBytes, raw, const Record *self) {
    TrBytes bytes = {(const uint8_t *)self, sizeof *self};
    return bytes;
}
TR_FUNCTION(void, fill, Record *self, TrBytes bytes) { memcpy((void *)self, bytes.data, bytes.size); }
#define MEMBER(name) TrType_RegisterMember(type, #name, TR_FIELD(Record, name), 0, NULL);
static int setup(TrModule *module) {
    TrType *type = TrType_Setup(module, "Record", TR_STRUCT(Record));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_PICKLE | TR_DERIVE_EQ);
    $steps
    TrType_RegisterMethod(type, "raw", TR_DEF(raw), 0, NULL);
    TrType_RegisterMethod(type, "fill", TR_DEF(fill), 0, NULL);
    return TrType_Ready(&type);
}
TR_MODULE(padded, setup, 0)
""")
KNOWING = [("gcc", "c11"), ("g++", "c++17")]
RELEASE = ROOT / "abi/releases/0.1.0"
HIDING = [
    "double x; int32_t a, hidden;",
    "int8_t a; int16_t hidden; double x;",
    "double x; int32_t a; unsigned hidden : 1;",
    "double x; union { int8_t a; int16_t hidden; };",
    "double x; int32_t a; char hidden[4] __attribute__((aligned(32)));",
]
BOTH = "MEMBER(a) MEMBER(x)"


def source(fields, steps=BOTH):
    return SOURCE.substitute(fields=fields, steps=steps)


@pytest.fixture
def unknowing(build):
    """Build as release 0.1.0 did, which says nothing of padding."""
    loader = [RELEASE / "loader.c", RELEASE / "stubs.c"]
    return lambda text: build("padded", [text, *loader], link=None, include=RELEASE)


def filled(cls, rng=None):
    record = cls()
    size = len(record.raw())
    record.fill(bytes(rng.choice(b"\0\1\x3f") for _ in range(size)) if rng else b"\1" * size)
    return record


def copies(record):
    loaded = [pickle.loads(pickle.dumps(record, protocol)) for protocol in (0, 5)]
    return [copy.copy(record), copy.deepcopy(record), *loaded]


@pytest.mark.parametrize(("compiler", "std"), KNOWING)
@pytest.mark.parametrize("fields", HIDING)
def test_gcc_finds_a_hidden_field(build, tool, compiler, std, fields):
    with pytest.raises(TypeError, match=r"no member of 'Record' covers .*; register that field"):
        build("padded", source(fields), compiler=tool(compiler), std=std)


@pytest.mark.parametrize("flags", ["0", "TR_TYPE_WEAKREF", "TR_TYPE_DICT", "TR_TYPE_MIXIN", "TR_TYPE_LOCK"])
@pytest.mark.parametrize("fields", HIDING[:2])
def test_a_hidden_field_is_carried_where_nothing_tells(unknowing, fields, flags):
    m = unknowing(source(fields, f"{BOTH} TrType_Register(type, TR_TP_FLAGS, {flags});"))
    m.Sub = type("Sub", (m.Record,), {"__module__": "padded"})
    rng = random.Random(14)
    for record in [filled(cls, rng) for cls in (m.Record, m.Sub) for _ in range(10)]:
        assert [it.raw() for it in copies(record)] == [record.raw()] * 4


@pytest.mark.parametrize("fields", HIDING)
def test_with_clang_it_is_refused_or_carried(build, tool, fields):
    try:
        record = filled(build("padded", source(fields), compiler=tool("clang")).Record)
    except TypeError as error:
        assert "no member of 'Record' covers" in str(error)
    else:
        assert [it.raw() for it in copies(record)] == [record.raw()] * 4


@pytest.mark.parametrize(
    ("compiler", "std", "fields", "steps"),
    [
        *[(*it, "int8_t a; double x;", BOTH) for it in KNOWING],
        ("gcc", "c11", "double x; _Alignas(64) int8_t a;", BOTH),
        ("clang", "c11", "int8_t a; double x;", f"{BOTH} TrType_Register(type, TR_TP_PADDING, 7);"),
    ],
)
def test_known_padding_stays_out_of_a_pickle(build, tool, compiler, std, fields, steps):
    record = filled(build("padded", source(fields, steps), compiler=tool(compiler), std=std).Record)
    assert record.__getstate__() == (1, "a x", None, 1, *struct.unpack("d", b"\1" * 8))
    assert copies(record) == [record] * 4


def test_dirty_padding_loads_into_another_layout(build, unknowing):
    cls = unknowing(source("int8_t a; double x;")).Record
    assert cls().__getstate__() == (1, "a x", None, 0, 0.0)
    record = filled(cls)
    stored = pickle.dumps(record)
    for builder in (lambda text: build("padded", text), unknowing):
        builder(source("double x; int32_t a;"))
        assert pickle.loads(stored).raw() == struct.pack("di4x", record.x, 1)


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize(("compiler", "std"), KNOWING)
def test_a_struct_can_be_described_in_any_way(build, tool, compiler, std, optimisation):
    text = """
        #include <typereg.h>
        typedef struct { char a; double x; } Small;
        typedef struct { Small items[1 << 20]; } Huge;
        static const struct { const char *name; size_t size, alignment; } table[] = {{TR_STRUCT(Small)}};
        #define NAMED(name) #name, TR_STRUCT(Small)
        #define DESCRIBED(type, unused) TR_STRUCT(type)
        static int setup(TrModule *module) {
            TrType *types[] = {
                TrType_Setup(module, "A", TR_STRUCT(Huge)),
                TrType_Setup(module, "B", TR_NO_STRUCT),
                TrType_Setup(module, "C", table->name, table->size, table->alignment),
                TrType_Setup(module, "D", "Small", (size_t)16, 8),
                TrType_Setup(module, NAMED(E)),
                TrType_Setup(module, "F", DESCRIBED(Small, 0)),
            };
            for (size_t index = 0; index < TR_COUNT(types); index++)
                TrType_Ready(&types[index]);
            return 0;
        }
        TR_MODULE(described, setup, 0)
    """
    m = build("described", text, compiler=tool(compiler), std=std, flags=[optimisation, "-pedantic", "-Wshadow"])
    assert [getattr(m, name).__basicsize__ > 1 << 24 for name in "ABCDEF"] == [True] + [False] * 5
