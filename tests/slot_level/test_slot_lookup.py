"""TrSlot_Find has an answer for every type and function slot."""

import ctypes
import operator
import types
from ctypes import c_char_p, c_int, c_ssize_t, c_void_p, py_object

import exports as x
import pytest
from exports import SLOTS, Builder

ORIGINS = {x.CONSTANTS[f"TR_SLOT_{name.upper()}"]: name for name in ("own", "inherited", "fallback", "stub")}
BARE = Builder("Bare", tp_new=x.NEW).ready()


def find(cls, slot):
    origin = ctypes.c_uint32()
    return x.find(id(cls), SLOTS[slot], ctypes.byref(origin)), ORIGINS[origin.value]


def call(cls, slot, *arguments, returns=py_object):
    """Arguments are objects unless they are of a ctypes type."""
    kinds = [type(it) if isinstance(it, (c_int, c_ssize_t, c_char_p, c_void_p)) else py_object for it in arguments]
    return ctypes.PYFUNCTYPE(returns, *kinds)(find(cls, slot)[0])(*arguments)


class Sequence:
    def __getitem__(self, index):
        return "ab"[index]

    def __repr__(self):
        return "sequence"


class Heir(Sequence):
    def __repr__(self):
        return "heir"


def test_every_type_has_every_slot():
    classes = [object]
    for cls in classes:
        classes += [sub for sub in type.__subclasses__(cls) if sub.__base__ is cls and len(classes) < 300]
    assert len(x.FUNCTION_SLOTS) == 76
    assert all(find(cls, slot)[0] for cls in classes for slot in x.FUNCTION_SLOTS)


def test_origins():
    generic = x.cpython("PyObject_GenericGetAttr")
    base = Builder(size=x.HEAD + x.POINTER, tp_iter=x.SELF, tp_getattro=generic).member("a").ready()
    sub = Builder(tp_base=base, tp_flags=0).ready()
    expected = [
        (base, "tp_iter", "own"),
        (base, "tp_getattro", "own"),
        (base, "tp_repr", "inherited"),
        (base, "tp_dealloc", "fallback"),
        (base, "sq_contains", "fallback"),
        (base, "tp_new", "stub"),
        (sub, "tp_iter", "inherited"),
        (sub, "tp_dealloc", "inherited"),
        (object, "tp_repr", "own"),
        (int, "nb_add", "own"),
        (bool, "nb_add", "inherited"),
        (int, "nb_inplace_add", "fallback"),
        (bytes, "bf_getbuffer", "own"),
        (list, "tp_hash", "stub"),
        (list, "tp_dealloc", "own"),
        (Heir, "tp_repr", "own"),
        (Heir, "mp_subscript", "inherited"),
        (Heir, "tp_iternext", "stub"),
    ]
    assert [(cls, slot, find(cls, slot)[1]) for cls, slot, _ in expected] == expected
    assert find(sub, "tp_iter")[0] == x.SELF


def test_the_lookup_changes_no_type():
    assert {find(BARE, slot)[1] for slot in ("tp_call", "tp_iter")} == {"stub"}
    assert (callable(BARE()), hasattr(BARE, "__iter__")) == (False, False)


def message(action, *arguments):
    with pytest.raises(TypeError) as raised:
        action(*arguments)
    return str(raised.value)


BINARY = {"subtract": "sub", "multiply": "mul", "matrix_multiply": "matmul", "true_divide": "truediv"}
BINARY |= {"floor_divide": "floordiv", "remainder": "mod"} | {it: it for it in ("add", "lshift", "rshift", "xor")}
BINARY |= {"and": "and", "or": "or"}


def test_stubs_raise_what_python_raises():
    it, other = BARE(), 1.5
    for slot, name in BINARY.items():
        assert message(call, BARE, f"nb_{slot}", it, other) == message(getattr(operator, f"__{name}__"), it, other)
        assert message(call, BARE, f"nb_inplace_{slot}", it, other) == message(getattr(operator, f"i{name}"), it, other)
    unary = {"nb_negative": operator.neg, "nb_positive": operator.pos, "nb_invert": operator.inv, "nb_absolute": abs}
    unary |= {"nb_index": operator.index, "nb_int": int, "nb_float": float, "tp_iter": iter, "tp_iternext": next}
    for slot, action in unary.items():
        assert message(call, BARE, slot, it) == message(action, it)
    assert message(call, BARE, "nb_power", it, other, None) == message(pow, it, other)
    assert message(call, BARE, "tp_call", it, (), {}) == message(it)
    assert message(call, BARE, "mp_subscript", it, 0) == message(operator.getitem, it, 0)
    assert message(lambda: call(BARE, "sq_length", it, returns=c_ssize_t)) == message(len, it)
    assert message(lambda: call(list, "tp_hash", [], returns=c_ssize_t)) == message(hash, [])
    generator = types.GeneratorType
    assert message(call, generator, "tp_new", generator, (), {}) == message(generator)


