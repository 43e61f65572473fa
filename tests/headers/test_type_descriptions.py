"""Structs that start with their size, and the types that descriptors can describe in full."""

import pytest

from probe import Probe

SOURCE = """
typedef struct { double x; } Vec;
typedef enum { SLOW, FAST } Pace;
typedef struct { Pace pace; char tag[4]; int pair[2]; } Runner;
TR_FUNCTION(double, scaled, const Vec *v, int32_t by) { return v->x * by; }

#define TYPE(...) (&(TrTypeDef){.size = sizeof(TrTypeDef), __VA_ARGS__})
#define TO(...) TYPE(.bytes = sizeof(void *), .item = TYPE(__VA_ARGS__))

static void with_types(TrModule *module, size_t size, const TrTypeDef *v, const TrTypeDef *by) {
    TrType *type = TrType_Setup(module, "Vec", TR_STRUCT(Vec));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(type, "x", TR_FIELD(Vec, x), 0, NULL);
    TrType_Ready(&type);
    struct { TrFunctionDef known; char later[64]; } whole = {*TR_DEF(scaled), {0}};
    const TrTypeDef *types[] = {v, by};
    whole.known.size = size, whole.known.types = types;
    /* Exactly that many bytes, so that a checker sees a read past them. */
    TrFunctionDef *given = memcpy(malloc(size), &whole, size);
    TrModule_RegisterFunction(module, "scaled(v, by)", given, 0, NULL);
    free(given);
}
static void with_field(TrModule *module, const char *name, size_t offset, const TrTypeDef *its_type) {
    TrType *type = TrType_Setup(module, "Runner", TR_STRUCT(Runner));
    TrType_RegisterField(type, name, &(TrFieldDef){sizeof(TrFieldDef), "Runner", offset, its_type}, 0, NULL);
    TrType_Ready(&type);
    TrModule_RegisterEnum(module, "Pace", "Pace", (TrEnumItem[]){{"SLOW", SLOW}, {"FAST", FAST}}, 2, 0, NULL);
}
#define WHOLE sizeof(TrFunctionDef)
#define FIRST offsetof(TrFunctionDef, types)
"""
ACCEPTED = {
    "described": 'WHOLE, TO(.bytes = sizeof(Vec), .name = "struct Vec"), TYPE(.kind = TR_KIND_INT32, .bytes = 4)',
    "partly": "WHOLE, TO(.bytes = 0), NULL",
    "older": "FIRST, TO(.bytes = 1), NULL",
    "newer": "WHOLE + 64, NULL, NULL",
}
REFUSED = {
    "too_old": ("FIRST - 8, NULL, NULL", "descriptor is NULL or too small"),
    "other_size": ("WHOLE, TO(.bytes = 16), NULL", "`const Vec .v` takes 16 bytes, but would be given 8"),
    "other_name": ('WHOLE, TO(.name = "Point"), NULL', "`const Vec .v` is not the type that its descriptor describes"),
    "other_kind": ("WHOLE, NULL, TYPE(.kind = TR_KIND_INT64)", "`int32_t by` is not the type"),
    "other_width": ("WHOLE, NULL, TYPE(.kind = TR_KIND_INT32, .bytes = 8)", "takes 8 bytes, but would be given 4"),
    "array": ("WHOLE, TO(.count = 3), NULL", "is an array of 3"),
    "unsized": ("WHOLE, &(TrTypeDef){0}, NULL", "a type is too small"),
    "endless": ("WHOLE, &endless_type, NULL", "nested more than 16 deep"),
}
FIELDS = {
    "pace": '"pace", 0, TYPE(.kind = TR_KIND_UINT32 | TR_KIND_ENUM, .bytes = 4, .name = "Pace")',
    "tag": '"tag", 4, TYPE(.kind = TR_KIND_CHAR_ARRAY, .bytes = 4, .count = 4)',
    "pair": '"pair", 8, TYPE(.kind = TR_KIND_INT64, .bytes = 8, .count = 2)',
    "untyped": '"pair", 8, NULL',
}


@pytest.fixture(scope="module")
def probe(build):
    calls = {name: f"with_types(module, {rest})" for name, rest in ACCEPTED.items()}
    calls |= {name: f"with_types(module, {rest})" for name, (rest, _) in REFUSED.items()}
    calls |= {name: f"with_field(module, {rest})" for name, rest in FIELDS.items()}
    actions = "".join(f"static void {name}(TrModule *module) {{ {call}; }}\n" for name, call in calls.items())
    endless = "static const TrTypeDef endless_type = {.size = sizeof endless_type, .item = &endless_type};\n"
    return Probe(build, "type_descriptions", SOURCE + endless + actions)


@pytest.mark.parametrize("action", ACCEPTED)
def test_a_descriptor_is_read_as_far_as_its_size_says(probe, action):
    module = probe.module(action)
    assert module.scaled(module.Vec(1.5), 2) == 3


@pytest.mark.parametrize("action", REFUSED)
def test_a_type_that_disagrees_fails_the_import(probe, action):
    with pytest.raises(TypeError, match=REFUSED[action][1]):
        probe.module(action)


def test_a_field_finds_its_enum_by_name(probe):
    module = probe.module("pace")
    runner = module.Runner()
    assert runner.pace is module.Pace.SLOW
    runner.pace = module.Pace.FAST
    assert runner.pace is module.Pace.FAST
    with pytest.raises(TypeError, match="must be Pace, not int"):
        runner.pace = 0


def test_an_array_of_char_is_text(probe):
    runner = probe.module("tag").Runner()
    runner.tag = "abc"
    assert runner.tag == "abc"


@pytest.mark.parametrize(
    ("action", "message"), [("pair", "not one that a member can have"), ("untyped", "has no type")]
)
def test_a_field_that_cannot_convert_fails_the_import(probe, action, message):
    with pytest.raises(TypeError, match=message):
        probe.module(action)
