"""Values of enums and flags that sit at the edges of their C types, or that the enum does not list."""

import pytest

from probe import Probe

TYPES = [f"{sign}int{width}_t" for sign in ("", "u") for width in (8, 16, 32, 64)]
SOURCE = "".join(f"TR_FUNCTION({c}, same_{c}, {c} x) {{ return x; }}\n" for c in TYPES)
SOURCE += """
typedef struct { int pace; } Reading;
TR_FUNCTION(Reading, reading, int pace) { return (Reading){pace}; }
TR_FUNCTION(void, output, int x, int *out) { *out = x; }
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
