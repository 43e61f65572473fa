"""A member whose C type is an enum converts as a parameter of that type does."""

import inspect
import pickle
import string

import pytest

COMPILERS = [("gcc", "c11"), ("clang", "c11"), ("g++", "c++17")]
SOURCE = string.Template("""
#include <typereg.h>
typedef enum { SLOW, FAST } Pace;
typedef enum { BACK = -1, AHEAD = 1 } Way;
typedef enum __attribute__((packed)) { READ = 1, WRITE = 2 } Mode;
typedef enum { NEAR, FAR = 1LL << 40 } Reach;
typedef struct { Pace pace; Way way; Reach reach; Mode mode; uint8_t byte; int16_t small; unsigned plain; } Walk;

#define ENUM(name, flags, a, b)                            \\
    static const TrEnumItem name##s[] = {{#a, a}, {#b, b}}; \\
    TrModule_RegisterEnum(module, #name, $c_name, name##s, 2, flags, NULL)

static int setup(TrModule *module) {
    TrType *walk = TrType_Setup(module, "Walk", TR_STRUCT(Walk));
    TrType_Register(walk, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_EQ | TR_DERIVE_PICKLE);
    TrType_RegisterMember(walk, "$pace", TR_FIELD(Walk, pace), $flags, NULL);
    TrType_RegisterMember(walk, "way = Way.BACK", TR_FIELD(Walk, way), 0, NULL);
    TrType_RegisterMember(walk, "reach = Reach.FAR", TR_FIELD(Walk, reach), 0, NULL);
    TrType_RegisterMember(walk, "mode = (Mode.READ | Mode.WRITE)", TR_FIELD(Walk, mode), 0, NULL);
    TrType_RegisterMember(walk, "byte = Mode.READ", TR_FIELD(Walk, byte), 0, NULL);
    TrType_RegisterMember(walk, "small = Way.BACK", TR_FIELD(Walk, small), 0, NULL);
    TrType_RegisterMember(walk, "plain = Pace.FAST", TR_FIELD(Walk, plain), 0, NULL);
    TrType_Ready(&walk);
    ENUM(Pace, 0, SLOW, FAST);
    ENUM(Way, 0, BACK, AHEAD);
    ENUM(Mode, TR_ENUM_BITS, READ, WRITE);
    ENUM(Reach, 0, NEAR, FAR);
    return 0;
}
TR_MODULE(walks, setup, 0)
""")


def source(pace, flags="0", c_name="#name"):
    return SOURCE.substitute(pace=pace, flags=flags, c_name=c_name)


@pytest.mark.parametrize(("compiler", "std"), COMPILERS)
@pytest.mark.parametrize("pace", ["pace: Pace", "pace = Pace.SLOW"])
def test_the_annotation_or_the_default_names_the_enum(build, tool, compiler, std, pace):
    m = build("walks", source(pace), compiler=tool(compiler), std=std)
    walk = m.Walk(m.Pace.FAST)
    classes = {"pace": m.Pace, "way": m.Way, "reach": m.Reach, "mode": m.Mode, "byte": int, "small": int, "plain": int}
    assert {name: type(getattr(walk, name)) for name in classes} == m.Walk.__annotations__ == classes
    assert inspect.signature(m.Walk).parameters["way"].annotation is m.Way
    walk.way = m.Way.AHEAD
    assert repr(walk).startswith("Walk(pace=<Pace.FAST: 1>, way=<Way.AHEAD: 1>, reach=<Reach.FAR: ")
    assert pickle.loads(pickle.dumps(walk)) == walk
    for wrong in (1, m.Way.AHEAD):
        with pytest.raises(TypeError, match="must be Pace"):
            walk.pace = wrong
        with pytest.raises(TypeError, match="must be Pace"):
            m.Walk(wrong)


def test_it_is_an_integer_by_request_or_where_no_enum_has_a_c_type(build):
    for text in source("pace: int"), source("pace", c_name="NULL"):
        assert repr(build("walks", text).Walk(7).pace) == "7"


@pytest.mark.parametrize(("compiler", "std"), COMPILERS)
@pytest.mark.parametrize("pace", ["pace", "pace = 0"])
def test_it_is_never_silently_an_integer(build, tool, compiler, std, pace):
    with pytest.raises(TypeError, match=r"member 'pace': its C type is an enum.* as in `pace: Pace`, or with `int`"):
        build("walks", source(pace), compiler=tool(compiler), std=std)


def test_a_private_one_needs_no_name(build):
    walk = build("walks", source("pace", flags="TR_PRIVATE")).Walk()
    assert pickle.loads(pickle.dumps(walk)) == walk
