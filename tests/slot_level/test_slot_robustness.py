"""Registration stays sound under random sequences of calls, failing allocations and threads."""

import contextlib
import gc
import random
import sys
from pathlib import Path

import exports as x
import pytest
from exports import HEAPTYPE, MODULE, SELF, SLOTS, Builder


class Plain:
    pass


class Slotted:
    __slots__ = ()


@pytest.mark.parametrize("seed", range(4))
def test_random_sequences_give_a_sound_type_or_a_mistake(seed):
    pick = random.Random(seed).choice
    classes = [object, object, list, dict, Exception, Slotted, Plain, float, tuple, set]
    names = ["a", "b", "c", "d", "e", "f(self)", "g(self, /", "é", "", None]
    made, value = 0, []
    unused = sys.getrefcount(value)
    for _ in range(500):
        base = pick(classes)
        start = base.__basicsize__
        builder = Builder(size=pick([0, 8, start + 32, start + 32, start + 32]), tp_base=base)
        # Fields that overlap with different kinds are beyond detection, so each has one use.
        offsets = [start, start + 8, start, start + 8, start + 3, -8, 4, 1 << 20]
        calls = [
            (builder.member, pick(names), pick([x.T_OBJECT, x.T_OBJECT_EX, 99]), pick(offsets), pick([0, 0, 1])),
            (builder.member, pick(names), x.T_OBJECT_EX, pick(offsets)),
            (builder.method, pick(names), pick([x.NOARGS, x.NOARGS, x.ONE, 3, 5])),
            (builder.getset, pick(names)),
            (builder.attribute, pick(names), pick([list, None])),
            (builder.slot, SLOTS["tp_module"], pick([MODULE, MODULE, list])),
            (builder.slot, SLOTS["tp_weaklistoffset"], pick([start + 16, 3, 1 << 20])),
            (builder.slot, SLOTS["tp_dictoffset"], pick([start + 24, 3, 1 << 20])),
            (builder.slot, pick([SLOTS["tp_iter"], SLOTS["nb_positive"], 7, 5000]), pick([SELF, 0, 5])),
        ]
        if base is object:
            builder.slot(SLOTS["tp_new"], x.NEW)
        if base.__flags__ & HEAPTYPE:
            builder.slot(SLOTS["tp_module"], MODULE)
        for _ in range(pick(range(5))):
            call, *arguments = pick(calls)
            call(*arguments)
        try:
            cls = builder.ready()
        except TypeError as error:
            assert str(error).startswith("type 'm.T': ")
            continue
        made += 1
        if not base.__itemsize__:
            classes.append(cls)
        for each in cls, type("Sub", (cls,), {}):
            instance = each()
            for name in "abcde":
                with contextlib.suppress(AttributeError):
                    setattr(instance, name, [instance, value])
        del instance
    gc.collect()
    assert sys.getrefcount(value) == unused
    assert 50 < made < 450


ALLOCATION_FAILURE = r"""
#include <Python.h>
#include <structmember.h>
#include <typereg_python.h>

static PyMemAllocatorEx real[3];
static long countdown;

static void *failing_malloc(void *to, size_t size) {
    return countdown-- == 0 ? NULL : ((PyMemAllocatorEx *)to)->malloc(((PyMemAllocatorEx *)to)->ctx, size);
}
static void *failing_calloc(void *to, size_t count, size_t size) {
    return countdown-- == 0 ? NULL : ((PyMemAllocatorEx *)to)->calloc(((PyMemAllocatorEx *)to)->ctx, count, size);
}
static void *failing_realloc(void *to, void *old, size_t size) {
    return countdown-- == 0 ? NULL : ((PyMemAllocatorEx *)to)->realloc(((PyMemAllocatorEx *)to)->ctx, old, size);
}
static void plain_free(void *to, void *old) { ((PyMemAllocatorEx *)to)->free(((PyMemAllocatorEx *)to)->ctx, old); }

/* Builds a type while the given one of Python's allocations fails. Returns None if there were not that many. */
static PyObject *attempt(PyObject *module, PyObject *arguments) {
    PyObject *bases;
    int is_heap;
    if (!PyArg_ParseTuple(arguments, "lOp", &countdown, &bases, &is_heap))
        return NULL;
    for (int domain = 0; domain < 3; domain++) {
        PyMem_GetAllocator(domain, &real[domain]);
        PyMemAllocatorEx failing = {&real[domain], failing_malloc, failing_calloc, failing_realloc, plain_free};
        PyMem_SetAllocator(domain, &failing);
    }
    PyTypeObject *type = PyType_Setup("m.T", sizeof(PyListObject) + sizeof(PyObject *));
    if (is_heap)
        PyType_Register(type, PY_TP_MODULE, module);
    PyType_Register(type, PY_TP_BASES, bases);
    PyType_Register(type, PY_TP_DOC, "Text.");
    PyType_Register(type, PY_NB_POSITIVE, PyObject_SelfIter);
    PyType_RegisterMember(type, "item", T_OBJECT_EX, sizeof(PyListObject), 0, NULL);
    PyType_RegisterMethod(type, "same(self)", PyObject_SelfIter, METH_NOARGS, NULL);
    PyType_RegisterAttribute(type, "value", bases);
    PyType_Ready(&type);
    for (int domain = 0; domain < 3; domain++)
        PyMem_SetAllocator(domain, &real[domain]);
    return countdown >= 0 ? Py_NewRef(Py_None) : is_heap ? (PyObject *)type : Py_XNewRef(type);
}

static PyMethodDef methods[] = {{"attempt", attempt, METH_VARARGS, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "scarce", .m_methods = methods};
PyMODINIT_FUNC PyInit_scarce(void) { return PyModuleDef_Init(&definition); }
"""


def test_each_allocation_may_fail(build, run_python):
    build.compile("scarce", ALLOCATION_FAILURE)
    run_python("""
        import gc, itertools, scarce

        class Mixin:
            __slots__ = ()

        for bases, is_heap in (list, False), (list, True), ((list, Mixin), True):
            assert scarce.attempt(10**9, bases, is_heap) is None
            failures = 0
            for number in itertools.count():
                try:
                    cls = scarce.attempt(number, bases, is_heap)
                except MemoryError:
                    failures += 1
                    continue
                if cls is None:
                    break
                instance = cls("a")
                instance.item = instance
                assert (+instance).same().value is bases
            gc.collect()
            assert failures > 3 and all(repr(each) and dir(each) for each in list.__subclasses__())
    """)


def test_threads_build_types_side_by_side(run_python):
    """In a process of its own, where no module has turned the GIL on."""
    code = """
        from concurrent.futures import ThreadPoolExecutor
        from exports import HEAD, MODULE, NEW, POINTER, Builder

        def work(number):
            for _ in range(100):
                builder = Builder(f"m.T{number}", HEAD + POINTER, tp_module=MODULE, tp_new=NEW)
                instance = builder.member("a").method("same").ready()()
                instance.a = instance
                assert type(instance.a.same()).__name__ == f"T{number}"

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
    """
    run_python(code, cwd=Path(__file__).parent)
