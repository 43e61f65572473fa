"""Each mistake in registration is one TypeError that names the type, the item and the remedy, and leaves nothing."""

import contextlib
import ctypes
import gc
import sys
import types
from itertools import pairwise

import exports as x
import pytest
from exports import HEAD, MODULE, POINTER, SELF, SLOTS, Builder

ROOMY = HEAD + 4 * POINTER


class Plain:
    pass


class Slotted:
    __slots__ = ()


class Child(Slotted):
    __slots__ = ()


class Meta(type):
    def __new__(cls, *arguments):
        return super().__new__(cls, *arguments)


def heap(size=0, **slots):
    return Builder(size=size, tp_module=MODULE, **slots)


def roomy(**slots):
    return Builder(size=ROOMY, **slots)


MISTAKES = [
    (lambda: Builder(size=4), "size 4 is too small", "PyObject_HEAD"),
    (lambda: Builder(size=HEAD, tp_base=list), "smaller than", "'list'", "base's struct"),
    (lambda: Builder(size=1 << 40), "limit", "sizeof"),
    (lambda: Builder(size=-sys.maxsize - 1), "size"),
    (lambda: Builder(size=-8), "negative"),
    (lambda: Builder(size=HEAD, tp_itemsize=8), "PY_TP_ITEMSIZE", "PyObject_VAR_HEAD"),
    (lambda: roomy(tp_itemsize=-1), "PY_TP_ITEMSIZE is -1"),
    (lambda: Builder().slot(99999, SELF), "unknown slot 99999", "PY_*"),
    (lambda: Builder().slot(0xFFFFFFFF, SELF), "unknown slot"),
    (lambda: Builder().slot(66, SELF), "CPython's own ids", "capitals"),
    (lambda: Builder(tp_repr=SELF).slot(SLOTS["tp_repr"], SELF), "slot 'PY_TP_REPR'", "twice", "remove"),
    (lambda: Builder(tp_flags=0).slot(SLOTS["tp_flags"], 0), "slot 'PY_TP_FLAGS'", "twice"),
    (lambda: Builder(tp_repr=1024), "slot 'PY_TP_REPR'", "a number"),
    (lambda: Builder(tp_doc=b"caf\xe9"), "slot 'PY_TP_DOC'", "UTF-8"),
    (lambda: Builder(tp_base=0), "slot 'PY_TP_BASE'", "NULL"),
    (lambda: Builder(tp_base=(list,)), "slot 'PY_TP_BASE'", "'tuple'", "PY_TP_BASES"),
    (lambda: Builder(tp_bases=(list, None)), "slot 'PY_TP_BASES'", "classes"),
    (lambda: Builder(tp_module=list), "slot 'PY_TP_MODULE'", "not a module"),
    (lambda: Builder(tp_token=1), "PY_TP_TOKEN"),
    (lambda: roomy().member("a").member("a"), "member 'a'", "duplicates an earlier member", "rename"),
    (lambda: roomy().method("a").getset("a"), "getset 'a'", "duplicates an earlier method"),
    (lambda: roomy().attribute("a", list).method("a(self)"), "method 'a(self)'", "earlier attribute"),
    (lambda: roomy().member("a", offset=ROOMY), "member 'a'", "outside the struct", "offsetof"),
    (lambda: roomy().member("a", x.T_DOUBLE, ROOMY - 4), "member 'a'", "outside the struct"),
    (lambda: roomy().member("a", offset=-8), "member 'a'", "outside the struct"),
    (lambda: roomy().member("a", offset=sys.maxsize), "member 'a'", "outside the struct"),
    (lambda: roomy().member("a", offset=0), "member 'a'", "header", "PyObject_HEAD"),
    (lambda: roomy().member("a", offset=HEAD + 1), "member 'a'", "aligned"),
    (lambda: roomy().member("a", kind=15), "member 'a'", "15 is not a member kind"),
    (lambda: roomy().member("a", flags=64), "member 'a'", "flags"),
    (lambda: roomy().member("a", flags=x.RELATIVE), "member 'a'", "Py_RELATIVE_OFFSET"),
    (lambda: roomy().member("__dictoffset__"), "member '__dictoffset__'", "T_PYSSIZET"),
    (lambda: roomy().member(None), "member name is NULL"),
    (lambda: roomy().method(""), "method name is empty"),
    (lambda: roomy().attribute(None, list), "attribute name is NULL"),
    (lambda: roomy().attribute("a", None), "attribute 'a'", "NULL"),
    (lambda: roomy().getset("a", None), "getset 'a'", "both NULL"),
    (lambda: roomy().method("f", function=None), "method 'f'", "function is NULL"),
    (lambda: roomy().method("f", 0), "method 'f'", "calling convention", "METH_NOARGS"),
    (lambda: roomy().method("f", x.KEYWORDS), "method 'f'", "calling convention"),
    (lambda: roomy().method("f", x.ONE | x.KEYWORDS), "method 'f'", "calling convention"),
    (lambda: roomy().method("f", x.METHOD | x.FASTCALL), "method 'f'", "calling convention"),
    (lambda: roomy().method("f", x.ONE | x.CLASS | x.STATIC), "both METH_CLASS and METH_STATIC"),
    (lambda: roomy().method("f", x.METHOD | x.FASTCALL | x.KEYWORDS | x.STATIC), "defining class"),
    (lambda: roomy().method("f(self, a)"), "METH_NOARGS takes none"),
    (lambda: roomy().method("f(self, a=1)", x.ONE), "exactly one"),
    (lambda: roomy().method("f(self, *, a)", x.VARARGS), "'a' is passed by keyword", "METH_KEYWORDS"),
    (lambda: roomy().method("f(self a)"), "column 8"),
    (lambda: roomy(tp_weaklistoffset=ROOMY), "slot 'PY_TP_WEAKLISTOFFSET'", "outside the struct"),
    (lambda: roomy(tp_dictoffset=-8), "slot 'PY_TP_DICTOFFSET'", "outside the struct"),
    (lambda: roomy(tp_vectorcall_offset=HEAD + 1), "slot 'PY_TP_VECTORCALL_OFFSET'", "pointer"),
    (lambda: roomy(tp_dictoffset=HEAD, tp_weaklistoffset=HEAD), "another slot has the offset"),
    (lambda: Builder(tp_flags=x.HAVE_GC), "Py_TPFLAGS_HAVE_GC", "PY_TP_TRAVERSE"),
    (lambda: Builder(tp_flags=0, tp_base=list, tp_traverse=SELF), "'list' is collected", "add Py_TPFLAGS_HAVE_GC"),
    (lambda: roomy(tp_free=x.cpython("PyObject_Free")).member("a"), "PY_TP_FREE", "PyObject_GC_Del"),
    (lambda: roomy(tp_free=x.cpython("PyObject_GC_Del")), "PY_TP_FREE", "PyObject_Free"),
    (lambda: Builder(tp_flags=x.HAVE_VECTORCALL), "PY_TP_VECTORCALL_OFFSET"),
    (lambda: Builder(tp_flags=1 << 12), "0x1000"),
    (lambda: Builder(tp_flags=1 << 17), "PY_TP_DESCR_GET"),
    (lambda: Builder(tp_flags=1 << 25), "_SUBCLASS"),
    (lambda: Builder(tp_flags=3 << 5), "SEQUENCE", "MAPPING"),
    (lambda: Builder(tp_flags=1 << 4), "MANAGED"),
    (lambda: Builder(tp_base=Plain), "'Plain' is a heap type", "PY_TP_MODULE"),
    (lambda: heap(tp_base=bool), "'bool' cannot be subclassed"),
    (lambda: heap(tp_bases=(list, dict)), "'list' and 'dict'", "TR_TYPE_MIXIN"),
    (lambda: heap(tp_bases=(Slotted, Child)), "Child before Slotted"),
    (lambda: heap(tp_bases=(list, Plain)), "'Plain' have a __dict__", "__slots__"),
    (lambda: heap(ROOMY, tp_base=Slotted).member("a", x.T_OBJECT), "member 'a'", "writable T_OBJECT_EX"),
    (lambda: heap(ROOMY, tp_base=Slotted).member("a").member("b"), "member 'b'", "twice", "getset"),
    (lambda: Builder(size=128, tp_base=tuple).member("a", offset=120), "member 'a'", "every instance"),
    (lambda: heap(tp_metaclass=list), "slot 'PY_TP_METACLASS'", "not a metaclass"),
    (lambda: heap(tp_metaclass=Meta), "slot 'PY_TP_METACLASS'", "__new__"),
]


