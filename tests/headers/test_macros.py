"""The macros of typereg.h, under each compiler and language."""

import inspect
import subprocess

import pytest

from typereg import paths

pytestmark = pytest.mark.once

COMPILERS = [("gcc", "c11"), ("clang", "c11"), ("gcc", "c2x"), ("g++", "c++17"), ("clang++", "c++17")]
PEDANTIC = ["-pedantic", "-Wshadow", "-Wconversion", "-Wcast-qual", "-Wundef"]
PRELUDE = """
#include <typereg.h>
typedef struct { double x; } Vec;
double split(double x, int *exponent);
"""
SOURCE = (
    PRELUDE
    + """
#include <ctype.h>
#include <math.h>

typedef enum { OFF, ON } Switch;
typedef unsigned long Size;

TR_BIND(double, ldexp, double x, int exponent);
TR_BIND(long, labs, long);
TR_BIND(int, toupper, int letter);
TR_BIND(size_t, strlen, const char *text);
TR_FUNCTION(void, nothing, void) {}
TR_FUNCTION(size_t, fill, void *data, Size size, char with) { return memset(data, with, size), size; }
TR_FUNCTION(Switch, flip, Switch x, unsigned long long *most) { return *most = ~0ULL, x == ON ? OFF : ON; }
TR_FUNCTION(TrText, pick, bool first, TrText a, const TrText b) { return first ? a : b; }
TR_FUNCTION(Vec, mix, TrCall *call, const Vec *const self, signed char a, unsigned short b, float c, TrBytes d) {
    Vec mixed = {self->x + a + b + c + (double)d.size + !call};
    return mixed;
}
TR_FUNCTION(TrObject *, same, TrObject *x) { return TrObject_Retain(x); }

static int setup(TrModule *module) {
    const TrEnumItem items[] = {{"OFF", OFF}, {"ON", ON}};
    TrModule_RegisterEnum(module, "Switch", "Switch", items, TR_COUNT(items), 0, NULL);
    TrModule_RegisterFunction(module, "ldexp", TR_DEF(ldexp), 0, NULL);
    TrModule_RegisterFunction(module, "labs", TR_DEF(labs), 0, NULL);
    TrModule_RegisterFunction(module, "toupper", TR_DEF(toupper), 0, NULL);
    TrModule_RegisterFunction(module, "strlen", TR_DEF(strlen), 0, NULL);
    TrModule_RegisterFunction(module, "nothing", TR_DEF(nothing), 0, NULL);
    TrModule_RegisterFunction(module, "fill", TR_DEF(fill), 0, NULL);
    TrModule_RegisterFunction(module, "flip(x) -> tuple[Switch, int]", TR_DEF(flip), 0, NULL);
    TrModule_RegisterFunction(module, "pick", TR_DEF(pick), 0, NULL);
    TrModule_RegisterFunction(module, "same", TR_DEF(same), 0, NULL);
    TrType *vec = TrType_Setup(module, "Vec", TR_STRUCT(Vec));
    TrType_Register(vec, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(vec, "x", TR_FIELD(Vec, x), 0, NULL);
    TrType_RegisterMethod(vec, "mix", TR_DEF(mix), 0, NULL);
    return TrType_Ready(&vec);
}

TR_MODULE(macros, setup, 0)
"""
)


@pytest.mark.parametrize(("compiler", "std"), COMPILERS)
def test_every_compiler_describes_functions_alike(build, tool, compiler, std):
    m = build("macros", SOURCE, compiler=tool(compiler), std=std, flags=[*PEDANTIC, "-O1", "-lm"])
    assert (m.ldexp(3, exponent=2), m.labs(-(2**30)), m.toupper(97), m.strlen("é"), m.nothing()) == (
        12,
        2**30,
        65,
        2,
        None,
    )
    assert (m.fill(data := bytearray(2), 65), data) == (2, b"AA")
    assert repr(m.flip(m.Switch.OFF)) == repr((m.Switch.ON, 2**64 - 1))
    assert (m.pick(False, "a", "b"), m.same(m)) == ("b", m)
    assert m.Vec(0.5).mix(-128, 65535, 0.25, b"ab").x == 65409.75
    assert list(inspect.signature(m.Vec.mix).parameters) == ["self", "a", "b", "c", "d"]
    lines = SOURCE.splitlines()
    assert [lines[it.__code__.co_firstlineno - 1].split(", ")[1] for it in (m.fill, m.Vec.mix)] == ["fill", "mix"]


@pytest.mark.parametrize(("compiler", "std"), COMPILERS)
def test_an_optimiser_leaves_descriptors_out(build, tool, compiler, std):
    def relocations(count):
        functions = [f"TR_FUNCTION(int, f{index}, int x) {{ return x + {index}; }}" for index in range(count)]
        calls = [f'TrModule_RegisterFunction(module, "f{index}", TR_DEF(f{index}), 0, NULL);' for index in range(count)]
        setup = ["static int setup(TrModule *module) {", *calls, "return 0; }", "TR_MODULE(folded, setup, 0)"]
        source = "\n".join(["#include <typereg.h>", *functions, *setup])
        module = build("folded", source, compiler=tool(compiler), std=std, flags=["-O2"])
        assert getattr(module, f"f{count - 1}")(1) == count
        return subprocess.check_output([tool("readelf"), "--relocs", module.__file__], text=True).count("RELATIV")

    assert relocations(20) == relocations(2) > 0


MANY = ", ".join(f"int p{index}" for index in range(29))


@pytest.mark.parametrize(("compiler", "std"), [("gcc", "c11"), ("clang", "c11"), ("g++", "c++17")])
def test_what_must_not_compile(tool, compiler, std):
    def errors(line):
        """Without -Werror, so that a mere warning does not count."""
        command = [
            tool(compiler),
            f"-std={std}",
            "-x",
            std.rstrip("0123456789"),
            f"-I{paths.INCLUDE}",
            "-fsyntax-only",
            "-",
        ]
        result = subprocess.run(command, input=PRELUDE + line, capture_output=True, text=True)
        return result.stderr if result.returncode else ""

    assert not errors("TR_BIND(double, split, double x, int *exponent);")
    for prototype in [
        "int, split, double x, int *exponent",
        "double, split, double x, long *exponent",
        "double, split, double x, const int *exponent",
        "double, split, double x",
        "long long, labs, long long x",
        "int, printf, const char *format",
    ]:
        assert ("static_cast" if "++" in std else "not the prototype of") in errors(f"TR_BIND({prototype});"), prototype
    for parameters in ["Vec by_value", "long double x", "const char *format, ...", MANY, ""]:
        assert errors(f"TR_FUNCTION(void, f, {parameters}) {{}}"), parameters
    assert errors("TR_FUNCTION(void, f) {}")
