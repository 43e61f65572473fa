"""Refusals whose plain wording would mislead."""

import pytest

from probe import Probe

SOURCE = """
typedef unsigned char xmlChar;
typedef struct { int n; } Opt;
TR_FUNCTION(int, first, const xmlChar *text) { return *text; }
TR_FUNCTION(int, last, const xmlChar *text, size_t size) { return text[size - 1]; }
TR_FUNCTION(int, take, const Opt *opt) { return opt ? opt->n : 0; }
TR_FUNCTION(void, opt_del, Opt *self) { (void)self; }
static int deref(void **p) { return !p; }
TR_BIND(int, deref, void **);
static void opt(TrModule *module) {
    TrType *type = TrType_Setup(module, "Opt", TR_STRUCT(Opt));
    TrType_RegisterMethod(type, "__del__", TR_DEF(opt_del), 0, NULL);
    TrType_Ready(&type);
}
"""


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "messages", SOURCE)


@pytest.mark.parametrize("name", ["first", "last"])
def test_unsigned_text_is_told_to_cast(probe, name):
    with pytest.raises(TypeError, match=r"text is taken as `const char \*`, so wrap the function in one that casts"):
        probe.function("f(text: str)", name)


def test_a_parameter_with_no_name(probe):
    with pytest.raises(TypeError, match="unnamed parameter: "):
        probe.function("deref")


@pytest.mark.parametrize("signature", ["take", "take(opt: Opt | None)"])
def test_a_class_from_another_import(probe, signature):
    old, take = probe.module("opt"), probe.function(signature, "take", after=["opt"])
    with pytest.raises(TypeError, match=r"not Opt \(a different class of the same name\)$"):
        take(old.Opt())
    with pytest.raises(TypeError, match=r"not int$"):
        take(1)


def test_the_destructor_is_no_attribute(probe):
    class Sub(probe.module("opt").Opt):
        pass

    with pytest.raises(AttributeError, match="__del__"):
        super(Sub, Sub()).__del__()