@pytest.mark.parametrize("case", MISTAKES, ids=[" ".join(case[1:3]) for case in MISTAKES])
def test_ready_names_the_type_the_item_and_the_remedy(case):
    start, *parts = case
    builder = start()
    with pytest.raises(TypeError, match=r"^type 'm\.T': .+; .+") as raised:
        builder.ready()
    assert [part for part in parts if part not in str(raised.value)] == []
    assert raised.value.__context__ is None


def test_the_first_mistake_is_kept():
    with pytest.raises(TypeError, match="method 'first'"):
        Builder().method("first", 0).method("second", 0).slot(5, SELF).ready()


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="the interpreter keeps it outside the struct")
def test_a_member_may_not_cover_what_a_python_base_keeps():
    with pytest.raises(TypeError, match="where the base 'Plain' keeps __"):
        heap(ROOMY, tp_base=Plain).member("a", x.T_INT).ready()


def test_a_missing_slot_may_be_optional():
    optional = x.CONSTANTS["TR_SLOT_OPTIONAL"]
    assert heap().slot(SLOTS["tp_token"] | optional, 1).slot(60000 | optional, 1).ready().__name__ == "T"
    assert "__iter__" in vars(Builder().slot(SLOTS["tp_iter"] | optional, SELF).ready())
    if sys.version_info < (3, 14):
        with pytest.raises(TypeError, match=r"needs Python 3\.14; .*TR_SLOT_OPTIONAL"):
            heap(tp_token=1).ready()


