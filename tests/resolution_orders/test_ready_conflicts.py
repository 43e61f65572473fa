"""Ready explains bases that cannot be ordered, from their real orders."""

import sys
import types

import pytest

SOURCE = """
#include <typereg.h>

static int setup(TrModule *module) {
    TrType *z = TrType_Setup(module, "Z", TR_NO_STRUCT);
    TrType_RegisterPythonBase(z, "proposed_bases.First");
    TrType_RegisterPythonBase(z, "proposed_bases.Second");
    return TrType_Ready(&z);
}

TR_MODULE(two_bases, setup, 0)
"""


class Backwards(type):
    def mro(cls):
        return [cls, *reversed(cls.__bases__), object]


A, B = type("A", (), {}), type("B", (), {})
X, Y = type("X", (A, B), {}), type("Y", (B, A), {})
Turned = Backwards("Turned", (A, B), {})


@pytest.mark.parametrize(
    ("bases", "explanation"),
    [
        ((X, Y), "X puts A before B, Y puts B before A; no order of these bases works"),
        ((type("Heir", (X,), {}), Y), "X puts A before B, Y puts B before A;"),
        ((X, Turned), "X puts A before B, Turned puts B before A;"),
        ((A, X), "Z puts A before X, X puts X before A (a class precedes its ancestors); list the bases as (X, A)"),
        ((A, A), "Z has the duplicate base A;"),
    ],
)
def test_bases_that_cannot_be_ordered(build, monkeypatch, bases, explanation):
    module = types.ModuleType("proposed_bases")
    module.First, module.Second = bases
    monkeypatch.setitem(sys.modules, "proposed_bases", module)
    with pytest.raises(TypeError) as caught:
        build("two_bases", SOURCE)
    assert explanation in str(caught.value)
