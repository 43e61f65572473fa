"""A derived `__init__` on a builtin base."""

import dataclasses

import pytest

from class_helpers import outcome
from conftest import SUPPORT

BASES = [str, float, list, dict, set, Exception]
SOURCE = """
#include "common.h"
typedef struct { int64_t n; } Counted;
static void on(TrModule *module, const char *name, const char *base) {
    TrType *type = begin(TrType_Setup(module, name, TR_STRUCT(Counted)), 0, TR_DERIVE_INIT);
    PYTHON_BASE(base), MEMBER(Counted, n, "", 0), READY();
}
static int setup(TrModule *module) { return on(module, "Counted", BUILTIN), 0; }
TR_MODULE(on_builtin, setup, TR_MODULE_THREAD_SAFE)
"""


@pytest.fixture(params=BASES)
def cls(request, build):
    return build("on_builtin", SOURCE, flags=[f"-I{SUPPORT}", f'-DBUILTIN="{request.param.__name__}"']).Counted


def test_it_is_called_as_a_dataclass_is(cls):
    twin = dataclasses.make_dataclass("Counted", ["n"], bases=(cls.__base__,), repr=False)
    for call in lambda it: repr(it(3)), lambda it: repr(it(n=3)):
        assert outcome(call, cls) == outcome(call, twin)


def test_replace_never_drops_the_contents(cls):
    for each in cls, type("Sub", (cls,), {}):
        if issubclass(cls, Exception):
            assert each(3).__replace__(n=4).n == 4
        else:
            with pytest.raises(TypeError, match=f"would lose the contents of the base '{cls.__base__.__name__}'"):
                each(3).__replace__(n=4)