UNCHECKED = r"""
#include <Python.h>
#include <typereg_python.h>

static PyObject *attempt(PyObject *Py_UNUSED(module), PyObject *name) {
    PyTypeObject *type = PyType_Setup(name == Py_None ? NULL : PyBytes_AsString(name), sizeof(PyObject));
    PyType_Register(type, PY_TP_DOC, "Unchecked.");
    PyType_RegisterMethod(type, "attempt", attempt, METH_O, NULL);
    if (type != NULL)
        PyType_RegisterAttribute(type, "number", PyLong_FromString("not one", NULL, 10));
    if (type != NULL && PyErr_Occurred())
        return PyUnicode_FromString("the builder left the exception set");
    return PyType_Ready(&type) < 0 && type == NULL ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {{"attempt", attempt, METH_O, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "unchecked", .m_methods = methods};

PyMODINIT_FUNC PyInit_unchecked(void) {
#ifdef Py_GIL_DISABLED
    static PyModuleDef_Slot slots[] = {{Py_mod_gil, Py_MOD_GIL_NOT_USED}, {0}};
    definition.m_slots = slots;
#endif
    return PyModuleDef_Init(&definition);
}
"""


@pytest.mark.parametrize(
    ("name", "message"),
    [(None, "is NULL"), (b"", "is empty"), (b"m.", "is empty"), (b"\xff", "UTF-8"), (b"n" * 2000, "longer than")],
    ids=["null", "empty", "only-module", "latin-1", "long"],
)
def test_a_failed_setup_is_reported_by_ready(build, name, message):
    with pytest.raises(TypeError, match=f"type name.* {message}.*; "):
        build("unchecked", UNCHECKED, flags=["-DPy_LIMITED_API=0x030A0000"]).attempt(name)


def test_the_exception_behind_a_null_value_is_reported_by_ready(build):
    with pytest.raises(ValueError, match="not one"):
        build("unchecked", UNCHECKED, flags=["-DPy_LIMITED_API=0x030A0000"]).attempt(b"m.T")


@pytest.mark.parametrize(("handle", "message"), [(None, "is NULL"), (id(list), "'list': it is a finished type")])
def test_register_needs_a_builder(handle, message):
    for call in x.register, x.method, x.typed_method, x.member, x.getset, x.attribute:
        rest = [None if kind in (ctypes.c_char_p, ctypes.c_void_p) else 0 for kind in call.argtypes[1:]]
        with pytest.raises(TypeError, match=message):
            call(handle, *rest)


def test_ready_needs_a_type():
    for call, argument in (x.ready, None), (x.ready, ctypes.byref(ctypes.c_void_p())), (x.ready_in_place, None):
        with pytest.raises(TypeError, match=r"is NULL; .*PyType_Setup"):
            call(argument)


def test_limits():
    builder = Builder()
    for number in range(65_536):
        builder.getset(f"g{number}")
    with pytest.raises(TypeError, match="getset 'g65535': the type already has 65535"):
        builder.ready()

    chain = [Builder()]
    for _ in range(150):
        chain.append(Builder(tp_base=chain[-1].variable.value))
    with pytest.raises(TypeError, match="more than 100 bases are waiting"):
        chain.pop().ready()
    assert chain[0].ready().__mro__[1:] == (object,)
    for builder in chain[1:]:
        with contextlib.suppress(TypeError):
            builder.ready()


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "a b c d mapped f g used i j".split()]  # noqa: SIM905


def assert_no_leak(action, rounds):
    """A leak on any one path would be at least 32 bytes from malloc, one of Python's blocks or a reference a round."""
    measure = getattr(ctypes.CDLL(None), "mallinfo2", None) or pytest.skip("needs glibc")
    measure.restype = MallocInfo

    def run():
        for _ in range(rounds):
            action()
        gc.collect()
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return measure().used, sys.getallocatedblocks(), getattr(sys, "gettotalrefcount", int)()

    # A leak shows in every step. malloc's caches count as used, and take several steps to fill.
    for before, after in pairwise(run() for _ in range(20)):
        size, blocks, references = (new - old for old, new in zip(before, after, strict=True))
        if size < 32 * rounds and blocks < rounds and references < rounds:
            return
    pytest.fail(f"the last {rounds} rounds left {size} bytes, {blocks} blocks and {references} references")


def test_no_mistake_leaks():
    def fail_each():
        for start, *_ in MISTAKES:
            with contextlib.suppress(TypeError):
                start().ready()

    assert_no_leak(fail_each, 100)


def test_heap_types_are_freed_with_their_modules():
    def make():
        builder = Builder(size=ROOMY, tp_module=types.ModuleType("m"), tp_new=x.NEW, tp_doc=b"Text.")
        cls = builder.member("a").getset("b").method("c(self)").attribute("d", []).ready()
        cls.instance = cls()
        gc.collect(0)

    assert_no_leak(make, 300)
