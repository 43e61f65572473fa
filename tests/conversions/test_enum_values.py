"""Values of enums and flags that sit at the edges of their C types, or that the enum does not list."""

import random

import pytest

from probe import Probe

TYPES = [f"{sign}int{width}_t" for sign in ("", "u") for width in (8, 16, 32, 64)]
SOURCE = "".join(f"TR_FUNCTION({c}, same_{c}, {c} x) {{ return x; }}\n" for c in TYPES)
SOURCE += """
typedef struct { int pace; } Reading;
TR_FUNCTION(Reading, reading, int pace) { return (Reading){pace}; }
TR_FUNCTION(void, output, int x, int *out) { *out = x; }
#define ITEMS(...) (TrEnumItem[]){__VA_ARGS__}, TR_COUNT(((TrEnumItem[]){__VA_ARGS__}))
#define FLAGS(name, ...) TrModule_RegisterEnum(module, name, NULL, ITEMS({"LOW", 1}, __VA_ARGS__), TR_ENUM_BITS, NULL)
static void flags(TrModule *module) {
    FLAGS("Small", {"TOP", 4});
    FLAGS("Sign8", {"TOP", INT8_MIN});
    FLAGS("Sign16", {"TOP", INT16_MIN});
    FLAGS("Sign32", {"TOP", INT32_MIN});
    FLAGS("Sign64", {"TOP", INT64_MIN});
    FLAGS("Top32", {"TOP", 1u << 31});
    FLAGS("All", {"TOP", 1u << 31}, {"ALL", ~0}, {"REST", ~1});
    FLAGS("All32", {"TOP", INT32_MIN}, {"ALL", ~0}, {"REST", ~1});
    TrModule_RegisterEnum(module, "Limit", NULL, ITEMS({"NONE", (int64_t)UINT64_MAX}), 0, NULL);
}
static void paces(TrModule *module) {
    TrModule_RegisterEnum(module, "Pace", NULL, (TrEnumItem[]){{"SLOW", 0}, {"FAST", 1}}, 2, 0, NULL);
    TrType *type = TrType_Setup(module, "Reading", TR_STRUCT(Reading));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_REPR | TR_DERIVE_ORDER | TR_DERIVE_HASH);
    TrType_RegisterMember(type, "pace: Pace", TR_FIELD(Reading, pace), 0, NULL);
    TrType_Ready(&type);
}
"""


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "enum_values", SOURCE)


def test_an_unlisted_value_is_an_int_in_a_member_and_an_error_as_a_result(probe):
    m = probe.module("paces", "reading", ("result(x) -> Pace", "same_int8_t"), ("output(x) -> Pace", "output"))
    seven = m.reading(7)
    assert (repr(seven), type(seven.pace), m.reading(1).pace) == ("Reading(pace=7)", int, m.Pace.FAST)
    assert m.reading(1) < seven == m.reading(7) and hash(seven) == hash((7,))
    with pytest.raises(TypeError, match="must be Pace, not int"):
        seven.pace = 8
    for function in m.result, m.output:
        with pytest.raises(ValueError, match="7 is not a valid Pace"):
            function(7)


def crossings(probe, name, c):
    m = probe.module("flags", (f"to_c(x: {name})", f"same_{c}"), (f"from_c(x) -> {name}", f"same_{c}"))
    return getattr(m, name), m.to_c, m.from_c


def cast(c, value):
    size = 2 ** int(c.strip("uint_"))
    return value % size if c.startswith("u") else (value + size // 2) % size - size // 2


@pytest.mark.parametrize("c", TYPES)
@pytest.mark.parametrize("name", ["Small", "Sign8", "Sign16", "Sign32", "Sign64", "Top32", "All", "All32"])
def test_flags_keep_every_bit_there_and_back(probe, name, c):
    flags, to_c, from_c = crossings(probe, name, c)
    numbers = random.Random(0)
    for value in [0, -1, -2, *(1 << bit for bit in range(64)), *(numbers.getrandbits(64) for _ in range(20))]:
        made = from_c(value := cast(c, value))
        assert (type(made), to_c(made), to_c(made | flags.LOW)) == (flags, value, value | 1)
        assert made >= 0 and cast(c, int(made)) == value and repr(made)


@pytest.mark.parametrize("c", TYPES)
def test_the_top_bit_is_a_flag_like_any_other(probe, c):
    width = int(c.strip("uint_"))
    for name in [f"Sign{width}", *["Top32", "All", "All32"] * (width == 32)]:
        flags, to_c, from_c = crossings(probe, name, c)
        top = cast(c, 1 << width - 1)
        assert from_c(top) is flags.TOP and from_c(top | 1) == flags.TOP | flags.LOW
        assert to_c((flags.TOP | flags.LOW) & ~flags.LOW) == top
        assert to_c(~flags.TOP) & (top | 1) == 1
        assert width < 32 or 2 ** (width - 1) == flags.TOP


@pytest.mark.parametrize("c", TYPES)
def test_a_mask_of_all_bits_fits_every_type(probe, c):
    flags, to_c, from_c = crossings(probe, "All", c)
    assert (to_c(flags.ALL), to_c(flags.REST)) == (cast(c, -1), cast(c, -2))
    assert from_c(cast(c, -1)) is flags.ALL and from_c(cast(c, -2)) is flags.REST


@pytest.mark.parametrize(
    ("name", "c", "value"),
    [
        ("Small", "int8_t", 256),
        ("Sign64", "int32_t", 2**63),
        ("Small", "uint32_t", 2**64 - 1),
        ("All", "int64_t", 2**64),
    ],
)
def test_a_bit_that_does_not_fit_is_refused(probe, name, c, value):
    flags, to_c, _ = crossings(probe, name, c)
    with pytest.raises(OverflowError, match=f"has more bits than a C {c}"):
        to_c(flags(value))


def test_an_enum_at_the_top_of_uint64(probe):
    limit, to_c, from_c = crossings(probe, "Limit", "uint64_t")
    assert to_c(limit.NONE) == 2**64 - 1 and from_c(2**64 - 1) is limit.NONE
