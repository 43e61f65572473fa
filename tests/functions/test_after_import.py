"""A function is whole once its module is imported, whatever is registered after it and whichever use comes first."""

import ast
import inspect

import pytest

from probe import Probe

TYPES = ["int8_t", "uint32_t", "int64_t", "uint64_t", "float", "double", "bool", "const char *", "TrText", "TrObject *"]
DEFAULTS = ["0", "-1", "127", "128", "-129", "4294967296", "1.5", "1e39", "True", "None", "''", "'abc'"]
ECHOES = "\n".join(
    f"TR_FUNCTION({type}, echo{index}, {type} x) {{ return {'TrObject_Retain(x)' if 'Object' in type else 'x'}; }}"
    for index, type in enumerate(TYPES)
)
SOURCE = """
typedef struct { double x; } Vec;
TR_FUNCTION(bool, flip, Vec *self, bool on, TrObject *items) { return !on && self && items; }

static void vec(TrModule *module) {
    TrType *type = TrType_Setup(module, "Vec", TR_STRUCT(Vec));
    TrType_RegisterMethod(type, "flip(self, on: bool, items: list) -> bool", TR_DEF(flip), 0, NULL);
    TrType_Ready(&type);
}
static void point(TrModule *module) {
    TrType *type = TrType_Setup(module, "Point", TR_STRUCT(Vec));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(type, "x", TR_FIELD(Vec, x), 0, NULL);
    TrType_Ready(&type);
}
static void class_named_bool(TrModule *module) {
    TrType *type = TrType_Setup(module, "bool", TR_NO_STRUCT);
    TrType_Ready(&type);
}
static void exception_named_list(TrModule *module) { TrModule_RegisterException(module, "list", NULL, NULL); }

static void overwritten(TrModule *module) {
    static char signature[32], declaration[32];
    strcpy(signature, "echo(x: int = 7)"), strcpy(declaration, "int8_t echo(int8_t x)");
    static TrFunctionDef function;
    char doc[] = "Echoes.", file[] = "echo.c";
    function = *TR_DEF(echo0), function.declaration = declaration, function.file = file;
    TrModule_RegisterFunction(module, signature, &function, 0, doc);
    memset(&function, 0, sizeof function);
    *signature = *declaration = *doc = *file = '?';
}
"""


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "first_call", ECHOES + SOURCE)


@pytest.mark.parametrize("default", DEFAULTS)
@pytest.mark.parametrize("index", range(len(TYPES)))
def test_a_default_fails_the_import_unless_it_would_do_as_an_argument(probe, index, default):
    takes_none = default == "None" and TYPES[index] in ("const char *", "TrText")
    signature = "f(x: str | None{}) -> str | None" if takes_none else "f(x{})"
    try:
        expected = probe.function(signature.format(""), f"echo{index}")(ast.literal_eval(default))
    except (TypeError, OverflowError):
        with pytest.raises(TypeError, match="give a default that the parameter admits"):
            probe.function(signature.format(f" = {default}"), f"echo{index}")
    else:
        assert repr(probe.function(signature.format(f" = {default}"), f"echo{index}")()) == repr(expected)


@pytest.mark.parametrize("later", ["class_named_bool", "exception_named_list"])
def test_a_type_that_hides_a_builtin_does_not_change_an_earlier_method(probe, later):
    assert probe.module("vec", later).Vec().flip(False, []) is True


def test_texts_that_can_change_are_copied(probe):
    echo = probe.module("overwritten").echo
    assert (echo(), echo.__doc__, echo.__code__.co_filename) == (7, "Echoes.", "echo.c")
    assert str(inspect.signature(echo)) == "(x: int = 7) -> int"


@pytest.mark.parametrize("first", ["class", "subclass", "__init__", "signature"])
def test_a_class_is_called_alike_whatever_comes_first(probe, first):
    point = probe.module("point").Point
    subclass = type("Subclass", (point,), {})
    uses = {
        "class": lambda: point(1).x,
        "subclass": lambda: subclass(x=1).x,
        "__init__": lambda: (made := point.__new__(point), made.__init__(1))[0].x,
        "signature": lambda: len(inspect.signature(point).parameters),
    }
    assert [use() for use in (uses[first], *uses.values(), *uses.values())] == [1] * 9
