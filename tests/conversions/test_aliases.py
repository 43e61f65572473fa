"""Annotations that are type aliases."""

import inspect
import sys
import types
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pytest

from probe import Probe
from typereg._stubs import stub

SOURCE = """
TR_FUNCTION(TrObject *, same, TrObject *x) { return TrObject_Retain(x); }
TR_FUNCTION(TrObject *, null, void) { return NULL; }
TR_FUNCTION(double, real, double x) { return x; }
TR_FUNCTION(int, whole, int x) { return x; }
TR_FUNCTION(const char *, text, const char *x) { return x; }
TR_FUNCTION(size_t, reals, double *x, size_t n) { return (void)x, n; }
TR_FUNCTION(int, pair, double *out) { return *out = 0.5, 1; }
typedef struct { double size; TrObject *tag; } Box;
TR_FUNCTION(bool, is_box, const Box *x) { return x; }
static void own(TrModule *module) {
    TrModule_RegisterEnum(module, "Pace", NULL, (TrEnumItem[]){{"SLOW", 0}}, 1, 0, NULL);
    TrType *type = TrType_Setup(module, "Box", TR_STRUCT(Box));
    TrType_RegisterMember(type, "size: kinds.Real", TR_FIELD(Box, size), 0, NULL);
    TrType_RegisterMember(type, "tag: kinds.MaybeText = None", TR_FIELD(Box, tag), 0, NULL);
    TrType_Ready(&type);
}
"""
PRELUDE = """
import os, pathlib, sys, numpy.typing
from typing import *
T = TypeVar("T")
Number = TypeVar("Number", int, float)
Id = NewType("Id", int)
class Shaped(Protocol): shape: int
class Options(TypedDict): size: int
def own(name): return getattr(sys.modules["aliases"], name)
"""
ALIASES = {
    "Real": "float",
    "Truth": "Annotated[bool, 'a note']",
    "MaybeText": "str | None",
    "Place": "str | pathlib.Path",
    "Nested": "Union[Real, list[int], Literal['a', 1]]",
    "Quoted": "Optional['Real']",
    "Whatever": "Any",
    "Unchecked": "Union[Shaped, int]",
    "Record": "Optional[Options]",
    "Hook": "Callable[[int], int]",
    "Pair": "tuple[Truth, Real]",
    "Vector": "Optional[numpy.typing.NDArray[numpy.float64]]",
    "Json": "Union[int, list['Json']]",
    "OwnPace": "Annotated[\"own('Pace')\", 0]",
    "OwnBox": "Optional[\"own('Box')\"]",
    "Loop": "Optional['Loop']",
}


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "aliases", SOURCE)


@pytest.fixture(autouse=True, params=["assigned", *["statement"] * (sys.version_info >= (3, 12))])
def kinds(request, monkeypatch):
    keyword, generic = ("type ", "[T]") if request.param == "statement" else ("", "")
    lines = [f"{keyword}{name} = {value}" for name, value in ALIASES.items()]
    monkeypatch.setitem(sys.modules, "kinds", module := types.ModuleType("kinds"))
    exec("\n".join([PRELUDE, *lines, f"{keyword}Maybe{generic} = Optional[T]"]), vars(module))
    return module


@pytest.mark.parametrize(
    ("annotation", "admitted", "refused"),
    [
        ("kinds.Real", [1.5], ["a", None]),
        ("kinds.MaybeText", ["a", None], [1]),
        ("kinds.Nested | bytes", [1.5, [], "a", 1, b""], ["b", 2, True]),
        ("kinds.Quoted", [1.5, None], ["a"]),
        ("kinds.Whatever", [1, None], []),
        ("kinds.Unchecked", [1, "a"], []),
        ("kinds.Record", [{}, None], [[]]),
        ("kinds.Hook", [len], [1]),
        ("kinds.Json", [1, [[1]]], ["a"]),
        ("kinds.Id", [1], ["a"]),
        ("kinds.Number", [1, 1.5], ["a"]),
        ("kinds.Maybe[int]", [1, None], ["a"]),
        ("kinds.Maybe", [1, "a"], []),
        ("numpy.typing.NDArray[numpy.float64]", [np.ones(2)], [[1.0]]),
        ("numpy.typing.ArrayLike", [np.ones(2), [1.0], 1, 1.5], [None]),
        ("numpy.typing.DTypeLike", ["f8", float, np.dtype(int)], []),
    ],
)
def test_an_object_is_checked_against_what_the_alias_stands_for(probe, annotation, admitted, refused):
    for signature in f"f(x: {annotation})", f"f(x) -> {annotation}":
        m = probe.module((signature, "same"))
        assert all(m.f(value) is value for value in admitted)
        for value in refused:
            with pytest.raises(TypeError, match="must be"):
                m.f(value)
        compile(stub(m), "stub", "exec")


def test_an_alias_chooses_the_conversion(probe):
    assert probe.function("f(x: kinds.Real) -> kinds.Real", "real")(1) == 1.0
    assert probe.function("f(x: kinds.Id) -> kinds.Truth", "whole")(2) is True
    assert probe.function("f(x: kinds.MaybeText) -> kinds.Maybe[str]", "text")(None) is None
    assert probe.function("f(x: kinds.Place)", "text")(Path("a")) == "a"
    assert probe.function("f() -> kinds.MaybeText", "null")() is None
    assert repr(probe.function("f() -> kinds.Pair", "pair")()) == "(True, 0.5)"
    assert repr(probe.function("f() -> tuple[kinds.Truth, kinds.Real]", "pair")()) == "(True, 0.5)"
    f = probe.function("f(x: kinds.Vector)", "reals")
    assert (f(np.ones(3)), f(None)) == (3, 0)
    with pytest.raises(TypeError, match=r"must be kinds\.Vector, not memoryview"):
        f(memoryview(np.ones(3)))


def test_aliases_in_members_and_of_the_modules_own_types(probe):
    m = probe.module(("pace(x) -> kinds.OwnPace", "whole"), ("is_box(x: kinds.OwnBox)", "is_box"), "own")
    box = m.Box()
    box.size, box.tag = 1, "a"
    assert (m.pace(0) is m.Pace.SLOW, m.is_box(box), m.is_box(None), box.size) == (True, True, False, 1.0)
    with pytest.raises(TypeError, match=r"must be kinds\.MaybeText, not int"):
        box.tag = 1


def test_tools_see_the_alias(probe, kinds):
    m = probe.module(
        ("f(x: numpy.typing.NDArray[numpy.float64]) -> kinds.Id", "reals"), ("g(x: kinds.MaybeText)", "text")
    )
    assert inspect.get_annotations(m.f) == {"x": npt.NDArray[np.float64], "return": kinds.Id}
    assert inspect.get_annotations(m.g)["x"] == kinds.MaybeText
    assert "float64]" in stub(m) and "-> Id: ..." in stub(m) and "Any[" not in stub(m)


@pytest.mark.parametrize(
    ("signature", "name", "message"),
    [
        ("f(x: kinds.MaybeText)", "real", "does not fit the C type"),
        ("f(x: kinds.Loop)", "same", "leads back to itself"),
        ("f(x: kinds.Loop)", "real", "leads back to itself"),
        ("f(x: kinds.own)", "same", "is not a type"),
        ("f(x: kinds.Shaped)", "same", "runtime_checkable"),
    ],
)
def test_what_no_alias_can_make_right_fails_the_import(probe, signature, name, message):
    with pytest.raises(TypeError, match=message):
        probe.function(signature, name)