def test_stubs_mark_what_they_would_have_filled():
    words = (c_void_p * 16)(*[1] * 16)
    out = c_void_p(ctypes.addressof(words))
    assert "bytes-like" in message(lambda: call(BARE, "bf_getbuffer", BARE(), out, c_int(0), returns=c_int))
    assert "sent" in message(lambda: call(BARE, "am_send", BARE(), None, out, returns=c_int))
    assert words[:3] == [None, None, 1]


def test_fallbacks_do_what_python_does():
    from collections import deque

    def answer(cls, slot, *arguments, **options):
        assert find(cls, slot)[1] == "fallback"
        return call(cls, slot, *arguments, **options)

    index = type("Index", (), {"__index__": lambda self: 3})
    items, sequence = deque("abc"), Sequence()
    assert (answer(int, "nb_inplace_add", 1, 2), answer(tuple, "sq_inplace_concat", (1,), (2,))) == (3, (1, 2))
    assert (answer(index, "nb_int", index()), repr(answer(index, "nb_float", index()))) == (3, "3.0")
    assert list(answer(Sequence, "tp_iter", sequence)) == ["a", "b"]
    assert [answer(Sequence, "sq_contains", sequence, it, returns=c_int) for it in "bc"] == [1, 0]
    assert [answer(type(it), "nb_bool", it, returns=c_int) for it in ([], [0, 0], sequence)] == [0, 1, 1]
    assert answer(dict, "sq_length", {1: 2}, returns=c_ssize_t) == 1
    assert answer(deque, "mp_subscript", items, -1) == "c"
    assert answer(deque, "mp_ass_subscript", items, 0, "z", returns=c_int) == 0
    assert answer(deque, "mp_ass_subscript", items, 1, c_void_p(), returns=c_int) == 0
    assert items == deque("zc")
    assert answer(Sequence, "tp_setattr", sequence, c_char_p(b"name"), 5, returns=c_int) == 0
    assert answer(Sequence, "tp_getattr", sequence, c_char_p(b"name")) == 5
    assert answer(Sequence, "tp_descr_get", sequence, 1, int) is sequence
    assert (answer(list, "tp_is_gc", [], returns=c_int), answer(float, "tp_clear", 1.5, returns=c_int)) == (1, 0)
    values = (py_object * 2)("ab", 1)
    made = answer(deque, "tp_vectorcall", deque, c_void_p(ctypes.addressof(values)), c_ssize_t(1), ("maxlen",))
    assert made == deque("b")
    with pytest.raises(TypeError, match="'float' object is not callable"):
        answer(deque, "tp_vectorcall", 1.5, c_void_p(ctypes.addressof(values)), c_ssize_t(0), c_void_p())


def test_what_cannot_be_looked_up():
    builder = Builder()
    assert "is NULL" in message(x.find, None, SLOTS["tp_repr"], None)
    assert "not ready" in message(x.find, builder.variable, SLOTS["tp_repr"], None)
    assert "holds no function" in message(x.find, id(int), SLOTS["tp_doc"], None)
    assert "unknown slot" in message(x.find, id(int), 0, None)
    assert x.find(id(builder.ready()), SLOTS["tp_repr"], None)


RAISED = """
#include <Python.h>
#include <typereg_python.h>

int origin_while_raised(PyTypeObject *type) {
    uint32_t origin = 0;
    PyErr_SetNone(PyExc_KeyError);
    int is_right = TrSlot_Find(type, PY_TP_ITERNEXT, &origin) && PyErr_ExceptionMatches(PyExc_KeyError);
    PyErr_Clear();
    return is_right ? (int)origin : -1;
}
"""


def test_the_first_lookup_may_come_with_an_exception_raised(build, run_python):
    binary = build.compile("raised", RAISED, flags=["-DPy_LIMITED_API=0x030A0000"])
    code = f"""
        import ctypes
        class Plain: pass
        print(ctypes.PyDLL({str(binary)!r}).origin_while_raised(ctypes.py_object(Plain)))
    """
    assert ORIGINS.get(int(run_python(code).stdout)) == "stub"
