"""Each mistake at the typed level gives one exception, which names the type, the item and the remedy."""

import gc
import re
import sys

import pytest

from probe import Probe

SETUP = 'TrType_Setup(module, "Vec", TR_STRUCT(Vec))'


def member(text, field="TR_FIELD(Vec, x)"):
    return f"TrType_RegisterMember(type, {text}, {field}, 0, NULL);"


def method(signature, function="TR_DEF(scale)", flags="0"):
    return f"TrType_RegisterMethod(type, {signature}, {function}, {flags}, NULL);"


# How the type is set up, what is registered on it, and the message after the type's name.
TYPE_MISTAKES = {
    "null_name": ("TrType_Setup(module, NULL, TR_STRUCT(Vec))", "", "the .*name is NULL; pass"),
    "empty_name": ('TrType_Setup(module, " ", TR_STRUCT(Vec))', "", "the .*name is empty; pass"),
    "no_size": ('TrType_Setup(module, "Vec", "Vec", 0, 8)', "", "the size 0 is too small for `Vec`; use TR_STRUCT"),
    "small_size": ('TrType_Setup(module, "Vec", "Vec", 4, 8)', "", "the size 4 is too small.*; use TR_STRUCT"),
    "unknown_slot": (SETUP, "TrType_Register(type, 777, 0);", ".*777.*; .*TR_TP_DOC"),
    "repeated_slot": (
        SETUP,
        'TrType_Register(type, TR_TP_DOC, "a");' * 2,
        "slot 'TR_TP_DOC': .*twice; register it once",
    ),
    "stray_flag": (
        SETUP,
        "TrType_Register(type, TR_TP_FLAGS, TR_DERIVE_EQ);",
        "slot 'TR_TP_FLAGS': .*; pass 0 or TR_TYPE_",
    ),
    "null_member": (SETUP, member("NULL"), ".*member.* is NULL; pass"),
    "null_method": (SETUP, method("NULL"), ".*is NULL; pass"),
    "duplicate_member": (
        SETUP,
        member('"x"') + member('"x"', "TR_FIELD(Vec, y)"),
        "member 'x': .*twice; remove or rename",
    ),
    "member_and_method": (SETUP, member('"x"') + method('"x"'), ".*'x'.*; .*rename"),
    "outside": (
        SETUP,
        member('"x"', '"Vec", 16, 8, TR_KIND_DOUBLE'),
        "member 'x': .*offset 16 lie outside.*; use TR_FIELD",
    ),
    "other_struct": (SETUP, member('"x"', "TR_FIELD(Other, x)"), "member 'x': it is a field of `Other`.*; use"),
    "member_type": (SETUP, member('"x: str"'), "member 'x': the annotation `str` .* `double`; annotate it `float`"),
    "special_result": (SETUP, method('"__bool__"'), "method '__bool__': Python needs a bool from it.*; .*`-> bool`"),
    "no_descriptor": (SETUP, method('"f"', "NULL"), "method 'f': its descriptor is NULL.*; pass TR_DEF"),
    "argument_type": (
        SETUP,
        method('"f(self, by: str, times)"'),
        "method 'f': parameter 'by': .*`str`.*`double by`; annotate it `float`",
    ),
    "result_type": (
        SETUP,
        method('"f(self, by, times) -> int"'),
        "method 'f': result: .*`int`.*`void scale`; annotate it `None`",
    ),
    "too_few": (SETUP, method('"f(self, by)"'), "method 'f': .*no parameter for `int times`; add one"),
    "no_self": (SETUP, method('"f(factor, n)"'), "method 'f': .*no parameter for `int times`; list `self`"),
    "too_many": (SETUP, method('"f(self, by, times, z)"'), "method 'f': .*no parameter for 'z'; remove it"),
    "swapped": (
        SETUP,
        method('"f(self, times, by)"'),
        "method 'f': parameter 'times': .*`double by`.*; list them in the same order",
    ),
    "bad_default": (
        SETUP,
        method('"f(self, by, times=1.5)"'),
        "method 'f': parameter 'times': .*must be int, not float; give",
    ),
    "wrong_self": (
        SETUP,
        method('"f"', "TR_DEF(of_other)"),
        "method 'f': parameter 'self': `Other \\*self` is not.*; take",
    ),
    "first_is_kept": (SETUP, member('"1"') + method("NULL"), "member '1': expected a name.*; write"),
}

MODULE_MISTAKES = {
    "unready": (f"{SETUP};", "type 'mistakes.Vec': it was never made ready; call TrType_Ready"),
    "taken": (
        'TrModule_RegisterConstant(module, "a", TrObject_FromInt(1));' * 2,
        "constant 'mistakes.a': .*already.*; remove or rename",
    ),
    "null_constant": (
        'TrModule_RegisterConstant(module, "a", NULL);',
        "constant 'mistakes.a': its value is NULL; pass",
    ),
    "bad_base": (
        'TrModule_RegisterException(module, "E", "int", NULL);',
        "exception 'mistakes.E': .*not an exception; name",
    ),
    "method_flag": (
        'TrModule_RegisterFunction(module, "f", TR_DEF(same), TR_CLASS_METHOD, NULL);',
        "function 'mistakes.f': the flags 0x10",
    ),
    "unknown_class": (
        'TrModule_RegisterFunction(module, "f(x: Lisst)", TR_DEF(same), 0, NULL);',
        "function 'mistakes.f': parameter 'x': `Lisst` .*; name a class",
    ),
    "late_call": (
        'TrModule_RegisterFunction(module, "f", TR_DEF(call_last), 0, NULL);',
        "function 'mistakes.f': .*; make it the first parameter",
    ),
    "struct_array": (
        f'TrType *a = {SETUP}; TrType_Ready(&a); TrModule_RegisterFunction(module, "f", TR_DEF(last), 0, NULL);',
        "function 'mistakes.f': parameter 'points': .*reads like an array.*; take",
    ),
    "listed_length": (
        'TrModule_RegisterFunction(module, "f(data, count)", TR_DEF(measure), 0, NULL);',
        "function 'mistakes.f': parameter 'data': .*one argument; leave `count` out",
    ),
    "opaque_argument": (
        'TrModule_RegisterFunction(module, "f", TR_DEF(is_open), 0, NULL);',
        "function 'mistakes.f': parameter 'handle': .*; for an opaque pointer, register a class with TR_HANDLE",
    ),
    "opaque_result": (
        'TrModule_RegisterFunction(module, "f", TR_DEF(output), 0, NULL);',
        "function 'mistakes.f': result: .*`FILE`.*; for an opaque pointer, register a class with TR_HANDLE",
    ),
    "enum_twins": (
        'TrModule_RegisterEnum(module, "E", NULL, (TrEnumItem[]){{"A", 1}, {"A", 2}}, 2, 0, NULL);',
        "enum 'mistakes.E': .*; give each member a name",
    ),
    "enum_of_int": (
        'TrModule_RegisterEnum(module, "E", "int", (TrEnumItem[]){{"A", 1}}, 1, 0, NULL);',
        "enum 'mistakes.E': `int` already has a conversion; .*typedef",
    ),
    "two_states": (
        "TrModule_RegisterState(module, TR_STRUCT(Vec));" * 2,
        "state 'mistakes.Vec': .*; register one struct",
    ),
    "shared_struct": (
        f'TrType *a = {SETUP}, *b = TrType_Setup(module, "Twin", TR_STRUCT(Vec)); TrType_Ready(&a); TrType_Ready(&b);'
        'TrModule_RegisterFunction(module, "f", TR_DEF(scale), 0, NULL);',
        "function 'mistakes.f': parameter 'self': `Vec` could be 'Vec' or 'Twin'; annotate it",
    ),
    "false_kind": (
        "TrFunctionDef f = *TR_DEF(scale); f.kinds[0] = TR_KIND_DOUBLE;"
        'TrModule_RegisterFunction(module, "f", &f, 0, NULL);',
        "function 'mistakes.f': `Vec \\*self` is a pointer but its kind is not; add",
    ),
}

SOURCE = """
typedef struct { double x, y; } Vec;
typedef struct { double x; } Other;
TR_FUNCTION(void, scale, Vec *self, double by, int times) { self->x *= by * times; }
TR_FUNCTION(double, of_other, Other *self) { return self->x; }
TR_FUNCTION(TrObject *, same, TrObject *x) { return TrObject_Retain(x); }
TR_FUNCTION(double, last, const Vec *points, size_t count) { return points[count - 1].x; }
TR_FUNCTION(size_t, measure, const void *data, size_t count) { return data ? count : 0; }
TR_FUNCTION(bool, is_open, void *handle) { return handle; }
TR_FUNCTION(FILE *, output, void) { return stdout; }
TR_FUNCTION(bool, call_last, int x, TrCall *call) { return x && call; }

static bool ready_failed;
static void finish(TrType *type) {
    ready_failed = !TrErr_Occurred() && TrType_Ready(&type) < 0 && !type && TrErr_Occurred();
}
TR_FUNCTION(bool, did_ready_fail, void) { return ready_failed; }
"""
for name, (setup, calls, _) in TYPE_MISTAKES.items():
    SOURCE += f"static void {name}(TrModule *module) {{ TrType *type = {setup}; {calls} finish(type); }}\n"
for name, (calls, _) in MODULE_MISTAKES.items():
    SOURCE += f"static void {name}(TrModule *module) {{ {calls} }}\n"


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "mistakes", SOURCE)


def refusal(probe, *steps):
    with pytest.raises(TypeError) as caught:
        probe.module(*steps)
    assert caught.value.__context__ is caught.value.__cause__ is None
    return str(caught.value)


@pytest.mark.parametrize("name", TYPE_MISTAKES)
def test_ready_raises(probe, name):
    assert re.match(rf"type 'mistakes\.<?Vec>?': {TYPE_MISTAKES[name][2]}", message := refusal(probe, name)), message
    assert probe.function("did_ready_fail")()


@pytest.mark.parametrize("name", MODULE_MISTAKES)
def test_the_import_raises(probe, name):
    assert re.match(MODULE_MISTAKES[name][1], message := refusal(probe, name)), message


def test_failed_imports_leave_nothing_behind(probe):
    def fail_each(times):
        for name in [*TYPE_MISTAKES, *MODULE_MISTAKES] * times:
            refusal(probe, name)
        sys._clear_internal_caches() if sys.version_info >= (3, 13) else sys._clear_type_cache()
        gc.collect()
        gc.collect()
        return sys.getallocatedblocks()

    before = fail_each(3)
    assert fail_each(20) - before < 20
